"""A picture file that is decoded no finer than the work on it needs."""

from __future__ import annotations

import math

import numpy as np
from PIL import Image

from mnist_tools.arrays import Array
from mnist_tools.dataset import SIDE
from mnist_tools.errors import StrPath
from mnist_tools.photos.normaliser import resized
from mnist_tools.pictures import grey, opened, plain

type Region = tuple[float, float, float, float]
"""Left, top, right and bottom, in the pixels of the upright picture."""

_FIRST_SIDE = 640
_FINEST_SIDE = 4000


class Photo:
    """Sides here are square roots of areas, so that a strip and a square of one "side" cost the same."""

    def __init__(self, source: StrPath | Array) -> None:
        """From a file, or from uint8 pixels, grey or RGB."""
        self._pixels = source if isinstance(source, np.ndarray) else None
        self.source: StrPath = "image" if isinstance(source, np.ndarray) else source
        self._decode(_FIRST_SIDE)

    def _decode(self, side: float) -> None:
        with opened(self.source) if self._pixels is None else Image.fromarray(self._pixels) as image:
            stored = image.size
            self.side = math.sqrt(math.prod(stored))
            self.small = grey(image) if stored == (SIDE, SIDE) else None
            """The picture as dataset pixels, if it is 28x28."""
            if image.format in ("JPEG", "MPO") and side < self.side:  # JPEG decodes at a half, a quarter or an eighth
                image.draft(
                    None, (math.ceil(image.width * side / self.side), math.ceil(image.height * side / self.side))
                )
            self._finest = math.sqrt(math.prod(image.size)) >= min(self.side, _FINEST_SIDE)
            flat = plain(image, on_black=False)
            self.width, self.height = sorted(stored, reverse=flat.width > flat.height)  # upright
            if (excess := int(math.sqrt(math.prod(flat.size)) / _FINEST_SIDE)) > 1:
                flat = flat.reduce(excess)
            self._levels = [np.asarray(flat if flat.mode == "RGB" else flat.convert("RGB"))]

    def view(self, scale: float, region: Region | None = None) -> tuple[Array, Region]:
        """A region as float32 RGB from 0 to 255 at about this scale, and the exact region that it shows."""
        if scale > 1.3 * self._levels[0].shape[1] / self.width and not self._finest:
            self._decode(min(scale * self.side, _FINEST_SIDE))
        # Halving is far cheaper than shrinking by an arbitrary factor.
        while self._levels[-1].shape[1] / self.width >= 2 * scale and min(self._levels[-1].shape[:2]) > 1:
            self._levels.append(resized(self._levels[-1], 0.5))
        pixels = next((level for level in self._levels[::-1] if level.shape[1] / self.width >= scale), self._levels[0])
        sides = np.array(pixels.shape[1::-1] * 2)
        held = sides / ([self.width, self.height] * 2)
        edges = np.array(region or (0, 0, self.width, self.height)) * held
        start = np.clip(np.floor(edges[:2]), 0, sides[:2] - 1)
        left, top, right, bottom = np.concatenate([start, np.clip(np.ceil(edges[2:]), start + 1, sides[2:])]).astype(
            int
        )
        shown = tuple(([left, top, right, bottom] / held).tolist())
        return resized(pixels[top:bottom, left:right].astype(np.float32), scale / held[0]), shown
