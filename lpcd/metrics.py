"""Scores of partitions and of link rankings."""

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from lpcd.core import GraphBatch
from lpcd.ops.segments import group_sum, segment_sum

# Up to this many pairs of communities, a full table costs less than building a sparse one.
_DENSE_CELLS = 2**16


def modularity(graphs: GraphBatch, labels: Tensor, resolution: float = 1.0) -> Tensor:
    """Newman and Girvan's modularity of each member, with any weights; 0 for a member with no edge.

    Q = Σ_c [ inside(c) / 2m - resolution · (strength(c) / 2m)² ]

    Args:
        labels: Communities, counted from 0 within each member, ``(N,)``.

    Returns:
        Float64 scores, ``(B,)``.
    """
    weight = graphs.arc_weight
    member_arcs, width = graphs.rowptr[graphs.ptr], int(labels.max()) + 1
    total = segment_sum(weight, member_arcs)[:, None]
    inside = segment_sum(weight * (labels[graphs.row] == labels[graphs.col]), member_arcs)[:, None]
    strength = group_sum(segment_sum(weight, graphs.rowptr), graphs.member * width + labels, len(graphs) * width)
    expected = (strength.view(len(graphs), width) / total).square().sum(1, keepdim=True)
    return (inside / total - resolution * expected).squeeze(1).nan_to_num(0)


def best_partners(labels: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Match communities one to one so that most nodes agree (the Hungarian method). Both count from 0.

    Returns:
        Each label's partner in ``reference``, or -1 if it finds none.
    """
    import scipy.sparse as sp
    from scipy.optimize import linear_sum_assignment
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    rows, columns = labels.max() + 1, reference.max() + 1
    if rows * columns <= _DENSE_CELLS:
        table = np.bincount(labels * columns + reference, minlength=rows * columns).reshape(rows, columns)
        found, partner = linear_sum_assignment(table, maximize=True)
    else:
        # Each label also gets a stand-in of its own, so that a full matching exists; every weight rises by 1 alike.
        overlap = sp.csr_array((np.ones(len(labels)), (labels, reference)))
        overlap.data += 1
        choices = sp.hstack([overlap, sp.eye_array(rows)], "csr")
        found, partner = min_weight_full_bipartite_matching(choices, maximize=True)
    partners = np.full(rows, -1)
    partners[found] = np.where(partner < columns, partner, -1)
    return partners


def nmi(truth: ArrayLike, labels: ArrayLike, average: str = "arithmetic") -> float:
    """Normalised mutual information. LPGSE's tables use the arithmetic mean, and CDLP's the geometric."""
    from sklearn.metrics import normalized_mutual_info_score

    return float(normalized_mutual_info_score(np.asarray(truth), np.asarray(labels), average_method=average))


def ami(truth: ArrayLike, labels: ArrayLike) -> float:
    """Mutual information adjusted for chance, which unlike NMI does not reward splitting."""
    from scipy.stats import entropy
    from sklearn.metrics import mutual_info_score

    one, other = (np.unique(np.asarray(each), return_counts=True)[1] for each in (truth, labels))
    shared, most = mutual_info_score(np.asarray(truth), np.asarray(labels)), (entropy(one) + entropy(other)) / 2
    chance = _expected_information(one, other)
    return 1.0 if most - chance < 1e-12 else float((shared - chance) / (most - chance))


def _expected_information(one: np.ndarray, other: np.ndarray) -> float:
    """Sum over pairs of distinct sizes. scikit-learn visits every pair of communities: minutes for 10,000 of them."""
    from scipy.stats import hypergeom

    total, expected, (sizes, counts) = one.sum(), 0.0, np.unique(other, return_counts=True)
    for size, count in zip(*np.unique(one, return_counts=True), strict=True):
        most = np.minimum(size, sizes)
        common = np.concatenate([np.arange(1, top + 1) for top in most])
        theirs = sizes.repeat(most)
        chances = np.exp(hypergeom.logpmf(common, total, size, theirs)) * counts.repeat(most)
        expected += count * (chances * common / total) @ np.log(total * common / (size * theirs))
    return expected


def ari(truth: ArrayLike, labels: ArrayLike) -> float:
    """The adjusted Rand index."""
    from sklearn.metrics import adjusted_rand_score

    return float(adjusted_rand_score(np.asarray(truth), np.asarray(labels)))


def auc(positive: ArrayLike, scores: ArrayLike) -> float:
    """The chance that a positive outscores a negative, with ties counted as a half."""
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(np.asarray(positive), np.asarray(scores)))
