"""A grid of small pictures with captions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image, ImageDraw, ImageOps

from mnist_tools.arrays import Array
from mnist_tools.figures.fonts import font

PICTURE_SIDE = 56
_GAP, _LINE = 8, 14


@dataclass(frozen=True)
class Tile:
    pictures: Sequence[Array]
    """uint8, grey or RGB, shown side by side."""
    caption: Sequence[str]
    alert: bool = False


def _fitted(pixels: Array, size: tuple[int, int]) -> Image.Image:
    """Enlarged without smoothing, so that each pixel of a 28x28 image shows."""
    enlarging = pixels.shape[0] <= size[1] / 2
    return ImageOps.contain(
        Image.fromarray(pixels), size, Image.Resampling.NEAREST if enlarging else Image.Resampling.BICUBIC
    )


def contact_sheet(tiles: Sequence[Tile], least_width: int = 0, sheet_width: int = 1320) -> Image.Image:
    """Captions that are too long for a tile keep their ends, where file names differ."""
    width = max([least_width, *(len(tile.pictures) * PICTURE_SIDE for tile in tiles)]) + _GAP
    height = PICTURE_SIDE + _LINE * max((len(tile.caption) for tile in tiles), default=0) + _GAP
    columns = max(1, min(len(tiles), sheet_width // width))
    sheet = Image.new("RGB", (columns * width + _GAP, -(-len(tiles) // columns) * height + _GAP), "white")
    pen = ImageDraw.Draw(sheet)
    for at, tile in enumerate(tiles):
        left, top = _GAP + at % columns * width, _GAP + at // columns * height
        for place, picture in enumerate(tile.pictures):
            sheet.paste(_fitted(picture, (PICTURE_SIDE,) * 2), (left + place * PICTURE_SIDE, top))
        for line, caption in enumerate(tile.caption):
            text = " ".join(caption.split())[-60:]
            while font(11).getlength(text) > width - _GAP:
                text = "…" + text[2:]
            pen.text((left, top + PICTURE_SIDE + line * _LINE), text, "red" if tile.alert else "black", font(11))
    return sheet
