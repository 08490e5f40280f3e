"""The context in which to judge a node pair: its communities, and the neighbours that it shares."""

import numpy as np
import pandas as pd

from lpcd.api.result import Result
from lpcd.data.writers import positions_of

_EXAMPLES = 5


def with_context(pairs: pd.DataFrame, result: Result) -> pd.DataFrame:
    """Add to a table of source and target each end's community, the count of shared neighbours and a few of them.

    The examples are those with the fewest other edges, since sharing a hub says little.
    """
    graph, labels = result.graph, result.labels.numpy()
    source, target = positions_of(graph, pairs)
    rowptr, col, degree = graph.rowptr.numpy(), graph.col.numpy(), graph.degree.numpy()
    rank, ids = graph.canonical_order.argsort().numpy(), graph.nodes.to_numpy()
    counts, examples = [], []
    for ends in zip(source, target, strict=True):
        few, many = sorted((col[rowptr[end] : rowptr[end + 1]] for end in ends), key=len)
        shared = few[many.take(many.searchsorted(few), mode="clip") == few] if len(few) else few
        counts.append(len(shared))
        examples.append(" | ".join(map(str, ids[shared[np.lexsort((rank[shared], degree[shared]))[:_EXAMPLES]]])))
    return pairs.assign(
        source_community=labels[source],
        target_community=labels[target],
        shared_neighbors=np.array(counts, dtype=np.int64),
        shared_examples=pd.array(examples, dtype=object),
    )
