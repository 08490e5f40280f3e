# @package _global_
# Both rows of CDLP's Figure 4, on Girvan-Newman networks.
defaults:
  - override /dataset: [gn]
  - override /damage: [none]
  - override /method: [fast_greedy, cn_rewiring_tuned, cdlp_tuned, cn_rewiring_oracle, cdlp_oracle, louvain, joint]

name: cdlp_gn
copies: 10
dataset:
  gn:
    z_out: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
task:
  nmi_average: geometric
