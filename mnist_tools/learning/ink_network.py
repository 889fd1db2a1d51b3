"""The U-Net that masks ink and boxes each digit."""

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from mnist_tools.photos.features import CHANNELS


def _conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class InkNetwork(nn.Module):
    """Takes features whose sides are multiples of 16.

    Gives ink logits for each pixel and, at a quarter of the resolution, five maps: the logit that a digit is
    centred here, the offset to its centre in digit sizes, and the logarithms of its width and height.
    """

    def __init__(self) -> None:
        super().__init__()
        # Nothing runs at full resolution, where a convolution costs the most.
        self.down = nn.ModuleList(
            [
                nn.Sequential(_conv(CHANNELS, 16, 4, 2), _conv(16, 16)),
                nn.Sequential(_conv(16, 32, stride=2), _conv(32, 32)),
                nn.Sequential(_conv(32, 64, stride=2), _conv(64, 64)),
                _conv(64, 80, stride=2),
            ]
        )
        self.context = nn.ModuleList(_conv(80, 80) for _ in range(3))
        self.narrow = nn.ModuleList([nn.Conv2d(80, 64, 1), nn.Conv2d(64, 32, 1), nn.Conv2d(32, 16, 1)])
        self.up = nn.ModuleList([_conv(64, 64), _conv(32, 32), _conv(16, 16)])
        self.boxes = nn.Conv2d(32, 5, 3, padding=1)
        self.ink = nn.Conv2d(16, 4, 1)
        with torch.no_grad():  # most of a page is empty
            self.get_parameter("ink.bias").fill_(-3)
            self.get_parameter("boxes.bias")[0] = -4

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        skips = []
        for stage in self.down:
            features = stage(features)
            skips.append(features)
        for block in self.context:
            features = features + block(features)
        levels = []
        for narrow, stage, skip in zip(self.narrow, self.up, skips[-2::-1], strict=True):
            features = stage(interpolate(narrow(features), scale_factor=2.0) + skip)
            levels.append(features)
        return torch.pixel_shuffle(self.ink(levels[2]), 2), self.boxes(levels[1])
