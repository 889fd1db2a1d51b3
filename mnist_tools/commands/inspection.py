"""inspect."""

from __future__ import annotations

__lazy_modules__ = ["mnist_tools.figures.contact_sheet", "mnist_tools.photos.bundled"]

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched

import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.classes import UNLABELLED, natural_order
from mnist_tools.classifier import DIGITS, doubted
from mnist_tools.dataset import SIDE
from mnist_tools.errors import InputError, StrPath
from mnist_tools.figures.contact_sheet import Tile, contact_sheet
from mnist_tools.formats import image_codec
from mnist_tools.formats.file_contents import read_files, read_starts
from mnist_tools.formats.folder_listing import Files, Listing
from mnist_tools.output import check_figure_is_free, new_file
from mnist_tools.photos.bundled import BundledClassifier
from mnist_tools.photos.normaliser import has_light_ground
from mnist_tools.progress import Progress, silent
from mnist_tools.samples import Source

_EXAMPLES = 20
_SHOWN_A_CLASS, _MOST_SHOWN = 20, 1000


@dataclass(frozen=True)
class SplitSummary:
    count: int
    classes: dict[str, int]
    sizes: dict[str, int]
    """Images by size, such as "28x28"."""
    dtype: str
    minimum: float | None
    maximum: float | None


@dataclass(frozen=True)
class Problem:
    count: int
    examples: list[str]


@dataclass(frozen=True)
class Inspection:
    splits: dict[str, SplitSummary]
    problems: dict[str, Problem]
    """Of unreadable, mixed_sizes, blank, inverted, duplicates, conflicting_labels, split_leaks, doubted_labels."""
    remarks: list[str]


@dataclass
class _Survey:
    """What one pass over the images collects. An image is known by its position among those of all splits."""

    digests: bytearray = field(default_factory=bytearray)
    positions: list[Array] = field(default_factory=list)
    by_size: dict[str, list[Array]] = field(default_factory=lambda: defaultdict(list))
    blank: list[int] = field(default_factory=list)
    light: list[int] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    doubts: list[tuple[float, int, str]] = field(default_factory=list)
    judged: int = 0
    agreed: int = 0
    shown: dict[str, list[Array]] = field(default_factory=lambda: defaultdict(list))

    def add(self, positions: Array, images: Array, labels: Array, are_digits: bool) -> str:
        size = "x".join(map(str, images.shape[:0:-1])) or "1"
        flat = np.ascontiguousarray(images).reshape(len(images), -1)
        self.digests += b"".join([hashlib.sha1(row.data, usedforsecurity=False).digest()[:16] for row in flat])
        self.positions.append(positions)
        self.by_size[size].append(positions)
        is_blank = flat.min(1) == flat.max(1)
        self.blank += positions[is_blank].tolist()
        if images.ndim != 3 or images.dtype != np.uint8:
            return size
        self.light += positions[has_light_ground(images) & ~is_blank].tolist()
        for label, image in zip(labels, images, strict=True):
            if len(self.shown[label]) < _SHOWN_A_CLASS:
                step = max(1, max(image.shape) // 100)
                self.shown[label].append(image[::step, ::step].copy())
        # Once it is clear that these are no digits, the model has nothing to add.
        if are_digits and images.shape[1:] == (SIDE, SIDE) and (self.judged < 1000 or self.agreed > self.judged / 2):
            chances = BundledClassifier().probabilities(images)
            self.judged += len(images)
            self.agreed += int((np.array(DIGITS, object)[chances.argmax(1)] == labels).sum())
            for at, answer in doubted(chances, labels.tolist(), DIGITS).items():
                self.doubts += [] if is_blank[at] else [(-float(chances[at].max()), int(positions[at]), answer)]
        return size


def _file_chunks(paths: Sequence[str], unreadable: list[str]) -> Iterator[tuple[Array, Array]]:
    """Positions and images, of whatever sizes the files have."""
    shape = (SIDE, SIDE)
    for rows in map(np.array, batched(range(len(paths)), 1024)):
        images, others = image_codec.decode_plain(read_starts([paths[row] for row in rows]), shape)
        usual = np.ones(len(rows), bool)
        for at in others:
            try:
                image = image_codec.decode_one(paths[rows[at]], *read_files([paths[rows[at]]]))
            except InputError as error:
                unreadable.append(str(error))
                usual[at] = False
                continue
            usual[at] = image.shape == images.shape[1:]
            if usual[at]:
                images[at] = image
            else:
                yield rows[at : at + 1], image[None]
                shape = image.shape if len(others) == len(rows) and image.size <= 128**2 else shape
        if usual.any():
            yield rows[usual], images[usual]


def _copies(survey: _Survey) -> list[Array]:
    """The positions of each set of identical images."""
    digests, positions = np.frombuffer(survey.digests, "V16"), np.concatenate([np.empty(0, int), *survey.positions])
    _, groups, sizes = np.unique(digests, return_inverse=True, return_counts=True)
    repeated = np.flatnonzero(sizes[groups] > 1)
    repeated = repeated[np.argsort(groups[repeated], kind="stable")]
    return np.split(positions[repeated], np.flatnonzero(np.diff(groups[repeated])) + 1) if len(repeated) else []


def _problems(survey: _Survey, source: Source, splits: Array, labels: Array) -> dict[str, Problem]:
    def name(position: int) -> str:
        split = splits[position]
        row = position - int((splits == split).argmax())
        return source.content.splits[split].paths[row] if isinstance(source.content, Listing) else f"{split} #{row + 1}"

    def named(positions: Sequence[int]) -> Problem:
        return Problem(len(positions), [name(position) for position in positions[:_EXAMPLES]])

    def grouped(groups: Sequence[Array]) -> Problem:
        examples = [" = ".join(f"{name(at)} ({labels[at]})" for at in group[:4]) for group in groups[:_EXAMPLES]]
        return Problem(len(groups), examples)

    copies = _copies(survey)
    sizes = sorted(survey.by_size, key=lambda size: -sum(map(len, survey.by_size[size])))
    odd = [(int(at), size) for size in sizes[1:] for part in survey.by_size[size] for at in part]
    doubts = sorted(survey.doubts) if survey.agreed > survey.judged / 2 else []
    found = {
        "unreadable": Problem(len(survey.unreadable), survey.unreadable[:_EXAMPLES]),
        "mixed_sizes": Problem(len(odd), [f"{name(at)} is {size}, not {sizes[0]}" for at, size in odd[:_EXAMPLES]]),
        "blank": named(survey.blank),
        "inverted": named(survey.light),
        "duplicates": grouped(copies),
        "conflicting_labels": grouped([group for group in copies if len(set(labels[group]) - {""}) > 1]),
        "split_leaks": grouped([group for group in copies if len(set(splits[group])) > 1]),
        "doubted_labels": Problem(
            len(doubts),
            [f"{name(at)} is labelled {labels[at]} but reads as {read}" for _, at, read in doubts[:_EXAMPLES]],
        ),
    }
    return {kind: problem for kind, problem in found.items() if problem.count}


def inspect(
    source: StrPath, *, contact_sheet_path: StrPath | None = None, overwrite: bool = False, progress: Progress = silent
) -> Inspection:
    """Say what a dataset holds, and find what would silently ruin training on it.

    `contact_sheet_path` names a picture to draw of the first images of each class.
    """
    check_figure_is_free(contact_sheet_path, overwrite)
    opened, survey = Source(source), _Survey()
    summaries, columns, start = {}, [], 0
    for name, split in opened.content.splits.items():
        count = split.count
        if isinstance(split, Files):
            dtype, chunks = "uint8", _file_chunks(split.paths, survey.unreadable)
        else:
            dtype = split.dtype.name
            chunks = ((np.arange(rows.start, rows.stop), chunk) for rows, chunk in split.rows_and_chunks())
        columns.append(labels := opened.class_names(split.labels, count))
        classes = Counter(labels.tolist())
        sizes: Counter[str] = Counter()
        extremes = []
        for rows, images in chunks:
            sizes[survey.add(start + rows, images, labels[rows], classes.keys() <= set(DIGITS))] += len(rows)
            extremes += [value for value in (images.min().item(), images.max().item()) if np.isfinite(value)]
            progress(f"Inspecting {name}", sizes.total(), count)
        by_name = {label or UNLABELLED: classes[label] for label in sorted(classes, key=natural_order)}
        low, high = min(extremes, default=None), max(extremes, default=None)
        summaries[name] = SplitSummary(count, by_name, dict(sizes.most_common()), dtype, low, high)
        start += count
    if contact_sheet_path is not None:
        tiles = [
            Tile([image], [label]) for label in sorted(survey.shown, key=natural_order) for image in survey.shown[label]
        ]
        if not tiles:
            raise InputError(source, "holds no pictures of bytes to draw; leave out --contact-sheet")
        with new_file(contact_sheet_path, overwrite) as file:
            contact_sheet(tiles[:_MOST_SHOWN]).save(file)
    splits = np.repeat(np.array(list(summaries), object), [summary.count for summary in summaries.values()])
    return Inspection(summaries, _problems(survey, opened, splits, np.concatenate(columns)), opened.remarks)
