# @package method.lpgse_no_em
# LPGSE without EM: a pair's Q is the share of the observations that hold it.
defaults:
  - lpgse@_here_
  - _self_

em_steps: 0
