"""EdgeBoost (Burgess, Adar and Cafarella, PLoS ONE 2016), which the LPGSE paper calls LPCD."""

from lpcd.methods.edgeboost.method import EdgeBoost

__all__ = ["EdgeBoost"]
