"""Which device computes, and at what precision."""

from functools import cache

import torch

from mnist_tools.errors import InputError


def pick_device(name: str = "auto") -> torch.device:
    """The named device; for "auto", CUDA, then MPS, then the CPU."""
    counts = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    present = [kind for kind, count in counts.items() if count]
    kind, _, index = (present[0] if name == "auto" else name).partition(":")
    if kind not in present or index not in ("", *map(str, range(counts[kind]))):
        raise InputError(f"--device {name}", f"this machine has no such device; use auto or {' or '.join(present)}")
    return torch.device(kind if name == "auto" else name)


@cache
def compute_type(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has instructions for it. Emulated, it is many times slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def autocast(device: torch.device) -> torch.autocast:
    # A CUDA graph cannot replay casts that were cached while it was recorded.
    return torch.autocast(device.type, torch.bfloat16, compute_type(device) == torch.bfloat16, cache_enabled=False)
