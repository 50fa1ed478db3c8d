"""One look for every figure, and one colour and marker for each method."""

import zlib
from collections.abc import Iterable
from typing import Any

THEME: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#ececec",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
    "figure.titleweight": "bold",
    "figure.titlesize": 11,
    "savefig.dpi": 130,
    # Labels are the user's text: a dollar sign in one is not mathematics.
    "text.parse_math": False,
}
GUIDE = "#555555"

# Okabe and Ito's colours, and Tol's muted ones. Markers tell methods apart without colour.
_STYLES = {
    "ngcs": ("#D55E00", "D"),
    "ngcs_adjusted": ("#882255", "d"),
    "ngcs_paper": ("#0072B2", "o"),
    "ngcs_laplacian": ("#56B4E9", "s"),
    "paper_permuted": ("#332288", "h"),
    "moran": ("#009E73", "^"),
    "moran_permuted": ("#999933", "v"),
    "chi2": ("#E69F00", "v"),
    "chi2_mad": ("#CC79A7", "^"),
    "oracle": ("#000000", "*"),
    "true_support": ("#000000", "P"),
    "all_columns": ("#882255", "X"),
    "mean": ("#999999", "."),
    "if_pca": ("#CC79A7", "p"),
    "lasso": ("#CC79A7", "<"),
    "mcp": ("#44AA99", ">"),
    "scad": ("#E69F00", "h"),
    "glmnet": ("#332288", "x"),
}
_SPARE_COLOURS = ("#AA4499", "#117733", "#88CCEE", "#DDCC77", "#332288", "#CC6677", "#44AA99")
_SPARE_MARKERS = "sXP<>ph^"


def styles(methods: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Other methods get a spare style from their name, or the next one if a neighbour has it."""
    chosen: dict[str, tuple[str, str]] = {}
    for method in methods:
        start = zlib.crc32(method.encode())
        spares = [
            (_SPARE_COLOURS[i % len(_SPARE_COLOURS)], _SPARE_MARKERS[i % len(_SPARE_MARKERS)])
            for i in range(start, start + len(_SPARE_COLOURS))
        ]
        taken = {colour for colour, _ in chosen.values()}
        chosen[method] = _STYLES.get(method) or min(spares, key=lambda spare: spare[0] in taken)
    return {name: {"color": colour, "marker": marker} for name, (colour, marker) in chosen.items()}
