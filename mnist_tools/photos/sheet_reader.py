"""Recognises a photo of a printed sheet, flattens it, and takes the writing out of its cells."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import cv2
import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.errors import InputError
from mnist_tools.photos import sheet_layout as geometry
from mnist_tools.photos.bundled import find_ink, sigmoid
from mnist_tools.photos.normaliser import normalise
from mnist_tools.photos.photo import Photo
from mnist_tools.photos.segmentation import cut_out
from mnist_tools.photos.sheet_layout import SheetLayout

_SEARCH_SIDE = 800
_SCALE = 6  # pixels a millimetre, at which a digit in a cell has the size that suits the ink network
_BORDER = 2  # millimetres round the grid, for strokes that leave it
_SMALLEST_MARK = 3  # millimetres
_FAINTEST_MARK = 0.06  # as a share of the paper's lightness
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)


@dataclass(frozen=True)
class Cell:
    number: int
    label: str
    crop: Array
    """uint8 RGB."""
    image: Array
    """uint8 28x28."""


def _markers(photo: Photo, side: float) -> dict[int, Array]:
    """The corners of each of our markers, in the upright picture's pixels."""
    picture, _ = photo.view(min(1, side / photo.side))
    settings = cv2.aruco.DetectorParameters()
    settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    detector = cv2.aruco.ArucoDetector(geometry.marker_dictionary(), settings)
    corners, ids, _ = detector.detectMarkers(picture[..., 1].astype(np.uint8))
    step = np.array([photo.width / picture.shape[1], photo.height / picture.shape[0]])
    seen = zip([] if ids is None else map(int, ids.ravel()), corners, strict=True)
    return {marker: (square.reshape(4, 2) + 0.5) * step for marker, square in seen if marker in geometry.MARKER_CORNERS}


def _flatten(photo: Photo, to_photo: Array, corner: Array, size: Array, scale: float) -> Array:
    """A rectangle of the sheet, seen from straight above at `scale` pixels a millimetre."""
    seen = cv2.perspectiveTransform((corner + _SQUARE * size)[None].astype(np.float32), to_photo)[0]
    zoom = min(1, 1.2 * scale * np.sqrt(size.prod() / max(cv2.contourArea(seen), 1)))
    picture, shown = photo.view(zoom, (*seen.min(0), *seen.max(0)))
    seen = (seen - shown[:2]) * picture.shape[1::-1] / np.subtract(shown[2:], shown[:2]) - 0.5
    change = cv2.getPerspectiveTransform(seen.astype(np.float32), (_SQUARE * size * scale - 0.5).astype(np.float32))
    return cv2.warpPerspective(
        picture, change, np.rint(size * scale).astype(int).tolist(), borderMode=cv2.BORDER_REPLICATE
    )


def _read_code(photo: Photo, to_photo: Array) -> str:
    for scale in (8, 5, 12):
        size = np.full(2, geometry.CODE_SIDE + 10)
        flat = _flatten(photo, to_photo, np.subtract(geometry.CODE_CORNER, 5), size, scale)[..., 1].astype(np.uint8)
        for detector in (cv2.QRCodeDetectorAruco(), cv2.QRCodeDetector()):
            if code := detector.detectAndDecode(flat)[0]:
                return code
    return ""


def _without_lines(flat: Array, layout: SheetLayout) -> Array:
    """Even out the light and lift the box lines: whatever runs straight for longer than a cell is wide."""
    paper = cv2.blur(cv2.morphologyEx(flat, cv2.MORPH_CLOSE, np.ones((4 * _SCALE + 1,) * 2, np.uint8)), (9, 9))
    darkness = 1 - flat / np.maximum(paper, 1)
    run = int(1.3 * layout.cell * _SCALE) | 1
    lines = np.zeros_like(darkness)
    for along, across in (((1, run), (3, 1)), ((run, 1), (1, 3))):
        # Widened first, so that the lines of a page that is not quite flat still count as straight.
        widened = cv2.dilate(cv2.blur(darkness, across), np.ones(across, np.uint8))
        lines = np.maximum(lines, cv2.morphologyEx(widened, cv2.MORPH_OPEN, np.ones(along, np.uint8)))
    floor = float(np.median(darkness[::5, ::5]))
    return np.asarray(235 * (1 - np.where(lines > floor + 0.04, np.maximum(darkness - 1.5 * lines, floor), darkness)))


def _strokes_by_cell(ink: Array, darkness: Array, layout: SheetLayout) -> dict[int, list[Array]]:
    side, cells = layout.cell * _SCALE, defaultdict(list)
    count, labels, stats, _ = cv2.connectedComponentsWithStats((ink > 0.3).astype(np.uint8))
    for label in range(1, count):
        x, y, width, height, area = stats[label]
        points = np.argwhere(labels[y : y + height, x : x + width] == label)[:, ::-1] + (x, y)
        inside = (points - _BORDER * _SCALE) % side
        on_a_line = (np.minimum(inside, side - inside).min(1) < 1.2 * _SCALE).mean() > 0.8
        is_faint = np.percentile(darkness[points[:, 1], points[:, 0]], 80) < _FAINTEST_MARK
        if on_a_line or is_faint or area < _SCALE**2 / 3:
            continue
        column, row = np.clip((points - _BORDER * _SCALE) // side, 0, (layout.columns - 1, layout.rows - 1)).T
        numbers = row * layout.columns + column
        shares = np.bincount(numbers) / len(numbers)
        if shares.max() > 0.7:  # a tail over the line stays with its digit; two digits that touch are cut at the line
            cells[int(shares.argmax())].append(points)
        else:
            for number in np.flatnonzero(shares > 0.15).tolist():
                cells[number].append(points[numbers == number])
    return cells


def read_sheet(photo: Photo) -> list[Cell] | None:
    """The filled cells, or None if the photo shows no sheet."""
    markers = _markers(photo, _SEARCH_SIDE)
    if 0 < len(markers) < 4:
        markers |= _markers(photo, 2 * _SEARCH_SIDE)
    if len(markers) < 2:
        return None
    if len(markers) < 3:
        raise InputError(photo.source, "shows only part of a sheet; retake it with all four corner marks in view")
    printed = [geometry.MARKER_CORNERS[marker] + _SQUARE * geometry.MARKER_SIDE for marker in markers]
    to_photo, _ = cv2.findHomography(np.vstack(printed), np.vstack(list(markers.values())))
    if to_photo is None:
        return None
    layout = SheetLayout.from_code(_read_code(photo, to_photo), photo.source)

    size = np.array([layout.columns, layout.rows]) * layout.cell + 2 * _BORDER
    flat = _flatten(photo, to_photo, np.subtract(geometry.GRID_CORNER, _BORDER), size, _SCALE)
    clean = _without_lines(flat, layout)
    darkness = 1 - (clean / np.median(clean[::5, ::5], (0, 1))).min(2)
    # Plainly dark pixels count too: the network may take a class such as "+" for a piece of ruling.
    ink = np.maximum(sigmoid(find_ink(clean)[0]), np.clip((darkness - 0.25) / 0.15, 0, 1))
    cells, side = [], layout.cell * _SCALE
    for number, strokes in sorted(_strokes_by_cell(ink, darkness, layout).items()):
        largest = max(map(len, strokes))
        points = np.vstack([stroke for stroke in strokes if len(stroke) > 0.04 * largest])
        if max(np.ptp(stroke, axis=0).max() for stroke in strokes) >= _SMALLEST_MARK * _SCALE:
            row, column = divmod(number, layout.columns)
            crop = flat[row * side :, column * side :][: side + 2 * _BORDER * _SCALE, : side + 2 * _BORDER * _SCALE]
            cells.append(Cell(number, layout.label(row), crop.astype(np.uint8), normalise(cut_out(ink, points)[0])))
    return cells
