"""export-model."""

from __future__ import annotations

from pathlib import Path

from mnist_tools.errors import InputError, StrPath
from mnist_tools.learning.exporting import classifier_to_onnx, tutorial_state_dict
from mnist_tools.learning.model import load_model, save_tensors
from mnist_tools.output import new_file


def export_model(model: StrPath, out: StrPath, *, short_keys: bool = False, overwrite: bool = False) -> None:
    """Write `model` (a file, or "bundled") as ONNX if `out` ends in .onnx, or as the tutorial's weights for .pt.

    `short_keys` gives the keys `conv1` to `fc2` in place of `cnn_layers.0` to `fc_layers.2`.
    """
    loaded, suffix = load_model(model), Path(out).suffix.lower()
    if suffix not in (".onnx", ".pt", ".pth"):
        raise InputError(out, "must end in .onnx, or in .pt for a state_dict")
    if suffix != ".onnx" and not loaded.architecture.startswith("lenet5"):
        raise InputError(
            model, f"is a {loaded.architecture}, which the tutorial's LeNet5 cannot load; export it as .onnx"
        )
    with new_file(out, overwrite) as file:
        if suffix == ".onnx":
            classifier_to_onnx(loaded, file)
        else:
            save_tensors(tutorial_state_dict(loaded, short_keys), file)
