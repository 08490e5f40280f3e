# @package _global_
# LPGSE's Tables 3 and 4 and Figures 7 and 8. The first seven methods are the paper's.
defaults:
  - override /method:
      - fast_greedy
      - node2vec
      - spectral_sklearn
      - louvain
      - edgeboost
      - clmc
      - lpgse
      - edgeboost_spectral
      - regularized_spectral
      - joint

name: lpgse_missing_ratio
rate: [0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4]
n_communities: truth
