"""Benchmark networks with planted communities. ``Network.mixing`` tells the mixing that a draw really has."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from lpcd.core import InputError
from lpcd.core.procedure import Count, NonNegative, Positive, Share
from lpcd.data.network import Network, Source
from lpcd.ops.random import derive

TwoOrMore = Annotated[int, Field(ge=2)]
Exponent = Annotated[float, Field(ge=1, allow_inf_nan=False)]

_MOST_EDGES = 2 * 10**8


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise InputError(f"No such network can be generated: {problem}.")


@dataclass(frozen=True, kw_only=True)
class GirvanNewman(Source):
    """Girvan and Newman's equal groups, in which a node expects ``z_out`` of its edges to leave its group."""

    z_out: NonNegative = 7
    groups: TwoOrMore = 4
    group_size: TwoOrMore = 32
    mean_degree: Positive = 16

    def __post_init__(self) -> None:
        super().__post_init__()
        others = (self.groups - 1) * self.group_size
        _require(self.z_out <= self.mean_degree, f"z_out={self.z_out:g} must not pass mean_degree={self.mean_degree:g}")
        _require(self.z_out <= others, f"z_out={self.z_out:g} must not pass the {others} nodes outside a group")
        _require(
            self.mean_degree - self.z_out <= self.group_size - 1,
            f"mean_degree - z_out must be at most group_size - 1 = {self.group_size - 1}",
        )
        _require(self.groups * self.group_size * self.mean_degree <= 2 * _MOST_EDGES, f"over {_MOST_EDGES:,} edges")

    def __call__(self, seed: int = 0) -> Network:
        rng, size, nodes = np.random.default_rng(seed), self.group_size, self.groups * self.group_size

        def draw(partners: int, expected: float) -> tuple[np.ndarray, np.ndarray]:
            """Let each node pick each of its possible partners independently, without listing all pairs."""
            slots = nodes * partners
            return np.divmod(rng.choice(slots, rng.binomial(slots, expected / partners), replace=False), partners)

        node, step = draw(size - 1, self.mean_degree - self.z_out)
        inside = node, node - node % size + (node + step + 1) % size
        node, step = draw(nodes - size, self.z_out)
        outside = node, (node - node % size + size + step) % nodes
        picks = np.hstack([inside, outside])
        # Only the lower end's pick counts, so each pair has one chance.
        return Network.of(picks[:, picks[0] < picks[1]], np.arange(nodes) // size)


@dataclass(frozen=True, kw_only=True)
class LFR(Source):
    """Lancichinetti, Fortunato and Radicchi's networks, with power laws of degree and community size (NetworKit)."""

    mixing: Share = 0.5
    nodes: TwoOrMore = 1000
    mean_degree: Count = 20
    max_degree: Count = 50
    degree_exponent: Exponent = 2
    min_community: TwoOrMore = 20
    max_community: TwoOrMore = 100
    community_exponent: Exponent = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        smallest, largest = self.min_community, self.max_community
        _require(self.mean_degree <= self.max_degree < self.nodes, "it needs mean_degree <= max_degree < nodes")
        _require(smallest <= largest < self.nodes, "it needs min_community <= max_community < nodes")
        _require(
            self.nodes // smallest * largest >= self.nodes,
            f"{self.nodes} nodes do not divide into communities of {smallest} to {largest}",
        )
        inside, outside = round((1 - self.mixing) * self.max_degree), round(self.mixing * self.max_degree)
        _require(inside < largest, f"a node may have {inside} neighbours in its community, so raise max_community")
        _require(
            outside <= self.nodes - largest,
            f"a node may have {outside} neighbours outside its community, so lower max_community or raise nodes",
        )
        _require(self.nodes * self.mean_degree <= 2 * _MOST_EDGES, f"over {_MOST_EDGES:,} edges")

    def __call__(self, seed: int = 0) -> Network:
        import networkit

        # The generator repeats only on one thread.
        threads = networkit.getMaxNumberOfThreads()
        networkit.setNumberOfThreads(1)
        try:
            networkit.setSeed(derive(seed), False)
            generator = networkit.generators.LFRGenerator(self.nodes)
            generator.generatePowerlawDegreeSequence(self.mean_degree, self.max_degree, -self.degree_exponent)
            generator.generatePowerlawCommunitySizeSequence(
                self.min_community, self.max_community, -self.community_exponent
            )
            generator.setMu(self.mixing)
            graph = generator.generate()
        except RuntimeError as error:
            raise InputError(f"No such network can be generated: {str(error).rstrip('.')}.") from None
        finally:
            networkit.setNumberOfThreads(threads)
        edges = np.fromiter(graph.iterEdges(), np.dtype((np.int64, 2)), graph.numberOfEdges())
        return Network.of(edges.T, np.unique(generator.getPartition().getVector(), return_inverse=True)[1])


GENERATORS: dict[str, type[Source]] = {"gn": GirvanNewman, "lfr": LFR}
