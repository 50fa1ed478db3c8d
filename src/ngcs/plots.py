"""Pictures of a selection. Each takes a fitted ``NGCS`` or a ``Selection``, and returns its axes.

Examples
--------
>>> from matplotlib.figure import Figure
>>> from ngcs import NGCS
>>> from ngcs.example import simulate_example
>>> data = simulate_example()
>>> selector = NGCS().fit(data.X_linked, network=data.network)
>>> plot_qq(selector, ax=Figure().subplots()).get_xlabel()
'Expected −log10 p'
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy import special

from ngcs._compute.arrays import dense_columns
from ngcs.inputs.covariates import as_table
from ngcs.inputs.frame import find_columns
from ngcs.selection import Selection

__all__ = ["plot_covariate", "plot_pvalues", "plot_qq", "plot_spectrum", "plot_threshold"]

KEPT, OTHER, GUIDE = "#0072B2", "#999999", "#D55E00"
_MOST_POINTS, _MOST_NODES = 5000, 20_000


def _selection(result: Any) -> Selection:
    if not isinstance(result, Selection) and not hasattr(result, "selection_"):
        raise ValueError("Pass a fitted NGCS, such as the selector_ of NGClu or NGReg.")
    return getattr(result, "selection_", result)


def _axes(ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _legend(ax: Axes) -> Axes:
    """Above the frame, where it covers no data."""
    ax.legend(
        loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False, fontsize="small",
        borderaxespad=0.2, handletextpad=0.4, columnspacing=1,
    )  # fmt: skip
    return ax


def _ranked(selection: Selection) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Ranks to draw, their −log10 p and whether kept, and the number tested.

    Ranks are thinned where they crowd, which keeps every point of the tail.
    """
    n_tested = int(np.count_nonzero(~np.isnan(selection.log_pvalues)))
    ranks = np.arange(1, n_tested + 1)
    if n_tested > _MOST_POINTS:
        ranks = np.unique(np.geomspace(1, n_tested, _MOST_POINTS).round().astype(int))
    columns = np.argsort(selection.log_pvalues)[ranks - 1]
    return ranks, -selection.log_pvalues[columns] / np.log(10), selection.support[columns], n_tested


def _draw_points(ax: Axes, x: np.ndarray, height: np.ndarray, kept: np.ndarray) -> None:
    ax.plot(x[kept], height[kept], "o", color=KEPT, markersize=3.5, label="Kept")
    ax.plot(x[~kept], height[~kept], "x", color=OTHER, markersize=3.5, label="Not kept")
    if height.max(initial=0) > 30:
        # A few huge values would flatten the region where the decision falls.
        ax.set_yscale("symlog", linthresh=10, linscale=1.5)
        ticks = [0, 2, 5, 10, 30, *10 ** np.arange(2, np.log10(height.max()))]
        ax.set_yticks(ticks, [f"{tick:,.0f}" for tick in ticks])
        ax.set_ylim(top=1.3 * height.max())
    ax.set_ylim(bottom=0)


def plot_spectrum(result: Any, ax: Axes | None = None) -> Axes:
    """Draw the network's leading eigenvalues, marking the K̂ that are used."""
    selection = _selection(result)
    values, n_used = selection.eigenvalues, selection.n_components
    ranks = np.arange(1, len(values) + 1)
    ax = _axes(ax, "Rank by magnitude", "Eigenvalue")
    ax.axhline(0, color=OTHER, linewidth=0.6)
    ax.plot(ranks[:n_used], values[:n_used], "o", color=KEPT, label=f"Used ({n_used})")
    if len(values) > n_used:
        ax.plot(ranks[n_used:], values[n_used:], "x", color=OTHER, label="Not used")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return _legend(ax)


def plot_pvalues(result: Any, ax: Axes | None = None) -> Axes:
    """Draw the histogram of p-values, which is flat where columns are unrelated to the network."""
    log_p = _selection(result).log_pvalues
    pvalues = np.exp(log_p[~np.isnan(log_p)])
    ax = _axes(ax, "p-value", "Columns")
    ax.hist(pvalues, bins=20, range=(0, 1), color=KEPT, edgecolor="white")
    ax.axhline(len(pvalues) / 20, color=GUIDE, linestyle="--", label="If none were related")
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    return _legend(ax)


def plot_qq(result: Any, ax: Axes | None = None) -> Axes:
    """Draw the p-values against uniform ones, with a pointwise 95% band for independent columns."""
    ranks, height, kept, n_tested = _ranked(_selection(result))
    expected = -np.log10(ranks / (n_tested + 1))
    low, high = -np.log10(special.betaincinv(ranks, n_tested + 1 - ranks, [[0.975], [0.025]]))
    ax = _axes(ax, "Expected −log10 p", "Observed −log10 p")
    ax.plot(expected, expected, "--", color=GUIDE, linewidth=1)
    ax.fill_between(expected, low, high, color=GUIDE, alpha=0.15, lw=0, label="Chance (95%)")
    _draw_points(ax, expected, height, kept)
    return _legend(ax)


def plot_threshold(result: Any, ax: Axes | None = None) -> Axes:
    """Draw the ranked p-values and where the selection stops."""
    selection = _selection(result)
    ranks, height, kept, n_tested = _ranked(selection)
    ax = _axes(ax, "Rank of the column", "−log10 p")
    n_kept = int(selection.support.sum())
    ax.axvline(n_kept + 0.5, color=GUIDE, linestyle="--", label=f"Cut after {n_kept:,}")
    _draw_points(ax, ranks, height, kept)
    if n_tested > 30:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.tick_params(axis="x", which="minor", labelbottom=False)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return _legend(ax)


def plot_covariate(
    result: Any, X: Any, column: int | str, ax: Axes | None = None, *, coordinates: Any = None
) -> Axes:
    """Draw one column of X on the nodes' coordinates or, without any, on the embedding.

    Of the embedding, the two directions that explain the column best are drawn, on an inverse
    hyperbolic sine scale; with one direction, the column is the vertical axis. Colours run from
    the column's 2nd to its 98th percentile. Above 20,000 nodes, a fixed random sample is drawn.

    Parameters
    ----------
    result : NGCS or Selection
    X : array, frame or AnnData
        The table that was fitted.
    column : int or str
        Position or name.
    ax : Axes, optional
    coordinates : array of shape (n_nodes, 2 or more), optional
        In the order of X's rows. By default those that the network was built from, if any.
    """
    selection, table = _selection(result), as_table(X)
    if isinstance(column, str):
        [column] = find_columns([column], table.labels, "X")
    values = dense_columns(table.take_columns(np.array([column])).values, [0])[:, 0]
    if coordinates is None:
        coordinates = getattr(result, "coordinates_", None)
    nodes = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(values)))
    if not len(nodes):
        raise ValueError(f"Column {table.labels[column]} has no values to draw.")
    low, middle, high = np.percentile(values[nodes], [2, 50, 98])
    # Where most cells are alike, the few others are all drawn, and on top.
    is_rare = (values[nodes] != low) & (low == middle)
    nodes = np.concatenate([nodes[~is_rare][:_MOST_NODES], nodes[is_rare][:_MOST_NODES]])
    if low == high:
        low, high = np.nanmin(values), np.nanmax(values)
    axes = _on_embedding(selection, values) if coordinates is None else _on_map(coordinates, values)
    (x_label, x), (y_label, y) = [*axes, ("Value", values)][:2]
    ax = _axes(ax, x_label, y_label)
    points = ax.scatter(
        x[nodes], y[nodes], c=values[nodes], vmin=low, vmax=high,
        s=np.clip(16_000 / len(nodes), 2, 40), linewidths=0, cmap="viridis",
    )  # fmt: skip
    ax.figure.colorbar(points, ax=ax, label="Value")
    if coordinates is None:
        ax.set_xticks([])
        if len(axes) == 2:
            ax.set_yticks([])
    elif len(axes) == 2:
        ax.set_aspect("equal", adjustable="datalim")
    title = f"{table.labels[column][:30]} (effect {selection.effects[column]:.3f})"
    ax.set_title(title, parse_math=False, fontsize="medium")
    return ax


def _on_map(coordinates: Any, values: np.ndarray) -> list[tuple[str, np.ndarray]]:
    coordinates = np.asarray(coordinates, dtype=np.float64)
    if len(coordinates) != len(values):
        raise ValueError(f"coordinates has {len(coordinates)} rows, but X has {len(values)}.")
    return list(zip("xy", coordinates.reshape(len(values), -1).T, strict=False))


def _on_embedding(selection: Selection, values: np.ndarray) -> list[tuple[str, np.ndarray]]:
    # Hubs lie far out along eigenvectors, and would squeeze all other nodes into a dot.
    embedding = np.arcsinh(selection.embedding / np.mean(np.abs(selection.embedding), axis=0))
    fit = np.abs(np.nan_to_num(values - np.nanmean(values)) @ embedding)
    return [
        (f"Embedding direction {k + 1}", embedding[:, k]) for k in np.sort(np.argsort(-fit)[:2])
    ]
