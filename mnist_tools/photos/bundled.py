"""The bundled networks, run from ONNX by OpenCV so that reading a photo never waits for torch to load."""

from __future__ import annotations

import threading
from collections.abc import Sequence

import cv2
import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.classifier import ASSETS, DIGITS, Ground
from mnist_tools.dataset import SIDE
from mnist_tools.photos.features import BOX_STRIDE, ink_features

_per_thread = threading.local()  # an OpenCV network holds its input
_SMALL_BATCH, _BATCH = 2, 32  # larger ones outgrow the cache
_TILE, _OVERLAP = 768, 64


def _run(name: str, inputs: Array, outputs: Sequence[str]) -> Sequence[Array]:
    # One for each batch size: on Windows, OpenCV 5.1 aborts when a batch outgrows those that a network has seen.
    networks, key = vars(_per_thread), f"{name} for {len(inputs)}"
    if key not in networks:
        # From a buffer, as OpenCV on Windows cannot open a path with accents.
        networks[key] = cv2.dnn.readNetFromONNX(np.fromfile(ASSETS / f"{name}.onnx", np.uint8))
    networks[key].setInput(np.ascontiguousarray(inputs))
    return [output.copy() for output in networks[key].forward(outputs)]


def sigmoid(logits: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def find_ink(picture: Array) -> tuple[Array, Array]:
    """The ink network's logits for each pixel of an RGB picture, and its five box maps. Tiles bound the memory."""
    height, width = picture.shape[:2]
    features = cv2.copyMakeBorder(ink_features(picture), 0, -height % 16, 0, -width % 16, cv2.BORDER_CONSTANT)
    ink = np.empty(features.shape[:2], np.float32)
    maps = np.empty((5, ink.shape[0] // BOX_STRIDE, ink.shape[1] // BOX_STRIDE), np.float32)
    for top in range(0, height, _TILE):
        for left in range(0, width, _TILE):
            above, before = min(top, _OVERLAP), min(left, _OVERLAP)
            tile = features[top - above : top + _TILE + _OVERLAP, left - before : left + _TILE + _OVERLAP]
            results = _run("ink", tile.transpose(2, 0, 1)[None], ["ink", "boxes"])
            for whole, part, stride in zip((ink[None], maps), results, (1, BOX_STRIDE), strict=True):
                own = part[0, :, above // stride :, before // stride :]
                whole[:, top // stride :, left // stride :][:, : own.shape[1], : own.shape[2]] = own
    return ink[:height, :width], maps


class BundledClassifier:
    classes: Sequence[str] = DIGITS
    ground: Ground = "dark"

    def probabilities(self, images: Array) -> Array:
        batch = np.zeros((_SMALL_BATCH if len(images) < _BATCH / 2 else _BATCH, 1, SIDE, SIDE), np.float32)
        chances = np.empty((len(images), len(self.classes)), np.float32)
        for at in range(0, len(images), len(batch)):
            part = images[at : at + len(batch)]
            batch[: len(part), 0] = part
            chances[at : at + len(part)] = _run("digits", batch, ["probabilities"])[0][: len(part)]
        return chances
