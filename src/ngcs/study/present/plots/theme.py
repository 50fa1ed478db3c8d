"""One look for every figure, and one colour and marker for each method.

The look is seaborn's. It is written to a file once per run, as importing seaborn takes about as
long as drawing a figure.
"""

import json
import zlib
from collections.abc import Iterable
from itertools import cycle
from pathlib import Path
from typing import Any

from ngcs.io.writing import write_files

GUIDE = "#555555"
# From the colour-blind palettes of Okabe and Ito and of Tol. Only one of them is blue.
_COLOURS = {
    "vermilion": "#d55e00",
    "blue": "#0072b2",
    "green": "#009e73",
    "orange": "#e69f00",
    "pink": "#cc79a7",
    "wine": "#882255",
    "olive": "#999933",
    "grey": "#8c8c8c",
    "mint": "#5fd3bc",
    "brown": "#663d14",
    "violet": "#9b4dff",
    "forest": "#14591d",
    "rose": "#ff9da7",
    "yellow": "#d9cf1e",
    "black": "#000000",
}
# For other methods: first the strong colours that the commonest methods do not use.
_SPARES = ["pink", "olive", "brown", "violet", "forest", "wine", "mint", "grey", "rose", "green"]
_SPARES += ["orange", "yellow", "blue", "vermilion"]
_FIRST_CHOICES = 6
_MARKERS = "sX^<>vPphd"
# Markers tell methods apart without colour. Methods that share a colour seldom meet.
_STYLES = {
    "ngcs": ("vermilion", "D"),
    "ngcs_adjusted": ("violet", "d"),
    "ngcs_auto": ("orange", "d"),
    "ngcs_no_network": ("blue", "d"),
    "ngcs_paper": ("blue", "o"),
    "ngcs_laplacian": ("wine", "s"),
    "ngcs_directed": ("mint", "<"),
    "ngcs_regularized": ("violet", "P"),
    "paper_permuted": ("brown", "h"),
    "anova": ("olive", "X"),
    "moran": ("mint", "^"),
    "moran_normalized": ("green", ">"),
    "moran_permuted": ("forest", "v"),
    "laplacian_score": ("grey", "<"),
    "hotspot": ("pink", "p"),
    "sparkx": ("rose", "X"),
    "chi2": ("orange", "v"),
    "chi2_mad": ("pink", "^"),
    "oracle": ("black", "*"),
    "true_support": ("black", "P"),
    "all_columns": ("violet", "X"),
    "mean": ("grey", "."),
    "if_pca": ("pink", "p"),
    "network_only": ("grey", "s"),
    "score": ("olive", "h"),
    "casc": ("wine", "<"),
    "nac": ("mint", ">"),
    "smoothed_kmeans": ("forest", "v"),
    "kmeans": ("brown", "d"),
    "lasso": ("pink", "<"),
    "mcp": ("forest", ">"),
    "scad": ("mint", "h"),
    "glmnet": ("brown", "x"),
    "ridge_raw": ("brown", "s"),
    "ridge_scaled": ("wine", "s"),
    "ridge_svd20": ("mint", "^"),
    "ridge_svd100": ("orange", "v"),
    "logistic": ("forest", "P"),
    "logistic_svd100": ("olive", "X"),
}


def write_theme(path: str | Path) -> None:
    """Save Matplotlib's settings as JSON."""
    import seaborn as sns

    own = {
        "axes.grid": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "grid.color": "0.92",
        "image.cmap": "cividis",
        "legend.frameon": False,
        "legend.columnspacing": 1.2,
        "legend.handletextpad": 0.5,
        "lines.markersize": 4,
        "patch.force_edgecolor": False,
        "figure.titleweight": "bold",
        # Matplotlib ships this font, and it has the labels' Greek and mathematical signs.
        "font.family": "DejaVu Sans",
        # Publishers refuse the default, Type 3.
        "pdf.fonttype": 42,
        # Labels are the user's text: a dollar sign in one is not mathematics.
        "text.parse_math": False,
        # Every size follows font.size, which a narrow figure lowers.
        **dict.fromkeys(["axes.labelsize", "axes.titlesize", "legend.fontsize"], "medium"),
        **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.title_fontsize"], "medium"),
        "figure.titlesize": "large",
    }
    look = sns.axes_style("ticks") | sns.plotting_context("paper", rc={}) | own
    write_files({Path(path): json.dumps(look | {"xtick.major.size": 3, "ytick.major.size": 3})})


def styles(methods: Iterable[str], colours: dict[str, str]) -> dict[str, dict[str, Any]]:
    """Each method's usual style, unless `colours` says otherwise or a neighbour has its colour."""
    methods = sorted(methods, key=lambda name: (name not in colours, name not in _STYLES))
    chosen: dict[str, dict[str, Any]] = {}
    spares = [_COLOURS[name] for name in _SPARES]
    for method, fallback in zip(methods, cycle(spares)):
        number = zlib.crc32(method.encode())
        name, marker = _STYLES.get(method, ("", _MARKERS[number % len(_MARKERS)]))
        taken = {style["color"] for style in chosen.values()}
        wishes = [_COLOURS.get(name) or spares[number % _FIRST_CHOICES], *spares]
        colour = colours.get(method) or next((c for c in wishes if c not in taken), fallback)
        chosen[method] = {"color": colour, "marker": marker}
    return chosen
