"""What people write on, and what lies around it. Pictures here are float32 RGB from 0 to 1."""

from __future__ import annotations

import cv2
import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.synthetic.glyphs import log_uniform, stroke

type Shape = tuple[int, int]

RULINGS = ("plain", "lined", "squared", "graph", "dots", "french", "boxes")
_RULE_COLOURS = np.array([[0.1, 0.1, 0.1], [0.1, 0.2, 0.55], [0.1, 0.5, 0.8], [0.3, 0.2, 0.6], [0.1, 0.5, 0.4]])
_DESK_COLOURS = np.array([[0.6, 0.38, 0.16], [0.3, 0.17, 0.1], [0.08, 0.08, 0.09], [0.85, 0.6, 0.2], [0.6, 0.6, 0.6]])


def noise(rng: np.random.Generator, shape: Shape, grain: float, stretch: float = 1) -> Array:
    """Smooth noise of about unit spread, with features `grain` pixels high and `stretch` times as wide."""
    height, width = shape
    coarse = rng.standard_normal((int(height / grain) + 2, int(width / grain / stretch) + 2), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def coordinates(rng: np.random.Generator, shape: Shape, angle: float) -> tuple[Array, Array]:
    """Where each pixel lies on a page that is turned by `angle`, seen at a slant and not quite flat."""
    height, width = shape
    x = np.arange(width, dtype=np.float32)[None] - width / 2
    y = np.arange(height, dtype=np.float32)[:, None] - height / 2
    tilt_x, tilt_y, bend_x, bend_y = (rng.normal(0, [0.07, 0.07, 0.025, 0.025]) / max(shape)).tolist()
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    depth = 1 + tilt_x * x + tilt_y * y
    return (cos * x + (sin * y + bend_x * y * y)) / depth, (cos * y + (bend_y * x * x - sin * x)) / depth


def paint(picture: Array, cover: Array, colour: Array) -> None:
    picture += cover[..., None] * (colour.astype(np.float32) - picture)


def _distance_to_rules(position: Array, spacing: float, phase: float) -> Array:
    turns = (position - phase) / spacing
    return np.abs(turns - np.rint(turns)) * spacing


def rule(
    rng: np.random.Generator,
    picture: Array,
    ruling: str,
    size: float,
    angle: float,
    strength: float,
    through: Array | None = None,
) -> None:
    """Print a ruling that suits writing `size` pixels high, with a rule `through` this (x, y) if one is given."""
    shape = picture.shape[:2]
    across, down = coordinates(rng, shape, angle + (np.pi / 2 if rng.random() < 0.15 else 0))
    spacing = max(3.5, size * log_uniform(rng, 0.15, 2.2))
    width = min(spacing * log_uniform(rng, 0.015, 0.14), 6)
    phase_x, phase_y = rng.uniform(0, 500, 2).tolist()
    if through is not None:
        x, y = np.clip(through, 0, np.subtract(shape[::-1], 1)).astype(int)
        phase_y = float(down[y, x]) + rng.normal(0, 0.02 * size)

    def lines(position: Array, spacing: float, phase: float, width: float) -> Array:
        return stroke(_distance_to_rules(position, spacing, phase), width)

    rows, columns = lines(down, spacing, phase_y, width), lines(across, spacing, phase_x, width)
    if rng.random() < 0.25:
        dash = max(2.2, width * rng.uniform(2, 5))
        rows, columns = rows * lines(across, dash, 0, dash / 2), columns * lines(down, dash, 0, dash / 2)
    match ruling:
        case "lined":
            cover = rows
        case "squared":
            cover = np.maximum(rows, columns * rng.uniform(0.7, 1))
        case "graph" | "french":
            period = spacing * int(rng.choice([2, 4, 5]))
            fine = np.maximum(rows, columns) if ruling == "graph" else rows
            bold = np.maximum(lines(down, period, phase_y, width * 1.7), lines(across, period, phase_x, width * 1.7))
            cover = np.maximum(fine * rng.uniform(0.35, 0.9), bold)
        case "dots":
            cover = lines(down, spacing, phase_y, width * 2) * lines(across, spacing, phase_x, width * 2)
        case "boxes":
            side = size * rng.uniform(1.3, 2.6)
            cover = np.maximum(lines(down, side, side / 2, width), lines(across, side, side / 2, width))
        case _:
            return
    colour = _RULE_COLOURS[rng.integers(len(_RULE_COLOURS))] if rng.random() < 0.85 else rng.random(3) * 0.8
    if picture.mean() < 0.45:
        colour = 1 - colour / 2
    fading = 1 + noise(rng, shape, log_uniform(rng, 1.5, 60)) * rng.uniform(0, 0.4)
    paint(picture, np.clip(cover * fading * strength, 0, 1), colour)
    if rng.random() < 0.3:
        offset = np.abs(across - rng.uniform(-0.5, 0.5) * shape[1])
        margin = stroke(np.abs(offset - 2 * width * (rng.random() < 0.3)), width * rng.uniform(1, 2))
        paint(
            picture,
            np.clip(margin * fading * rng.uniform(0.3, 0.9), 0, 1),
            np.array([0.8, 0.15, 0.25]) if rng.random() < 0.7 else colour,
        )


def weather(rng: np.random.Generator, picture: Array) -> None:
    """Add fibres, smears, creases and specks."""
    shape = picture.shape[:2]
    tone = 1 + noise(rng, shape, log_uniform(rng, 1, 4), log_uniform(rng, 0.7, 3)) * log_uniform(rng, 0.002, 0.04)
    if rng.random() < 0.3:
        tone += noise(rng, shape, log_uniform(rng, 4, 30), log_uniform(rng, 0.2, 5)) * log_uniform(rng, 0.005, 0.05)
    if rng.random() < 0.3:  # fibres, scuffs and the veins of crumpled paper: thin, winding and broken
        grain = log_uniform(rng, 5, 45)
        veins = np.exp(-np.square(noise(rng, shape, grain, log_uniform(rng, 0.4, 2.5)) * grain / rng.uniform(1, 3)))
        breaks = np.clip(noise(rng, shape, grain / 2) - rng.uniform(0.3, 1.3), 0, 1)
        tone += veins * breaks * log_uniform(rng, 0.02, 0.14) * rng.choice([-1, 1])
    if picture.mean() < 0.45 and rng.random() < 0.6:  # wiped chalk
        streaks = noise(rng, shape, log_uniform(rng, 1.5, 30), log_uniform(rng, 0.05, 20))
        tone += np.maximum(noise(rng, shape, 50), 0) * (1 + streaks / 2) * rng.uniform(0, 0.25)
    for _ in range(rng.integers(1, 5) if rng.random() < 0.15 else 0):
        offset = coordinates(rng, shape, rng.uniform(0, 7))[0] + noise(rng, shape, 40) * 2 - rng.normal(0, shape[1] / 3)
        fold = np.tanh(offset / rng.uniform(0.5, 3)) * np.exp(-np.abs(offset) / log_uniform(rng, 2, 40))
        tone += fold * rng.uniform(0.02, 0.15) * np.clip(noise(rng, shape, 60) + 0.6, 0, 1)
    if rng.random() < 0.3:
        tone -= np.clip(noise(rng, shape, log_uniform(rng, 1.2, 5)) - rng.uniform(2.3, 3), 0, 0.6) * rng.normal(
            0.6, 0.6
        )
    picture *= tone[..., None]


def surround(rng: np.random.Generator, picture: Array, writing: Array) -> None:
    """Show the desk past the page's edges, a finger or binder holes, clear of the pixels set in `writing`."""
    shape = picture.shape[:2]
    framed = rng.random() < 0.25  # a picture pasted on a flat ground, as in a screenshot
    angle = (0 if framed else rng.normal(0, 0.2)) + np.pi / 2 * rng.integers(4)
    across, down = coordinates(rng, shape, angle)

    def past(position: Array) -> Array:
        start = float(position[writing].max()) + 2 if writing.any() else rng.uniform(-0.1, 0.3) * shape[1]
        return position - start - log_uniform(rng, 1, shape[1] / 3)

    outside = past(across)
    kind = rng.random()
    if kind < 0.15:
        radius = log_uniform(rng, 5, 30)
        outside = radius - np.hypot(np.minimum(outside - radius, 0), down - rng.normal(0, shape[0] / 4))
        colour = np.array([0.85, 0.62, 0.5]) * rng.uniform(0.4, 1.05)
    elif kind < 0.27:
        radius = log_uniform(rng, 1.5, 9)
        outside = radius - np.hypot(outside - radius, _distance_to_rules(down, radius * rng.uniform(3, 9), 0))
        colour = rng.random(3) * 0.3
    else:
        for side in (down, -across, -down)[: 3 if framed else rng.integers(4)]:
            outside = np.maximum(outside, past(side))
        colour = _DESK_COLOURS[rng.integers(len(_DESK_COLOURS))] * rng.uniform(0.6, 1.3)
        colour = rng.choice([colour, rng.random(3), picture.mean((0, 1)) * rng.uniform(0.8, 1.1)], p=[0.6, 0.2, 0.2])
    if framed:
        paint(picture, np.clip(outside, 0, 1), np.full(3, float(rng.random() < 0.7)))
        return
    grain = noise(rng, shape, log_uniform(rng, 1.5, 25), log_uniform(rng, 0.05, 20)) * log_uniform(rng, 0.01, 0.25)
    paint(picture, np.clip(outside / rng.uniform(0.6, 2.5), 0, 1), colour * (1 + grain[..., None]))
    picture *= (1 - rng.uniform(0, 0.5) * np.exp(-np.abs(outside) / log_uniform(rng, 0.6, 4)))[..., None]
