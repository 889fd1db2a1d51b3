"""How class names, labels and folder names map to each other."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from itertools import batched, count
from urllib.parse import unquote

from mnist_tools.errors import InputError

UNLABELLED = "unlabelled"
"""The folder of images that have no class."""

CAMERA_WORD = re.compile(
    r"(img|image|dsc[a-z]?|dcim|pxl|camera( roll)?|photo|pic|picture|scan|screenshot|download|file|sample)s?|\d{4,}",
    re.IGNORECASE,
)
"""How devices and people name files and folders without meaning a class."""

_NUMBER = re.compile(r"-?[0-9]{1,9}")
_DIGITS = re.compile(r"([0-9]{1,18})")
_TWIN_MARK = re.compile(r"\.case\d+$")
_UNSAFE = re.compile(
    r'[\x00-\x1f\x7f<>:"/\\|?*]|%(?=[0-9a-f]{2})|^[. ]|[. ]$|\.(?=case\d+$)'
    rf"|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)|({UNLABELLED}|__macosx|thumbs\.db|desktop\.ini)$).",
    re.IGNORECASE,
)
_LONGEST_FOLDER_NAME = 200


def natural_order(name: str) -> list[str | int]:
    """A sort key under which 2 comes before 10."""
    return [int(part) if at % 2 else part for at, part in enumerate(_DIGITS.split(name))] + [-1, name]


def in_natural_order(file_names: Collection[str]) -> list[str]:
    """Names that differ only in their numbers, as a folder's often do, sort three times as fast by those alone."""
    joined = "/".join(file_names)
    pattern, *others = set(_DIGITS.sub("0", joined).split("/"))
    if others or "0" not in pattern:
        return sorted(file_names, key=natural_order)
    numbers = batched(map(int, _DIGITS.findall(joined)), pattern.count("0"))
    return [name for _, name in sorted(zip(numbers, file_names, strict=True))]


def is_number(name: str) -> bool:
    return bool(_NUMBER.fullmatch(name))


def number_classes(names: Iterable[str], known: Mapping[int, str] | None = None) -> dict[int, str]:
    """Give each name a label: its `known` one, else its own value if it is a number, else the next free one."""
    classes = dict(known or {})
    new = sorted(set(names) - set(classes.values()), key=lambda name: (len(name), name))
    others = [name for name in new if not (is_number(name) and classes.setdefault(int(name), name) == name)]
    classes.update(zip(count(max([-1, *classes]) + 1), sorted(others, key=natural_order), strict=False))
    return dict(sorted(classes.items()))


def folder_names(names: Iterable[str], taken: Iterable[str] = ()) -> dict[str, str]:
    """A folder for each class that is safe on every system, even one that ignores case. `taken` folders are kept."""
    folders = {class_of_folder(folder): folder for folder in taken}
    used = {folder.casefold() for folder in folders.values()}
    for name in names:
        if name in folders:
            continue
        safe = _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", name)
        if not 0 < len(safe.encode(errors="replace")) <= _LONGEST_FOLDER_NAME:
            raise InputError(
                f"class {name[:40]!r}", f"a folder's name takes 1 to {_LONGEST_FOLDER_NAME} bytes; rename the class"
            )
        options = (safe if twin == 1 else f"{safe}.case{twin}" for twin in count(1))
        folders[name] = next(option for option in options if option.casefold() not in used)
        used.add(folders[name].casefold())
    return folders


def class_of_folder(folder: str) -> str:
    # macOS stores "é" as two characters.
    return unicodedata.normalize("NFC", unquote(_TWIN_MARK.sub("", folder)))
