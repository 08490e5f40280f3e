import networkx as nx

from lpcd.core import Graph


def label_propagation(graph: Graph, seed: int, weight: str | None = None) -> list[set]:
    return list(nx.community.asyn_lpa_communities(graph.to_networkx(), weight, seed))
