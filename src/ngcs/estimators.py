"""scikit-learn estimators: they line the inputs up, then call the plain functions."""

from collections.abc import Collection
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClusterMixin, RegressorMixin, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_array, check_random_state, column_or_1d
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from ngcs.clustering import cluster_subjects
from ngcs.inputs.join import join_columns
from ngcs.inputs.objects import align_network, as_nuisance, as_table
from ngcs.inputs.table import Table, require_finite
from ngcs.regression import fit_response
from ngcs.results import results_table
from ngcs.selection import select_covariates


def _numeric_table(
    X: Any, source: str = "X", min_rows: int = 2, wanted: Collection[str] = ()
) -> Table:
    table = as_table(X, source, wanted)
    values = check_array(
        table.values,
        accept_sparse=["csr", "csc"],
        ensure_all_finite=False,
        ensure_min_samples=min_rows,
    )
    return replace(table, values=values)


def _seed(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    return int(check_random_state(random_state).randint(2**31 - 1))


class _NetworkEstimator(BaseEstimator):
    """Remembers the columns seen in ``fit``, and finds them by name in other tables."""

    def _remember_columns(self, table: Table) -> None:
        self.n_features_in_ = table.n_columns
        if table.names is not None:
            self.feature_names_in_ = np.array(table.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _same_columns(self, X: Any, source: str) -> Table:
        names = list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None
        table = _numeric_table(X, source, min_rows=1, wanted=names or ())
        return require_finite(join_columns(table, names, self.n_features_in_, type(self).__name__))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class NGCS(SelectorMixin, _NetworkEstimator):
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
        return self._fit_table(_numeric_table(X), X, network, nuisance)

    def _fit_table(self, table: Table, X: Any, network: Any, nuisance: Any) -> Self:
        weights = align_network(network, X, table)
        settings = {name: getattr(self, name) for name in NGCS._get_param_names()}
        settings["random_state"] = _seed(self.random_state)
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


def _unfitted(selector: NGCS | None, random_state: Any) -> NGCS:
    return NGCS(random_state=random_state) if selector is None else clone(selector)


class NGClu(ClusterMixin, _NetworkEstimator):
    """Cluster subjects with and without a network, on the covariates that the network selects.

    Parameters
    ----------
    n_clusters : int, default=2
    selector : NGCS, optional
        By default ``NGCS()``. With ``NGCS(method="paper")`` this is the paper's NG-Clu.
    random_state : int, Generator, RandomState or None, default=0

    Attributes
    ----------
    labels_ : ndarray of int
        Study 1's rows, then Study 2's.
    selector_ : NGCS
        The fitted selector.

    Examples
    --------
    >>> from ngcs.example import simulate_example
    >>> data = simulate_example()
    >>> model = NGClu(3).fit(data.X_linked, network=data.network, X_unlinked=data.X_unlinked)
    >>> model.labels_.shape
    (750,)
    """

    def __init__(
        self, n_clusters: int = 2, *, selector: NGCS | None = None, random_state: Any = 0
    ) -> None:
        self.n_clusters = n_clusters
        self.selector = selector
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        network: Any = None,
        X_unlinked: Any = None,
        nuisance: Any = None,
    ) -> Self:
        """Select on Study 1 (X, network, nuisance), then label it and Study 2 (X_unlinked).

        The arguments are those of :meth:`NGCS.fit`. ``X_unlinked`` is joined by column name.
        """
        linked = _numeric_table(X)
        self._remember_columns(linked)
        unlinked = None if X_unlinked is None else self._same_columns(X_unlinked, "X_unlinked")
        network = align_network(network, X, linked)
        self.selector_ = _unfitted(self.selector, self.random_state)
        self.selector_._fit_table(linked, X, network, nuisance)
        self.labels_ = cluster_subjects(
            linked.values,
            network,
            self.selector_.selection_,
            self.n_clusters,
            X_unlinked=None if unlinked is None else unlinked.values,
            random_state=_seed(self.random_state),
        )
        return self


class NGReg(RegressorMixin, _NetworkEstimator):
    """Predict a response from the covariates that another study's network selects.

    Parameters
    ----------
    selector : NGCS, optional
        By default ``NGCS()``. With ``NGCS(method="paper")`` this is the paper's NG-Reg.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the default selector.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        In the order of X's columns; zero for those not selected.
    intercept_ : float
    selector_ : NGCS
        The fitted selector.

    Examples
    --------
    >>> from ngcs.example import simulate_example
    >>> data = simulate_example()
    >>> model = NGReg().fit(
    ...     data.X_unlinked, data.response, X_linked=data.X_linked, network=data.network
    ... )
    >>> model.predict(data.X_new).shape
    (20,)
    """

    def __init__(self, *, selector: NGCS | None = None, random_state: Any = 0) -> None:
        self.selector = selector
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, *, X_linked: Any = None, network: Any = None, nuisance: Any = None
    ) -> Self:
        """Select on Study 1 (X_linked, network, nuisance), then regress y on Study 2 (X).

        ``X_linked`` is joined by column name. Without it, the network belongs to the rows of X.
        """
        table = require_finite(_numeric_table(X))
        response = check_array(column_or_1d(y, warn=True), ensure_2d=False, input_name="y")
        check_consistent_length(table.values, response)
        self._remember_columns(table)
        linked = table if X_linked is None else self._same_columns(X_linked, "X_linked")
        self.selector_ = _unfitted(self.selector, self.random_state)
        self.selector_._fit_table(linked, X if X_linked is None else X_linked, network, nuisance)
        self.coef_, self.intercept_ = fit_response(
            table.values, response, linked.values, self.selector_.selection_
        )
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict the response of any rows; they need no network."""
        check_is_fitted(self, "coef_")
        used = np.flatnonzero(self.coef_)
        return self._same_columns(X, "X").values[:, used] @ self.coef_[used] + self.intercept_
