"""The one way from a picture to a model's input, shared by detect, ingest-photos, train and test."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from mnist_tools.classifier import Ground
from mnist_tools.dataset import SIDE
from mnist_tools.photos.finder import Found, find_all, find_one
from mnist_tools.photos.lines import reading_order
from mnist_tools.photos.normaliser import border_of, normalise, suits
from mnist_tools.photos.photo import Photo

_LARGEST_DATA_SIDE = 128


def _already_ink(photo: Photo) -> list[Found]:
    """A small picture on pure black is MNIST-like data of another size: it is its own mask."""
    if photo.side > _LARGEST_DATA_SIDE:
        return []
    ink = photo.view(1)[0].max(2) / 255
    if np.percentile(border_of(ink), 70) > 0.01 or ink.max() < 0.25:
        return []
    left, top, width, height = cv2.boundingRect((ink > 0.2 * ink.max()).astype(np.uint8))
    return [Found((left, top, width, height), ink[top : top + height, left : left + width], normalise(ink))]


def read_photo(photo: Photo, single: bool, ground: Ground = "dark") -> list[list[Found]]:
    """Lines of digits in reading order. A 28x28 image on the model's own `ground` passes through unchanged."""
    if photo.small is not None and suits(photo.small, ground):
        return [[Found((0, 0, SIDE, SIDE), photo.small / 255, photo.small)]] if photo.small.any() else []
    digits = (_already_ink(photo) or find_one(photo)) if single else find_all(photo)
    if ground == "light":
        digits = [replace(digit, image=255 - digit.image) for digit in digits]
    return [[digits[at] for at in line] for line in reading_order([digit.box for digit in digits])]
