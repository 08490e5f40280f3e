"""Nearest neighbours by cosine similarity, within each member of a batch."""

import torch
from torch import Tensor

from lpcd.core import GraphBatch
from lpcd.ops.pacing import cells_at_once

# A matrix product rounds equal columns differently, according to where they lie.
_ROUNDING = 1e-14
# A row's similarities are screened in groups of this many, since a maximum is far cheaper than a selection.
_GROUP = 32


def cosine_neighbors(graphs: GraphBatch, features: Tensor, k: int) -> Tensor:
    """Pair each node with the ``k`` others whose ``features`` ``(N, d)`` are most alike, ``(2, P)``.

    Ties go to the lower index. Only a positive similarity makes a neighbour, so a node may get fewer.
    """
    # Float32 cannot tell angles below 3e-4 apart, and two-class logits crowd into just such angles.
    unit = graphs.pad(torch.nn.functional.normalize(features.double(), dim=1))
    size = unit.shape[1]
    k = min(k, size - 1)
    step = max(32, cells_at_once(graphs.device) // (len(graphs) * size))
    columns = torch.nn.functional.pad(unit.mT, (0, -size % _GROUP))
    # The blocks share their buffers: paging fresh memory in would take longer than the product does.
    similarity, scores = unit.new_empty(0), unit.new_empty(len(graphs), size, k)
    nearest = torch.empty_like(scores, dtype=torch.int64)
    for start in range(0, size, step):
        rows = slice(start, start + step)
        torch.bmm(unit[:, rows], columns, out=similarity.resize_(0))
        similarity.diagonal(start, dim1=1, dim2=2).fill_(-2)
        scores[:, rows], nearest[:, rows] = _stable_topk(similarity, k)
    member, node, rank = (scores > 0).nonzero().T
    return torch.stack([node, nearest[member, node, rank]]) + graphs.ptr[member]


def _stable_topk(similarity: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """``topk`` breaks ties arbitrarily, so the rows with a tie at the cut are chosen again."""
    scores, index = _topk(similarity, k + 1)
    cut = scores[..., max(k - 1, 0)]
    tied = (cut > 0) & (cut - scores[..., -1] <= _ROUNDING)
    rows = similarity[tied] - cut[tied][:, None]
    above, equal = rows > _ROUNDING, rows.abs() <= _ROUNDING
    chosen = above | (equal & (equal.cumsum(1) <= k - above.sum(1, keepdim=True)))
    index[..., :k][tied] = chosen.nonzero()[:, 1].view(len(rows), k)
    return scores[..., :k], index[..., :k]


def _topk(similarity: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """The k highest of a row lie in the k groups whose own highest are greatest."""
    groups = similarity.shape[2] // _GROUP
    if groups < 4 * k:
        return similarity.topk(k, dim=2)
    best_groups = similarity.unflatten(2, (_GROUP, groups)).amax(2).topk(k, dim=2, sorted=False).indices
    index = (best_groups[..., None] + groups * torch.arange(_GROUP, device=similarity.device)).flatten(2)
    scores, chosen = similarity.gather(2, index).topk(k, dim=2)
    return scores, index.gather(2, chosen)
