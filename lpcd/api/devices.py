"""Choosing the device for a job, and refusing a job that cannot fit in its memory."""

from collections.abc import Sequence
from typing import Any

import psutil
import torch

from lpcd.api.registry import name_of
from lpcd.core import Graph, InputError

# Below both of these a job is all kernel launches, and the CPU has finished before CUDA has started.
_GPU_FROM_EDGES = 50_000
_GPU_FROM_GRAPHS = 8


def resolve_device(device: str | torch.device) -> torch.device:
    """Turn "auto", "cpu", "cuda" or "cuda:N" into a device that exists; "auto" is a GPU if there is one."""
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, index = str(device).partition(":")
    if kind not in ("cpu", "cuda") or (index and not index.isdecimal()):
        raise InputError(f"Unknown device {device!r}. Choose from: auto, cpu, cuda, cuda:N.")
    if kind == "cpu":
        return torch.device("cpu")
    if int(index or 0) >= (found := torch.cuda.device_count()):
        raise InputError(
            f"device={device} was asked for, but PyTorch finds {found or 'no'} CUDA GPU{'s' * (found > 1)}. "
            "Use device=auto or device=cpu, or install a CUDA build of PyTorch."
        )
    return torch.device("cuda", int(index) if index else torch.cuda.current_device())


def device_for(method: Any, graphs: Sequence[Graph], requested: str | torch.device) -> torch.device:
    """Pick where ``method`` runs on a batch: "auto" takes the GPU for a job large enough to gain, if it fits there."""
    needed, edges = sum(map(method.memory, graphs)), sum(graph.num_edges for graph in graphs)
    gains = not method.on_host and (edges >= _GPU_FROM_EDGES or len(graphs) >= _GPU_FROM_GRAPHS)
    device = resolve_device("cpu" if requested == "auto" and not gains else requested)
    if requested == "auto" and needed > _free_memory(device):
        device = resolve_device("cpu")
    if needed > (free := _free_memory(device)):
        raise InputError(
            f"{name_of(method)} needs about {needed / 1e9:.1f} GB for this input, and {device} has {free / 1e9:.1f} GB "
            "free. Free some memory, or use a leaner method: joint for communities, resource_allocation for links."
        )
    return device


def _free_memory(device: torch.device) -> int:
    if device.type == "cpu":
        return psutil.virtual_memory().available
    return torch.cuda.mem_get_info(device)[0] + torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
