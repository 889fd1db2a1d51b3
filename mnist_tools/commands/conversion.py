"""convert, export-images and import-images."""

from __future__ import annotations

from mnist_tools.choices import Container, ImageFormat, Layout
from mnist_tools.errors import StrPath
from mnist_tools.formats.reading import read_dataset
from mnist_tools.formats.writing import Written, write_dataset
from mnist_tools.progress import Progress, silent


def convert(
    source: StrPath,
    out: StrPath,
    *,
    to: Container | None = None,
    split: str | None = None,
    per_class: int | None = None,
    layout: Layout = "folders",
    image_format: ImageFormat = "png",
    gzip: bool = False,
    torchvision: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Written:
    """Write the dataset at `source` in the container that `to` or the extension of `out` names.

    `split` and `per_class` choose a part of it. The other options are those of `write_dataset`.
    """
    return write_dataset(
        read_dataset(source).select(split, per_class),
        out,
        to=to,
        layout=layout,
        image_format=image_format,
        gzip=gzip,
        torchvision=torchvision,
        overwrite=overwrite,
        progress=progress,
    )


def export_images(
    source: StrPath = "data",
    out: StrPath = "exported",
    *,
    image_format: ImageFormat = "png",
    layout: Layout = "folders",
    split: str | None = None,
    per_class: int | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Written:
    """Write a file an image: `out/train/5/5_1.png`, or `out/train/5_1.png` in the flat layout."""
    dataset = read_dataset(source).select(split, per_class)
    return write_dataset(
        dataset, out, to="folders", layout=layout, image_format=image_format, overwrite=overwrite, progress=progress
    )


def import_images(
    folder: StrPath,
    out: StrPath,
    *,
    gzip: bool = False,
    torchvision: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Written:
    """Write image folders, as they now stand, as IDX files in `out`; with `torchvision`, in `out/MNIST/raw`."""
    return convert(folder, out, to="idx", gzip=gzip, torchvision=torchvision, overwrite=overwrite, progress=progress)
