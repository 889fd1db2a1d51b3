"""detect."""

from __future__ import annotations

__lazy_modules__ = [
    "mnist_tools.figures.stages",
    "mnist_tools.formats.csv_cells",
    "mnist_tools.formats.recognition",
    "mnist_tools.samples",
]

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.classifier import Classifier
from mnist_tools.commands.model_choice import open_classifier
from mnist_tools.dataset import SIDE
from mnist_tools.errors import InputError, StrPath
from mnist_tools.figures.stages import draw_stages
from mnist_tools.files import PICTURE_SUFFIXES, Paths, each_path, is_dataset_name, walk
from mnist_tools.formats.csv_cells import to_cell
from mnist_tools.formats.recognition import container_in
from mnist_tools.output import check_file_is_free, new_file, new_folder
from mnist_tools.parallel import in_threads
from mnist_tools.photos.labels import list_pictures
from mnist_tools.photos.photo import Photo
from mnist_tools.photos.reading import read_photo
from mnist_tools.progress import Progress, Say, silent, unsaid
from mnist_tools.samples import Source


@dataclass(frozen=True)
class Digit:
    label: str
    probability: float
    box: tuple[int, int, int, int]
    """Left, top, width and height in the upright picture."""


@dataclass(frozen=True)
class Reading:
    """What one picture says, or the `error` that kept it from being read."""

    file: str
    lines: list[str] = field(default_factory=list)
    digits: list[Digit] = field(default_factory=list)
    error: str | None = None
    row: int | None = None
    """Counted from 1, for an image in a dataset file."""


def _digit(classifier: Classifier, chances: Array, box: tuple[int, int, int, int]) -> Digit:
    return Digit(classifier.classes[int(chances.argmax())], float(chances.max()), box)


def _read_picture(path: str, classifier: Classifier, single: bool, figure: Path | None) -> list[Reading]:
    try:
        photo = Photo(path)
        lines = read_photo(photo, single, classifier.ground)
    except InputError as error:
        return [Reading(path, error=error.cause)]
    found = [digit for line in lines for digit in line]
    probabilities = classifier.probabilities(
        np.array([digit.image for digit in found], np.uint8).reshape(-1, SIDE, SIDE)
    )
    if figure is not None:
        draw_stages(photo, found, probabilities, classifier.classes).save(figure)
    digits = [_digit(classifier, chances, digit.box) for chances, digit in zip(probabilities, found, strict=True)]
    labels = (digit.label for digit in digits)
    return [Reading(path, ["".join(next(labels) for _ in line) for line in lines], digits)]


def _is_dataset_folder(path: StrPath) -> bool:
    """Such as Kaggle's. A folder of photos may well hold an earlier table of answers too."""
    if not os.path.isdir(path) or any(
        name.lower().endswith(PICTURE_SUFFIXES) for _, names in walk(path) for name in names
    ):
        return False
    return container_in(Path(path))[0] not in (None, "folders")


def _read_dataset(path: str, classifier: Classifier) -> list[Reading]:
    try:
        source = Source(path)
        loaded = source.load(source.split_to_test(), classifier.ground)
    except InputError as error:
        return [Reading(path, error=error.cause if error.source == path else str(error))]
    readings, empty = [], set(loaded.empty)
    for at, chances in enumerate(classifier.probabilities(loaded.samples.images)):
        digits = [] if at in empty else [_digit(classifier, chances, (0, 0, SIDE, SIDE))]
        readings.append(Reading(path, [digit.label for digit in digits], digits, row=at + 1))
    return readings


def _csv_lines(readings: Sequence[Reading]) -> Iterator[str]:
    if all(reading.row for reading in readings):
        yield "ImageId,Label\n"
        yield from (f"{reading.row},{to_cell(''.join(reading.lines), quoted=True)}\n" for reading in readings)
        return
    yield "file,row,text,probability,error\n"
    for reading in readings:
        least = min((f"{digit.probability:.4f}" for digit in reading.digits), default="")
        cells = reading.file, str(reading.row or ""), "/".join(reading.lines), least, reading.error or ""
        yield ",".join(to_cell(cell, quoted=True) for cell in cells) + "\n"


def detect(
    paths: Paths,
    *,
    model: StrPath | None = None,
    single: bool = False,
    explain: StrPath | None = None,
    csv: StrPath | None = None,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
    say: Say = unsaid,
) -> list[Reading]:
    """Read the digits in pictures, folders of pictures, and datasets (their test split, where they have one).

    `single` says that each picture holds one digit. `explain` names a folder for a figure of each picture's
    stages. `csv` names a file for the answers, which for a dataset is a Kaggle submission. A file that
    cannot be read gives a `Reading` with an `error`, and the rest go on. `say` is told of files
    in a folder that are no pictures.
    """
    if csv is not None:
        check_file_is_free(csv, overwrite)
    readings: list[Reading] = []
    skipped: list[str] = []
    files: list[str | Reading] = []
    for path in each_path(paths):
        if _is_dataset_folder(path):
            files.append(str(path))
            continue
        try:
            files += [picture.path for picture in list_pictures([path], skipped)]
        except InputError as error:
            files.append(Reading(error.source, error=error.cause))
    for remark in skipped:
        say(remark)
    classifier, _ = open_classifier(model, device)
    with ExitStack() as outputs:
        figures = None if explain is None else outputs.enter_context(new_folder(explain, overwrite))

        def read(job: tuple[int, str | Reading]) -> list[Reading]:
            number, file = job
            if isinstance(file, Reading):
                return [file]
            if is_dataset_name(file) or os.path.isdir(file):
                return _read_dataset(file, classifier)
            name = re.sub(r"[^\w-]", "_", Path(file).stem)[:50]
            return _read_picture(file, classifier, single, figures and figures / f"{number}-{name}.png")

        for done, results in enumerate(in_threads(read, enumerate(files, 1)), 1):
            readings += results
            progress("Reading pictures", done, len(files))
    if csv is not None:
        with new_file(csv, overwrite) as table:
            table.write_text("".join(_csv_lines(readings)), encoding="utf-8", errors="replace", newline="")
    return readings
