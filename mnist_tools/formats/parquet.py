"""Datasets as Hugging Face keeps them in Parquet: `image` holds a picture file's bytes, and `label` a number."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, batched, chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mnist_tools.arrays import Array
from mnist_tools.classes import is_number, number_classes
from mnist_tools.dataset import SPLIT_NAMES, Dataset, Split, images_per_chunk, split_of_shard
from mnist_tools.errors import InputError, blaming
from mnist_tools.formats import image_codec, manifest
from mnist_tools.limits import check_expansion, check_size
from mnist_tools.parallel import in_threads

_MANIFEST_KEY = b"mnist-tools"
_IMAGE = pa.struct({"bytes": pa.binary(), "path": pa.string()})
_MOST_NAMED_LABELS = 100_000


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    faults = (pa.ArrowException, OSError, ValueError, KeyError, TypeError, AttributeError)
    with (
        blaming(path, "is not a readable Parquet file; download or write it again", *faults),
        pq.ParquetFile(path, pre_buffer=False) as file,
    ):
        yield file


def _column(file: pq.ParquetFile, *names: str) -> str | None:
    return next((name for name in names if name in file.schema_arrow.names), None)


def _pictures(path: Path, step: int) -> Iterator[list[bytes]]:
    with _opened(path) as file:
        if (name := _column(file, "image", "img", "png", "jpg")) is None:
            raise InputError(
                path, "has no `image` column of picture files; add one as Hugging Face does, or use CSV or npz"
            )
        for batch in file.iter_batches(step, columns=[name], use_threads=False):
            column = batch[0].field("bytes") if pa.types.is_struct(batch[0].type) else batch[0]
            contents = column.to_pylist()
            if not all(isinstance(content, bytes) for content in contents):
                raise InputError(path, "has rows without a picture's bytes; save it with the pictures embedded")
            yield contents


def _images(files: Sequence[Path], count: int) -> Split:
    first = next((path, contents[0]) for path in files for contents in _pictures(path, 1))
    shape = image_codec.shape_of(f"{first[0]}, row 1", first[1])
    step = images_per_chunk(shape, np.dtype(np.uint8))

    def chunks() -> Iterator[Array]:
        for path in files:
            done = 0
            for contents in _pictures(path, step):
                yield image_codec.decode(contents, shape, lambda at: f"{path}, row {done + at + 1}")  # noqa: B023
                done += len(contents)

    return Split(count, shape, np.dtype(np.uint8), chunks)


def _values(file: pq.ParquetFile, name: str | None, default: object) -> list[object]:
    return [default] * file.metadata.num_rows if name is None else file.read([name])[0].to_pylist()


def read(source: Path, files: Sequence[Path]) -> Dataset:
    notes, named = manifest.Manifest(), {}
    shards: dict[str, list[Path]] = defaultdict(list)
    cells: dict[str, list[Any]] = defaultdict(list)
    words: dict[str, list[Any]] = defaultdict(list)
    for path in files:
        with _opened(path) as file:
            unpacked = sum(file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups))
            check_expansion(path, path.stat().st_size, unpacked)
            check_size(path, file.metadata.num_rows, 1)
            metadata, label = file.schema_arrow.metadata or {}, _column(file, "label", "labels", "class", "cls")
            inside = manifest.Manifest()
            if _MANIFEST_KEY in metadata:
                inside = manifest.loads(metadata[_MANIFEST_KEY], path)
            elif b"huggingface" in metadata:
                features = json.loads(metadata[b"huggingface"]).get("info", {}).get("features", {})
                named = dict(enumerate(map(str, features.get(label, {}).get("names", []))))
            own = next(iter(inside.splits), None) or split_of_shard(source, path)
            notes = notes.joined(inside)
            if file.metadata.num_rows:
                shards[own].append(path)
                cells[own] += _values(file, label, None)
                words[own] += _values(file, _column(file, "split"), own)
    # Classes "3" and "7" keep their values, whatever their place in a list of names.
    rename = named if all(map(is_number, named.values())) else {}
    distinct = set(chain.from_iterable(cells.values())) - {None} - (set() if -1 in notes.classes else {-1})
    if not all(isinstance(cell, (int, str)) for cell in distinct):
        raise InputError(source, "has labels that are neither whole numbers nor names; cast the column to one of them")
    texts = {cell: rename.get(cell, cell) for cell in distinct}
    classes = number_classes(
        [t for t in texts.values() if isinstance(t, str)], notes.classes or ({} if rename else named)
    )
    by_name = {name: label for label, name in classes.items()}
    label_of = {cell: by_name[text] if isinstance(text, str) else text for cell, text in texts.items()}
    splits = {}
    for own, paths in shards.items():
        whole = _images(paths, len(cells[own]))
        labels = np.array([label_of.get(cell, 0) for cell in cells[own]], np.int64)
        has_label = np.array([cell in label_of for cell in cells[own]])
        for word in set(words[own]):
            if (name := SPLIT_NAMES.get(str(word))) is None or name in splits:
                raise InputError(
                    source, f"has an unknown or repeated split, {word!r}; use train, validation or test, each once"
                )
            keep = np.array([other == word for other in words[own]])
            if has_label[keep].any() and not has_label[keep].all():
                raise InputError(source, f"row {np.argmax(keep & ~has_label) + 1} has no label; fill it in or drop it")
            part = Split(whole.count, whole.shape, whole.dtype, whole.chunks, labels if has_label[keep].any() else None)
            splits[name] = part if keep.all() else part.where(keep)
    return notes.dataset(source, splits, classes)


def _schema(dataset: Dataset) -> pa.Schema:
    fields, features = {"image": _IMAGE}, dict[str, object](image={"_type": "Image"})
    if dataset.classes:
        fields["label"] = pa.int64()
        if min(dataset.classes) >= 0 and max(dataset.classes) < _MOST_NAMED_LABELS:
            names = [dataset.classes.get(label, str(label)) for label in range(max(dataset.classes) + 1)]
            if len(set(names)) == len(names):
                features["label"] = {"names": names, "_type": "ClassLabel"}
    if len(dataset.splits) > 1:
        fields["split"] = pa.string()
    hub = json.dumps({"info": {"features": features}})
    return pa.schema(fields, {b"huggingface": hub, _MANIFEST_KEY: manifest.dumps(dataset)})


# `pyarrow.array` imports pandas where it is installed, which takes longer than the conversion.


def _byte_strings(kind: pa.DataType, items: Sequence[bytes]) -> pa.Array:
    offsets = np.array([0, *accumulate(map(len, items))], np.int32)
    return pa.Array.from_buffers(kind, len(items), [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(items))])


def _batch(schema: pa.Schema, name: str, labels: Array | None, job: tuple[slice, Array]) -> pa.RecordBatch:
    rows, images = job
    count = len(images)
    parts = [_byte_strings(pa.binary(), image_codec.encode(images)), pa.nulls(count, pa.string())]
    columns = {
        "image": pa.StructArray.from_arrays(parts, fields=list(_IMAGE)),
        "label": pa.nulls(count, pa.int64()),
        "split": _byte_strings(pa.string(), [name.encode()] * count),
    }
    if labels is not None:
        columns["label"] = pa.Array.from_buffers(pa.int64(), count, [None, pa.py_buffer(labels[rows].tobytes())])
    return pa.RecordBatch.from_arrays([columns[field] for field in schema.names], schema=schema)


def write(dataset: Dataset, path: Path) -> None:
    """Several splits in one file are told apart by a column, `split`."""
    schema = _schema(dataset)
    with pq.ParquetWriter(path, schema, use_dictionary=["label", "split"]) as writer:
        for name, split in dataset.as_pictures().splits.items():
            for group in batched(in_threads(partial(_batch, schema, name, split.labels), split.rows_and_chunks()), 8):
                writer.write_table(pa.Table.from_batches(group))
