"""Opens the model that a command was given."""

from __future__ import annotations

__lazy_modules__ = ["mnist_tools.learning.devices", "mnist_tools.learning.model"]

from mnist_tools.classifier import Classifier
from mnist_tools.errors import StrPath
from mnist_tools.learning.devices import pick_device
from mnist_tools.learning.model import load_model
from mnist_tools.photos.bundled import BundledClassifier


def open_classifier(model: StrPath | None, device: str = "auto") -> tuple[Classifier, str]:
    """The classifier and its device. The bundled one needs no torch, and so runs on the CPU unless told otherwise."""
    if model in (None, "bundled") and device in ("auto", "cpu"):
        return BundledClassifier(), "cpu"
    loaded = load_model(model or "bundled")
    loaded.network.to(pick_device(device))
    return loaded, str(loaded.device)
