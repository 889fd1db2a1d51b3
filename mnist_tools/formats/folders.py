"""Datasets as a picture file an image, in class folders or flat."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import batched
from pathlib import Path

import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.choices import ImageFormat, Layout
from mnist_tools.classes import UNLABELLED, folder_names
from mnist_tools.dataset import Dataset, Split, images_per_chunk, number_within_class
from mnist_tools.files import read_start, write_new
from mnist_tools.formats import image_codec, manifest
from mnist_tools.formats.folder_listing import Files, list_folder
from mnist_tools.parallel import in_threads

type ReadFiles = Callable[[Sequence[str]], list[bytes]]

_SMALL_FILE = 2**15


def read_starts(paths: Sequence[str]) -> list[bytes]:
    """All of a small image's file, and no more than the start of a photo's."""
    return [read_start(path, _SMALL_FILE) for path in paths]


def read_files(paths: Sequence[str]) -> list[bytes]:
    starts = read_starts(paths)
    return [
        start if len(start) < _SMALL_FILE else Path(path).read_bytes()
        for path, start in zip(paths, starts, strict=True)
    ]


def _usual_shape(paths: Sequence[str], contents_of: ReadFiles) -> tuple[int, int]:
    """By a vote of a few, so that an error names the odd picture and not an ordinary one."""
    sample = paths[:: max(1, len(paths) // 3)]
    shapes = Counter(map(image_codec.shape_of, sample, contents_of(sample)))
    return shapes.most_common(1)[0][0]


def _split(files: Files, shape: tuple[int, int], contents_of: ReadFiles) -> Split:
    def decode(job: tuple[Sequence[str], list[bytes]]) -> Array:
        return image_codec.decode(job[1], shape, job[0].__getitem__)

    def chunks() -> Iterator[Array]:
        jobs = (
            (paths, contents_of(paths)) for paths in batched(files.paths, images_per_chunk(shape, np.dtype(np.uint8)))
        )
        # Threads gain only where inflating an image takes longer than handing over the interpreter lock.
        return in_threads(decode, jobs) if shape[0] * shape[1] > 64 * 64 else map(decode, jobs)

    return Split(len(files.paths), shape, np.dtype(np.uint8), chunks, files.labels, files.details)


def read(root: Path, held: Mapping[str, Iterable[str]] = {}, contents_of: ReadFiles = read_files) -> Dataset:
    """An archive passes the pictures that it holds, by folder, and its way to read them."""
    listing = list_folder(root, held)
    shape = _usual_shape(max((files.paths for files in listing.splits.values()), key=len), contents_of)
    splits = {name: _split(files, shape, contents_of) for name, files in listing.splits.items()}
    return listing.manifest.dataset(root, splits, listing.classes, *listing.remarks)


def _named_chunks(dataset: Dataset, layout: Layout, image_format: ImageFormat) -> Iterator[tuple[list[str], Array]]:
    """Each chunk of images with the path of each, such as `train/5/5_1.png`."""
    folders = folder_names(dataset.classes.values())
    for name, split in dataset.as_pictures().splits.items():
        stems = (
            {0: UNLABELLED} if split.labels is None else {label: folders[cls] for label, cls in dataset.classes.items()}
        )
        starts = {
            label: f"{name}/{stem}_" if layout == "flat" else f"{name}/{stem}/{stem}_" for label, stem in stems.items()
        }
        labels = np.zeros(split.count, np.int64) if split.labels is None else split.labels
        numbers = number_within_class(labels, split.count)
        for rows, chunk in split.rows_and_chunks():
            pairs = zip(labels[rows].tolist(), numbers[rows].tolist(), strict=True)
            yield [f"{starts[label]}{number}.{image_format}" for label, number in pairs], chunk


def members(dataset: Dataset, layout: Layout, image_format: ImageFormat) -> Iterator[tuple[str, bytes]]:
    """The path and content of each file that `write` would create, for an archive."""
    yield manifest.FILE_NAME, manifest.dumps(dataset, with_order=True)
    for names, images in _named_chunks(dataset, layout, image_format):
        yield from zip(names, image_codec.encode(images, image_format), strict=True)


def write(dataset: Dataset, folder: Path, *, layout: Layout = "folders", image_format: ImageFormat = "png") -> None:
    start = f"{folder}/"

    def save(job: tuple[list[str], Array]) -> None:
        paths, images = job
        for parent in {path.rpartition("/")[0] for path in paths}:
            (folder / parent).mkdir(parents=True, exist_ok=True)
        # Sorted, a thread stays in one folder for a while, and two seldom wait for the same folder's lock.
        for path, content in sorted(zip(paths, image_codec.encode(images, image_format), strict=True)):
            write_new(start + path, content)

    for _ in in_threads(save, _named_chunks(dataset, layout, image_format)):
        pass
    (folder / manifest.FILE_NAME).write_bytes(manifest.dumps(dataset, with_order=True))
