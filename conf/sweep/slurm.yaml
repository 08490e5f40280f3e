# @package _global_
# One Slurm job for each run. A job that reaches its time limit is requeued, and resumes.
defaults:
  - override /hydra/launcher: submitit_slurm

hydra:
  mode: MULTIRUN
  launcher:
    name: ${name}
    cpus_per_task: 2
    mem_gb: 8
    timeout_min: 60
    max_num_timeout: 10
