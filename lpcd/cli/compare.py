"""``lpcd compare``: several methods on the user's graph."""

from argparse import Namespace

from lpcd.api.inputs import graph_with_edges
from lpcd.api.registry import make_detector
from lpcd.cli.console import say, show
from lpcd.cli.shared import COMMUNITY_FLAGS, check_outputs, community_options, configured, reading_options, save_csv
from lpcd.core import Detector, InputError
from lpcd.data.readers import read_graph, read_labels
from lpcd.evaluation.agreement import compare_methods

_FILES = ["comparison.csv", "agreement.csv", "partitions.csv"]


def run(flags: Namespace) -> None:
    paths = [flags.out.expanduser() / name for name in _FILES] if flags.out else []
    check_outputs(paths, flags.force, [flags.file, flags.labels])
    if flags.label_column and not flags.labels:
        raise InputError("--label-column names a column of the file given with --labels. Give that too.")
    detectors = _detectors(flags)

    graph, labels = graph_with_edges(read_graph(flags.file, **reading_options(flags)), flags.file), None
    if flags.labels:
        labels = read_labels(flags.labels, graph.nodes, column=flags.label_column, encoding=flags.encoding or "utf-8")
    found = compare_methods(
        graph, detectors, labels, flags.seed, flags.device, hidden=flags.hidden, copies=flags.copies
    )

    summary, agreement = found.summary.reset_index(), found.agreement.reset_index()
    show("Each method:", summary)
    say(f"  - stability: agreement with its own result after {flags.hidden:.0%} more of the edges are lost.")
    if flags.labels:
        say("  - ami, nmi, ari: agreement with your labels. nmi favours many small communities; ami and ari do not.")
    if len(agreement) > 1:
        show("Agreement between methods:", agreement)
    say("", "Agreement is adjusted mutual information: 1 for the same communities, and 0 for chance.")
    for path, table in zip(paths, [summary, agreement, found.communities], strict=False):
        save_csv(path, table, flags.force)
    if paths:
        say(f"Saved in {flags.out}: {', '.join(_FILES)}.")


def _detectors(flags: Namespace) -> list[Detector]:
    options = community_options(flags, [make_detector(name) for name in flags.methods])
    for flag in (flag for flag in COMMUNITY_FLAGS if getattr(flags, flag) is not None):
        if without := [name for name, own in zip(flags.methods, options, strict=True) if flag not in dict(own)]:
            say(f"{COMMUNITY_FLAGS[flag]} does not apply to {', '.join(without)}.")
    for path, value in flags.option:
        name, _, option = path.partition(".")
        if name not in flags.methods or not option:
            raise InputError(
                f"--option {path} must start with a method that is compared, as in {flags.methods[0]}.NAME."
            )
        options[flags.methods.index(name)].append((option, value))
    return [configured(make_detector, name, own) for name, own in zip(flags.methods, options, strict=True)]
