"""The command's flags and help."""

import json
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, RawDescriptionHelpFormatter
from collections.abc import Callable, Collection
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import lpcd
from lpcd.api import names
from lpcd.evaluation.defaults import DEFAULT_COMPARED, DEFAULT_COPIES, DEFAULT_HIDDEN

# Past either size, a workbook and a GraphML file take long to write and are too large for their programs to open.
LARGE_NODES, LARGE_EDGES = 100_000, 500_000

_EXAMPLES = """examples:
  lpcd detect contacts.csv --out results/
  lpcd links contacts.csv --top 20
  lpcd compare contacts.csv --labels teams.csv

Each command has its own --help. Nothing leaves this machine."""


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="lpcd",
        description=lpcd.__doc__,
        epilog=_EXAMPLES,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"lpcd {lpcd.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, title="commands", metavar="COMMAND")

    def command(name: str, summary: str, more: str) -> ArgumentParser:
        description = f"{summary[0].upper()}{summary[1:]}. {more}"
        usage = f"lpcd {name} {'[NAME]' if name == 'methods' else 'FILE [options]'}"
        return commands.add_parser(name, help=summary, description=description, usage=usage, prog=f"lpcd {name}")

    _detect(
        command(
            "detect",
            "find communities, missing edges and suspect edges",
            "Writes report.html, communities.csv, missing_edges.csv, spurious_edges.csv, results.xlsx, graph.graphml "
            "and run.json.",
        )
    )
    _links(
        command(
            "links",
            "rank likely missing edges, or your own candidate pairs",
            "Also measures how precise such a list is, on edges that it hides from your graph.",
        )
    )
    _compare(
        command(
            "compare",
            "run several methods and see whether they agree",
            "Also shows how stable each is when more edges are lost and, given --labels, how accurate.",
        )
    )
    command(
        "methods", "list the methods, or the options of one", "Set an option with --option NAME=VALUE."
    ).add_argument(
        "name", nargs="?", metavar="NAME", type=_one_of(names.DETECTORS | names.SCORERS), help="a method or link scorer"
    )
    return parser


def _detect(parser: ArgumentParser) -> None:
    output = _output(parser, "the folder for the results (default: %(default)s)", Path("results"))
    output.add_argument(
        "--top",
        type=_count,
        metavar="N",
        help=f"how many missing and suspect edges to list (default: a tenth of the edges, up to {names.DEFAULT_TOP})",
    )
    for flag, file in (("--xlsx", "results.xlsx"), ("--graphml", "graph.graphml")):
        default = f"up to {LARGE_NODES:,} nodes and {LARGE_EDGES:,} edges"
        output.add_argument(flag, action=BooleanOptionalAction, help=f"write {file} (default: {default})")
    method = parser.add_argument_group("method")
    _method(method, names.DETECTORS, names.DEFAULT_DETECTOR)
    _community_options(method)
    _run_options(method, "NAME=VALUE", "set any option of the method; `lpcd methods NAME` lists them")
    _reading(parser)


def _links(parser: ArgumentParser) -> None:
    output = _output(parser, "also save the list as links.csv in this folder, or under this name if it ends in .csv")
    output.add_argument(
        "--top",
        type=_count,
        metavar="N",
        help=f"how many pairs to list (default: {names.DEFAULT_TOP}, or all of --pairs)",
    )
    method = parser.add_argument_group("method")
    method.add_argument("--pairs", metavar="FILE", help="rank the pairs in this table, and not all non-edges")
    _method(method, names.SCORERS, names.DEFAULT_SCORER)
    _hidden(method, "to measure precision")
    method.add_argument("--no-check", dest="check", action="store_false", help="skip that measurement, to save time")
    _run_options(method, "NAME=VALUE", "set any option of the scorer; `lpcd methods NAME` lists them")
    _reading(parser)


def _compare(parser: ArgumentParser) -> None:
    _output(parser, "also save comparison.csv, agreement.csv and partitions.csv in this folder")
    known = parser.add_argument_group("known communities")
    known.add_argument("--labels", metavar="FILE", help="a table of nodes and their communities; no method sees it")
    known.add_argument("--label-column", metavar="COLUMN", help="its column of communities, if it has several")
    method = parser.add_argument_group("methods")
    method.add_argument(
        "--methods",
        type=lambda text: [_one_of(names.DETECTORS)(name.strip()) for name in text.split(",")],
        default=list(DEFAULT_COMPARED),
        metavar="A,B,...",
        help=f"the methods to compare (default: {','.join(DEFAULT_COMPARED)})",
    )
    _hidden(method, "to measure stability")
    method.add_argument(
        "--copies", type=_count, default=DEFAULT_COPIES, metavar="N", help="how often (default: %(default)s)"
    )
    _community_options(method)
    _run_options(method, "METHOD.NAME=VALUE", "set an option of one method, such as leiden.resolution=2")
    _reading(parser)


def _output(parser: ArgumentParser, purpose: str, default: Path | None = None) -> Any:
    parser.add_argument(
        "file",
        metavar="FILE",
        help="an edge list or adjacency matrix (CSV, text, xlsx), or MatrixMarket, GML, GraphML, GEXF, Pajek or SIF; "
        "it may be packed as .gz, .bz2 or .xz",
    )
    group = parser.add_argument_group("output")
    group.add_argument("-o", "--out", type=Path, default=default, metavar="FOLDER", help=purpose)
    group.add_argument("--force", action="store_true", help="replace results that are already there")
    return group


def _method(group: Any, known: Collection[str], default: str) -> None:
    listing = f"one of {', '.join(known)} (default: %(default)s)"
    group.add_argument("--method", type=_one_of(known), default=default, metavar="NAME", help=listing)


def _hidden(group: Any, purpose: str) -> None:
    group.add_argument(
        "--hidden",
        type=_number(float, lambda share: 0 < share < 1, "a share between 0 and 1"),
        default=DEFAULT_HIDDEN,
        metavar="SHARE",
        help=f"the share of the edges to hide, {purpose} (default: %(default)s)",
    )


def _community_options(group: Any) -> None:
    group.add_argument(
        "-k",
        "--communities",
        "--n-communities",
        dest="n_communities",
        type=_count,
        metavar="N",
        help="how many communities to find (default: the method decides)",
    )
    group.add_argument(
        "--resolution",
        type=_number(float, lambda value: value > 0, "a number above 0"),
        metavar="R",
        help="above 1 for more and finer communities, below 1 for fewer and coarser",
    )
    group.add_argument(
        "--missing-rate",
        type=_number(float, lambda share: 0 <= share < 1, "a share from 0 to below 1, such as 0.3"),
        metavar="SHARE",
        help="the share of the true edges that you believe the file lacks; the data cannot show it",
    )


def _run_options(group: Any, form: str, purpose: str) -> None:
    group.add_argument("--option", type=_option, action="append", default=[], metavar=form, help=purpose)
    group.add_argument(
        "--seed",
        type=_number(int, lambda seed: 0 <= seed < 2**63, "a whole number from 0"),
        default=names.DEFAULT_SEED,
        metavar="N",
        help="the source of all randomness (default: %(default)s)",
    )
    group.add_argument(
        "--device", default=names.DEFAULT_DEVICE, help="auto, cpu, cuda or cuda:N (default: %(default)s)"
    )


def _reading(parser: ArgumentParser) -> None:
    """These flags carry the names of ``read_graph``'s keywords, and leave the defaults to it."""
    group = parser.add_argument_group("reading the file", "A COLUMN is a name, or a number from 1.")
    group.add_argument("--source", metavar="COLUMN", help="the column of one end of each edge")
    group.add_argument("--target", metavar="COLUMN", help="the column of the other end")
    weights = group.add_mutually_exclusive_group()
    weights.add_argument("--weight", metavar="COLUMN", help="the weights (default: only if the file names them so)")
    weights.add_argument("--unweighted", dest="weight", action="store_false", default=None, help="ignore any weights")
    group.add_argument(
        "--repeats",
        choices=["merge", "count", "sum"],
        help="a pair's rows are merged into one edge, or else weigh it by their count or by their sum",
    )
    group.add_argument("--header", action=BooleanOptionalAction, help="whether the first row names the columns")
    group.add_argument(
        "--separator",
        type=lambda text: {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text),
        metavar="CHAR",
        help='the character between cells, or "tab" or "space"',
    )
    group.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="the weights' decimal mark: . or ,")
    group.add_argument("--encoding", metavar="NAME", help="the text's encoding if it is not UTF-8, such as cp1252")
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    group.add_argument("--names", metavar="ATTRIBUTE", help='the node attribute that names the nodes, or "id"')
    group.add_argument("--format", metavar="NAME", help="edges, matrix, adjlist, sif, mtx, gml, graphml, gexf or pajek")


def _number(kind: Callable[[str], Any], allowed: Callable[[Any], bool], expected: str) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        try:
            if allowed(value := kind(text)):
                return value
        except ValueError:
            pass
        raise ArgumentTypeError(f"expected {expected}, not {text!r}")

    return parse


_count = _number(int, lambda count: count > 0, "a whole number from 1")


def _one_of(known: Collection[str]) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if (name := text.lower().replace("-", "_")) in known:
            return name
        hint = "".join(f" Did you mean {near}?" for near in get_close_matches(name, known, n=1))
        raise ArgumentTypeError(f"unknown method {text!r}.{hint} Choose from: {', '.join(known)}.")

    return parse


def _option(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    try:
        return name.replace("-", "_"), json.loads(value)
    except ValueError:
        return name.replace("-", "_"), value
