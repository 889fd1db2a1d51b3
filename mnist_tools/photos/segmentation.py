"""From the ink network's maps to boxes, and from boxes to the ink that each digit owns.

A box is a row of centre x, centre y, width, height and score.
"""

from __future__ import annotations

import cv2
import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.photos.bundled import sigmoid
from mnist_tools.photos.features import BOX_STRIDE, TYPICAL_SIZE

HINT, LIKELY, SURE = 0.12, 0.4, 0.7
"""Scores: worth a close look, a digit if it is like its neighbours, and a digit on its own."""


def boxes_in(maps: Array, least_score: float) -> Array:
    heat = sigmoid(maps[0])
    rows, columns = np.nonzero((heat > least_score) & (heat == cv2.dilate(heat, np.ones((3, 3), np.uint8))))
    sides = TYPICAL_SIZE * np.exp(np.clip(maps[3:, rows, columns].T, -4, 3))
    cells = (np.column_stack([columns, rows]) + 0.5) * BOX_STRIDE - 0.5
    centres = cells + maps[1:3, rows, columns].T * sides.max(1, keepdims=True) / 4
    return np.column_stack([centres, sides, heat[rows, columns]])


def sizes(boxes: Array) -> Array:
    return boxes[..., 2:4].max(-1)


def overlaps(box: Array, others: Array) -> Array:
    """The share of the smaller box that each of `others` has in common with `box`."""
    sides, other_sides = (np.maximum(b[..., 2:4], 0.25 * b[..., 2:4].max(-1, keepdims=True)) for b in (box, others))
    smaller = np.minimum(sides, other_sides)
    common = np.clip((sides + other_sides) / 2 - np.abs(others[:, :2] - box[:2]), 0, smaller)
    return np.asarray(common.prod(1) / np.minimum(sides.prod(), other_sides.prod(1)))


def distinct(boxes: Array) -> Array:
    """Of boxes round the same ink, the best, or a sure one that holds it: a 9's loop alone is a fine 0."""
    rest = boxes[np.argsort(-boxes[:, 4] * np.where(boxes[:, 4] > SURE, sizes(boxes) ** 0.2, 1), kind="stable")]
    kept = []
    while len(rest):
        kept.append(rest[0])
        rest = rest[1:][overlaps(rest[0], rest[1:]) < 0.6]
    return np.array(kept).reshape(-1, 5)


def _reach(points: Array, boxes: Array) -> Array:
    """How far each point lies from each box's centre: 1 at its edge."""
    halves = boxes[:, 2:4] / 2 + 0.08 * boxes[:, 2:4].max(1, keepdims=True)
    return np.asarray(((np.abs(points[:, None] - boxes[:, :2]) / halves) ** 6).sum(2) ** (1 / 6))


def share_out(ink: Array, boxes: Array) -> list[list[Array]]:
    """Each box's strokes, as (x, y) rows. Loose strokes join a box, and touching digits are cut apart."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats((ink > 0.3).astype(np.uint8))
    strokes, owned = [], np.zeros(len(boxes))
    for label in range(1, count):
        x, y, width, height = stats[label, :4]
        points = np.argwhere(labels[y : y + height, x : x + width] == label)[:, ::-1] + (x, y)
        gaps = np.abs(boxes[:, :2] - (x + width / 2, y + height / 2)) - (width / 2, height / 2)
        near = np.flatnonzero(gaps.max(1) < boxes[:, 2:4].max(1))
        if len(near) and ink[points[:, 1], points[:, 0]].max() > 0.5:
            reach = _reach(points, boxes[near])
            if np.percentile(reach.min(1), 30) < 1.15:
                votes = np.bincount(reach.argmin(1), minlength=len(near))
                owned[near] += votes
                strokes.append((points, near, reach, votes))
    shares: list[list[Array]] = [[] for _ in boxes]
    for points, near, reach, votes in strokes:
        # A stroke is cut only between digits that it is a large part of: a tail may pass through a neighbour's box.
        claims = np.flatnonzero((votes > 0.35 * owned[near]) | (votes == votes.max()))
        owners, within = reach[:, claims].argmin(1), reach[:, claims].min(1) < 2
        for at, claim in enumerate(claims):
            shares[near[claim]].append(points[(owners == at) & within])
    return [[part for part in parts if len(part)] for parts in shares]


def cut_out(ink: Array, points: Array) -> tuple[Array, Array]:
    """The ink at these points alone, cropped, and the crop's top left corner."""
    corner = points.min(0)
    x, y = (points - corner).T
    own = np.zeros((y.max() + 1, x.max() + 1), np.float32)
    own[y, x] = np.clip((ink[points[:, 1], points[:, 0]] - 0.25) / 0.4, 0, 1)
    return own, corner


def _contrast(picture: Array, points: Array) -> float:
    """How far the strokes at these points stand out from the paper round them, whatever the light."""
    (left, top), (right, bottom) = np.maximum(points.min(0) - 6, 0), points.max(0) + 7
    paper = np.median(picture[top:bottom:3, left:right:3], (0, 1))
    differences = np.abs(np.log((picture[points[:, 1], points[:, 0]] + 24) / (paper + 24))).max(1)
    return float(np.percentile(differences, 70)) + 1e-3


def in_one_ink(picture: Array, strokes: list[Array]) -> tuple[Array, float]:
    """The points of a digit without strokes far fainter than its plainest, such as show-through; and its contrast."""
    longest = max(map(len, strokes))
    contrasts = [_contrast(picture, stroke) for stroke in strokes]
    plainest = max(contrast for contrast, stroke in zip(contrasts, strokes, strict=True) if len(stroke) > longest / 4)
    kept = [stroke for contrast, stroke in zip(contrasts, strokes, strict=True) if contrast > 0.3 * plainest]
    return np.vstack(kept), plainest
