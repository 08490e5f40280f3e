# @package method.cn_rewiring_oracle
# The true labels choose among the partitions of nine settings.
defaults:
  - cn_rewiring@_here_
  - _self_

p_add: [0.05, 0.1, 0.15]
p_remove: [0.05, 0.1, 0.15]
