"""One graph convolutional network per member of a batch (Kipf and Welling), trained on pseudo-labels."""

from collections.abc import Callable, Iterator
from typing import Any, Literal

import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn
from torch_geometric import EdgeIndex
from torch_geometric.nn import MessagePassing
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.typing import Size

from lpcd.core import GraphBatch
from lpcd.nn.training import initial_weights
from lpcd.ops.random import axes, derive, member_keys, uniform
from lpcd.ops.spmm import symmetric_spmm

Activation = Literal["relu", "elu", "tanh", "sigmoid"]
_ACTIVATIONS: dict[Activation, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu,
    "elu": nn.functional.elu,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
}
_DRAWS_AT_ONCE = 2**17


class Propagation(MessagePassing):
    """Multiplication by D^(-1/2) (A + I) D^(-1/2) over the disjoint union. It has no weights, so members share none."""

    SUPPORTS_FUSED_EDGE_INDEX = True

    def __init__(self, graphs: GraphBatch) -> None:
        super().__init__(aggr="add")
        arcs, values = gcn_norm(graphs.edge_index, num_nodes=graphs.num_nodes, dtype=torch.float32)
        self.arcs, order = EdgeIndex(arcs, sparse_size=(graphs.num_nodes, graphs.num_nodes)).sort_by("col", stable=True)
        self.matrix = (self.arcs.get_indptr(), arcs[0, order], values[order])

    def forward(self, x: Tensor) -> Tensor:
        return self.propagate(self.arcs, x=x)

    def propagate(self, edge_index: Tensor, size: Size = None, **kwargs: Any) -> Tensor:
        # Unless this is overridden, PyG generates its source into a temporary file and leaves that behind.
        return super().propagate(edge_index, size, **kwargs)

    def message_and_aggregate(self, edge_index: Tensor, x: Tensor) -> Tensor:
        return symmetric_spmm(*self.matrix, x)


class BatchedGCN(LightningModule):
    """H^(l+1) = σ(Â H^l W^l + b^l), with the adjacency matrix as H^0 and logits as the last layer.

    Args:
        labels: The class of each node, ``(N,)``.
        trusted: The nodes whose label enters the loss, ``(N,)``.
    """

    def __init__(
        self,
        graphs: GraphBatch,
        labels: Tensor,
        trusted: Tensor,
        *,
        layers: int,
        hidden: int,
        activation: Activation,
        dropout: float,
        lr: float,
        weight_decay: float,
        seed: int,
    ) -> None:
        super().__init__()
        self.graphs, self.propagation, self.activation = graphs, Propagation(graphs), _ACTIVATIONS[activation]
        self.hidden, self.dropout, self.lr, self.weight_decay, self.seed = hidden, dropout, lr, weight_decay, seed
        self.labels = graphs.pad(labels)[:, None]
        self.share = graphs.pad(trusted.float())
        self.share /= self.share.sum(1, keepdim=True).clamp(min=1)
        classes = self.labels.amax(2) + 1
        self.absent = (torch.arange(int(classes.max()), device=graphs.device) >= classes)[..., None]
        self.losses: list[Tensor] = []

        # Glorot's bound is taken from each member's own sizes, so that padding does not change its weights.
        widths = [hidden] * (layers - 1) + [self.absent.shape[1]]
        fans = [graphs.node_counts, *[torch.full_like(graphs.node_counts, hidden)] * (layers - 1), classes[:, 0]]
        streams = member_keys(graphs)
        weights = [
            initial_weights(derive(seed, at), streams, rows, width)
            * (6 / (fans[at] + fans[at + 1]).float()).sqrt()[:, None, None]
            for at, (rows, width) in enumerate(zip([max(graphs.sizes), *widths], widths, strict=False))
        ]
        self.weights = nn.ParameterList([graphs.unpad(weights[0]), *weights[1:]])
        self.biases = nn.ParameterList(self.share.new_zeros(len(graphs), 1, width) for width in widths)

    def forward(self, keep: Tensor | None = None) -> list[Tensor]:
        """Return every layer's padded output. ``keep`` holds a dropout mask per hidden layer."""
        graphs, (first, *weights), (first_bias, *biases) = self.graphs, self.weights, self.biases
        outputs = [graphs.pad(self.propagation(symmetric_spmm(graphs.rowptr, graphs.col, None, first))) + first_bias]
        for at, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
            outputs[-1] = self.activation(outputs[-1])
            hidden = outputs[-1] if keep is None else outputs[-1] * keep[at]
            outputs.append(torch.baddbmm(bias, graphs.pad(self.propagation(graphs.unpad(hidden))), weight))
        return outputs

    @torch.no_grad()
    def embeddings(self) -> tuple[list[Tensor], Tensor]:
        """Return H^1 to H^L, each ``(N, d)``, and each node's likeliest class ``(N,)``."""
        *hidden, logits = self()
        layers = [*hidden, logits.masked_fill(self.absent.mT, 0)]
        predicted = logits.masked_fill(self.absent.mT, -torch.inf).argmax(2)
        return [self.graphs.unpad(layer) for layer in layers], self.graphs.unpad(predicted)

    def dropout_masks(self, epochs: int) -> Iterator[Tensor]:
        """Yield each epoch's masks ``(L - 1, n, hidden)``, scaled to keep the mean. These are the training batches."""
        shape = (len(self.weights) - 1, max(self.graphs.sizes), self.hidden)
        together = max(1, _DRAWS_AT_ONCE // max(1, torch.Size(shape).numel()))
        for first in range(0, epochs, together):
            numbers = torch.arange(first, min(first + together, epochs), device=self.graphs.device)
            draws = uniform(
                derive(self.seed, "dropout"), numbers[:, None, None, None], *axes(*shape, device=numbers.device)
            )
            yield from (draws >= self.dropout).float() / (1 - self.dropout)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.lr, weight_decay=self.weight_decay, fused=True)

    def training_step(self, keep: Tensor) -> Tensor:
        # With the classes ahead of the nodes, softmax vectorises along the nodes.
        logits = self(keep)[-1].mT.masked_fill(self.absent, -torch.inf)
        losses = -(logits.log_softmax(1).gather(1, self.labels).squeeze(1) * self.share).sum(1)
        self.losses.append(losses.detach())
        return losses.sum()
