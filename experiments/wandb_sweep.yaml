# wandb sweep experiments/wandb_sweep.yaml, then wandb agent SWEEP_ID on each machine.
name: lpgse_karate
project: lpcd
method: bayes
run_cap: 40
metric:
  name: objective
  goal: maximize
parameters:
  method.lpgse.k:
    min: 3
    max: 15
  method.lpgse.threshold:
    min: 0.1
    max: 0.9
  method.lpgse.rounds:
    values: [1, 2, 3]
command:
  - ${env}
  - ${interpreter}
  - -m
  - lpcd.train
  - +experiment=lpgse_karate
  - logger=wandb
  # Modularity uses no true labels; ami would.
  - objective.score=modularity
  - ${args_no_hyphens}
program: lpcd.train
