"""Which method is best, and which are not significantly behind it."""

import numpy as np
import polars as pl
from scipy.special import stdtrit

from ngcs.study.present.frames import among, both_ways

SIGN = {"higher": 1, "lower": -1}


def margin(error: str, count: str, jointly: int = 1) -> pl.Expr:
    """Half the width of a t interval, of which `jointly` all cover 95% of the time (Bonferroni).

    It is null for a single replicate.
    """
    level = 1 - 0.025 / jointly
    quantile = pl.col(count).map_batches(
        lambda n: pl.Series(stdtrit(n.to_numpy() - 1.0, level)), pl.Float64, is_elementwise=True
    )
    return pl.col(error) * quantile


def ranked(
    table: pl.DataFrame, gaps: pl.DataFrame, keys: list[str], better: str, oracles: list[str]
) -> pl.DataFrame:
    """One metric's means, with each method's standing at each value of `keys`.

    The new columns are `rank`, null for an oracle; `gap` and `gap_mcse`, the paired difference from
    the best; and `leads`, for the best and those that a paired t-test at 5% cannot tell from it.
    """
    keys, sign = [*keys, "metric"], SIGN[better]
    score = pl.when(~among("method", oracles)).then(sign * pl.col("mean"))
    table = table.with_columns(rank=score.rank("min", descending=True).over(keys))
    best = pl.col("method").filter(pl.col("rank") == 1).min().over(keys)
    paired = both_ways(gaps).select(
        *keys, "method", "versus", gap="mean", gap_mcse="mcse", margin=margin("mcse", "n_reps")
    )
    close = (sign * pl.col("gap") + pl.col("margin") >= 0).fill_null(False)
    return (
        table.with_columns(versus=best)
        .join(paired, [*keys, "method", "versus"], "left", maintain_order="left")
        .with_columns(leads=pl.col("rank").is_not_null() & ((pl.col("rank") == 1) | close))
        .drop("versus", "margin")
    )


def strengths(wins: np.ndarray) -> np.ndarray:
    """Bradley-Terry strengths, where `wins[i, j]` counts how often i beat j.

    Each method also wins once and loses once against an opponent of strength 1. That keeps the
    strengths finite, and keeps a few easy wins from outranking many hard ones.
    """
    meetings, strength = wins + wins.T, np.ones(len(wins))
    for _ in range(100_000):
        exposure = (meetings / np.add.outer(strength, strength)).sum(axis=1) + 2 / (strength + 1)
        strength, before = (wins.sum(axis=1) + 1) / exposure, strength
        if np.allclose(strength, before, rtol=1e-11, atol=0):
            break
    return strength
