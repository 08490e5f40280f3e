# @package _global_
task:
  _target_: lpcd.evaluation.communities.FindCommunities
  nmi_average: arithmetic
# The scores in the tables and figures. "modularity" needs no labels.
scores: [nmi, ari, ami]
