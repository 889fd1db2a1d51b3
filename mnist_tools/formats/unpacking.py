"""Unpacks an archive or a compressed table, so that the readers of the other containers can take it."""

from __future__ import annotations

import os
import shutil
from array import array
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from mnist_tools.errors import InputError
from mnist_tools.files import PICTURE_SUFFIXES
from mnist_tools.formats import archives
from mnist_tools.formats.file_contents import read_files
from mnist_tools.formats.streams import blaming_stream, open_unpacked
from mnist_tools.limits import check_expansion


class HeldPictures:
    """Pictures that count as being under `root`, but lie end to end in one file: a file each would take longer
    to create and delete than all the rest of the work."""

    def __init__(self, root: Path, file: IO[bytes]) -> None:
        self._root, self._file = os.path.join(root, ""), file
        self._edges = array("q", [0])
        self.by_folder: dict[str, dict[str, int]] = defaultdict(dict)
        """Each picture's number, by its folder ("" or "a/b/") and its name."""

    def add(self, path: str, content: IO[bytes]) -> None:
        cut = path.rfind("/") + 1
        number = len(self._edges) - 1
        if self.by_folder[path[:cut]].setdefault(path[cut:], number) != number:
            raise FileExistsError(path)
        shutil.copyfileobj(content, self._file)
        self._edges.append(self._file.tell())

    def read(self, paths: Sequence[str]) -> list[bytes]:
        """As `read_files`, to which it leaves the files that are really there."""
        contents = []
        for path in paths:
            inside = path[len(self._root) :].replace(os.sep, "/")
            cut = inside.rfind("/") + 1
            if (number := self.by_folder.get(inside[:cut], {}).get(inside[cut:])) is None:
                contents += read_files([path])
            else:
                start = self._file.seek(self._edges[number])
                contents.append(self._file.read(self._edges[number + 1] - start))
        return contents


def unpack(path: Path, folder: Path, pictures: HeldPictures, remarks: list[str]) -> None:
    """What is named like a picture goes to `pictures`, and all else into `folder`."""
    with archives.blaming_archive(path):
        for name, content in archives.members(path, remarks):
            try:
                if name.lower().endswith(PICTURE_SUFFIXES):
                    pictures.add(name, content)
                    continue
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with (folder / name).open("xb") as file:
                    shutil.copyfileobj(content, file)
            except (FileExistsError, NotADirectoryError):
                raise InputError(path, f"has members that clash at {name!r}; unpack it and choose one") from None


def decompress_table(path: Path, folder: Path) -> None:
    with (
        blaming_stream(path),
        open_unpacked(path) as packed,
        (folder / f"{path.name.partition('.')[0]}.csv").open("wb") as file,
    ):
        while file.write(packed.read(2**20)):
            check_expansion(path, path.stat().st_size, file.tell())
