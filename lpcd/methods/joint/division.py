"""The two ways to divide a batch: into as many communities as the evidence supports, or into a given number."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from lpcd.core import GraphBatch
from lpcd.core.graph import offsets
from lpcd.methods.joint.search import Search
from lpcd.ops.segments import best_per_group, lexsort, segment_sum

# A component is stray if it has under a third of the nodes of an average community.
_STRAY = 3


class Division(NamedTuple):
    """Each node's likeliest communities and their probabilities ``(N, WIDTH)``, and what is known of each member.

    A community's label is distinct within its member, and -1 pads.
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
    divided = torch.zeros_like(graphs.ptr[1:]).index_add_(0, owner, found.significant.long()) > 0
    rivals = torch.zeros_like(owner).scatter_(0, component, main_nodes(graphs, component, [2] * len(graphs)).long())
    has_structure = divided | (torch.zeros_like(graphs.ptr[1:]).index_add_(0, owner, rivals) > 1)

    # Lost edges cut trees off from their communities; each independent cycle halves the chance that this happened.
    cycles = torch.zeros_like(size).index_add_(0, component, graphs.degree) // 2 - size + 1
    whole = (~found.significant[component]).nonzero().squeeze(1)
    likeliest, probabilities = found.likeliest, found.probabilities
    likeliest[whole], probabilities[whole] = -1, 0
    likeliest[whole, 0] = int(found.start.max()) + 1 + component[whole]
    probabilities[whole, 0] = ((1 - 0.5**cycles) * has_structure[owner])[component[whole]].float()
    evidence = segment_sum(found.evidence, offsets(torch.bincount(owner)))
    return Division(likeliest, probabilities, has_structure, evidence, found.parameters)


def divide_into(graphs: GraphBatch, main: Tensor, counts: list[int], search: Search) -> Division:
    """Divide the ``main`` nodes ``(N,)`` of each member into its count; the others join its largest community."""
    parts = [
        graph.subgraph(own.nonzero().squeeze(1)) for graph, own in zip(graphs, main.split(graphs.sizes), strict=True)
    ]
    core = GraphBatch.of(parts)
    found = search(core, core.member, list(counts))
    labels = _with_every_community(found.likeliest[:, 0], found.start)
    probabilities = found.probabilities
    # Where the graph shows no structure, the runs' certainty is not to be believed.
    even = 1 / torch.tensor(counts, device=graphs.device)[core.member, None]
    probabilities = torch.where(found.significant[core.member, None], probabilities, probabilities.minimum(even))
    likeliest, probabilities = _led_by(labels, found.likeliest, probabilities)

    sizes = torch.bincount(labels)
    largest = labels[best_per_group(sizes[labels], core.member, 1)]
    everyone = likeliest.new_full((graphs.num_nodes, likeliest.shape[1]), -1)
    everyone[:, 0] = largest[graphs.member]
    chances = torch.zeros_like(everyone, dtype=probabilities.dtype)
    everyone[main], chances[main] = likeliest, probabilities
    return Division(everyone, chances, found.significant, found.evidence, found.parameters)


def main_nodes(graphs: GraphBatch, component: Tensor, counts: list[int]) -> Tensor:
    """Mark the nodes outside stray components, ``(N,)``. A member keeps at least as many as its count.

    From the largest down, a component is compared with an average community of itself and those before it.
    """
    owner, size = _owner(graphs, component), torch.bincount(component)
    order = lexsort(owner, -size)
    so_far = size[order].cumsum(0) - graphs.ptr[owner[order]]
    count = torch.tensor(counts, device=graphs.device)[owner[order]]
    return (_STRAY * count * size[order] >= so_far)[order.argsort()][component]


def _owner(graphs: GraphBatch, component: Tensor) -> Tensor:
    return component.new_zeros(int(component.max()) + 1).scatter_(0, component, graphs.member)


def _with_every_community(labels: Tensor, start: Tensor) -> Tensor:
    """Give each community that the runs dissolved its first members back, which may in turn empty another."""
    while (lost := ~torch.isin(start, labels)).any():
        labels = torch.where(lost, start, labels)
    return labels


def _led_by(labels: Tensor, likeliest: Tensor, probabilities: Tensor) -> tuple[Tensor, Tensor]:
    """Put each node's label first. A node that was moved to it has no other, and the model's probability for it."""
    moved = labels != likeliest[:, 0]
    own = (probabilities * (likeliest == labels[:, None])).sum(1)
    likeliest, probabilities = likeliest.masked_fill(moved[:, None], -1), probabilities * ~moved[:, None]
    likeliest[:, 0], probabilities[:, 0] = labels, own
    return likeliest, probabilities


def rescaled(graphs: GraphBatch, component: Tensor, found: Division, resolution: float, search: Search) -> Division:
    """Divide again, into ``resolution`` times as many communities. Strays and graphs with no structure stay."""
    labels = found.likeliest[:, 0]
    main = main_nodes(graphs, component, _counts(graphs, labels, torch.ones_like(labels, dtype=torch.bool)))
    room = torch.bincount(graphs.member[main]).tolist()
    rounded = math.ceil if resolution > 1 else math.floor
    counts = [
        max(1, rounded(min(resolution * n, most))) for n, most in zip(_counts(graphs, labels, main), room, strict=True)
    ]
    again = divide_into(graphs, main, counts, search)
    main = main & found.has_structure[graphs.member]
    # A community that spans components becomes one in each.
    likeliest = torch.where(main[:, None], again.likeliest + labels.max() + 1, found.likeliest)
    listed = torch.where(main[:, None], again.likeliest, found.likeliest) >= 0
    pieces = (likeliest * len(component) + component[:, None]).unique(return_inverse=True)[1]
    probabilities = torch.where(main[:, None], again.probabilities, found.probabilities)
    return found._replace(likeliest=pieces.masked_fill(~listed, -1), probabilities=probabilities)


def _counts(graphs: GraphBatch, labels: Tensor, among: Tensor) -> list[int]:
    """Count each member's communities among some of its nodes."""
    return torch.bincount(_owner(graphs, labels)[labels[among].unique()]).tolist()
