# The groups dataset, damage and method each take one name or a list, as in 'method=[louvain,joint]'.
# Their entries come from the code, with the defaults that it declares: see them with --cfg job.
defaults:
  - _self_
  - task: communities
  - dataset: [karate]
  - damage: [missing]
  - method: [joint]
  - logger: csv

name: run

# The share of edges damaged; a list gives curves.
rate: 0.1
copies: 50
# What methods that take a count are told: null, a number, or "truth" for each copy's true count.
n_communities: null
seed: 0

device: auto
# null: the cores that the launcher allots, or else all.
threads: null
batch_size: 50
# Run each method once on a small graph first, so that its times hold no loading or compiling.
warm_up: true

output_dir: outputs
store: ${output_dir}/store
# Reuse the store's batches where data, settings and code are unchanged.
resume: true

# What a search maximises: a score of one method (null: the first).
objective:
  score: null
  method: null

hydra:
  job:
    name: lpcd
    env_set:
      # Under this name Lightning leaves Slurm's signals to submitit, in your own methods too.
      SLURM_JOB_NAME: bash
  run:
    dir: ${output_dir}/${name}/${now:%Y-%m-%d_%H-%M-%S_%f}
  sweep:
    dir: ${hydra.run.dir}
    subdir: ${hydra.job.num}
  callbacks:
    supervisor:
      _target_: lpcd.train.supervisor.Supervisor
  job_logging:
    formatters:
      plain:
        format: "%(message)s"
    filters:
      once:
        (): lpcd.train.job.OnlyOnce
    handlers:
      console:
        filters: [once]
        formatter: plain
        stream: ext://sys.stderr
    root:
      level: WARNING
    loggers:
      lpcd:
        level: INFO
  help:
    header: Compare methods on damaged copies of networks, as in python -m lpcd.train +experiment=lpgse_karate
