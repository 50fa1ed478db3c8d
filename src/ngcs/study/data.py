"""What generators hand to methods, and methods to metrics."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Population:
    """The stored part of a replicate: Study 1's network and the hidden traits of both studies."""

    network: Any
    latent: np.ndarray


@dataclass(frozen=True, eq=False)
class Data:
    """One replicate. A generator fills in what its task and metrics need.

    Attributes
    ----------
    X, network : array or sparse array
        Study 1's covariates (N x p) and adjacency matrix.
    K : int
        The true dimension or number of clusters; the default K̂ of the paper's method.
    influential : bool array
        The set S, as a mask over columns.
    X2, z : arrays
        Study 2's covariates and response. `X2` is None if that study is empty.
    labels : int array
        True clusters of Study 1, then of Study 2.
    target : array
        Study 1's response without noise.
    latent, loadings : arrays
        Study 1's Y (N x K), and M for the influential columns (K x s).
    nuisance : array
        Columns to adjust for (N x q).
    unit_noise : bool
        Null columns have mean 0 and variance 1, so the paper's method leaves them unscaled.
    """

    X: Any
    network: Any = None
    K: int | None = None
    influential: Any = None
    X2: Any = None
    z: Any = None
    labels: Any = None
    target: Any = None
    latent: Any = None
    loadings: Any = None
    nuisance: Any = None
    unit_noise: bool = False

    def __post_init__(self) -> None:
        if self.X2 is not None and np.shape(self.X2)[0] == 0:
            object.__setattr__(self, "X2", None)

    def rank(self, K_hat: int | None = None) -> int:
        """K̂ if it is given, else the true K."""
        rank = K_hat or self.K
        if rank is None:
            raise ValueError("This method needs K: have the generator return it, or set K_hat.")
        if rank >= (N := self.X.shape[0]):
            raise ValueError(f"K̂ = {rank} must be below N = {N}.")
        return rank


@dataclass(frozen=True, eq=False)
class Result:
    """A method's answer. Labels or predictions it leaves out are made from its `support`.

    Attributes
    ----------
    support : bool array
        The selected columns.
    log_pvalues : array
        Natural logarithms, one per column.
    labels : int array
        Clusters of Study 1, then of Study 2.
    prediction : array
        The response of Study 1.
    basis : array
        The eigenvectors the columns were projected on. Their number is the rank used downstream.
    standardized : bool
        Whether the selected columns are standardised downstream; by default, unless `unit_noise`.
    selection : ngcs.selection.Selection
        If given, labels and predictions come from the library's estimators for it.
    """

    support: Any = None
    log_pvalues: Any = None
    labels: Any = None
    prediction: Any = None
    basis: Any = None
    standardized: bool | None = None
    selection: Any = None
