"""From a statistic's shuffles to p-values: by counting, and where few reach, by a law's tail."""

from functools import lru_cache
from math import erfc

import numpy as np
from scipy import special

from ngcs._compute.compiler import kernel

# A p-value resting on this many larger draws has a relative standard error of a quarter.
ENOUGH_EXCEEDANCES = 16
FEWEST_TO_EXTRAPOLATE = 256
# Statistics this close count as tied, so that rounding never turns a tie into a win.
_TIE = 5e-4
_TAIL_DRAWS = 64
# The shapes c of the laws exp(cZ), from the normal to far heavier than χ² with one degree.
_SHAPES = np.linspace(0.01, 1, 16)
_PRIOR_SHAPE = 0.3
# The scale's error counts this many times over, since the true law is none of these.
_DISTRUST = 3
# The smaller of a fitted and a counted p-value is too small on average. This more than makes up.
_MARGIN = 1.25


def tail_probability(
    draws: np.ndarray, observed: np.ndarray, *, extrapolate: bool = True, is_smooth: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """How many of the sorted `draws` reach each `observed` value, and its log p-value.

    Both have one row for each statistic. The p-value is at least (count + 1) / (draws + 1), unless
    we `extrapolate`. Then, beyond the largest draw, its log falls linearly in the statistic's
    square root, which is slower than any χ² tail does. If the law `is_smooth`, a tail fitted to the
    upper draws may lower the p-values that few draws reach.
    """
    observed = np.ascontiguousarray(observed - _TIE * (1 + np.abs(observed)), np.float64)
    counts, log_p = _counted(draws, observed, extrapolate)
    if extrapolate and is_smooth:
        _lower_to_fitted_tail(draws, observed, *_spacings(draws.shape[1]), counts, log_p)
    return counts, log_p


@kernel
def _counted(
    draws: np.ndarray, observed: np.ndarray, extrapolate: bool
) -> tuple[np.ndarray, np.ndarray]:
    counts, log_p, n_draws = np.empty(observed.shape), np.empty(observed.shape), draws.shape[1]
    for k, sample in enumerate(draws):
        origin, top = np.float64(sample[n_draws // 2]) - 0.25, np.zeros(_TAIL_DRAWS)
        for rank in range(_TAIL_DRAWS if extrapolate else 0):
            top[rank] = np.sqrt(sample[-1 - rank] - origin)
        scale = max(top.mean() - top[-1], 0.05 * top[0])
        for j, value in enumerate(observed[k]):
            n_below = np.searchsorted(sample, value)
            counts[k, j] = n_draws - n_below
            if n_below == n_draws and extrapolate:
                log_p[k, j] = np.log(2 / (n_draws + 1)) - (np.sqrt(value - origin) - top[0]) / scale
                continue
            # Interpolating upwards between neighbouring draws keeps the ranking free of ties.
            lower, upper = sample[max(n_below - 1, 0)], sample[min(n_below, n_draws - 1)]
            gap = min(max((upper - value) / max(upper - lower, 1e-12), 0), 1)
            log_p[k, j] = np.log(min((counts[k, j] + 1 + gap) / (n_draws + 1), 1))
    return counts, log_p


@lru_cache(maxsize=32)
def _spacings(n_draws: int) -> tuple[np.ndarray, np.ndarray, float]:
    """For each shape, the weights of the top draws' gaps in its scale, and its slope at the anchor.

    The anchor is the last draw that enough others exceed. Last comes its normal score.
    """
    n_gaps = min(max(n_draws // 4, 128), 1024)
    scores = -special.ndtri((np.arange(n_gaps + 1) + 0.625) / (n_draws + 0.25))
    middles = (scores[:-1] + scores[1:]) / 2
    weights = np.exp(np.outer(_SHAPES, middles.mean() - middles)) / -np.diff(scores) / n_gaps
    anchor = -special.ndtri(ENOUGH_EXCEEDANCES / (n_draws + 1))
    return weights, np.exp(_SHAPES * (anchor - middles.mean())), anchor


@kernel
def _lower_to_fitted_tail(
    draws: np.ndarray,
    observed: np.ndarray,
    weights: np.ndarray,
    slopes: np.ndarray,
    anchor: float,
    counts: np.ndarray,
    log_p: np.ndarray,
) -> None:
    """Average the tails of the laws a + b exp(cZ) over the posterior of c.

    The gaps between sorted draws are nearly independent and exponential, with means that b and c
    give. That makes the likelihood.
    """
    n_gaps = weights.shape[1]
    for k, sample in enumerate(draws):
        if counts[k].min() >= ENOUGH_EXCEEDANCES:
            continue
        scales, posterior = np.full(len(_SHAPES), 1e-9), np.empty(len(_SHAPES))
        for c, shape in enumerate(_SHAPES):
            for rank in range(n_gaps):
                scales[c] += weights[c, rank] * (sample[-1 - rank] - sample[-2 - rank])
            posterior[c] = -n_gaps * np.log(scales[c]) - shape / _PRIOR_SHAPE
        best, total = posterior.max(), 0.0
        for c in range(len(_SHAPES)):
            posterior[c] = np.exp(posterior[c] - best)
            total += posterior[c]
        for j, value in enumerate(observed[k]):
            if counts[k, j] >= ENOUGH_EXCEEDANCES:
                continue
            excess, p = value - sample[-ENOUGH_EXCEEDANCES], 1e-300
            for c, shape in enumerate(_SHAPES):
                rise = np.log1p(shape * excess / (scales[c] * slopes[c])) / shape
                score = (anchor + rise) / np.sqrt(1 + _DISTRUST * rise**2 / n_gaps)
                p += posterior[c] / total * erfc(score / np.sqrt(2)) / 2
            # The draws that did reach the value show that its p-value cannot be far smaller.
            # This is about the lower 95% limit of a Poisson mean.
            least = counts[k, j] ** 2 / (counts[k, j] + 12) / len(sample)
            log_p[k, j] = min(np.log(max(_MARGIN * p, least)), log_p[k, j])
