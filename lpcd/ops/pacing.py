"""How work is paced on each device: the size of its blocks, and how often the host asks whether it is done."""

import torch
from torch import Tensor

_CPU_BLOCK = 2**21
_BYTES_PER_CELL = 256
_STEPS_BETWEEN_CHECKS = 8


def cells_at_once(device: torch.device) -> int:
    """The entries of one temporary block. A CPU wants it in cache; a card wants it large, with room for several."""
    if device.type != "cuda":
        return _CPU_BLOCK
    return torch.cuda.get_device_properties(device).total_memory // _BYTES_PER_CELL


def all_stopped(running: Tensor, step: int) -> bool:
    """Tell whether a loop can end. Asking stalls a card, so it is asked rarely; members that stopped must stay put."""
    return (step + 1) % _check_interval(running.device) == 0 and not running.any()


def _check_interval(device: torch.device) -> int:
    return _STEPS_BETWEEN_CHECKS if device.type == "cuda" else 1
