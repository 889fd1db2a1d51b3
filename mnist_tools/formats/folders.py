"""Datasets as a picture file an image, in class folders or flat."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import batched, chain
from pathlib import Path

import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.choices import ImageFormat, Layout
from mnist_tools.classes import UNLABELLED, folder_names
from mnist_tools.dataset import Dataset, Split, images_per_chunk, number_within_class
from mnist_tools.formats import image_codec, manifest
from mnist_tools.formats.file_contents import read_files
from mnist_tools.formats.file_creation import Batch, create_files
from mnist_tools.formats.folder_listing import Files, list_folder
from mnist_tools.parallel import THREADS, in_threads

type ReadFiles = Callable[[Sequence[str]], list[bytes]]

_FILES_WORTH_WORKERS = 3000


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
        return in_threads(decode, jobs, 2)  # more would wait for this one, which reads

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


def _encoded(dataset: Dataset, layout: Layout, image_format: ImageFormat) -> Iterator[Batch]:
    def encode(job: tuple[list[str], Array]) -> Batch:
        return list(zip(job[0], image_codec.encode(job[1], image_format), strict=True))

    # Threads gain only where an image takes longer to encode than it takes to hand over the interpreter lock.
    is_slow = image_format == "webp" or any(math.prod(split.shape) > 64 * 64 for split in dataset.splits.values())
    return in_threads(encode, _named_chunks(dataset, layout, image_format), THREADS if is_slow else 1)


def members(dataset: Dataset, layout: Layout, image_format: ImageFormat) -> Iterator[tuple[str, bytes]]:
    """The path and content of each file that `write` would create, for an archive."""
    yield manifest.FILE_NAME, manifest.dumps(dataset, with_order=True)
    yield from chain.from_iterable(_encoded(dataset, layout, image_format))


def write(dataset: Dataset, folder: Path, *, layout: Layout = "folders", image_format: ImageFormat = "png") -> None:
    def batches() -> Iterator[Batch]:
        made: set[str] = set()
        for files in _encoded(dataset, layout, image_format):
            for parent in {path.rpartition("/")[0] for path, _ in files} - made:
                (folder / parent).mkdir(parents=True, exist_ok=True)
                made.add(parent)
            yield files

    is_large = sum(split.count for split in dataset.splits.values()) >= _FILES_WORTH_WORKERS
    create_files(os.path.join(folder, ""), batches(), THREADS if is_large else 0)
    (folder / manifest.FILE_NAME).write_bytes(manifest.dumps(dataset, with_order=True))
