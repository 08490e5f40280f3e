# @package _global_
# Both rows of CDLP's Figure 4, on LFR networks.
defaults:
  - override /dataset: [lfr]
  - override /damage: [none]
  - override /method: [fast_greedy, cn_rewiring_tuned, cdlp_tuned, cn_rewiring_oracle, cdlp_oracle, louvain, joint]

name: cdlp_lfr
copies: 10
dataset:
  lfr:
    mixing: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
task:
  nmi_average: geometric
