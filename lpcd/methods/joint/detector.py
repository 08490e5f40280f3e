"""The detector's settings and its outline."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import torch

from lpcd.core import GraphBatch, InputError, Partition, Procedure
from lpcd.core.limits import refuse_above
from lpcd.core.procedure import Count, NonNegative, Positive, ShareBelowOne
from lpcd.methods.joint.division import Division, divide_freely, divide_into, rescaled, with_guesses
from lpcd.methods.joint.edges import JointFit
from lpcd.methods.joint.search import Search
from lpcd.ops.components import canonical_labels, connected_components

MAX_EDGES = 500_000_000
NO_STRUCTURE = (
    "This graph shows no community structure: no division explains its edges better than chance does. "
    "Do not rely on the communities."
)
# The members of a batch are searched in groups whose runs hold about this many edges.
_EDGES_AT_ONCE = 4_000_000


@dataclass(frozen=True, kw_only=True)
class Joint(Procedure):
    """Belief propagation for a model in which each edge comes from a community or from the background (docs/joint.md).

    Attributes:
        n_communities: How many to find; None lets the evidence decide.
        resolution: Ask for about this many times as many communities as the evidence supports.
        missing_rate: The share of true edges that were not observed. One graph cannot reveal it. It scales the missing
            edges' probabilities and the repair, and leaves the communities as they are.
        starts: The most starting partitions to refine. Large graphs get fewer.
        rounds: The most rounds of expectation-maximisation, each of two sweeps.
        degree_effect: Whether the degrees of an edge's ends bear on its chance of being a community edge.
        pooling: How much say runs other than the best have; 0 gives them none.
        spectral: Whether to turn to eigenvectors where the greedy starts lead to no evidence.
    """

    n_communities: Count | None = None
    resolution: Positive = 1.0
    missing_rate: ShareBelowOne = 0.1
    starts: Count = 10
    rounds: Count = 15
    degree_effect: bool = True
    pooling: NonNegative = 1.0
    spectral: bool = True

    uses_weights: ClassVar[bool] = True
    bytes_per_edge: ClassVar[int] = 150

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.n_communities is not None and self.resolution != 1:
            raise InputError("n_communities and resolution both set the number of communities. Give only one.")

    def __call__(self, graphs: GraphBatch, seed: int) -> Partition:
        refuse_above(int(graphs.edge_counts.max()), MAX_EDGES, "edges", "joint", instead="leiden")
        search = Search(self.starts, self.rounds, self.degree_effect, self.pooling, self.spectral, seed)
        parts = [self._divide(group, search) for group in _groups(graphs, search)]
        found = Division(*map(torch.cat, zip(*parts, strict=True)))
        likeliest, probabilities = found.likeliest.split(graphs.sizes), found.probabilities.split(graphs.sizes)
        structure, evidence, parameters = (values.tolist() for values in found[2:])
        fits = [
            JointFit(
                graph=graph,
                likeliest=likeliest[at],
                probabilities=probabilities[at],
                has_structure=structure[at],
                log_evidence=evidence[at],
                community_edges=parameters[at][0],
                degree_effect=parameters[at][1],
                weight_effect=parameters[at][2],
                missing_rate=self.missing_rate,
            )
            for at, graph in enumerate(graphs)
        ]
        return Partition(
            labels=found.likeliest[:, 0],
            confidence=found.probabilities[:, 0],
            likeliest=found.likeliest,
            probabilities=found.probabilities,
            details=fits,
            notes=[() if fit.has_structure else (NO_STRUCTURE,) for fit in fits],
        )

    def _divide(self, graphs: GraphBatch, search: Search) -> Division:
        component = connected_components(graphs)
        if self.n_communities is not None:
            return _renumbered(graphs, divide_into(graphs, component, self.n_communities, search))
        found = divide_freely(graphs, component, search)
        if self.spectral:
            found = with_guesses(graphs, component, found, search.seed)
        if self.resolution != 1:
            found = rescaled(graphs, component, found, self.resolution, search)
        return _renumbered(graphs, found)


def _groups(graphs: GraphBatch, search: Search) -> Iterator[GraphBatch]:
    members: list[GraphBatch] = []
    edges = 0
    for graph in graphs:
        if members and edges + graph.num_edges * search.starts_for(graph) > _EDGES_AT_ONCE:
            yield GraphBatch.of(members)
            members, edges = [], 0
        members.append(graph)
        edges += graph.num_edges * search.starts_for(graph)
    yield GraphBatch.of(members)


def _renumbered(graphs: GraphBatch, found: Division) -> Division:
    """Count each member's communities from 0, and drop from the lists those that no node ended in."""
    likeliest, labels = found.likeliest, found.likeliest[:, 0]
    number = labels.new_full((int(likeliest.max()) + 2,), -1).scatter_(0, labels, canonical_labels(graphs, labels))
    listed = number[likeliest] >= 0
    order = (~listed).byte().argsort(dim=1, stable=True)
    return found._replace(
        likeliest=number[likeliest].gather(1, order), probabilities=(found.probabilities * listed).gather(1, order)
    )
