"""Training curves and the confusion matrix."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from mnist_tools.arrays import Array


def draw_curves(loss: Sequence[float], accuracies: Mapping[str, Mapping[int, float]], path: Path) -> None:
    """`accuracies` holds each curve's values by epoch."""
    figure = Figure((10, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.plot(range(1, len(loss) + 1), loss, ".-")
    left.set(xlabel="epoch", ylabel="training loss")
    for name, curve in accuracies.items():
        if curve:
            right.plot(list(curve), list(curve.values()), ".-", label=name)
    right.set(xlabel="epoch", ylabel="accuracy")
    right.legend()
    figure.savefig(path)


def draw_confusion(counts: Array, classes: Sequence[str], path: Path) -> None:
    side = min(3 + 0.4 * len(classes), 30)
    figure = Figure((side, side), layout="constrained")
    axes = figure.subplots()
    # On a linear scale the diagonal would hide every mistake.
    shades = np.log1p(counts)
    axes.imshow(shades, cmap="Blues")
    axes.set_xticks(range(len(classes)), classes, parse_math=False, rotation=90 * (max(map(len, classes)) > 2))
    axes.set_yticks(range(len(classes)), classes, parse_math=False)
    axes.set(xlabel="predicted", ylabel="true")
    for row, column in np.argwhere(counts).tolist() if len(classes) <= 70 else []:
        colour = "white" if shades[row, column] > 0.6 * shades.max() else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour, fontsize=8)
    figure.savefig(path)
