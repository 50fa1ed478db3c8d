"""One look for every figure, and one colour and marker for each method.

The look is seaborn's. It is written to a file once per run, as importing seaborn takes about as
long as drawing a figure.
"""

import json
import zlib
from collections.abc import Iterable
from typing import Any

from ngcs.study.files import write_text

GUIDE = "#555555"
# Places in the theme's colour cycle: seaborn's colour-blind palette, then its dark one.
BLUE, ORANGE, GREEN, VERMILION, PINK, TAN, _, GREY, _, SKY = (f"C{i}" for i in range(10))
NAVY, _, FOREST, _, PURPLE, BROWN, MAGENTA, _, _, TEAL = (f"C{i}" for i in range(10, 20))

# Markers tell methods apart without colour.
_STYLES = {
    "ngcs": (VERMILION, "D"),
    "ngcs_adjusted": (PURPLE, "d"),
    "ngcs_paper": (BLUE, "o"),
    "ngcs_laplacian": (SKY, "s"),
    "paper_permuted": (NAVY, "h"),
    "moran": (GREEN, "^"),
    "moran_permuted": (TAN, "v"),
    "chi2": (ORANGE, "v"),
    "chi2_mad": (PINK, "^"),
    "oracle": ("black", "*"),
    "true_support": ("black", "P"),
    "all_columns": (PURPLE, "X"),
    "mean": (GREY, "."),
    "if_pca": (PINK, "p"),
    "lasso": (PINK, "<"),
    "mcp": (FOREST, ">"),
    "scad": (ORANGE, "h"),
    "glmnet": (NAVY, "x"),
}
_SPARES = [
    (MAGENTA, "s"),
    (TEAL, "X"),
    (SKY, "^"),
    (TAN, "<"),
    (NAVY, ">"),
    (PINK, "v"),
    (BROWN, "P"),
]


def write_theme(path: str) -> None:
    """Save Matplotlib's settings as JSON."""
    import seaborn as sns

    colours = [*sns.color_palette("colorblind").as_hex(), *sns.color_palette("dark").as_hex()]
    ours = {
        "axes.prop_cycle": f"cycler(color={colours})",
        "axes.grid": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "grid.color": "0.92",
        "image.cmap": "cividis",
        "legend.frameon": False,
        "patch.force_edgecolor": False,
        "figure.titleweight": "bold",
        "figure.titlesize": 11,
        "savefig.dpi": 130,
        # Matplotlib ships this font, and it has the labels' Greek and mathematical signs.
        "font.family": "DejaVu Sans",
        # Labels are the user's text: a dollar sign in one is not mathematics.
        "text.parse_math": False,
    }
    write_text(path, json.dumps(sns.axes_style("ticks") | sns.plotting_context("paper") | ours))


def styles(methods: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Other methods get a spare style from their name, or the next one if a neighbour has it."""
    chosen: dict[str, tuple[str, str]] = {}
    for method in methods:
        start = zlib.crc32(method.encode()) % len(_SPARES)
        spares = _SPARES[start:] + _SPARES[:start]
        taken = {colour for colour, _ in chosen.values()}
        chosen[method] = _STYLES.get(method) or min(spares, key=lambda spare: spare[0] in taken)
    return {name: {"color": colour, "marker": marker} for name, (colour, marker) in chosen.items()}
