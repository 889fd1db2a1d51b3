"""The optimisers and the learning-rate schedule. No step reads a value back from the device."""

from __future__ import annotations

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from mnist_tools.learning.devices import compute_type

_MOMENTUM = 0.9
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


def schedule(step: int, steps: int) -> float:
    """The share of the peak learning rate: a short warm-up, then a straight line to zero."""
    return min((step + 1) / min(0.05 * steps + 1, 100), (steps - step) / steps)


class Muon:
    """Momentum whose update is made orthogonal (Jordan et al., 2024), scaled to take AdamW's learning rates.

    `torch.optim.Muon` refuses convolution kernels and always computes in bfloat16, which most CPUs emulate.
    """

    def __init__(self, weights: Iterable[Tensor], rate: Tensor, weight_decay: float) -> None:
        self.momenta = {weight: torch.zeros_like(weight) for weight in weights}
        self.rate, self.weight_decay = rate, weight_decay

    @torch.no_grad()
    def step(self) -> None:
        a, b, c = _NEWTON_SCHULZ
        for weight, momentum in self.momenta.items():
            assert weight.grad is not None
            momentum.lerp_(weight.grad, 1 - _MOMENTUM)
            update = weight.grad.lerp(momentum, _MOMENTUM).flatten(1)
            update = (update / (update.norm() + 1e-12)).to(compute_type(weight.device))
            for _ in range(5):
                gram = update @ update.T
                update = torch.addmm(update, torch.addmm(gram, gram, gram, beta=b, alpha=c), update, beta=a)
            weight.mul_(1 - self.rate * self.weight_decay)
            weight.addcmul_(update.view_as(weight), self.rate, value=-0.2 * max(update.shape) ** 0.5)


class Optimiser:
    """Steps a network by "sgd", "adam", or "muon" (Muon for hidden layers, AdamW for the rest)."""

    def __init__(self, network: nn.Module, name: str, peak_rate: float, weight_decay: float = 0) -> None:
        self.network, self.peak_rate = network, peak_rate
        weights = list(network.parameters())
        device = weights[0].device
        # A tensor, so that a recorded CUDA graph sees it change.
        self.rate = torch.tensor(peak_rate, device=device)
        hidden = [weight for weight in weights if name == "muon" and weight.ndim > 1 and len(weight) >= 16]
        others = [weight for weight in weights if all(weight is not other for other in hidden)]
        self.muon = Muon(hidden, self.rate, weight_decay)
        self.plain: torch.optim.Optimizer
        if name == "sgd":
            self.plain = torch.optim.SGD(others, self.rate, fused=True)
        else:
            self.plain = torch.optim.Adam(others, self.rate, fused=True, capturable=device.type == "cuda")

    def set_pace(self, share: float) -> None:
        self.rate.fill_(self.peak_rate * share)

    def descend(self, loss: Tensor) -> None:
        self.network.zero_grad()
        loss.backward()
        self.muon.step()
        self.plain.step()
