"""What is timed. A tool's set-up imports what it needs and returns the call to time.

Every call starts from the graph in memory, an edge array or a SciPy matrix, so each library pays for its own
conversion. Peers never import lpcd or torch, so their memory is their own.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import scipy.sparse as sp

from lpcd.api.names import DETECTORS, SCORERS

TOP = 10_000
_PAIRS, _PAIRS_BY_SCIPY = 1_000_000, 2000
_COPIES, _COPIES_ONE_BY_ONE = 50, 5

Call = Callable[[], Any]


@dataclass(frozen=True)
class Case:
    """A saved graph, and the device on which lpcd runs it."""

    folder: Path
    device: str

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        return dict(np.load(self.folder / "graph.npz"))

    @property
    def edges(self) -> np.ndarray:
        return self.arrays["edges"]

    @property
    def size(self) -> int:
        return len(self.arrays["labels"])

    @property
    def count(self) -> int:
        return len(np.unique(self.arrays["labels"]))

    def adjacency(self, edges: np.ndarray | None = None) -> sp.csr_matrix:
        edges = self.edges if edges is None else edges
        upper = sp.csr_matrix((np.ones(len(edges), np.float32), edges.T), (self.size, self.size))
        return upper + upper.T

    def pairs(self) -> np.ndarray:
        return np.random.default_rng(0).integers(self.size, size=(2, _PAIRS))


@dataclass(frozen=True)
class Tool:
    """``job`` says how the answer is scored. A call that does 1 / ``scale`` of the job has its time scaled up."""

    job: str
    set_up: Callable[[Case], Call]
    peer: bool = False
    scale: float = 1


def needs_count(name: str) -> bool:
    """Methods built around a count are told the true one; ``joint`` finds its own."""
    return name in ("lpgse", "clmc", "spectral", "regularized_spectral", "spectral_sklearn", "node2vec", "pic")


def _detect(name: str, case: Case) -> Call:
    from lpcd import detect

    adjacency, count = case.adjacency(), case.count if needs_count(name) else None
    return lambda: detect(adjacency, name, count, device=case.device).labels.numpy()


def _igraph(find: Callable[[Any], Any], case: Case) -> Call:
    import igraph
    import partition_igraph  # noqa: F401  (adds Graph.community_ecg)

    random.seed(0)
    return lambda: find(igraph.Graph(case.size, case.edges)).membership


def _networkit(name: str, case: Case) -> Call:
    import networkit

    def call() -> list[int]:
        graph = networkit.Graph(case.size)
        graph.addEdges(tuple(np.ascontiguousarray(case.edges.T, np.uint64)))
        return getattr(networkit.community, name)(graph).run().getPartition().getVector()

    return call


def _infomap(case: Case) -> Call:
    import infomap

    def call() -> list[int]:
        search = infomap.Infomap(two_level=True, silent=True, seed=1)
        search.add_links(case.edges)
        modules = search.run().modules()
        return [modules.get(node, 0) for node in range(case.size)]

    return call


def _sklearn_spectral(case: Case) -> Call:
    from sklearn.cluster import SpectralClustering

    adjacency = case.adjacency().astype(np.float64)
    return lambda: SpectralClustering(case.count, affinity="precomputed", random_state=0).fit_predict(adjacency)


def _predict(name: str, case: Case) -> Call:
    from lpcd import predict_links

    adjacency = case.adjacency()
    return lambda: predict_links(adjacency, TOP, name, device=case.device)[["source", "target"]].to_numpy()


def _scipy_resource_allocation(case: Case) -> Call:
    adjacency = case.adjacency()

    def call() -> np.ndarray:
        # In blocks of rows, since all of A² would not fit at ten million edges.
        through = (sp.diags(1 / np.diff(adjacency.indptr).clip(min=1).astype(np.float32)) @ adjacency).tocsr()
        paths, best = (adjacency @ np.diff(adjacency.indptr).astype(float)).cumsum(), []
        starts = np.unique(np.searchsorted(paths, np.arange(0, paths[-1], 2e7)))
        for start, stop in zip(starts, [*starts[1:], case.size], strict=True):
            rows = adjacency[start:stop]
            scores = sp.triu(rows @ through, 1 + start, "csr")
            scores = (scores - scores.multiply(rows)).tocoo()
            kept = np.argpartition(scores.data, -min(TOP, scores.nnz))[-TOP:]
            best.append(np.column_stack([scores.row[kept] + start, scores.col[kept], scores.data[kept]]))
        found = np.vstack(best)
        return found[np.argsort(-found[:, 2])[:TOP], :2].astype(np.int64)

    return call


def _wlnm_scoring(case: Case) -> Call:
    from lpcd import score_links

    adjacency, pairs = case.adjacency(), case.pairs()
    return lambda: score_links(adjacency, pairs, "wlnm", device=case.device, epochs=1)


def _scipy_extraction(case: Case) -> Call:
    adjacency, pairs = case.adjacency(), case.pairs().T[:_PAIRS_BY_SCIPY]
    near = np.split(adjacency.indices, adjacency.indptr[1:-1])

    def call() -> None:
        for a, b in pairs:
            nodes = np.unique(np.concatenate([[a, b], near[a], near[b]]))
            adjacency[nodes][:, nodes].toarray()

    return call


def _lpgse_copies(together: bool, case: Case) -> Call:
    from lpcd import detect, detect_many

    rng, options = np.random.default_rng(0), ("lpgse", case.count, 0, case.device)
    copies = [case.adjacency(rng.permutation(case.edges)[len(case.edges) // 10 :]) for _ in range(_COPIES)]
    detect(copies[0], *options, rounds=1, epochs=1, scorer={"name": "wlnm", "epochs": 1})
    if together:
        return lambda: detect_many(copies, *options)[0].labels.numpy()
    return lambda: next(iter([detect(copy, *options).labels.numpy() for copy in copies[:_COPIES_ONE_BY_ONE]]))


def _read(path: str, suffix: str, case: Case, **options: Any) -> Call:
    return partial(resolve_name(path), str(case.folder / f"graph.{suffix}"), **options)


def _report(case: Case) -> Call:
    from dataclasses import replace

    from lpcd import detect

    result = detect(case.adjacency(), device=case.device)
    # A copy with no rankings kept, so that every call ranks the edges too.
    return lambda: replace(result, _rankings={}).save_report(case.folder / "report.html", overwrite=True)


_PEER_READERS = {
    "csv": "pandas:read_csv",
    "csv.gz": "pandas:read_csv",
    "xlsx": "pandas:read_excel",
    "sif": "pandas:read_table",
    "mtx": "scipy.io:mmread",
    "gexf": "networkx:read_gexf",
    "gml": "igraph:read",
    "graphml": "igraph:read",
    "net": "igraph:read",
}
_IGRAPH: dict[str, Callable[[Any], Any]] = {
    "leiden": lambda graph: graph.community_leiden("modularity"),
    "louvain": lambda graph: graph.community_multilevel(),
    "fast_greedy": lambda graph: graph.community_fastgreedy().as_clustering(),
    "label_propagation": lambda graph: graph.community_label_propagation(),
    "ecg": lambda graph: graph.community_ecg(final="leiden"),
}

TOOLS: dict[str, Tool] = {
    **{name: Tool("communities", partial(_detect, name)) for name in DETECTORS},
    **{f"igraph.{name}": Tool("communities", partial(_igraph, find), peer=True) for name, find in _IGRAPH.items()},
    **{f"networkit.{name}": Tool("communities", partial(_networkit, name), peer=True) for name in ("PLM", "PLP")},
    "infomap.Infomap": Tool("communities", _infomap, peer=True),
    "sklearn.spectral": Tool("communities", _sklearn_spectral, peer=True),
    **{name: Tool("links", partial(_predict, name)) for name in SCORERS},
    "scipy.resource_allocation": Tool("links", _scipy_resource_allocation, peer=True),
    "wlnm_scoring": Tool("a million pairs", _wlnm_scoring),
    "scipy.extraction": Tool("a million pairs", _scipy_extraction, peer=True, scale=_PAIRS / _PAIRS_BY_SCIPY),
    "lpgse_batch": Tool("fifty copies", partial(_lpgse_copies, True)),
    "lpgse_one_by_one": Tool("fifty copies", partial(_lpgse_copies, False), True, _COPIES / _COPIES_ONE_BY_ONE),
    **{f"read_graph.{kind}": Tool(f"read {kind}", partial(_read, "lpcd:read_graph", kind)) for kind in _PEER_READERS},
    **{
        f"{path.partition(':')[0]}.{kind}": Tool(f"read {kind}", partial(_read, path, kind), peer=True)
        for kind, path in _PEER_READERS.items()
    },
    "report": Tool("report", _report),
}
