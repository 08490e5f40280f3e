"""The benchmark's command. Run it from the project's root, on a machine that is doing nothing else."""

import argparse
from pathlib import Path

import pandas as pd

from experiments import benchmark
from experiments.benchmark.runner import Runner
from experiments.benchmark.suites import SUITES, grid
from experiments.benchmark.summary import scaling, table
from experiments.benchmark.tools import TOOLS

_COLUMNS = [
    "job",
    "case",
    "edges",
    "tool",
    "peer",
    "interface",
    "device",
    "cold",
    "warm",
    "peak_gb",
    "accuracy",
    "note",
]
_KEY = ["tool", "case", "interface", "device"]


def main() -> None:
    parser = argparse.ArgumentParser("python -m experiments.benchmark", description=benchmark.__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=["targets", "survey"])
    parser.add_argument(
        "--tools", nargs="+", choices=TOOLS, metavar="TOOL", help=f"in place of suites: {', '.join(TOOLS)}"
    )
    parser.add_argument("--cases", nargs="+", default=["lfr:1e5"], help="for --tools: a dataset, or FAMILY:EDGES")
    parser.add_argument("--interfaces", nargs="+", choices=["python", "lpcd", "lpcd.train"], default=["python"])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--limit", type=float, default=900, help="seconds after which a run is stopped")
    parser.add_argument("--out", type=Path, default=Path("outputs/benchmark"), help="a run replaces its own row here")
    parser.add_argument("--graphs", type=Path, default=Path("outputs/benchmark-graphs"))
    flags = parser.parse_args()

    chosen = [run for suite in flags.suites for run in SUITES[suite]]
    runs = dict.fromkeys(grid(flags.tools, flags.cases, flags.interfaces) if flags.tools else chosen)
    runner, saved = Runner(flags.graphs, flags.device, flags.limit), flags.out / "timings.csv"
    rows = pd.read_csv(saved).to_dict("records") if saved.exists() else []
    flags.out.mkdir(parents=True, exist_ok=True)
    hopeless: dict[tuple[str, str, str], str] = {}
    for run in runs:
        # Cases grow within a family, so a tool that failed on one would fail on the next.
        if (line := (run.tool, run.case.partition(":")[0], run.interface)) in hopeless:
            print(*run, f"skipped after {hopeless[line]}", flush=True)
            continue
        rows.append(row := runner(run))
        if "note" in row:
            hopeless[line] = run.case
        figures = (f"{name} {row[name]:.3g}" for name in _COLUMNS[7:11] if row.get(name) is not None)
        print(*run, *figures, row.get("note", ""), flush=True)
        timings = pd.DataFrame(rows, columns=_COLUMNS).drop_duplicates(_KEY, keep="last")
        timings.to_csv(saved, index=False, float_format="%.8g")
    timings = pd.read_csv(saved)
    (flags.out / "timings.md").write_text(table(timings), encoding="utf-8")
    scaling(timings[timings.device == flags.device]).savefig(flags.out / "scaling.png", dpi=110)
    print(f"Results are in {flags.out}")


if __name__ == "__main__":
    main()
