"""Finding users' files."""

import os
import re
from collections.abc import Iterable, Iterator

from mnist_tools.errors import StrPath

type Paths = StrPath | Iterable[StrPath]
"""One path, or several."""

PICTURE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jfif", ".mpo", ".heic", ".heif", ".avif", ".webp"),
    *(".bmp", ".gif", ".tif", ".tiff", ".pgm", ".ppm", ".pbm"),
)
CONTACT_SHEET = re.compile(r"contact-sheet-\d+\.png")
"""What ingest-photos leaves beside the class folders."""
_CLUTTER = frozenset(["thumbs.db", "desktop.ini", "__macosx"])
_DATASET_NAME = re.compile(r"idx\d|ubyte|\.(idx|csv|tsv|npz|parquet|zip|tar|tgz|gz|xz)$", re.IGNORECASE)


def each_path(paths: Paths) -> Iterable[StrPath]:
    return [paths] if isinstance(paths, (str, os.PathLike)) else paths


def is_clutter(name: str) -> bool:
    """Hidden entries, and what operating systems and notebooks leave in folders."""
    return name[0] == "." or name.lower() in _CLUTTER


def is_dataset_name(path: str) -> bool:
    return bool(_DATASET_NAME.search(os.path.basename(path))) and not path.lower().endswith(PICTURE_SUFFIXES)


def walk(root: StrPath, inside: str = "", above: frozenset[str] = frozenset()) -> Iterator[tuple[str, list[str]]]:
    """Each folder as "" or "a/b/" with its files' names, without clutter. Links are followed unless they loop."""
    here = os.path.realpath(os.path.join(root, inside))
    if here in above:
        return
    files: list[str] = []
    folders: list[str] = []
    with os.scandir(here) as entries:
        for entry in entries:
            if not is_clutter(name := entry.name):
                (folders if entry.is_dir() else files).append(name)
    yield inside, files
    for folder in sorted(folders):
        yield from walk(root, f"{inside}{folder}/", above | {here})
