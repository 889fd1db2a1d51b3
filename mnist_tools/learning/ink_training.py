"""Trains the ink network on synthetic patches."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import batched

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from mnist_tools.arrays import Array
from mnist_tools.learning.devices import autocast
from mnist_tools.learning.ink_network import InkNetwork
from mnist_tools.learning.optimisers import Optimiser, schedule
from mnist_tools.photos.features import BOX_STRIDE, TYPICAL_SIZE, ink_features
from mnist_tools.progress import Progress, tracked
from mnist_tools.synthetic.pages import PATCH, Patch

BATCH = 32
_CELLS = (np.arange(PATCH[0] // BOX_STRIDE, dtype=np.float32) + 0.5) * BOX_STRIDE - 0.5


def _box_targets(boxes: Array) -> Array:
    """The network's five maps for these boxes, and a weight that makes small digits count as much as large ones."""
    targets = np.zeros((6, len(_CELLS), len(_CELLS)), np.float32)
    for x, y, width, height in boxes[((boxes[:, :2] >= 0) & (boxes[:, :2] < PATCH[0])).all(1)]:
        size = max(width, height)
        spread_x, spread_y = max(0.17 * width, 0.08 * size, 2.2), max(0.17 * height, 2.2)
        dx, dy = x - _CELLS[None], y - _CELLS[:, None]
        heat = np.exp(-((dx / spread_x) ** 2 + (dy / spread_y) ** 2) / 2)
        heat /= heat.max()
        maps = (
            heat,
            dx / size * 4,
            dy / size * 4,
            *np.log([width / TYPICAL_SIZE, height / TYPICAL_SIZE]),
            1 / heat.sum(),
        )
        np.copyto(targets, np.stack(np.broadcast_arrays(*maps)), where=heat > np.maximum(targets[0], 0.01))
    return targets


def _example(rng: np.random.Generator, patch: Patch) -> tuple[Array, Array, Array]:
    picture = patch.picture[..., rng.permutation(3)] if rng.random() < 0.3 else patch.picture
    ink, boxes = patch.ink, patch.boxes
    features = ink_features(picture)
    if rng.random() < 0.2:  # in use, features are padded with zeros up to a multiple of 16
        bottom, right = (PATCH[0] - rng.integers(1, 16, 2)).tolist()
        features[bottom:] = features[:, right:] = 0
        ink = np.pad(ink[:bottom, :right], ((0, PATCH[0] - bottom), (0, PATCH[1] - right)))
        boxes = boxes[(boxes[:, :2] < [right, bottom]).all(1)]
    return features, ink, _box_targets(boxes)


def _loss(ink_logits: Tensor, maps: Tensor, ink: Tensor, targets: Tensor) -> Tensor:
    found = ink_logits.sigmoid()
    dice = 1 - (2 * (found * ink).sum((1, 2)) + 20) / ((found.square() + ink.square()).sum((1, 2)) + 20)
    heat, weight = targets[:, 0], targets[:, 5]
    # Crowded patches hold most of the digits, but most pictures hold one.
    weight = weight / (weight * heat).sum((1, 2), keepdim=True).clamp(min=1).sqrt()
    centres = cross_entropy(maps[:, 0], heat, reduction="none") * (maps[:, 0].sigmoid() - heat).square()
    sizes = (maps[:, 1:] - targets[:, 1:5]).abs().sum(1) * heat.square()
    boxes = (centres * (0.1 + 2 * weight) + sizes * weight).sum((1, 2))
    return 6 * cross_entropy(ink_logits, ink) + dice.mean() + boxes.mean()


def train_ink_network(patches: Sequence[Patch], epochs: int, seed: int, progress: Progress) -> InkNetwork:
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network = InkNetwork().to(memory_format=torch.channels_last)
    optimiser = Optimiser(network, "muon", 4e-3, weight_decay=0.05)
    batches = list(batched(np.concatenate([rng.permutation(len(patches)) for _ in range(epochs)]), BATCH))
    for step, batch in enumerate(tracked(batches, "Training the ink network", progress)):
        examples = [_example(rng, patches[int(index)]) for index in batch]
        features, ink, targets = (torch.from_numpy(np.stack(part)) for part in zip(*examples, strict=True))
        with autocast(torch.device("cpu")):
            ink_logits, maps = network(features.permute(0, 3, 1, 2))
        optimiser.set_pace(schedule(step, len(batches)))
        optimiser.descend(_loss(ink_logits[:, 0].float(), maps.float(), ink / 255, targets))
    return network.eval()
