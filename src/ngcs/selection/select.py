"""Select the covariates that relate to a network."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import Matrix, as_covariates
from ngcs._compute.threads import own_threads
from ngcs.networks.adjacency import as_adjacency, normalized
from ngcs.networks.spectrum import leading_eigenpairs, leading_left_singular_pairs
from ngcs.selection import paper
from ngcs.selection.calibrated import PARTS, ColumnTests, calibrated_tests
from ngcs.selection.calibrated.embedding import network_spectrum
from ngcs.selection.thresholds import apply_threshold, check_threshold, log_qvalues

METHODS = ("calibrated", "paper")
MATRICES = ("adjacency", "laplacian")


class EmptySelectionWarning(UserWarning):
    """No covariate was selected, so clustering or prediction had none to use."""


@dataclass(frozen=True)
class Selection:
    """The outcome for each column, and what was read off the network.

    A column that could not be tested has NaN throughout, and the reason in `notes`.

    Attributes
    ----------
    method : str
    support : ndarray of bool
        Which columns were kept.
    scores : ndarray
        t_j for the paper's method, -log10 p for the default.
    log_pvalues, log_qvalues : ndarray
        Natural logarithms; the q-values are Benjamini-Hochberg's.
    effects : ndarray
        The share of the column's variance that the network accounts for, from 0 to 1.
    notes : ndarray of str
    n_components : int
        K̂.
    eigenvalues : ndarray
        Those computed, by magnitude.
    embedding : ndarray of shape (N, K̂)
        The leading eigenvectors.
    standardized : bool
        Whether columns were standardised; NG-Clu and NG-Reg do likewise.
    """

    method: str
    support: np.ndarray
    scores: np.ndarray
    log_pvalues: np.ndarray
    log_qvalues: np.ndarray
    effects: np.ndarray
    notes: np.ndarray
    n_components: int
    eigenvalues: np.ndarray
    embedding: np.ndarray
    standardized: bool = True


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
    network : array or sparse array of shape (N, N)
        Non-negative edge weights, with nodes in the order of `X`'s rows.
    method : {"calibrated", "paper"}
    n_components : int, optional
        K̂, the number of eigenvectors. By default chosen from the network.
    threshold : {"bh", "hc+", "hc", "hc2008"}, optional
        By default ``"bh"``, or ``"hc+"`` for the paper's method.
    fdr : float
        The false discovery rate of ``"bh"``.
    nuisance : array of shape (N,) or (N, q), optional
        Numbers to adjust for, with categories as indicator columns. Not for the paper's method.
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
    if method == "paper" and (nuisance is not None or without):
        raise ValueError("The paper's method takes no nuisance covariates and has no ablations.")
    if method != "paper" and (matrix != "adjacency" or directed or not standardize):
        raise ValueError("matrix, directed and standardize apply only to the paper's method.")
    X = as_covariates(X)
    adjacency = as_adjacency(network, symmetrize=not directed)
    _check_sizes(X, adjacency.shape[0], n_components)

    if method == "paper":
        eigenvalues, embedding = _paper_spectrum(adjacency, n_components, matrix, directed)
        scores, effects = paper.projection_scores(X, embedding, standardize=standardize)
        notes = np.where(np.isnan(scores), "constant column", "")
        tests = ColumnTests(paper.chi2_log_sf(scores, embedding.shape[1]), effects, notes)
    else:
        adjacency.data /= adjacency.data.max()  # so that squared weights stay in range
        spectrum = network_spectrum(adjacency, n_components)
        eigenvalues, embedding = spectrum.values, spectrum.vectors
        seed = int(np.random.default_rng(random_state).integers(2**63))
        tests = calibrated_tests(
            X, adjacency, spectrum, nuisance=nuisance, seed=seed, without=without
        )
        scores = np.abs(tests.log_pvalues) / np.log(10)
    return Selection(
        method=method,
        support=apply_threshold(tests.log_pvalues, threshold, fdr),
        scores=scores,
        log_pvalues=tests.log_pvalues,
        log_qvalues=log_qvalues(tests.log_pvalues),
        effects=tests.effects,
        notes=tests.notes,
        n_components=embedding.shape[1],
        eigenvalues=eigenvalues,
        embedding=embedding,
        standardized=standardize,
    )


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


def _paper_spectrum(
    adjacency: sparse.csr_array, n_components: int | None, matrix: str, directed: bool
) -> tuple[np.ndarray, np.ndarray]:
    if n_components is None:
        n_components = network_spectrum(as_adjacency(adjacency)).vectors.shape[1]
    decompose = leading_left_singular_pairs if directed else leading_eigenpairs
    return decompose(normalized(adjacency) if matrix == "laplacian" else adjacency, n_components)
