"""The one way from a picture to a model's input, shared by detect, ingest-photos, train and test."""

from __future__ import annotations

from dataclasses import replace

from mnist_tools.classifier import Ground
from mnist_tools.photos.finder import Found, find_all, find_one
from mnist_tools.photos.lines import reading_order
from mnist_tools.photos.normaliser import SIDE, suits
from mnist_tools.photos.photo import Photo


def read_photo(photo: Photo, single: bool, ground: Ground = "dark") -> list[list[Found]]:
    """Lines of digits in reading order. A 28x28 image on the model's own `ground` passes through unchanged."""
    if photo.small is not None and suits(photo.small, ground):
        return [[Found((0, 0, SIDE, SIDE), photo.small / 255, photo.small)]] if photo.small.any() else []
    digits = find_one(photo) if single else find_all(photo)
    if ground == "light":
        digits = [replace(digit, image=255 - digit.image) for digit in digits]
    return [[digits[at] for at in line] for line in reading_order([digit.box for digit in digits])]
