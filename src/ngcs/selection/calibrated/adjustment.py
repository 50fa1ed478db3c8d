"""Scores that are residuals: from the nuisance, from the row totals, or of a category's levels.

Each scorer takes up to `LANES` columns without gaps. It returns a block of scores, and for all its
lanes the moments that those of `scores.py` do.
"""

import numpy as np

from ngcs._compute.compiler import kernel
from ngcs._compute.lanes import LANES, as_block, root, row, set_row, where_positive, zeros
from ngcs._compute.simd import aligned_zeros
from ngcs.selection.calibrated.strata import Strata

# Residuals this small beside a column's spread are single-precision rounding, not data.
_ROUNDING = 1e-5


def adjusted_scores(values: np.ndarray, strata: Strata) -> tuple[np.ndarray, np.ndarray]:
    """Residuals of the values or of their logs, whichever is likelier (Box and Cox).

    Ranks would bend effects that are additive on one of these scales, and so leave some behind.
    """
    block = as_block(values, np.float64)
    lowest, highest, least_positive = _extremes(block)
    span = np.where(lowest == highest, np.inf, highest / 2 - lowest / 2)
    # Over a narrower range the logarithm is a straight line, and only rounding would favour it.
    is_positive = (lowest >= 0) & (lowest < 0.99 * highest)
    logs = None
    if is_positive.any():
        # Zeros are lifted as in log(1 + count). The other columns' lanes become constant.
        lift = np.where(lowest == 0, least_positive, 0)
        logs = aligned_zeros(len(block), LANES, np.float32)
        _rescaled(block, -lift, np.where(is_positive, span, np.inf), logs)
        np.log(np.maximum(logs, 1e-37, out=logs), out=logs)
    total = _sums_of_squares(_rescaled(block, lowest, span, block))[1]
    scores = as_block(strata.centre(block))
    if logs is not None:
        log_mean, log_total = _sums_of_squares(logs)
        left, log_left = _left_by_trend(scores, strata), _left_by_trend(strata.centre(logs), strata)
        is_likelier = is_positive & (log_left * np.exp(2 * log_mean) < 0.998 * left)
        _replace(scores, logs, is_likelier[None] - 0.5)
        total = np.where(is_likelier, log_total, total)
    return _standardised(scores, strata, total)


def _sums_of_squares(block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The means, and the sums of squares about them."""
    first, second = _power_sums(block)[:2]
    return first / len(block), np.maximum(second - first**2 / len(block), 0)


def _left_by_trend(centred: np.ndarray, strata: Strata) -> np.ndarray:
    """The residual sums of squares."""
    squares = _power_sums(centred)[1]
    left = squares - np.sum((strata.single_trend.T @ centred) ** 2, axis=0)
    if np.any(is_rounding := left < 10 * _ROUNDING * squares):
        left[is_rounding] = _power_sums(centred - strata.fitted(centred))[1, is_rounding]
    return left


def indicator_scores(
    codes: np.ndarray, strata: Strata, n_levels: int
) -> tuple[np.ndarray, np.ndarray]:
    """One lane for each level of each column, the lanes of a column together."""
    block = as_block((codes[:, :, None] == np.arange(n_levels)).reshape(len(codes), -1))
    ones = strata.sums(block).sum(axis=0)
    return _standardised(strata.centre(block), strata, ones * (1 - ones / len(codes)))


def pearson_scores(
    block: np.ndarray, strata: Strata, totals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Negative binomial Pearson residuals from means proportional to `totals` in each stratum.

    They overwrite the single-precision block of counts.
    """
    n_rows, totals = len(block), totals / totals.mean()
    counts = strata.sums(block)
    rates = counts / np.maximum(np.bincount(strata.labels, totals), 1e-30)[:, None]
    means = totals.astype(np.float32), strata.labels, rates.astype(np.float32)
    count, (squares, changes) = counts.sum(axis=0), _scatter(block, *means)
    # The dispersion by moments: a count's variance is mean + dispersion * mean².
    excess = np.maximum(squares * n_rows / max(n_rows - len(rates), 1) - count, 0)
    law = np.array([np.maximum(count / n_rows, 1e-9), excess / (totals @ totals)], np.float32)
    _divide_by_spread(block, *means, law)
    scores, moments = _standardised(strata.centre(block), strata, np.full(LANES, float(n_rows)))
    moments[0, (moments[0] < 0) & (changes == 0)] = 0
    return scores, moments


def _standardised(
    centred: np.ndarray, strata: Strata, total: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Take out the trend and scale. `total` is each lane's sum of squares before adjustment."""
    if strata.n_terms:
        _detrend_if_it_predicts(centred, strata.fitted(centred), strata.inflation)
    _, second, third, fourth = _power_sums(centred) / len(centred)
    is_left = (second * len(centred) > _ROUNDING**2 * total) & (second > 1e-60)
    scale = is_left / np.sqrt(np.maximum(second, 1e-60))
    _multiply(centred, scale.astype(np.float32)[None])
    spread = np.where(total == 0, 0, np.where(is_left, second, -1))
    return centred, np.array([spread, third * scale**3, fourth * scale**4])


@kernel
def _extremes(block: np.ndarray) -> np.ndarray:
    """The lowest, the highest and the least positive value of each lane."""
    result = np.full((3, LANES), np.inf)
    lowest = highest = row(block, 0)
    least = row(result, 0)
    for i in range(len(block)):
        x = row(block, i)
        lowest = where_positive(lowest - x, x, lowest)
        highest = where_positive(x - highest, x, highest)
        least = where_positive(x, where_positive(least - x, x, least), least)
    set_row(result, 0, lowest)
    set_row(result, 1, highest)
    set_row(result, 2, least)
    return result


@kernel
def _rescaled(
    block: np.ndarray, origin: np.ndarray, unit: np.ndarray, out: np.ndarray
) -> np.ndarray:
    shift, divisor = row(origin.reshape(1, -1), 0), row(unit.reshape(1, -1), 0)
    for i in range(len(block)):
        set_row(out, i, (row(block, i) - shift) / divisor)
    return out


@kernel
def _replace(block: np.ndarray, other: np.ndarray, signs: np.ndarray) -> None:
    for i in range(len(block)):
        set_row(block, i, where_positive(row(signs, 0), row(other, i), row(block, i)))


@kernel
def _detrend_if_it_predicts(block: np.ndarray, fitted: np.ndarray, inflation: np.ndarray) -> None:
    """A chance trend, fitted to a few extreme values, would smear these over other rows.

    So it is removed only where it predicts rows that are left out.
    """
    gain = zeros(np.empty(0))
    for i in range(len(block)):
        x = row(block, i)
        residual = x - row(fitted, i)
        gain = gain + (x * x - residual * residual * inflation[i])
    for i in range(len(block)):
        x = row(block, i)
        set_row(block, i, where_positive(gain, x - row(fitted, i), x))


@kernel
def _power_sums(block: np.ndarray) -> np.ndarray:
    sums = np.zeros((4, LANES))
    first = second = third = fourth = zeros(sums)
    for i in range(len(block)):
        x = zeros(sums) + row(block, i)
        square = x * x
        first, second = first + x, second + square
        third, fourth = third + square * x, fourth + square * square
    for k, total in enumerate((first, second, third, fourth)):
        set_row(sums, k, total)
    return sums


@kernel
def _multiply(block: np.ndarray, factors: np.ndarray) -> None:
    for i in range(len(block)):
        set_row(block, i, row(block, i) * row(factors, 0))


@kernel
def _scatter(
    counts: np.ndarray, totals: np.ndarray, labels: np.ndarray, rates: np.ndarray
) -> np.ndarray:
    """The sums of squares about the fitted means, and about the first row."""
    sums = np.zeros((2, LANES))
    squares, changes = zeros(sums), zeros(counts)
    for i in range(len(counts)):
        x = row(counts, i)
        residual, change = x - row(rates, labels[i]) * totals[i], x - row(counts, 0)
        squares, changes = squares + residual * residual, changes + change * change
    set_row(sums, 0, squares)
    set_row(sums, 1, changes)
    return sums


@kernel
def _divide_by_spread(
    counts: np.ndarray, totals: np.ndarray, labels: np.ndarray, rates: np.ndarray, law: np.ndarray
) -> None:
    """The variance is `law[0]` times the total, plus `law[1]` times its square."""
    for i in range(len(counts)):
        residual = row(counts, i) - row(rates, labels[i]) * totals[i]
        variance = (row(law, 0) + row(law, 1) * totals[i]) * totals[i]
        set_row(counts, i, residual / root(variance))
