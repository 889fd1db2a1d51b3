"""Tells which container a file or a folder holds."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path

from mnist_tools.classes import natural_order
from mnist_tools.errors import InputError
from mnist_tools.files import PICTURE_SUFFIXES, is_clutter
from mnist_tools.formats import idx, manifest
from mnist_tools.formats.streams import blaming_stream, compression, open_unpacked
from mnist_tools.output import finish_swap

_SEARCH_DEPTH = 3
_ENOUGH_PICTURES = 20
_TABLE_SUFFIXES = (".csv", ".tsv")


def is_image_folder(path: Path) -> bool:
    return path.is_dir() and container_in(path)[0] == "folders"


def is_idx(path: Path) -> bool:
    return bool(idx.FILE_NAME.fullmatch(path.name)) and not path.name.endswith((".csv", ".txt", ".md5", ".zip"))


def _files_near(folder: str, depth: int = _SEARCH_DEPTH) -> Iterator[str]:
    """Enough files to tell the container, without listing thousands of pictures."""
    with os.scandir(folder) as scan:
        entries = [entry for entry in islice(scan, _ENOUGH_PICTURES) if not is_clutter(entry.name)]
        if not all(entry.name.lower().endswith(PICTURE_SUFFIXES) for entry in entries):
            entries += [entry for entry in scan if not is_clutter(entry.name)]
    for entry in entries:
        if not entry.is_dir():
            yield entry.path
        elif depth:
            yield from _files_near(entry.path, depth - 1)


def container_in(folder: Path, held: Mapping[str, Iterable[str]] = {}) -> tuple[str | None, list[Path]]:
    """The kind of container, or "packed", and its files. `held` names further pictures by their folder."""
    finish_swap(folder)
    files = list(_files_near(top := str(folder)))
    files += [os.path.join(top, inner + name) for inner in held for name in islice(held[inner], _ENOUGH_PICTURES)]
    others = [Path(file) for file in files if not file.lower().endswith(PICTURE_SUFFIXES)]
    pictures = [file for file in files if file.lower().endswith(PICTURE_SUFFIXES)]

    def ending(*suffixes: str) -> list[Path]:
        return [file for file in others if file.name.lower().endswith(suffixes)]

    found = {
        "idx": list(filter(is_idx, others)),
        "parquet": ending(".parquet"),
        "npz": ending(".npz"),
        "csv": [file for file in ending(*_TABLE_SUFFIXES) if "submission" not in file.name.lower()],
        "tar": ending(".tar", ".tar.gz", ".tgz"),
        "packed": ending(".zip", ".csv.gz"),
    }
    kind, data = next(((kind, paths) for kind, paths in found.items() if paths), (None, []))
    # A list of labels or a spare copy may lie among pictures, and a preview beside the data.
    in_folders = any(Path(file).parent != folder for file in pictures)
    if (
        (in_folders and (folder / manifest.FILE_NAME).exists())
        or ((in_folders or len(pictures) > 9) and kind not in ("idx", "parquet"))
        or (kind is None and len(ending("readme.md")) < len(files))
    ):
        return "folders", []
    return kind, sorted(data, key=lambda path: natural_order(str(path)))


def container_of(path: Path) -> str:
    """By a file's name, or by its content where that has a signature."""
    with blaming_stream(path), open_unpacked(path) as file:
        start = file.read(512)
    name = path.name.lower()
    if name.endswith(".npz") or (start.startswith(b"PK") and b".npy" in start[30:90]):
        return "npz"
    if name.endswith(".parquet") or start.startswith(b"PAR1"):
        return "parquet"
    if name.endswith(".zip") or start.startswith(b"PK\3\4"):
        return "zip"
    if ".tar" in path.suffixes or name.endswith(".tgz") or start[257:262] == b"ustar":
        return "tar"
    if name.removesuffix(".gz").removesuffix(".xz").endswith((*_TABLE_SUFFIXES, ".txt")):
        return "packed csv" if compression(path) else "csv"
    if name.endswith(PICTURE_SUFFIXES):
        raise InputError(path, "is one picture, not a dataset; name its folder, or use `mnist-tools detect`")
    return "idx"
