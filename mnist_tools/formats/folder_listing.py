"""Which pictures a folder holds, in which split, class and order. No pixel is read here."""

from __future__ import annotations

__lazy_modules__ = ["mnist_tools.pictures"]

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.classes import CAMERA_WORD, UNLABELLED, class_of_folder, folder_names, in_natural_order, number_classes
from mnist_tools.dataset import SPLIT_NAMES, SPLITS, number_within_class
from mnist_tools.errors import InputError
from mnist_tools.files import CONTACT_SHEET, PICTURE_SUFFIXES, walk
from mnist_tools.formats import manifest
from mnist_tools.output import finish_swap
from mnist_tools.pictures import is_picture
from mnist_tools.wording import counted

_COMPANIONS = (manifest.FILE_NAME, "README.md")


@dataclass(frozen=True)
class Files:
    """One split's pictures."""

    paths: list[str]
    labels: Array | None
    details: Array | None = None

    @property
    def count(self) -> int:
        return len(self.paths)


@dataclass(frozen=True)
class Listing:
    splits: Mapping[str, Files]
    classes: Mapping[int, str]
    manifest: manifest.Manifest
    remarks: Sequence[str]


def _files_by_folder(root: Path, held: Mapping[str, Iterable[str]]) -> list[tuple[str, list[str]]]:
    found = dict(walk(root))
    for folder, names in held.items():
        for above in accumulate(f"{part}/" for part in folder.split("/")[:-1]):
            found.setdefault(above, [])
        found[folder] += names
    return sorted(found.items(), key=lambda entry: entry[0].split("/"))


def _pictures_by_folder(root: Path, held: Mapping[str, Iterable[str]], remarks: list[str]) -> dict[str, list[str]]:
    found = {}
    for folder, names in _files_by_folder(root, held):
        odd = {name for name in names if not name.lower().endswith(PICTURE_SUFFIXES)}
        odd = {name for name in odd if name in _COMPANIONS or not is_picture(os.path.join(root, folder, name))}
        remarks += [
            f"{root / folder / name}: skipped, not a picture" for name in sorted(odd) if name not in _COMPANIONS
        ]
        if len(names) < 1000:
            odd |= set(filter(CONTACT_SHEET.fullmatch, names))
        found[folder] = [name for name in names if name not in odd] if odd else names
    return found


def _unwrap(found: Mapping[str, list[str]]) -> str:
    """Look past a lone folder round the dataset, as unpacking an archive leaves."""
    top = ""
    while not found[top]:
        children = [folder for folder in found if folder.startswith(top) and folder.count("/") == top.count("/") + 1]
        if len(children) != 1 or children[0][len(top) : -1].lower() in SPLIT_NAMES:
            break
        names, name = found[children[0]], children[0][len(top) : -1]
        prefixes = set(_flat_classes(names, known=False))
        if name.isdecimal() or len(name) == 1 or (names and len(prefixes - {UNLABELLED}) < 2):
            break
        top = children[0]
    return top


def _flat_classes(names: Sequence[str], known: bool) -> list[str]:
    """The class in each name like `7_12.bmp`. A camera's name, or one word that all share, is no class."""
    prefixes = [name.rpartition("_")[0] if known else name.partition("_")[0] if "_" in name else "" for name in names]
    usable = {prefix for prefix in set(prefixes) if prefix and (known or not CAMERA_WORD.fullmatch(prefix))}
    if not known and len(usable) == 1 and not re.fullmatch(r"\d+|.", min(usable)):
        usable = set()
    return [prefix if prefix in usable else UNLABELLED for prefix in prefixes]


def _group(
    root: Path, found: Mapping[str, list[str]], top: str, notes: manifest.Manifest, remarks: list[str]
) -> dict[str, list[tuple[str, list[str]]]]:
    """One split's (folder, names) by class folder."""
    groups = defaultdict(list)
    for folder, names in found.items():
        if folder.startswith(top) and folder != top:
            groups[folder[len(top) :].partition("/")[0]].append((folder, names))
    in_folders = any(names for group in groups.values() for _, names in group)
    exported_flat = {f"{folder}_1" for folder in folder_names(notes.classes.values()).values()}
    is_ours = any(name.rpartition(".")[0] in exported_flat for name in found[top])
    if in_folders and not is_ours:
        remarks += [f"{root / top / name}: skipped, in no class folder" for name in sorted(found[top])]
    else:
        flat = defaultdict(list)
        for name, prefix in zip(found[top], _flat_classes(found[top], is_ours), strict=True):
            flat[prefix].append(name)
        for prefix, names in flat.items():
            groups[prefix].append((top, names))
    for name, group in list(groups.items()):
        if not any(names for _, names in group):
            remarks.append(f"{root / top / name}: is an empty class folder")
    if any(names for name, group in groups.items() if name != UNLABELLED for _, names in group):
        strays = [root / folder / name for folder, names in groups.pop(UNLABELLED, []) for name in sorted(names)]
        remarks += [f"{path}: skipped, has no label" for path in strays]
    return groups


def _original_positions(notes: manifest.Manifest, split: str) -> dict[str, int]:
    """Where each exported file stood, by its name without the extension, which it keeps when it is moved."""
    order = notes.splits[split].order if split in notes.splits else None
    if order is None:
        return {}
    folders = folder_names(notes.classes.values())
    stems = {label: folders[name] for label, name in notes.classes.items()}
    numbered = zip(order.tolist(), number_within_class(order, len(order)).tolist(), strict=True)
    return {f"{stems.get(label)}_{number}": at for at, (label, number) in enumerate(numbered)}


def _in_order(
    root: Path,
    groups: Mapping[str, list[tuple[str, list[str]]]],
    label_of: Mapping[str, int],
    notes: manifest.Manifest,
    split: str,
) -> Files:
    """Exported files in their original order, then the others by class and name."""
    original = _original_positions(notes, split)
    new = len(original)
    paths: list[str] = []
    positions: list[int] = []
    labels: list[int] = []
    for label, class_folder in sorted((label_of.get(class_of_folder(name), 0), name) for name in groups):
        for folder, names in groups[class_folder]:
            places = [original.get(name.rpartition(".")[0], new) for name in names]
            if new in places:
                names = in_natural_order(names)
                places = [original.get(name.rpartition(".")[0], new) for name in names]
            start = os.path.join(root / folder, "")
            paths += [start + name for name in names]
            positions += places
            labels += [label] * len(names)
    order = np.argsort(np.array(positions, np.int64), kind="stable")
    details = notes.splits[split].details if split in notes.splits else None
    if details is not None:
        details = (
            np.pad(details, ((0, 1), (0, 0)))[np.array(positions, np.int64)[order]] if len(details) == new else None
        )
    unlabelled = UNLABELLED in groups
    return Files(
        [paths[at] for at in order.tolist()], None if unlabelled else np.array(labels, np.int64)[order], details
    )


def list_folder(root: Path, held: Mapping[str, Iterable[str]] = {}) -> Listing:
    """Take a root with split folders, one split's folder, a bare set of class folders, or a flat folder.

    `held` names further pictures by their folder, which are not on the disk.
    """
    if not root.is_dir():
        raise InputError(root, "is not a folder" if root.exists() else "does not exist; check the path")
    finish_swap(root)
    remarks: list[str] = []
    found = _pictures_by_folder(root, held, remarks)
    top = _unwrap(found)
    home = (root / top).resolve()
    children = [
        folder[len(top) : -1] for folder in found if folder.startswith(top) and folder.count("/") == top.count("/") + 1
    ]
    tops = {f"{top}{child}/": SPLIT_NAMES[child.lower()] for child in children if child.lower() in SPLIT_NAMES}
    own_split = None if tops else SPLIT_NAMES.get(home.name.lower())
    notes = manifest.load(root / top / manifest.FILE_NAME, *([home.parent / manifest.FILE_NAME] if own_split else []))
    if len(set(tops.values())) < len(tops):
        raise InputError(root, f"has two folders for one split among {', '.join(tops)}; merge them")
    if tops:
        outside = [folder for folder, names in found.items() if names and not folder.startswith(tuple(tops))]
        remarks += [
            f"{root / folder}: skipped {counted(len(found[folder]), 'picture')} in no split" for folder in outside
        ]
    groups = {
        split: _group(root, found, top, notes, remarks) for top, split in (tops or {top: own_split or "train"}).items()
    }
    names = {class_of_folder(folder) for group in groups.values() for folder in group if folder != UNLABELLED}
    classes = number_classes(names, notes.classes)
    label_of = {name: label for label, name in classes.items()}
    splits = {split: _in_order(root, groups[split], label_of, notes, split) for split in SPLITS if split in groups}
    if not any(files.paths for files in splits.values()):
        raise InputError(root, "holds no pictures; put each class's in a folder of its name, as in 7/a.png")
    remarks += [f"{root}: the split {split} is empty" for split, files in splits.items() if not files.paths]
    return Listing({split: files for split, files in splits.items() if files.paths}, classes, notes, remarks)
