"""Hands a path to the reader of its container."""

from __future__ import annotations

__lazy_modules__ = [
    *("tempfile", "mnist_tools.formats.csv_table", "mnist_tools.formats.folders", "mnist_tools.formats.npz"),
    *("mnist_tools.formats.parquet", "mnist_tools.formats.unpacking", "mnist_tools.formats.webdataset"),
]

import tempfile
from dataclasses import replace
from pathlib import Path

import mnist_tools.formats.csv_table as csv_table
import mnist_tools.formats.folders as folders
import mnist_tools.formats.npz as npz
import mnist_tools.formats.parquet as parquet
import mnist_tools.formats.unpacking as unpacking
import mnist_tools.formats.webdataset as webdataset
from mnist_tools.dataset import Dataset, Split
from mnist_tools.errors import InputError, StrPath
from mnist_tools.formats import idx, manifest
from mnist_tools.formats.recognition import container_in, container_of, is_idx
from mnist_tools.formats.streams import Spool

_HOW_TO_FILL = "run `mnist-tools download --out {}` to fetch MNIST, or name another source"


def read_dataset(source: StrPath) -> Dataset:
    """Open a file or a folder in any supported container. Images are read when they are asked for."""
    path = Path(source)
    if path.is_file():
        return _read_file(path)
    if path.is_dir():
        return _read_folder(path, *container_in(path))
    # `data/emnist-letters` picks one set from a folder of several.
    if one_set := [file for file in path.parent.glob("*") if file.name.startswith(f"{path.name}-") and is_idx(file)]:
        return idx.read(path, one_set)
    raise InputError(path, f"does not exist; {_HOW_TO_FILL.format(path) if path.name == 'data' else 'check the path'}")


def _read_folder(folder: Path, kind: str | None, files: list[Path]) -> Dataset:
    match kind:
        case "folders":
            return folders.read(folder)
        case "idx":
            return idx.read(folder, files)
        case "parquet":
            return parquet.read(folder, files)
        case "npz":
            return npz.read(folder, files)
        case "csv":
            return csv_table.read(folder, files)
        case "tar" if len(files) > 1 or (folder / manifest.FILE_NAME).exists():
            return webdataset.read(folder, files)
        case "tar" | "packed" if len(files) == 1:
            return _read_file(files[0])
        case "packed":
            raise InputError(folder, f"holds several archives; name one, such as {files[0]}")
    raise InputError(folder, f"is empty: it holds no dataset; {_HOW_TO_FILL.format(folder)}")


def _read_file(path: Path) -> Dataset:
    match kind := container_of(path):
        case "idx":
            return idx.read_file(path)
        case "tar" if webdataset.has_samples(path):
            return webdataset.read(path, [path])
        case "zip" | "tar" | "packed csv":
            return _read_packed(path, is_archive=kind != "packed csv")
    return _read_folder(path, kind, [path])


def _spooled(source: Path, split: Split) -> Split:
    spool = Spool(source)
    for chunk in split.chunks():
        spool.add(chunk)
    return replace(spool.split(split.labels), details=split.details)


def _read_packed(path: Path, is_archive: bool) -> Dataset:
    """Unpack to a temporary folder, read that in full, and speak of the archive in every message."""
    remarks: list[str] = []
    with tempfile.TemporaryDirectory(prefix="mnist-tools-") as scratch, tempfile.TemporaryFile() as store:
        folder = Path(scratch)
        pictures = unpacking.HeldPictures(folder, store)
        try:
            if is_archive:
                unpacking.unpack(path, folder, pictures, remarks)
            else:
                unpacking.decompress_table(path, folder)
            kind, files = container_in(folder, pictures.by_folder)
            if kind in (None, "packed") or (kind == "tar" and not webdataset.has_samples(files[0])):
                raise InputError(path, "holds no dataset, or only further archives; unpack it and name one")
            if kind == "folders":
                dataset = folders.read(folder, pictures.by_folder, pictures.read)
            else:
                dataset = _read_folder(folder, kind, files)
            splits = {name: _spooled(path, split) for name, split in dataset.splits.items()}
        except InputError as error:
            raise InputError(
                error.source.replace(scratch, str(path)), error.cause.replace(scratch, str(path))
            ) from None
    remarks += [remark.replace(scratch, str(path)) for remark in dataset.remarks]
    return replace(dataset, splits=splits, source=str(path), remarks=remarks)
