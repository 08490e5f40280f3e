# @package method.lpgse_no_gcn
# LPGSE without the GCN.
defaults:
  - lpgse@_here_
  - _self_

layers: 0
