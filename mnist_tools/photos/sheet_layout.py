"""The geometry of a printed sheet, in millimetres from its top left marker, and the code that describes it.

Printouts outlive releases: never change these numbers or the code's form without a new `VERSION`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote, unquote

import cv2

from mnist_tools.errors import InputError, StrPath

VERSION = 1
WIDTH, HEIGHT = 180, 245  # fits within the margins of both A4 and Letter
MARKER_SIDE = 12
MARKER_CORNERS = {44: (0, 0), 45: (168, 0), 46: (168, 233), 47: (0, 233)}
"""The top left corner of each ArUco marker, by its id."""
CODE_CORNER, CODE_SIDE = (126, 0), 36
GRID_CORNER = (15, 44)
CELL, COLUMNS, MOST_ROWS = 15, 11, 12
_LONGEST_CODE = 130  # characters; more would make the QR code too fine for a phone
_PREFIX = "mnist-tools"


def marker_dictionary() -> cv2.aruco.Dictionary:
    return cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)


@dataclass(frozen=True)
class SheetLayout:
    classes: Sequence[str]
    rows: int
    columns: int = COLUMNS
    cell: int = CELL

    def label(self, row: int) -> str:
        return self.classes[row * len(self.classes) // self.rows]

    def code(self) -> str:
        fields = [_PREFIX, VERSION, self.rows, self.columns, self.cell, *(quote(name, "") for name in self.classes)]
        return "/".join(map(str, fields))

    @classmethod
    def from_code(cls, code: str, source: StrPath) -> SheetLayout:
        match code.split("/"):
            case [prefix, version, *_] if prefix == _PREFIX and version != str(VERSION):
                raise InputError(source, f"shows a sheet of version {version}; upgrade mnist-tools to read it")
            case [prefix, _, rows, columns, cell, *classes] if (
                prefix == _PREFIX and (rows + columns + cell).isdecimal()
            ):
                layout = cls([unquote(name) for name in classes], int(rows or 0), int(columns or 0), int(cell or 0))
                if classes and 0 < layout.rows * layout.cell < HEIGHT and 0 < layout.columns * layout.cell < WIDTH:
                    return layout
        raise InputError(
            source, "shows a sheet whose QR code cannot be read; retake it sharp, flat and filling the frame"
        )


def paginate(classes: Sequence[str]) -> list[SheetLayout]:
    """As many classes a page as its rows and its code hold. A few classes get several rows each."""
    pages: list[list[str]] = [[]]
    for name in classes:
        if len(SheetLayout([name], MOST_ROWS).code()) > _LONGEST_CODE:
            raise InputError(f"class {name!r}", "is too long for a sheet's code; shorten it")
        if len(pages[-1]) == MOST_ROWS or len(SheetLayout([*pages[-1], name], MOST_ROWS).code()) > _LONGEST_CODE:
            pages.append([])
        pages[-1].append(name)
    return [SheetLayout(page, MOST_ROWS // len(page) * len(page)) for page in pages]
