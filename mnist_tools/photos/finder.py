"""Finds the digits in a photo: a survey at several scales, then a close look at the size that suits the network."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.photos.bundled import find_ink, sigmoid
from mnist_tools.photos.normaliser import normalise
from mnist_tools.photos.photo import Photo
from mnist_tools.photos.segmentation import (
    HINT,
    LIKELY,
    SURE,
    boxes_in,
    cut_out,
    distinct,
    in_one_ink,
    overlaps,
    share_out,
    sizes,
)

_SURVEY_SIDES = (80, 176, 384)
_FINE_SURVEY_SIDE = 960
_MARGIN = 16
_CLOSE_SIZE = 54
_LARGEST_CLOSE_SIDE = 2600
_MOST_CLOSE_LOOKS = 8


@dataclass(frozen=True)
class Found:
    box: tuple[int, int, int, int]
    """Left, top, width and height in the upright picture."""
    ink: Array
    """The digit's own ink within the box, from 0 to 1."""
    image: Array
    """uint8 28x28."""


@dataclass(frozen=True)
class _Sighting:
    digit: Found
    box: Array
    """As the network saw it, with its score, in the upright picture."""
    contrast: float


def _extended(picture: Array) -> Array:
    """A 1 as tall as the frame differs from a rule by ending. Repeating the edge extends rules alone."""
    return cv2.copyMakeBorder(picture, _MARGIN, _MARGIN, _MARGIN, _MARGIN, cv2.BORDER_REPLICATE)


def _survey_at(photo: Photo, side: float) -> Array:
    picture, _ = photo.view(side / photo.side)
    step = [photo.width / picture.shape[1], photo.height / picture.shape[0]]
    is_coarsest = side == _SURVEY_SIDES[0]
    boxes = boxes_in(find_ink(_extended(picture) if is_coarsest else picture)[1], HINT)
    boxes[:, :2] += 0.5 - _MARGIN * is_coarsest
    boxes[:, :4] *= step * 2
    return boxes


def _survey(photo: Photo) -> Array:
    sides = [side for side in _SURVEY_SIDES if side <= max(1.6 * photo.side, _SURVEY_SIDES[0])]
    boxes = distinct(np.vstack([_survey_at(photo, side) for side in sides]))
    sure = boxes[boxes[:, 4] > SURE]
    too_small = not len(sure) or np.median(sizes(sure)) * _SURVEY_SIDES[-1] / photo.side < 14
    if too_small and photo.side > 1.2 * _SURVEY_SIDES[-1]:
        boxes = distinct(np.vstack([boxes, _survey_at(photo, min(_FINE_SURVEY_SIDE, 1.3 * photo.side))]))
    return boxes


def _look_closely(photo: Photo, hints: Array, whole: bool = False) -> list[_Sighting]:
    """The digits of about the hints' size around them. With `whole`, one digit that takes all the ink at the hint."""
    size = float(np.median(sizes(hints)))
    margins = hints[:, 2:4] / 2 + 0.7 * size
    low, high = (hints[:, :2] - margins).min(0), (hints[:, :2] + margins).max(0)
    scale = min(_CLOSE_SIZE / size, _LARGEST_CLOSE_SIDE / np.sqrt((high - low).prod()))
    picture, shown = photo.view(scale, (*low, *high))
    origin = np.array(shown[:2])
    step = (shown[2:] - origin) / picture.shape[1::-1]
    if picture.shape[0] < 1.5 * _CLOSE_SIZE:
        picture = _extended(picture)
        origin -= _MARGIN * step
    logits, maps = find_ink(picture)
    ink, boxes = sigmoid(logits), distinct(boxes_in(maps, HINT if whole else LIKELY))
    placed = np.column_stack([(boxes[:, :2] + 0.5) * step + origin, boxes[:, 2:4] * step, boxes[:, 4]])
    if whole:
        at_hint = np.flatnonzero(overlaps(hints[0], placed) > 0.3)[:1]
        boxes, placed = boxes[at_hint], placed[at_hint]
    seen = []
    for box, strokes in zip(placed, share_out(ink, boxes), strict=True):
        if not strokes:
            continue
        points, strength = in_one_ink(picture, strokes)
        if (np.ptp(points, axis=0) * step).max() > 0.5 * sizes(box):
            own, corner = cut_out(ink, points)
            start, end = np.rint(corner * step + origin), np.rint((corner + own.shape[::-1]) * step + origin)
            left, top, width, height = np.concatenate([start, np.maximum(end - start, 1)]).astype(int).tolist()
            seen.append(_Sighting(Found((left, top, width, height), own, normalise(own)), box, strength))
    return seen


def _prominence(photo: Photo, boxes: Array) -> Array:
    """People photograph what they wrote large, and away from the edge."""
    off_centre = np.abs(boxes[..., :2] / (photo.width, photo.height) - 0.5).max(-1) * 2
    return boxes[..., 4] ** 2 * sizes(boxes) ** 0.5 * (1 - 0.7 * np.minimum(off_centre, 1) ** 4)


def _most_prominent(photo: Photo, seen: list[_Sighting]) -> _Sighting:
    return max(seen, key=lambda sighting: float(_prominence(photo, sighting.box)) * sighting.contrast**0.4)


def find_one(photo: Photo) -> list[Found]:
    """The picture's one digit, or nothing."""
    hints = _survey(photo)
    ranks = _prominence(photo, hints)
    best = [hints[[at]] for at in np.argsort(-ranks)[:3] if ranks[at] > 0.2 * ranks.max()]
    seen = [sighting for hint in best for sighting in _look_closely(photo, hint, whole=True)]
    return [_most_prominent(photo, seen).digit] if seen else []


def _writing(photo: Photo, seen: list[_Sighting]) -> list[Found]:
    """Marks far fainter or smaller than the usual digit are show-through, specks or the grain of the paper."""
    if not (sure := [each for each in seen if each.box[4] > SURE]):
        return []
    lead = _most_prominent(photo, sure)
    usual_size = np.median([sizes(each.box) for each in sure if each.contrast > lead.contrast / 2])
    digits = []
    for each in seen:
        left, top, width, height = each.digit.box
        gap = min(left, top, photo.width - left - width, photo.height - top - height)
        is_cut_off = gap < 0.02 * usual_size
        least = 0.2 if each.box[4] > SURE else np.inf if is_cut_off else 0.5
        if each.contrast > least * lead.contrast and sizes(each.box) > least * usual_size:
            digits.append(each.digit)
    return digits


def find_all(photo: Photo) -> list[Found]:
    """Every digit, in no particular order."""
    hints = _survey(photo)
    hints = hints[hints[:, 4] > 0.5 * hints[:, 4].max(initial=0)]
    hints = hints[np.argsort(-_prominence(photo, hints))]
    seen: list[_Sighting] = []
    taken = np.empty((0, 5))
    for _ in range(_MOST_CLOSE_LOOKS):
        if not len(hints):
            break
        alike = np.abs(np.log(sizes(hints) / sizes(hints[0]))) < 0.5
        for sighting in _look_closely(photo, hints[alike]):
            hinted = sighting.box[4] > SURE or (overlaps(sighting.box, hints) > 0.3).any()
            if hinted and not (overlaps(sighting.box, taken) > 0.6).any():
                seen.append(sighting)
                taken = np.vstack([taken, sighting.box])
        hints = hints[~alike & np.array([not (overlaps(hint, taken) > 0.6).any() for hint in hints])]
        if seen:  # a closer look would find nothing here that belongs with what was seen
            hints = hints[sizes(hints) > np.where(hints[:, 4] > SURE, 0.2, 0.5) * sizes(seen[0].box)]
    return _writing(photo, seen)
