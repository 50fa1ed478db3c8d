"""The ranked table of results, shared by the estimators, the command and the report."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from ngcs.selection.outcome import Selection


def results_table(
    selection: Selection,
    names: Sequence[str],
    skipped: Sequence[tuple[str, str]] = (),
    **extra: np.ndarray,
) -> pl.DataFrame:
    """One row per column, most significant first and untested last.

    ``skipped`` lists the (name, reason) of columns that never reached the selector, and
    ``extra`` holds further values per column.
    """
    # NumPy does the work: any of polars' own would hang in a forked worker.
    log_p, log_q = selection.log_pvalues, selection.log_qvalues
    order = np.argsort(log_p, kind="stable")

    def column(values: Sequence | np.ndarray, dtype: Any, rest: Any = None) -> pl.Series:
        ranked = np.asarray(values, dtype=object)[order].tolist()
        ranked = [None if value != value else value for value in ranked]
        return pl.Series(ranked + (rest or [None] * len(skipped)), dtype=dtype)

    numbers = {
        "p_value": np.exp(log_p),
        "log10_p": log_p / np.log(10),
        "q_value": np.exp(log_q),
        "log10_q": log_q / np.log(10),
        "effect": selection.effects,
        "score": selection.scores,
    }
    return pl.DataFrame(
        {
            "covariate": column(names, pl.String, [name for name, _ in skipped]),
            "selected": column(selection.support, pl.Boolean, [False] * len(skipped)),
            **{name: column(values, pl.Float64) for name, values in numbers.items()},
            "pattern": column(selection.pattern, pl.String),
            **{name: column(values, None) for name, values in extra.items()},
            "note": column(selection.notes, pl.String, [why for _, why in skipped]),
        }
    )


def format_log10(log10_value: float) -> str:
    """Write a probability from its logarithm, even one too small for a float.

    Examples
    --------
    >>> format_log10(-1.0), format_log10(-400.3)
    ('0.1', '5.0e-401')
    """
    if log10_value > -3:
        return f"{10**log10_value:.2g}"
    whole = int(np.floor(log10_value))
    mantissa, carry = f"{10 ** (log10_value - whole):.1e}".split("e")
    return f"{mantissa}e{whole + int(carry)}"
