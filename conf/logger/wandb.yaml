_target_: lpcd.evaluation.tracking.wandb_logger
folder: ${hydra:runtime.output_dir}
project: lpcd
entity: null
group: ${name}
name: null
offline: false
# wandb would otherwise also report the machine, its load and the command line.
settings:
  x_disable_stats: true
  x_disable_meta: true
