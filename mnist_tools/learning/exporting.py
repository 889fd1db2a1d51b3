"""Models for use elsewhere: ONNX, and a `state_dict` for the PyTorch tutorial's own class."""

from __future__ import annotations

import json
import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from mnist_tools.classifier import DIGITS
from mnist_tools.learning.model import TUTORIAL_SCALING, TUTORIAL_SHORT_KEYS, Model


class _PixelsToProbabilities(nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.network, self.scaled = model.network, model.scaled

    def forward(self, pixels: Tensor) -> Tensor:
        return torch.softmax(self.network(self.scaled(pixels)), 1)


def write_onnx(
    network: nn.Module,
    path: Path,
    example: Tensor,
    free_sides: Mapping[int, object],
    names: Sequence[str],
    properties: Mapping[str, str],
) -> None:
    """`names` are the input's and then the outputs'."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # the exporter warns of its own internals
        program = torch.onnx.export(
            network.to(memory_format=torch.contiguous_format).eval(),
            (example,),
            dynamic_shapes=(free_sides,),
            input_names=names[:1],
            output_names=names[1:],
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with the paths of the exporting machine
    program.model.metadata_props.update(properties)
    program.save(path, external_data=False)


def classifier_to_onnx(model: Model, path: Path) -> None:
    """Takes float32 `pixels` (count, 1, 28, 28) from 0 to 255, and gives `probabilities`."""
    properties = {"classes": json.dumps(list(model.classes)), "ground": model.ground}
    example, free_sides = torch.zeros(2, 1, 28, 28), {0: torch.export.Dim("count")}
    write_onnx(_PixelsToProbabilities(model), path, example, free_sides, ["pixels", "probabilities"], properties)


def tutorial_state_dict(model: Model, short_keys: bool) -> dict[str, Tensor]:
    """Weights that give the same answers from `pixel / 255 - 1`, with each digit at its own index."""
    if set(model.classes) <= set(DIGITS):
        model = model.with_classes(DIGITS, new_bias=-1e4)
    weights = model.weights()
    # The first convolution has no padding, so a change of scaling folds into it exactly.
    gain = model.scaling[0] / TUTORIAL_SCALING[0]
    shift = model.scaling[1] - gain * TUTORIAL_SCALING[1]
    weights["cnn_layers.0.bias"] += shift * weights["cnn_layers.0.weight"].sum((1, 2, 3))
    weights["cnn_layers.0.weight"] *= gain
    if model.architecture == "lenet5":
        if not short_keys:
            return weights
        weights["fc_layers.2.bias"] += 100  # lifts the logits clear of that class's last ReLU; softmax ignores it
    kinds = ("weight", "bias")
    return {
        f"{short}.{kind}": weights[f"{long}.{kind}"] for short, long in TUTORIAL_SHORT_KEYS.items() for kind in kinds
    }
