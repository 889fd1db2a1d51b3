"""Labelled 28x28 images by class name, from any source: what `train` and `test` work on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.classifier import Ground
from mnist_tools.dataset import Dataset, number_within_class
from mnist_tools.errors import InputError, StrPath
from mnist_tools.files import Paths, each_path
from mnist_tools.formats.folder_listing import Listing, list_folder
from mnist_tools.formats.reading import read_dataset
from mnist_tools.formats.recognition import is_image_folder
from mnist_tools.photos.model_input import prepare_files, prepare_images
from mnist_tools.progress import Progress, silent


@dataclass(frozen=True)
class Samples:
    images: Array
    """uint8 (count, 28, 28)."""
    labels: Array
    """Each image's class name; "" where it has none."""
    names: Array
    """Each image's file, or its place in its container."""

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, rows: Array) -> Samples:
        return Samples(self.images[rows], self.labels[rows], self.names[rows])

    @staticmethod
    def joined(parts: Sequence[Samples]) -> Samples:
        if len(parts) == 1:
            return parts[0]
        return Samples(
            *(np.concatenate(column) for column in zip(*((p.images, p.labels, p.names) for p in parts), strict=True))
        )


@dataclass(frozen=True)
class Loaded:
    samples: Samples
    ground: Ground
    normalised: int
    empty: list[int]
    """The positions of the pictures in which the normaliser found nothing."""

    @cached_property
    def with_writing(self) -> Samples:
        return self.samples[np.delete(np.arange(len(self.samples)), self.empty)] if self.empty else self.samples

    @cached_property
    def remarks(self) -> list[str]:
        count = f"{self.normalised:,} of {len(self.samples):,} pictures"
        remarks = [f"{count} are not 28x28 data like the model's, so they went through the photo normaliser"]
        return remarks * bool(self.normalised) + [f"{self.samples.names[at]}: found no writing" for at in self.empty]


class Source:
    """A dataset in any container. Unlike `read_dataset`, it takes folders of photos of any size."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        self.is_folder = is_image_folder(self.path)
        self.content: Listing | Dataset = list_folder(self.path) if self.is_folder else read_dataset(path)
        self.splits = list(self.content.splits)
        self.remarks = list(self.content.remarks)

    def split_to_test(self) -> str:
        """The test split, else the one that is closest to it."""
        return next(name for name in ("test", "validation", "train") if name in self.splits)

    def require_labels(self, split: str) -> None:
        if self.content.splits[split].labels is not None:
            return
        if others := [name for name, part in self.content.splits.items() if part.labels is not None]:
            advice = f"pass --split {others[0]}"
        else:
            advice = "put each class in a folder of its name" if self.is_folder else "add them"
        raise InputError(
            self.path, f"has no labels in its {split} split; {advice}, or get answers from `mnist-tools detect --csv`"
        )

    def class_names(self, labels: Array | None, count: int) -> Array:
        if labels is None:
            return np.full(count, "", object)
        known = sorted(self.content.classes)
        return np.array([self.content.classes[label] for label in known], object)[np.searchsorted(known, labels)]

    def load(
        self, split: str, ground: Ground | None, per_class: int | None = None, progress: Progress = silent
    ) -> Loaded:
        """With no `ground`, 28x28 images stay as they are and decide it."""
        labels = self.content.splits[split].labels
        if isinstance(self.content, Listing):
            names = self.content.splits[split].paths
        else:
            names = [f"{split} #{number}" for number in range(1, self.content.splits[split].count + 1)]
        keep = number_within_class(labels, len(names)) <= (per_class or len(names))
        kept = np.array(names, object)[keep]
        if isinstance(self.content, Listing):
            prepared = prepare_files(kept.tolist(), ground, progress)
        else:
            prepared = prepare_images(_as_bytes(self.content.select(split, per_class)), ground, progress)
        samples = Samples(prepared.images, self.class_names(labels, len(names))[keep], kept)
        return Loaded(samples, prepared.ground, prepared.normalised, prepared.empty)


def open_sources(sources: Paths) -> list[Source]:
    opened = [Source(path) for path in each_path(sources)]
    if not opened:
        raise InputError("sources", "none was given; name a folder or a dataset")
    return opened


def _as_bytes(dataset: Dataset) -> Array:
    """The one split's images. Floats from 0 to 1, the other usual scale of pixels, are brought to 0 to 255."""
    [(name, split)] = dataset.splits.items()
    if split.dtype.kind in "fb" and all(chunk.min() >= 0 and chunk.max() <= 1 for chunk in split.chunks()):
        dataset = replace(dataset, splits={name: split.mapped(lambda chunk: np.rint(chunk * 255))})
    return dataset.as_pictures().splits[name].images()
