"""Greedy merging of a graph's nodes into ever larger groups."""

from lpcd.ops.merging.groups import WEIGHT_UNIT, Groups

__all__ = ["WEIGHT_UNIT", "Groups"]
