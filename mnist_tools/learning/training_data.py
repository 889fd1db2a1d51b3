"""Gathers what a run trains on and is judged by, and fits the starting model to it."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import torch

from mnist_tools.arrays import Array
from mnist_tools.classes import number_classes
from mnist_tools.classifier import DIGITS, SAMPLE, Ground
from mnist_tools.errors import InputError
from mnist_tools.files import Paths
from mnist_tools.learning.holdout import balanced_turns, hold_out
from mnist_tools.learning.image_folder import ImageFolder
from mnist_tools.learning.model import Model
from mnist_tools.learning.training import Examples
from mnist_tools.progress import Progress, Say
from mnist_tools.samples import Samples, Source, open_sources

_VALIDATION_SHARE = 0.15
_OWN_SHARE = 0.25  # of a fine-tuning epoch; the rest is rehearsal


@dataclass(frozen=True)
class TrainingData:
    splits: dict[str, Samples]
    ground: Ground
    normalised: bool
    source: str


def gather(
    sources: Paths,
    ground: Ground | None,
    per_class: int | None,
    validation: float | None,
    seed: int,
    progress: Progress,
    say: Say,
) -> TrainingData:
    opened, parts, normalised = open_sources(sources), defaultdict(list), False
    for source in opened:
        if "train" not in source.splits and not source.is_folder:
            raise InputError(source.path, f"has only a {source.splits[0]} split; name the training data")
        for remark in source.remarks:
            say(remark)
        # Training images come first, since they decide the ground.
        for split in sorted(source.splits, key=lambda name: name != "train"):
            role = "train" if len(source.splits) == 1 else split
            if role != "train" and source.content.splits[split].labels is None:
                continue
            limit = per_class if role == "train" else None
            loaded = ImageFolder(source, split=split, per_class=limit, ground=ground, progress=progress).loaded
            ground, normalised = loaded.ground, normalised or (role == "train" and loaded.normalised > 0)
            for remark in loaded.remarks:
                say(remark)
            parts[role].append(loaded.with_writing if role == "train" else loaded.samples)
    splits = {name: Samples.joined(samples) for name, samples in parts.items()}
    if ground is None or not len(splits.get("train", ())):
        raise InputError(opened[0].path, "has no usable training images; see why with `mnist-tools detect --explain`")
    share = (_VALIDATION_SHARE if len(splits) == 1 else 0) if validation is None else validation
    if share and "validation" not in splits:
        own = splits["train"]
        held = hold_out(own.images, np.unique(own.labels.astype(str), return_inverse=True)[1], share, seed)
        if held.any():
            splits |= {"train": own[~held], "validation": own[held]}
            say(f"Holding out {held.sum():,} of {len(own):,} images for validation; --validation 0 trains on all")
    return TrainingData(splits, ground, normalised, str(opened[0].path))


def starting_model(data: TrainingData, start: Model | None, architecture: str, seed: int) -> Model:
    """A model to fine-tune keeps its classes, unless the data shares none of them."""
    torch.manual_seed(seed)  # for its weights, and then for the order and the augmentation
    names = set(data.splits["train"].labels)
    if start is not None and names & set(start.classes):
        names |= set(start.classes)
    if len(names) < 2:
        raise InputError(
            data.source, f"has only the class {min(names)!r}; add another, or fine-tune with --init bundled"
        )
    classes = list(number_classes(names).values())
    model = Model.untrained(architecture, classes) if start is None else start.with_classes(classes)
    return replace(model, ground=data.ground, normalised=data.normalised or model.normalised)


def _targets(model: Model, samples: Samples) -> Array:
    places = {name: at for at, name in enumerate(model.classes)}
    return np.array([places.get(name, -1) for name in samples.labels], np.int64)


def accuracy(model: Model, samples: Samples) -> float:
    return float((model.probabilities(samples.images).argmax(1) == _targets(model, samples)).mean())


def examples_for(model: Model, data: TrainingData, start: Model | None, say: Say) -> Examples:
    """A model that reads MNIST also rehearses the embedded sample while it is fine-tuned, so as not to forget it."""
    own = data.splits["train"]
    targets = _targets(model, own)
    turns = balanced_turns(targets)
    if start is not None and set(DIGITS) & set(start.classes) & set(model.classes):
        sample = Source(SAMPLE).load("train", "dark").samples
        sample = sample[np.isin(sample.labels, list(start.classes))]
        if accuracy(start, sample) > 0.9:  # classes "0" to "9" may as well be clothes
            say(f"Rehearsing {len(sample):,} MNIST images too, so that the model does not forget them")
            repeats = max(1, round(_OWN_SHARE / (1 - _OWN_SHARE) * len(sample) / len(turns)))
            turns = np.concatenate([np.tile(turns, repeats), len(own) + np.arange(len(sample))])
            own, targets = Samples.joined([own, sample]), np.concatenate([targets, _targets(model, sample)])
    return Examples(own.images, targets, turns)
