# @package _global_
# Jobs side by side on this machine. They share its cores, and take its GPUs in turn.
defaults:
  - override /hydra/launcher: joblib

hydra:
  mode: MULTIRUN
  launcher:
    n_jobs: -1
