"""From a digit's ink to an MNIST-style image."""

import cv2
import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.classifier import Ground
from mnist_tools.dataset import SIDE

_BODY = 20
_STROKE_SHARE = 0.11  # of the digit's size; MNIST's strokes are about this wide
_WORKING_SIZE = 80


def resized(image: Array, scale: float) -> Array:
    size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)


def _cropped(ink: Array, level: float) -> Array:
    x, y, width, height = cv2.boundingRect((ink > level).astype(np.uint8))
    return ink[y : y + height, x : x + width]


def _thickened(ink: Array) -> Array:
    """Widen thin strokes, but leave the middle of each loop open."""
    solid = (ink > 0.5).astype(np.uint8)
    outlines, _ = cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    width = 2 * int(solid.sum()) / max(sum(cv2.arcLength(outline, True) for outline in outlines), 1)
    if (growth := (_STROKE_SHARE * _WORKING_SIZE - width) / 2) <= 0:
        return ink
    distance = cv2.distanceTransform(1 - solid, cv2.DIST_L2, 5)
    count, labels = cv2.connectedComponents(1 - solid, connectivity=4)
    gaps = labels.astype(np.int64)
    depth: Array = np.zeros(count, np.float32)
    np.maximum.at(depth, gaps.ravel(), distance.ravel())
    return np.maximum(ink, np.clip(np.clip(depth - 3, 0, growth)[gaps] + 1 - distance, 0, 1))


def normalise(ink: Array) -> Array:
    """Float ink, 0 for none, to uint8 28x28: the longer side 20 pixels, the centre of mass at (14, 14)."""
    ink = _cropped(ink.astype(np.float32) / ink.max(), 0.2)
    ink = _cropped(_thickened(np.pad(resized(ink, _WORKING_SIZE / max(ink.shape)), 10)), 0.3)
    body = resized(ink, _BODY / max(ink.shape))
    height, width = body.shape
    centre = (np.indices(body.shape) * body).sum((1, 2)) / body.sum()
    top, left = np.clip(np.rint(SIDE / 2 - centre), 0, (SIDE - height, SIDE - width)).astype(int)
    image = np.zeros((SIDE, SIDE), np.uint8)
    image[top : top + height, left : left + width] = np.rint(body * (255 / body.max()))
    return image


def border_of(images: Array) -> Array:
    return np.concatenate([images[..., 0, :], images[..., -1, :], images[..., 0], images[..., -1]], axis=-1)


def has_light_ground(images: Array) -> Array:
    """For each image, whether nearly all of its border is lighter than MNIST's background could be."""
    return np.asarray((border_of(images) > 40).mean(-1) > 0.85)


def suits(images: Array, ground: Ground) -> Array:
    """For each 28x28 image, whether a model that learned on this ground takes it as it is."""
    return np.asarray((has_light_ground(images) == (ground == "light")) | (ground == "any"))
