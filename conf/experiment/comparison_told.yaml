# @package _global_
# The same copies as in comparison, for methods that are told the true number of communities.
defaults:
  - comparison
  - override /method: [joint, spectral, regularized_spectral, spectral_sklearn]

name: comparison_told
n_communities: truth
