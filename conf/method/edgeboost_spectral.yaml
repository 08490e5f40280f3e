# @package method.edgeboost_spectral
# EdgeBoost over spectral clustering, which is probably what LPGSE's paper calls LPCD.
defaults:
  - edgeboost@_here_
  - _self_

detector: spectral
