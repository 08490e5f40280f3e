"""The ways to divide a batch: into as many communities as the evidence supports, or into a given number."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from lpcd.community.spectral import RegularizedSpectral
from lpcd.core import GraphBatch
from lpcd.core.graph import offsets
from lpcd.methods.joint.search import SMALL, Found, Search
from lpcd.metrics import modularity
from lpcd.ops.segments import best_per_group, lexsort, segment_sum

# A component is stray if it has under a third of the nodes of an average community.
_STRAY = 3


class Division(NamedTuple):
    """Each node's likeliest communities and their probabilities ``(N, WIDTH)``, and what is known of each member.

    Labels are distinct across the batch, and -1 pads.
    """

    likeliest: Tensor
    probabilities: Tensor
    has_structure: Tensor
    evidence: Tensor
    parameters: Tensor


def divide_freely(graphs: GraphBatch, component: Tensor, search: Search) -> Division:
    """Divide each connected ``component`` ``(N,)`` in which the evidence is more than chance gives."""
    found = search(graphs, component, [None] * len(graphs))
    owner, size = _owner(graphs, component), torch.bincount(component)
    bounds = offsets(torch.bincount(owner))
    rivals = segment_sum(_main_components(graphs, component, [2] * len(graphs)).double(), bounds)
    has_structure = (segment_sum(found.significant.double(), bounds) > 0) | (rivals > 1)

    # Lost edges cut trees off from their communities; each independent cycle halves the chance that this happened.
    cycles = torch.zeros_like(size).index_add_(0, component, graphs.degree) // 2 - size + 1
    whole = (~found.significant[component]).nonzero().squeeze(1)
    likeliest, probabilities = found.likeliest, found.probabilities
    likeliest[whole], probabilities[whole] = -1, 0
    likeliest[whole, 0] = found.start.max() + 1 + component[whole]
    probabilities[whole, 0] = ((1 - 0.5**cycles) * has_structure[owner])[component[whole]].float()
    return Division(likeliest, probabilities, has_structure, segment_sum(found.evidence, bounds), found.parameters)


def divide_into(graphs: GraphBatch, component: Tensor, count: int, search: Search) -> Division:
    """Divide each member into ``count`` communities. Stray components join the largest, with no confidence."""
    counts = [min(count, size) for size in graphs.sizes]
    main = _main_components(graphs, component, counts)[component]
    core = _among(graphs, main)
    found = _divide_exactly(core, counts, search)
    labels = found.likeliest[:, 0]
    likeliest = labels.new_full((graphs.num_nodes, found.likeliest.shape[1]), -1)
    likeliest[:, 0] = labels[best_per_group(torch.bincount(labels)[labels], core.member, 1)][graphs.member]
    probabilities = torch.zeros_like(likeliest, dtype=found.probabilities.dtype)
    likeliest[main], probabilities[main] = found.likeliest, found.probabilities
    # One community can have no evidence for it, whatever the graph holds.
    has_structure = found.significant if count > 1 else divide_freely(graphs, component, search).has_structure
    return Division(likeliest, probabilities, has_structure, found.evidence, found.parameters)


def rescaled(graphs: GraphBatch, component: Tensor, found: Division, resolution: float, search: Search) -> Division:
    """Divide the members that have structure again, into ``resolution`` times as many communities; strays stay."""
    labels = found.likeliest[:, 0]
    owner = _owner(graphs, labels)
    main = _main_components(graphs, component, torch.bincount(owner[labels.unique()]).tolist())[component]
    main &= found.has_structure[graphs.member]
    if not main.any():
        return found
    core, rounded = _among(graphs, main), math.ceil if resolution > 1 else math.floor
    natural = owner[labels[main].unique()].unique(return_counts=True)[1].tolist()
    counts = [max(1, rounded(min(resolution * count, size))) for count, size in zip(natural, core.sizes, strict=True)]
    again = _divide_exactly(core, counts, search)
    # A community that spans components becomes one in each.
    pieces = (again.likeliest * graphs.num_nodes + component[main, None]).unique(return_inverse=True)[1]
    return _replaced(found, main, pieces.masked_fill(again.likeliest < 0, -1), again.probabilities)


def with_guesses(graphs: GraphBatch, component: Tensor, found: Division, seed: int) -> Division:
    """Cut in two each member that shows no structure but is too small to rule it out, if the cut has any merit."""
    size = torch.bincount(component)[component]
    largest = component == component[best_per_group(size, graphs.member, 1)][graphs.member]
    nodes = (largest & ~found.has_structure[graphs.member] & (size <= SMALL) & (size > 2)).nonzero().squeeze(1)
    if not len(nodes):
        return found
    core = _among(graphs, torch.zeros_like(largest).index_fill(0, nodes, True))
    labels = RegularizedSpectral(n_communities=2)(core, seed).labels
    merit = (modularity(core, labels) > 1e-9)[core.member]
    likeliest, probabilities = found.likeliest[nodes], found.probabilities[nodes]
    likeliest[:, 0], probabilities[:, 0] = 2 * core.member + labels, _guessed(2)
    return _replaced(found, nodes[merit], likeliest[merit], probabilities[merit])


def _divide_exactly(graphs: GraphBatch, counts: list[int], search: Search) -> Found:
    found = search(graphs, graphs.member, list(counts))
    labels, confidence = _restored(found.likeliest[:, 0], found.start), found.probabilities[:, 0].clone()
    moved = labels != found.likeliest[:, 0]
    confidence[moved] = (found.probabilities * (found.likeliest == labels[:, None])).sum(1)[moved]

    for at in (~found.significant).nonzero().squeeze(1).tolist():
        own, count = slice(*graphs.ptr[at : at + 2].tolist()), counts[at]
        moved[own], confidence[own] = True, _guessed(count)
        if search.spectral and graphs.sizes[at] <= SMALL:
            guess = RegularizedSpectral(n_communities=count)(graphs[at], search.seed).labels
            if guess.max() + 1 == count:
                labels[own] = labels[own].unique()[guess]

    likeliest, probabilities = found.likeliest.masked_fill(moved[:, None], -1), found.probabilities * ~moved[:, None]
    likeliest[:, 0], probabilities[:, 0] = labels, confidence
    return found._replace(likeliest=likeliest, probabilities=probabilities)


def _restored(labels: Tensor, start: Tensor) -> Tensor:
    """Split each community that the runs dissolved off the one that took most of it. That may in turn empty another."""
    labels, width = labels.clone(), int(start.max()) + 1
    while (lost := ~torch.isin(start, labels)).any():
        pieces = start * width + labels
        kinds, sizes = pieces[lost].unique(return_counts=True)
        labels = torch.where(torch.isin(pieces, kinds[best_per_group(sizes, kinds // width, 1)]), start, labels)
    return labels


def _guessed(count: int) -> float:
    """The confidence in one of ``count`` communities for which there is no evidence: half of a blind guess's."""
    return 0.5 / count


def _replaced(found: Division, nodes: Tensor, likeliest: Tensor, probabilities: Tensor) -> Division:
    """Give some nodes new communities, distinct from all the present ones."""
    likeliest = torch.where(likeliest < 0, -1, likeliest + found.likeliest.max() + 1)
    return found._replace(
        likeliest=found.likeliest.index_put((nodes,), likeliest),
        probabilities=found.probabilities.index_put((nodes,), probabilities),
    )


def _main_components(graphs: GraphBatch, component: Tensor, counts: list[int]) -> Tensor:
    """Mark the components that are not stray, ``(C,)``. In each member they hold at least its count of nodes.

    From the largest down, a component is compared with an average community of itself and those before it.
    """
    owner, size = _owner(graphs, component), torch.bincount(component)
    order = lexsort(owner, -size)
    so_far = size[order].cumsum(0) - graphs.ptr[owner[order]]
    count = torch.tensor(counts, device=graphs.device)[owner[order]]
    return (_STRAY * count * size[order] >= so_far)[order.argsort()]


def _among(graphs: GraphBatch, nodes: Tensor) -> GraphBatch:
    """Keep the nodes of a mask, and the members that have any."""
    kept = (own.nonzero().squeeze(1) for own in nodes.split(graphs.sizes))
    return GraphBatch.of([graph.subgraph(own) for graph, own in zip(graphs, kept, strict=True) if len(own)])


def _owner(graphs: GraphBatch, labels: Tensor) -> Tensor:
    """Give the member of each label, where labels are distinct across the batch."""
    return labels.new_zeros(int(labels.max()) + 1).scatter_(0, labels, graphs.member)
