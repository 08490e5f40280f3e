"""One job: an experiment, run into its own folder."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import env_override
from hydra.types import RunMode
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf
from pytorch_lightning.loggers import Logger
from threadpoolctl import threadpool_limits

from lpcd.api.devices import resolve_device
from lpcd.api.registry import settings_of
from lpcd.core import InputError
from lpcd.core.procedure import Count, checked
from lpcd.evaluation.experiment import Experiment
from lpcd.evaluation.fingerprint import versions
from lpcd.evaluation.layout import Layout
from lpcd.evaluation.outputs import Extras, write_outputs
from lpcd.evaluation.statistics import describe
from lpcd.evaluation.tracking import log_outputs, log_traces, tracking
from lpcd.train.building import build_experiment, refusing_bad_input, score_titles
from lpcd.train.objective import Objective

FORMAT = 1

log = logging.getLogger(__name__)


class OnlyOnce(logging.Filter):
    """Show each message once, though a method may repeat it for every copy."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        new = record.getMessage() not in self._shown
        self._shown.add(record.getMessage())
        return new


def run(config: DictConfig) -> float | None:
    """Run the experiment, write its folder, and return the objective if it has one."""
    hydra: Any = HydraConfig.get()
    folder = Path(hydra.runtime.output_dir)
    with refusing_bad_input(), _threads(config, hydra):
        experiment = build_experiment(config)
        _take_a_gpu(config, hydra)
        objective = Objective.of(config, experiment)
        settings = _describe_run(config, experiment, objective, folder)
        logger = instantiate(config.logger, _convert_="all")
        with tracking(logger, settings):
            results, extras = _collect(experiment, logger, folder)
            if results["error"].notna().all():
                raise InputError(f"No method finished any copy. The first error: {results['error'].iloc[0]}")
            titles = score_titles(config)
            layout = Layout.of(results, list(titles))
            print(f"\n{write_outputs(folder, layout, titles, extras)}\nResults are in {folder}", flush=True)
            log_outputs(logger, results, layout, folder)
            if objective is None:
                return None
            value = objective(results)
            logger.log_metrics({"objective": value})
            log.info("Objective: %.4f (%s).", value, objective)
            return value


def _collect(experiment: Experiment, logger: Logger, folder: Path) -> tuple[pd.DataFrame, Extras]:
    """Run the batches, adding each to ``results.csv`` as it finishes."""
    columns, extras, traced, reused = experiment.columns, Extras(), set(), 0
    rows: list[dict[str, Any]] = []
    (folder / "summary.csv").unlink(missing_ok=True)
    with (folder / "results.csv").open("w", encoding="utf-8", newline="") as file:
        for finished in experiment.run():
            pd.DataFrame(finished.rows, columns=columns).to_csv(file, header=not rows, index=False)
            file.flush()
            rows += finished.rows
            reused += finished.reused * len(finished.rows)
            extras.add(finished)
            if (contender := finished.contender) not in traced:
                traced.add(contender)
                log_traces(logger, describe({"method": contender.name} | contender.grid), finished.traces)
    if reused:
        log.info(
            f"{reused:,} of {len(rows):,} rows came from {experiment.store.folder}; resume=false computes them anew."
        )
    return pd.DataFrame(rows, columns=columns), extras


def _describe_run(config: DictConfig, experiment: Experiment, objective: Objective | None, folder: Path) -> Any:
    """Write the resolved config and the versions, and return both."""
    settings: Any = OmegaConf.to_container(config, resolve=True)
    for contender in experiment.contenders:
        # A variant that names only its changes is written out in full.
        entry, full = settings["method"][contender.name], settings_of(contender.procedure)
        entry |= {key: full[key] for key in full if key not in ("name", "n_communities", *contender.grid)}
    OmegaConf.save(settings, folder / "config.yaml")
    facts = {"format": FORMAT, "device": str(resolve_device(config.device)), "threads": torch.get_num_threads()}
    if objective:
        facts |= {"objective": str(objective), "objective_uses_true_labels": objective.uses_true_labels}
    (folder / "run.json").write_text(json.dumps(facts | {"versions": versions()}, indent=2) + "\n")
    return settings | {"run": facts, "versions": versions()}


def _take_a_gpu(config: DictConfig, hydra: DictConfig) -> None:
    """The jobs of a sweep take the GPUs in turn, unless one is named."""
    if hydra.mode == RunMode.MULTIRUN and config.device in ("auto", "cuda") and torch.cuda.device_count() > 1:
        torch.cuda.set_device(hydra.job.num % torch.cuda.device_count())


@contextmanager
def _threads(config: DictConfig, hydra: DictConfig) -> Iterator[None]:
    """Keep to the cores that the user, submitit or Slurm allots. joblib sets OMP_NUM_THREADS, which torch obeys."""
    before = torch.get_num_threads()
    allotted = min(before, int(os.environ.get("SLURM_CPUS_PER_TASK", before)))
    if hydra.mode == RunMode.MULTIRUN and "cpus_per_task" in hydra.launcher:
        allotted = hydra.launcher.cpus_per_task or int(os.environ.get("SLURM_CPUS_ON_NODE", 1))
    threads = checked("threads", allotted if config.threads is None else config.threads, Count)
    torch.set_num_threads(threads)
    try:
        # The first limits the libraries that are loaded already, and the second those that load later.
        with threadpool_limits(threads), env_override({"OMP_NUM_THREADS": str(threads)}):
            yield
    finally:
        torch.set_num_threads(before)
