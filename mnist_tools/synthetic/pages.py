"""Patches of written pages, with the true ink and digit boxes that the ink network learns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.synthetic import camera, paper
from mnist_tools.synthetic.glyphs import distance_to, distort, drawn_digit, drawn_letter, log_uniform, retraced, stroke

PATCH = (128, 128)
_RULING_ODDS = (0.4, 0.17, 0.2, 0.08, 0.04, 0.07, 0.04)
_PENS = np.array(
    [[0.05, 0.05, 0.06], [0.2, 0.2, 0.22], [0.08, 0.1, 0.5], [0.2, 0.2, 0.7], [0.75, 0.1, 0.15], [0.05, 0.5, 0.35]]
)


class Patch(NamedTuple):
    picture: Array
    """uint8 RGB."""
    ink: Array
    """uint8. Hairlines are widened, so that the network draws them as strokes that survive shrinking."""
    boxes: Array
    """A row a glyph: centre x, centre y, width, height."""


def _any_glyph(rng: np.random.Generator, handwriting: Sequence[Array]) -> Array:
    kind = rng.random()
    if kind < 0.45:
        return distort(rng, handwriting[int(rng.integers(len(handwriting)))], 0.6)
    return drawn_letter(rng) if kind < 0.49 else drawn_digit(rng, int(rng.integers(10)))


def _lay_out(rng: np.random.Generator, handwriting: Sequence[Array], size: float, pen: float) -> list[Array]:
    """Place one glyph, or lines of them, around the origin."""
    half = PATCH[0] / 2
    if rng.random() < 0.3 + size / 130:
        return [_any_glyph(rng, handwriting) * size + rng.uniform(-1, 1, 2) * (half - size / 2) * rng.random() ** 0.4]
    glyphs = []
    gap = rng.choice([rng.uniform(-0.02, 0.12), rng.uniform(0.1, 0.4), rng.uniform(0.3, 1.3)]) * size
    pitch = size * rng.uniform(1.25, 2.4)
    rows = int(rng.choice([1, min(PATCH[0] // pitch + 1, 4)]))
    middle = rng.uniform(-0.5, 0.5) * (PATCH[0] - size) / rows
    for row in range(rows):
        x = rng.uniform(-half - size / 2, -half / 3)
        for _ in range(rng.integers(2, 10)):
            glyph = _any_glyph(rng, handwriting) * size * np.exp(rng.normal(0, 0.11))
            width = np.ptp(glyph[:, 0])
            y = middle + (row - (rows - 1) / 2) * pitch + rng.normal(0, 0.06 * size)
            glyphs.append(glyph + np.array([x + width / 2, y]))
            x += width + pen * 0.7 + gap + rng.normal(0, 0.04 * size) + (0.12 * size if width < 0.25 * size else 0)
            if x > half:
                break
    return glyphs


def _colours(rng: np.random.Generator, on_screen: bool) -> tuple[Array, Array]:
    """The ground's colour and the pen's."""
    if rng.random() < (0.4 if on_screen else 0.09):
        ground = np.zeros(3) if on_screen and rng.random() < 0.7 else rng.uniform(0.05, 0.4) + rng.normal(0, 0.07, 3)
        return np.clip(ground, 0, 1), np.ones(3) if rng.random() < 0.7 else rng.uniform(0.5, 1, 3)
    ground = rng.uniform(0.75, 0.97) + rng.normal(0, 0.02 if rng.random() < 0.85 else 0.12, 3)
    pen = _PENS[rng.integers(len(_PENS))] + rng.normal(0, 0.04, 3)
    if rng.random() < 0.15:
        pen = rng.permutation([rng.random() * 0.3, rng.random(), rng.random()])
    return np.ones(3) if on_screen and rng.random() < 0.8 else np.clip(ground, 0.5, 1), np.clip(pen, 0, 1)


def _stray_marks(rng: np.random.Generator, distance: Array, size: float, pen: float) -> Array:
    """Dots, ticks and long scratches in the writer's own ink, away from the writing."""
    marks = []
    for _ in range(rng.integers(1, 4)):
        length = size * (rng.uniform(0, 0.25) if rng.random() < 0.75 else rng.uniform(2.5, 5))
        angle = rng.uniform(0, np.pi) if length < size else rng.normal(0, 0.15)
        start = rng.uniform(0, PATCH[0], 2)
        marks.append(start + np.linspace(-0.5, 0.5, int(length) + 1)[:, None] * length * [np.cos(angle), np.sin(angle)])
    return stroke(distance_to(marks, PATCH), pen) * (distance > 0.3 * size)


def random_patch(rng: np.random.Generator, handwriting: Sequence[Array]) -> Patch:
    """A random scene. `handwriting` holds real people's glyphs, which join the drawn ones."""
    kind = rng.random()
    if kind < 0.12:  # enlarged, the grain of bare paper and of its rules must not pass for writing
        return _enlarged(_scene(rng, handwriting, log_uniform(rng, 15, 100), blank=True), rng.uniform(1.5, 4))
    if kind < 0.2:  # a picture of few pixels
        zoom = rng.uniform(1.3, 2.5)
        return _enlarged(_scene(rng, handwriting, rng.uniform(45, 80) / zoom, blank=False), zoom)
    if kind < 0.25:  # so close that a loop or a stroke is only part of a digit
        return _scene(rng, handwriting, rng.uniform(170, 400), blank=False)._replace(boxes=np.empty((0, 4), np.float32))
    size = log_uniform(rng, 11, 120) if rng.random() < 0.6 else rng.uniform(38, 72)
    return _scene(rng, handwriting, size, blank=rng.random() < 0.13)


def _enlarged(patch: Patch, zoom: float) -> Patch:
    shift = (1 - zoom) * PATCH[0] / 2
    change = np.array([[zoom, 0, shift], [0, zoom, shift]])
    picture, ink = (cv2.warpAffine(part, change, PATCH) for part in patch[:2])
    return Patch(picture, ink, patch.boxes * zoom + np.float32([shift, shift, 0, 0]))


def _scene(rng: np.random.Generator, handwriting: Sequence[Array], size: float, blank: bool) -> Patch:
    pen = max(min(size, 150) * log_uniform(rng, 0.008, 0.22), rng.uniform(0.3, 0.8))
    angle = rng.normal(0, 0.1)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    glyphs = [] if blank else _lay_out(rng, handwriting, size, pen)
    glyphs = [glyph @ turn + PATCH[0] / 2 for glyph in glyphs]
    if rng.random() < 0.08:  # gone over a second time
        glyphs = [np.vstack([glyph, retraced(rng, glyph, 0.03 * size)]) for glyph in glyphs]
    distance = distance_to(glyphs, PATCH)

    on_screen = rng.random() < 0.1
    ground, colour = _colours(rng, on_screen)
    opacity = (
        1 if on_screen else max(rng.uniform(0.6, 1) if rng.random() < 0.6 else log_uniform(rng, 0.14, 0.7), 0.09 / pen)
    )
    cover = stroke(distance, pen if on_screen else pen * (1 + paper.noise(rng, PATCH, size / 3) * rng.uniform(0, 0.2)))
    if rng.random() < 0.25:
        cover = np.maximum(cover, _stray_marks(rng, distance, size, pen))
    if not on_screen:  # pressure, and the skips of pencil, chalk and a dry pen
        pressure = paper.noise(rng, PATCH, size / 3) * rng.uniform(0, 0.25)
        skips = paper.noise(rng, PATCH, log_uniform(rng, 1, 3)) * log_uniform(rng, 0.02, 0.35)
        cover *= np.clip(0.9 + pressure + skips, 0.2, 1)
    contrast = opacity * min(pen, 1) * float(np.abs(ground - colour).mean())

    scene = np.empty((*PATCH, 3), np.float32)
    scene[:] = ground
    if not on_screen and rng.random() < 0.22:  # writing on the other side, or the dents of an earlier page
        mirror = (rng.choice([-1, 1]), 1)
        behind = [
            glyph * mirror + PATCH[0] / 2 for glyph in _lay_out(rng, handwriting, size * rng.uniform(0.5, 1.6), pen)
        ]
        ghost = cv2.GaussianBlur(stroke(distance_to(behind, PATCH), pen * 1.4), (0, 0), rng.uniform(0.6, 2.2))
        paper.paint(scene, ghost * opacity * rng.uniform(0.03, 0.3 if glyphs else 0.06), colour)
    if not on_screen or rng.random() < 0.15:
        ruling = str(rng.choice(paper.RULINGS, p=_RULING_ODDS))
        strength = min(log_uniform(rng, 0.12, 1.3), contrast * 4.5, 1)
        # People write on the line, so a foot or a base often lies along a rule.
        baseline = glyphs[0][glyphs[0][:, 1].argmax()] if glyphs and rng.random() < 0.4 else None
        paper.rule(rng, scene, ruling, size, angle + rng.normal(0, 0.04), strength, baseline)
    if not on_screen and (blank or contrast > 0.12 or rng.random() < 0.4):
        paper.weather(rng, scene)
    if not on_screen and rng.random() < 0.15:  # a ballpoint's groove catches the light
        cover *= 1 - rng.uniform(0.2, 0.7) * stroke(distance, pen / 3)
    paper.paint(scene, cover * opacity, colour)
    if rng.random() < (0.25 if glyphs else 0.6):
        paper.surround(rng, scene, distance < pen)
    blur = min(2.2, 0.4 + pen * rng.random() / 2 + size / 150)
    picture = camera.to_bytes(scene) if on_screen else camera.expose(rng, scene, contrast=contrast, blur=blur)

    boxes = [[*(glyph.min(0) + glyph.max(0)) / 2, *np.ptp(glyph, axis=0) + pen] for glyph in glyphs]
    ink = camera.to_bytes(stroke(distance, max(pen, 0.06 * size, 1.5)))
    return Patch(picture, ink, np.array(boxes, np.float32).reshape(-1, 4))
