"""Rebuilds the bundled assets from MNIST's training split and seeded synthetic pictures.

python -m mnist_tools.learning.rebuild data [sample] [digits] [ink]
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import torch

from mnist_tools.arrays import Array
from mnist_tools.classifier import ASSETS, DIGITS, SAMPLE
from mnist_tools.dataset import Dataset
from mnist_tools.formats.reading import read_dataset
from mnist_tools.learning.exporting import classifier_to_onnx, write_onnx
from mnist_tools.learning.ink_training import train_ink_network
from mnist_tools.learning.model import Model, load_model
from mnist_tools.learning.recipe import Recipe
from mnist_tools.learning.training import Examples, fit
from mnist_tools.photos.features import CHANNELS
from mnist_tools.synthetic.corpus import drawn_digits, patches, redrawn_digits

SEED = 0
INK_PATCHES, INK_EPOCHS = 110_000, 4
DRAWN_DIGITS, REDRAWN_DIGITS = 50_000, 20_000
DIGITS_RECIPE = Recipe(epochs=16, batch_size=256, optimiser="muon", learning_rate=6e-3, augmentation=0.8)
SAMPLE_PER_CLASS = {"train": 450, "test": 50}
_JOB = 2000


def _report(task: str, done: int, total: int) -> None:
    if done % 500 == 0 or done == total:
        print(f"{task} ({done}/{total})", flush=True)


def _generate[T](make: Callable[[int, Array], list[T]], count: int, mnist: Array) -> list[T]:
    """Each job has its own seed and its own MNIST images, so the result does not depend on the number of cores."""
    starts = range(0, count, _JOB)
    sources = [mnist[start % len(mnist) :][:_JOB] for start in starts]
    with ProcessPoolExecutor() as pool:
        return [item for items in pool.map(make, [SEED + start for start in starts], sources) for item in items]


def rebuild_ink(mnist: Dataset, out: Path) -> None:
    network = train_ink_network(
        _generate(patches, INK_PATCHES, mnist.splits["train"].images()), INK_EPOCHS, SEED, _report
    )
    free_sides = {2: 16 * torch.export.Dim("rows"), 3: 16 * torch.export.Dim("columns")}
    write_onnx(
        network, out / "ink.onnx", torch.zeros(1, CHANNELS, 64, 96), free_sides, ["features", "ink", "boxes"], {}
    )


def rebuild_digits(mnist: Dataset, out: Path) -> None:
    images, labels = mnist.splits["train"].images(), mnist.splits["train"].labels
    assert labels is not None
    made = _generate(drawn_digits, DRAWN_DIGITS, images) + _generate(redrawn_digits, REDRAWN_DIGITS, images)
    targets = np.concatenate([labels, np.arange(DRAWN_DIGITS) % 10, labels[:REDRAWN_DIGITS]])
    examples = Examples(np.concatenate([images, made]), targets, np.arange(len(targets)))
    torch.manual_seed(SEED)
    model = Model.untrained("lenet5", DIGITS)
    for _ in fit(model, examples, DIGITS_RECIPE, _report):
        pass
    model.save(out / "digits.pt", torch.float16)
    classifier_to_onnx(load_model(out / "digits.pt"), out / "digits.onnx")  # from the rounded weights, so both agree


def rebuild_sample(mnist: Dataset, out: Path) -> None:
    arrays: dict[str, Array] = {}
    for name, count in SAMPLE_PER_CLASS.items():
        split = mnist.select(name, count).splits[name]
        assert split.labels is not None
        arrays |= {f"x_{name}": split.images(), f"y_{name}": split.labels.astype(np.uint8)}
    np.savez_compressed(out / SAMPLE.name, allow_pickle=False, **arrays)


def main(source: str, *parts: str) -> None:
    builders = {"sample": rebuild_sample, "digits": rebuild_digits, "ink": rebuild_ink}
    for part in parts or builders:
        builders[part](read_dataset(source), ASSETS)


if __name__ == "__main__":
    main(*sys.argv[1:])
