"""The leading eigenpairs of every member of a batch."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from lpcd.core import GraphBatch
from lpcd.ops.random import derive, uniform_grid
from lpcd.ops.spmm import spmm

_DENSE_UP_TO = 300
_TOLERANCE = 1e-4
_MAX_ITERATIONS = 60
_MAX_DEGREE = 40
# A filter that amplified the top eigenvector more than this would drown the others in float32's rounding.
_MAX_GAIN = 1e4


def top_eigenpairs(
    graphs: GraphBatch, values: Tensor, count: int, seed: int, level: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Find the ``count`` largest eigenvalues of each member's symmetric matrix, whose spectrum lies in [-1, 1].

    Both solvers work on whole subspaces, so they find every copy of a repeated eigenvalue, as disconnected graphs have.

    Args:
        values: The matrix entry of each arc, ``(2E,)``.
        count: At most the largest member's size. A smaller member's surplus eigenvalues are below -1.
        level: Stop as soon as it is known how many of a member's eigenvalues lie above this, ``(B,)``.

    Returns:
        Float32 eigenvalues, largest first, ``(B, count)``, and eigenvectors, ``(N, count)``.
    """
    width = count + max(8, count // 4)
    small = [size <= max(_DENSE_UP_TO, 4 * width) for size in graphs.sizes]
    if all(small):
        return _dense(graphs, values, count)
    if not any(small):
        return _filtered_subspace(graphs, values.float(), count, width, seed, level)
    levels = [None] * len(graphs) if level is None else level.split(1)
    parts = zip(graphs, values.split((2 * graphs.edge_counts).tolist()), levels, strict=True)
    eigenvalues, vectors = zip(*(top_eigenpairs(graph, own, count, seed, at) for graph, own, at in parts), strict=True)
    return torch.cat(eigenvalues), torch.cat(vectors)


def _dense(graphs: GraphBatch, values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    matrix = graphs.to_dense(values.double()) - 2 * torch.diag_embed(~graphs.mask)
    eigenvalues, vectors = (part.flip(-1)[..., :count].float() for part in torch.linalg.eigh(matrix))
    surplus = (0, count - eigenvalues.shape[1])
    pad = torch.nn.functional.pad
    return pad(eigenvalues, surplus, value=-2), pad(graphs.unpad(vectors), surplus)


def _filtered_subspace(
    graphs: GraphBatch, values: Tensor, count: int, width: int, seed: int, level: Tensor | None
) -> tuple[Tensor, Tensor]:
    """Chebyshev-filtered subspace iteration (Zhou, Saad, Tiago and Chelikowsky, 2006)."""

    def multiply(block: Tensor) -> Tensor:
        return graphs.pad(spmm(graphs.rowptr, graphs.col, values, graphs.unpad(block)))

    start = uniform_grid(derive(seed, "eigenvectors"), max(graphs.sizes), width, device=graphs.device).float() - 0.5
    block = start * graphs.mask[..., None]
    for _ in range(_MAX_ITERATIONS):
        eigenvalues, block, residual = _rayleigh_ritz(multiply, block)
        unsettled = ((residual[:, :count] > _TOLERANCE) & _needed(eigenvalues[:, :count], level)).any(1)
        if not unsettled.any():
            break
        top = (eigenvalues[:, 0] + 2 * residual[:, 0]).clamp(max=1)
        # Staying under the top lets the filter work when one repeated eigenvalue fills the whole block.
        cut = torch.minimum(eigenvalues[:, -1], top - 1e-2).clamp(min=-0.99)
        filtered = _chebyshev(multiply, block, cut[:, None, None], top[:, None, None])
        block = torch.where(unsettled[:, None, None], filtered, block, out=filtered)
    else:
        eigenvalues, block, _ = _rayleigh_ritz(multiply, block)
    return eigenvalues[:, :count], graphs.unpad(block[..., :count])


def _needed(estimates: Tensor, level: Tensor | None) -> Tensor | bool:
    """Which pairs must converge. Estimates are lower bounds, so none if all are above the level; else to the next."""
    if level is None:
        return True
    below = (estimates <= level[:, None]).cumsum(1)
    return (below <= 1) & (below[:, -1:] > 0)


def _rayleigh_ritz(multiply: Callable[[Tensor], Tensor], block: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The best eigenvalues and eigenvectors within a subspace, largest first, and their residual norms."""
    basis = torch.linalg.qr(block).Q.contiguous()
    image = multiply(basis)
    eigenvalues, rotation = (part.flip(-1).float() for part in torch.linalg.eigh((basis.mT @ image).double()))
    vectors = basis @ rotation
    residuals = (image @ rotation).addcmul_(vectors, -eigenvalues[:, None])
    return eigenvalues, vectors, residuals.square_().sum(1).sqrt()


def _chebyshev(multiply: Callable[[Tensor], Tensor], block: Tensor, cut: Tensor, top: Tensor) -> Tensor:
    """Apply a polynomial that stays within ±1 on [-1, cut] and grows as fast as any can above it."""
    centre, radius = (cut - 1) / 2, (cut + 1) / 2
    growth = math.acosh(max(float(((top - centre) / radius).max()), 1 + 1e-6))
    degree = min(_MAX_DEGREE, max(1, int(math.acosh(_MAX_GAIN) / growth)))
    previous, current = block, multiply(block).addcmul_(block, -centre).div_(radius)
    for _ in range(degree - 1):
        previous, current = current, multiply(current).addcmul_(current, -centre).mul_(2 / radius).sub_(previous)
    return current
