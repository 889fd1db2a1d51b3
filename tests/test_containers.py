import itertools
import tarfile
import tempfile
import zipfile
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from helpers import contents, dataset, files_in, images_of, labels_of, noise, put, put_idx
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from mnist_tools import Dataset, InputError, Split, convert, read_dataset, write_dataset

TARGETS = {
    **{name: {"to": name} for name in ("idx", "folders", "csv", "parquet", "webdataset")},
    **{f"x.{suffix}": {} for suffix in ("npz", "csv", "parquet", "zip", "tar.gz")},
    "flat.tar": {"layout": "flat", "image_format": "bmp"},
}
NAMES = ["cat", "Cat", "7", "07", "-3", "=1+1", "a,b", 'say "hi"', "é", " x", "a;=b", "1.0", "a/b", "'q", "x\ny"]


@st.composite
def datasets(draw):
    shape, dtype = draw(st.sampled_from([(3, 3), (2, 5), (9,), (1, 4, 4)])), draw(st.sampled_from(["u1", "i2", "f4"]))
    names = draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=4, unique=True))
    labels = draw(st.lists(st.integers(0, 6) | st.just(300), min_size=len(names), max_size=len(names), unique=True))
    splits = {}
    for name in draw(st.sets(st.sampled_from(["train", "validation", "test"]), min_size=1)):
        column = draw(st.lists(st.sampled_from(labels), min_size=1, max_size=5))
        images = noise(len(column), shape, draw(st.integers(0, 9))).astype(dtype)
        splits[name] = Split.of(images, None if name == "test" and draw(st.booleans()) else column)
    return Dataset(splits, dict(zip(labels, names, strict=True)))


@pytest.mark.parametrize(("first", "second"), list(itertools.product(TARGETS, repeat=2)))
@settings(max_examples=4)
@given(original=datasets())
def test_every_pair_round_trips(first, second, original):
    with tempfile.TemporaryDirectory() as folder:
        write_dataset(original, Path(folder, "a", first), **TARGETS[first])
        convert(Path(folder, "a", first), Path(folder, "b", second), **TARGETS[second])
        assert contents(read_dataset(Path(folder, "b", second))) == contents(original)


@pytest.mark.parametrize("value", [256, -1, 0.5, np.nan])
@pytest.mark.parametrize("name", ["folders", "x.parquet", "webdataset", "x.zip"])
def test_values_that_pictures_cannot_hold_are_refused(name, value):
    with pytest.raises(InputError, match="does not fit uint8"):
        write_dataset(dataset(np.full((1, 2, 2), value), [0]), name, **TARGETS[name])
    assert files_in(".") == {}


def test_wide_integers_are_never_wrapped_into_idx():
    with pytest.raises(InputError, match="does not fit int32"):
        write_dataset(dataset(np.full((1, 2, 2), 2**40), [0]), "out", to="idx")


@pytest.mark.parametrize("name", ["idx", "x.npz", "x.csv"])
def test_fractions_survive_exactly(name):
    images = np.random.default_rng(0).normal(size=(3, 4, 4)).astype(np.float32)
    write_dataset(dataset(images, [0, 1, 2]), name, **TARGETS[name])
    assert np.array_equal(images_of(name), images)


def test_npz_as_others_save_it():
    images = noise(3)
    np.savez_compressed("a.npz", X_train=np.asfortranarray(images), y_train=np.eye(3)[[2, 0, 1]])
    np.savez("b.npz", images=images.astype(">i2"), labels=["c", "a", "b"])
    for source in ("a.npz", "b.npz"):
        assert (labels_of(source), images_of(source).tolist()) == ([2, 0, 1], images.tolist())


def test_a_pickle_in_an_npz_is_not_loaded(refused):
    np.savez("x.npz", x_train=np.array([{}], object))
    refused(["inspect", "x.npz"], "x.npz", "pickles are never loaded")


def png(image):
    Image.fromarray(image).save(buffer := BytesIO(), "PNG")
    return buffer.getvalue()


def put_tar(path, members):
    with tarfile.open(path, "w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, BytesIO(content))


def put_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize(("path", "pack"), [("x.zip", put_zip), ("x.tar", put_tar)])
class TestArchives:
    def test_a_wrapping_folder_and_clutter(self, path, pack):
        pack(path, {"set/3/a.png": png(noise(1)[0]), "set/7/b.png": png(noise(1)[0]), "__MACOSX/set/._a.png": b"x"})
        assert labels_of(path) == [3, 7]

    def test_the_same_result_as_the_unpacked_folder(self, path, pack):
        names = ["test/7/b.png", "train/7/deep/er/a.PNG", "train/7/10.png", "train/7/9.png", "train/x y/no extension"]
        members = {name: png(image) for name, image in zip(names, noise(5), strict=True)} | {"train/7/a.txt": b"notes"}
        pack(path, members)
        for name, content in members.items():
            put(f"unpacked/{name}", content)
        assert contents(read_dataset(path)) == contents(read_dataset("unpacked"))
        assert labels_of(path) == [7, 7, 7, 8]
        assert read_dataset(path).remarks == [f"{Path(path, 'train/7/a.txt')}: skipped, not a picture"]

    def test_classes_that_differ_by_case_or_that_windows_reserves(self, path, pack):
        pack(path, {f"{name}/1.png": png(noise(1)[0]) for name in ("A", "a", "con", "why?")})
        assert read_dataset(path).classes == {0: "A", 1: "a", 2: "con", 3: "why?"}

    def test_a_picture_larger_than_a_small_member(self, path, pack):
        pack(path, {"0/a.png": png(noise(1, (1100, 1000))[0])})
        assert np.array_equal(images_of(path), noise(1, (1100, 1000)))

    @pytest.mark.parametrize("name", ["0/a.png", "0/a.txt"])
    def test_two_members_of_one_name_are_refused(self, refused, path, pack, name):
        pack(path, {name: png(noise(1)[0]), f"./{name}": png(noise(1, seed=1)[0])})
        refused(["inspect", path], path, "clash", name)

    def test_idx_files_inside(self, path, pack):
        pack(path, files_in(put_idx("idx", noise(2), [4, 2])))
        assert labels_of(path) == [4, 2]

    @pytest.mark.parametrize("name", ["../0/a.png", "/tmp/0/a.png", "0\\..\\..\\a.png", "C:/0/a.png"])
    def test_members_cannot_leave(self, refused, path, pack, name):
        pack(path, {name: png(noise(1)[0])})
        refused(["export-images", path, "out"], path, "outside")

    def test_errors_name_the_member(self, refused, path, pack):
        pack(path, {"0/a.png": b"no picture"})
        refused(["inspect", path], path, "a.png")

    def test_one_cut_short_is_refused(self, refused, path, pack):
        pack(path, {f"0/{at}.png": png(image) for at, image in enumerate(noise(4))})
        put(path, Path(path).read_bytes()[:3072])
        refused(["inspect", path], path, "cut short")


@pytest.mark.parametrize("suffix", ["tar", "tar.gz", "tgz", "tar.xz", "tar.bz2"])
def test_tarfile_reads_our_archives(suffix):
    data = dataset(noise(3), [0, 1, 0], {0: "é" * 70, 1: "short"})
    write_dataset(data, f"x.{suffix}")
    write_dataset(data, "plain", to="folders")
    with tarfile.open(f"x.{suffix}", f"r:{suffix.replace('tgz', 'tar.gz')[4:]}") as archive:
        assert {member.name: archive.extractfile(member).read() for member in archive} == files_in("plain")
    assert contents(read_dataset(f"x.{suffix}")) == contents(data)


def test_bombs_are_refused(refused):
    put_zip("x.zip", {"0/a.png": bytes(2**26 + 1)})
    refused(["inspect", "x.zip"], "x.zip", "limit")
    np.savez_compressed("x.npz", x=np.zeros((90_000, 28, 28), np.uint8))
    refused(["inspect", "x.npz"], "x.npz", "limit")


@pytest.mark.parametrize("name", ["x.npz", "x.parquet", "x.zip", "x.tar", "x.csv"])
def test_garbage_is_refused(refused, name):
    put(name, noise(1).tobytes())
    refused(["inspect", name], name)


def test_an_unknown_extension_asks_for_the_container(refused, small_mnist):
    refused(["convert", small_mnist, "x.h5"], "x.h5", "--to")
