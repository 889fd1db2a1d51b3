"""Datasets as WebDataset shards: tar files in which `KEY.png` stands beside `KEY.cls`, its label."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import batched, chain, count, groupby, islice
from pathlib import Path

import numpy as np

from mnist_tools.classes import is_number
from mnist_tools.dataset import Dataset, Split, images_per_chunk, split_of_shard
from mnist_tools.errors import InputError
from mnist_tools.files import PICTURE_SUFFIXES
from mnist_tools.formats import archives, image_codec, manifest
from mnist_tools.formats.streams import Spool

SHARD_SIZE = 10_000


def has_samples(path: Path) -> bool:
    """Whether a tar file starts as a labelled shard does."""
    with (
        archives.blaming_archive(path),
        closing(archives.members(path, [])) as members,
    ):
        return any(name.endswith(".cls") for name, _ in islice(members, 8))


def _key(name: str) -> str:
    folder, slash, file = name.rpartition("/")
    return folder + slash + file.partition(".")[0]


def _samples(path: Path, remarks: list[str]) -> Iterator[tuple[str, bytes, int | None]]:
    unused = set()
    with archives.blaming_archive(path):
        for key, parts in groupby(archives.members(path, remarks), lambda member: _key(member[0])):
            picture, label = None, None
            for name, content in parts:
                if name.endswith(".cls"):
                    if not is_number(text := content.read(100).decode(errors="replace").strip()):
                        raise InputError(
                            f"{path}/{name}", f"holds {text!r}, which is not a whole number; store the label as one"
                        )
                    label = int(text)
                elif picture is None and name.lower().endswith(PICTURE_SUFFIXES):
                    picture = content.read()
                else:
                    unused.add(name.removeprefix(key))
            if picture is not None:
                yield f"{path}/{key}", picture, label
            elif label is not None:
                raise InputError(
                    f"{path}/{key}", "has a label but no picture next to it; pack the members in order of name"
                )
    remarks += [f"{path}: skipped the members that end in {ending}" for ending in sorted(unused)]


def _read_split(source: Path, shards: Sequence[Path], remarks: list[str]) -> Split:
    samples = chain.from_iterable(_samples(path, remarks) for path in shards)
    if (first := next(samples, None)) is None:
        raise InputError(shards[0], "holds no images; put KEY.png beside each KEY.cls")
    shape, spool = image_codec.shape_of(*first[:2]), Spool(source)
    labels: list[int | None] = []
    for batch in batched(chain([first], samples), images_per_chunk(shape, np.dtype(np.uint8))):
        names, contents, found = zip(*batch, strict=True)
        if odd := [name for name, _, label in batch if (label is None) != (first[2] is None)]:
            raise InputError(
                odd[0] if first[2] is not None else first[0], "has no .cls label, though others do; add it"
            )
        spool.add(image_codec.decode(contents, shape, names.__getitem__))
        labels += found
    return spool.split(None if first[2] is None else np.array(labels, np.int64))


def read(source: Path, files: Sequence[Path]) -> Dataset:
    shards = defaultdict(list)
    for path in files:
        shards[split_of_shard(source, path)].append(path)
    remarks: list[str] = []
    splits = {name: _read_split(source, paths, remarks) for name, paths in shards.items()}
    return manifest.load(files[0].parent / manifest.FILE_NAME).dataset(source, splits, None, *remarks)


def _members(split: Split) -> Iterator[list[archives.Member]]:
    for rows, chunk in split.rows_and_chunks():
        for at, content in enumerate(image_codec.encode(chunk), rows.start):
            label = [] if split.labels is None else [(f"{at:08}.cls", b"%d" % split.labels[at])]
            yield [(f"{at:08}.png", content), *label]


def write(dataset: Dataset, folder: Path) -> None:
    for name, split in dataset.as_pictures().splits.items():
        for number, shard in zip(count(), batched(_members(split), SHARD_SIZE)):
            archives.write_tar(chain.from_iterable(shard), folder / f"{name}-{number:06}.tar")
    (folder / manifest.FILE_NAME).write_bytes(manifest.dumps(dataset))
