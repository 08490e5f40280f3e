# @package _global_
# joint against the tools in use today, which find the number of communities themselves.
defaults:
  - override /dataset: [karate, dolphins, polbooks, football, polblogs, email_eu_core, cora_full, gn, lfr]
  - override /damage: [missing, mixed]
  - override /method: [joint, leiden, louvain, infomap, ecg]

name: comparison
rate: 0.3
copies: 10
scores: [ami, nmi, ari]
