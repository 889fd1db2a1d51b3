"""The members of zip and tar files, read and written one at a time."""

from __future__ import annotations

import re
import tarfile
import time
import zipfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import AbstractContextManager
from io import BytesIO
from pathlib import Path
from typing import IO

from mnist_tools.errors import InputError, blaming
from mnist_tools.files import is_clutter
from mnist_tools.formats.streams import open_packing, unpacking_errors
from mnist_tools.limits import check_expansion, check_zip_expansion

type Member = tuple[str, bytes]

_OUTSIDE = re.compile(r"^/|(^|/)(\.\.(/|$)|[^/]:)")
_SMALL_MEMBER = 2**20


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
        if self.size > _SMALL_MEMBER and not self.isreg():
            raise tarfile.ReadError(f"a header declares {self.size:,} bytes")
        return super()._proc_member(archive)  # type: ignore[misc]


def _tar_members(path: Path) -> Iterator[tuple[str, IO[bytes] | None]]:
    packed, unpacked = path.stat().st_size, 0
    with tarfile.open(path, tarinfo=_BoundedHeader, stream=True) as archive:  # type: ignore[call-overload]
        while member := archive.next():
            unpacked += member.size + tarfile.BLOCKSIZE
            check_expansion(path, packed, unpacked)
            if member.isdir():
                continue
            if not member.isfile():
                yield member.name, None
            elif member.size > _SMALL_MEMBER or member.issparse():
                yield member.name, archive.extractfile(member)
            else:  # `extractfile` takes longer to set up than to read a small image
                content = archive.fileobj.read(archive.offset - member.offset_data)
                if len(content) < member.size:
                    raise tarfile.ReadError(f"it stops within {member.name}")
                yield member.name, BytesIO(content[: member.size])
        # `tarfile` takes a file that stops between two members for a whole one.
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("it has no end mark")


def blaming_archive(path: Path) -> AbstractContextManager[None]:
    """Goes round a loop over `members`, since reading a member's content may fail too."""
    cause = "is damaged, cut short or encrypted; download or copy it again"
    return blaming(path, cause, zipfile.BadZipFile, tarfile.TarError, RuntimeError, *unpacking_errors())


def members(path: Path, remarks: list[str]) -> Generator[tuple[str, IO[bytes]]]:
    """Each file under a name that is safe to create, without clutter."""
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"
    for name, content in (_zip_members if is_zip else _tar_members)(path):
        if _OUTSIDE.search(slashed := name.replace("\\", "/")):
            raise InputError(
                path, f"has the member {name!r}, which points outside the archive; pack it again with relative names"
            )
        parts = [part for part in slashed.split("/") if part not in ("", ".")]
        if content is None:
            remarks.append(f"{path}/{name}: skipped, a link or a device")
        elif parts and not any(map(is_clutter, parts)):
            yield "/".join(parts), content


def write_zip(files: Iterable[Member], path: Path) -> None:
    now = time.localtime()[:6]
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files:
            member = zipfile.ZipInfo(name, now)
            member.external_attr = 0o644 << 16
            archive.writestr(member, content)


def write_tar(files: Iterable[Member], path: Path) -> None:
    """Not through `TarFile`, which keeps a copy of every header in memory and takes twice as long."""
    header = tarfile.TarInfo()
    header.mtime = int(time.time())
    with open_packing(path) as archive:
        for header.name, content in files:
            header.size = len(content)
            archive.write(header.tobuf() + content + bytes(-header.size % tarfile.BLOCKSIZE))
        end_mark = 2 * tarfile.BLOCKSIZE
        archive.write(bytes(end_mark + -(archive.tell() + end_mark) % tarfile.RECORDSIZE))
