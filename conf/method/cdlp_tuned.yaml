# @package method.cdlp
# The paper's CDLP, listed as cdlp: modularity chooses among nine settings.
defaults:
  - cdlp@_here_
  - _self_

p_add: [0.05, 0.1, 0.15]
p_remove: [0.05, 0.1, 0.15]
