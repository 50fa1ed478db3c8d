"""The selector as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from ngcs.estimators.base import NetworkEstimator, as_seed, numeric_table
from ngcs.inputs.objects import align_network, as_nuisance
from ngcs.inputs.table import Table, require_finite
from ngcs.selection import select_covariates
from ngcs.selection.results import results_table


class NGCS(SelectorMixin, NetworkEstimator):
    """Select the covariates that relate to a network.

    Parameters
    ----------
    method : {"calibrated", "paper"}, default="calibrated"
        "paper" is Shen and Wang's chi-square test on the leading eigenvectors.
    n_components : int, optional
        The number of eigenvectors, K-hat. By default it is chosen from the network.
    threshold : {"bh", "hc+", "hc", "hc2008"}, optional
        The cut-off rule. By default "bh" (Benjamini-Hochberg), or "hc+" for the paper's method.
    fdr : float, default=0.05
        The false discovery rate of the "bh" rule.
    matrix : {"adjacency", "laplacian"}, default="adjacency"
        Paper's method only: whose eigenvectors are used.
    directed : bool, default=False
        Paper's method only: use left singular vectors instead of symmetrising.
    standardize : bool, default=True
        Paper's method only: centre and scale the columns.
    random_state : int, Generator, RandomState or None, default=0

    Attributes
    ----------
    pvalues_, log_pvalues_, qvalues_, scores_, effects_ : ndarray of shape (n_features,)
        NaN for a column that could not be tested. Rank by ``log_pvalues_``: it does not underflow.
    notes_ : ndarray of str
        Why a column was not tested; empty if it was.
    n_components_ : int
    results_ : polars.DataFrame
        One named row per column, most significant first.
    selection_ : ngcs.selection.Selection
        The plain function's result, with the spectrum and the embedding.

    Examples
    --------
    >>> from ngcs.example import simulate_example
    >>> data = simulate_example()
    >>> selector = NGCS().fit(data.X_linked, network=data.network)
    >>> bool(selector.get_support()[data.influential].all())
    True
    """

    def __init__(
        self,
        method: str = "calibrated",
        *,
        n_components: int | None = None,
        threshold: str | None = None,
        fdr: float = 0.05,
        matrix: str = "adjacency",
        directed: bool = False,
        standardize: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.method = method
        self.n_components = n_components
        self.threshold = threshold
        self.fdr = fdr
        self.matrix = matrix
        self.directed = directed
        self.standardize = standardize
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, *, network: Any = None, nuisance: Any = None) -> Self:
        """Test each column of X against the network.

        Parameters
        ----------
        X : array, sparse array, pandas or polars frame, or AnnData
        y : ignored
        network : matrix, labelled DataFrame, NetworkX or igraph graph, or key of ``X.obsp``
            Joined to X by id when both have ids. Optional for an AnnData that stores one graph.
        nuisance : array, series or frame, or names of ``X.obs`` columns, optional
            Numeric or categorical covariates to adjust for.
        """
        return self._fit_table(numeric_table(X), X, network, nuisance)

    def _fit_table(self, table: Table, X: Any, network: Any, nuisance: Any) -> Self:
        weights = align_network(network, X, table)
        settings = {name: getattr(self, name) for name in NGCS._get_param_names()}
        settings["random_state"] = as_seed(self.random_state)
        settings["nuisance"] = as_nuisance(nuisance, X, table)
        try:
            selection = select_covariates(table.values, weights, **settings)
        except ValueError:
            # Looking for the bad cell only now saves a pass over every table that has none.
            require_finite(table)
            raise
        self._remember_columns(table)
        self.selection_ = selection
        self.scores_ = selection.scores
        self.log_pvalues_ = selection.log_pvalues
        self.pvalues_ = np.exp(selection.log_pvalues)
        self.qvalues_ = np.exp(selection.log_qvalues)
        self.effects_ = selection.effects
        self.notes_ = selection.notes
        self.n_components_ = selection.n_components
        return self

    @property
    def results_(self) -> pl.DataFrame:
        check_is_fitted(self)
        numbered = (f"x{j}" for j in range(self.n_features_in_))
        return results_table(self.selection_, list(getattr(self, "feature_names_in_", numbered)))

    def transform(self, X: Any) -> Any:
        """Keep the selected columns, found by name when X has names."""
        support = self.get_support()
        return self._same_columns(X, "X").values[:, np.flatnonzero(support)]

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.selection_.support
