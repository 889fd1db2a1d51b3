"""Small inputs, made here so that the tests need no download."""

import gzip
import struct
from pathlib import Path

import numpy as np
from PIL import Image

from mnist_tools import Dataset, Split, read_dataset
from mnist_tools.classifier import SAMPLE
from mnist_tools.synthetic.writing import written_page

IDX_NAMES = [f"{split}-{part}-ubyte" for split in ("train", "t10k") for part in ("images-idx3", "labels-idx1")]
TYPE_CODES = {"uint8": 8, "int8": 9, "int16": 11, "int32": 12, "float32": 13, "float64": 14}


def idx_bytes(array):
    header = struct.pack(f">2x2B{array.ndim}I", TYPE_CODES[array.dtype.name], array.ndim, *array.shape)
    return header + array.astype(array.dtype.newbyteorder(">")).tobytes()


def put(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        content = Image.fromarray(content)
    if isinstance(content, Image.Image):
        content.save(path)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def put_idx(folder, images, labels, start="train", *, gz=False):
    for name, array in (("images-idx3", images), ("labels-idx1", np.asarray(labels, np.uint8))):
        content = idx_bytes(array)
        put(Path(folder, f"{start}-{name}-ubyte{'.gz' * gz}"), gzip.compress(content) if gz else content)
    return Path(folder)


def noise(count, shape=(28, 28), seed=0):
    return np.random.default_rng(seed).integers(0, 256, (count, *shape), np.uint8)


def digits(per_class, split="train"):
    part = read_dataset(SAMPLE).select(split, per_class).splits[split]
    return part.images(), part.labels


def dataset(images, labels, classes=None):
    return Dataset({"train": Split.of(images, labels)}, classes or {})


def contents(data):
    """All that a dataset says, in a form that compares."""
    splits = {
        name: (split.dtype.name, split.images().tolist(), None if split.labels is None else split.labels.tolist())
        for name, split in data.splits.items()
    }
    return splits, dict(data.classes)


def labels_of(source, split="train"):
    return read_dataset(source).splits[split].labels.tolist()


def images_of(source, split="train"):
    return read_dataset(source).splits[split].images()


def files_in(folder):
    paths = (path.relative_to(folder) for path in Path(folder).rglob("*") if path.is_file())
    return {path.as_posix(): Path(folder, path).read_bytes() for path in paths if not path.name.startswith(".")}


def photo(path, text, **style):
    return put(path, written_page(text, **style))
