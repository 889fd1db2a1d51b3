"""Labelled 28x28 digits as the photo normaliser gives them, in more ways of writing than MNIST has."""

from __future__ import annotations

import cv2
import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.photos.normaliser import normalise
from mnist_tools.synthetic.glyphs import distance_to, log_uniform, stroke
from mnist_tools.synthetic.paper import noise

_CANVAS, _SIZE = (72, 72), 54


def as_normalised(rng: np.random.Generator, glyph: Array) -> Array:
    """Draw a glyph with the faults of a real ink mask (gaps, stubs of rules), and normalise it."""
    narrowing = min(np.exp(rng.normal(0, 0.22)), 1)  # many hands write far narrower than MNIST's
    points = glyph * (narrowing, 1) * _SIZE + _CANVAS[0] / 2
    if rng.random() < 0.15:
        kept = np.hypot(*(points - rng.choice(points)).T) > rng.uniform(2, 6)
        points = points[kept] if kept.any() else points
    parts = [points]
    if rng.random() < 0.1:
        angle = rng.uniform(0, np.pi)
        parts.append(
            rng.choice(points) + np.linspace(0, rng.normal(0, 6), 16)[:, None] * [np.cos(angle), np.sin(angle)]
        )
    width = _SIZE * max(log_uniform(rng, 0.03, 0.2), 0.055) * (1 + 0.12 * noise(rng, _CANVAS, 14))
    return normalise(cv2.GaussianBlur(stroke(distance_to(parts, _CANVAS), width), (3, 3), 0.6))
