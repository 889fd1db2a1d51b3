"""Random changes to a whole batch, made on its device. Never mirrored: digits are not symmetric."""

import torch
from torch import Tensor
from torch.nn.functional import grid_sample, max_pool2d

from mnist_tools.dataset import SIDE


class Augmenter:
    """Shifts, turns, slants, stretches and bends images. From `strength` 1 it also varies the pen."""

    def __init__(self, strength: float, device: torch.device) -> None:
        axis = (torch.arange(SIDE) * 2 + 1) / SIDE - 1
        self.grid = torch.cartesian_prod(axis, axis).flip(1).to(device)
        x, y = self.grid.T
        zero, one = torch.zeros_like(x), torch.ones_like(x)
        # Every warp is a random mix of these fields of (dx, dy), so a batch takes one matrix product.
        fields = [(0.07 * one, zero), (zero, 0.07 * one), (-0.11 * y, 0.11 * x), (0.1 * y, zero)]
        fields += [(0.06 * x, 0.06 * y), (0.08 * x, zero)]
        for knot in torch.cartesian_prod(*[torch.linspace(-0.6, 0.6, 4)] * 2).to(device):
            bump = 0.05 * torch.exp(-(self.grid - knot).square().sum(1) / 0.16)
            fields += [(bump, zero), (zero, bump)]
        self.fields = strength * torch.stack([torch.stack(field, 1).flatten() for field in fields])
        self.strength = strength

    def __call__(self, images: Tensor) -> Tensor:
        """`images` is float (count, 1, 28, 28), from 0 to 255."""
        if not self.strength:
            return images
        count, device = len(images), images.device
        mix = torch.randn(count, len(self.fields), device=device)
        grid = torch.addmm(self.grid.flatten(), mix, self.fields).view(count, SIDE, SIDE, 2)
        # Clamping repeats the border, so a light ground stays light. MPS lacks that padding mode.
        images = grid_sample(images, grid.clamp(1 / SIDE - 1, 1 - 1 / SIDE), align_corners=False)
        if self.strength < 1:
            return images
        pen = torch.rand(count, 1, 1, 1, device=device) * 1.1 - 0.55
        return images.lerp(max_pool2d(images, 3, 1, 1), pen).clamp(0, 255)
