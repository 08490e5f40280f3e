"""The graphs that are timed, each saved once as arrays and as files. A case is a dataset's name or FAMILY:EDGES."""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io

from lpcd.data import datasets
from lpcd.data.generators import LFR
from lpcd.data.network import Network

SEED = 2027
_HIDDEN = 0.1
_MOST_EDGES_IN_SLOW_FORMATS = 200_000


def _planted(
    labels: np.ndarray, activity: np.ndarray, edges: int, mixing: float, rng: np.random.Generator
) -> np.ndarray:
    """Draw edges whose ends follow ``activity``; all but ``mixing`` of them stay within a run of equal labels."""
    mass = np.concatenate([[0], activity.cumsum()])
    bounds = mass[np.searchsorted(labels, np.arange(labels[-1] + 2))]
    source = np.searchsorted(mass, np.sort(rng.random(edges)) * mass[-1]) - 1
    inside = rng.random(edges) >= mixing
    low, high = np.where(inside, bounds[labels[source]], 0), np.where(inside, bounds[labels[source] + 1], mass[-1])
    target = np.searchsorted(mass, rng.uniform(low, high)) - 1
    keys = np.unique((np.minimum(source, target) * len(labels) + np.maximum(source, target))[source != target])
    return np.stack(np.divmod(keys, len(labels)))


def lfr(edges: int, rng: np.random.Generator) -> Network:
    return LFR(nodes=edges // 9, mixing=0.5)(SEED)


def hubs(edges: int, rng: np.random.Generator) -> Network:
    """Communities of 200 with heavy-tailed degrees, and five hubs that each reach a tenth of all nodes."""
    labels = np.arange(edges // 9) // 200
    core = _planted(labels, (1 + rng.pareto(1.5, len(labels))).clip(max=30), int(1.1 * edges), 0.3, rng)
    reached = np.flatnonzero(rng.random(5 * len(labels)) < 0.1)
    spokes = np.stack([rng.choice(len(labels), 5)[reached // len(labels)], reached % len(labels)])
    return Network.of(np.hstack([core, spokes]), labels)


def fragments(edges: int, rng: np.random.Generator) -> Network:
    """Half the edges in one component with communities of 100, and half in separate components of 2 to 20 nodes."""
    large = np.arange(edges // 16) // 100
    small = np.repeat(np.arange(edges // 55), rng.integers(2, 21, edges // 55))
    parts = [
        _planted(large, np.ones(len(large)), int(0.6 * edges), 0.3, rng),
        _planted(small, np.ones(len(small)), edges, 0, rng) + len(large),
    ]
    return Network.of(np.hstack(parts), np.concatenate([large, small + large[-1] + 1]))


def blocks(edges: int, rng: np.random.Generator) -> Network:
    """Fifty equal communities on a tenth as many nodes as edges."""
    labels = np.arange(edges // 10) * 50 // (edges // 10)
    return Network.of(_planted(labels, np.ones(len(labels)), int(1.11 * edges), 0.4, rng), labels)


FAMILIES: dict[str, Callable[[int, np.random.Generator], Network]] = {
    family.__name__: family for family in (lfr, hubs, fragments, blocks)
}


def save(case: str, folder: Path) -> None:
    """Shuffle the ids, hide a tenth of the edges, and write what is left."""
    rng, (name, _, size) = np.random.default_rng(SEED), case.partition(":")
    network = FAMILIES[name](int(float(size)), rng) if size else datasets.load(name)
    new_id = rng.permutation(len(network.labels))
    hidden, edges = np.split(new_id[rng.permutation(network.edges.T)], [int(_HIDDEN * network.graph.num_edges)])
    labels = network.labels[new_id.argsort()]

    folder.mkdir(parents=True, exist_ok=True)
    ids = pd.Index([f"user-{node:x}" for node in range(len(labels))])
    table = pd.DataFrame(
        {end: pd.Categorical.from_codes(edges[:, at], ids) for at, end in enumerate(("source", "target"))}
    )
    table.to_csv(folder / "graph.csv", index=False)
    pd.DataFrame({"node": ids, "community": labels}).to_csv(folder / "labels.csv", index=False)
    if len(edges) <= _MOST_EDGES_IN_SLOW_FORMATS:
        _save_other_formats(Network.of(edges.T, labels), ids, table, folder)
    np.savez(folder / "graph.npz", edges=edges, hidden=hidden, labels=labels)


def _save_other_formats(network: Network, ids: pd.Index, table: pd.DataFrame, folder: Path) -> None:
    import networkx

    graph = replace(network.graph, nodes=ids)
    table.to_csv(folder / "graph.csv.gz", index=False)
    table.to_excel(folder / "graph.xlsx", index=False)
    table.assign(kind="pp")[["source", "kind", "target"]].to_csv(
        folder / "graph.sif", sep="\t", header=False, index=False
    )
    scipy.io.mmwrite(folder / "graph.mtx", graph.to_scipy(), field="pattern", symmetry="symmetric")
    networkx.write_gexf(graph.to_networkx(), folder / "graph.gexf")
    for suffix in ("gml", "graphml", "net"):
        graph.to_igraph().write(str(folder / f"graph.{suffix}"))


if __name__ == "__main__":
    save(sys.argv[1], Path(sys.argv[2]))
