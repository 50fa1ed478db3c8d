"""Scores that are residuals: from the nuisance, from the row totals, or of a category's levels.

Each scorer takes a table without gaps, and returns what those of `scores.py` do.
"""

import numpy as np

from ngcs._compute.compiler import kernel
from ngcs.selection.calibrated.nuisance import logarithm
from ngcs.selection.calibrated.strata import Strata

# Residuals this small beside a column's spread are single-precision rounding, not data.
_ROUNDING = 1e-5


def adjusted_scores(values: np.ndarray, strata: Strata) -> tuple[np.ndarray, np.ndarray]:
    """Residuals of the values or of their logs, whichever is likelier (Box and Cox).

    Ranks would bend effects that are additive on one of these scales, and so leave some behind.
    """
    values = np.array(values.T, np.float64, order="C")
    lowest, highest = values.min(axis=1), values.max(axis=1)
    values /= np.where(lowest == highest, np.inf, np.maximum(highest, -lowest))[:, None]
    positive = np.flatnonzero((lowest >= 0) & (lowest < highest))
    logs = logarithm(values[positive])
    jacobian = np.exp(2 * logs.mean(axis=1))
    total, left = _sums_of_squares(values, strata)
    log_total, log_left = _sums_of_squares(logs, strata)
    likelier = log_left * jacobian < 0.998 * left[positive]
    values[positive[likelier]], total[positive[likelier]] = logs[likelier], log_total[likelier]
    return _standardised(values.astype(np.float32), strata, total)


def _sums_of_squares(block: np.ndarray, strata: Strata) -> tuple[np.ndarray, np.ndarray]:
    """About the mean, and after the whole adjustment. Centres the block."""
    block -= block.mean(axis=1, keepdims=True)
    total = _squares(block)
    strata.centre(block)
    return total, _squares(block) - _squares(block @ strata.trend.T)


def indicator_scores(
    codes: np.ndarray, strata: Strata, n_levels: int
) -> tuple[np.ndarray, np.ndarray]:
    """One row of scores for each level of each column, the rows of a column together."""
    indicators = codes.T[:, None, :] == np.arange(n_levels)[:, None]
    block = np.ascontiguousarray(indicators.reshape(-1, len(codes)), np.float32)
    total = len(codes) * block.var(axis=1)
    return _standardised(strata.centre(block), strata, total)


def pearson_scores(
    counts: np.ndarray, strata: Strata, totals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Negative binomial Pearson residuals from means proportional to `totals` in each stratum."""
    block = np.array(counts.T, np.float32, order="C")
    totals = (totals / totals.mean()).astype(np.float32)
    _pearson(block, totals, strata.labels, np.maximum(np.bincount(strata.labels, totals), 1e-30))
    total = np.full(len(block), float(len(totals)))
    scores, moments = _standardised(strata.centre(block), strata, total)
    untested = np.flatnonzero(moments[0] < 0)
    moments[0, untested[np.ptp(counts[:, untested], axis=0) == 0]] = 0
    return scores, moments


def _standardised(
    centred: np.ndarray, strata: Strata, total: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Take out the trend and scale. `total` is each row's sum of squares before adjustment."""
    if len(strata.trend):
        # A chance trend, fitted to a few extreme values, would smear these over other rows. So it
        # is removed only where it predicts rows that are left out.
        residuals = strata.detrended(centred)
        inflation = np.maximum(1 - np.sum(strata.trend**2, axis=0), 0.1) ** -2
        chance = np.square(residuals) @ inflation.astype(np.float32) >= _squares(centred)
        residuals[chance] = centred[chance]
        centred = residuals
    moments = _standardise(centred)
    explained = moments[0] * centred.shape[1] <= _ROUNDING**2 * total
    moments[0, explained] = -1
    moments[0, total == 0] = 0
    centred[moments[0] <= 0] = 0
    return centred, moments


def _squares(block: np.ndarray) -> np.ndarray:
    return (block[:, None] @ block[:, :, None])[:, 0, 0]


@kernel(fastmath=True, error_model="numpy")
def _standardise(block: np.ndarray) -> np.ndarray:
    moments = np.zeros((3, len(block)))
    for k in range(len(block)):
        values = block[k]
        second = third = fourth = 0.0
        for i in range(len(values)):
            x = np.float64(values[i])
            second += x * x
            third += x * x * x
            fourth += x * x * x * x
        variance = second / len(values)
        if variance > 1e-60:
            scale = np.float32(1 / np.sqrt(variance))
            for i in range(len(values)):
                values[i] *= scale
            moments[0, k] = variance
            moments[1, k] = third / second / np.sqrt(variance)
            moments[2, k] = fourth / second / variance
    return moments


@kernel(fastmath=True, error_model="numpy")
def _pearson(
    block: np.ndarray, totals: np.ndarray, labels: np.ndarray, stratum_totals: np.ndarray
) -> None:
    rates, n_rows = np.zeros(len(stratum_totals)), len(totals)
    squared_totals = np.sum(totals.astype(np.float64) ** 2)
    for k in range(len(block)):
        values = block[k]
        count = squares = 0.0
        for i in range(n_rows):
            count += values[i]
        rate = np.float32(count / n_rows)
        if len(rates) == 1:  # worth its own loop, which vectorises
            for i in range(n_rows):
                values[i] -= rate * totals[i]
        else:
            rates[:] = 0
            for i in range(n_rows):
                rates[np.uint64(labels[i])] += values[i]
            for stratum in range(len(rates)):
                rates[stratum] /= stratum_totals[stratum]
            for i in range(n_rows):
                values[i] -= rates[np.uint64(labels[i])] * totals[i]
        if count == 0:
            continue
        for i in range(n_rows):
            squares += np.float64(values[i]) ** 2
        # The dispersion by moments: a count's variance is mean + dispersion * mean².
        excess = squares * n_rows / max(n_rows - len(rates), 1) - count
        dispersion = np.float32(max(excess, 0) / (np.float64(rate) ** 2 * squared_totals))
        for i in range(n_rows):
            mean = rate * totals[i]
            values[i] /= np.sqrt(mean + dispersion * mean * mean)
