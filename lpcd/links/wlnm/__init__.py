"""The Weisfeiler-Lehman Neural Machine (Zhang and Chen, KDD 2017)."""

from lpcd.links.wlnm.scorer import WLNM

__all__ = ["WLNM"]
