"""Check calibration on the user's own data, by testing shuffled copies of its columns."""

from typing import Any

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import as_covariates
from ngcs.selection import Selection, select_covariates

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
    X = as_covariates(X)
    n_rows, n_columns = X.shape
    rng = np.random.default_rng(random_state)
    cells_per_column = n_rows if isinstance(X, np.ndarray) else max(X.nnz // n_columns, 1)
    n_decoys = min(n_decoys, max(_MOST_CELLS // cells_per_column, 50))
    columns = np.sort(np.resize(rng.permutation(n_columns), n_decoys))
    if settings.get("categorical") is not None:
        settings["categorical"] = np.asarray(settings["categorical"])[columns]
    decoys = shuffled_columns(X[:, columns], rng)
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
