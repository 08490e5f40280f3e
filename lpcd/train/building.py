"""Building an experiment from its config. Everything that can be wrong with the config shows here."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryFile
from typing import Any

from hydra.errors import CompactHydraException, InstantiationException
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from lpcd.core import InputError
from lpcd.core.errors import unknown_name
from lpcd.core.procedure import checked
from lpcd.evaluation.communities import NEED_LABELS
from lpcd.evaluation.copies import Condition, DamagedCopies
from lpcd.evaluation.experiment import Experiment
from lpcd.evaluation.store import Store
from lpcd.evaluation.task import TRUTH, Contender, Task
from lpcd.train.catalog import CONF, is_built_in


class Refusal(CompactHydraException):
    """Hydra prints this kind of error as one message, without a traceback."""


@contextmanager
def refusing_bad_input() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise Refusal(f"Error: {error}") from None
    except (InstantiationException, OmegaConfBaseException) as error:
        reason = error.__cause__ if isinstance(error.__cause__, InputError) else error
        raise Refusal(f"Error: {reason}") from None


def build_experiment(config: DictConfig) -> Experiment:
    """Instantiate every part, fetch the data, and try the methods' settings against a copy of each condition."""
    task = instantiate(config.task)
    contenders = [
        contender
        for name, entry in _entries(config, "method", "name", "function")
        for contender in _contenders(name, entry, task, config.n_communities)
    ]
    conditions = [
        Condition({"dataset": dataset} | varied | {"damage": kind} | also | {"rate": damage.rate}, source, damage)
        for dataset, varied, source in _parts(config, "dataset")
        for kind, also, damage in _parts(config, "damage")
    ]
    experiment = Experiment(
        data=DamagedCopies(conditions, config.copies, config.batch_size, config.seed),
        contenders=contenders,
        task=task,
        device=config.device,
        store=Store(Path(config.store)),
        resume=checked("resume", config.resume, bool),
        warm_up=checked("warm_up", config.warm_up, bool),
    )
    scores = set(score_titles(config))
    experiment.prepare()
    for condition, sample in zip(conditions, experiment.data.samples, strict=True):
        if not sample.scored.any() and not scores.isdisjoint(NEED_LABELS):
            raise InputError(
                f"The dataset {condition.columns['dataset']} has no true labels to score against. "
                "Give it labels, or set 'scores=[modularity]'."
            )
    make_folder(experiment.store.folder, "store")
    return experiment


def make_folder(folder: Path, setting: str) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Set {setting} to another folder.") from None


def score_titles(config: DictConfig) -> dict[str, str]:
    """Name the scores that the tables and figures show, the objective among them."""
    titles = instantiate(config.task).titles()
    wanted = [config.scores] if isinstance(config.scores, str) else checked("scores", config.scores, list[str])
    wanted += [config.objective.score] if config.objective.score else []
    for score in wanted or [""]:
        if score not in titles:
            raise unknown_name("score", score, titles)
    return {score: titles[score] for score in wanted}


def refuse_hidden_configs(hydra: DictConfig) -> None:
    """Hydra would silently prefer a built-in file to the user's file of the same name."""
    for source in hydra.runtime.config_sources:
        folder = Path(source.path)
        for path in folder.glob("*/*.yaml") if source.provider == "command-line" and folder.resolve() != CONF else ():
            if is_built_in(path.relative_to(folder).as_posix()):
                raise InputError(f"{path} has the name of a built-in config, which would hide it. Rename it.")


def _entries(config: DictConfig, group: str, *marks: str) -> Iterator[tuple[str, dict[str, Any]]]:
    if not config.get(group):
        raise InputError(f"No {group} is chosen. Choose one with {group}=NAME, or several with '{group}=[A,B]'.")
    entries: Any = OmegaConf.to_container(config[group], resolve=True, throw_on_missing=True)
    for name, entry in entries.items():
        if not isinstance(entry, Mapping):
            raise InputError(f"{group}.{name} is no setting. Name the {group} too, as in {group}.NAME.{name}={entry}.")
        if entry.keys().isdisjoint(marks):
            raise InputError(
                f"{group}.{name} has settings but no {' or '.join(marks)}. Give it one, add it to '{group}=[...]', "
                f"or drop it with '~{group}.{name}'."
            )
        yield name, dict(entry)


def _combinations(values: Mapping[str, Any]) -> list[dict[str, Any]]:
    for name, listed in values.items():
        if not isinstance(listed, list) or not listed or any(listed.count(value) > 1 for value in listed):
            raise InputError(f"{name}={listed} is not allowed: it should list one or more values, each once.")
    return [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]


def _parts(config: DictConfig, group: str) -> Iterator[tuple[str, dict[str, Any], Any]]:
    """Instantiate each entry of a group, once for each combination of the settings that are given as lists."""
    for name, entry in _entries(config, group, "_target_"):
        for varied in _combinations({key: value for key, value in entry.items() if isinstance(value, list)}):
            yield name, varied, instantiate(entry | varied, _convert_="all")


def _contenders(name: str, entry: dict[str, Any], task: Task, usual_count: Any) -> Iterator[Contender]:
    count = entry.pop("n_communities", usual_count)
    if count not in (None, TRUTH) and not (type(count) is int and count > 0):
        raise InputError(f"n_communities={count} is not allowed: it should be null, truth or a whole number above 0.")
    path = str(entry.pop("function", ""))
    method = _function(path) if path else entry.pop("name", "")
    for varied in _combinations(checked(f"method.{name}.grid", entry.pop("grid", {}), dict[str, Any])):
        try:
            procedure = task.make(method, **entry | varied)
        except InputError as error:
            raise InputError(f"In method.{name}: {error}") from None
        columns = {key: str(value) if isinstance(value, list | dict) else value for key, value in varied.items()}
        yield Contender(name, procedure, count if procedure.takes_count else None, columns, path)


def _function(path: str) -> Any:
    try:
        return resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"Cannot import the function {path}: {error}. Write it as module.function, and run from the module's "
            "folder or add that to PYTHONPATH."
        ) from None
