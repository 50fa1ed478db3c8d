"""The ranked table of results, shared by the estimators, the command and the report."""

from collections.abc import Sequence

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
    tested = pl.DataFrame(
        {
            "covariate": pl.Series(names, dtype=pl.String),
            "selected": selection.support,
            "p_value": np.exp(selection.log_pvalues),
            "log10_p": selection.log_pvalues / np.log(10),
            "q_value": np.exp(selection.log_qvalues),
            "log10_q": selection.log_qvalues / np.log(10),
            "effect": selection.effects,
            "pattern": pl.Series(selection.pattern.tolist(), dtype=pl.String),
            "score": selection.scores,
            **extra,
            "note": pl.Series(selection.notes.tolist(), dtype=pl.String),
        }
    )
    untested = pl.DataFrame(
        [(name, False, why) for name, why in skipped],
        schema={"covariate": pl.String, "selected": pl.Boolean, "note": pl.String},
        orient="row",
    )
    table = pl.concat([tested, untested], how="diagonal").fill_nan(None)
    return table.sort("log10_p", nulls_last=True, maintain_order=True)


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
