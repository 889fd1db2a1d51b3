import re
from pathlib import Path

import numpy as np
import pytest
from helpers import images_of, put
from PIL import Image, ImageDraw

import mnist_tools
from mnist_tools import ingest_photos
from mnist_tools.figures.printed_sheet import PIXELS_PER_MM, draw_sheet, on_page
from mnist_tools.photos.sheet_layout import GRID_CORNER, SheetLayout, paginate
from mnist_tools.synthetic.camera import photograph
from mnist_tools.synthetic.writing import write

[DIGIT_SHEET] = paginate("0123456789")
VERSION_1 = Path(__file__).with_name("stored") / "sheet-version-1.png"


def filled(page, cells, paper="a4", seed=0):
    """A half-size scan of the page with a digit in each (row, column)."""
    scene = np.asarray(page.reduce(2).convert("RGB"), np.float32) / 255
    (left, top), side = np.divide(on_page(paper, *GRID_CORNER), 2), 15 * PIXELS_PER_MM / 2
    rng = np.random.default_rng(seed)
    places = [
        (row % 10, *(rng.normal(0.5, 0.06, 2) + np.array([column, row])) * side + (left, top)) for row, column in cells
    ]
    write(rng, scene, places, 0.62 * side)
    return np.uint8(scene * 255)


@pytest.mark.parametrize(("degrees", "paper"), [(4, "a4"), (90, "letter"), (183, "a4"), (-50, "letter")])
def test_a_sheet_at_any_angle_files_its_digits(degrees, paper):
    cells = [(row, column) for row in range(10) for column in range(11) if column != row]
    page = filled(draw_sheet(DIGIT_SHEET, paper), cells, paper)
    put("IMG_1.jpg", photograph(np.random.default_rng(abs(degrees)), page, degrees=degrees, slant=0.07))
    assert ingest_photos("IMG_1.jpg", "out").added == dict.fromkeys("0123456789", 10)
    assert mnist_tools.test("out").accuracy >= 0.98
    # A box line left in would make a 1 as wide as it is high.
    ones = images_of("out")[10:20]
    assert ones.any(1).sum(1).max() < 17


def test_a_version_1_printout_is_read():
    put("a.jpg", photograph(np.random.default_rng(0), filled(Image.open(VERSION_1), [(0, 0), (9, 10)])))
    assert ingest_photos("a.jpg", "out").added == {"0": 1, "9": 1}


def test_any_classes_and_shapes():
    [layout] = paginate(["+", "Ω/2", "a", "A"])
    page = draw_sheet(layout, "a4")
    x, y = np.add(on_page("a4", *GRID_CORNER), 90)
    ImageDraw.Draw(page).line([(x - 50, y), (x + 50, y), (x, y), (x, y - 50), (x, y + 50)], 40, 8)
    put("a.jpg", photograph(np.random.default_rng(0), filled(page, [(3, 0), (6, 1), (11, 2)])))
    assert ingest_photos("a.jpg", "out").added == {"+": 1, "A": 1, "a": 1, "Ω/2": 1}


def test_an_empty_or_partial_sheet_is_reported():
    picture = photograph(np.random.default_rng(0), filled(draw_sheet(DIGIT_SHEET, "a4"), []))
    result = ingest_photos([put("empty.jpg", picture), put("half.jpg", picture[:900])], "out", label="1")
    assert [failure.cause.split(";")[0] for failure in result.failures] == [
        "found no writing",
        "shows only part of a sheet",
    ]


@pytest.mark.parametrize(("paper", "size"), [("a4", [595, 842]), ("letter", [612, 792])])
def test_the_pdf_has_the_papers_size_and_a_page_for_twelve_classes(cli, paper, size):
    cli("sheet", "a.pdf", "--paper", paper, "--classes", ",".join("ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
    boxes = re.findall(rb"MediaBox \[ 0 0 ([\d.]+) ([\d.]+)", Path("a.pdf").read_bytes())
    assert [[round(float(side)) for side in box] for box in boxes] == [size] * 3


def test_what_cannot_be_printed_or_read_is_refused(refused):
    refused(["sheet", "a.pdf", "--classes", "一,二"], "--font")
    with pytest.raises(mnist_tools.InputError, match="upgrade"):
        SheetLayout.from_code("mnist-tools/2/anything", "a.jpg")
