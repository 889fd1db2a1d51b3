"""What `test` and `detect` need of a model, whichever library runs it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Protocol

from mnist_tools.arrays import Array

ASSETS = Path(__file__).with_name("assets")
SAMPLE = ASSETS / "mnist-sample.npz"
DIGITS = tuple("0123456789")

Ground = Literal["dark", "light", "any"]
"""The background of the 28x28 images that a model learned from. Images on that ground reach it unchanged."""


class Classifier(Protocol):
    @property
    def classes(self) -> Sequence[str]: ...

    @property
    def ground(self) -> Ground: ...

    def probabilities(self, images: Array) -> Array:
        """uint8 (count, 28, 28) to float32 (count, classes)."""
        ...


def doubted(probabilities: Array, labels: Sequence[str], classes: Sequence[str]) -> dict[int, str]:
    """The positions of the images that are confidently read as another class than their label, with that class."""
    places = {name: at for at, name in enumerate(classes)}
    sure = (probabilities.max(1) > 0.7).nonzero()[0].tolist()
    wrong = [at for at in sure if labels[at] in places and probabilities[at, places[labels[at]]] < 0.1]
    return {at: classes[int(probabilities[at].argmax())] for at in wrong}
