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
        Study 2's covariates, and its response or classes. `X2` is None if that study is empty.
    labels : int array
        True clusters of Study 1, then of Study 2.
    X_test : array or sparse array
        The rows to predict: Study 1's, unless the generator holds others out.
    target : array
        The truth for `X_test`: its classes, or its response (without noise, where that is known).
    latent, loadings : arrays
        Study 1's Y (N x K), and M for the influential columns (K x s).
    nuisance : array
        Columns to adjust for (N x q).
    coordinates : array
        Study 1's places on a map (N x 2).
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
    X_test: Any = None
    coordinates: Any = None

    def __post_init__(self) -> None:
        if self.X_test is None:
            object.__setattr__(self, "X_test", self.X)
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

    A method that gives only `scores` goes on with its top s columns, s being the true number.

    Attributes
    ----------
    support : bool array
        The selected columns.
    log_pvalues : array
        Natural logarithms, one per column.
    scores : array
        One per column, larger for better ones. They rank the columns in place of the p-values.
    labels : int array
        Clusters of Study 1, then of Study 2. If Study 2 is left out, logistic regression on the
        covariates carries Study 1's labels over to it.
    prediction : array
        The response or class of each row of `Data.X_test`.
    sd, confidence : arrays
        For each prediction, the standard deviation of a new response around it, or the probability
        that its class is right.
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
    scores: Any = None
    sd: Any = None
    confidence: Any = None

    @property
    def evidence(self) -> Any:
        """What ranks the columns, larger for better ones; None if nothing does."""
        if self.scores is not None or self.log_pvalues is None:
            return self.scores
        return -self.log_pvalues
