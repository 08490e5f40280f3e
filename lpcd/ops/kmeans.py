"""K-means for every member of a batch, with all restarts at once."""

import torch
from torch import Tensor

from lpcd.ops.pacing import all_stopped, cells_at_once
from lpcd.ops.random import axes, derive, uniform_grid
from lpcd.ops.spmm import spmm

_SEEDING_TRIALS = 5
_MAX_STEPS = 100
_TOLERANCE = 1e-4


def kmeans(points: Tensor, counted: Tensor, clusters: int, seed: int, restarts: int = 10) -> Tensor:
    """Cluster each member's points by Lloyd's algorithm from greedy k-means++ starts, and keep the tightest run.

    Args:
        points: Padded coordinates, ``(B, n, d)``.
        counted: Which points shape the centres, ``(B, n)``. The others only join the nearest.

    Returns:
        Labels, ``(B, n)``.
    """
    weight = counted.to(points.dtype)
    mean = (points * weight[..., None]).sum(1, keepdim=True) / weight.sum(1).clamp(min=1)[:, None, None]
    points = points - mean
    draws = uniform_grid(derive(seed, "k-means"), restarts, clusters, _SEEDING_TRIALS, device=points.device)
    columns = cells_at_once(points.device) // weight.numel()
    # Seeding reads every point once per centre, so as many restarts as possible share each reading.
    starts = [_seed_centres(points, weight, some) for some in draws.split(max(1, 4 * columns // _SEEDING_TRIALS))]
    runs = [_lloyd(points, weight, some) for some in torch.cat(starts, dim=1).split(max(1, columns // clusters), dim=1)]
    labels, inertia = (torch.cat(parts, dim=2) for parts in zip(*runs, strict=True))
    return labels.take_along_dim(inertia.argmin(2, keepdim=True), dim=2).squeeze(2)


def _nearest(points: Tensor, centres: Tensor) -> tuple[Tensor, Tensor]:
    """From points ``(B, n, d)`` to each run's nearest of centres ``(B, R, k, d)``: |p - c|² - |p|², and c."""
    flat = centres.flatten(1, 2)
    norms, step = flat.square().sum(2)[:, None], max(256, cells_at_once(points.device) // flat[..., 0].numel())
    blocks = (torch.baddbmm(norms, some, flat.mT, alpha=-2) for some in points.split(step, dim=1))
    distances, labels = zip(*(block.unflatten(2, centres.shape[1:3]).min(3) for block in blocks), strict=True)
    return torch.cat(distances, dim=1), torch.cat(labels, dim=1)


def _seed_centres(points: Tensor, weight: Tensor, draws: Tensor) -> Tensor:
    """Draw a few points in proportion to their squared distance from the centres so far, and keep the most useful."""
    size, restarts = points.shape[1], len(draws)
    norms = points.square().sum(2)
    nearest = weight[:, None].expand(-1, restarts, -1)
    member, restart = axes(len(points), restarts, device=points.device)
    centres = []
    for step, draw in enumerate(draws.unbind(1)):
        cumulative = nearest.cumsum(2, dtype=torch.float64)
        picks = torch.searchsorted(cumulative, draw * cumulative[..., -1:], right=True)
        picks = torch.where(picks < size, picks, 0)[..., : None if step else 1].flatten(1)
        tried = points[member, picks]
        distances = torch.baddbmm(norms[:, None], tried, points.mT, alpha=-2).add_(norms.gather(1, picks)[..., None])
        distances = distances.clamp_(min=0).unflatten(1, (restarts, -1))
        distances = distances.clamp_(max=nearest[:, :, None]) if step else distances * nearest[:, :, None]
        best = member, restart, distances.sum(3).argmin(2)
        nearest = distances[best]
        centres.append(tried.unflatten(1, (restarts, -1))[best])
    return torch.stack(centres, dim=2)


def _lloyd(points: Tensor, weight: Tensor, centres: Tensor) -> tuple[Tensor, Tensor]:
    """Return each run's labels ``(B, n, R)`` and inertia ``(B, 1, R)``. Each run stops by itself."""
    members, restarts, clusters, _ = centres.shape
    norms = points.square().sum(2, keepdim=True)
    weighted = torch.cat([points * weight[..., None], weight[..., None]], dim=2).flatten(0, 1)
    first_cell = torch.arange(members * restarts, device=points.device).view(members, 1, restarts) * clusters
    inertia = points.new_full((members, 1, restarts), torch.inf)
    every_cell = torch.arange(members * restarts * clusters + 1, dtype=torch.int32, device=points.device)
    for step in range(_MAX_STEPS):
        distances, labels = _nearest(points, centres)
        previous, inertia = inertia, ((distances + norms) * weight[..., None]).sum(1, keepdim=True).clamp(min=0)
        improving = previous - inertia > _TOLERANCE * inertia
        if all_stopped(improving, step):
            break
        cells, order = (first_cell + labels).flatten().int().sort(stable=True)
        bounds = torch.searchsorted(cells, every_cell)
        sums = spmm(bounds, order // restarts, None, weighted).unflatten(0, centres.shape[:3])
        totals, mass = sums[..., :-1], sums[..., -1:]
        centres = torch.where(improving.mT[..., None] & (mass > 0), totals / mass, centres)
    return labels, inertia
