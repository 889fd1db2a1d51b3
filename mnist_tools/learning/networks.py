"""The classifiers. Each takes scaled 28x28 images and gives logits."""

from collections import OrderedDict
from collections.abc import Callable

from torch import nn


def lenet5(classes: int, last_relu: bool = False) -> nn.Module:
    """The PyTorch tutorial's network under its `state_dict` keys. No activation follows the convolutions."""
    features = nn.Sequential(nn.Conv2d(1, 20, 5), nn.MaxPool2d(2), nn.Conv2d(20, 50, 5), nn.MaxPool2d(2))
    head = nn.Sequential(nn.Linear(800, 500), nn.ReLU(), nn.Linear(500, classes), *[nn.ReLU()] * last_relu)
    return nn.Sequential(OrderedDict(cnn_layers=features, flatten=nn.Flatten(), fc_layers=head))


def tanh_cnn(classes: int) -> nn.Module:
    """The MATLAB tutorial's network. Its second convolution is as large as its input: one value a unit."""
    features = nn.Sequential(nn.Conv2d(1, 12, 5), nn.Tanh(), nn.AvgPool2d(2), nn.Conv2d(12, 100, 12), nn.Tanh())
    head = nn.Sequential(nn.Linear(100, classes))
    return nn.Sequential(OrderedDict(cnn_layers=features, flatten=nn.Flatten(), fc_layers=head))


ARCHITECTURES: dict[str, Callable[[int], nn.Module]] = {
    "lenet5": lenet5,
    "lenet5-last-relu": lambda classes: lenet5(classes, last_relu=True),
    "tanh-cnn": tanh_cnn,
}


def last_layer(network: nn.Module) -> nn.Linear:
    return [layer for layer in network.modules() if isinstance(layer, nn.Linear)][-1]
