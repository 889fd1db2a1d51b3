"""Pictures of given digits, for the demo and the tests."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.synthetic import camera, paper
from mnist_tools.synthetic.glyphs import distance_to, drawn_digit, stroke

BALLPOINT = np.array([0.1, 0.12, 0.45])
_NEAT = 0.4


def write(rng: np.random.Generator, scene: Array, digits: Sequence[tuple[int, float, float]], size: float) -> None:
    """Write each (digit, x, y), centred there, on a float RGB scene."""
    glyphs = [drawn_digit(rng, digit, _NEAT) * size + [x, y] for digit, x, y in digits]
    paper.paint(scene, stroke(distance_to(glyphs, scene.shape[:2]), size * 0.07) * 0.9, BALLPOINT)


def written_page(
    text: str, *, seed: int = 0, size: int = 64, ruling: str = "plain", pitch: float = 1.1, slope: float = 0
) -> Array:
    """A uint8 RGB photo of `text`, in which "/" starts a line. Digits are `size` high and `pitch` sizes apart."""
    rng = np.random.default_rng(seed)
    lines = text.split("/")
    length = (max(map(len, lines)) - 1) * pitch
    top = 1.5 + max(0, -slope * length)
    shape = (round((3 + 1.7 * (len(lines) - 1) + abs(slope) * length) * size), round((3 + length) * size))
    scene = np.full((*shape, 3), 0.93, np.float32)
    paper.rule(rng, scene, ruling, size, np.arctan(slope), 0.35)
    places = [
        (int(digit), (1.5 + column * pitch) * size, (top + 1.7 * row + slope * column * pitch) * size)
        for row, line in enumerate(lines)
        for column, digit in enumerate(line)
        if digit != " "
    ]
    write(rng, scene, places, size)
    return camera.expose(rng, scene)
