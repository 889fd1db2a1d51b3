import gzip
import lzma
import struct
from pathlib import Path

import numpy as np
import pytest
from helpers import IDX_NAMES, TYPE_CODES, dataset, files_in, idx_bytes, images_of, labels_of, noise, put, put_idx
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mnist_tools import InputError, convert, export_images, import_images, read_dataset, write_dataset

IMAGES, LABELS = IDX_NAMES[:2]


def test_bytes_are_as_specified():
    write_dataset(dataset(np.array([[[1, -2]]], np.int16), [7]), "out", to="idx")
    assert files_in("out") == {
        IMAGES: bytes.fromhex("00000b03 00000001 00000001 00000002 0001 fffe"),
        LABELS: bytes.fromhex("00000801 00000001 07"),
    }
    assert images_of("out").tolist() == [[[1, -2]]]


@pytest.mark.parametrize("dtype", TYPE_CODES)
@pytest.mark.parametrize("shape", [(), (5,), (2, 3), (2, 1, 3, 2)])
@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress])
def test_every_type_rank_and_compression(dtype, shape, pack):
    values = (noise(3, shape) // 2).astype(dtype)
    put("things.idx", pack(idx_bytes(values)))
    convert("things.idx", "out", to="idx")
    assert list(files_in("out").values()) == [idx_bytes(values)]


@pytest.mark.parametrize(
    ("pattern", "pack"),
    [
        ("t10k-{}.idx{}-ubyte", bytes),
        ("t10k-{0}-idx{1}-ubyte/t10k-{0}-idx{1}-ubyte", bytes),
        ("MNIST/raw/t10k-{}-idx{}-ubyte", bytes),
        ("t10k-{}-idx{}-ubyte", gzip.compress),
        ("t10k-{}-idx{}-ubyte.gz", bytes),
        ("t10k-{}-idx{}-ubyte (1).gz", gzip.compress),
    ],
)
def test_names_as_people_have_them(pattern, pack):
    images = put("data/" + pattern.format("images", 3), pack(idx_bytes(noise(2))))
    labels = put("data/" + pattern.format("labels", 1), pack(idx_bytes(np.uint8([4, 2]))))
    for source in ("data", images, labels):
        assert labels_of(source, "test") == [4, 2]


def test_raw_and_gzip_copies_count_once():
    put_idx("data", noise(2), [1, 2])
    put_idx("data", noise(2), [1, 2], gz=True)
    assert labels_of("data") == [1, 2]


WHOLE = idx_bytes(noise(3))


@pytest.mark.parametrize(
    ("images", "labels", "words"),
    [
        (WHOLE[:-1], [1, 2, 3], [IMAGES, "truncated", "2,352", "2,351"]),
        (gzip.compress(WHOLE)[:-30], [1, 2, 3], [IMAGES, "truncated"]),
        (gzip.compress(WHOLE[:-5]), [1, 2, 3], [IMAGES, "truncated"]),
        (WHOLE[:9], [1, 2, 3], [IMAGES, "header"]),
        (b"", [1, 2, 3], [IMAGES, "header"]),
        (WHOLE + b"x", [1, 2, 3], [IMAGES, "holds more"]),
        (b"\1\2\3\4" + WHOLE[4:], [1, 2, 3], [IMAGES, "magic number 0x01020304"]),
        (b"<!DOCTYPE html><html>404", [1, 2, 3], [IMAGES, "web page", "download it again"]),
        (struct.pack(">4I", 0x803, 2**31, 28, 28), [1], [IMAGES, "2,147,483,648", "holds 0"]),
        (gzip.compress(struct.pack(">4I", 0x803, 10**6, 28, 28) + bytes(10**6)), [1], [IMAGES, "limit"]),
        (WHOLE, [1, 2], [LABELS, "2 labels", "3 images"]),
        (idx_bytes(np.uint8([1, 2, 3])), noise(3), [IMAGES, "swapped"]),
    ],
    ids=range(12),
)
def test_bad_files_are_refused_and_leave_nothing(refused, images, labels, words):
    put(f"data/{IMAGES}", images)
    put(f"data/{LABELS}", idx_bytes(np.asarray(labels, np.uint8)))
    refused(["export-images", "data", "out"], *words)
    assert [path.name for path in Path().iterdir()] == ["data"]


def test_an_empty_data_folder_says_how_to_fill_it(refused):
    refused(["export-images"], "data", "mnist-tools download")
    put("data/README.md", "Datasets land here.")
    refused(["export-images"], "data", "mnist-tools download")
    refused(["train", "--from-idx", "data"], "data", "mnist-tools download")


@given(st.integers(0, 19), st.binary(max_size=4), st.integers(0, 40), st.sampled_from([bytes, gzip.compress]))
def test_any_damage_is_read_or_refused(at, patch, length, pack):
    whole = idx_bytes(noise(2, (3, 3)))
    damaged = (whole[:at] + patch + whole[at + len(patch) :])[:length]
    try:
        images = images_of(put("fuzz.idx", pack(damaged)))
    except InputError as error:
        assert "fuzz.idx" in str(error)
    else:
        assert idx_bytes(images) == damaged


def test_more_than_256_classes():
    write_dataset(dataset(noise(300, (2, 2)), range(300)), "folders", to="folders")
    import_images("folders", "idx")
    assert labels_of("idx") == list(range(300))


def test_emnist_comes_out_upright_and_goes_back_unchanged():
    upright = noise(2)
    source = put_idx("emnist", upright.swapaxes(1, 2), [26, 1], "emnist-letters-test")
    export_images(source, "out")
    assert np.array_equal(Image.open("out/test/Z/Z_1.png"), upright[0])
    import_images("out", "back")
    assert files_in(source).items() <= files_in("back").items()


def test_emnist_cases_do_not_collide():
    put_idx("emnist", noise(2), [10, 36], "emnist-balanced-train")
    put("emnist/emnist-balanced-mapping.txt", "10 65\r\n36 97 extra\r\n\r\n")
    export_images("emnist", "out")
    assert len({path.name.lower() for path in Path("out/train").iterdir()}) == 2
    Path("out/mnist-tools.json").unlink()
    assert list(read_dataset("out").classes.values()) == ["A", "a"]


def test_one_set_is_chosen_from_several(refused):
    put_idx("gzip", noise(1), [1], "emnist-letters-train")
    put_idx("gzip", noise(1), [7], "emnist-digits-train")
    refused(["inspect", "gzip"], "several", "emnist-digits")
    assert labels_of("gzip/emnist-digits") == [7]


@pytest.mark.parametrize("name", ["folders", "x.npz", "x.csv", "x.parquet", "x.zip"])
def test_qmnist_keeps_all_eight_label_columns(name):
    put("q/qmnist-test-images-idx3-ubyte", idx_bytes(noise(3)))
    put(
        "q/qmnist-test-labels-idx2-int",
        idx_bytes(np.int32([[7, 4, 2578, 69, 37, 279260, 0, 0]] * 3) + np.int32([[0], [1], [2]])),
    )
    convert("q", name, to=None if "." in name else name)
    assert labels_of(name, "test") == [7, 8, 9]
    convert(name, "back", to="idx")
    assert files_in("back") == files_in("q")
