"""Estimators for subjects who have no network."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin, RegressorMixin, clone
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from ngcs.estimators.base import NetworkEstimator, as_seed, numeric_table
from ngcs.estimators.selector import NGCS
from ngcs.inputs.objects import align_network
from ngcs.inputs.table import require_finite
from ngcs.transfer.clustering import cluster_subjects
from ngcs.transfer.regression import fit_response


def _unfitted(selector: NGCS | None, random_state: Any) -> NGCS:
    return NGCS(random_state=random_state) if selector is None else clone(selector)


class NGClu(ClusterMixin, NetworkEstimator):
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
        linked = numeric_table(X)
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
            random_state=as_seed(self.random_state),
        )
        return self


class NGReg(RegressorMixin, NetworkEstimator):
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
        table = require_finite(numeric_table(X))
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
