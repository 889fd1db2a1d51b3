"""A trained network with all that is needed to use it, and its file."""

from __future__ import annotations

import pickle
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import Any, get_args

import numpy as np
import torch
from torch import Tensor, nn

from mnist_tools.arrays import Array
from mnist_tools.classifier import ASSETS, DIGITS, Ground
from mnist_tools.errors import InputError, StrPath, blaming
from mnist_tools.learning.networks import ARCHITECTURES, last_layer
from mnist_tools.limits import check_zip_expansion

FORMAT_VERSION = 1
TUTORIAL_SCALING = (1 / 255, -1.0)
TUTORIAL_SHORT_KEYS = {"conv1": "cnn_layers.0", "conv2": "cnn_layers.2", "fc1": "fc_layers.0", "fc2": "fc_layers.2"}
_PREDICTION_BATCH = 256


@dataclass(frozen=True)
class Model:
    network: nn.Module
    architecture: str
    classes: Sequence[str]
    scaling: tuple[float, float] = (1 / 80, -0.4)
    """The network takes `pixel * scaling[0] + scaling[1]`, with pixels from 0 to 255."""
    ground: Ground = "dark"
    normalised: bool = False
    """Whether any of its training pictures went through the photo normaliser."""

    @classmethod
    def untrained(cls, architecture: str, classes: Sequence[str]) -> Model:
        return cls(ARCHITECTURES[architecture](len(classes)), architecture, classes)

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    def scaled(self, pixels: Tensor) -> Tensor:
        return pixels * self.scaling[0] + self.scaling[1]

    @torch.no_grad()
    def probabilities(self, images: Array) -> Array:
        """uint8 (count, 28, 28) to float32 (count, classes)."""
        batches = torch.from_numpy(np.array(images)).to(self.device)[:, None].split(_PREDICTION_BATCH)
        return torch.cat([self.network(self.scaled(batch.float())).softmax(1) for batch in batches]).cpu().numpy()

    @torch.no_grad()
    def with_classes(self, classes: Sequence[str], new_bias: float = 0) -> Model:
        """A copy that answers with these classes, and keeps what it knows of each."""
        network = ARCHITECTURES[self.architecture](len(classes))
        old, new = last_layer(self.network), last_layer(network)
        for target, source in list(zip(network.parameters(), self.network.parameters(), strict=True))[:-2]:
            target.copy_(source)
        for at, name in enumerate(classes):
            known = self.classes.index(name) if name in self.classes else None
            new.weight[at], new.bias[at] = (0, new_bias) if known is None else (old.weight[known], old.bias[known])
        return replace(self, network=network, classes=classes)

    def weights(self) -> dict[str, Tensor]:
        """A copy on the CPU, so that a file saved on one device loads on any."""
        state = self.network.state_dict()
        return {key: value.to("cpu", copy=True, memory_format=torch.contiguous_format) for key, value in state.items()}

    def save(self, path: Path, precision: torch.dtype = torch.float32) -> None:
        content = {
            "format_version": FORMAT_VERSION,
            "architecture": self.architecture,
            "classes": list(self.classes),
            "scaling": list(self.scaling),
            "ground": self.ground,
            "normalised": self.normalised,
            "weights": {key: value.to(precision) for key, value in self.weights().items()},
        }
        save_tensors(content, path)


def save_tensors(content: Mapping[str, object], path: Path) -> None:
    # Given a path, torch stores its name in the file and turns a full disk into a RuntimeError.
    torch.save(content, buffer := BytesIO())
    path.write_bytes(buffer.getbuffer())


def load_model(source: StrPath) -> Model:
    """Load "bundled", a model file, or the PyTorch tutorial's `wb.pt`, onto the CPU. No code in the file is run."""
    path = ASSETS / "digits.pt" if source == "bundled" else Path(source)
    if not path.is_file():
        raise InputError(path, "is not a file; name a model that `mnist-tools train` wrote")
    with (
        blaming(path, "is cut short, no model, or from before PyTorch 1.6; save it again", zipfile.BadZipFile),
        zipfile.ZipFile(path) as archive,
    ):
        check_zip_expansion(path, archive)
    try:
        content = torch.load(path, "cpu", weights_only=True)
    except Exception as error:  # torch raises whatever its parser meets
        cause = "holds more than weights, or is no model" if isinstance(error, pickle.UnpicklingError) else "is damaged"
        raise InputError(path, f"{cause}; use a file from `mnist-tools train`, or a plain state_dict") from error
    with blaming(
        path,
        "is not a model that mnist-tools knows; use one from `mnist-tools train`",
        KeyError,
        TypeError,
        ValueError,
        AttributeError,
        RuntimeError,
    ):
        if "format_version" not in content:
            content = _from_tutorial(content)
        if content["format_version"] != FORMAT_VERSION:
            raise InputError(path, f"has format version {content['format_version']}; upgrade mnist-tools to read it")
        model = Model.untrained(content["architecture"], [str(name) for name in content["classes"]])
        model.network.load_state_dict(content["weights"])
        model.network.to(memory_format=torch.channels_last)  # twice as fast on a CPU
        scale, offset = map(float, content["scaling"])
        ground = get_args(Ground)[get_args(Ground).index(content["ground"])]
        return replace(model, scaling=(scale, offset), ground=ground, normalised=content["normalised"])


def _from_tutorial(state: Mapping[str, Tensor]) -> dict[str, Any]:
    parts = {tuple(key.removeprefix("module.").rsplit(".", 1)): value for key, value in state.items()}
    return {
        "format_version": FORMAT_VERSION,
        "architecture": "lenet5-last-relu" if ("conv1", "weight") in parts else "lenet5",
        "classes": DIGITS,
        "scaling": TUTORIAL_SCALING,
        "ground": "dark",
        "normalised": False,
        "weights": {f"{TUTORIAL_SHORT_KEYS.get(layer, layer)}.{kind}": value for (layer, kind), value in parts.items()},
    }
