"""Estimators for subjects who have no network."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin, RegressorMixin, clone
from sklearn.utils import check_array
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from ngcs.estimators.base import NetworkEstimator, as_response, as_seed
from ngcs.estimators.selector import NGCS
from ngcs.inputs.encoding import Encoder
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
        study = self._read_study(X, network, nuisance=nuisance)
        unlinked = None if X_unlinked is None else self._read_rows(X_unlinked, "X_unlinked")
        self.selector_ = _unfitted(self.selector, self.random_state)._fit_study(study)
        encoder, selection = Encoder.fit(study.linked), self.selector_.selection_
        self.labels_ = cluster_subjects(
            encoder.transform(study.linked),
            study.weights,
            replace(selection, support=selection.support[encoder.origin]),
            self.n_clusters,
            X_unlinked=None if unlinked is None else encoder.transform(unlinked),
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
        linked, like = (X, None) if X_linked is None else (X_linked, X)
        study = self._read_study(linked, network, like, nuisance=nuisance)
        table = study.linked if like is None else self._read_rows(X)
        response = check_array(as_response(y), ensure_2d=False, input_name="y")
        check_consistent_length(table.values, response)
        self.selector_ = _unfitted(self.selector, self.random_state)._fit_study(study)
        encoder, selection = Encoder.fit(study.linked), self.selector_.selection_
        self._encoder = encoder
        self.coef_, self.intercept_ = fit_response(
            encoder.transform(table),
            response,
            encoder.transform(study.linked),
            replace(selection, support=selection.support[encoder.origin]),
        )
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict the response of any rows; they need no network."""
        check_is_fitted(self, "coef_")
        used = np.flatnonzero(self.coef_)
        return (
            self._encoder.transform(self._read_rows(X))[:, used] @ self.coef_[used]
            + self.intercept_
        )
