"""Datasets as pairs of IDX files, under the names that MNIST and its relatives use."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.dataset import SPLIT_NAMES, Dataset, Split, cast_exactly, narrowest_integer, split_in
from mnist_tools.errors import InputError
from mnist_tools.formats import emnist, idx_file, manifest
from mnist_tools.formats.streams import compression

FILE_NAME = re.compile(
    r"(.*?)[-_.]?(images|labels)([-_.](?:idx\d*|ubyte)(?:[-_.][a-z]+\d*)*(?: ?\(\d+\))?(?:\.gz)?)", re.I
)
_SPLIT_AT_END = re.compile(rf"({'|'.join(SPLIT_NAMES)})$")
_RELATIVE = re.compile(r"(qmnist|emnist-[a-z]+)-")


def _name_parts(path: Path) -> tuple[str, str, str]:
    """The set's prefix, the split, and "images" or "labels"."""
    match = FILE_NAME.fullmatch(path.name)
    start, role = (match[1].lower(), match[2].lower()) if match else (path.name, "images")
    return _SPLIT_AT_END.sub("", start), split_in(start), role


def _home(path: Path) -> Path:
    """The set's folder. Kaggle's copy wraps each file in a folder of its own name."""
    return path.parent.parent if FILE_NAME.fullmatch(path.parent.name) else path.parent


def read_file(path: Path) -> Dataset:
    """One split, from either of its files."""
    if not FILE_NAME.fullmatch(path.name):
        labels = path.with_name(path.name.replace("images", "labels").replace("idx3", "idx1"))
        pair = {"images": path} | ({"labels": labels} if labels != path and labels.is_file() else {})
        return _read_pairs(path, _home(path), "", {split_in(path.name): pair}, [])
    prefix, split, role = _name_parts(path)
    nearby = [
        inner
        for entry in _home(path).iterdir()
        if FILE_NAME.fullmatch(entry.name)
        for inner in (entry, *entry.glob("*"))
    ]
    partners = [
        other
        for other in nearby
        if other.is_file() and _name_parts(other)[:2] == (prefix, split) and _name_parts(other)[2] != role
    ]
    return read(path, [path, *partners])


def read(source: Path, files: Sequence[Path]) -> Dataset:
    sets: dict[tuple[Path, str], dict[str, dict[str, Path]]] = defaultdict(lambda: defaultdict(dict))
    remarks = []
    for path in sorted(files, key=lambda path: (compression(path) is not None, len(str(path)), path)):
        prefix, split, role = _name_parts(path)
        if (used := sets[_home(path), prefix][split].setdefault(role, path)) != path:
            remarks.append(f"{path}: skipped as another copy of {used.name}")
    if len(sets) > 1:
        options = ", ".join(str(home / prefix.rstrip("-_.")) for home, prefix in sorted(sets))
        raise InputError(source, f"holds several datasets; name one of {options}")
    [((home, prefix), pairs)] = sets.items()
    return _read_pairs(source, home, prefix, pairs, remarks)


def _read_pairs(
    source: Path, home: Path, prefix: str, pairs: dict[str, dict[str, Path]], remarks: list[str]
) -> Dataset:
    splits, label_type = {}, "uint8"
    for name, pair in pairs.items():
        if "images" not in pair:
            raise InputError(pair["labels"], "has no images file beside it; put the two in one folder")
        images = idx_file.read(pair["images"])
        if not images.shape and "idx3" in pair["images"].name:
            raise InputError(pair["images"], "holds labels, not images; are the images and labels files swapped?")
        if "labels" in pair:
            columns = _read_labels(pair["labels"], images.count, pair["images"])
            label_type = columns.dtype.name
            columns = cast_exactly(columns, np.int64, pair["labels"])
            images = replace(images, labels=columns[:, 0], details=columns[:, 1:] if columns.shape[1] > 1 else None)
        else:
            remarks.append(f"{pair['images']}: has no labels file beside it, so it is read as unlabelled")
        splits[name] = emnist.turn(images, prefix)
    names = manifest.load(home / manifest.FILE_NAME).classes or emnist.class_names(home, prefix)
    notes = manifest.Manifest(names, {}, prefix if _RELATIVE.fullmatch(prefix) else "", label_type)
    return notes.dataset(source, splits, None, *remarks)


def _read_labels(path: Path, count: int, images_path: Path) -> Array:
    labels = idx_file.read(path)
    if len(labels.shape) > 1:
        raise InputError(path, "holds images, not labels; are the images and labels files swapped?")
    if labels.count != count:
        raise InputError(
            path,
            f"holds {labels.count:,} labels, but {images_path.name} holds {count:,} images; use one set's files",
        )
    columns = labels.images().reshape(count, *(labels.shape or [1]))
    if columns.shape[1] > 1 and columns.max(initial=0) == 1 and (columns.sum(1) == 1).all():
        raise InputError(path, "holds one-hot rows; store each label as one number")
    return columns


def _label_columns(dataset: Dataset, labels: Array, split: Split) -> Array:
    columns = labels if split.details is None else np.column_stack([labels, split.details])
    needed = narrowest_integer(int(columns.min(initial=0)), int(columns.max(initial=0)))
    try:
        return cast_exactly(columns, dataset.label_type, dataset.source)
    except InputError:
        return columns.astype(needed)


def write(dataset: Dataset, folder: Path, *, gzip: bool = False, standard_names: bool = False) -> None:
    """EMNIST and QMNIST go back to their own names and form, unless `standard_names` asks for MNIST's."""
    prefix, suffix = "" if standard_names else dataset.idx_prefix, ".gz" if gzip else ""
    if standard_names:
        dataset = replace(dataset, label_type="uint8")
    for name, upright in dataset.splits.items():
        split = replace(upright, details=None) if standard_names else emnist.turn(upright, prefix)
        start = prefix + ("t10k" if name == "test" and not prefix else name)
        path = folder / f"{start}-images-idx{3 if split.shape else 1}-ubyte{suffix}"
        idx_file.write(path, (split.count, *split.shape), split.dtype, split.chunks(), dataset.source)
        if split.labels is not None:
            columns = _label_columns(dataset, split.labels, split)
            path = folder / f"{start}-labels-{'idx1-ubyte' if columns.ndim == 1 else 'idx2-int'}{suffix}"
            idx_file.write(path, columns.shape, columns.dtype, [columns], dataset.source)
    if any(name != str(label) for label, name in dataset.classes.items()):
        (folder / manifest.FILE_NAME).write_bytes(manifest.dumps(dataset))
