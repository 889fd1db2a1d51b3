"""The manifest: what a container cannot say by itself, kept inside or beside it so that nothing is lost."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.dataset import Dataset, Split, cast_exactly
from mnist_tools.errors import InputError, StrPath, blaming

FILE_NAME = "mnist-tools.json"
VERSION = 1


@dataclass(frozen=True)
class SplitNotes:
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    details: Array | None
    order: Array | None
    """The labels in their original order, for containers that sort by class."""


@dataclass(frozen=True)
class Manifest:
    classes: Mapping[int, str] = field(default_factory=dict)
    splits: Mapping[str, SplitNotes] = field(default_factory=dict)
    idx_prefix: str = ""
    label_type: str = "uint8"

    def joined(self, other: Manifest) -> Manifest:
        """One manifest for the files of a folder, each of which has its own."""
        if not other.splits:
            return self
        return replace(other, classes={**self.classes, **other.classes}, splits={**self.splits, **other.splits})

    def dataset(
        self, source: StrPath, splits: Mapping[str, Split], classes: Mapping[int, str] | None = None, *remarks: str
    ) -> Dataset:
        """What a reader found, with the noted names, types and shapes back in place."""
        if not (splits := {name: split for name, split in splits.items() if split.count}):
            raise InputError(source, "holds no images; check that it is the right file")
        restored = {name: self._restore(source, split, self.splits.get(name)) for name, split in splits.items()}
        names = {**self.classes, **(classes or {})}
        return Dataset(restored, names, str(source), self.idx_prefix, self.label_type, remarks)

    @staticmethod
    def _restore(source: StrPath, split: Split, notes: SplitNotes | None) -> Split:
        if notes is None:
            return split
        if split.details is None and notes.details is not None and len(notes.details) == split.count:
            split = replace(split, details=notes.details)
        was_flattened = len(notes.shape) != 2 and math.prod(notes.shape) == math.prod(split.shape)
        shape = notes.shape if was_flattened else split.shape
        cast = partial(cast_exactly, dtype=notes.dtype, source=source)
        return split.mapped(lambda chunk: cast(chunk).reshape(len(chunk), *shape))


def says_more(dataset: Dataset) -> bool:
    """Whether a manifest holds anything beyond bytes in rows and columns under numbered labels."""
    return (
        any(name != str(label) for label, name in dataset.classes.items())
        or (dataset.idx_prefix, dataset.label_type) != ("", "uint8")
        or any(s.dtype != np.uint8 or len(s.shape) != 2 or s.details is not None for s in dataset.splits.values())
    )


def dumps(dataset: Dataset, *, with_order: bool = False) -> bytes:
    def listed(column: Array | None) -> object:
        return None if column is None else column.tolist()

    splits = {
        name: {
            "dtype": split.dtype.name,
            "shape": split.shape,
            "details": listed(split.details),
            "order": listed(split.labels if with_order else None),
        }
        for name, split in dataset.splits.items()
    }
    content = {"version": VERSION, "classes": dataset.classes, "splits": splits}
    content |= {"idx_prefix": dataset.idx_prefix, "label_type": dataset.label_type}
    return json.dumps(content, separators=(",", ":")).encode()


def _number_type(name: str) -> np.dtype[Any]:
    if not (name.isalnum() and np.dtype(name).kind in "biuf"):
        raise ValueError(f"{name!r} is not a type of number")
    return np.dtype(name)


def _integers(values: object, rank: int) -> Array | None:
    if not values:
        return None
    array = np.array(values, np.int64)
    if array.ndim != rank:
        raise ValueError(f"a list has {array.ndim} dimensions, not {rank}")
    return array


def loads(content: bytes, source: StrPath) -> Manifest:
    faults = (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError)
    with blaming(source, "is a damaged manifest; delete it to read the data alone", *faults):
        fields = json.loads(content)
        if fields["version"] != VERSION:
            raise InputError(source, f"is a manifest of version {fields['version']}; upgrade mnist-tools to read it")
        classes = {int(np.int64(label)): "" + name for label, name in fields["classes"].items()}
        splits = {
            name: SplitNotes(
                _number_type(split["dtype"]),
                tuple(len(range(side)) for side in split["shape"][:32]),
                _integers(split["details"], 2),
                _integers(split["order"], 1),
            )
            for name, split in fields["splits"].items()
        }
        prefix = fields["idx_prefix"]
        if not (prefix.replace("-", "") + "x").isalnum():  # it becomes part of a file's name
            raise ValueError(f"{prefix!r} is not a prefix")
        return Manifest(classes, splits, prefix, _number_type(fields["label_type"]).name)


def load(*candidates: Path) -> Manifest:
    """The first of these manifests that exists, or an empty one."""
    return next((loads(path.read_bytes(), path) for path in candidates if path.is_file()), Manifest())
