"""Tells which container a path holds, and reads it."""

from __future__ import annotations

__lazy_modules__ = [
    *("tempfile", "mnist_tools.formats.archives", "mnist_tools.formats.csv_table"),
    *("mnist_tools.formats.folders", "mnist_tools.formats.npz", "mnist_tools.formats.parquet"),
    "mnist_tools.formats.webdataset",
]

import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import mnist_tools.formats.archives as archives
import mnist_tools.formats.csv_table as csv_table
import mnist_tools.formats.folders as folders
import mnist_tools.formats.npz as npz
import mnist_tools.formats.parquet as parquet
import mnist_tools.formats.webdataset as webdataset
from mnist_tools.classes import natural_order
from mnist_tools.dataset import Dataset
from mnist_tools.errors import InputError, StrPath, blaming
from mnist_tools.files import PICTURE_SUFFIXES, is_clutter
from mnist_tools.formats import idx, manifest
from mnist_tools.formats.streams import Spool, compression, open_unpacked, unpacking_errors
from mnist_tools.limits import check_expansion
from mnist_tools.output import finish_swap

_SEARCH_DEPTH = 3
_HOW_TO_FILL = "run `mnist-tools download --out {}` to fetch MNIST, or name another source"
_TABLE_SUFFIXES = (".csv", ".tsv")


def read_dataset(source: StrPath) -> Dataset:
    """Open a file or a folder in any supported container. Images are read when they are asked for."""
    path = Path(source)
    if path.is_file():
        return _read_file(path)
    if path.is_dir():
        return _read_folder(path)
    # `data/emnist-letters` picks one set from a folder of several.
    if one_set := [file for file in path.parent.glob("*") if file.name.startswith(f"{path.name}-") and _is_idx(file)]:
        return idx.read(path, one_set)
    raise InputError(path, f"does not exist; {_HOW_TO_FILL.format(path) if path.name == 'data' else 'check the path'}")


def is_image_folder(path: Path) -> bool:
    return path.is_dir() and _find_container(path)[0] == "folders"


def _is_idx(path: Path) -> bool:
    return bool(idx.FILE_NAME.fullmatch(path.name)) and not path.name.endswith((".csv", ".txt", ".md5", ".zip"))


def _files_near(folder: Path, depth: int = _SEARCH_DEPTH) -> Iterator[Path]:
    """Enough files to tell the container, without listing thousands of pictures."""
    with os.scandir(folder) as scan:
        entries = [entry for entry in islice(scan, 20) if not is_clutter(entry.name)]
        if not all(entry.name.lower().endswith(PICTURE_SUFFIXES) for entry in entries):
            entries += [entry for entry in scan if not is_clutter(entry.name)]
    for entry in entries:
        if not entry.is_dir():
            yield Path(entry.path)
        elif depth:
            yield from _files_near(Path(entry.path), depth - 1)


def _find_container(folder: Path) -> tuple[str | None, list[Path]]:
    finish_swap(folder)
    files = list(_files_near(folder))

    def ending(*suffixes: str) -> list[Path]:
        return [file for file in files if file.name.lower().endswith(suffixes)]

    pictures = ending(*PICTURE_SUFFIXES)
    found = {
        "idx": list(filter(_is_idx, files)),
        "parquet": ending(".parquet"),
        "npz": ending(".npz"),
        "csv": [file for file in ending(*_TABLE_SUFFIXES) if "submission" not in file.name.lower()],
        "tar": ending(".tar", ".tar.gz", ".tgz"),
        "packed": ending(".zip", ".csv.gz"),
    }
    kind, data = next(((kind, paths) for kind, paths in found.items() if paths), (None, []))
    # A list of labels or a spare copy may lie among pictures, and a preview beside the data.
    is_export = (folder / manifest.FILE_NAME).exists() and any(file.parent != folder for file in pictures)
    in_folders = any(file.parent != folder for file in pictures) or len(pictures) > 9
    if (
        is_export
        or (in_folders and kind not in ("idx", "parquet"))
        or (kind is None and len(ending("readme.md")) < len(files))
    ):
        return "folders", []
    return kind, sorted(data, key=lambda path: natural_order(str(path)))


def _read_folder(folder: Path) -> Dataset:
    kind, files = _find_container(folder)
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
    with (
        blaming(path, "is truncated or damaged; download or copy it again", *unpacking_errors()),
        open_unpacked(path) as file,
    ):
        start = file.read(512)
    name = path.name.lower()
    if name.endswith(".npz") or (start.startswith(b"PK") and b".npy" in start[30:90]):
        return npz.read(path, [path])
    if name.endswith(".parquet") or start.startswith(b"PAR1"):
        return parquet.read(path, [path])
    if name.endswith(".zip") or start.startswith(b"PK\3\4"):
        return _read_packed(path, is_archive=True)
    if ".tar" in path.suffixes or name.endswith(".tgz") or start[257:262] == b"ustar":
        return webdataset.read(path, [path]) if webdataset.has_samples(path) else _read_packed(path, is_archive=True)
    if name.removesuffix(".gz").removesuffix(".xz").endswith((*_TABLE_SUFFIXES, ".txt")):
        return _read_packed(path, is_archive=False) if compression(path) else csv_table.read(path, [path])
    if name.endswith(PICTURE_SUFFIXES):
        raise InputError(path, "is one picture, not a dataset; name its folder, or use `mnist-tools detect`")
    return idx.read_file(path)


def _decompress(path: Path, folder: Path) -> None:
    with (
        blaming(path, "is truncated or damaged", *unpacking_errors()),
        open_unpacked(path) as packed,
        (folder / f"{path.name.partition('.')[0]}.csv").open("wb") as file,
    ):
        while file.write(packed.read(2**20)):
            check_expansion(path, path.stat().st_size, file.tell())


def _read_packed(path: Path, is_archive: bool) -> Dataset:
    """Unpack to a temporary folder, read that in full, and speak of the archive in every message."""
    remarks: list[str] = []
    with tempfile.TemporaryDirectory(prefix="mnist-tools-") as scratch:
        try:
            archives.unpack(path, Path(scratch), remarks) if is_archive else _decompress(path, Path(scratch))
            kind, files = _find_container(Path(scratch))
            if kind in (None, "packed") or (kind == "tar" and not webdataset.has_samples(files[0])):
                raise InputError(path, "holds no dataset, or only further archives; unpack it and name one")
            dataset = _read_folder(Path(scratch))
            splits = {}
            for name, split in dataset.splits.items():
                spool = Spool(path)
                for chunk in split.chunks():
                    spool.add(chunk)
                splits[name] = replace(spool.split(split.labels), details=split.details)
        except InputError as error:
            raise InputError(
                error.source.replace(scratch, str(path)), error.cause.replace(scratch, str(path))
            ) from None
    remarks += [remark.replace(scratch, str(path)) for remark in dataset.remarks]
    return replace(dataset, splits=splits, source=str(path), remarks=remarks)
