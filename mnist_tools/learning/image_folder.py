"""A torchvision `ImageFolder` that decodes each file once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torchvision
from PIL import Image
from torchvision import transforms

from mnist_tools.classifier import Ground
from mnist_tools.dataset import pick_split
from mnist_tools.errors import StrPath
from mnist_tools.progress import Progress, silent
from mnist_tools.samples import Source


class ImageFolder(torchvision.datasets.ImageFolder):  # type: ignore[misc]
    """Class folders as 28x28 images of one channel, held in memory.

    With no `transform`, an item is a float tensor (1, 28, 28) from 0 to 1 and its target. A `transform` gets a
    grey Pillow image, as in torchvision. A folder's target is its label, so `3/` and `7/` give 3 and 7, and
    `classes[target]` is its name. Pictures of other sizes go through the photo normaliser.

    `root` is a folder of class folders, a flat export, or a root of splits, from which `split` chooses.
    `data` holds all the images as uint8 (count, 28, 28), and `remarks` names each file that was left out.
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
        source.require_labels(split := pick_split(source.path, split or default, source.splits))
        self.loaded = source.load(split, ground, per_class, progress)
        self._names = source.content.classes
        self._kept = self.loaded.with_writing
        self.data = torch.from_numpy(self._kept.images)
        self.remarks = source.remarks + self.loaded.remarks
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
        return [(path, class_to_idx[name]) for path, name in zip(self._kept.names, self._kept.labels, strict=True)]

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        return self._items([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> list[Any]:
        """A `DataLoader` asks for a whole batch here, which costs little more than one item."""
        if type(self).__getitem__ is not ImageFolder.__getitem__:  # a subclass has its own idea of an item
            return [self[index] for index in indices]
        return self._items(indices)

    def _items(self, indices: Sequence[int]) -> list[tuple[Any, Any]]:
        pixels, targets = self._kept.images[list(indices)], [self.targets[index] for index in indices]
        if self.target_transform is not None:
            targets = list(map(self.target_transform, targets))
        # Not worked out once, as users set `transform` after making the dataset.
        if (steps := _steps_for_a_batch(self.transform)) is None:
            return [
                (self.transform(Image.fromarray(image)), target) for image, target in zip(pixels, targets, strict=True)
            ]
        batch = transforms.Compose(steps)(torch.from_numpy(pixels[:, None] / np.float32(255)))
        return list(zip(batch.unbind(), targets, strict=True))


def _steps_for_a_batch(transform: Any) -> list[Any] | None:
    """What is left to do of the usual Grayscale, ToTensor and Normalize; None for any other transform."""
    if transform is None:
        return []
    steps = transform.transforms if type(transform) is transforms.Compose else [transform]
    steps = [step for step in steps if not (type(step) is transforms.Grayscale and step.num_output_channels == 1)]
    return (
        steps[1:]
        if list(map(type, steps)) in ([transforms.ToTensor], [transforms.ToTensor, transforms.Normalize])
        else None
    )
