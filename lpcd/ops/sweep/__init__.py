"""One sweep of belief propagation for a planted partition, in time and memory linear in the edges.

An edge with prior chance p of being a community edge weighs the labels r and s of its ends by

    1 - p + p · [r = s] · G_r,    G_r = (volume of the region) / (volume of r).

A belief is held as an *excess* on a few labels; what is left of its mass follows the prior π. Excesses are fixed-point
integers, so the totals over communities add up exactly on any device and in any order.
"""

from torch import Tensor

from lpcd.ops.phases import Phase
from lpcd.ops.sweep import compiled, tensors
from lpcd.ops.sweep.field import ONE, WIDTH, Field

__all__ = ["ONE", "WIDTH", "Field", "first_arcs", "sweep"]


def first_arcs(rowptr: Tensor, col: Tensor, beliefs: Tensor) -> tuple[Tensor, Tensor]:
    """Give each arc's opposite, and as its first message the belief of its source."""
    return (tensors if col.is_cuda else compiled).first_arcs(rowptr, col, beliefs)


def sweep(field: Field, phases: list[Phase]) -> None:
    """Update every node once. The nodes of a phase all see the state that the phase before left."""
    (tensors if field.rowptr.is_cuda else compiled).sweep(field, phases)
