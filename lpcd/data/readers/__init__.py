"""Reading graphs, labels and node pairs from files as people publish them."""

from lpcd.data.readers.graph import read_graph
from lpcd.data.readers.nodes import read_labels, read_pairs

__all__ = ["read_graph", "read_labels", "read_pairs"]
