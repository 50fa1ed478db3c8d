"""Say, in a few lines, what was read and what was found."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from ngcs.inputs.errors import counted
from ngcs.inputs.study import Study
from ngcs.networks.adjacency import components
from ngcs.selection.results import format_log10

Facts = list[tuple[str, str]]


def describe_study(study: Study, network: sparse.csr_array, directed: bool) -> Facts:
    source, *others = study.facts.items()
    size = _describe_network(network, study.weights, study.graph.n_repeated, directed)
    return [source, *size, *others]


def _describe_network(
    network: sparse.csr_array, as_read: Any, n_repeated: int, directed: bool
) -> Facts:
    as_read = sparse.csr_array(as_read)
    n_loops = int(np.count_nonzero(as_read.diagonal()))
    n_edges = network.nnz if directed else network.nnz // 2
    # Each edge listed in both directions is stored twice in the file, and twice in the network.
    n_one_way = network.nnz - (int(as_read.count_nonzero()) - n_loops)
    sizes = np.bincount(components(network))
    size = (
        f"{counted(network.shape[0], 'node')}, {counted(n_edges, 'edge')}, "
        f"{counted(len(sizes), 'component')} (largest {sizes.max():,}), "
        f"{counted(int(np.sum(sizes == 1)), 'isolated node')}"
    )
    policy = (
        ("directions kept" if directed else f"undirected ({n_one_way:,} listed one way only)")
        + f"; {counted(n_repeated, 'repeat')} merged, keeping the largest weight"
        + f"; {counted(n_loops, 'self-loop')} dropped"
    )
    return [("Size", size), ("Edges", policy)]


def describe_selection(results: pl.DataFrame, settings: dict[str, Any], k_hat: int) -> Facts:
    rule = f"false discovery rate {settings['fdr']:g}"
    if settings["threshold"] != "bh":
        rule = f"Higher Criticism ({settings['threshold']})"
    chosen = "chosen from the network" if settings["n_components"] is None else "as given"
    notes = Counter(results.filter(pl.col("log10_p").is_null())["note"])
    columns = f"{results['log10_p'].count():,} tested, {results['selected'].sum():,} kept"
    if notes:
        columns += "; not tested: " + ", ".join(f"{n:,} ({why})" for why, n in notes.items())
    return [
        ("Method", f"{settings['method']}, K̂ = {k_hat} ({chosen}), {rule}"),
        ("Columns", columns),
    ]


def render_facts(facts: Facts) -> str:
    return "\n".join(f"{label:<10}{_printable(text)}" for label, text in facts)


def render(facts: Facts, results: pl.DataFrame, n_shown: int = 10) -> str:
    """The facts, then the leading covariates."""
    lines = [render_facts(facts)]
    top = results.filter("selected").head(n_shown)
    if top.is_empty():
        return "\n".join([*lines, "", "No covariate passed the threshold."])
    names = [_printable(name)[:40] for name in top["covariate"]]
    width = max(map(len, [*names, "covariate"]))
    lines += ["", f"{'covariate':<{width}}  {'p':>10}  {'q':>10}  {'effect':>7}"]
    for name, row in zip(names, top.iter_rows(named=True), strict=True):
        p, q = format_log10(row["log10_p"]), format_log10(row["log10_q"])
        lines.append(f"{name:<{width}}  {p:>10}  {q:>10}  {row['effect']:>7.3f}")
    if n_more := results["selected"].sum() - len(top):
        lines.append(f"and {n_more:,} more")
    return "\n".join(lines)


def _printable(text: str) -> str:
    """Keep a name's control codes from driving the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
