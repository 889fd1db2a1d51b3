"""A torchvision `ImageFolder` that decodes each file once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torchvision
from PIL import Image

from mnist_tools.classifier import Ground
from mnist_tools.dataset import pick_split
from mnist_tools.errors import StrPath
from mnist_tools.progress import Progress, silent
from mnist_tools.samples import Source, require_labels


class ImageFolder(torchvision.datasets.ImageFolder):  # type: ignore[misc]
    """Class folders as 28x28 images of one channel, held in memory.

    With no `transform`, an item is a float tensor (1, 28, 28) from 0 to 1 and its target. A `transform` gets a
    grey Pillow image, as in torchvision. A folder's target is its label, so `3/` and `7/` give 3 and 7, and
    `classes[target]` is its name. Pictures of other sizes go through the photo normaliser.

    `root` is a folder of class folders, a flat export, or a root of splits, from which `split` chooses.
    `data` holds all the images as uint8 (count, 28, 28).
    """

    def __init__(
        self,
        root: StrPath | Source,
        transform: Callable[[Image.Image], Any] | None = None,
        target_transform: Callable[[int], Any] | None = None,
        *,
        split: str | None = None,
        per_class: int | None = None,
        ground: Ground | None = None,
        progress: Progress = silent,
    ) -> None:
        source = root if isinstance(root, Source) else Source(root)
        default = "train" if "train" in source.splits else source.splits[0]
        self.loaded = source.load(pick_split(source.path, split or default, source.splits), ground, per_class, progress)
        require_labels(source, self.loaded.samples)
        self._names = source.content.classes
        self.data = torch.from_numpy(self.loaded.samples.images)
        super().__init__(source.path, transform, target_transform)

    def find_classes(self, directory: str | Path) -> tuple[list[str], dict[str, int]]:
        if min(self._names) < 0 or max(self._names) >= 100_000:  # no network has an output for such a label
            classes = list(self._names.values())
        else:
            classes = [self._names.get(label, str(label)) for label in range(max(self._names) + 1)]
        present = set(self._names.values())
        return classes, {name: target for target, name in enumerate(classes) if name in present}

    def make_dataset(
        self, directory: str | Path, class_to_idx: dict[str, int], *_: Any, **__: Any
    ) -> list[tuple[str, int]]:
        samples = self.loaded.samples
        return [(path, class_to_idx[name]) for path, name in zip(samples.names, samples.labels, strict=True)]

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> list[tuple[Any, Any]]:
        """A `DataLoader` asks for a whole batch here, which costs little more than one item."""
        pixels, targets = self.loaded.samples.images[list(indices)], [self.targets[index] for index in indices]
        if self.target_transform is not None:
            targets = list(map(self.target_transform, targets))
        if self.transform is None:
            images = torch.from_numpy(pixels[:, None] / np.float32(255)).unbind()
        else:
            images = tuple(self.transform(Image.fromarray(image)) for image in pixels)
        return list(zip(images, targets, strict=True))
