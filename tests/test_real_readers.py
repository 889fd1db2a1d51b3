"""What we write, opened by the libraries that people use; and what they write, opened by us."""

import glob
from pathlib import Path

import datasets
import idx2numpy
import numpy as np
import pytest
import torchvision
import webdataset
from helpers import dataset, digits, images_of, labels_of, put
from PIL import Image

from mnist_tools import convert, import_images, read_dataset, write_dataset

IMAGES, LABELS = digits(10, "test")


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)


def assert_same_in_any_order(pairs):
    found = sorted((int(label), np.asarray(image.convert("L")).tobytes()) for image, label in pairs)
    assert found == sorted((label, image.tobytes()) for image, label in zip(IMAGES, LABELS, strict=True))


def test_torchvision_mnist_and_idx2numpy(exported):
    import_images(exported, "root", torchvision=True)
    assert_same_in_any_order(torchvision.datasets.MNIST("root", train=False))
    assert np.array_equal(idx2numpy.convert_from_file("root/MNIST/raw/t10k-images-idx3-ubyte"), IMAGES)


def test_torchvision_mnist_takes_a_folder_of_letters_with_no_test_split():
    put("letters/A/1.png", IMAGES[0])
    put("letters/B/1.png", IMAGES[1])
    import_images("letters", "root", torchvision=True)
    assert torchvision.datasets.MNIST("root").targets.tolist() == [0, 1]
    assert list(read_dataset("root").splits) == ["train"]


def test_torchvision_image_folder(exported):
    assert_same_in_any_order(torchvision.datasets.ImageFolder(exported / "test"))


def test_datasets_imagefolder(exported):
    rows = datasets.load_dataset("imagefolder", data_dir=str(exported), cache_dir="cache")["test"]
    assert_same_in_any_order((row["image"], row["label"]) for row in rows)


def test_datasets_parquet(small_mnist):
    convert(small_mnist, "hub", to="parquet")
    rows = datasets.load_dataset("parquet", data_dir=str(Path("hub").resolve()), cache_dir="cache")["test"]
    assert rows.features["label"].names == list("0123456789")
    assert_same_in_any_order((row["image"], row["label"]) for row in rows)


@pytest.mark.parametrize(("names", "labels"), [(["dog", "cat"], [1, 0]), (["3", "7"], [7, 3])])
def test_parquet_that_datasets_wrote(names, labels):
    features = datasets.Features(image=datasets.Image(), label=datasets.ClassLabel(names=names))
    columns = {"image": [Image.fromarray(image) for image in IMAGES[:2]], "label": [1, 0]}
    datasets.Dataset.from_dict(columns, features).to_parquet("hub/mnist/test-00000-of-00001.parquet")
    assert labels_of("hub", "test") == labels
    assert list(read_dataset("hub").classes.values()) == names
    assert np.array_equal(images_of("hub", "test"), IMAGES[:2])


def test_webdataset(monkeypatch):
    monkeypatch.setattr("mnist_tools.formats.webdataset.SHARD_SIZE", 30)
    write_dataset(dataset(IMAGES, LABELS), "shards", to="webdataset")
    shards = sorted(glob.glob("shards/*.tar"))
    assert len(shards) == 4
    assert_same_in_any_order(webdataset.WebDataset(shards, shardshuffle=False).decode("pil").to_tuple("png", "cls"))


def test_shards_that_webdataset_wrote():
    with webdataset.TarWriter("shard.tar") as writer:
        for at in range(3):
            writer.write({"__key__": f"s{at}", "png": Image.fromarray(IMAGES[at]), "cls": int(LABELS[at])})
    assert labels_of("shard.tar") == LABELS[:3].tolist()


def test_keras_npz(small_mnist):
    convert(small_mnist, "mnist.npz")
    with np.load("mnist.npz") as arrays:
        assert sorted(arrays) == ["x_test", "x_train", "y_test", "y_train"]
        assert np.array_equal(arrays["x_test"], IMAGES)
        assert arrays["y_test"].dtype == np.uint8
