"""The command's options. Only the standard library is imported here."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ngcs import __version__
from ngcs.io.options import add_reading_options

_EXAMPLE = """\
example:
  ngcs simulate --out example
  ngcs select --network example/edges.csv --covariates example/study1.csv \\
      --out selected.csv --report report.html"""

_FILES = """\
files:
  network     edge list or adjacency table (CSV, TSV, spaces, xlsx, Parquet),
              mtx, npz, npy, GraphML, h5ad
  tables      CSV, TSV, spaces (also .gz), xlsx, Parquet, npy, npz, mtx, h5ad
  FILE:A,B    only these columns, as in edges.csv:from,to,count
  FILE#PART   a workbook's sheet, or a graph, layer or obsm entry of an h5ad

Edges count as undirected, a repeated edge keeps its largest weight, self-loops
are dropped and negative weights are refused."""

_OF_FITS = ("unlinked", "response", "clusters", "predict", "selected", "save")


def _at_least(minimum: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if int(text) < minimum:
            raise argparse.ArgumentTypeError(f"must be at least {minimum}")
        return int(text)

    return integer


def _clusters(text: str) -> int | str:
    if text == "auto":
        return text
    if text.isdecimal() and int(text) >= 2:
        return int(text)
    raise argparse.ArgumentTypeError("must be 'auto' or a whole number, at least 2")


def _rate(text: str) -> float:
    try:
        if 0 < float(text) < 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("must be a number between 0 and 1")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ngcs",
        description="Find the covariates that relate to a network, then cluster or predict.",
        epilog=_EXAMPLE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"ngcs {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    _add_analysis(commands, "select", "rank the covariates by their relation to the network")

    add = _add_fit(
        commands, "cluster", "cluster subjects, with or without a network", "--clusters K"
    )
    add("--clusters", metavar="K", type=_clusters, required=True, help="how many, or 'auto'")
    add("--unlinked", metavar="FILE", help="Study 2: more subjects, with no network")

    for name, answer in (("regress", "a number"), ("classify", "a class")):
        add = _add_fit(
            commands, name, f"predict {answer}, with the network's help", "--response COLUMN"
        )
        add("--response", metavar="COLUMN", required=True, help="of Study 2, or FILE:COLUMN")
        add("--unlinked", metavar="FILE", help="Study 2 (default: Study 1's rows with a response)")

    _add_predict(commands)

    summary = "write example files"
    add = commands.add_parser("simulate", help=summary, description=summary).add_argument
    add("--out", metavar="FOLDER", type=Path, default=Path("example"), help="(default: example)")
    add("--seed", metavar="N", type=_at_least(0), default=0, help="random seed (default: 0)")
    return parser


def _add_predict(commands: Any) -> None:
    summary = "apply a saved model to new rows"
    add = commands.add_parser("predict", help=summary, description=summary).add_argument
    add("--model", metavar="FILE", type=Path, required=True, help="a file that --save wrote")
    add("--covariates", metavar="FILE", required=True, help="rows with the model's columns")
    add("--out", metavar="FILE", type=Path, required=True, help="write the result as CSV (or .tsv)")
    add(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="the first row holds names (default: found)",
    )
    add("--transpose", action="store_true", help="the subjects are in columns")
    add(
        "--missing",
        choices=["keep", "impute", "error", "drop-rows"],
        default="keep",
        help="missing cells (default: keep, and fill them with Study 1's means)",
    )


def _add_fit(commands: Any, name: str, summary: str, aim: str) -> Callable[..., Any]:
    """Add an analysis that goes on to fit a model; ``aim`` is the option that it requires."""
    add = _add_analysis(commands, name, summary, f"{aim} --out FILE")
    add("--predict", metavar="FILE", help="new rows to predict as well")
    add("--save", metavar="FILE", type=Path, help="write the model, for ngcs predict")
    add("--selected", metavar="FILE", type=Path, help="also write the ranked covariates")
    add("--no-comparison", action="store_true", help="skip the score with and without the network")
    return add


def _add_analysis(
    commands: Any, name: str, summary: str, usage: str = "--out FILE"
) -> Callable[..., Any]:
    """Add the options that all analyses share; return the way to add to the first group."""
    parser = commands.add_parser(
        name,
        help=summary,
        description=summary.capitalize() + ".",
        usage=f"%(prog)s --network FILE --covariates FILE {usage} [options]",
        epilog=_FILES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(**dict.fromkeys(_OF_FITS))
    main = parser.add_argument_group("inputs and outputs")
    add = main.add_mutually_exclusive_group().add_argument
    add("--network", metavar="FILE", help="Study 1's network (default: the one in an h5ad)")
    add("--coordinates", metavar="FILE", help="or points, to link to their nearest neighbours")
    add = main.add_argument
    add("--covariates", metavar="FILE", required=True, help="Study 1's table, a row per node")
    add("--out", metavar="FILE", type=Path, help="write the result as CSV (or .tsv)")
    add("--report", metavar="FILE", type=Path, help="write an HTML page of plots and checks")

    add = parser.add_argument_group("method").add_argument
    add(
        "--method",
        choices=["calibrated", "paper"],
        default="calibrated",
        help="permutation test, or the paper's chi-square (default: calibrated)",
    )
    add("--fdr", type=_rate, default=0.05, help="false discovery rate (default: 0.05)")
    add("--components", metavar="K", type=_at_least(1), help="eigenvectors (default: chosen)")
    add(
        "--threshold",
        choices=["bh", "hc+", "hc", "hc2008"],
        help="Benjamini-Hochberg or Higher Criticism (default: bh; hc+ for paper)",
    )
    add("--laplacian", action="store_true", help="paper only: use the normalised Laplacian")
    add("--directed", action="store_true", help="paper only: use left singular vectors")
    add("--seed", metavar="N", type=_at_least(0), default=0, help="random seed (default: 0)")

    add_reading_options(parser)
    return main.add_argument
