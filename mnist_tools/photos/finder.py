"""Finds the digits in a photo: a survey at several scales, then a close look at the size that suits the network."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.photos.bundled import find_ink, sigmoid
from mnist_tools.photos.normaliser import normalise
from mnist_tools.photos.photo import Photo, Region
from mnist_tools.photos.segmentation import boxes_in, cut_out, distinct, overlaps, share_out

_SURVEY_SIDES = (80, 176, 384)
_FINE_SURVEY_SIDE = 960
_CLOSE_SIZE = 54
_LARGEST_CLOSE_SIDE = 2600
_HINT, _SURE = 0.12, 0.35  # scores: worth a close look, and a digit
_MOST_CLOSE_LOOKS = 12


@dataclass(frozen=True)
class Found:
    box: tuple[int, int, int, int]
    """Left, top, width and height in the upright picture."""
    ink: Array
    """The digit's own ink within the box, from 0 to 1."""
    image: Array
    """uint8 28x28."""
    score: float = 1


def _size(boxes: Array) -> Array:
    return np.asarray(boxes[..., 2:4].max(-1))


def _survey_at(photo: Photo, side: float) -> Array:
    picture, _ = photo.view(side / photo.side)
    boxes = boxes_in(find_ink(picture)[1], _HINT)
    boxes[:, :2] += 0.5
    boxes[:, :4] *= [photo.width / picture.shape[1], photo.height / picture.shape[0]] * 2
    return boxes


def _survey(photo: Photo) -> Array:
    sides = [side for side in _SURVEY_SIDES if side <= max(1.6 * photo.side, _SURVEY_SIDES[0])]
    boxes = distinct(np.vstack([_survey_at(photo, side) for side in sides]))
    sure = boxes[boxes[:, 4] > _SURE]
    too_small = not len(sure) or np.median(_size(sure)) * _SURVEY_SIDES[-1] / photo.side < 14
    if too_small and photo.side > 1.2 * _SURVEY_SIDES[-1]:
        boxes = distinct(np.vstack([boxes, _survey_at(photo, min(_FINE_SURVEY_SIDE, 1.3 * photo.side))]))
    return boxes


def _look_closely(photo: Photo, hints: Array, least_score: float, whole: bool = False) -> list[tuple[Array, Found]]:
    """The digits of about the hints' size around them. With `whole`, one digit that takes all the ink at the hint."""
    size = float(np.median(_size(hints)))
    margins = hints[:, 2:4] / 2 + 0.7 * size
    low, high = (hints[:, :2] - margins).min(0), (hints[:, :2] + margins).max(0)
    scale = min(_CLOSE_SIZE / size, _LARGEST_CLOSE_SIDE / np.sqrt((high - low).prod()))
    picture, shown = photo.view(scale, (*low, *high))
    logits, maps = find_ink(picture)
    ink, boxes = sigmoid(logits), distinct(boxes_in(maps, least_score))
    origin, step = _placement(picture, shown)
    placed = np.column_stack([(boxes[:, :2] + 0.5) * step + origin, boxes[:, 2:4] * step, boxes[:, 4]])
    if whole:
        at_hint = np.flatnonzero(overlaps(hints[0], placed) > 0.3)[:1]
        boxes, placed = boxes[at_hint], placed[at_hint]
    return [
        (box, found(ink, points, origin, step, box[4]))
        for box, points in zip(placed, share_out(ink, boxes), strict=True)
        if len(points) and (np.ptp(points, axis=0) * step).max() > 0.45 * _size(box)
    ]


def _placement(picture: Array, shown: Region) -> tuple[Array, Array]:
    origin = np.array(shown[:2])
    return origin, (shown[2:] - origin) / picture.shape[1::-1]


def found(ink: Array, points: Array, origin: Array, step: Array, score: float) -> Found:
    own, corner = cut_out(ink, points)
    start, end = np.rint(corner * step + origin), np.rint((corner + own.shape[::-1]) * step + origin)
    left, top, width, height = np.concatenate([start, np.maximum(end - start, 1)]).astype(int).tolist()
    return Found((left, top, width, height), own, normalise(own), float(score))


def _prominence(photo: Photo, boxes: Array) -> Array:
    """Whoever photographs one digit puts it large and near the middle."""
    off_centre = np.abs(boxes[..., :2] / (photo.width, photo.height) - 0.5).max(-1) * 2
    return np.asarray(boxes[..., 4] * _size(boxes) ** 0.4 * (1 - 0.7 * np.minimum(off_centre, 1) ** 4))


def find_one(photo: Photo) -> list[Found]:
    """The picture's one digit, or nothing."""
    hints = _survey(photo)
    ranks = _prominence(photo, hints)
    best = [hints[[at]] for at in np.argsort(-ranks)[:3] if ranks[at] > 0.4 * ranks.max()]
    seen = [pair for hint in best for pair in _look_closely(photo, hint, _HINT, whole=True)]
    return [max(seen, key=lambda pair: float(_prominence(photo, pair[0])))[1]] if seen else []


def find_all(photo: Photo) -> list[Found]:
    """Every digit, in no particular order."""
    hints = _survey(photo)
    hints = hints[hints[:, 4] > 0.4 * hints[:, 4].max(initial=0)]
    boxes, digits = np.empty((0, 5)), []
    for _ in range(_MOST_CLOSE_LOOKS):
        if not len(hints):
            break
        alike = np.abs(np.log(_size(hints) / _size(hints[0]))) < 0.5
        for box, digit in _look_closely(photo, hints[alike], _SURE):
            if not (overlaps(box, boxes) > 0.6).any():
                boxes = np.vstack([boxes, box])
                digits.append(digit)
        hints = np.array([hint for hint in hints[~alike] if not (overlaps(hint, boxes) > 0.6).any()])
    return digits
