"""``lpcd detect``: from a file to communities, the two edge lists and the report."""

import hashlib
import json
import platform
from argparse import Namespace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from lpcd.api.detection import detect
from lpcd.api.inputs import graph_with_edges
from lpcd.api.registry import make_detector
from lpcd.api.result import Result
from lpcd.cli.console import say, stages
from lpcd.cli.flags import LARGE_EDGES, LARGE_NODES
from lpcd.cli.shared import check_outputs, community_options, configured, reading_options, save_csv
from lpcd.core import Graph, InputError
from lpcd.data.readers import read_graph
from lpcd.data.readers.file import shown_name
from lpcd.data.writers import MAX_SHEET_ROWS, whole_file, write_graphml, write_xlsx
from lpcd.report.findings import Findings
from lpcd.report.page import report_page

RUN_FORMAT = 1

_ALWAYS = ["report.html", "communities.csv", "missing_edges.csv", "spurious_edges.csv", "run.json"]
_OPTIONAL = {"xlsx": "results.xlsx", "graphml": "graph.graphml"}
_LIBRARIES = ["lpcd", "torch", "numba", "numpy", "pandas", "scipy", "igraph"]


def run(flags: Namespace) -> None:
    out, force = flags.out.expanduser(), flags.force
    check_outputs([out / name for name in [*_ALWAYS, *_OPTIONAL.values()]], force, [flags.file])
    (common,) = community_options(flags, [make_detector(flags.method)])
    detector = configured(make_detector, flags.method, common + flags.option)

    with stages(4) as start:
        start("Reading")
        graph = graph_with_edges(read_graph(flags.file, **reading_options(flags)), flags.file)
        source, extras = _describe_input(flags, graph), _extra_files(flags, graph)

        start("Finding communities")
        result = detect(graph, detector, seed=flags.seed, device=flags.device)
        communities = result.to_frame().astype({"confidence": float}).round({"confidence": 4})
        save_csv(out / "communities.csv", communities, force)
        say(
            "", f"{result.method} found {result.n_communities:,} communit{'y' if result.n_communities == 1 else 'ies'}."
        )

        start("Ranking edges")
        findings = result.findings(flags.top)
        save_csv(out / "missing_edges.csv", findings.missing, force)
        save_csv(out / "spurious_edges.csv", findings.spurious, force)

        start("Writing the report")
        with whole_file(out / "report.html", force) as stream:
            stream.write(report_page(findings, shown_name(flags.file)).encode())
        if "results.xlsx" in extras:
            with whole_file(out / "results.xlsx", force) as stream:
                write_xlsx(stream, _sheets(communities, findings))
        if "graph.graphml" in extras:
            with whole_file(out / "graph.graphml", force) as stream:
                write_graphml(stream, graph, communities, findings.missing, findings.spurious)
        record = _record(result, findings, source, flags.device, _ALWAYS + extras)
        with whole_file(out / "run.json", force) as stream:
            stream.write(json.dumps(record, indent=2).encode() + b"\n")

    trust = findings.trust
    say(f"{trust.headline}.", *(f"  - {reason}" for reason in trust.reasons if reason not in result.notes))
    say("", f"Saved in {out}: {', '.join(_ALWAYS + extras)}.")
    for flag, name in _OPTIONAL.items():
        if name not in extras and (out / name).exists():
            say(f"  - {name} is left from an earlier run. --{flag} writes it anew.")
        elif name not in extras and getattr(flags, flag) is None:
            say(f"  - The graph is large, so {name} is written only with --{flag}.")
    say(f"Open {out / 'report.html'} in a browser.")


def _extra_files(flags: Namespace, graph: Graph) -> list[str]:
    if flags.xlsx and max(graph.num_nodes, flags.top or 0) > MAX_SHEET_ROWS:
        raise InputError(f"A sheet holds at most {MAX_SHEET_ROWS:,} rows. Leave out --xlsx, and use the CSV files.")
    small = graph.num_nodes <= LARGE_NODES and max(graph.num_edges, flags.top or 0) <= LARGE_EDGES
    return [
        name for flag, name in _OPTIONAL.items() if (small if getattr(flags, flag) is None else getattr(flags, flag))
    ]


def _sheets(communities: pd.DataFrame, findings: Findings) -> dict[str, pd.DataFrame]:
    notes = [f"{findings.trust.headline}.", *findings.trust.reasons, *findings.graph.notes]
    return {
        "communities": communities,
        "missing_edges": findings.missing,
        "spurious_edges": findings.spurious,
        "notes": pd.DataFrame({"note": list(dict.fromkeys(notes))}),
    }


def _describe_input(flags: Namespace, graph: Graph) -> dict[str, Any]:
    with Path(flags.file).expanduser().open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    sizes = {"nodes": graph.num_nodes, "edges": graph.num_edges, "weighted": graph.weight is not None}
    return {"file": shown_name(flags.file), "sha256": digest, "options": reading_options(flags), **sizes}


def _record(
    result: Result, findings: Findings, source: dict[str, Any], device: str, files: list[str]
) -> dict[str, Any]:
    return {
        "format_version": RUN_FORMAT,
        "input": source,
        "settings": {"method": result.settings, "seed": result.seed, "device": device, "top": findings.top},
        "versions": {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES},
        "result": {"communities": result.n_communities, "trust": findings.trust._asdict(), "notes": result.notes},
        "files": files,
    }
