"""IF-PCA (Jin and Wang, Annals of Statistics, 2016): Kolmogorov-Smirnov screening, then PCA."""

from functools import cache

import numpy as np
from scipy import special

from ngcs.study.arrays import dense, stacked
from ngcs.study.data import Data, Result
from ngcs.transfer.paper import spectral_kmeans

_NULL_COLUMNS = 5000


def if_pca(data: Data, seed: int) -> Result:
    """IF-PCA on both studies, with Efron's null correction and its own Higher Criticism rule."""
    W = _standardized(dense(stacked(data)).T)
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


def _standardized(columns: np.ndarray) -> np.ndarray:
    W = np.array(columns, dtype=np.float32, order="C")
    W -= W.mean(axis=1, keepdims=True)
    spread = W.std(axis=1, ddof=1, keepdims=True)
    return np.divide(W, spread, out=W, where=spread > 0)


def _normalized_ks(W: np.ndarray) -> np.ndarray:
    """Each row's distance from the normal law, standardised across rows."""
    n = W.shape[1]
    gaps = special.ndtr(np.sort(W, axis=1))
    gaps -= (np.arange(n, dtype=np.float32) + 0.5) / n
    distance = np.abs(gaps, out=gaps).max(axis=1)
    return (distance - distance.mean()) / distance.std()


@cache
def _null_scores(n: int) -> np.ndarray:
    noise = np.random.default_rng(0).standard_normal((_NULL_COLUMNS, n), dtype=np.float32)
    return np.sort(_normalized_ks(_standardized(noise)))
