"""EdgeBoost's consensus of R partitions.

With w_uv the number of partitions that put u and v together, the components of {w ≥ t} are those of a maximum spanning
tree of w, and sums of w come from counting labels. So the N × N matrix w is never formed.
"""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

_SMALLEST_CORE = 3


def consensus(votes: np.ndarray, agreeing: int | None = None) -> np.ndarray:
    """Combine labels ``(N, R)`` into one labelling ``(N,)``.

    Args:
        agreeing: The threshold t on w. None tries 2 to R - 1 and keeps the most cohesive result with several groups.
    """
    size, rounds = votes.shape
    columns = votes + np.cumsum(votes.max(0) + 1) - (votes.max(0) + 1)
    membership = sp.csr_array((np.ones(votes.size), columns.ravel(), np.arange(size + 1) * rounds))
    signatures, kind = np.unique(votes.astype(np.int32), axis=0, return_inverse=True)
    parent, together = _spanning_tree(signatures)

    def components(threshold: int) -> np.ndarray:
        kept = np.flatnonzero(together >= threshold)
        forest = sp.coo_array((np.ones(len(kept)), (kept, parent[kept])), shape=(len(parent),) * 2)
        return connected_components(forest, directed=False)[1][kind].astype(np.int64)

    if agreeing is not None:
        return _joined_to_cores(components(agreeing), membership)
    # The components change only just above a weight of the tree.
    options = [components(t) for t in range(2, rounds) if t == 2 or t - 1 in together]
    if not (split := [labels for labels in options if labels.max() > 0]):
        return np.zeros(size, np.int64)
    return _joined_to_cores(max(split, key=lambda labels: _cohesion(labels, membership, rounds)), membership)


def _spanning_tree(signatures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Prim's algorithm: each signature's parent and the rounds that they share; the root has -1 of them."""
    by_round = np.ascontiguousarray(signatures.T)
    parent, together = np.zeros(len(signatures), np.int64), np.full(len(signatures), -1)
    outside, newest = np.ones(len(signatures), bool), 0
    for _ in range(len(signatures) - 1):
        outside[newest] = False
        shared = (by_round == signatures[newest, :, None]).sum(0, dtype=np.int32)
        closer = outside & (shared > together)
        parent[closer], together[closer] = newest, shared[closer]
        newest = int(np.where(outside, together, -1).argmax())
    return parent, together


def _label_counts(labels: np.ndarray, membership: sp.csr_array) -> sp.csr_array:
    """How many nodes of each group carry each label of each round."""
    return sp.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels))))) @ membership


def _cohesion(labels: np.ndarray, membership: sp.csr_array, rounds: int) -> float:
    """Σ_c (|c| / n) × the mean of w / R over the pairs in c."""
    sizes = np.bincount(labels)
    agreeing_pairs = _label_counts(labels, membership).power(2).sum(1) - rounds * sizes
    return float((agreeing_pairs / np.maximum(sizes - 1, 1)).sum() / (rounds * len(labels)))


def _joined_to_cores(labels: np.ndarray, membership: sp.csr_array) -> np.ndarray:
    """Move each node outside a core to the core with which its mean w is highest; one that met no core stays."""
    sizes = np.bincount(labels)
    cores, strays = np.flatnonzero(sizes >= _SMALLEST_CORE), np.flatnonzero(sizes[labels] < _SMALLEST_CORE)
    if not len(cores) or not len(strays):
        return labels
    affinity = (membership[strays] @ _label_counts(labels, membership)[cores].T).multiply(1 / sizes[cores]).tocsr()
    affinity.sort_indices()
    joined = labels.copy()
    joined[strays] = np.where(np.diff(affinity.indptr) > 0, cores[affinity.argmax(axis=1)], labels[strays])
    return np.unique(joined, return_inverse=True)[1]
