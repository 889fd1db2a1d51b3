"""A phone camera: slant, uneven light, blur, noise, sharpening and JPEG loss."""

from __future__ import annotations

import cv2
import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.synthetic.glyphs import log_uniform
from mnist_tools.synthetic.paper import coordinates, noise


def expose(rng: np.random.Generator, scene: Array, *, contrast: float = 0.5, blur: float = 1) -> Array:
    """Turn a float RGB scene into a uint8 photo in which strokes of this `contrast` stay legible."""
    shape = scene.shape[:2]
    light = 1 + noise(rng, shape, max(shape) * log_uniform(rng, 0.4, 2)) * rng.uniform(0, 0.12)
    for _ in range(rng.choice(3, p=[0.55, 0.35, 0.1])):
        edge = coordinates(rng, shape, rng.uniform(0, 7))[0] / max(shape) + rng.normal(0, 0.25)
        edge += noise(rng, shape, max(shape) * rng.uniform(0.3, 1)) * rng.uniform(0, 0.2)
        light *= 1 - rng.uniform(0.05, 0.33) * (1 + np.tanh(edge / log_uniform(rng, 0.01, 0.3)))
    tint = (rng.uniform(0.6, 1.1) * (1 + rng.normal(0, 0.04, 3))).astype(np.float32)
    photo = scene * light[..., None] * tint
    photo = cv2.GaussianBlur(photo, (0, 0), rng.uniform(0.25, max(blur, 0.3)))
    grain = min(log_uniform(rng, 0.001, 0.025), contrast * float(photo.mean()) / 9)
    photo += (noise(rng, shape, log_uniform(rng, 1, 2.5)) * grain)[..., None]
    if rng.random() < 0.3:
        photo[..., rng.integers(3)] += noise(rng, shape, log_uniform(rng, 1.5, 8)) * grain
    if rng.random() < 0.3:
        photo += (photo - cv2.GaussianBlur(photo, (0, 0), rng.uniform(0.8, 2.5))) * rng.uniform(0.3, 1.3)
    pixels = to_bytes(photo)
    if rng.random() < 0.45:
        quality = int(rng.integers(35 if contrast > 0.25 else 80, 96))
        decoded = cv2.imdecode(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_COLOR)
        return np.asarray(decoded)
    return pixels


def to_bytes(scene: Array) -> Array:
    return np.clip(scene * 255 + 0.5, 0, 255).astype(np.uint8)


def photograph(rng: np.random.Generator, page: Array, *, degrees: float = 0, slant: float = 0.04) -> Array:
    """Lay a uint8 RGB page on a desk, turned by `degrees`, and take its picture."""
    height, width = page.shape[:2]
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    seen = cv2.transform(corners[None], cv2.getRotationMatrix2D((0, 0), degrees, 1))[0]
    seen += rng.uniform(-slant, slant, (4, 2)) * [width, height]
    border = 0.05 * max(height, width)
    seen += border - seen.min(0)
    size = (seen.max(0) + border).astype(int).tolist()
    view = cv2.getPerspectiveTransform(corners, seen)
    scene = cv2.warpPerspective(page.astype(np.float32) / 255, view, size, borderValue=(0.45, 0.3, 0.17))
    return expose(rng, scene)
