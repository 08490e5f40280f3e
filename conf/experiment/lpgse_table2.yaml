# @package _global_
# LPGSE's Table 2 and Figures 3 to 6. The first eight methods are the paper's.
defaults:
  - override /dataset: [karate, football, polbooks, dolphins]
  - override /method:
      - louvain
      - spectral_sklearn
      - node2vec
      - fast_greedy
      - pic
      - edgeboost
      - clmc
      - lpgse
      - edgeboost_spectral
      - spectral
      - regularized_spectral
      - joint

name: lpgse_table2
n_communities: truth
