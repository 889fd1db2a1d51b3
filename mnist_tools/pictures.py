"""Decoding one picture file, however it was saved."""

from __future__ import annotations

__lazy_modules__ = ["pillow_heif"]

import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import IO

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from mnist_tools.arrays import Array
from mnist_tools.errors import InputError, StrPath, blaming
from mnist_tools.files import PICTURE_SUFFIXES
from mnist_tools.limits import MAX_PHOTO_PIXELS

# Some of Pillow's other plugins start outside programs.
_FORMATS = ["PNG", "JPEG", "BMP", "PPM", "GIF", "TIFF", "WEBP", "AVIF"]
_DECODER_ERRORS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error)

# Pillow's own limit would refuse a 200-megapixel phone.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PHOTO_PIXELS)


@cache
def _heif_format() -> list[str]:
    pillow_heif.register_heif_opener(depth_images=False, aux_images=False)
    return ["HEIF"]


def _identify(file: StrPath | IO[bytes]) -> Image.Image:
    try:
        return Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError:
        return Image.open(file, formats=_heif_format())


@contextmanager
def opened(source: StrPath, content: IO[bytes] | None = None, limit: int = MAX_PHOTO_PIXELS) -> Iterator[Image.Image]:
    """Open a picture by its content, not its name. A failure to decode it within the block names `source`."""
    too_large = InputError(source, f"is over the limit of {limit:,} pixels; shrink it first")
    with blaming(source, "is damaged or cut short; copy or save it again", *_DECODER_ERRORS):
        try:
            image = _identify(content or source)
        except UnidentifiedImageError:
            raise InputError(source, "is not a readable picture; save it as PNG, JPEG or HEIC") from None
        except (Image.DecompressionBombError, Image.DecompressionBombWarning):
            raise too_large from None
        except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
            raise InputError(source, f"{error.strerror}; check the path") from None
        with image:
            if math.prod(image.size) > limit:
                raise too_large
            yield image


def is_picture(path: str) -> bool:
    """By its name, so that a damaged picture is reported as one; failing that, by its content."""
    if path.lower().endswith(PICTURE_SUFFIXES):
        return True
    try:
        with opened(path):
            return True
    except InputError:
        return False


def plain(image: Image.Image, *, on_black: bool) -> Image.Image:
    """Upright, opaque and of eight bits, in mode L or RGB."""
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image)
        top = values.max()
        if top > 255:
            values = values // 256
        elif image.mode == "F" and top <= 1:
            values = values * 255
        return Image.fromarray(np.clip(np.rint(values), 0, 255).astype(np.uint8))
    if image.has_transparency_data:
        return _flatten(image.convert("RGBA"), on_black)
    return image if image.mode in ("L", "RGB") else image.convert("RGB")


def _flatten(image: Image.Image, on_black: bool) -> Image.Image:
    alpha = image.getchannel("A")
    opacities = np.flatnonzero(alpha.histogram())
    if opacities[0] == opacities[-1]:
        return image.convert("RGB")
    solid = alpha.point(lambda value: 255 * (2 * value > opacities[-1]))
    shades = np.repeat(np.arange(256), np.array(image.convert("L").histogram(solid)) // (1 + alpha.width // 2048) ** 2)
    if len(shades) == 0 or np.ptp(shades) < 24:  # one colour: the drawing is all in the alpha channel
        return alpha
    usual = int(np.median(shades))
    is_paper = 2 * solid.histogram()[255] > math.prod(image.size)
    ground = 0 if on_black else usual if is_paper else 255 * (usual < 128)
    return Image.composite(image.convert("RGB"), Image.new("RGB", image.size, (ground,) * 3), alpha)


def grey(image: Image.Image) -> Array:
    """A picture as one image of a dataset."""
    return np.asarray(plain(image, on_black=True).convert("L"))
