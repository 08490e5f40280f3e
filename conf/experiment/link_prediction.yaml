# @package _global_
# AUC and precision on Zhang and Chen's eight networks, with a tenth of the edges hidden.
defaults:
  - override /task: links
  - override /dataset: [usair, ns, pb, yeast, celegans, power, router, ecoli]
  - override /method: [common_neighbors, jaccard, adamic_adar, resource_allocation, wlnm, stacked]

name: link_prediction
copies: 3
batch_size: 1
