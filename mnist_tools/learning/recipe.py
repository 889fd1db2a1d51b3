"""Training settings that suit the amount of data."""

from __future__ import annotations

import math
from dataclasses import dataclass

_LEARNING_RATES = {"muon": 8e-3, "adam": 2e-3, "sgd": 1e-2}
_EPOCHS_ON_MNIST = 6
_MOST_EPOCHS = 300


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch_size: int
    optimiser: str
    learning_rate: float
    augmentation: float
    """0 for none. 1 turns by about 6 degrees and shifts by about a pixel."""
    decay: bool = True
    weight_decay: float = 0.05
    label_smoothing: float = 0.1


def choose_recipe(
    count: int,
    *,
    architecture: str,
    fine_tuning: bool,
    on_gpu: bool,
    plain: bool,
    epochs: int | None,
    batch_size: int | None,
    optimiser: str | None,
    learning_rate: float | None,
) -> Recipe:
    """Fill in what the user left open, for epochs of `count` images. `plain` trains as the tutorials do."""
    if architecture == "tanh-cnn":
        optimiser, batch_size = optimiser or "sgd", batch_size or 1
        epochs = min(20, math.ceil(60_000 / count)) if epochs is None else epochs
        plain = True
    optimiser = optimiser or "muon"
    if epochs is None:
        # Few images need many passes, yet far fewer steps in all than MNIST does.
        shown = 30_000 if fine_tuning else _EPOCHS_ON_MNIST * 60_000 * (count / 60_000) ** 0.323
        epochs = min(max(2 if fine_tuning else 3, round(shown / count)), _MOST_EPOCHS)
    shown = count * epochs
    batch_size = batch_size or (32 if shown < 10_000 else 128 if shown < 50_000 else 512 if on_gpu else 256)
    learning_rate = learning_rate or _LEARNING_RATES[optimiser] / (12 if fine_tuning else 1)
    if plain:
        return Recipe(epochs, batch_size, optimiser, learning_rate, 0, False, 0, 0)
    # An image that is seen once gains nothing from being changed.
    augmentation = 0.6 if fine_tuning else min(0.2 * math.log2(max(epochs, 1)), 1.2)
    return Recipe(epochs, batch_size, optimiser, learning_rate, augmentation)
