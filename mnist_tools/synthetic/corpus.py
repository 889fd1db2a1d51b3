"""One seeded job of training data for the bundled networks. Each makes as many items as it is given MNIST images."""

from __future__ import annotations

import numpy as np

from mnist_tools.arrays import Array
from mnist_tools.synthetic.glyphs import centre_lines, distort, drawn_digit
from mnist_tools.synthetic.pages import Patch, random_patch
from mnist_tools.synthetic.samples import as_normalised


def patches(seed: int, mnist: Array) -> list[Patch]:
    rng, handwriting = np.random.default_rng(seed), centre_lines(mnist)
    return [random_patch(rng, handwriting) for _ in mnist]


def drawn_digits(seed: int, mnist: Array) -> list[Array]:
    """0, 1, ... 9, 0, 1 and so on, from the pen paths."""
    rng = np.random.default_rng(seed)
    return [as_normalised(rng, drawn_digit(rng, at % 10)) for at in range(len(mnist))]


def redrawn_digits(seed: int, mnist: Array) -> list[Array]:
    """The same digits with other pens."""
    rng = np.random.default_rng(seed)
    return [as_normalised(rng, distort(rng, glyph, 0.7)) for glyph in centre_lines(mnist)]
