"""Datasets as a picture file an image, in class folders or flat."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.choices import ImageFormat, Layout
from mnist_tools.classes import UNLABELLED, folder_names
from mnist_tools.dataset import Dataset, Split, images_per_chunk, number_within_class
from mnist_tools.files import read_start, write_new
from mnist_tools.formats import image_codec, manifest
from mnist_tools.formats.folder_listing import Files, list_folder
from mnist_tools.parallel import THREADS, in_threads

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


def usual_shape(paths: Sequence[str]) -> tuple[int, int]:
    """By a vote of a few, so that an error names the odd picture and not an ordinary one."""
    sample = paths[:: max(1, len(paths) // 3)]
    shapes = Counter(map(image_codec.shape_of, sample, read_files(sample)))
    return shapes.most_common(1)[0][0]


def _split(files: Files, shape: tuple[int, int]) -> Split:
    step = images_per_chunk(shape, np.dtype(np.uint8))

    def load(start: int) -> Array:
        paths = files.paths[start : start + step]
        return image_codec.decode(read_files(paths), shape, paths.__getitem__)

    def chunks() -> Iterator[Array]:
        # Threads gain only where inflating an image takes longer than handing over the interpreter lock.
        return in_threads(load, range(0, len(files.paths), step), THREADS if shape[0] * shape[1] > 64 * 64 else 1)

    return Split(len(files.paths), shape, np.dtype(np.uint8), chunks, files.labels, files.details)


def read(root: Path) -> Dataset:
    listing = list_folder(root)
    shape = usual_shape(max((files.paths for files in listing.splits.values()), key=len))
    splits = {name: _split(files, shape) for name, files in listing.splits.items()}
    return listing.manifest.dataset(root, splits, listing.classes, *listing.remarks)


def named_chunks(dataset: Dataset, layout: Layout, image_format: ImageFormat) -> Iterator[tuple[list[str], Array]]:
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


def write(dataset: Dataset, folder: Path, *, layout: Layout = "folders", image_format: ImageFormat = "png") -> None:
    start = f"{folder}/"

    def save(job: tuple[list[str], Array]) -> None:
        paths, images = job
        for parent in {path.rpartition("/")[0] for path in paths}:
            (folder / parent).mkdir(parents=True, exist_ok=True)
        # Sorted, a thread stays in one folder for a while, and two seldom wait for the same folder's lock.
        for path, content in sorted(zip(paths, image_codec.encode(images, image_format), strict=True)):
            write_new(start + path, content)

    for _ in in_threads(save, named_chunks(dataset, layout, image_format)):
        pass
    (folder / manifest.FILE_NAME).write_bytes(manifest.dumps(dataset, with_order=True))
