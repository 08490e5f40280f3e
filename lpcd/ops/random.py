"""Counter-based random numbers.

A draw is a hash of the seed and its own keys. It needs no state, is the same on every device, and does not depend on
what else is drawn, so a member of a batch gets the numbers that it would get alone.
"""

from hashlib import blake2b

import torch
from torch import Tensor

from lpcd.core import GraphBatch
from lpcd.core.graph import offsets

# SplitMix64's constants, as signed 64-bit integers.
_GOLDEN, _FIRST, _SECOND = -0x61C8864680B583EB, -0x40A7B892E31B1A47, -0x6B2FB644ECCEEE15


def derive(seed: int, *purpose: str | int) -> int:
    """Derive an independent 31-bit seed for one purpose; every library accepts that range."""
    return int.from_bytes(blake2b(repr((seed, *purpose)).encode(), digest_size=4).digest(), "big") >> 1


def _shifted(bits: Tensor, places: int, out: Tensor) -> Tensor:
    return torch.bitwise_right_shift(bits, places, out=out).bitwise_and_((1 << (64 - places)) - 1)


def random_bits(seed: int, *keys: Tensor) -> Tensor:
    """Hash integer keys, which broadcast together, to non-negative 53-bit integers."""
    bits = keys[0].new_full((), derive(seed), dtype=torch.int64) * _FIRST
    for key in keys:
        # In place from here, since fresh memory costs more than the arithmetic.
        bits = (bits + _GOLDEN).add(key.long(), alpha=_GOLDEN)
        scratch = torch.empty_like(bits)
        bits.bitwise_xor_(_shifted(bits, 30, scratch)).mul_(_FIRST)
        bits.bitwise_xor_(_shifted(bits, 27, scratch)).mul_(_SECOND)
        bits.bitwise_xor_(_shifted(bits, 31, scratch))
    return _shifted(bits, 11, bits)


def uniform(seed: int, *keys: Tensor) -> Tensor:
    """Draw a float64 in [0, 1) for each combination of keys."""
    return random_bits(seed, *keys).double().div_(2**53)


def axes(*shape: int, device: torch.device) -> list[Tensor]:
    """Make the keys that broadcast to every index of this shape."""
    return [torch.arange(size, device=device).view(-1, *[1] * (len(shape) - 1 - at)) for at, size in enumerate(shape)]


def uniform_grid(seed: int, *shape: int, device: torch.device) -> Tensor:
    """Draw a tensor of this shape. A larger shape extends a smaller one without changing its entries."""
    return uniform(seed, *axes(*shape, device=device))


def member_keys(graphs: GraphBatch) -> Tensor:
    """Hash each member's edges, ``(B,)``. Draws keyed by this differ between graphs, yet not between batches."""
    arcs = random_bits(0, *graphs.local[graphs.edge_index]) >> 24
    return offsets(arcs)[graphs.rowptr[graphs.ptr]].diff()
