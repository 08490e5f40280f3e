# @package _global_
# Accuracy against the damage rate. Choose your own with 'method=[...]' 'dataset=[...]' 'damage=[...]'.
defaults:
  - override /dataset: [football, lfr]
  - override /damage: [missing, by_degree, between, crawl, spurious, triangles]
  - override /method: [joint, leiden, infomap, ecg, cdlp]

name: robustness
rate: [0, 0.2, 0.4, 0.6]
copies: 10
scores: [ami, nmi, ari]
