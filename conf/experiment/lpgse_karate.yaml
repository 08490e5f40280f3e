# @package _global_
# LPGSE on 50 copies of Karate that have each lost a tenth of their edges.
defaults:
  - override /method: [lpgse, spectral, regularized_spectral, joint]

name: lpgse_karate
n_communities: truth
warm_up: false
