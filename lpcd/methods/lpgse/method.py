"""LPGSE's Algorithm 1."""

from dataclasses import dataclass, field

import torch
from torch import Tensor

from lpcd.community.count import detect_with_count, most_communities, told_count
from lpcd.community.spectral import RegularizedSpectral
from lpcd.core import Detector, Graph, GraphBatch, LinkScorer, Partition, Procedure
from lpcd.core.limits import refuse_above
from lpcd.core.monitor import record, track
from lpcd.core.procedure import Count, Natural, NonNegative, OpenShare, Positive, Share, ShareBelowOne
from lpcd.links.ranking import best_non_edges
from lpcd.links.wlnm import WLNM
from lpcd.methods.lpgse.details import BatchRound, Details, Round
from lpcd.methods.lpgse.estimator import fit_posterior
from lpcd.methods.lpgse.observations import agreement, knn_of_adjacency, knn_of_features, matched
from lpcd.nn.gcn import Activation, BatchedGCN
from lpcd.nn.training import fit
from lpcd.ops.random import derive
from lpcd.ops.segments import segment_sum

MAX_NODES = 200_000
MAX_EDGES = 5_000_000


@dataclass(frozen=True, kw_only=True)
class LPGSE(Procedure):
    """Predict links, observe the graph through a GCN, estimate the true graph by EM, and cluster that.

    Attributes:
        n_communities: How many to find; None estimates it with the Bethe Hessian.
        scorer: Predicts the links to add.
        detector: Partitions each observation, and the final graph.
        added_share: The links to add in a round, as a share of the observed edges.
        candidates_per_node: Two-hop pairs scored per node, in a graph too large to score all pairs.
        k: Neighbours in the kNN graphs.
        layers: GCN layers. With 0 there is no GCN, and two observations.
        hidden: The width of the GCN's hidden layers.
        activation: The paper's σ.
        dropout: The paper's p.
        tolerance: The paper's λ: EM stops once α and β move by no more.
        em_steps: The most EM steps. With 0, Q stays the share of the observations that hold a pair.
        threshold: The paper's ε: pairs with a higher Q become edges.
        keep_observed: Whether the input's edges stay whatever their Q. Turn it off if some may be spurious.
        rounds: The paper's τ.
    """

    n_communities: Count | None = None
    scorer: LinkScorer = field(default_factory=WLNM)
    detector: Detector = field(default_factory=RegularizedSpectral)
    added_share: Share = 0.1
    candidates_per_node: Count = 10
    k: Count = 9
    layers: Natural = 2
    hidden: Count = 16
    activation: Activation = "relu"
    lr: Positive = 0.01
    weight_decay: NonNegative = 5e-4
    dropout: ShareBelowOne = 0.5
    epochs: Natural = 200
    tolerance: NonNegative = 0.01
    em_steps: Natural = 100
    threshold: OpenShare = 0.5
    keep_observed: bool = True
    rounds: Count = 3

    def __call__(self, graphs: GraphBatch, seed: int) -> Partition:
        refuse_above(max(graphs.sizes), MAX_NODES, "nodes", "lpgse")
        refuse_above(int(graphs.edge_counts.max()), MAX_EDGES, "edges", "lpgse")
        if not self.takes_count:
            return self._run(graphs.unweighted(), None, seed)
        partitions = self.rounds * (self.layers + 2) + 1
        return detect_with_count(
            self._run, graphs.unweighted(), self.n_communities, seed, "lpgse", eigensolves=partitions
        )

    def memory(self, graph: Graph) -> int:
        """Every round's observations are kept, each with about k edges a node."""
        kept = self.rounds * (graph.num_edges + (self.layers + 1) * self.k * graph.num_nodes)
        return max(100 * kept, super().memory(graph))

    def _run(self, graphs: GraphBatch, count: int | None, seed: int) -> Partition:
        detector, estimate, rounds = told_count(self.detector, count), graphs, []
        for number in track(range(self.rounds), "LPGSE rounds"):
            rounds.append(self._round(graphs, estimate, detector, derive(seed, "round", number)))
            estimate = rounds[-1].estimate
        details = [Details(graph, [Round(made, at) for made in rounds]) for at, graph in enumerate(graphs)]
        return Partition(labels=detector(estimate, seed).labels, details=details)

    def _round(self, observed: GraphBatch, current: GraphBatch, detector: Detector, seed: int) -> BatchRound:
        completed = self._with_predicted_links(observed, current, seed)
        reference = detector(completed, seed).labels
        # A detector that takes no count may find more classes than the GCN can hold.
        most = most_communities(max(observed.sizes), eigensolves=0)
        refuse_above(int(reference.max()) + 1, most, f"communities among {max(observed.sizes):,} nodes", "lpgse")

        def partition(observation: GraphBatch) -> Tensor:
            return matched(observed, detector(observation, seed).labels, reference)

        observations = [completed, knn_of_adjacency(completed, self.k)]
        partitions = [reference, partition(observations[1])]
        embeddings, predicted = self._embed(completed, reference, agreement(partitions), seed)
        observations += [knn_of_features(completed, embedding, self.k) for embedding in embeddings]
        partitions += map(partition, observations[2:])
        blocks = torch.where(agreement(partitions), reference, predicted)

        posterior = fit_posterior(observations, blocks, self.tolerance, self.em_steps)
        record("em/alpha", posterior.alpha)
        record("em/beta", posterior.beta)
        likely = posterior.pairs_above(self.threshold)
        estimate = observed.add_edges(likely) if self.keep_observed else observed.with_edges(likely)
        return BatchRound(observations, torch.stack(partitions), posterior, estimate)

    def _with_predicted_links(self, observed: GraphBatch, current: GraphBatch, seed: int) -> GraphBatch:
        wanted = (self.added_share * observed.edge_counts.double()).round().long()
        if not (wanted.any() and current.num_edges):
            return current
        best = best_non_edges(current, self.scorer, wanted, seed, per_node=self.candidates_per_node)
        return current.add_edges(best.pairs)

    def _embed(self, graphs: GraphBatch, labels: Tensor, agreed: Tensor, seed: int) -> tuple[list[Tensor], Tensor]:
        """Train the GCN on the agreed pseudo-labels, or on all where none agree; return its layers and predictions."""
        if not self.layers:
            return [], labels
        trusted = agreed | (segment_sum(agreed.float(), graphs.ptr) == 0)[graphs.member]
        network = BatchedGCN(
            graphs,
            labels,
            trusted,
            layers=self.layers,
            hidden=self.hidden,
            activation=self.activation,
            dropout=self.dropout,
            lr=self.lr,
            weight_decay=self.weight_decay,
            seed=derive(seed, "gcn"),
        )
        if self.epochs:
            fit(network, network.dropout_masks(self.epochs), self.epochs, graphs.device, "GCN training")
            record("gcn/loss", torch.stack(network.losses))
        return network.embeddings()
