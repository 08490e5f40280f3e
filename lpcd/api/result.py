"""What a detection gives the user, in their own node order and under their own ids."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
import torch
from torch import Tensor

from lpcd.api.names import DEFAULT_TOP
from lpcd.api.registry import name_of, settings_of
from lpcd.core import Evidence, Graph, InputError, Partition, Procedure
from lpcd.core.procedure import Count, checked

if TYPE_CHECKING:
    from lpcd.report.findings import Findings

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """The communities of one graph. Its tensors are on the CPU and follow ``graph.nodes``.

    Attributes:
        graph: The input.
        labels: Each node's community, numbered from the largest, ``(N,)``. A node with no edge has its own.
        confidence: The chance that each node is placed right, ``(N,)``; None if the method has none.
        likeliest: Each node's few likeliest communities, padded with -1, ``(N, k)``; None if the method has none.
        probabilities: The probabilities of those communities, ``(N, k)``.
        details: The method's working, if it shows any. It covers the nodes that have an edge, in canonical order.
        notes: What the run merged, dropped, ignored or doubts.
    """

    graph: Graph
    labels: Tensor
    confidence: Tensor | None
    likeliest: Tensor | None
    probabilities: Tensor | None
    details: Any
    notes: tuple[str, ...]
    detector: Procedure
    seed: int
    _seen: Graph
    _seen_labels: Tensor
    _rankings: dict[tuple[str, int], pd.DataFrame] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        graph: Graph,
        seen: Graph,
        order: Tensor,
        found: Partition,
        detector: Procedure,
        seed: int,
        notes: list[str],
    ) -> Self:
        """Carry a partition of ``seen``, the graph's nodes ``order``, back to the whole graph."""
        rank, count = _rank_by_size(found.labels, graph.num_nodes)
        isolated = graph.canonical_order[graph.degree[graph.canonical_order] == 0]

        def spread(values: Tensor, fill: float) -> Tensor:
            return values.new_full((graph.num_nodes, *values.shape[1:]), fill).index_copy(0, order, values)

        labels = spread(rank[found.labels], 0)
        labels[isolated] = count + torch.arange(len(isolated), device="cpu")
        likeliest = probabilities = None
        if found.likeliest is not None and found.probabilities is not None:
            likeliest = spread(rank[found.likeliest], -1)
            probabilities = spread(found.probabilities, 0) * (likeliest >= 0)
        doubts = found.notes[0] if found.notes else ()
        for doubt in doubts:
            log.warning(doubt)
        return cls(
            graph=graph,
            labels=labels,
            # Nothing is known about a node with no edge.
            confidence=None if found.confidence is None else spread(found.confidence, 0),
            likeliest=likeliest,
            probabilities=probabilities,
            details=found.details[0] if found.details else None,
            notes=(*graph.notes, *notes, *doubts),
            detector=detector,
            seed=seed,
            _seen=seen,
            _seen_labels=found.labels,
        )

    def __repr__(self) -> str:
        return f"Result({self.method}: {self.n_communities:,} communities in {self.graph})"

    @property
    def method(self) -> str:
        return name_of(self.detector)

    @property
    def settings(self) -> dict[str, Any]:
        """The method's name and every one of its settings."""
        return settings_of(self.detector)

    @property
    def n_communities(self) -> int:
        """The number of communities among the nodes that have an edge."""
        return len(self._seen_labels.unique())

    def to_frame(self) -> pd.DataFrame:
        """List node, community and confidence; the last is NaN if the method has none."""
        confidence = float("nan") if self.confidence is None else self.confidence.numpy()
        return pd.DataFrame({"node": self.graph.nodes, "community": self.labels.numpy(), "confidence": confidence})

    def memberships(self) -> pd.DataFrame:
        """List each node's few likeliest communities: node, community, probability."""
        if self.likeliest is None or self.probabilities is None:
            raise InputError(f"{self.method} gives no probabilities. Use method='joint'.")
        listed = self.probabilities > 0
        nodes = self.graph.nodes[listed.nonzero()[:, 0].numpy()]
        communities, chances = self.likeliest[listed].numpy(), self.probabilities[listed].numpy()
        return pd.DataFrame({"node": nodes, "community": communities, "probability": chances})

    def missing_edges(self, top: int = DEFAULT_TOP) -> pd.DataFrame:
        """Rank up to ``top`` likely missing edges, best first: source, target, score."""
        return self._ranking("missing", top)

    def spurious_edges(self, top: int = DEFAULT_TOP) -> pd.DataFrame:
        """Rank up to ``top`` observed edges, most suspect first: source, target, score."""
        return self._ranking("spurious", top)

    def repaired(self) -> Graph:
        """Return the graph as the method repaired it, on the nodes that have an edge."""
        return self._evidence.repaired().to("cpu")

    def findings(self, top: int | None = None) -> "Findings":
        """Gather the plain tables that the report and the GraphML file show.

        Args:
            top: How many edges to mark as predicted, and as suspect. By default a tenth of the edges, up to 100.
        """
        from lpcd.report.findings import Findings

        top = min(DEFAULT_TOP, -(-self.graph.num_edges // 10)) if top is None else top
        return Findings(
            graph=self.graph,
            labels=self.labels.numpy(),
            confidence=None if self.confidence is None else self.confidence.numpy(),
            missing=self.missing_edges(top),
            spurious=self.spurious_edges(top),
            top=top,
            settings=self.settings | {"seed": self.seed},
            doubts=self.notes[len(self.graph.notes) :],
            has_structure=getattr(self.details, "has_structure", None),
        )

    def save_report(
        self, path: str | os.PathLike[str], *, title: str = "Network", top: int | None = None, overwrite: bool = False
    ) -> None:
        """Save the report, one HTML file that works offline. ``top`` is as in ``findings``."""
        from lpcd.data.writers import whole_file
        from lpcd.report.page import report_page

        with whole_file(path, overwrite) as stream:
            stream.write(report_page(self.findings(top), title).encode())

    def _repr_html_(self) -> str:
        from lpcd.report.page import notebook_picture

        return notebook_picture(self.findings())

    @cached_property
    def _evidence(self) -> Evidence:
        from lpcd.links.evidence import PartitionEvidence

        return self.details if isinstance(self.details, Evidence) else PartitionEvidence(self._seen, self._seen_labels)

    def _ranking(self, kind: str, top: int) -> pd.DataFrame:
        key = (kind, checked("top", top, Count))
        if key not in self._rankings:
            pairs, scores = getattr(self._evidence, kind)(key[1])
            self._rankings[key] = self._seen.pair_frame(pairs, score=scores)
        return self._rankings[key].copy()


def split_partition(partition: Partition, sizes: Sequence[int]) -> Iterator[Partition]:
    """Cut a batch's partition into one per member, on the CPU."""
    tensors = {name: value.cpu().split(sizes) for name, value in vars(partition).items() if isinstance(value, Tensor)}
    for at in range(len(sizes)):
        yield Partition(
            **{name: parts[at] for name, parts in tensors.items()},
            details=partition.details and [partition.details[at]],
            notes=partition.notes and [partition.notes[at]],
        )


def _rank_by_size(labels: Tensor, num_nodes: int) -> tuple[Tensor, int]:
    """Map each label to its rank by size, then by first node. Unused labels, and the index -1, map to -1."""
    sizes = torch.bincount(labels, minlength=num_nodes + 1)
    nodes = torch.arange(len(labels), device="cpu")
    first = torch.zeros_like(sizes).scatter_reduce(0, labels, nodes, "amin", include_self=False)
    used = sizes.nonzero().squeeze(1)
    rank = sizes.new_full((len(sizes) + 1,), -1)
    rank[used[(first - sizes * len(labels))[used].argsort()]] = nodes[: len(used)]
    return rank, len(used)
