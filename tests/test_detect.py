import struct
import threading
import zlib
from io import BytesIO
from pathlib import Path
from unittest.mock import Mock

import cv2
import numpy as np
import pillow_heif
import pytest
from helpers import digits, photo, put
from PIL import Image

import mnist_tools
from mnist_tools import detect
from mnist_tools.photos import bundled
from mnist_tools.photos.lines import reading_order
from mnist_tools.photos.normaliser import normalise
from mnist_tools.photos.photo import Photo
from mnist_tools.photos.reading import read_photo
from mnist_tools.synthetic.glyphs import distance_to, drawn_digit, stroke
from mnist_tools.synthetic.paper import RULINGS
from mnist_tools.synthetic.writing import written_page


def lines_in(path, **options):
    return detect(path, **options)[0].lines


@pytest.mark.parametrize("ruling", RULINGS)
def test_lines_on_any_ruling_and_none_on_a_blank_page(ruling):
    assert lines_in(photo("a.jpg", "0123/4567", ruling=ruling)) == ["0123", "4567"]
    assert lines_in(photo("b.jpg", "    /    ", ruling=ruling)) == []


@pytest.mark.parametrize("slope", [-0.25, 0.25])
def test_slanted_lines_are_followed(slope):
    assert lines_in(photo("a.jpg", "01234567/76543210", slope=slope)) == ["01234567", "76543210"]


def test_touching_digits_are_split():
    assert lines_in(photo("a.jpg", "3080", pitch=0.6)) == ["3080"]


def test_a_five_with_a_loose_top_is_one_digit():
    body = np.array([[110, 70], [105, 115], [140, 112], [158, 140], [140, 172], [100, 168]])
    lines = [np.linspace(a, b, 60) for a, b in [*zip(body, body[1:], strict=False), ((124, 70), (172, 64))]]  # noqa: RUF007
    assert lines_in(put("a.png", np.uint8(255 - 230 * stroke(distance_to(lines, (240, 270)), 5)))) == ["5"]


def test_a_page_of_a_hundred_small_digits():
    text = ["".join(map(str, np.random.default_rng(row).permutation(10))) for row in range(10)]
    page = written_page("/".join(text), size=36, pitch=1.5)
    found = lines_in(put("a.jpg", np.pad(page, ((900, 900), (700, 700), (0, 0)), mode="median")))
    assert list(map(len, found)) == [10] * 10
    assert sum(a == b for a, b in zip("".join(found), "".join(text), strict=True)) >= 98


@pytest.mark.parametrize("single", [True, False])
@pytest.mark.parametrize("frame", [(52, 50), (300, 200), (900, 1200)])
def test_from_filling_the_frame_to_tiny_in_it(frame, single):
    glyph = drawn_digit(np.random.default_rng(0), 3, 0.3) * 44 + np.array(frame[::-1]) / 2
    [reading] = detect(put("a.png", np.uint8(220 - 170 * stroke(distance_to([glyph], frame), 3.5))), single=single)
    assert reading.lines == ["3"]
    assert reading.digits[0].box == pytest.approx([*glyph.min(0) - 2, *np.ptp(glyph, axis=0) + 4], abs=4)


def test_light_on_dark_and_transparent_drawings():
    ink = np.uint8(
        255 * stroke(distance_to([drawn_digit(np.random.default_rng(1), 6, 0.3) * 120 + 100], (200, 200)), 7)
    )
    black = np.zeros_like(ink)
    assert lines_in(put("chalk.png", ink // 2 + 40)) == ["6"]
    assert lines_in(put("clear.png", np.dstack([black, black, black, ink]))) == ["6"]


@pytest.mark.parametrize("saved_as", ["JPEG", "MPO", "HEIF", "PNG", "TIFF"])
def test_orientation_is_honoured_whatever_the_name(saved_as):
    pillow_heif.register_heif_opener()
    upright = Image.fromarray(written_page("27", size=400))
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = upright.transpose(Image.Transpose.ROTATE_90)
    more = {"save_all": True, "append_images": [turned]} if saved_as == "MPO" else {}
    turned.save(buffer := BytesIO(), saved_as, exif=exif.tobytes(), **more)
    [reading], [wanted] = detect(put("a.jpg", buffer.getvalue())), detect(put("b.png", upright))
    assert reading.lines == ["27"]
    assert reading.digits[1].box == pytest.approx(wanted.digits[1].box, abs=20)


def test_the_normaliser_gives_mnist_style():
    [[digit]] = read_photo(Photo(written_page("4")), single=True)
    rows, columns = np.nonzero(digit.image)
    assert max(np.ptp(rows), np.ptp(columns)) == 19
    assert (np.indices((28, 28)) * digit.image).sum((1, 2)) / digit.image.sum() == pytest.approx([14, 14], abs=0.5)
    assert digit.image.max() == 255
    assert np.count_nonzero(normalise(np.ones((60, 2))).any(1)) == 20


@pytest.mark.parametrize("own", [False, True])
def test_test_and_detect_agree_on_a_28x28_image(own, model):
    image, model = digits(1, "test")[0][0], model if own else None
    [digit] = detect(put("in/7/a.png", image), model=model)[0].digits
    [prediction] = mnist_tools.test("in", model=model).samples
    assert (digit.label, digit.probability) == (prediction.predicted, prediction.probability)
    assert np.array_equal(read_photo(Photo("in/7/a.png"), single=False)[0][0].image, image)


def test_a_28x28_scan_is_normalised_for_the_model():
    assert lines_in(put("a.png", 255 - digits(1, "test")[0][0])) == ["7"]


def test_json_has_a_line_a_picture_and_a_bad_one_stops_nothing(cli):
    photo("a.jpg", "01/2")
    photo("blank.jpg", " ")
    put("broken.jpg", Path("a.jpg").read_bytes()[:1500])
    outcome = cli("detect", "--json", "broken.jpg", "./a.jpg", "blank.jpg", "gone.jpg", "--explain", "why", status=1)
    broken, good, blank, gone = outcome.json()
    assert (list(broken), list(gone)) == (["file", "error"], ["file", "error"])
    assert (good["file"], good["lines"]) == ("./a.jpg", ["01", "2"])
    assert list(good["digits"][0]) == ["label", "probability", "box"]
    assert blank == {"file": "blank.jpg", "lines": [], "digits": []}
    assert sorted(path.name for path in Path("why").glob("*.png")) == ["2-a.png", "3-blank.png"]


def test_predictions_as_csv_keep_names_as_text():
    detect(photo("=cmd.jpg", "42"), csv="out.csv")
    assert Path("out.csv").read_text().splitlines()[1].startswith("'=cmd.jpg,,42,0.")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [17_000, 100_000])
def test_too_many_pixels_are_refused_by_the_header(side):
    header = b"IHDR" + struct.pack(">2I2B3x", side, side, 8, 0)
    put("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + zlib.crc32(header).to_bytes(4) + b"\0\0\0\0IDAT")
    assert "limit of 256,000,000 pixels" in detect("a.png")[0].error


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (3000, 2), (27, 29)])
def test_odd_sizes_give_no_digits(shape):
    assert lines_in(put("a.png", np.full(shape, 200, np.uint8))) == []


def test_reading_order_of_a_column():
    assert reading_order([(0, 100, 20, 30), (4, 0, 20, 30), (2, 50, 20, 30)]) == [[1], [2], [0]]


def test_the_bundled_model_reads_the_mnist_sample():
    assert mnist_tools.test(mnist_tools.classifier.SAMPLE).accuracy >= 0.99


def test_no_opencv_network_sees_two_batch_sizes(monkeypatch):
    """On Windows, a batch that grows aborts the process."""
    read, networks = cv2.dnn.readNetFromONNX, []
    monkeypatch.setattr(
        cv2.dnn, "readNetFromONNX", lambda model: networks.append(Mock(wraps=read(model))) or networks[-1]
    )
    monkeypatch.setattr(bundled, "_per_thread", threading.local())
    images, labels = digits(5)
    for count in (0, 1, 8, 15, 16, 50, 3):
        assert bundled.BundledClassifier().probabilities(images[:count]).argmax(1).tolist() == labels[:count].tolist()
    sizes = [{len(call.args[0]) for call in network.setInput.call_args_list} for network in networks]
    assert sizes == [{2}, {32}]
