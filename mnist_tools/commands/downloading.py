"""download."""

from __future__ import annotations

import hashlib
import shutil
import zipfile
from collections.abc import Sequence
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit
from urllib.request import urlopen

from mnist_tools.choices import DatasetName
from mnist_tools.errors import InputError, StrPath
from mnist_tools.formats.mirrors import PUBLICATIONS
from mnist_tools.output import new_folder
from mnist_tools.progress import Progress, silent

_LARGEST_DOWNLOAD = 2**30  # EMNIST's zip is about half of this


def _md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def _fetch(path: Path, checksum: str, mirrors: Sequence[str], timeout: float, progress: Progress) -> None:
    failures = []
    for mirror in mirrors:
        url = f"{mirror.rstrip('/')}/{path.name}"
        try:
            with urlopen(url, timeout=timeout) as response, path.open("wb") as file:
                total = int(response.headers.get("Content-Length", 0))
                while file.tell() <= _LARGEST_DOWNLOAD and file.write(response.read(2**16)):
                    progress(f"Downloading {path.name}", file.tell(), total)
        except (OSError, HTTPException, ValueError) as error:
            failures.append(f"{urlsplit(url).hostname or mirror}: {error}")
            continue
        if _md5(path) == checksum:
            return
        failures.append(f"{urlsplit(url).hostname or mirror}: wrong checksum")
    raise InputError(path.name, f"could not be downloaded ({'; '.join(failures)}); try again, or pass --mirror")


def _keep_one_set(archive_path: Path, name: str) -> None:
    with zipfile.ZipFile(archive_path) as archive:
        for member in archive.namelist():
            if (file_name := PurePosixPath(member).name).startswith(f"{name}-"):
                with archive.open(member) as content, archive_path.with_name(file_name).open("wb") as file:
                    shutil.copyfileobj(content, file)
    archive_path.unlink()


def download(
    name: DatasetName = "mnist",
    out: StrPath = "data",
    *,
    mirrors: Sequence[str] = (),
    timeout: float = 30,
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[Path]:
    """Fetch a dataset's files into `out`, verify their checksums, and give their paths.

    `mirrors` replace the usual addresses. Each is tried in turn, until it is silent for `timeout` seconds.
    """
    if name not in PUBLICATIONS:
        raise InputError(name, f"is not a known dataset; choose from {', '.join(PUBLICATIONS)}")
    publication = PUBLICATIONS[name]
    wanted = {Path(out, file): checksum for file, checksum in publication.checksums.items()}
    if all(path.is_file() and _md5(path) == checksum for path, checksum in wanted.items()):
        return list(wanted)
    with new_folder(out, overwrite) as folder:
        for file, checksum in publication.checksums.items():
            _fetch(folder / file, checksum, mirrors or publication.mirrors, timeout, progress)
            if file.endswith(".zip"):
                _keep_one_set(folder / file, name)
        return [Path(out, path.name) for path in sorted(folder.iterdir())]
