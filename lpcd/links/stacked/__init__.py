"""A link scorer that learns from the graph itself which structural features give hidden edges away."""

from lpcd.links.stacked.scorer import Stacked

__all__ = ["Stacked"]
