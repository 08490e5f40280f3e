# @package _global_
# What each part of LPGSE earns. regularized_spectral is LPGSE with every part removed.
defaults:
  - override /dataset: [karate, football, polbooks, dolphins]
  - override /method:
      - lpgse
      - lpgse_no_links
      - lpgse_no_gcn
      - lpgse_no_em
      - lpgse_rounds
      - lpgse_stacked
      - regularized_spectral
      - joint

name: lpgse_ablation
n_communities: truth
