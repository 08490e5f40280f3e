# @package method.lpgse_rounds
# LPGSE with other numbers of rounds.
defaults:
  - lpgse@_here_
  - _self_

grid:
  rounds: [1, 2, 5]
