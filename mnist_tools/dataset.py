"""The value that all parts exchange: images, labels and class names, by split."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.errors import InputError, StrPath
from mnist_tools.progress import Progress

SIDE = 28
"""Of an MNIST image, and of what the classifiers take."""
_CHUNK_BYTES = 2**20
SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation"], "validation"),
    **dict.fromkeys(["test", "testing", "t10k"], "test"),
}
"""The spellings in use, and the name that each has here."""
SPLITS = tuple(dict.fromkeys(SPLIT_NAMES.values()))


def split_in(file_name: str) -> str:
    """The split that a name such as `mnist_test.csv` speaks of; "train" where it speaks of none."""
    words = re.findall(r"t10k|[a-z]+", file_name.lower())
    return next((SPLIT_NAMES[word] for word in reversed(words) if word in SPLIT_NAMES), "train")


def split_of_shard(source: Path, shard: Path) -> str:
    """From the shard's name, or from that of its folder within `source`, as in `test/0000.parquet`."""
    return split_in(shard.name if shard == source else shard.relative_to(source).as_posix())


def images_per_chunk(shape: Sequence[int], dtype: np.dtype[Any]) -> int:
    return min(max(1, _CHUNK_BYTES // max(1, math.prod(shape) * dtype.itemsize)), 4096)


@dataclass(frozen=True)
class Split:
    """Images that stream in chunks, so that a set larger than memory converts. Labels are in memory."""

    count: int
    shape: tuple[int, ...]
    """Of one image."""
    dtype: np.dtype[Any]
    chunks: Callable[[], Iterator[Array]]
    """Each call starts a new pass over the images."""
    labels: Array | None = None
    """int64, or None for an unlabelled set."""
    details: Array | None = None
    """Further label columns, such as QMNIST's writer numbers."""

    @classmethod
    def of(cls, images: Array, labels: Array | Sequence[int] | None = None) -> Split:
        """A split of images that are in memory."""
        if labels is not None and len(labels) != len(images):
            raise InputError("labels", f"there are {len(labels):,} for {len(images):,} images; give one for each")
        step = images_per_chunk(images.shape[1:], images.dtype)
        return cls(
            len(images),
            images.shape[1:],
            images.dtype,
            lambda: (images[at : at + step] for at in range(0, len(images), step)),
            None if labels is None else cast_exactly(np.asarray(labels), np.int64, "labels"),
        )

    def images(self) -> Array:
        """All the images as one array."""
        whole = np.empty((self.count, *self.shape), self.dtype)
        for rows, chunk in self.rows_and_chunks():
            whole[rows] = chunk
        return whole

    def rows_and_chunks(self) -> Iterator[tuple[slice, Array]]:
        start = 0
        for chunk in self.chunks():
            yield slice(start, start + len(chunk)), chunk
            start += len(chunk)

    def mapped(self, change: Callable[[Array], Array]) -> Split:
        """Apply `change` to each chunk as it streams."""
        probe = change(np.empty((0, *self.shape), self.dtype))
        return replace(self, shape=probe.shape[1:], dtype=probe.dtype, chunks=lambda: map(change, self.chunks()))

    def where(self, keep: Array) -> Split:
        def chunks() -> Iterator[Array]:
            return (chunk[keep[rows]] for rows, chunk in self.rows_and_chunks() if keep[rows].any())

        labels, details = (None if column is None else column[keep] for column in (self.labels, self.details))
        return replace(self, count=int(keep.sum()), chunks=chunks, labels=labels, details=details)

    def reporting(self, task: str, progress: Progress) -> Split:
        def chunks() -> Iterator[Array]:
            for rows, chunk in self.rows_and_chunks():
                yield chunk
                progress(task, rows.stop, self.count)

        return replace(self, chunks=chunks)


@dataclass(frozen=True)
class Dataset:
    splits: Mapping[str, Split]
    """Under the names "train", "validation" and "test"."""
    classes: Mapping[int, str] = field(default_factory=dict)
    """Each label's name. A label that is missing here is named by its number."""
    source: str = "dataset"
    """What errors call it."""
    idx_prefix: str = ""
    """What stood before the split in its IDX files' names, for EMNIST and QMNIST."""
    label_type: str = "uint8"
    """How its IDX files stored labels."""
    remarks: Sequence[str] = ()
    """What the reader left out or found odd, a line each."""

    def __post_init__(self) -> None:
        if unknown := set(self.splits) - set(SPLITS):
            raise InputError(self.source, f"{min(unknown)!r} is no split; use {', '.join(SPLITS)}")
        columns = [split.labels for split in self.splits.values() if split.labels is not None]
        numbered = {label: str(label) for column in columns for label in set(column.tolist())}
        object.__setattr__(self, "classes", dict(sorted({**numbered, **self.classes}.items())))
        object.__setattr__(self, "splits", {name: self.splits[name] for name in SPLITS if name in self.splits})

    def select(self, split: str | None = None, per_class: int | None = None) -> Dataset:
        """Only this split, and only the first `per_class` images of each class."""
        splits = self.splits
        if split is not None:
            name = pick_split(self.source, split, list(splits))
            splits = {name: splits[name]}
        if per_class is not None:
            splits = {
                name: part.where(number_within_class(part.labels, part.count) <= per_class)
                for name, part in splits.items()
            }
        return replace(self, splits=splits)

    def as_pictures(self) -> Dataset:
        """The same values as uint8 images with rows and columns, or a refusal."""

        def pictures(chunk: Array) -> Array:
            shape = chunk.shape[1:]
            sides = shape if len(shape) == 2 else [side for side in shape if side > 1]
            if len(sides) < 2 and math.isqrt(math.prod(sides)) ** 2 == math.prod(sides):
                sides = [math.isqrt(math.prod(sides))] * 2
            if len(sides) != 2:
                raise InputError(self.source, f"items of shape {shape} are not grey pictures; use IDX, npz or CSV")
            return cast_exactly(chunk, np.uint8, self.source).reshape(len(chunk), *sides)

        return replace(self, splits={name: split.mapped(pictures) for name, split in self.splits.items()})


def pick_split(source: StrPath, wanted: str, present: Sequence[str]) -> str:
    if SPLIT_NAMES.get(wanted) not in present:
        raise InputError(source, f"has no split {wanted!r}; choose from {', '.join(present)}")
    return SPLIT_NAMES[wanted]


def number_within_class(labels: Array | None, count: int) -> Array:
    """1 for the first image of each class, 2 for the second, and so on."""
    if labels is None:
        return np.arange(1, count + 1)
    order = np.argsort(labels, kind="stable")
    numbers = np.empty(count, np.int64)
    numbers[order] = np.arange(1, count + 1) - np.searchsorted(labels[order], labels[order])
    return numbers


def cast_exactly(values: Array, dtype: Any, source: StrPath) -> Array:
    """Change the element type, refusing any value that would wrap, clip or round."""
    if values.dtype == dtype:
        return values
    with np.errstate(invalid="ignore", over="ignore"):
        cast = values.astype(dtype)
        changed = ((cast != values) | (cast.astype(values.dtype) != values)) & ((values == values) | (cast == cast))
    if changed.any():
        raise InputError(
            source,
            f"holds the value {values[changed][0]}, which does not fit {cast.dtype.name} exactly; "
            "rescale the values, or use a container that holds them, such as npz",
        )
    return cast


def narrowest_integer(low: int, high: int) -> np.dtype[Any]:
    kinds = (np.uint8, np.int16, np.int32)
    return np.dtype(
        next((kind for kind in kinds if np.iinfo(kind).min <= low and high <= np.iinfo(kind).max), np.int64)
    )
