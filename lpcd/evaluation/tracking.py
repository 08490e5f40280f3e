"""Sending a run's settings, traces, scores and figures to a Lightning logger."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import pandas as pd
from pytorch_lightning.loggers import Logger, WandbLogger

from lpcd.evaluation.layout import Layout


def wandb_logger(folder: str, **options: Any) -> WandbLogger:
    """Make the logger of the wandb run that belongs to this folder, so that a requeued job keeps its run."""
    saved = Path(folder) / "wandb_id.txt"
    if not saved.exists():
        saved.write_text(os.environ.get("WANDB_RUN_ID") or uuid4().hex[:12])
    return WandbLogger(save_dir=folder, id=saved.read_text(), **options)


@contextmanager
def tracking(logger: Logger, config: dict[str, Any]) -> Iterator[None]:
    """Log the config, and close the run whatever happens: left open, wandb would merge a sweep's jobs into one."""
    try:
        logger.log_hyperparams(config)
        yield
    except BaseException:
        # Slurm stops wandb's service along with the job, and an error in closing would hide that it is being requeued.
        with suppress(Exception):
            _close(logger, failed=True)
        raise
    _close(logger, failed=False)


def _close(logger: Logger, failed: bool) -> None:
    logger.finalize("failed" if failed else "success")
    if isinstance(logger, WandbLogger):
        logger.experiment.finish(exit_code=int(failed))


def log_traces(logger: Logger, method: str, traces: Mapping[str, list[float]]) -> None:
    steps = pd.DataFrame({f"trace/{name}/{method}": pd.Series(values, dtype=float) for name, values in traces.items()})
    for step, values in enumerate(steps.to_dict("records")):
        logger.log_metrics({name: value for name, value in values.items() if pd.notna(value)}, step)


def log_outputs(logger: Logger, results: pd.DataFrame, layout: Layout, folder: Path) -> None:
    """Log each method's overall means and any curves. A logger that can hold tables and figures gets those too."""
    cells, summary = layout.cells.dropna(subset="mean"), layout.summary
    if layout.axis:
        for value, rows in cells.groupby("column"):
            names = (
                "/".join(filter(None, name)) for name in zip(rows["score"], rows["panel"], rows["method"], strict=True)
            )
            logger.log_metrics(
                {layout.axis: value} | {f"curve/{n}": m for n, m in zip(names, rows["mean"], strict=True)}
            )
    overall = summary.groupby(["score", "method"])["mean"].mean().to_dict()
    seconds = {("seconds", method): mean for method, mean in summary.groupby("method")["seconds"].mean().items()}
    logger.log_metrics({"/".join(name): mean for name, mean in (overall | seconds).items() if pd.notna(mean)})
    if isinstance(logger, WandbLogger):
        for name, table in {"results": results, "summary": summary}.items():
            logger.log_table(name, dataframe=table.astype(object).where(table.notna(), None))
        for image in sorted(folder.glob("*.png")):
            logger.log_image(f"figures/{image.stem}", [str(image)])
