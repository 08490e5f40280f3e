# @package _global_
# An Optuna search over the ranges on the command line, such as 'method.lpgse.k=range(3,15)'.
defaults:
  - override /hydra/sweeper: optuna

objective:
  score: modularity

hydra:
  mode: MULTIRUN
  sweeper:
    direction: maximize
    n_trials: 20
    n_jobs: 2
    sampler:
      seed: 0
