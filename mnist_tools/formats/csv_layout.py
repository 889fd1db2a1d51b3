"""Works out what each column of a CSV file holds, from its header and a sample of its rows."""

from __future__ import annotations

import csv
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

from mnist_tools.classes import natural_order
from mnist_tools.errors import InputError, blaming

_LABEL_TITLES = {"label", "labels", "class", "digit", "target", "y", "category", "character", "letter"}
_INDEX_TITLES = {"", "id", "index", "imageid", "unnamed: 0", "row", "#"}
_PIXEL_TITLE = re.compile(r"[a-z_ .]*\d+|\d+x\d+")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|-?inf", re.I)
_SAMPLE_ROWS = 100
_LONGEST_LINE = 2**22


@dataclass(frozen=True)
class CsvLayout:
    delimiter: str
    decimal_point: str
    lines_before_data: int
    width: int
    pixels: list[int]
    shape: tuple[int, ...]
    label: int | None
    split: int | None
    unused: list[str]
    """The titles of other columns."""


def _sample_lines(path: Path) -> tuple[list[str], list[str]]:
    """The first lines, and some from further on, since a file may be sorted by label."""
    size = path.stat().st_size
    with path.open(encoding="utf-8-sig") as text:
        first = list(islice(iter(lambda: text.readline(_LONGEST_LINE), ""), _SAMPLE_ROWS))
    if any(len(line) == _LONGEST_LINE for line in first):
        raise InputError(path, f"has a line of over {_LONGEST_LINE:,} characters; use npz or IDX for such large images")
    later = []
    with path.open("rb") as file:
        for step in range(1, _SAMPLE_ROWS if len(first) == _SAMPLE_ROWS else 0):
            file.seek(size * step // _SAMPLE_ROWS)
            file.readline(_LONGEST_LINE)
            later.append(file.readline(_LONGEST_LINE).decode())
    return first, later


def _counts_up(cells: Sequence[str]) -> bool:
    return all(cell.isdecimal() for cell in cells) and all(int(b) == int(a) + 1 for a, b in pairwise(cells))


def _is_header(row: Sequence[str]) -> bool:
    numbers = [cell for cell in row if _NUMBER.fullmatch(cell)]
    titles = [cell for cell in row if cell and not _NUMBER.fullmatch(cell)]
    is_numbered = len(numbers) > 3 and numbers[0] in ("0", "1") and _counts_up(numbers)  # pandas's default
    return len(titles) > len(numbers) or is_numbered


def _is_square(count: int) -> bool:
    return count > 0 and math.isqrt(count) ** 2 == count


def _label_column(path: Path, rows: Sequence[Sequence[str]], first: int, last: int) -> int:
    """Of the two ends, the pixel is the one in the picture's corner, which hardly varies."""
    sameness = {}
    for column in (first, last):
        cells = [row[column] for row in rows]
        if not all(map(_NUMBER.fullmatch, cells)):
            return column
        usual, times = Counter(cells).most_common(1)[0]
        sameness[column] = times / len(cells) - (0 if float(usual.replace(",", ".")) in (0, 255) else 0.3)
    label, corner = sorted(sameness, key=sameness.__getitem__)
    if sameness[corner] >= 0.8 and sameness[label] < sameness[corner]:
        return label
    largest = {column: max(float(row[column].replace(",", ".")) for row in rows) for column in (first, last)}
    if min(largest.values()) < 10 and max(largest.values()) > 100:
        return min(largest, key=largest.__getitem__)
    raise InputError(
        path, "is ambiguous: the label may be the first column or the last; add a header that names it `label`"
    )


def find_layout(path: Path, noted_shape: tuple[int, ...] | None) -> CsvLayout:
    with blaming(path, 'is not UTF-8 text; save it as "CSV UTF-8"', UnicodeError, csv.Error):
        first, later = _sample_lines(path)
        delimiter = max(";\t,|", key=lambda mark: sum(line.count(mark) for line in first) * (1 if mark == "," else 2))
        if not any(delimiter in line for line in first):
            delimiter = ","
        cells = [[cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])] for line in first + later]
    filled = [sum(map(bool, row)) for row in cells]
    if not any(filled):
        raise InputError(path, "holds no images; give each image a row")
    start = next(at for at, count in enumerate(filled) if 2 * count > max(filled))  # past titles and empty rows
    width, header = len(cells[start]), cells[start] if _is_header(cells[start]) else None
    start += header is not None
    rows = [row for row in cells[start:] if len(row) == width and any(row)]
    if not rows:
        raise InputError(
            path, f"has no row of {width:,} values under its header; give each row a value for every column"
        )

    titles = [title.lower() for title in header or ["?"] * width]
    label = next((at for at, title in enumerate(titles) if title in _LABEL_TITLES), None)
    split = titles.index("split") if "split" in titles else None
    pixels = [at for at in range(width) if at not in (label, split) and titles[at] not in _INDEX_TITLES]
    pixels = [at for at in pixels if header or any(row[at] for row in rows)]
    numbered = [at for at in pixels if _PIXEL_TITLE.fullmatch(titles[at])]
    others = sorted(set(pixels) - set(numbered))
    unused: list[str] = []
    if len(numbered) > len(others):
        numbered.sort(key=lambda at: natural_order(titles[at]))  # a tool may have sorted the columns as text
        pixels, unused = (others + numbered, []) if label is None else (numbered, [titles[at] for at in others])
    if not pixels:
        raise InputError(path, "has no columns of pixels; title them pixel0, pixel1 and so on")
    if noted_shape is not None and math.prod(noted_shape) == len(pixels):
        shape = noted_shape
    elif (corner := re.fullmatch(r"(\d+)x(\d+)", titles[pixels[-1]])) and int(corner[1]) * int(corner[2]) == len(
        pixels
    ):
        shape = int(corner[1]), int(corner[2])
    else:
        spare = len(pixels) - math.isqrt(len(pixels)) ** 2
        leading = [row[pixels[0]] for row in rows[: len(first) - start - filled[start : len(first)].count(0)]]
        # A short run of 0, 1, 2 may be labels as well as row numbers.
        if spare and _counts_up(leading) and (spare == 2 or label is not None or len(leading) > 62):
            pixels.pop(0)
        if label is None and len(pixels) > 1 and _is_square(len(pixels) - 1):
            pixels.remove(label := _label_column(path, rows, pixels[0], pixels[-1]))
        if not _is_square(len(pixels)):
            raise InputError(
                path, f"has {len(pixels):,} columns of pixels, which make no square; title them 1x1 to ROWSxCOLUMNS"
            )
        shape = (math.isqrt(len(pixels)),) * 2
    has_commas = delimiter != "," and any("," in row[at] for row in rows for at in pixels)
    return CsvLayout(delimiter, "," if has_commas else ".", start, width, pixels, shape, label, split, unused)
