"""Check calibration on the user's own data, by testing decoys made from its columns."""

from typing import Any

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import as_covariates
from ngcs.selection import Selection, select_covariates
from ngcs.selection.depth import CountTable, as_totals, count_table

_MOST_CELLS = 20_000_000


def shuffle_check(
    X: Any, network: Any, *, n_decoys: int = 2000, random_state: int = 0, **settings: Any
) -> Selection:
    """Test decoys: columns of X with their rows shuffled, so unrelated to the network.

    Their p-values should be uniform or larger, and none should be kept. On a large table fewer
    decoys are drawn: as many as hold 20 million values, and at least 50.

    Parameters
    ----------
    X : array or sparse array of shape (n_nodes, n_columns)
    network : adjacency matrix, in the order of X's rows
    n_decoys : int, default=2000
    random_state : int, default=0
    **settings
        Passed to :func:`ngcs.selection.select_covariates`.

    Examples
    --------
    >>> from ngcs.example import simulate_example
    >>> data = simulate_example()
    >>> decoys = shuffle_check(data.X_linked, data.network, n_decoys=500)
    >>> bool(np.mean(decoys.log_pvalues <= np.log(0.05)) < 0.1)
    True
    """
    X, rng = as_covariates(X), np.random.default_rng(random_state)
    n_rows, n_columns = X.shape
    cells_per_column = n_rows if isinstance(X, np.ndarray) else max(X.nnz // n_columns, 1)
    columns = _donors(np.arange(n_columns), n_decoys, cells_per_column, rng)
    if settings.get("categorical") is not None:
        settings["categorical"] = np.asarray(settings["categorical"])[columns]
    decoys = shuffled_columns(X[:, columns], rng)
    return select_covariates(decoys, network, random_state=random_state, **settings)


def depth_check(
    X: Any, network: Any, *, n_decoys: int = 2000, random_state: int = 0, **settings: Any
) -> Selection | None:
    """Test decoys that follow only the rows' depth, which shuffling would have erased.

    They are negative binomial counts with the means and dispersions of X's columns, normalised if
    X is. The result is None unless X is counts with depth. The parameters are `shuffle_check`'s;
    with ``totals=None`` the decoys show what ignoring depth costs.
    """
    X, rng = as_covariates(X), np.random.default_rng(random_state)
    categorical = settings.pop("categorical", None)
    categorical = np.zeros(X.shape[1], bool) if categorical is None else np.asarray(categorical)
    totals = as_totals(settings.get("totals"), X.shape[0])
    table = count_table("auto" if totals is None else totals, X, categorical)
    if table is None or table.counts is None:
        return None
    columns = _donors(np.flatnonzero(table.counts.columns), n_decoys, X.shape[0], rng)
    decoys = _depth_only(table, columns, rng)
    return select_covariates(decoys, network, random_state=random_state, **settings)


def shuffled_columns(X: Any, rng: np.random.Generator) -> Any:
    """A copy of X with each column's rows in an order of its own. Sparse stays sparse."""
    if not sparse.issparse(X):
        decoys = np.array(X, order="F")
        return rng.permuted(decoys, axis=0, out=decoys)
    X = sparse.csc_array(X, copy=True)
    rows = [rng.choice(X.shape[0], count, replace=False) for count in np.diff(X.indptr)]
    decoys = sparse.csc_array((X.data, np.concatenate(rows), X.indptr), X.shape)
    decoys.sort_indices()
    return decoys


def _donors(columns: np.ndarray, count: int, cells: int, rng: np.random.Generator) -> np.ndarray:
    return np.sort(np.resize(rng.permutation(columns), min(count, max(_MOST_CELLS // cells, 50))))


def _depth_only(
    table: CountTable, columns: np.ndarray, rng: np.random.Generator
) -> sparse.csc_array:
    assert table.counts is not None
    totals, decoys = table.depth.totals, []
    for column in columns:
        counts = table.counts.values[:, [column]].toarray()[:, 0]
        seen = ~np.isnan(counts)
        means = totals * counts[seen].sum() / max(totals[seen].sum(), 1e-30)
        excess = np.sum((counts - means)[seen] ** 2 - means[seen]) / (
            means @ (means * seen) + 1e-30
        )
        dispersion = max(excess, 1e-6)
        decoy = rng.poisson(means * rng.gamma(1 / dispersion, dispersion, len(means)))
        if table.counts.normalised:
            decoy = decoy / table.exposure
        decoys.append(
            sparse.csc_array((np.log1p(decoy) if table.counts.logged else decoy)[:, None])
        )
    return sparse.hstack(decoys, format="csc")
