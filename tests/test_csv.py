import csv
import gzip
from pathlib import Path

import numpy as np
import pytest
from helpers import dataset, digits, images_of, labels_of, noise, put

from mnist_tools import export_images, read_dataset, write_dataset

IMAGES, LABELS = digits(2)
HEADER = ["label", *(f"pixel{at}" for at in range(784))]
ROWS = [[label, *image.ravel().tolist()] for image, label in zip(IMAGES, LABELS, strict=True)]


def text(rows, mark=",", end="\n"):
    return "".join(mark.join(map(str, row)) + end for row in rows)


def label_last(rows):
    return [[*row[1:], row[0]] for row in rows]


def indexed(rows):
    return [[at, *row] for at, row in enumerate(rows)]


VARIANTS = {
    "kaggle": text([HEADER, *ROWS]),
    "no header": text(ROWS),
    "no last newline": text(ROWS)[:-1],
    "semicolons": text([HEADER, *ROWS], ";"),
    "tabs": text(ROWS, "\t"),
    "spaces after commas": text([HEADER, *ROWS], ", "),
    "bom": "\ufeff" + text([HEADER, *ROWS]),
    "bom and no header": "\ufeff" + text(ROWS),
    "crlf": text([HEADER, *ROWS], end="\r\n"),
    "cr": text([HEADER, *ROWS], end="\r"),
    "empty rows": text([[], HEADER, *ROWS[:3], [], [""] * 785, [" "], *ROWS[3:], []]),
    "title": text([["My digits, 2027"], [], HEADER, *ROWS]),
    "padded title": text([["My digits"] + [""] * 784, *ROWS]),
    "index": text([["", *HEADER], *indexed(ROWS)]),
    "index and no header": text(indexed(ROWS)),
    "numbered header": text([["", *range(785)], *indexed(ROWS)]),
    "label last": text(label_last([HEADER, *ROWS])),
    "label last and no header": text(label_last(ROWS)),
    "row and column titles": text([["Label", *(f"{r + 1}x{c + 1}" for r, c in np.ndindex(28, 28))], *ROWS]),
    "columns sorted as text": text(zip(*sorted(zip(HEADER, *ROWS, strict=True)), strict=True)),
    "a column of notes": text([[*HEADER, "notes"], *([*row, "ok"] for row in ROWS)]),
    "label under another title": text(label_last([["number", *HEADER[1:]], *ROWS])),
    "quoted": text([[f'"{cell}"' for cell in row] for row in [HEADER, *ROWS]]),
    "trailing comma": text([HEADER, *ROWS], end=",\n"),
    "savetxt": text([[f"{cell:.18e}" for cell in row] for row in ROWS]),
    "decimal commas": text([[f"{cell},0" for cell in row] for row in ROWS], ";"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_ordinary_files_equal_clean_ones(variant):
    put("x.csv", VARIANTS[variant])
    assert labels_of("x.csv") == LABELS.tolist()
    assert images_of("x.csv").dtype == np.uint8
    assert np.array_equal(images_of("x.csv"), IMAGES)


def test_one_split_is_written_in_kaggles_form():
    write_dataset(dataset(IMAGES, LABELS), "train.csv")
    assert Path("train.csv").read_bytes() == VARIANTS["kaggle"].encode()
    assert [path.name for path in Path().iterdir()] == ["train.csv"]


def test_gzipped():
    assert labels_of(put("mnist_test.csv.gz", gzip.compress(VARIANTS["kaggle"].encode())), "test") == LABELS.tolist()


def test_a_kaggle_folder_exports_and_gives_a_submission(cli, refused):
    put("kaggle/train.csv", VARIANTS["kaggle"])
    put("kaggle/test.csv", text(row[1:] for row in [HEADER, *ROWS]))
    put("kaggle/sample_submission.csv", "ImageId,Label\n1,0\n")
    export_images("kaggle", "out")
    assert read_dataset("out").splits["test"].labels is None
    assert np.array_equal(images_of("out", "test"), IMAGES)
    cli("detect", "kaggle/test.csv", "--csv", "submission.csv")
    assert Path("submission.csv").read_text() == text([["ImageId", "Label"], *enumerate(LABELS, 1)])
    cli("detect", "kaggle", "--csv", "from-folder.csv")
    assert Path("from-folder.csv").read_text() == Path("submission.csv").read_text()
    refused(["test", "--from-idx", "kaggle"], "kaggle", "test split", "--split train", "detect --csv")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (text([HEADER, *ROWS[:2], ROWS[2][:-1]]), ["line 4", "784 values"]),
        (text([HEADER, ROWS[0], [*ROWS[1][:-1], "oops"]]), ["line 3", "'oops'"]),
        (text([HEADER, ROWS[0], [*ROWS[1][:-1], ""]]), ["line 3", "column 785"]),
        (text([HEADER, ROWS[0], ["", *ROWS[1][1:]]]), ["image 2", "no label"]),
        (text([[0, *row[1:]] for row in ROWS]), ["ambiguous", "header"]),
        (text(row[:700] for row in ROWS), ["no square"]),
        (text([HEADER]), ["no row"]),
        ("", ["no images"]),
        (text(ROWS).encode("utf-16"), ["UTF-8"]),
    ],
    ids=range(9),
)
def test_bad_tables_are_refused(refused, content, words):
    refused(["inspect", put("x.csv", content)], "x.csv", *words)


def test_no_cell_runs_as_a_formula():
    names = ["=1+1", "+a", "-a", "@a", "\t=a", "a;=b", "a\n=b"]
    write_dataset(dataset(noise(7, (2, 2)), range(7), dict(enumerate(names))), "x.csv")
    for mark in ",;\t":
        rows = csv.reader(Path("x.csv").read_text().splitlines(), delimiter=mark)
        assert not any(cell.strip().startswith(tuple("=+-@")) for row in rows for cell in row)
    Path("x.csv.mnist-tools.json").unlink()
    assert set(read_dataset("x.csv").classes.values()) == set(names)
