"""What a picture's place and name say about its class."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from mnist_tools.classes import CAMERA_WORD, UNLABELLED, class_of_folder, in_natural_order
from mnist_tools.dataset import SPLIT_NAMES
from mnist_tools.errors import InputError, StrPath
from mnist_tools.files import CONTACT_SHEET, walk
from mnist_tools.pictures import is_picture

_CLASS_FOLDER = re.compile(r"0|[1-9][0-9]{0,2}|[^\W_]")
_CLASS_IN_NAME = re.compile(r"([^\W_])_")
_WORD = re.compile(r"[^\W\d][^\d]*")


@dataclass(frozen=True)
class Picture:
    path: str
    label: str | None


def _label(path: str, words: Iterable[str] = ()) -> str | None:
    parent = class_of_folder(Path(os.path.abspath(path)).parent.name)
    if _CLASS_FOLDER.fullmatch(parent):
        return parent
    if match := _CLASS_IN_NAME.match(os.path.basename(path)):
        return match[1]
    return parent if parent in words else None


def list_pictures(paths: Iterable[StrPath], remarks: list[str], skip: Path | None = None) -> list[Picture]:
    """Files in the order given, with each folder's pictures in its place. The folder `skip` is left out of those."""
    pictures = []
    for path in map(str, paths):
        if not os.path.isdir(path):
            pictures.append(Picture(path, _label(path)))
            continue
        found = []
        for folder, names in walk(path):
            if folder and skip is not None and Path(path, folder).resolve().is_relative_to(skip.resolve()):
                continue
            for name in in_natural_order(names):
                if not is_picture(file := os.path.join(path, folder, name)):
                    remarks.append(f"{file}: skipped, not a picture")
                elif not CONTACT_SHEET.fullmatch(name):
                    found.append((folder, file))
        if not found:
            raise InputError(path, "holds no pictures; name photos, or a folder of them")
        # A word is a class only as one of several folders inside the one given: `photos/` or `DCIM/Camera/` is none.
        inner = {class_of_folder(Path(folder).name) for folder, _ in found if folder}
        words = {word for word in inner if _WORD.fullmatch(word) and not CAMERA_WORD.fullmatch(word)}
        words = {word for word in words if word.lower() not in (*SPLIT_NAMES, UNLABELLED)}
        pictures += [Picture(file, _label(file, words if len(words) > 1 and folder else ())) for folder, file in found]
    return pictures
