"""Draws a page of the sheet that people fill in."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

from mnist_tools.arrays import Array
from mnist_tools.choices import Paper
from mnist_tools.errors import InputError, blaming
from mnist_tools.figures.fonts import font
from mnist_tools.photos import sheet_layout as geometry
from mnist_tools.photos.sheet_layout import SheetLayout

PIXELS_PER_MM = 12
PAPER_SIZES = {"a4": (210, 297), "letter": (215.9, 279.4)}
_INSTRUCTIONS = """Write each row's label once in each of its boxes.
Use a dark pen, and stay inside the lines.
Photograph the page with all four corner marks, then run
mnist-tools ingest-photos PHOTO --out FOLDER"""


def on_page(paper: Paper, x: float, y: float) -> tuple[int, int]:
    """Millimetres within the frame to pixels on the page."""
    width, height = PAPER_SIZES[paper]
    left, top = (width - geometry.WIDTH) / 2, (height - geometry.HEIGHT) / 2
    return round((left + x) * PIXELS_PER_MM), round((top + y) * PIXELS_PER_MM)


def _check_drawable(name: str, typeface: Path | None) -> None:
    with blaming(str(typeface), "is not a readable font; name a .ttf or .otf file", OSError):
        shapes = {character: bytes(font(24, typeface).getmask(character)) for character in name + "\uffff"}
    if any(shapes[character] == shapes["\uffff"] for character in name if not character.isspace()):
        raise InputError(f"class {name!r}", "has characters that the font lacks; pass --font with a file that has them")


def draw_sheet(layout: SheetLayout, paper: Paper, typeface: Path | None = None) -> Image.Image:
    width, height = (round(side * PIXELS_PER_MM) for side in PAPER_SIZES[paper])
    page = Image.new("L", (width, height), 255)
    pen = ImageDraw.Draw(page)

    def paste(pattern: Array, corner: tuple[int, int], side: int) -> None:
        size = (side * PIXELS_PER_MM,) * 2
        page.paste(Image.fromarray(pattern).resize(size, Image.Resampling.NEAREST), on_page(paper, *corner))

    for marker, corner in geometry.MARKER_CORNERS.items():
        paste(geometry.marker_dictionary().generateImageMarker(marker, 6), corner, geometry.MARKER_SIDE)
    code = cv2.QRCodeEncoder.create().encode(layout.code())
    paste(code[np.ix_((code == 0).any(1), (code == 0).any(0))], geometry.CODE_CORNER, geometry.CODE_SIDE)
    pen.text(on_page(paper, 18, 1), "Handwriting sheet", 0, font(7 * PIXELS_PER_MM))
    pen.text(on_page(paper, 18, 14), _INSTRUCTIONS, 0, font(3 * PIXELS_PER_MM), spacing=2 * PIXELS_PER_MM)

    left, top = geometry.GRID_CORNER
    for row in range(layout.rows):
        name, y = layout.label(row), top + row * layout.cell
        _check_drawable(name, typeface)
        size = min(7 * PIXELS_PER_MM, int((left - 2) * PIXELS_PER_MM * 100 / font(100, typeface).getlength(name)))
        pen.text(on_page(paper, left - 2, y + layout.cell / 2), name, 0, font(max(size, 1), typeface), anchor="rm")
        for column in range(layout.columns):
            x = left + column * layout.cell
            pen.rectangle([on_page(paper, x, y), on_page(paper, x + layout.cell, y + layout.cell)], outline=0)
    return page
