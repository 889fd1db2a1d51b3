"""Chooses the container for an output path, and writes it whole or not at all."""

from __future__ import annotations

__lazy_modules__ = [
    *("mnist_tools.formats.archives", "mnist_tools.formats.csv_table", "mnist_tools.formats.folders"),
    *("mnist_tools.formats.npz", "mnist_tools.formats.parquet", "mnist_tools.formats.webdataset"),
]

from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

import numpy as np

import mnist_tools.formats.archives as archives
import mnist_tools.formats.csv_table as csv_table
import mnist_tools.formats.folders as folders
import mnist_tools.formats.npz as npz
import mnist_tools.formats.parquet as parquet
import mnist_tools.formats.webdataset as webdataset
from mnist_tools.choices import Container, ImageFormat, Layout
from mnist_tools.dataset import Dataset, Split, split_in
from mnist_tools.errors import InputError, StrPath
from mnist_tools.formats import idx, manifest
from mnist_tools.output import new_file, new_folder
from mnist_tools.progress import Progress, silent

_BY_SUFFIX: dict[str, Container] = {".zip": "zip", ".npz": "npz", ".csv": "csv", ".parquet": "parquet"}
_BY_SUFFIX |= dict.fromkeys([".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2"], "tar")


@dataclass(frozen=True)
class Written:
    """What a conversion wrote."""

    path: Path
    counts: dict[str, int]
    """Images by split."""
    classes: dict[int, str]
    remarks: list[str]


def write_dataset(
    dataset: Dataset,
    out: StrPath,
    *,
    to: Container | None = None,
    layout: Layout = "folders",
    image_format: ImageFormat = "png",
    gzip: bool = False,
    torchvision: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Written:
    """Write the container that `to` or the extension of `out` names.

    `layout` and `image_format` shape image folders, also inside a zip or tar. `gzip` compresses IDX files, and
    `torchvision` puts them in `out/MNIST/raw`. CSV and Parquet with no extension give a folder with a file a split.
    """
    path = Path(out)
    named = next((kind for suffix, kind in _BY_SUFFIX.items() if path.name.lower().endswith(suffix)), None)
    kind = to or named
    if kind not in get_args(Container):
        raise InputError(out, f"has no known extension; pass --to with one of {', '.join(get_args(Container))}")
    if (gzip or torchvision) and kind != "idx":
        raise InputError(out, "--gzip and --torchvision are for IDX; add --to idx, or leave them out")
    if gzip and torchvision:
        raise InputError(out, "torchvision reads only raw files; leave out --gzip")
    source = Path(dataset.source).resolve()
    if overwrite and source.exists() and path.resolve() in (source, source.parent if source.is_file() else source):
        raise InputError(out, "holds the source itself; choose another place")
    remarks = list(dataset.remarks)
    if image_format == "jpg":
        remarks.append(f"{out}: JPEG changes pixel values, so these images will not import to the same bytes")
    splits = {name: split.reporting(f"Writing {name}", progress) for name, split in dataset.splits.items()}
    dataset = replace(dataset, splits=splits)

    if kind in ("zip", "tar", "npz") or (kind in ("csv", "parquet") and kind == named):
        with new_file(path, overwrite) as file:
            _write_file(dataset, file, kind, layout, image_format)
            if kind == "csv":
                _write_manifest_beside(dataset, path)
        if kind in ("csv", "parquet") and len(splits) > 1:
            remarks.append(
                f"{out}: a `split` column tells the splits apart; for a file each, name a folder with --to {kind}"
            )
    else:
        with new_folder(path, overwrite, remarks) as folder:
            if kind == "folders":
                folders.write(dataset, folder, layout=layout, image_format=image_format)
            elif kind == "idx":
                (raw := folder / ("MNIST/raw" if torchvision else "")).mkdir(parents=True, exist_ok=True)
                idx.write(dataset, raw, gzip=gzip, standard_names=torchvision)
                if torchvision and not {"train", "test"} <= set(splits):
                    _add_empty_splits(dataset, raw)
            elif kind == "webdataset":
                webdataset.write(dataset, folder)
            else:
                for name in splits:
                    file_name = f"{name}.csv" if kind == "csv" else f"{name}-00000-of-00001.parquet"
                    _write_file(dataset.select(name), folder / file_name, kind, layout, image_format)
                    if kind == "csv":
                        _write_manifest_beside(dataset.select(name), folder / file_name)
    return Written(path, {name: split.count for name, split in splits.items()}, dict(dataset.classes), remarks)


def _write_file(dataset: Dataset, path: Path, kind: str | None, layout: Layout, image_format: ImageFormat) -> None:
    match kind:
        case "zip":
            archives.write_zip(folders.members(dataset, layout, image_format), path)
        case "tar":
            archives.write_tar(folders.members(dataset, layout, image_format), path)
        case "npz":
            npz.write(dataset, path)
        case "csv":
            csv_table.write(dataset, path)
        case _:
            parquet.write(dataset, path)


def _write_manifest_beside(dataset: Dataset, table: Path) -> None:
    """CSV has no room for a manifest."""
    path = csv_table.manifest_beside(table)
    if manifest.says_more(dataset) or (len(dataset.splits) == 1 and split_in(table.name) not in dataset.splits):
        with new_file(path, overwrite=True) as file:
            file.write_bytes(manifest.dumps(dataset))
    else:
        path.unlink(missing_ok=True)


def _add_empty_splits(dataset: Dataset, raw: Path) -> None:
    """torchvision opens neither split unless all four files exist."""
    some = next(iter(dataset.splits.values()))
    empty = Split.of(np.empty((0, *some.shape), some.dtype), [])
    idx.write(Dataset({name: empty for name in ("train", "test") if name not in dataset.splits}), raw)
