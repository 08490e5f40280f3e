"""Sparse matrix times dense matrix."""

from typing import Any

import torch
from torch import Tensor


def spmm(rowptr: Tensor, col: Tensor, values: Tensor | None, dense: Tensor) -> Tensor:
    """Multiply a CSR matrix, all ones if ``values`` is None, by ``dense`` ``(N, d)``.

    ``embedding_bag`` is this very product. In float32 on a CPU it is several times faster than ``torch.sparse.mm``,
    and on CUDA it sums each row in a fixed order.
    """
    return torch.nn.functional.embedding_bag(
        col, dense.contiguous(), rowptr, mode="sum", per_sample_weights=values, include_last_offset=True
    )


def symmetric_spmm(rowptr: Tensor, col: Tensor, values: Tensor | None, dense: Tensor) -> Tensor:
    """``spmm`` by a constant symmetric matrix, whose gradient is the same product and needs no transpose."""
    return _SymmetricProduct.apply(rowptr, col, values, dense)


class _SymmetricProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rowptr: Tensor, col: Tensor, values: Tensor | None, dense: Tensor) -> Tensor:
        ctx.matrix = (rowptr, col, values)
        return spmm(rowptr, col, values, dense.detach())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, None, None, Tensor]:
        rowptr, col, values = ctx.matrix
        return None, None, None, spmm(rowptr, col, values, gradient)
