"""Select the covariates that relate to a network."""

from collections.abc import Collection
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from ngcs._compute.arrays import Matrix, Nuisance, as_covariates, require_finite
from ngcs._compute.progress import stage
from ngcs._compute.threads import own_threads
from ngcs._compute.transposition import by_columns
from ngcs.networks.adjacency import as_adjacency
from ngcs.networks.maps import is_map
from ngcs.networks.weights import choose_taming
from ngcs.selection.calibrated import PARTS, calibrated_tests
from ngcs.selection.calibrated.embedding import network_spectrum
from ngcs.selection.calibrated.nuisance import as_nuisance
from ngcs.selection.depth import as_totals, count_table
from ngcs.selection.outcome import Selection
from ngcs.selection.paper import paper_selection, paper_spectrum
from ngcs.selection.thresholds import check_threshold

METHODS = ("calibrated", "paper")
MATRICES = ("adjacency", "laplacian")
_CACHED_NODES = 10_000


class EmptySelectionWarning(UserWarning):
    """No covariate was selected, so clustering or prediction had none to use."""


@own_threads()
def select_covariates(
    X: Any,
    network: Any,
    *,
    method: str = "calibrated",
    n_components: int | None = None,
    threshold: str | None = None,
    fdr: float = 0.05,
    nuisance: Any = None,
    categorical: Any = None,
    totals: Any = "auto",
    matrix: str = "adjacency",
    directed: bool = False,
    standardize: bool = True,
    random_state: Any = 0,
    without: Collection[str] = (),
) -> Selection:
    """Test every column of `X` against `network`, and keep those that pass `threshold`.

    Parameters
    ----------
    X : array or sparse array of shape (N, p)
        NaN marks a missing cell. A column is tested on the rows that have it.
    network : array or sparse array of shape (N, N)
        Non-negative edge weights, with nodes in the order of `X`'s rows.
    method : {"calibrated", "paper"}
    n_components : int, optional
        K̂, the number of eigenvectors. By default chosen from the network.
    threshold : {"bh", "hc+", "hc", "hc2008"}, optional
        By default ``"bh"``, or ``"hc+"`` for the paper's method.
    fdr : float
        The false discovery rate of ``"bh"``.
    nuisance : array of shape (N,) or (N, q), or Nuisance, optional
        Numbers to adjust for, or numbers and category codes. Not for the paper's method.
    categorical : array of bool of shape (p,), optional
        Which columns hold category codes 0, 1, ... Each gets one p-value.
    totals : "auto", array of shape (N,) or None
        Row totals, such as sequencing depth, that scale the columns. By default they are allowed
        for if the table is counts with depth, or their logarithms. Not for the paper's method.
    matrix : {"adjacency", "laplacian"}
        Whose eigenvectors the paper's method uses.
    directed : bool
        Give the paper's method left singular vectors instead of symmetrising the network.
    standardize : bool
        Whether the paper's method standardises the columns. The default method always does.
    random_state : int, Generator, RandomState or None
        Seeds the permutations.
    without : collection of str
        Parts of the default method to leave out, for ablations: see `calibrated.PARTS`.

    Examples
    --------
    >>> from ngcs.networks.generators import sbm
    >>> rng = np.random.default_rng(0)
    >>> labels = rng.integers(2, size=300)
    >>> network = sbm(labels, np.array([[1, 0.1], [0.1, 1]]), 10, rng)
    >>> X = rng.normal(size=(300, 20))
    >>> X[:, 4] += labels
    >>> int(select_covariates(X, network).scores.argmax())
    4
    """
    if threshold is None:
        threshold = "hc+" if method == "paper" else "bh"
    check_threshold(threshold, fdr)
    for name, choices, known in (
        ("method", [method], METHODS),
        ("matrix", [matrix], MATRICES),
        ("without", without, PARTS),
    ):
        for choice in choices:
            if choice not in known:
                raise ValueError(f"{name} must be one of {', '.join(known)}, not {choice!r}.")
    if method == "paper" and (nuisance is not None or np.ndim(totals) or without):
        raise ValueError("The paper's method takes no nuisance covariates, totals or ablations.")
    if method != "paper" and (matrix != "adjacency" or directed or not standardize):
        raise ValueError("matrix, directed and standardize apply only to the paper's method.")
    X = as_covariates(X)
    adjacency = as_adjacency(network, symmetrize=not directed)
    _check_sizes(X, adjacency.shape[0], n_components)
    categorical = _as_mask(categorical, X.shape[1])

    if method == "paper":
        if n_components is None:
            n_components = network_spectrum(as_adjacency(adjacency)).vectors.shape[1]
        eigenvalues, basis = paper_spectrum(adjacency, n_components, matrix, directed)
        return paper_selection(
            X,
            eigenvalues,
            basis,
            threshold=threshold,
            fdr=fdr,
            standardize=standardize,
            categorical=categorical,
        )
    require_finite(X, allow_nan=True)
    nuisance, totals = as_nuisance(nuisance, X.shape[0]), as_totals(totals, X.shape[0])
    back: Any = slice(None)
    if X.shape[0] > _CACHED_NODES and sparse.issparse(X) and is_map(adjacency):
        # With neighbours near each other in memory, every pass over the map is much faster.
        order = reverse_cuthill_mckee(adjacency, symmetric_mode=True)
        back, X = np.argsort(order), by_columns(X, order)
        # The matrix is symmetric, so each transposition can order one of its sides.
        adjacency = by_columns(by_columns(adjacency, order).T, order).T
        nuisance = Nuisance(*(part[order] for part in nuisance))
        totals = totals[order] if isinstance(totals, np.ndarray) else totals
    X = X if isinstance(X, np.ndarray) else by_columns(X)
    with stage("Embedding the network"):
        taming = choose_taming(adjacency)
        adjacency = taming.apply(adjacency)
        spectrum = network_spectrum(adjacency, n_components)
    table = count_table(totals, X, categorical, spectrum.vectors)
    seed = int(np.random.default_rng(random_state).integers(2**63))
    tests = calibrated_tests(
        X,
        adjacency,
        spectrum,
        nuisance=nuisance,
        categorical=categorical,
        table=table,
        seed=seed,
        without=without,
    )
    return Selection.of(
        tests,
        threshold,
        fdr,
        method=method,
        scores=np.abs(tests.log_pvalues) / np.log(10),
        eigenvalues=spectrum.values,
        embedding=spectrum.vectors[back].astype(np.float64, copy=False),
        taming=taming,
        depth=table and table.depth._replace(totals=table.depth.totals[back]),
    )


def _as_mask(categorical: Any, n_columns: int) -> np.ndarray:
    mask = np.zeros(n_columns, dtype=bool) if categorical is None else np.asarray(categorical)
    if mask.dtype != bool or mask.shape != (n_columns,):
        raise ValueError(f"categorical must be {n_columns} booleans, one for each column of X.")
    return mask


def _check_sizes(X: Matrix, n_nodes: int, n_components: Any) -> None:
    if X.shape[0] != n_nodes:
        hint = " X looks transposed: it needs one row per node." if X.shape[1] == n_nodes else ""
        raise ValueError(f"X has {X.shape[0]} rows, but the network has {n_nodes} nodes.{hint}")
    if n_components is None:
        return
    if not isinstance(n_components, Integral) or not 1 <= int(n_components) < n_nodes:
        raise ValueError(
            f"n_components must be a whole number of at least 1 and below the number of nodes "
            f"({n_nodes}), not {n_components!r}."
        )
