"""IF-PCA (Jin and Wang, Annals of Statistics, 2016): Kolmogorov-Smirnov screening, then PCA."""

from functools import cache

import numpy as np
from scipy import special

from ngcs._compute.compiler import kernel
from ngcs._compute.threads import spans
from ngcs.study.arrays import dense, stacked
from ngcs.study.data import Data, Result
from ngcs.transfer.paper import spectral_kmeans

_NULL_COLUMNS = 5000
_CACHED_COLUMNS = 64
_RUN = 8  # of sorted values
# Straight lines between these values of Φ are as exact as single precision.
_REACH, _STEPS_PER_UNIT = 6, 512
_NORMAL_CDF = special.ndtr(np.linspace(-_REACH, _REACH, 2 * _REACH * _STEPS_PER_UNIT + 1))


def if_pca(data: Data, seed: int) -> Result:
    """IF-PCA on both studies, with Efron's null correction and its own Higher Criticism rule."""
    W = _standardized(dense(stacked(data)))
    p, n = W.shape
    scores = _normalized_ks(W)
    order = np.argsort(-scores, kind="stable")
    pvalues = 1 - np.searchsorted(_null_scores(n), scores[order]) / _NULL_COLUMNS
    share = np.arange(1, p + 1) / p
    excess = share - pvalues
    criticism = np.sqrt(p) * excess / np.sqrt(np.maximum(np.sqrt(n) * excess, 0) + share)
    eligible = (pvalues > np.log(p) / p) & (share <= 0.5)
    support = np.zeros(p, bool)
    support[order[: 1 + np.argmax(np.where(eligible, criticism, -np.inf))]] = True
    K = data.rank()
    return Result(support, labels=spectral_kmeans(W[support].T.astype(float), K, K - 1, seed))


def _standardized(X: np.ndarray) -> np.ndarray:
    """The standardised columns, as rows."""
    W = np.empty(X.shape[::-1], np.float32)
    for part in spans(len(W), _CACHED_COLUMNS):
        rows = W[part]
        rows[:] = X[:, part].T
        rows -= rows.mean(axis=1, keepdims=True)
        spread = np.sqrt(np.vecdot(rows, rows) / (len(X) - 1))
        rows /= np.where(spread > 0, spread, 1)[:, None]
    return W


def _normalized_ks(W: np.ndarray) -> np.ndarray:
    """Each row's distance from the normal law, standardised across rows."""
    parts = (np.sort(W[part], axis=1) for part in spans(len(W), _CACHED_COLUMNS))
    distance = np.concatenate([_largest_gaps(ordered, _NORMAL_CDF) for ordered in parts])
    return (distance - distance.mean()) / distance.std()


@kernel(fastmath=True)
def _largest_gaps(ordered: np.ndarray, cdf: np.ndarray) -> np.ndarray:
    """For each sorted row, the largest gap between Φ of a value and the middle of its rank."""
    n = ordered.shape[1]
    gaps, marks = np.empty(len(ordered)), np.empty(n // _RUN + 2)

    def gap(i: int, j: int) -> float:
        place = (min(max(ordered[i, j], -_REACH), _REACH) + _REACH) * _STEPS_PER_UNIT
        knot = np.uint32(min(place, len(cdf) - 2))
        return cdf[knot] + (place - knot) * (cdf[knot + np.uint32(1)] - cdf[knot]) - (j + 0.5) / n

    for i in range(len(ordered)):
        largest = 0.0
        for run in range(len(marks)):
            marks[run] = gap(i, min(run * _RUN, n - 1))
            largest = max(largest, abs(marks[run]))
        for run in range(len(marks) - 1):
            # Φ rises, so the gaps at the ends of a run bound those inside it.
            if max(-marks[run], marks[run + 1]) + _RUN / n > largest:
                for j in range(run * _RUN + 1, min((run + 1) * _RUN, n)):
                    largest = max(largest, abs(gap(i, j)))
        gaps[i] = largest
    return gaps


@cache
def _null_scores(n: int) -> np.ndarray:
    noise = np.random.default_rng(0).standard_normal((_NULL_COLUMNS, n), dtype=np.float32)
    return np.sort(_normalized_ks(_standardized(noise.T)))
