"""Which images judge a model, and how often each of the others is shown to it."""

from __future__ import annotations

import numpy as np
import torch

from mnist_tools.arrays import Array

_SMALLEST_CLASS = 5
_MOST_HELD_OUT = 2000
_COPY_SIMILARITY = 0.995  # cosine; a JPEG copy stays above it


def _with_copies(vectors: torch.Tensor, rows: Array) -> Array:
    """`rows`, their copies, and the copies of those."""
    chosen, new = np.zeros(len(vectors), bool), rows
    while len(new):
        chosen[new] = True
        alike = [(vectors[part] @ vectors.T).amax(0) > _COPY_SIMILARITY for part in torch.from_numpy(new).split(256)]
        new = np.flatnonzero(torch.stack(alike).any(0).numpy() & ~chosen)
    return chosen


def hold_out(images: Array, targets: Array, share: float, seed: int) -> Array:
    """Whether each image is for validation: this share of each class, with copies of one image on one side."""
    rng, held = np.random.default_rng(seed), np.zeros(len(images), bool)
    vectors = torch.from_numpy(images).flatten(1).float()
    vectors -= vectors.mean(1, keepdim=True) - 1e-3
    vectors /= vectors.norm(dim=1, keepdim=True)
    share = min(share, _MOST_HELD_OUT / len(images))
    for target in np.unique(targets):
        rows = rng.permutation(np.flatnonzero(targets == target))
        wanted = max(1, round(share * len(rows))) if share and len(rows) >= _SMALLEST_CLASS else 0
        # A few at a time, since each may bring many copies along.
        for group in np.array_split(rows[:wanted], min(wanted, 4)) if wanted else []:
            more = held | _with_copies(vectors, group)
            if (
                held[rows].sum() < wanted
                and (np.bincount(targets, more) <= np.bincount(targets) * max(0.5, 1.5 * share)).all()
            ):
                held = more
    return held


def balanced_turns(targets: Array) -> Array:
    """An epoch's images by position, with rare classes repeated up to half the size of the largest."""
    sizes = np.bincount(targets)
    return np.repeat(np.arange(len(targets)), np.clip(sizes.max() // (2 * sizes[targets]), 1, 50))
