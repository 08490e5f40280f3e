"""The data that the page's scripts draw, cut down so that the file stays under 10 MB."""

import json
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from lpcd.data.writers import positions_of
from lpcd.report.findings import DOUBTFUL_BELOW, Findings

# Past these, a browser needs too long for the layout, and the picture shows communities in place of nodes.
MOST_NODES_DRAWN, MOST_EDGES_DRAWN = 3_000, 40_000
MOST_COMMUNITIES_DRAWN, MOST_COMMUNITIES_LISTED = 250, 2_000
MOST_PAIRS_LISTED = 1_000
LONGEST_ID = 100

_HUBS, _TIES_PER_COMMUNITY = 3, 3
_BYTES_BESIDE_ID = 20


def payload(findings: Findings, node_bytes: int) -> dict[str, Any]:
    """Lay the findings out by column. Edges and hubs are positions in the listed nodes, which fill ``node_bytes``."""
    graph, communities = findings.graph, findings.communities.head(MOST_COMMUNITIES_LISTED)
    by_node = int((findings.degree > 0).sum()) <= MOST_NODES_DRAWN and graph.num_edges <= MOST_EDGES_DRAWN
    lists = {"missing": findings.missing.head(MOST_PAIRS_LISTED), "spurious": findings.spurious.head(MOST_PAIRS_LISTED)}
    ends = {name: positions_of(graph, pairs) for name, pairs in lists.items()}

    # Ties go to the id, so that the order of the file's rows does not change the picture.
    canonical = graph.canonical_order.numpy()
    busiest = canonical[np.argsort(-findings.degree[canonical], kind="stable")]
    hubs = pd.Series(busiest).groupby(findings.labels[busiest]).head(_HUBS).to_numpy()
    hubs = hubs[findings.labels[hubs] < len(communities)]
    needed = np.concatenate([hubs, *(pairs.ravel() for pairs in ends.values())])
    needed = np.flatnonzero(findings.degree) if by_node else pd.unique(needed)
    listed, ids = _listed_nodes(findings, needed, busiest, node_bytes)
    place = np.full(graph.num_nodes, -1)
    place[listed] = np.arange(len(listed))

    return {
        "byNode": by_node,
        "doubtfulBelow": DOUBTFUL_BELOW,
        "total": {"nodes": graph.num_nodes, "communities": len(findings.communities)},
        "nodes": {
            "id": ids,
            "community": findings.labels[listed].tolist(),
            "degree": findings.degree[listed].tolist(),
            "confidence": None if findings.confidence is None else _rounded_down(findings.confidence[listed]),
        },
        "communities": {
            "size": communities["size"].tolist(),
            "inside": _rounded_down(communities.inside.to_numpy()),
            "confidence": None if findings.confidence is None else _rounded_down(communities.confidence.to_numpy()),
            "doubtful": communities.doubtful.tolist(),
        },
        "histogram": [] if findings.confidence is None else _histogram(findings.confidence[findings.degree > 0]),
        "hubs": place[hubs].tolist(),
        "edges": _node_ties(place[graph.edges.numpy()]) if by_node else _community_ties(findings.arcs_between),
        "drawnCommunities": min(len(communities), MOST_COMMUNITIES_DRAWN),
        **{name: _pairs(place[ends[name]], pairs.score.to_numpy()) for name, pairs in lists.items()},
    }


def as_script_json(data: Any) -> str:
    """Write JSON that cannot close the script element that holds it."""
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _listed_nodes(
    findings: Findings, needed: np.ndarray, busiest: np.ndarray, budget: int
) -> tuple[np.ndarray, list[str]]:
    """List the nodes that the page refers to, and as many of the busiest as the budget holds; the busiest first."""
    is_needed = np.zeros(len(busiest), bool)
    is_needed[needed] = True
    order = np.concatenate([busiest[is_needed[busiest]], busiest[~is_needed[busiest]][: budget // _BYTES_BESIDE_ID]])
    texts = map(str, findings.graph.nodes[order].tolist())
    ids = [text if len(text) <= LONGEST_ID else text[: LONGEST_ID - 1] + "…" for text in texts]
    count = len(ids)
    while (
        count > len(needed) and (size := len(as_script_json(ids[:count]).encode()) + _BYTES_BESIDE_ID * count) > budget
    ):
        count = max(len(needed), int(0.98 * count * budget / size))
    by_degree = np.argsort(-findings.degree[order[:count]], kind="stable")
    return order[by_degree], [ids[at] for at in by_degree]


def _rounded_down(shares: np.ndarray) -> list[float]:
    """Rounding up would show a doubtful node as one that is not."""
    return (np.floor(shares.astype(np.float64) * 1000) / 1000).tolist()


def _histogram(confidence: np.ndarray) -> list[int]:
    return np.histogram(confidence.clip(0, 1), bins=20, range=(0, 1))[0].tolist()


def _pairs(ends: np.ndarray, scores: np.ndarray) -> dict[str, list[Any]]:
    return {"source": ends[0].tolist(), "target": ends[1].tolist(), "score": [float(f"{s:.4g}") for s in scores]}


def _node_ties(ends: np.ndarray) -> dict[str, list[int]]:
    low, high = np.sort(ends, axis=0)
    order = np.lexsort((high, low))
    return {"source": low[order].tolist(), "target": high[order].tolist()}


def _community_ties(arcs: sp.csr_array) -> dict[str, list[int]]:
    """Keep each drawn community's few strongest ties; all of them together would be a grey sheet."""
    drawn = arcs[:MOST_COMMUNITIES_DRAWN, :MOST_COMMUNITIES_DRAWN].toarray()
    np.fill_diagonal(drawn, 0)
    strength = drawn / np.sqrt(arcs.sum(axis=1)[: len(drawn)])
    strongest = np.zeros(drawn.shape, bool)
    np.put_along_axis(strongest, np.argsort(-strength, axis=1, kind="stable")[:, :_TIES_PER_COMMUNITY], True, axis=1)
    source, target = np.nonzero(np.triu((strongest | strongest.T) & (drawn > 0)))
    return {"source": source.tolist(), "target": target.tolist(), "count": drawn[source, target].tolist()}
