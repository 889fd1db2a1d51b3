"""Arrays that stream from files, for the readers of every container."""

from __future__ import annotations

__lazy_modules__ = ["bz2", "lzma", "tempfile", "isal"]

import bz2
import lzma
import math
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
from isal import igzip
from isal.igzip_lib import IsalError

from mnist_tools.arrays import Array
from mnist_tools.dataset import Split, images_per_chunk
from mnist_tools.errors import InputError, StrPath, blaming
from mnist_tools.limits import check_size

_SPOOL_IN_MEMORY = 2**26


def unpacking_errors() -> tuple[type[Exception], ...]:
    return EOFError, igzip.BadGzipFile, IsalError, zlib.error, lzma.LZMAError


def blaming_stream(path: Path) -> AbstractContextManager[None]:
    return blaming(path, "is truncated or damaged; download or copy it again", *unpacking_errors())


def compression(path: Path) -> str | None:
    """Told by content, since browsers unpack downloads and keep the name."""
    with path.open("rb") as file:
        start = file.read(6)
    return "gzip" if start.startswith(b"\x1f\x8b") else "xz" if start == b"\xfd7zXZ\x00" else None


def open_unpacked(path: Path) -> IO[bytes]:
    openers: dict[str | None, Any] = {"gzip": igzip.open, "xz": lzma.open, None: open}
    return cast("IO[bytes]", openers[compression(path)](path, "rb"))


def open_packing(path: Path) -> IO[bytes]:
    """A new file, compressed as its extension says."""
    match path.suffix.lower():
        case ".gz" | ".tgz":
            return cast("IO[bytes]", igzip.IGzipFile(path, "wb", 2, mtime=0))
        case ".xz":
            return lzma.open(path, "wb")
        case ".bz2":
            return bz2.open(path, "wb")
    return path.open("wb")


def read_chunks(
    file: IO[bytes], count: int, shape: tuple[int, ...], dtype: np.dtype[Any], source: StrPath
) -> Iterator[Array]:
    """The rest of a file as `count` items, in the machine's byte order."""
    step, item_size = images_per_chunk(shape, dtype), math.prod(shape) * dtype.itemsize
    for start in range(0, count, step):
        wanted = min(step, count - start) * item_size
        if len(data := file.read(wanted)) < wanted:
            raise cut_short(source, count, count * item_size, start * item_size + len(data))
        yield np.frombuffer(data, dtype).reshape(-1, *shape).astype(dtype.newbyteorder("="), copy=False)
    if file.read(1):
        raise InputError(source, f"holds more than the {count:,} items that its header promises; get a fresh copy")


def cut_short(source: StrPath, count: int, promised: int, found: int) -> InputError:
    return InputError(
        source,
        f"is truncated: its header promises {count:,} items in {promised:,} bytes, but it holds {found:,}; "
        "download or copy it again",
    )


class Spool:
    """Holds images that can be read only once, or whose count is not known ahead. Large sets go to disk."""

    def __init__(self, source: StrPath) -> None:
        self._source = source
        self._file = tempfile.SpooledTemporaryFile(_SPOOL_IN_MEMORY)  # noqa: SIM115
        self._chunks: list[tuple[int, tuple[int, ...], np.dtype[Any]]] = []
        self.count = 0
        weakref.finalize(self, self._file.close)

    def add(self, chunk: Array) -> None:
        if len(chunk):
            self.count += len(chunk)
            check_size(self._source, self.count, chunk[0].size)
            self._chunks.append((self._file.tell(), chunk.shape, chunk.dtype))
            self._file.write(chunk.tobytes())

    def split(self, labels: Array | None) -> Split:
        if not self._chunks:
            raise InputError(self._source, "holds no images; check that it is the right file")
        common = np.result_type(*{dtype for _, _, dtype in self._chunks})

        def chunks() -> Iterator[Array]:
            for offset, shape, dtype in self._chunks:
                self._file.seek(offset)
                data = self._file.read(math.prod(shape) * dtype.itemsize)
                yield np.frombuffer(data, dtype).reshape(shape).astype(common, copy=False)

        return Split(self.count, self._chunks[0][1][1:], common, chunks, labels)
