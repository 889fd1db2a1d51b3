from pathlib import Path

import pytest
import torchvision
from helpers import files_in, labels_of, photo
from PIL import Image

import mnist_tools
from mnist_tools import ingest_photos
from mnist_tools.synthetic.writing import written_page


@pytest.mark.parametrize(
    ("path", "options", "label"),
    [
        ("in/7/a.jpg", {}, "7"),
        ("in/7_anything.jpg", {}, "7"),
        ("in/3/7_moved.jpg", {}, "3"),
        ("in/3/7_a.jpg", {"label": "seven"}, "seven"),
        ("in/B/a.jpg", {}, "B"),
    ],
)
def test_where_a_label_comes_from(path, options, label):
    photo(path, "7")
    assert ingest_photos("in", "out", single=True, **options).added == {label: 1}


def test_words_are_classes_only_side_by_side():
    photo("in/plus/a.jpg", "1")
    assert ingest_photos("in", "out").added == {}
    photo("in/ring/a.jpg", "0")
    assert ingest_photos("in", "out").added == {"plus": 1, "ring": 1}


@pytest.mark.parametrize(
    "name", ["20260101_0930.jpg", "IMG_7.jpg", "7.jpg", "2026/a.jpg", "photos/a.jpg", "12_01_27.jpg"]
)
def test_no_label_is_reported_and_stops_nothing(cli, name):
    outcome = cli("ingest-photos", photo(name, "7"), photo("4_a.jpg", "4"), "--out", "out", status=1)
    assert f"{Path(name)}: has no label" in outcome.err
    assert labels_of("out") == [4]


def test_a_page_takes_its_text_or_is_refused(cli):
    photo("page.jpg", "0123/4567")
    for wrong in ("0123/456", "012/34567"):
        assert "4+4 digits" in cli("ingest-photos", "page.jpg", "--text", wrong, "--out", "out", status=1).err
    assert not Path("out").exists()
    cli("ingest-photos", "page.jpg", "--text", "0123/4567", "--out", "out")
    assert mnist_tools.test("out").accuracy == 1
    assert mnist_tools.read_dataset("out").remarks == ()
    assert Path("out/contact-sheet-1.png").exists()
    assert torchvision.datasets.ImageFolder("out").classes == list("01234567")


def test_a_second_run_adds_and_changes_nothing():
    photo("in/7_a.jpg", "777")
    assert ingest_photos("in", "in/out").added == {"7": 3}
    Path("in/out/1").mkdir()
    moved = next(Path("in/out/7").iterdir())
    moved.rename(Path("in/out/1", moved.name))
    before = files_in("in/out")
    again = ingest_photos("in", "in/out")
    assert (again.added, again.already_there, files_in("in/out")) == ({}, 3, before)
    photo("in/7_b.jpg", "7")
    assert ingest_photos("in", "in/out").added == {"7": 1}
    assert before.items() < files_in("in/out").items()


def test_no_metadata_reaches_the_output():
    exif = Image.Exif()
    exif[0x010F] = "SecretMaker"
    exif.get_ifd(0x8825)[2] = (48.0, 51.0, 24.0)
    Image.fromarray(written_page("7")).save("7_a.jpg", exif=exif)
    ingest_photos("7_a.jpg", "out")
    assert [Image.open(path).info for path in Path("out").rglob("*.png")] == [{}, {}]


def test_blank_pictures_and_doubted_labels_are_named():
    result = ingest_photos([photo("1_blank.jpg", " "), photo("1_wrong.jpg", "8")], "out")
    assert [(failure.source, "no writing" in failure.cause) for failure in result.failures] == [("1_blank.jpg", True)]
    assert result.doubts[0].startswith("1_wrong.jpg: labelled 1 but reads as 8")


def test_a_label_cannot_leave_the_folder():
    ingest_photos(photo("a.jpg", "7"), "deep/out", label="../../x")
    assert all(path == "a.jpg" or path.startswith("deep/out/") for path in files_in("."))
    assert list(mnist_tools.read_dataset("deep/out").classes.values()) == ["../../x"]


def test_a_root_of_splits_is_not_mixed_into(refused, exported):
    refused(["ingest-photos", photo("7_a.jpg", "7"), "--out", exported], "train")
