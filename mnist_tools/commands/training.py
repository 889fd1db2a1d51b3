"""train."""

from __future__ import annotations

__lazy_modules__ = ["mnist_tools.figures.charts"]

import math
import time
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from mnist_tools.choices import Architecture, OptimiserName
from mnist_tools.errors import InputError, StrPath
from mnist_tools.figures.charts import draw_curves
from mnist_tools.files import Paths
from mnist_tools.learning.devices import pick_device
from mnist_tools.learning.model import Model, load_model
from mnist_tools.learning.recipe import Recipe, choose_recipe
from mnist_tools.learning.training import fit
from mnist_tools.learning.training_data import accuracy, examples_for, gather, starting_model
from mnist_tools.output import check_figure_is_free, check_file_is_free, new_file
from mnist_tools.progress import Progress, Say, silent, unsaid
from mnist_tools.wording import counted

_MOST_REPORTS = 20


@dataclass(frozen=True)
class Epoch:
    number: int
    loss: float
    accuracy: float
    """On the augmented training images."""
    validation_accuracy: float | None


@dataclass
class Trained:
    """What `train` did."""

    path: Path
    device: str
    classes: list[str]
    counts: dict[str, int]
    """Images by split."""
    recipe: Recipe
    history: list[Epoch] = field(default_factory=list, repr=False)
    accuracies: dict[str, float] = field(default_factory=dict)
    """Of the finished model, on the validation and test splits."""
    seconds: float = 0
    """In the training loop alone."""


def _save(model: Model, path: Path, overwrite: bool) -> None:
    with new_file(path, overwrite) as file:
        model.save(file)


def _free_name(path: Path) -> Path:
    options = (path.with_stem(f"{path.stem}-interrupted-{number}") if number else path for number in count())
    return next(option for option in options if not option.exists())


def train(
    sources: Paths,
    out: StrPath = "model.pt",
    *,
    arch: Architecture | None = None,
    init: StrPath | None = None,
    epochs: int | None = None,
    per_class: int | None = None,
    validation: float | None = None,
    optimiser: OptimiserName | None = None,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    plain: bool = False,
    seed: int = 0,
    device: str = "auto",
    curves: StrPath | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    say: Say = unsaid,
) -> Trained:
    """Train a classifier on one or more datasets or folders of photos, and save it as `out`.

    Settings left as None are chosen from the amount of data. `init` is "bundled" or a model to fine-tune.
    `validation` is the share to hold out: by default 0.15 where no source has a test or validation split.
    `plain` turns off augmentation, label smoothing, weight decay and the learning-rate schedule. `say` gets a
    line for each decision and epoch. On KeyboardInterrupt the last finished epoch is saved, never over a file.
    """
    path, chosen = Path(out), pick_device(device)
    check_file_is_free(path, overwrite)
    check_figure_is_free(curves, overwrite)
    start = None if init is None else load_model(init)
    if start is not None and arch is not None and not start.architecture.startswith(arch):
        raise InputError(str(init), f"is a {start.architecture}, not a {arch}; leave out --arch")
    if arch == "tanh-cnn":
        validation = validation or 0  # that tutorial trains on every image
    data = gather(sources, start.ground if start else None, per_class, validation, seed, progress, say)

    model = starting_model(data, start, arch or "lenet5", seed)
    model.network.to(chosen)
    examples = examples_for(model, data, start, say)
    recipe = choose_recipe(
        len(examples.turns),
        architecture=model.architecture,
        fine_tuning=start is not None and not set(model.classes).isdisjoint(start.classes),
        on_gpu=chosen.type == "cuda",
        plain=plain,
        epochs=epochs,
        batch_size=batch_size,
        optimiser=optimiser,
        learning_rate=learning_rate,
    )
    counts = {name: len(samples) for name, samples in data.splits.items()}
    result = Trained(path, str(chosen), list(model.classes), counts, recipe)
    epochs_text = counted(recipe.epochs, "epoch")
    say(f"Training on {chosen}: {counts['train']:,} images, {len(model.classes)} classes, {epochs_text}")

    finished, began = None, time.perf_counter()
    try:
        for number, (loss, right) in enumerate(fit(model, examples, recipe, progress), 1):
            if not math.isfinite(loss):
                raise InputError(out, "was not written, as the loss is no longer a number; lower --learning-rate")
            finished = number, model.weights()
            due = number % -(-recipe.epochs // _MOST_REPORTS) == 0 or number == recipe.epochs
            checked = accuracy(model, data.splits["validation"]) if due and "validation" in data.splits else None
            result.history.append(Epoch(number, loss, right, checked))
            if due:
                ending = "" if checked is None else f", validation {checked:.2%}"
                say(f"Epoch {number}/{recipe.epochs}: loss {loss:.4f}, accuracy {right:.2%}{ending}")
    except KeyboardInterrupt:
        if finished is not None:
            model.network.load_state_dict(finished[1])
            _save(model, kept := _free_name(path), overwrite=False)
            say(f"Interrupted. The model after epoch {finished[0]} is in {kept}")
        raise
    result.seconds = time.perf_counter() - began
    _save(model, path, overwrite)

    result.accuracies = {name: accuracy(model, samples) for name, samples in data.splits.items() if name != "train"}
    if curves is not None:
        training = {epoch.number: epoch.accuracy for epoch in result.history}
        held = {epoch.number: value for epoch in result.history if (value := epoch.validation_accuracy) is not None}
        with new_file(curves, overwrite) as file:
            draw_curves([epoch.loss for epoch in result.history], {"training": training, "validation": held}, file)
    return result
