"""Fill the report's template with plots, the leading covariates and the checks on decoys."""

import base64
import io
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np
from matplotlib.figure import Figure
from scipy import special

from ngcs import __version__, plots
from ngcs.inputs.table import Table
from ngcs.selection import Selection
from ngcs.selection.results import format_log10, results_table
from ngcs.shuffle import depth_check, shuffle_check

if TYPE_CHECKING:
    from ngcs.cli.findings import Findings

N_DRAWN, N_LISTED = 6, 50
_LEVELS = (0.05, 0.01, 0.001)
# Decoys share their permutations, so their counts vary more than binomial ones do.
_SLACK = 1.3


def render_report(
    table: Table,
    network: Any,
    selection: Selection,
    settings: dict[str, Any],
    facts: list[tuple[str, str]],
    coordinates: np.ndarray | None = None,
    findings: "Findings | None" = None,
) -> str:
    """The page for a selection that ``settings`` gave on this table and network."""
    results = results_table(
        selection, table.labels, table.skipped, column=np.arange(table.n_columns)
    )
    tested = results.drop_nulls("log10_p")
    drawn = [
        (row, _picture(_plot_untitled, selection, table.values, row["column"], coordinates))
        for row in tested.filter("selected").head(N_DRAWN).iter_rows(named=True)
    ]
    with warnings.catch_warnings(action="ignore"):  # the real run has already given them
        checks = {
            "shuffle": shuffle_check(table.values, network, **settings),
            "depth": depth_check(table.values, network, **settings),
        }
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ngcs.cli.report", "."), autoescape=True, trim_blocks=True
    )
    environment.filters |= {"probability": format_log10, "grouped": "{:,}".format}
    return environment.get_template("page.html").render(
        version=__version__,
        facts=facts,
        findings=findings,
        n_tested=len(tested),
        n_kept=int(selection.support.sum()),
        listed=tested.head(N_LISTED).to_dicts(),
        drawn=drawn,
        canvas="embedding" if coordinates is None else "map",
        spectrum=_picture(plots.plot_spectrum, selection),
        histogram=_picture(plots.plot_pvalues, selection),
        qq=_picture(plots.plot_qq, selection),
        threshold=_picture(plots.plot_threshold, selection),
        checks={name: _judge(decoys) for name, decoys in checks.items() if decoys is not None},
    )


def _plot_untitled(selection: Selection, X: Any, column: int, coordinates: Any, ax: Any) -> None:
    """The caption carries the name: the browser has fonts for every script."""
    plots.plot_covariate(selection, X, column, ax, coordinates=coordinates).set_title("")


def _picture(plot: Callable[..., Any], *arguments: Any) -> str:
    figure, png = Figure(figsize=(4.2, 3.3), layout="constrained"), io.BytesIO()
    plot(*arguments, ax=figure.subplots())
    figure.savefig(png, format="png", dpi=150, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()


def _judge(decoys: Selection) -> dict[str, Any]:
    """Count small p-values; fail if some count has under a 1 in 1,000 chance of being reached."""
    log_p = decoys.log_pvalues[~np.isnan(decoys.log_pvalues)]
    levels = []
    for level in _LEVELS:
        count = int(np.sum(log_p <= np.log(level)))
        is_excess = count > 0 and special.bdtrc(count - 1, len(log_p), _SLACK * level) < 0.001
        levels.append({"level": level, "count": count, "is_excess": is_excess})
    return {
        "n_tested": len(log_p),
        "n_kept": int(decoys.support.sum()),
        "levels": levels,
        "qq": _picture(plots.plot_qq, decoys),
        "has_failed": any(level["is_excess"] for level in levels),
    }
