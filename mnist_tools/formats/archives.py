"""Zip and tar files, which hold image folders or any other container."""

from __future__ import annotations

import shutil
import tarfile
import time
import zipfile
from collections.abc import Generator, Iterable, Iterator
from io import BytesIO
from pathlib import Path, PureWindowsPath
from typing import IO

from mnist_tools.choices import ImageFormat, Layout
from mnist_tools.dataset import Dataset
from mnist_tools.errors import InputError, blaming
from mnist_tools.files import is_clutter
from mnist_tools.formats import folders, image_codec, manifest
from mnist_tools.formats.streams import unpacking_errors
from mnist_tools.limits import check_expansion, check_zip_expansion

type Member = tuple[str, bytes]

_TAR_COMPRESSIONS = {".gz": "gz", ".tgz": "gz", ".xz": "xz", ".bz2": "bz2"}


def _zip_members(path: Path) -> Iterator[tuple[str, IO[bytes] | None]]:
    with zipfile.ZipFile(path) as archive:
        check_zip_expansion(path, archive)
        for member in archive.infolist():
            if not member.is_dir():
                with archive.open(member) as content:
                    yield member.filename, content


class _BoundedHeader(tarfile.TarInfo):
    """`tarfile` reads a long name's extension header into memory at whatever size it declares."""

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        if not self.isreg() and self.size > 2**20:
            raise tarfile.ReadError(f"a header declares {self.size:,} bytes")
        return super()._proc_member(archive)  # type: ignore[misc]


def _tar_members(path: Path) -> Iterator[tuple[str, IO[bytes] | None]]:
    packed, unpacked = path.stat().st_size, 0
    with tarfile.open(path, tarinfo=_BoundedHeader, stream=True) as archive:  # type: ignore[call-overload]
        while member := archive.next():
            unpacked += member.size + tarfile.BLOCKSIZE
            check_expansion(path, packed, unpacked)
            if not member.isdir():
                yield member.name, archive.extractfile(member) if member.isfile() else None
        # `tarfile` takes a file that stops between two members for a whole one.
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("it has no end mark")


def archive_errors() -> tuple[type[Exception], ...]:
    return zipfile.BadZipFile, tarfile.TarError, RuntimeError, *unpacking_errors()


def members(path: Path, remarks: list[str]) -> Generator[tuple[str, IO[bytes]]]:
    """Each file under a name that is safe to create, without clutter."""
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"
    for name, content in (_zip_members if is_zip else _tar_members)(path):
        parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
        if (
            ".." in parts
            or name.startswith(("/", "\\"))
            or any(":" in part and PureWindowsPath(part).drive for part in parts)
        ):
            raise InputError(path, f"has the member {name!r}, which points outside the archive")
        if content is None:
            remarks.append(f"{path}/{name}: skipped, a link or a device")
        elif parts and not any(map(is_clutter, parts)):
            yield "/".join(parts), content


def unpack(path: Path, folder: Path, remarks: list[str]) -> None:
    made = set()
    with blaming(path, "is damaged, cut short or encrypted", *archive_errors()):
        for name, content in members(path, remarks):
            with blaming(path, f"has members that clash at {name!r}", FileExistsError, NotADirectoryError):
                if (parent := name.rpartition("/")[0]) not in made:
                    (folder / parent).mkdir(parents=True, exist_ok=True)
                    made.add(parent)
                with open(f"{folder}/{name}", "xb") as file:
                    shutil.copyfileobj(content, file, 2**14)


def folder_members(dataset: Dataset, layout: Layout, image_format: ImageFormat) -> Iterator[Member]:
    yield manifest.FILE_NAME, manifest.dumps(dataset, with_order=True)
    for names, images in folders.named_chunks(dataset, layout, image_format):
        yield from zip(names, image_codec.encode(images, image_format), strict=True)


def write_zip(files: Iterable[Member], path: Path) -> None:
    now = time.localtime()[:6]
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files:
            member = zipfile.ZipInfo(name, now)
            member.external_attr = 0o644 << 16
            archive.writestr(member, content)


def write_tar(files: Iterable[Member], path: Path) -> None:
    now = int(time.time())
    with tarfile.open(path, f"w:{_TAR_COMPRESSIONS.get(path.suffix.lower(), '')}", stream=True) as archive:  # type: ignore[call-overload]
        for name, content in files:
            member = tarfile.TarInfo(name)
            member.size, member.mtime = len(content), now
            archive.addfile(member, BytesIO(content))
