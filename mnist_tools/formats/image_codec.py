"""Encoding and decoding many small images. Their cost is all per-call overhead, which batches avoid."""

from __future__ import annotations

__lazy_modules__ = ["cv2", "PIL", "mnist_tools.pictures"]

import struct
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from io import BytesIO

import cv2
import numpy as np
from isal import isal_zlib
from isal.igzip_lib import IsalError
from PIL import Image
from zlib_ng import zlib_ng

from mnist_tools.arrays import Array
from mnist_tools.choices import ImageFormat
from mnist_tools.errors import InputError
from mnist_tools.limits import MAX_IMAGE_VALUES
from mnist_tools.pictures import grey, opened

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_HEADER_SIZE = 33
_PNG_COLOUR_TYPES = {"L": 0, "RGB": 2}
_HARMLESS_CHUNKS = (b"pHYs", b"gAMA", b"cHRM", b"sRGB", b"iCCP", b"bKGD", b"tIME", b"tEXt", b"sBIT")
_PILLOW_OPTIONS: dict[str, dict[str, object]] = {
    "bmp": {"format": "BMP"},
    "pgm": {"format": "PPM"},
    "tiff": {"format": "TIFF"},
    "webp": {"format": "WEBP", "lossless": True},
    "jpg": {"format": "JPEG", "quality": 95},
}


def _png_chunk(body: bytes) -> bytes:
    return (len(body) - 4).to_bytes(4) + body + isal_zlib.crc32(body).to_bytes(4)


_PNG_END = _png_chunk(b"IEND")


def _png_header(shape: Sequence[int], mode: str = "L") -> bytes:
    return _PNG_SIGNATURE + _png_chunk(b"IHDR" + struct.pack(">2I2B3x", shape[1], shape[0], 8, _PNG_COLOUR_TYPES[mode]))


def _through_pillow(image: Array, image_format: str) -> bytes:
    Image.fromarray(image).save(buffer := BytesIO(), **_PILLOW_OPTIONS[image_format])  # type: ignore[arg-type]
    return buffer.getvalue()


@cache
def _bmp_frame(height: int, width: int) -> tuple[bytes, int]:
    """The header that all grey BMP files of this size share, and the padded length of a row."""
    row = -(-width // 4) * 4
    return _through_pillow(np.zeros((height, width), np.uint8), "bmp")[: -row * height], row


def encode(images: Array, image_format: ImageFormat = "png") -> list[bytes]:
    """A file's content for each uint8 image."""
    count, height, width = images.shape
    if image_format == "png":
        header = _png_header((height, width))
        # The leading zero says that a row is not filtered, which packs sparse images best.
        rows = np.zeros((count, height, 1 + width), np.uint8)
        rows[..., 1:] = images
        # zlib-ng's level 1 builds no code table: twice as fast on a small image, but too loose for a large one.
        pack, window_bits = (zlib_ng.compress, 10) if height * width <= 32 * 32 else (isal_zlib.compress, 15)
        return [
            header + _png_chunk(b"IDAT" + pack(image.data, 1, window_bits)) + _PNG_END
            for image in rows.reshape(count, -1)
        ]
    if image_format == "bmp":
        header, row = _bmp_frame(height, width)
        return [header + image.tobytes() for image in np.pad(images[:, ::-1], ((0, 0), (0, 0), (0, row - width)))]
    return [_through_pillow(image, image_format) for image in images]


def decode_one(source: str, content: bytes) -> Array:
    with opened(source, BytesIO(content), MAX_IMAGE_VALUES) as image:
        return grey(image)


def shape_of(source: str, content: bytes) -> tuple[int, int]:
    shape = int.from_bytes(content[20:24]), int.from_bytes(content[16:20])
    if (
        content.startswith(_png_header(shape))
        and content[37:41] == b"IDAT"
        and 0 < shape[0] * shape[1] <= MAX_IMAGE_VALUES
    ):
        return shape
    return decode_one(source, content).shape


def _png_data(content: bytes) -> bytes:
    """The compressed rows, or nothing if a chunk such as transparency or orientation bears on the pixels."""
    if content[37:41] == b"IDAT" and int.from_bytes(content[33:37]) == len(content) - 57:
        return content[41:-16]
    parts, at = [], _PNG_HEADER_SIZE
    while (kind := content[at + 4 : at + 8]) == b"IDAT" or kind in _HARMLESS_CHUNKS:
        end = at + 8 + int.from_bytes(content[at : at + 4])
        parts += [content[at + 8 : end]] if kind == b"IDAT" else []
        at = end + 4
    return b"".join(parts) if kind == b"IEND" else b""


def _png_rows(content: bytes, size: int) -> bytes | None:
    """The still filtered rows of a PNG."""
    inflater = isal_zlib.decompressobj()
    try:
        rows = inflater.decompress(_png_data(content), size + 1)
    except IsalError:
        return None
    return rows if inflater.eof and len(rows) == size else None


def _unfilter(scanlines: list[bytes], shape: tuple[int, int], mode: str) -> Array:
    """Decode many PNGs as one tall one. A blank row above each keeps its filters from seeing its neighbour."""
    height, width = shape
    blank = bytes(1 + width * len(mode))
    tall = blank.join([b"", *scanlines])
    rows = np.frombuffer(tall, np.uint8).reshape(len(scanlines), height + 1, -1)
    if mode == "L" and not rows[..., 0].any():
        return rows[:, 1:, 1:]
    image = Image.frombytes(mode, (width, len(scanlines) * (height + 1)), isal_zlib.compress(tall, 0), "zip", mode)
    return np.asarray(image.convert("L")).reshape(len(scanlines), height + 1, width)[:, 1:]


def decode_plain(contents: Sequence[bytes], shape: tuple[int, int]) -> tuple[Array, list[int]]:
    """Decode the files that are plain images of this shape. Also gives the positions of all the others."""
    height, width = shape
    images = np.zeros((len(contents), height, width), np.uint8)
    png_modes = {_png_header(shape, mode): mode for mode in _PNG_COLOUR_TYPES}
    grey_jpeg_frame = b"\xff\xc0\x00\x0b\x08" + struct.pack(">2H", height % 2**16, width % 2**16)
    pngs: dict[str, dict[int, bytes]] = defaultdict(dict)
    others = []
    for at, content in enumerate(contents):
        if (mode := png_modes.get(content[:_PNG_HEADER_SIZE])) and (
            rows := _png_rows(content, height * (1 + width * len(mode)))
        ):
            pngs[mode][at] = rows
        elif content[:2] == b"BM" and _is_plain_bmp(content, shape):
            header, row = _bmp_frame(height, width)
            images[at] = np.frombuffer(content, np.uint8, offset=len(header)).reshape(height, row)[::-1, :width]
        elif content[-2:] == b"\xff\xd9" and (image := _plain_jpeg(content, grey_jpeg_frame, shape)) is not None:
            images[at] = image
        else:
            others.append(at)
    for mode, found in pngs.items():
        try:
            images[list(found)] = _unfilter(list(found.values()), shape, mode)
        except (OSError, ValueError):  # one of them is damaged: decoding each alone tells which
            others += found
    return images, sorted(others)


def _is_plain_bmp(content: bytes, shape: tuple[int, int]) -> bool:
    header, row = _bmp_frame(*shape)
    return content.startswith(header) and len(content) == len(header) + row * shape[0]


def _plain_jpeg(content: bytes, frame: bytes, shape: tuple[int, int]) -> Array | None:
    if not content.startswith(frame, content.find(b"\xff\xc0")) or b"Exif" in content:
        return None
    image = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE)
    return image if image is not None and image.shape == shape else None


def decode(contents: Sequence[bytes], shape: tuple[int, int], name: Callable[[int], str]) -> Array:
    """Decode files that must all have this shape. `name` gives the name of the file at a position."""
    images, others = decode_plain(contents, shape)
    for at in others:
        image = decode_one(name(at), contents[at])
        if image.shape != shape:
            raise mixed_sizes(name(at), image.shape, shape)
        images[at] = image
    return images


def mixed_sizes(source: str, found: Sequence[int], usual: Sequence[int]) -> InputError:
    return InputError(
        source,
        f"is {found[1]}x{found[0]} among images of {usual[1]}x{usual[0]}; "
        "`mnist-tools inspect` lists the sizes, and `mnist-tools ingest-photos --single` makes all 28x28",
    )
