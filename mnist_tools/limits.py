"""Bounds on input, well above what real datasets and cameras need."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING

from mnist_tools.errors import InputError

if TYPE_CHECKING:
    from pathlib import Path
    from zipfile import ZipFile

MAX_IMAGES = 10_000_000  # in one split; MNIST8M has 8.1 million
MAX_BYTES = 16 * 2**30  # in one unpacked file or archive
MAX_IMAGE_VALUES = 4096 * 4096  # in one image of a dataset
MAX_PHOTO_PIXELS = 256_000_000  # the largest phone sensors have 200 million
MAX_EXPANSION = 100  # MNIST shrinks to a fifth as IDX, and to an eighth as CSV
ALWAYS_UNPACKED = 64 * 2**20  # sorted labels shrink far more, but are small


def check_expansion(source: str | PathLike[str], packed: int, unpacked: int) -> None:
    """Refuse a compression bomb by the size that it declares."""
    if unpacked > MAX_BYTES:
        raise InputError(source, f"declares {unpacked:,} bytes, over the limit of {MAX_BYTES:,}; split it up")
    if unpacked > max(ALWAYS_UNPACKED, packed * MAX_EXPANSION):
        raise InputError(
            source,
            f"its {packed:,} bytes declare {unpacked:,} once unpacked, over the limit of {MAX_EXPANSION} times; "
            "if you trust it, unpack it first",
        )


def check_zip_expansion(path: Path, archive: ZipFile) -> None:
    check_expansion(path, path.stat().st_size, sum(member.file_size for member in archive.infolist()))


def check_size(source: str | PathLike[str], count: int, image_values: int) -> None:
    if count > MAX_IMAGES:
        raise InputError(source, f"declares {count:,} images, over the limit of {MAX_IMAGES:,}; split it up")
    if not 0 < image_values <= MAX_IMAGE_VALUES:
        raise InputError(
            source, f"declares {image_values:,} values an image; the limits are 1 and {MAX_IMAGE_VALUES:,}"
        )
