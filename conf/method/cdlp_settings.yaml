# @package method.cdlp_settings
# CDLP under each of the paper's nine settings, each in rows of its own.
defaults:
  - cdlp@_here_
  - _self_

grid:
  p_add: [0.05, 0.1, 0.15]
  p_remove: [0.05, 0.1, 0.15]
