"""Reading many small files, whether or not they are in the system's cache."""

import os
import sys
from collections.abc import Sequence
from itertools import batched
from pathlib import Path

_SMALL_FILE = 2**15
_OPEN_AT_ONCE = 100  # macOS allows a process 256
_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)


def read_starts(paths: Sequence[str]) -> list[bytes]:
    """All of a small image's file, and no more than the start of a photo's."""
    starts = []
    for group in batched(paths, _OPEN_AT_ONCE):
        descriptors = []
        try:
            for path in group:
                descriptors.append(descriptor := os.open(path, _FLAGS))  # `open()` makes twice as many system calls
                if sys.platform == "linux":  # the disk then fetches the whole group at once, not each in turn
                    os.posix_fadvise(descriptor, 0, _SMALL_FILE, os.POSIX_FADV_WILLNEED)
            starts += [os.read(descriptor, _SMALL_FILE) for descriptor in descriptors]
        finally:
            for descriptor in descriptors:
                os.close(descriptor)
    return starts


def read_files(paths: Sequence[str]) -> list[bytes]:
    starts = read_starts(paths)
    return [
        start if len(start) < _SMALL_FILE else Path(path).read_bytes()
        for path, start in zip(paths, starts, strict=True)
    ]
