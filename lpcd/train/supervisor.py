"""What happens before the first job, and after a sweep's last."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hydra import compose
from hydra._internal.callbacks import Callbacks
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.experimental.callback import Callback
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from lpcd.core import InputError
from lpcd.train.building import build_experiment, make_folder, refuse_hidden_configs, refusing_bad_input
from lpcd.train.job import run
from lpcd.train.merge import merge, start_sweep
from lpcd.train.objective import Objective


class Supervisor(Callback):
    """Hydra's hooks around a single run and around a sweep."""

    def on_run_start(self, config: DictConfig, **kwargs: Any) -> None:
        with _exiting():
            refuse_hidden_configs(config.hydra)
            make_folder(Path(config.hydra.run.dir), "output_dir")

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        """Check every job and download its data here, since compute nodes often have no network. Then list them."""
        with _exiting():
            refuse_hidden_configs(config.hydra)
            jobs, folder = _jobs(config), Path(config.hydra.sweep.dir)
            for overrides in jobs:
                _check(compose(config.hydra.job.config_name, overrides), config)
            make_folder(folder, "output_dir")
        names = [" ".join(overrides) for overrides in jobs]
        if _is_search(config):
            names = [f"trial {number}" for number in range(config.hydra.sweeper.n_trials)]
        start_sweep(folder, names)

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        folder = Path(config.hydra.sweep.dir)
        with _exiting():
            print(merge(folder).text)
            if _is_search(config):
                _score_winner(config, folder)


@contextmanager
def _exiting() -> Iterator[None]:
    """Hydra turns a callback's exceptions into warnings and goes on, so a refusal must exit."""
    try:
        with refusing_bad_input():
            yield
    except HydraException as error:
        sys.exit(str(error))


def _is_search(config: DictConfig) -> bool:
    return "n_trials" in config.hydra.sweeper


def _jobs(config: DictConfig) -> list[list[str]]:
    """List the overrides of a grid's jobs. For a search, leave out the ranges that only the sampler can fill in."""
    given = [f"{key}={value}" for key, value in (config.hydra.sweeper.params or {}).items()]
    overrides = OverridesParser.create(GlobalHydra.instance().config_loader()).parse_overrides(
        given + list(config.hydra.overrides.task)
    )
    if _is_search(config):
        # Of the choices, only those of a dataset must all be seen beforehand.
        overrides = [each for each in overrides if not each.is_sweep_override() or each.key_or_group == "dataset"]
    return [list(job) for job in BasicSweeper.split_arguments(overrides, None)[0]]


def _check(job: DictConfig, sweep: DictConfig) -> None:
    if "partition" in sweep.hydra.launcher:
        # Slurm's login node need not have the GPU that the job will get.
        job.device = "cpu"
    experiment = build_experiment(job)
    if Objective.of(job, experiment) is None and _is_search(sweep):
        raise InputError("A search needs an objective. Set objective.score, for example to modularity or ami.")


def _score_winner(config: DictConfig, folder: Path) -> None:
    """Run the best settings on copies that no trial saw, since the best trial's own score is flattered by chance."""
    found: Any = OmegaConf.load(folder / "optimization_results.yaml")
    first: Any = OmegaConf.load(folder / "0" / ".hydra" / "overrides.yaml")
    chosen = dict(override.partition("=")[::2] for override in first) | dict(found.best_params)
    chosen |= {"seed": int(chosen.get("seed", config.seed)) + 1, "hydra.sweep.subdir": "winner"}
    context = HydraContext(GlobalHydra.instance().config_loader(), Callbacks(config))
    launcher = Plugins.instance().instantiate_launcher(hydra_context=context, task_function=run, config=config)
    [job] = launcher.launch([[f"{key}={value}" for key, value in chosen.items()]], config.hydra.sweeper.n_trials)
    objective = json.loads((folder / "0" / "run.json").read_text())["objective"]
    found.objective, found.value_on_fresh_copies = objective, job.return_value
    OmegaConf.save(found, folder / "optimization_results.yaml")
    print(
        f"Best settings: {dict(found.best_params)}\nObjective ({objective}): {found.best_value:.4f} in the search, "
        f"{job.return_value:.4f} on fresh copies.\nResults are in {folder / 'winner'}"
    )
