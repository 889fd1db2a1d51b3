from pathlib import Path

import numpy as np
from helpers import digits, noise, put, put_idx
from PIL import Image

from mnist_tools import inspect


def test_summary_of_a_clean_set(cli):
    put_idx("idx", *digits(2))
    [found] = cli("inspect", "idx", "--json", "--contact-sheet", "sheet.png").json()
    assert found["problems"] == {}
    assert found["splits"]["train"] == {
        "count": 20,
        "classes": dict.fromkeys("0123456789", 2),
        "sizes": {"28x28": 20},
        "dtype": "uint8",
        "minimum": 0,
        "maximum": 255,
    }
    assert Image.open("sheet.png").width > 20 * 28


def test_every_kind_of_problem_is_named(cli):
    images, labels = digits(3)
    for at, (image, label) in enumerate(zip(images, labels, strict=True)):
        put(f"in/train/{label}/{at}.png", image)
    put(f"in/test/{labels[0]}/leak.png", images[0])
    put(f"in/train/{(labels[1] + 1) % 10}/twice.png", images[1])
    put("in/train/1/blank.png", np.zeros((28, 28), np.uint8))
    put(f"in/train/{labels[2]}/inverted.png", 255 - images[2])
    put("in/train/1/large.png", np.pad(images[3], 2))
    put("in/train/1/broken.png", b"oops")
    problems = inspect("in").problems
    expected = {"split_leaks": "leak", "conflicting_labels": "twice", "blank": "blank", "inverted": "inverted"}
    expected |= {"mixed_sizes": "large", "unreadable": "broken"}
    for kind, name in expected.items():
        assert problems[kind].count == 1
        assert f"{name}.png" in problems[kind].examples[0]
    assert problems["duplicates"].count == 2
    assert f"{Path('in/train/1/twice.png')} is labelled 1 but reads as 0" in problems["doubted_labels"].examples
    assert "Images in two splits: 1" in cli("inspect", "in").out


def test_classes_that_are_no_digits_raise_no_doubts():
    images, labels = digits(5)
    assert inspect(put_idx("idx", images, (labels + 1) % 10)).problems == {}
    assert inspect(put_idx("other", noise(4, (5, 7)), [0, 1, 2, 3])).splits["train"].sizes == {"7x5": 4}
