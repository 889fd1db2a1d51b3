import gzip
import json
import shutil
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from helpers import IDX_NAMES, dataset, digits, files_in, images_of, labels_of, noise, put, put_idx
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mnist_tools import InputError, export_images, import_images, read_dataset, write_dataset
from mnist_tools.classes import class_of_folder, folder_names, in_natural_order, natural_order

DIGIT = digits(1)[0][0]


@pytest.mark.parametrize("layout", ["folders", "flat"])
@pytest.mark.parametrize("image_format", ["png", "bmp", "pgm", "tiff", "webp"])
def test_export_then_import_gives_the_same_bytes(cli, small_mnist, layout, image_format):
    cli("export-images", small_mnist, "out", "--layout", layout, "--format", image_format)
    first = Path("out/train", "5" if layout == "folders" else "", f"5_1.{image_format}")
    assert np.array_equal(Image.open(first).convert("L"), DIGIT)
    cli("import-images", "out", "back")
    assert files_in("back") == {name: gzip.decompress((small_mnist / f"{name}.gz").read_bytes()) for name in IDX_NAMES}


def test_gzip_split_and_per_class(cli, small_mnist):
    cli("export-images", small_mnist, "out", "--split", "test", "--per-class", 2)
    cli("import-images", "out", "back", "--gzip")
    assert set(files_in("back")) == {f"{name}.gz" for name in IDX_NAMES[2:]}
    assert np.array_equal(images_of("back", "test"), digits(2, "test")[0])


def test_the_folders_are_the_truth():
    images = noise(5)
    export_images(put_idx("idx", images[:4], [5, 3, 5, 3]), "out")
    Path("out/train/5/5_1.png").rename("out/train/3/5_1.png")
    Path("out/train/3/3_1.png").unlink()
    put("out/train/8/mine.png", images[4])
    assert labels_of("out") == [3, 5, 3, 8]
    assert np.array_equal(images_of("out"), images[[0, 2, 3, 4]])


def test_one_split_of_an_export_keeps_its_name_and_order(exported):
    assert labels_of(exported / "test", "test") == digits(10, "test")[1].tolist()


@pytest.mark.parametrize(
    ("paths", "labels", "names"),
    [
        (["1/a", "2/a", "10/a"], [1, 2, 10], "1 2 10"),
        (["3/a", "7/a"], [3, 7], "3 7"),
        (["00/a", "09/a"], [0, 9], "00 09"),
        (["dog/a", "cat/a"], [0, 1], "cat dog"),
        (["7/a", "é ü/b c"], [7, 8], "7 é ü"),
        (["7_12", "3_a"], [3, 7], "3 7"),
        (["cat_1", "dog_1"], [0, 1], "cat dog"),
        (["set/training/4/a", "set/training/4/deeper/b"], [4, 4], "4"),
    ],
)
def test_labels_of_a_folder_that_we_never_wrote(paths, labels, names):
    for path in paths:
        put(f"in/{path}.png", DIGIT)
    import_images("in", "idx")
    assert labels_of("idx") == labels
    assert " ".join(read_dataset("idx").classes.values()) == names


def test_camera_names_are_no_labels():
    for name in ("IMG_1", "IMG_2", "20260101_0930"):
        put(f"in/{name}.png", DIGIT)
    assert read_dataset("in").splits["train"].labels is None


def test_a_class_missing_from_one_split_or_empty_shifts_nothing():
    for path in ("train/a/1", "train/c/1", "test/c/1"):
        put(f"in/{path}.png", DIGIT)
    Path("in/train/b").mkdir()
    assert (labels_of("in"), labels_of("in", "test")) == ([0, 2], [2])
    assert "empty class folder" in read_dataset("in").remarks[0]


def test_labels_past_nine_name_their_folders():
    export_images(put_idx("idx", noise(2), [10, 26]), "out")
    assert sorted(path.name for path in Path("out/train").iterdir()) == ["10", "26"]


def test_clutter_is_ignored_and_other_files_are_reported():
    put("in/0/a.png", DIGIT)
    for name in (".DS_Store", "0/._a.png", "0/Thumbs.db", ".ipynb_checkpoints/b.png", "__MACOSX/0/a.png"):
        put(f"in/{name}", b"junk")
    assert (labels_of("in"), read_dataset("in").remarks) == ([0], ())
    put("in/0/notes.txt", "hello")
    put("in/stray.png", DIGIT)
    assert [Path(remark.split(":")[0]).name for remark in read_dataset("in").remarks] == ["notes.txt", "stray.png"]


def with_alpha(shade):
    return Image.fromarray(np.dstack([np.full_like(DIGIT, shade)] * 3 + [DIGIT]))


@pytest.mark.parametrize(
    ("name", "image", "saved_as"),
    [
        ("a.PNG", Image.fromarray(DIGIT), "PNG"),
        ("a.jpg", Image.fromarray(DIGIT), "PNG"),
        ("no extension", Image.fromarray(DIGIT), "BMP"),
        ("rgb.png", Image.fromarray(DIGIT).convert("RGB"), "PNG"),
        ("rgb.bmp", Image.fromarray(DIGIT).convert("RGB"), "BMP"),
        ("opaque.png", Image.fromarray(DIGIT).convert("RGBA"), "PNG"),
        ("palette.png", Image.fromarray(DIGIT).convert("P"), "PNG"),
        ("deep.png", Image.fromarray(DIGIT.astype(np.uint16) * 257), "PNG"),
        ("black ink.png", with_alpha(0), "PNG"),
        ("white ink.png", with_alpha(255), "PNG"),
        ("keyed.png", Image.fromarray(np.dstack([DIGIT, np.uint8(DIGIT > 0) * 255])), "PNG"),
    ],
)
def test_ordinary_files_equal_clean_ones(name, image, saved_as):
    image.save(buffer := BytesIO(), saved_as)
    put(f"in/0/{name}", buffer.getvalue())
    put("in/0/clean.png", DIGIT)
    assert np.array_equal(images_of("in"), [DIGIT, DIGIT])


def test_one_bit_and_jpeg():
    put("in/0/a.png", Image.fromarray(DIGIT > 127))
    put("in/0/b.jpg", DIGIT)
    put("in/0/c.jpg", Image.fromarray(DIGIT).convert("RGB"))
    bits, *jpegs = images_of("in")
    assert np.array_equal(bits, (DIGIT > 127) * 255)
    assert np.abs(np.int32(jpegs) - DIGIT).mean() < 5


def test_filtered_pngs_decode_together_as_they_do_alone():
    images = np.concatenate([noise(3), noise(3).cumsum(1, np.uint8), digits(1)[0]])
    for at, image in enumerate(images):
        put(f"in/0/{at}.png", image)
    assert np.array_equal(images_of("in"), images)


def test_png_chunks_are_skipped_only_where_they_change_nothing():
    turned, exif = Image.fromarray(np.rot90(DIGIT)), Image.Exif()
    exif[0x0112] = 6
    put("in/0/a.png", DIGIT)
    Image.fromarray(DIGIT).save("in/0/b.png", dpi=(72, 72))
    turned.save("in/0/c.png", exif=exif)
    assert np.array_equal(images_of("in"), [DIGIT] * 3)


def test_bad_folders_are_refused(refused):
    Path("in").mkdir()
    refused(["import-images", "in", "out"], "in", "empty")
    for name in "abc":
        put(f"in/0/{name}.png", DIGIT)
    put("in/0/0.png", noise(1, (30, 40))[0])
    refused(["import-images", "in", "out"], "0.png", "40x30", "28x28", "ingest-photos")
    put("in/0/0.png", Path("in/0/a.png").read_bytes()[:90])
    refused(["import-images", "in", "out"], "0.png", "damaged")
    put("in/0/0.png", b"")
    refused(["import-images", "in", "out"], "0.png", "not a readable picture")
    assert not Path("out").exists()


@pytest.mark.parametrize("layout", ["folders", "flat"])
def test_class_names_stay_inside_the_output(layout):
    names = ["../up", "/root", "..", "a\\b", "CON", "x.", "unlabelled", "A", "a", "a.case2", "%41", ".git", "a_1"]
    write_dataset(
        dataset(noise(len(names)), range(len(names)), dict(enumerate(names))), "d/out", to="folders", layout=layout
    )
    assert all(path.startswith("d/out/") for path in files_in("."))
    assert list(read_dataset("d/out").classes.values()) == names
    assert labels_of("d/out") == list(range(len(names)))


@given(st.lists(st.text("aA.%4/ case2", min_size=1, max_size=8), unique=True))
def test_folder_names_are_distinct_and_reversible(names):
    folders = folder_names(names)
    assert len({folder.casefold() for folder in folders.values()}) == len(names)
    assert [class_of_folder(folders[name]) for name in names] == names


MANIFEST_V1 = {
    "version": 1,
    "classes": {"4": "cat", "9": "dog"},
    "splits": {"train": {"dtype": "uint8", "shape": [28, 28], "details": None, "order": [9, 4]}},
    "idx_prefix": "",
    "label_type": "uint8",
}
ANY_JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=4) | st.sampled_from(["int8", "object", "../"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["4", "x", "train"]), inner),
    max_leaves=5,
)


def put_pets(manifest):
    put("in/train/cat/cat_1.png", DIGIT)
    put("in/train/dog/dog_1.png", DIGIT)
    put("in/mnist-tools.json", json.dumps(manifest))


def test_a_version_1_manifest_opens_and_a_later_one_is_refused():
    put_pets(MANIFEST_V1)
    assert labels_of("in") == [9, 4]
    put_pets(MANIFEST_V1 | {"version": 2})
    with pytest.raises(InputError, match="upgrade"):
        read_dataset("in")


@pytest.mark.parametrize("key", [*MANIFEST_V1, *MANIFEST_V1["splits"]["train"]])
@given(value=ANY_JSON)
def test_any_manifest_is_read_or_refused(key, value):
    inner = {"splits": {"train": MANIFEST_V1["splits"]["train"] | {key: value}}}
    put_pets(MANIFEST_V1 | ({key: value} if key in MANIFEST_V1 else inner))
    shutil.rmtree("out", ignore_errors=True)
    try:
        assert import_images("in", "out").counts == {"train": 2}
    except InputError as error:
        assert error.source.startswith("in")


@given(st.lists(st.from_regex(r"a?[0-9]{1,20}(_[0-9]{1,2})?\.png", fullmatch=True) | st.just("é.png"), max_size=4))
def test_the_quick_sort_of_names_is_the_natural_one(names):
    assert in_natural_order(names) == sorted(names, key=natural_order)


def test_names_that_differ_in_their_numbers_alone():
    assert in_natural_order(["2_10.png", "10_1.png", "2_009.png"]) == ["2_009.png", "2_10.png", "10_1.png"]
