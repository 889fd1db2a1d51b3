"""The training loop: one for every device, with all images on that device."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch.nn.functional import cross_entropy

from mnist_tools.arrays import Array
from mnist_tools.learning.augmentation import Augmenter
from mnist_tools.learning.devices import autocast
from mnist_tools.learning.model import Model
from mnist_tools.learning.optimisers import Optimiser, schedule
from mnist_tools.learning.recipe import Recipe
from mnist_tools.progress import Progress

_STEPS_BETWEEN_REPORTS = 50
_STEPS_BEFORE_RECORDING = 3


@dataclass(frozen=True)
class Examples:
    images: Array
    """uint8 (count, 28, 28)."""
    targets: Array
    """The position of each image's class in the model's."""
    turns: Array
    """The images that make an epoch, by position. Those of rare classes come more than once."""


def fit(model: Model, examples: Examples, recipe: Recipe, progress: Progress) -> Iterator[tuple[float, float]]:
    """Train `model` in place on its device. Yields each epoch's loss and accuracy on the augmented images."""
    device, network = model.device, model.network.to(memory_format=torch.channels_last)
    images = torch.from_numpy(examples.images).to(device)[:, None]
    targets, turns = torch.from_numpy(examples.targets).to(device), torch.from_numpy(examples.turns).to(device)
    augment = Augmenter(recipe.augmentation, device)
    optimiser = Optimiser(network, recipe.optimiser, recipe.learning_rate, recipe.weight_decay)
    batch = torch.zeros(min(recipe.batch_size, len(turns)), dtype=torch.int64, device=device)
    totals = torch.zeros(2, device=device)

    def step() -> None:
        inputs, wanted = model.scaled(augment(images[batch].float())), targets[batch]
        with autocast(device):
            logits = network(inputs)
        loss = cross_entropy(logits.float(), wanted, label_smoothing=recipe.label_smoothing)
        optimiser.descend(loss)
        totals.add_(torch.stack([loss.detach(), (logits.argmax(1) == wanted).float().mean()]))

    take_step = _as_cuda_graph(step, device) if device.type == "cuda" else step
    steps = -(-len(turns) // len(batch))
    for epoch in range(recipe.epochs):
        totals.zero_()
        # The last batch is topped up from the first, since a CUDA graph needs one size.
        order = turns[torch.randperm(len(turns), device=device)].repeat(2)[: steps * len(batch)]
        for done, rows in enumerate(order.view(steps, -1), 1):
            batch.copy_(rows)
            optimiser.set_pace(schedule(epoch * steps + done - 1, recipe.epochs * steps) if recipe.decay else 1)
            take_step()
            if done % _STEPS_BETWEEN_REPORTS == 0 or done == steps:
                loss, accuracy = (totals / done).tolist()  # the only wait for the device
                status = f"Training: epoch {epoch + 1}/{recipe.epochs}, loss {loss:.3f}, accuracy {accuracy:.1%}"
                progress(status, epoch * steps + done, recipe.epochs * steps)
        yield loss, accuracy


def _as_cuda_graph(step: Callable[[], None], device: torch.device) -> Callable[[], None]:
    """Replay the step with one launch, since launching kernels is what bounds so small a network."""
    torch.cuda.set_device(device)
    torch.backends.cudnn.deterministic = True  # or one seed would not give one model
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    calls = 0

    def take_step() -> None:
        nonlocal calls
        calls += 1
        if calls <= _STEPS_BEFORE_RECORDING:  # these allocate the optimiser's state and choose kernels
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                step()
            torch.cuda.current_stream().wait_stream(stream)
            return
        if calls == _STEPS_BEFORE_RECORDING + 1:
            with torch.cuda.graph(graph, stream=stream):
                step()
        graph.replay()

    return take_step
