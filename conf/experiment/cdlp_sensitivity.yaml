# @package _global_
# CDLP's Figure 3: nine settings of p_add and p_remove.
defaults:
  - override /dataset: [gn, lfr]
  - override /damage: [none]
  - override /method: [cdlp_settings, fast_greedy, joint]

name: cdlp_sensitivity
copies: 10
dataset:
  gn:
    z_out: [8]
  lfr:
    mixing: [0.5]
task:
  nmi_average: geometric
