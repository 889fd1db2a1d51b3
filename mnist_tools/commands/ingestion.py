"""ingest-photos."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import batched, count
from pathlib import Path

import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.classes import class_of_folder, folder_names
from mnist_tools.classifier import doubted
from mnist_tools.dataset import SPLIT_NAMES
from mnist_tools.errors import InputError, StrPath
from mnist_tools.figures.contact_sheet import PICTURE_SIDE, Tile, contact_sheet
from mnist_tools.files import Paths, each_path, walk
from mnist_tools.formats.image_codec import encode
from mnist_tools.output import adding_to
from mnist_tools.parallel import in_threads
from mnist_tools.photos.bundled import BundledClassifier
from mnist_tools.photos.finder import Found
from mnist_tools.photos.labels import Picture, list_pictures
from mnist_tools.photos.normaliser import resized
from mnist_tools.photos.photo import Photo
from mnist_tools.photos.reading import read_photo
from mnist_tools.photos.sheet_reader import read_sheet
from mnist_tools.progress import Progress, silent

_TILES_A_SHEET = 500


@dataclass
class Ingested:
    """What `ingest_photos` did."""

    added: dict[str, int] = field(default_factory=dict)
    """New images by class."""
    already_there: int = 0
    failures: list[InputError] = field(default_factory=list)
    """Pictures that gave nothing: unreadable, without a label, without writing, or not matching the text."""
    doubts: list[str] = field(default_factory=list)
    """Images that were filed, though the bundled model reads them as another digit."""
    contact_sheets: list[Path] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Item:
    source: str
    key: str
    """Made from the picture's bytes and the digit's place in it, so that a second run knows it again."""
    label: str
    crop: Array
    image: Array


def _crop(photo: Photo, digit: Found) -> Array:
    left, top, width, height = digit.box
    x, y, half = left + width / 2, top + height / 2, 0.65 * max(width, height)
    return photo.view(PICTURE_SIDE / (2 * half), (x - half, y - half, x + half, y + half))[0].astype(np.uint8)


def _labels_from_text(text: str, lines: Sequence[Sequence[Found]], source: str) -> list[str]:
    written = ["".join(line.split()) for line in text.split("/")]
    wanted, found = [len(line) for line in written], [len(line) for line in lines]
    if found != wanted and (len(wanted) > 1 or sum(found) != wanted[0]):
        found_text, wanted_text = ("+".join(map(str, counts)) for counts in (found, wanted))
        raise InputError(
            source, f"has {found_text} digits, but --text has {wanted_text}; see why with `detect --explain`"
        )
    return list("".join(written))


def _read(picture: Picture, label: str | None, text: str | None, single: bool) -> list[_Item] | InputError:
    try:
        photo = Photo(picture.path)
        if (cells := None if single else read_sheet(photo)) is not None:
            parts = [(cell.number, cell.label, resized(cell.crop, 0.5), cell.image) for cell in cells]
        elif text is None and (label := label or picture.label) is None:
            raise InputError(picture.path, "has no label; pass --label or --text, or name it like 7_a.jpg or 7/a.jpg")
        else:
            lines = read_photo(photo, single)
            digits = [digit for line in lines for digit in line]
            labels = _labels_from_text(text, lines, picture.path) if text and digits else [label or ""] * len(digits)
            parts = [(at, labels[at], _crop(photo, digit), digit.image) for at, digit in enumerate(digits)]
        if not parts:
            raise InputError(picture.path, "found no writing; retake it closer, or with a darker pen")
    except InputError as error:
        return error
    with open(picture.path, "rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:12]
    return [_Item(picture.path, f"{digest}-{number + 1}", *rest) for number, *rest in parts]  # type: ignore[arg-type]


def _new_items(items: Iterable[_Item], out: Path, result: Ingested) -> list[_Item]:
    """Those that are in no class folder yet. One that the user has moved to another class stays there."""
    listing = walk(out) if out.exists() else []
    filed = {
        Path(name).stem.rpartition("_")[2]: class_of_folder(folder[:-1]) for folder, names in listing for name in names
    }
    new = []
    for item in items:
        if item.key not in filed:
            filed[item.key] = item.label
            new.append(item)
            continue
        result.already_there += 1
        if filed[item.key] != item.label:
            result.remarks.append(f"{item.source}: is already filed as {filed[item.key]}, not {item.label}; left there")
    return new


def _file_items(items: Sequence[_Item], out: Path, result: Ingested) -> None:
    present = sorted(path.name for path in out.glob("*/"))
    folders = folder_names((item.label for item in items), present)
    images, classifier = np.stack([item.image for item in items]), BundledClassifier()
    doubts = doubted(classifier.probabilities(images), [item.label for item in items], classifier.classes)
    tiles = []
    with adding_to(out) as new:
        for at, (item, content) in enumerate(zip(items, encode(images), strict=True)):
            name = Path(folders[item.label], f"{folders[item.label]}_{item.key}.png")
            (new / name.parent).mkdir(exist_ok=True)
            (new / name).write_bytes(content)
            caption = f"{item.label}, or {doubts[at]}?" if at in doubts else item.label
            tiles.append(Tile([item.crop, item.image], [caption, Path(item.source).name, item.key], at in doubts))
            if at in doubts:
                result.doubts.append(
                    f"{item.source}: labelled {item.label} but reads as {doubts[at]}; check {out / name}"
                )
        free = (each for each in map("contact-sheet-{}.png".format, count(1)) if not (out / each).exists())
        for page, sheet_name in zip(batched(tiles, _TILES_A_SHEET), free, strict=False):
            contact_sheet(page).save(new / sheet_name, compress_level=1)
            result.contact_sheets.append(out / sheet_name)
    result.added = dict(sorted(Counter(item.label for item in items).items()))


def ingest_photos(
    paths: Paths,
    out: StrPath,
    *,
    label: str | None = None,
    text: str | None = None,
    single: bool = False,
    progress: Progress = silent,
) -> Ingested:
    """File the digits in photos as 28x28 images in the class folders of `out`. Nothing there is overwritten.

    A printed sheet labels itself. Otherwise `text` ("0123/4567") labels each digit of a page, and `label`, the
    parent folder or a name like `7_a.jpg` labels all of them. `single` says that each picture holds one digit.
    """
    folder, result = Path(out), Ingested()
    if label is not None and text is not None:
        raise InputError("--label and --text", "each labels the whole picture; pass only one")
    if "" in (label, text):
        raise InputError("--label" if label == "" else "--text", "is empty; give it a value, or leave it out")
    if split := next((name for name in SPLIT_NAMES if (folder / name).is_dir()), None):
        raise InputError(out, f"holds splits, not classes; name one of them, such as {folder / split}")
    pictures = list_pictures(each_path(paths), result.remarks, folder)
    items = []
    for done, read in enumerate(in_threads(lambda picture: _read(picture, label, text, single), pictures), 1):
        if isinstance(read, InputError):
            result.failures.append(read)
        else:
            items += read
        progress("Reading pictures", done, len(pictures))
    if new := _new_items(items, folder, result):
        _file_items(new, folder, result)
    return result
