"""Lifting a function of a single graph, a library's or a user's, to the batched protocols."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from lpcd.core.batch import GraphBatch
from lpcd.core.errors import InputError, unknown_name
from lpcd.core.graph import Graph
from lpcd.core.limits import refuse_above
from lpcd.core.monitor import track
from lpcd.core.partition import Partition
from lpcd.core.procedure import Count, Procedure


def per_member(communities: Callable[[GraphBatch], Any], graphs: GraphBatch, description: str) -> Partition:
    """Call a function on each member in turn. It returns what ``PerGraph.communities`` may."""
    labels = [_as_labels(communities(graph), graph) for graph in track(graphs, description)]
    return Partition(labels=torch.as_tensor(np.concatenate(labels), device=graphs.device))


@dataclass(frozen=True, kw_only=True)
class PerGraph(Procedure):
    """A detector that works on one graph at a time: subclasses write ``communities``."""

    bytes_per_edge: ClassVar[int] = 200
    max_edges: ClassVar[int] = 100_000_000

    @property
    def on_host(self) -> bool:
        return True

    def communities(self, graph: Graph, seed: int) -> Any:
        """Return a label per node, a mapping from id to label, or a collection of sets or lists of ids."""
        raise NotImplementedError

    def __call__(self, graphs: GraphBatch, seed: int) -> Partition:
        refuse_above(int(graphs.edge_counts.max()), self.max_edges, "edges", type(self).__name__)
        return per_member(lambda graph: self.communities(graph, seed), graphs, type(self).__name__)


@dataclass(frozen=True, kw_only=True)
class _UserFunction(Procedure):
    function: Callable[..., Any]
    options: dict[str, Any] = field(default_factory=dict)

    uses_weights: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        parameters = inspect.signature(self.function).parameters
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
            for name in self.options.keys() - parameters.keys():
                raise unknown_name("option", name, list(parameters)[1:])

    def _accepts(self, name: str) -> bool:
        return name in inspect.signature(self.function).parameters

    def _apply(self, *arguments: Any, **offered: Any) -> Any:
        wanted = {name: value for name, value in offered.items() if self._accepts(name)}
        return self.function(*arguments, **wanted, **self.options)


@dataclass(frozen=True, kw_only=True)
class FunctionDetector(_UserFunction, PerGraph):
    """A user's ``function(graph)``. It is given ``seed`` and ``n_communities`` if it names them."""

    n_communities: Count | None = None

    @property
    def takes_count(self) -> bool:
        return self._accepts("n_communities")

    def communities(self, graph: Graph, seed: int) -> Any:
        parameter = inspect.signature(self.function).parameters.get("n_communities")
        required = parameter is not None and parameter.default is parameter.empty
        count = {"n_communities": self.n_communities} if required or self.n_communities else {}
        return self._apply(graph, seed=seed, **count)


@dataclass(frozen=True, kw_only=True)
class FunctionScorer(_UserFunction):
    """A user's ``function(graph, pairs)``. It is given ``seed`` if it names it."""

    def __call__(self, graphs: GraphBatch, pairs: Tensor, seed: int) -> Tensor:
        scores = torch.zeros(pairs.shape[1], device=graphs.device)
        owner = graphs.member[pairs[0]]
        for index, graph in enumerate(graphs):
            own = graphs.local[pairs[:, owner == index]]
            found = torch.as_tensor(self._apply(graph, own, seed=seed), dtype=scores.dtype, device=scores.device)
            if found.shape != own.shape[1:] or found.isnan().any():
                raise InputError(f"The scorer must return one number for each of the {own.shape[1]} pairs, and no NaN.")
            scores[owner == index] = found
        return scores


def _as_labels(found: Any, graph: Graph) -> np.ndarray:
    if isinstance(found, Partition):
        found = found.labels
    if isinstance(found, Tensor):
        found = found.cpu().numpy()
    if not isinstance(found, np.ndarray | Mapping) and np.iterable(found):
        found = list(found)
        if found and isinstance(found[0], set | frozenset | list):
            found = {node: label for label, group in enumerate(found) for node in group}
    if isinstance(found, Mapping):
        found = [found.get(node) for node in graph.nodes]
    labels = found if isinstance(found, np.ndarray) else np.array(found, dtype=object)
    if labels.shape != (graph.num_nodes,) or pd.isna(labels).any():
        raise InputError(f"The method must return a community for each of the {graph.num_nodes} nodes it was given.")
    return pd.factorize(labels)[0].astype(np.int64)
