"""How well a selection, or a ranking by p-value, recovers S."""

from typing import Any

import numpy as np
from scipy import sparse

from ngcs.study.data import Data, Result
from ngcs.study.metrics import BIN_WIDTH
from ngcs.study.sharing import shared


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
    if result.log_pvalues is None:
        return None
    # Ties count against the method.
    ranking = np.lexsort((data.influential, result.log_pvalues))
    return data.influential[ranking[:kept]].sum()


def missed_from_top(data: Data, result: Result) -> float | None:
    """Share of S missed from the top s."""
    s = data.influential.sum()
    found = true_in_top(data, result, s)
    return None if found is None or s == 0 else 1 - found / s


def perfect_ranking(data: Data, result: Result) -> float | None:
    """Share of runs with a perfect ranking."""
    if result.log_pvalues is None or not data.influential.any():
        return None
    log_p = result.log_pvalues
    return log_p[data.influential].max() < log_p[~data.influential].min(initial=np.inf)


def power(data: Data, result: Result, power_at: float = 0.01) -> float | None:
    """Power."""
    return _share_within(data, result, data.influential, -1, power_at)


def null_rate(data: Data, result: Result, alpha: float = 0.001) -> float | None:
    """Share of null p-values at or below α."""
    return _share_within(data, result, ~data.influential, -1, alpha)


def influential_density(data: Data, result: Result, bin: float = 0) -> float | None:
    """Density, influential columns."""
    return _density(data, result, data.influential, bin)


def null_density(data: Data, result: Result, bin: float = 0) -> float | None:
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


def _density(data: Data, result: Result, columns: np.ndarray, start: float) -> float | None:
    share = _share_within(data, result, columns, start or -1, round(start + BIN_WIDTH, 12))
    return None if share is None else share / BIN_WIDTH


def _share_within(
    data: Data, result: Result, columns: np.ndarray, low: float, high: float
) -> float | None:
    """The share of p-values in (low, high]. Constant columns would flatter a test, and stay out."""
    columns = columns & _varies(data.X)
    if result.log_pvalues is None or not columns.any():
        return None
    pvalues = np.exp(result.log_pvalues[columns])
    # The allowance keeps a permutation p-value of exactly `high` inside after exp(log(p)).
    return float(np.mean((low < pvalues) & (pvalues <= high * (1 + 1e-12))))


@shared
def _varies(X: Any) -> np.ndarray:
    spread = X.max(axis=0) != X.min(axis=0)
    return spread.toarray().ravel() if sparse.issparse(spread) else spread
