"""Every stage of reading one picture, in one figure."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from mnist_tools.arrays import Array
from mnist_tools.figures.contact_sheet import Tile, contact_sheet
from mnist_tools.figures.fonts import font
from mnist_tools.photos.features import ink_features
from mnist_tools.photos.finder import Found
from mnist_tools.photos.photo import Photo

_PANEL, _GAP, _TITLE = 440, 8, 26


def draw_stages(photo: Photo, digits: Sequence[Found], probabilities: Array, classes: Sequence[str]) -> Image.Image:
    scale = _PANEL / max(photo.width, photo.height)
    picture, _ = photo.view(scale)
    original = Image.fromarray(picture.astype(np.uint8))
    flattened = Image.fromarray(np.clip(170 + 70 * ink_features(picture)[..., 0], 0, 255).astype(np.uint8))
    mask, boxed = Image.new("L", original.size), original.copy()
    tiles = []
    for digit, chances in zip(digits, probabilities, strict=True):
        left, top, width, height = (max(1, round(value * scale)) for value in digit.box)
        mask.paste(255, (left, top), Image.fromarray((digit.ink * 255).astype(np.uint8)).resize((width, height)))
        ImageDraw.Draw(boxed).rectangle(
            (left - 2, top - 2, left + width + 1, top + height + 1), outline="#00a030", width=2
        )
        tiles.append(Tile([digit.image], [f"{classes[at]}: {chances[at]:.1%}" for at in np.argsort(-chances)[:3]]))

    panels = {"Original": original, "Flattened": flattened, "Ink mask": mask, "Boxes": boxed}
    results = contact_sheet(tiles, 64, 2 * (_PANEL + _GAP))
    row = original.height + _TITLE
    figure = Image.new("RGB", (2 * _PANEL + 3 * _GAP, 2 * row + _TITLE + results.height), "white")
    pen = ImageDraw.Draw(figure)
    for at, (title, panel) in enumerate(panels.items()):
        left, top = _GAP + at % 2 * (_PANEL + _GAP), at // 2 * row
        pen.text((left, top + 6), title, "black", font(14))
        figure.paste(panel, (left, top + _TITLE))
    pen.text(
        (_GAP, 2 * row + 6), "28x28, with the likeliest classes" if digits else "No digits found", "black", font(14)
    )
    figure.paste(results, (0, 2 * row + _TITLE))
    return figure
