"""One IDX file: two zero bytes, a type code, a rank, a 32-bit size a dimension, then the values, all big-endian."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.dataset import Split, cast_exactly
from mnist_tools.errors import InputError
from mnist_tools.formats.streams import blaming_stream, compression, cut_short, open_packing, open_unpacked, read_chunks
from mnist_tools.limits import check_expansion, check_size

TYPE_CODES = {"uint8": 0x08, "int8": 0x09, "int16": 0x0B, "int32": 0x0C, "float32": 0x0D, "float64": 0x0E}
_TYPES = {code: np.dtype(name).newbyteorder(">") for name, code in TYPE_CODES.items()}
_MAX_RANK = 32


def _read_header(file: IO[bytes], path: Path) -> tuple[np.dtype[Any], tuple[int, ...]]:
    magic = file.read(4)
    if magic.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"<"):
        raise InputError(path, "is a web page (HTML), not IDX data; download it again")
    if len(magic) == 4:
        if magic[:2] != b"\0\0" or magic[2] not in _TYPES or not 0 < magic[3] <= _MAX_RANK:
            raise InputError(
                path,
                f"has the wrong magic number 0x{magic.hex()} for IDX (MNIST's images have 0x00000803); "
                "give any other container its extension",
            )
        if len(sizes := file.read(4 * magic[3])) == 4 * magic[3]:
            return _TYPES[magic[2]], struct.unpack(f">{magic[3]}I", sizes)
    raise InputError(path, "is truncated within its header; download or copy it again")


def read(path: Path) -> Split:
    """Check the header now and stream the values later."""
    with blaming_stream(path), open_unpacked(path) as file:
        dtype, sizes = _read_header(file, path)
    count, shape, size = sizes[0], sizes[1:], path.stat().st_size
    promised, found = math.prod(sizes) * dtype.itemsize, size - 4 - 4 * len(sizes)
    if compression(path) is None and found < promised:
        raise cut_short(path, count, promised, found)
    check_size(path, count, math.prod(shape))
    check_expansion(path, size, promised)

    def chunks() -> Iterator[Array]:
        with blaming_stream(path), open_unpacked(path) as file:
            _read_header(file, path)
            yield from read_chunks(file, count, shape, dtype, path)

    return Split(count, shape, dtype.newbyteorder("="), chunks)


def _storable(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.name in TYPE_CODES:
        return dtype
    return np.dtype({"b": np.uint8, "f": np.float32}.get(dtype.kind, np.int32))


def write(path: Path, sizes: tuple[int, ...], dtype: np.dtype[Any], chunks: Iterable[Array], source: str) -> None:
    """Write gzip if `path` ends in .gz."""
    dtype = _storable(dtype)
    with open_packing(path) as file:
        file.write(struct.pack(f">2x2B{len(sizes)}I", TYPE_CODES[dtype.name], len(sizes), *sizes))
        for chunk in chunks:
            file.write(np.ascontiguousarray(cast_exactly(chunk, dtype, source), dtype.newbyteorder(">")).data)
