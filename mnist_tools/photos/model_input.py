"""Brings the pictures of a dataset to a model's 28x28, by the same way as `detect --single`."""

from __future__ import annotations

__lazy_modules__ = ["mnist_tools.photos.photo", "mnist_tools.photos.reading", "mnist_tools.pictures"]

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import batched

import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.classifier import Ground
from mnist_tools.dataset import SIDE
from mnist_tools.formats import image_codec
from mnist_tools.formats.file_contents import read_starts
from mnist_tools.parallel import in_threads
from mnist_tools.photos.normaliser import has_light_ground, suits
from mnist_tools.photos.photo import Photo
from mnist_tools.photos.reading import read_photo
from mnist_tools.pictures import grey, opened
from mnist_tools.progress import Progress


@dataclass
class Prepared:
    images: Array
    """uint8 (count, 28, 28)."""
    ground: Ground
    normalised: int = 0
    """How many went through the photo normaliser."""
    empty: list[int] = field(default_factory=list)
    """The positions of those in which it found nothing."""


def _usual_ground(images: Array) -> Ground:
    share = has_light_ground(images).mean() if len(images) else 0
    return "dark" if share < 0.05 else "light" if share > 0.95 else "any"


def _prepare(
    images: Array, odd: Sequence[int], sources: Sequence[str] | Array, ground: Ground | None, progress: Progress
) -> Prepared:
    """`odd` are the positions of the sources that are not 28x28, and so not yet in `images`."""
    is_small = np.ones(len(images), bool)
    is_small[list(odd)] = False
    if ground is None:
        ground, todo = _usual_ground(images[is_small] if odd else images), list(odd)
    else:
        todo = np.flatnonzero(~(is_small & suits(images, ground))).tolist()
    prepared = Prepared(images, ground, len(todo))
    results = in_threads(lambda at: read_photo(Photo(sources[at]), True, ground), todo)
    for done, (at, lines) in enumerate(zip(todo, results, strict=True), 1):
        if lines:
            images[at] = lines[0][0].image
        else:
            prepared.empty.append(at)
        progress("Normalising pictures", done, len(todo))
    return prepared


def prepare_files(paths: Sequence[str], ground: Ground | None, progress: Progress) -> Prepared:
    """With no `ground`, 28x28 images stay as they are and decide it."""
    images, odd = np.empty((len(paths), SIDE, SIDE), np.uint8), []
    for rows in batched(range(len(paths)), 1024):
        start, stop = rows[0], rows[-1] + 1
        images[start:stop], others = image_codec.decode_plain(read_starts(paths[start:stop]), (SIDE, SIDE))
        for at in (start + other for other in others):
            with opened(paths[at]) as image:
                if image.size == (SIDE, SIDE):
                    images[at] = grey(image)
                else:
                    odd.append(at)
        progress("Reading pictures", stop, len(paths))
    return _prepare(images, odd, paths, ground, progress)


def prepare_images(images: Array, ground: Ground | None, progress: Progress) -> Prepared:
    if images.shape[1:] == (SIDE, SIDE):
        return _prepare(images, [], images, ground, progress)
    return _prepare(np.zeros((len(images), SIDE, SIDE), np.uint8), range(len(images)), images, ground, progress)
