"""Glyphs as the points of their centre lines, and the strokes that a pen draws along them."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.synthetic.styles import DIGIT_STYLES, LETTER_STYLES

_STEPS = np.linspace(0, 1, 36, dtype=np.float32)[:, None]
_CATMULL_ROM = np.hstack([_STEPS**power for power in range(4)]) @ np.array(
    [[0, 1, 0, 0], [-0.5, 0, 0.5, 0], [1, -2.5, 2, -0.5], [-0.5, 1.5, -1.5, 0.5]]
)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def _unit(points: Array) -> Array:
    """Centre the points' box on the origin and make its longer side 1."""
    low, high = points.min(0), points.max(0)
    return (points - (low + high) / 2) / max((high - low).max(), 1e-6)


def _trace(rng: np.random.Generator, style: str, jitter: float) -> Array:
    moved: dict[str, Array] = {}
    curves = []
    for stroke in style.split("|"):
        for name in stroke.split():
            moved.setdefault(name, np.array(name.split(","), float) + rng.normal(0, jitter, 2))
        knots = np.array([moved[name] for name in stroke.split()])
        if len(knots) == 2:
            knots = np.insert(knots, 1, knots.mean(0) + rng.normal(0, jitter / 2, 2), axis=0)
        knots = np.vstack([2 * knots[0] - knots[1], knots, 2 * knots[-1] - knots[-2]])
        curves += [_CATMULL_ROM @ knots[at : at + 4] for at in range(len(knots) - 3)]
    return _unit(np.vstack(curves))


def distort(rng: np.random.Generator, points: Array, amount: float = 1) -> Array:
    """Bend, slant, stretch and turn a glyph as another hand would."""
    waves = np.sin(points @ rng.normal(0, 3.5, (2, 3)) + rng.uniform(0, 2 * np.pi, 3))
    points = points + waves @ rng.normal(0, 0.022 * amount, (3, 2))
    if rng.random() < 0.15:  # the tremor of a mouse or a finger
        points = points + np.sin(points @ rng.normal(0, 22, (2, 4))) @ rng.normal(0, 0.005 * amount, (4, 2))
    turn, slant = rng.normal(0, 0.08 * amount), rng.normal(-0.05, 0.14 * amount)
    stretch = np.exp(rng.normal(0, 0.2 * amount))
    return _unit(points @ np.array([[stretch, turn], [slant - turn, 1]]))


def drawn_digit(rng: np.random.Generator, digit: int, amount: float = 1) -> Array:
    """A digit in one of the styles, with its longer side 1. `amount` scales how far it strays from the style."""
    styles = DIGIT_STYLES[digit]
    return distort(rng, _trace(rng, styles[rng.integers(len(styles))], rng.uniform(1, 3.5) * amount), amount)


def retraced(rng: np.random.Generator, points: Array, drift: float) -> Array:
    """The same path, as a hand follows it a second time."""
    return points + np.sin(points @ rng.normal(0, 0.05 / drift, (2, 2)) + rng.uniform(0, 2 * np.pi, 2)) * 1.5 * drift


def drawn_letter(rng: np.random.Generator) -> Array:
    return distort(rng, _trace(rng, LETTER_STYLES[rng.integers(len(LETTER_STYLES))], 3))


def centre_lines(images: Array) -> list[Array]:
    """Thin MNIST images to glyphs (Zhang and Suen's method), so that any pen can redraw them."""
    side = 84
    ink = np.vstack([cv2.resize(image, (side, side), interpolation=cv2.INTER_CUBIC) > 110 for image in images])
    mask: Array = ink.astype(np.uint8)
    neighbours = np.array([[128, 1, 2], [64, 0, 4], [32, 16, 8]], np.float32)
    ring = (np.arange(256)[:, None] >> np.arange(8)) & 1
    north, east, south, west = ring[:, ::2].T
    on_edge = (abs(ring.sum(1) - 4) <= 2) & ((ring < np.roll(ring, -1, 1)).sum(1) == 1)
    removable = [on_edge & (east * south * (north + west) == 0), on_edge & (north * west * (east + south) == 0)]
    for table in removable * 9:
        mask &= cv2.LUT(cv2.filter2D(mask, -1, neighbours), (~table).astype(np.uint8))
    lines = [np.argwhere(thin)[:, ::-1].astype(np.float32) for thin in mask.reshape(-1, side, side)]
    return [_unit(line) if len(line) else np.zeros((1, 2), np.float32) for line in lines]


def distance_to(glyphs: Sequence[Array], shape: tuple[int, int]) -> Array:
    """Each pixel's distance to the nearest glyph point, found on a doubled grid to place strokes between pixels."""
    height, width = shape
    grid = np.ones((2 * height, 2 * width), np.uint8)
    x, y = np.rint(np.vstack([np.empty((0, 2)), *glyphs]) * 2).astype(int).T
    inside = (x >= 0) & (y >= 0) & (x < 2 * width) & (y < 2 * height)
    grid[y[inside], x[inside]] = 0
    return np.minimum(cv2.distanceTransform(grid, cv2.DIST_L2, 5)[::2, ::2], 1e4) / 2


def stroke(distance: Array, width: float | Array) -> Array:
    """How much of each pixel a line of this width covers."""
    return np.clip(np.maximum(width, 1) / 2 + 0.6 - distance, 0, 1).astype(np.float32) * np.float32(
        np.minimum(width, 1)
    )
