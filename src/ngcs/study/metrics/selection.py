"""How well a selection, or a ranking of the columns, recovers S."""

from typing import Any

import numpy as np
from scipy import sparse

from ngcs.study.data import Data, Result
from ngcs.study.sharing import shared

_BINS = 20
# A histogram as {left edge of a bin: density}, or the density in one bin.
Density = dict[float, float] | float | None


def n_selected(data: Data, result: Result) -> float | None:
    """Columns selected."""
    return None if result.support is None else result.support.sum()


def n_true(data: Data, result: Result) -> float | None:
    """Influential columns selected."""
    return None if result.support is None else result.support[data.influential].sum()


def n_extra(data: Data, result: Result) -> float | None:
    """Null columns selected."""
    return None if result.support is None else result.support[~data.influential].sum()


def any_selected(data: Data, result: Result) -> float | None:
    """Share of runs that select anything."""
    return None if result.support is None else result.support.any()


def fdp(data: Data, result: Result) -> float | None:
    """False discovery proportion."""
    extra = n_extra(data, result)
    return None if extra is None else extra / max(1, result.support.sum())


def recall(data: Data, result: Result) -> float | None:
    """Recall."""
    true = n_true(data, result)
    return None if true is None or not data.influential.any() else true / data.influential.sum()


def f1(data: Data, result: Result) -> float | None:
    """F1 score."""
    true = n_true(data, result)
    if true is None or not data.influential.any():
        return None
    return 2 * true / (data.influential.sum() + result.support.sum())


def all_kept(data: Data, result: Result) -> float | None:
    """Share of runs that keep all of S."""
    share = recall(data, result)
    return None if share is None else share == 1


def extras_per_log2p(data: Data, result: Result) -> float | None:
    """Null columns selected / log² p."""
    extra = n_extra(data, result)
    return None if extra is None else extra / np.log(data.X.shape[1]) ** 2


def true_in_top(data: Data, result: Result, kept: int = 50) -> float | None:
    """Influential columns among those kept."""
    return None if result.evidence is None else _hits(data, result)[:kept].sum()


def average_precision(data: Data, result: Result) -> float | None:
    """Average precision."""
    if result.evidence is None or not data.influential.any():
        return None
    evidence = np.sort(result.evidence)
    true = np.sort(result.evidence[data.influential])
    # At each influential column, the share of S among the columns ranked level with it or ahead.
    ahead = len(evidence) - np.searchsorted(evidence, true)
    return float(np.mean((len(true) - np.searchsorted(true, true)) / ahead))


def missed_from_top(data: Data, result: Result) -> float | None:
    """Share of S missed from the top s."""
    s = data.influential.sum()
    found = true_in_top(data, result, s)
    return None if found is None or s == 0 else 1 - found / s


def perfect_ranking(data: Data, result: Result) -> float | None:
    """Share of runs with a perfect ranking."""
    evidence = result.evidence
    if evidence is None or not data.influential.any():
        return None
    return evidence[data.influential].min() > evidence[~data.influential].max(initial=-np.inf)


def power(data: Data, result: Result, power_at: float = 0.01) -> float | None:
    """Power."""
    return _share_below(data, result, data.influential, power_at)


def null_rate(data: Data, result: Result, alpha: float = 0.001) -> float | None:
    """Share of null p-values at or below α."""
    return _share_below(data, result, ~data.influential, alpha)


def influential_density(data: Data, result: Result, bin: float | None = None) -> Density:
    """Density, influential columns."""
    return _density(data, result, data.influential, bin)


def null_density(data: Data, result: Result, bin: float | None = None) -> Density:
    """Density, null columns."""
    return _density(data, result, ~data.influential, bin)


def kappa_ratio(data: Data, result: Result) -> float | None:
    """Signal κ over the theorem's threshold."""
    if result.basis is None or data.loadings is None or not data.influential.any():
        return None
    p, s = data.X.shape[1], data.influential.sum()
    kappa = ((result.basis.T @ data.latent @ data.loadings) ** 2).sum(axis=0).min()
    # s = p^(1 - β), so 16 (1 - β) log p is 16 log s.
    return kappa / max(16 * np.log(s), 14 * np.log(p))


def n_components(data: Data, result: Result) -> float | None:
    """Eigenvectors used."""
    if result.selection is not None:
        return result.selection.n_components
    return None if result.basis is None else result.basis.shape[1]


def _hits(data: Data, result: Result) -> np.ndarray:
    """Whether each column is in S, from the best ranked on. Ties count against the method."""
    return data.influential[np.lexsort((data.influential, -result.evidence))]


def _density(data: Data, result: Result, columns: np.ndarray, start: float | None) -> Density:
    starts = np.arange(_BINS) / _BINS if start is None else np.array([start])
    edges = np.r_[starts[0] or -1, starts + 1 / _BINS]
    if (pvalues := _pvalues(data, result, columns)) is None:
        return None
    densities = _BINS * np.diff(np.mean(pvalues[:, None] <= edges, axis=0))
    return dict(zip(starts.tolist(), densities, strict=True)) if start is None else densities[0]


def _share_below(data: Data, result: Result, columns: np.ndarray, level: float) -> float | None:
    pvalues = _pvalues(data, result, columns)
    return None if pvalues is None else float(np.mean(pvalues <= level))


def _pvalues(data: Data, result: Result, columns: np.ndarray) -> np.ndarray | None:
    """Those of `columns`. Constant columns would flatter a test, and stay out."""
    if result.log_pvalues is None or not (columns := columns & _varies(data.X)).any():
        return None
    # The allowance keeps a permutation p-value that equals a level within it, after exp(log(p)).
    return np.exp(result.log_pvalues[columns]) * (1 - 1e-12)


@shared
def _varies(X: Any) -> np.ndarray:
    if sparse.issparse(X):
        return (X.max(axis=0) != X.min(axis=0)).toarray().ravel()
    # The first rows settle it for nearly every column.
    varies = np.fmax.reduce(X[:8]) > np.fmin.reduce(X[:8])
    rest = X[:, ~varies]
    varies[~varies] = np.fmax.reduce(rest) > np.fmin.reduce(rest)
    return varies
