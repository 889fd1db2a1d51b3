"""Datasets as Keras keeps MNIST: the arrays x_train, y_train, x_test and y_test in an npz file."""

from __future__ import annotations

import math
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from mnist_tools.arrays import Array
from mnist_tools.classes import number_classes
from mnist_tools.dataset import SPLIT_NAMES, Dataset, Split, cast_exactly, split_in
from mnist_tools.errors import InputError, blaming
from mnist_tools.formats import manifest
from mnist_tools.formats.streams import cut_short, read_chunks, unpacking_errors
from mnist_tools.limits import check_size, check_zip_expansion

_ROLES = dict.fromkeys(["x", "images", "imgs", "data"], "images") | dict.fromkeys(["y", "labels", "targets"], "labels")
_MANIFEST_MEMBER = "mnist_tools.npy"


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    faults: tuple[type[Exception], ...] = (zipfile.BadZipFile, ValueError, RuntimeError, *unpacking_errors())
    with (
        blaming(path, "is not a readable npz file; save it again with numpy.savez", *faults),
        zipfile.ZipFile(path) as archive,
    ):
        yield archive


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    return (npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0)(file)


def _array(path: Path, member: str, kinds: str) -> Split:
    source = f"{path}/{member}"
    with _opened(path) as archive, archive.open(member) as file:
        sizes, is_fortran, dtype = _header(file)
        if dtype.kind not in kinds or not sizes:
            raise InputError(
                source, f"is an array of {dtype} with shape {sizes}; save plain numbers, as pickles are never loaded"
            )
        promised, found = math.prod(sizes) * dtype.itemsize, archive.getinfo(member).file_size - file.tell()
        if promised > found:
            raise cut_short(source, sizes[0], promised, found)
        if member != _MANIFEST_MEMBER:
            check_size(source, sizes[0], math.prod(sizes[1:]))
        if is_fortran:  # an image's values are spread over the whole array
            return Split.of(np.frombuffer(file.read(), dtype).reshape(sizes, order="F"))

    def chunks() -> Iterator[Array]:
        with _opened(path) as archive, archive.open(member) as file:
            _header(file)
            yield from read_chunks(file, sizes[0], sizes[1:], dtype, source)

    return Split(sizes[0], sizes[1:], dtype.newbyteorder("="), chunks)


def _labels(path: Path, member: str, count: int) -> Array:
    labels = _array(path, member, "biufU").images()
    if labels.ndim == 2 and labels.shape[1] > 1 and np.isin(labels, (0, 1)).all() and (labels.sum(1) == 1).all():
        labels = labels.argmax(1)  # Keras's to_categorical
    if labels.shape not in ((count,), (count, 1)):
        raise InputError(
            path, f"{member} has the shape {labels.shape}, but there are {count:,} images; save a label an image"
        )
    return labels.ravel() if labels.dtype.kind == "U" else cast_exactly(labels.ravel(), np.int64, f"{path}/{member}")


def read(source: Path, files: Sequence[Path]) -> Dataset:
    members: dict[str, dict[str, tuple[Path, str]]] = defaultdict(dict)
    notes, remarks = manifest.Manifest(), []
    for path in files:
        with _opened(path) as archive:
            check_zip_expansion(path, archive)
            names = archive.namelist()
        for member in names:
            if member == _MANIFEST_MEMBER:
                notes = manifest.loads(_array(path, member, "u").images().tobytes(), path)
                continue
            # KMNIST has one nameless array a file.
            words = re.findall(r"t10k|[a-z]+", (path.stem if member == "arr_0.npy" else member).lower())
            role = next((_ROLES[word] for word in words if word in _ROLES), None)
            split = split_in(member if SPLIT_NAMES.keys() & words and member != "arr_0.npy" else path.name)
            if role is None:
                remarks.append(f"{path}: skipped the array {member.removesuffix('.npy')}")
            elif members[split].setdefault(role, (path, member)) != (path, member):
                raise InputError(source, f"holds the {split} {role} twice; name one file, with one array of each")
    if not members or any("images" not in pair for pair in members.values()):
        raise InputError(source, "needs arrays named like x_train and y_train, or images and labels")
    splits = {name: _array(*pair["images"], "biuf") for name, pair in members.items()}
    columns = {name: _labels(*pair["labels"], splits[name].count) for name, pair in members.items() if "labels" in pair}
    texts = {text for column in columns.values() if column.dtype.kind == "U" for text in column.tolist()}
    classes = number_classes(texts, notes.classes)
    label_of = {name: label for label, name in classes.items()}
    for name, column in columns.items():
        labels = (
            np.array([label_of[text] for text in column.tolist()], np.int64) if column.dtype.kind == "U" else column
        )
        splits[name] = replace(splits[name], labels=labels)
    return notes.dataset(source, splits, classes, *remarks)


def write(dataset: Dataset, path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:

        def add(member: str, values: Split) -> None:
            with archive.open(zipfile.ZipInfo(member), "w", force_zip64=True) as file:
                shape = (values.count, *values.shape)
                npy.write_array_header_1_0(file, {"descr": values.dtype.str, "fortran_order": False, "shape": shape})
                for chunk in values.chunks():
                    file.write(np.ascontiguousarray(chunk).data)

        for name, split in dataset.splits.items():
            add(f"x_{name}.npy", split)
            if split.labels is not None:
                fits_a_byte = split.labels.min(initial=0) >= 0 and split.labels.max(initial=0) < 256
                add(f"y_{name}.npy", Split.of(split.labels.astype(np.uint8 if fits_a_byte else np.int64)))
        if manifest.says_more(dataset):
            add(_MANIFEST_MEMBER, Split.of(np.frombuffer(manifest.dumps(dataset), np.uint8)))
