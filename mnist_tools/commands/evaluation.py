"""test."""

from __future__ import annotations

__lazy_modules__ = ["mnist_tools.figures.charts", "mnist_tools.figures.contact_sheet"]

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mnist_tools.classes import natural_order
from mnist_tools.commands.model_choice import open_classifier
from mnist_tools.dataset import pick_split
from mnist_tools.errors import InputError, StrPath
from mnist_tools.figures.charts import draw_confusion
from mnist_tools.figures.contact_sheet import Tile, contact_sheet
from mnist_tools.files import Paths
from mnist_tools.output import check_figure_is_free, new_file
from mnist_tools.progress import Progress, silent
from mnist_tools.samples import Samples, open_sources

_MISTAKES_SHOWN = 80


@dataclass(frozen=True)
class Prediction:
    name: str
    """The image's file, or its place in its container."""
    true: str
    predicted: str
    """Empty for a photo in which no writing was found."""
    probability: float


@dataclass(frozen=True)
class ClassScore:
    accuracy: float
    count: int


@dataclass(frozen=True)
class Evaluation:
    accuracy: float
    count: int
    classes: dict[str, ClassScore]
    samples: list[Prediction] = field(repr=False)  # or a notebook shows them all
    splits: list[str]
    """The split taken from each source."""
    device: str
    remarks: list[str]


def _draw_confusion(predictions: Sequence[Prediction], path: Path) -> None:
    pairs = [(each.true, each.predicted or "nothing") for each in predictions]
    places = {name: at for at, name in enumerate(sorted({name for pair in pairs for name in pair}, key=natural_order))}
    counts = np.zeros((len(places), len(places)), int)
    for true, predicted in pairs:
        counts[places[true], places[predicted]] += 1
    draw_confusion(counts, list(places), path)


def _draw_mistakes(predictions: Sequence[Prediction], samples: Samples, path: Path) -> None:
    wrong = [pair for pair in zip(predictions, samples.images, strict=True) if pair[0].true != pair[0].predicted]
    tiles = [
        Tile([image], [f"{each.true} read as {each.predicted or 'nothing'}, {each.probability:.0%}", each.name])
        for each, image in sorted(wrong, key=lambda pair: -pair[0].probability)[:_MISTAKES_SHOWN]
    ]
    contact_sheet(tiles or [Tile([], ["No mistakes"])], 150).save(path)


def test(
    sources: Paths,
    *,
    model: StrPath | None = None,
    split: str | None = None,
    per_class: int | None = None,
    confusion: StrPath | None = None,
    mistakes: StrPath | None = None,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> Evaluation:
    """Score `model`, or the bundled one, on labelled datasets: by default on their test split, where they have one.

    `confusion` and `mistakes` name pictures to draw: the confusion matrix, and the most confident mistakes.
    """
    for figure in (confusion, mistakes):
        check_figure_is_free(figure, overwrite)
    opened = open_sources(sources)
    classifier, device = open_classifier(model, device)
    parts, predictions, splits, remarks = [], [], [], []
    for source in opened:
        splits.append(source.split_to_test() if split is None else pick_split(source.path, split, source.splits))
        source.require_labels(splits[-1])
        loaded = source.load(splits[-1], classifier.ground, per_class, progress)
        samples = loaded.samples
        remarks += source.remarks + loaded.remarks
        if unknown := sorted(set(samples.labels) - set(classifier.classes), key=natural_order):
            if len(unknown) == len(set(samples.labels)):
                raise InputError(
                    source.path, f"has none of the model's classes (it has {unknown[0]!r}); pass its --model"
                )
            remarks.append(f"{source.path}: the model does not know {', '.join(unknown)}, so those count as wrong")
        chances = classifier.probabilities(samples.images)
        answers = np.array(classifier.classes, object)[chances.argmax(1)]
        answers[loaded.empty], chances[loaded.empty] = "", 0
        predictions += list(map(Prediction, samples.names, samples.labels, answers, chances.max(1).tolist()))
        parts.append(samples)

    if confusion is not None:
        with new_file(confusion, overwrite) as file:
            _draw_confusion(predictions, file)
    if mistakes is not None:
        with new_file(mistakes, overwrite) as file:
            _draw_mistakes(predictions, Samples.joined(parts), file)
    marks: dict[str, list[bool]] = {}
    for each in predictions:
        marks.setdefault(each.true, []).append(each.true == each.predicted)
    classes = {
        name: ClassScore(float(np.mean(marks[name])), len(marks[name])) for name in sorted(marks, key=natural_order)
    }
    accuracy = sum(map(sum, marks.values())) / len(predictions)
    return Evaluation(accuracy, len(predictions), classes, predictions, splits, device, remarks)
