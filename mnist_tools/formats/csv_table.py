"""Datasets as CSV, a row an image: `label,pixel0,...,pixel783` as on Kaggle."""

from __future__ import annotations

__lazy_modules__ = ["pyarrow", "pyarrow.csv"]

import math
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from mnist_tools.arrays import Array
from mnist_tools.classes import number_classes
from mnist_tools.dataset import SPLIT_NAMES, Dataset, narrowest_integer, split_in
from mnist_tools.errors import InputError
from mnist_tools.formats import manifest
from mnist_tools.formats.csv_cells import from_cell, to_cell
from mnist_tools.formats.csv_layout import CsvLayout, find_layout
from mnist_tools.formats.streams import Spool
from mnist_tools.parallel import in_threads

_BLOCK_BYTES = 2**22
_WHOLE_NUMBER = re.compile(r"-?\d+[.,]0*(e[-+]?\d+)?|\d[.,]\d+e\+\d+|[\uff10-\uff19]+", re.IGNORECASE)


def manifest_beside(path: Path) -> Path:
    return path.with_name(f"{path.name}.{manifest.FILE_NAME}")


def _blocks(path: Path, layout: CsvLayout) -> Iterator[bytes]:
    """Whole lines, a few megabytes at a time. Arrow's own streaming reader keeps hundreds of megabytes ahead."""
    with path.open(encoding="latin-1") as file:  # passes bytes through, and ends all lines alike
        for _ in range(layout.lines_before_data):
            file.readline()
        while block := file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES):
            if not block.isspace():
                yield block.encode("latin-1")


def _parse(block: bytes, layout: CsvLayout, pixel_type: pa.DataType) -> pa.RecordBatch:
    types = {str(at): pixel_type for at in layout.pixels}
    types |= {str(at): pa.string() for at in (layout.label, layout.split) if at is not None}
    table = arrow_csv.read_csv(
        pa.py_buffer(block),
        arrow_csv.ReadOptions(
            use_threads=False, block_size=len(block) + 1, column_names=list(map(str, range(layout.width)))
        ),
        arrow_csv.ParseOptions(
            delimiter=layout.delimiter, invalid_row_handler=lambda row: "error" if row.text.strip(" \t,;") else "skip"
        ),
        arrow_csv.ConvertOptions(
            column_types=types, include_columns=list(types), null_values=[""], decimal_point=layout.decimal_point
        ),
    )
    return table.combine_chunks().to_batches()[0] if len(table) else None


def _read_block(path: Path, layout: CsvLayout, block: bytes) -> tuple[Array, dict[int | None, list[str]]]:
    """The images in a block, and its cells in the label and split columns."""
    try:
        batch = _parse(block, layout, pa.uint8())
    except pa.ArrowInvalid:
        try:
            batch = _parse(block, layout, pa.float64())
        except pa.ArrowInvalid as error:
            raise _bad_row(path, layout, str(error)) from error
    if batch is None:
        return np.empty((0, *layout.shape), np.uint8), {}
    pixels = batch.select(range(len(layout.pixels)))
    if any(column.null_count for column in pixels.columns):
        kept = batch.drop_null()
        if any(len(batch) - column.null_count != len(kept) for column in pixels.columns):
            raise _bad_row(path, layout, "a cell is empty")
        batch, pixels = kept, kept.select(range(len(layout.pixels)))
    images = np.asarray(pixels.to_tensor(row_major=False)) if len(batch) else np.empty((0, 1), np.uint8)
    if images.dtype != np.uint8 and (images == np.rint(images)).all() and np.abs(images).max() < 2**53:
        images = images.astype(narrowest_integer(int(images.min()), int(images.max())))
    texts = {at: batch[str(at)].to_pylist() for at in (layout.label, layout.split) if at is not None}
    return np.ascontiguousarray(images).reshape(len(batch), *layout.shape), texts  # type: ignore[return-value]


def _bad_row(path: Path, layout: CsvLayout, complaint: str) -> InputError:
    """Arrow does not know which line of the file it was on, so look for it."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            cells = [cell.strip('" \r\n') for cell in line.split(layout.delimiter)]
            if number <= layout.lines_before_data or not any(cells) or (len(cells) > layout.width and '"' in line):
                continue
            if len(cells) != layout.width:
                return InputError(
                    path,
                    f"line {number} has {len(cells):,} values where the others have {layout.width:,}; mend it",
                )
            for at in layout.pixels:
                try:
                    float(cells[at].replace(layout.decimal_point, "."))
                except ValueError:
                    return InputError(
                        path, f"line {number}, column {at + 1} holds {cells[at][:20]!r}, which is no number; mend it"
                    )
    return InputError(path, f"is not a table of pixels ({complaint[:160]}); give each image a row of numbers")


def _class_name(cell: str) -> str:
    """A spreadsheet or `numpy.savetxt` may write the label 7 as 7.0, and a Japanese keyboard at full width."""
    if _WHOLE_NUMBER.fullmatch(cell := cell.strip()) and (value := float(cell.replace(",", "."))).is_integer():
        return str(int(value))
    return from_cell(cell)


def read(source: Path, files: Sequence[Path]) -> Dataset:
    notes, remarks = manifest.Manifest(), []
    spools: dict[str, Spool] = defaultdict(lambda: Spool(source))
    cells: dict[str, list[str]] = defaultdict(list)
    for path in files:
        beside = manifest.load(manifest_beside(path))
        own = next(iter(beside.splits), None) or split_in(path.name)
        notes = notes.joined(beside)
        if own in spools:
            raise InputError(source, f"holds several CSV files for the split {own}; name one")
        noted = notes.splits.get(own)
        layout = find_layout(path, noted.shape if noted else None)
        remarks += [f"{path}: skipped the column {title}" for title in layout.unused]
        for images, texts in in_threads(lambda block: _read_block(path, layout, block), _blocks(path, layout)):  # noqa: B023
            labels = np.array([sys.intern(cell) for cell in texts.get(layout.label, [""] * len(images))], object)
            splits = np.array(texts.get(layout.split, [own] * len(images)))
            for word in dict.fromkeys(splits.tolist()):
                if (name := SPLIT_NAMES.get(word.strip().lower())) is None:
                    raise InputError(path, f"has {word[:20]!r} in its split column; use train, validation or test")
                spools[name].add(images[splits == word])
                cells[name] += labels[splits == word].tolist()
    names = {cell: _class_name(cell) for column in cells.values() for cell in set(column) if cell.strip()}
    names |= {cell: name for name in notes.classes.values() if (cell := to_cell(name)) in names}
    classes = number_classes(names.values(), notes.classes)
    label_of = {name: label for label, name in classes.items()}
    read_splits = {}
    for name, column in cells.items():
        missing = [at for at, cell in enumerate(column) if cell not in names]
        if 0 < len(missing) < len(column):
            raise InputError(
                source, f"image {missing[0] + 1} of the split {name} has no label; fill it in or delete its row"
            )
        read_splits[name] = spools[name].split(
            None if missing else np.array([label_of[names[cell]] for cell in column])
        )
    return notes.dataset(source, read_splits, classes, *remarks)


def _pixel_titles(shape: tuple[int, ...]) -> list[str]:
    if len(shape) == 2 and shape[0] != shape[1]:
        return [f"{row + 1}x{column + 1}" for row, column in np.ndindex(shape)]
    return [f"pixel{at}" for at in range(math.prod(shape))]


def _pixel_rows(images: Array) -> list[bytes]:
    """Spell each distinct value once, look them all up, and drop the padding: far faster than cell by cell."""
    flat = images.reshape(len(images), -1)
    values, codes = (np.arange(256), flat) if flat.dtype == np.uint8 else np.unique(flat, return_inverse=True)
    spellings = np.array([f"{value + 0!r}," for value in values.tolist()], "S")
    return [row.tobytes().translate(None, b"\0")[:-1] for row in spellings.take(codes)]


def write(dataset: Dataset, path: Path) -> None:
    """Several splits in one file are told apart by a last column, `split`."""
    shapes = {split.shape for split in dataset.splits.values()}
    if len(shapes) > 1:
        raise InputError(
            dataset.source, "has splits with images of different sizes; write a file for each with --to csv"
        )
    labelled = any(split.labels is not None for split in dataset.splits.values())
    several = len(dataset.splits) > 1
    starts = {label: f"{to_cell(name, quoted=True)},".encode() for label, name in dataset.classes.items()}
    with path.open("wb") as file:
        file.write(",".join(["label"] * labelled + _pixel_titles(*shapes) + ["split"] * several).encode() + b"\n")
        for name, split in dataset.splits.items():
            end = f",{name}\n".encode() if several else b"\n"
            for rows, chunk in split.rows_and_chunks():
                labels = [None] * len(chunk) if split.labels is None else split.labels[rows].tolist()
                lines = zip(labels, _pixel_rows(chunk), strict=True)
                file.write(b"".join([starts.get(label, b"," * labelled) + row + end for label, row in lines]))  # type: ignore[arg-type]
