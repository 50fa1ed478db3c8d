"""Estimators for subjects who have no network: thin layers over `ngcs.transfer`."""

from typing import Any, Self

import numpy as np
from sklearn.base import (
    ClassifierMixin,
    ClusterMixin,
    RegressorMixin,
    TransformerMixin,
    clone,
)
from sklearn.utils import ClassifierTags, Tags, check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from ngcs._compute.arrays import require_finite
from ngcs.estimators.base import NetworkEstimator, as_response, as_seed
from ngcs.estimators.selector import NGCS
from ngcs.inputs.table import Table
from ngcs.transfer.explain import linear_coefficients
from ngcs.transfer.linked import LinkedStudy


class _TransferEstimator(NetworkEstimator):
    def __init__(self, *, selector: NGCS | None = None, random_state: Any = 0) -> None:
        self.selector = selector
        self.random_state = random_state

    def _link(self, X: Any, network: Any, like: Any = None, **inputs: Any) -> LinkedStudy:
        """Read Study 1, and run the selector on it."""
        study = self._read_study(X, network, like, **inputs)
        selector = NGCS(random_state=self.random_state) if self.selector is None else self.selector
        self.selector_ = clone(selector)._fit_study(study)
        table, selection = study.linked, self.selector_.selection_
        return LinkedStudy(table.values, study.weights, selection, study.nuisance, table.n_levels)

    def _link_labelled(
        self, X: Any, y: np.ndarray, X_linked: Any, network: Any, **inputs: Any
    ) -> tuple[LinkedStudy, Any]:
        """Study 1, and the values of the labelled rows."""
        if X_linked is None:
            linked = self._link(X, network, **inputs)
            labelled = linked.X
        else:
            linked = self._link(X_linked, network, X, **inputs)
            labelled = _finite(self._read_rows(X))
        check_consistent_length(labelled, y)
        return linked, labelled

    def _rows(self, X: Any) -> Any:
        check_is_fitted(self)
        return _finite(self._read_rows(X))


def _finite(table: Table) -> Any:
    with table.naming_cells():
        require_finite(table.values, allow_nan=True)
    return table.values


class NGEmbedding(TransformerMixin, _TransferEstimator):
    """Features that a network teaches, for any subject and any scikit-learn model.

    A model trained on the features of Study 1's rows carries over to new ones: where a row's own
    edges would flatter its features, their part is taken off.

    Parameters
    ----------
    selector : NGCS, optional
        By default ``NGCS()``. Its p-values weigh the columns.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the default selector.

    Attributes
    ----------
    selector_ : NGCS
        The fitted selector.

    Examples
    --------
    >>> from ngcs.example import simulate_example
    >>> data = simulate_example()
    >>> embedding = NGEmbedding().fit(data.X_linked, network=data.network)
    >>> len(embedding.transform(data.X_new))
    20
    """

    def fit(self, X: Any, y: Any = None, *, network: Any = None, **inputs: Any) -> Self:
        """Learn from Study 1. The arguments are those of :meth:`NGCS.fit`."""
        self.embedding_ = self._link(X, network, **inputs).embedding
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The features of any rows; they need no network."""
        rows = self._rows(X)
        return self.embedding_.features(rows)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Each feature's view and its number there, such as ``far_3``."""
        check_is_fitted(self)
        views = zip(self.embedding_.names, self.embedding_.widths, strict=True)
        return np.array([f"{name}_{k}" for name, width in views for k in range(width)], object)


class NGClu(ClusterMixin, _TransferEstimator):
    """Cluster subjects with and without a network.

    Parameters
    ----------
    n_clusters : int or "auto", default=2
        "auto" chooses from 1 to 20.
    selector : NGCS, optional
        By default ``NGCS()``. With ``NGCS(method="paper")`` this is the paper's NG-Clu.
    random_state : int, Generator, RandomState or None, default=0

    Attributes
    ----------
    labels_ : ndarray of int
        Study 1's rows, then Study 2's, numbered from the largest cluster. Those of Study 1 use
        their edges too, so they can differ from what ``predict`` says of the same rows.
    n_clusters_ : int
    selector_ : NGCS
        The fitted selector.

    Examples
    --------
    >>> from ngcs.example import simulate_example
    >>> data = simulate_example()
    >>> model = NGClu("auto").fit(data.X_linked, network=data.network, X_unlinked=data.X_unlinked)
    >>> model.n_clusters_, model.labels_.shape, model.predict(data.X_new).shape
    (3, (750,), (20,))
    """

    def __init__(
        self, n_clusters: int | str = 2, *, selector: NGCS | None = None, random_state: Any = 0
    ) -> None:
        super().__init__(selector=selector, random_state=random_state)
        self.n_clusters = n_clusters

    def fit(
        self, X: Any, y: Any = None, *, network: Any = None, X_unlinked: Any = None, **inputs: Any
    ) -> Self:
        """Learn from Study 1 (X, network, nuisance), then label it and Study 2 (X_unlinked).

        The arguments are those of :meth:`NGCS.fit`. ``X_unlinked`` is joined by column name.
        """
        linked = self._link(X, network, **inputs)
        if X_unlinked is not None:
            X_unlinked = _finite(self._read_rows(X_unlinked, "X_unlinked"))
        self.labels_, _, self.model_ = linked.clusters(
            self.n_clusters, X_unlinked, as_seed(self.random_state)
        )
        self.n_clusters_ = len(self.model_.offset)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest cluster of any rows, from their covariates alone."""
        return self.predict_proba(X).argmax(axis=1)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's probability of each cluster under the fitted mixture."""
        rows = self._rows(X)
        return self.model_.probabilities(rows)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # scikit-learn reads these of whatever has predict_proba; the default is two clusters.
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


class NGReg(RegressorMixin, _TransferEstimator):
    """Predict a response with the help of another study's network.

    The labels decide how far the network is trusted.

    Parameters
    ----------
    selector : NGCS, optional
        By default ``NGCS()``. With ``NGCS(method="paper")`` this is the paper's NG-Reg.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the default selector.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        In the order of X's columns; NaN for a categorical one. For words, counts or skewed amounts
        the model is not linear, and this is the closest linear one.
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
    >>> mean, sd = model.predict(data.X_new, return_std=True)
    >>> mean.shape
    (20,)
    """

    def fit(
        self, X: Any, y: Any, *, X_linked: Any = None, network: Any = None, **inputs: Any
    ) -> Self:
        """Learn from Study 1 (X_linked, network, nuisance), then regress y on Study 2 (X).

        ``X_linked`` is joined by column name. Without it, the network belongs to the rows of X.
        The other arguments are those of :meth:`NGCS.fit`.
        """
        response = check_array(as_response(y), ensure_2d=False, input_name="y")
        linked, labelled = self._link_labelled(X, response, X_linked, network, **inputs)
        self.model_ = linked.regression(labelled, response)
        self.coef_, self.intercept_ = linear_coefficients(self.model_, linked.X)
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Predict any rows; with ``return_std``, also the standard deviation of a new response."""
        rows = self._rows(X)
        mean = self.model_.scores(rows)[:, 0]
        return (mean, self.model_.standard_deviations(rows)) if return_std else mean


class NGClassifier(ClassifierMixin, _TransferEstimator):
    """Classify subjects with the help of another study's network, with calibrated probabilities.

    The labels decide how far the network is trusted.

    Parameters
    ----------
    selector : NGCS, optional
        By default ``NGCS()``. Its p-values weigh the columns.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the default selector.

    Attributes
    ----------
    classes_ : ndarray
        In the order of ``predict_proba``'s columns.
    selector_ : NGCS
        The fitted selector.

    Examples
    --------
    >>> from ngcs.example import simulate_example
    >>> data = simulate_example()
    >>> labels = np.where(data.response > 1, "high", "low")
    >>> model = NGClassifier().fit(
    ...     data.X_unlinked, labels, X_linked=data.X_linked, network=data.network
    ... )
    >>> model.classes_.tolist(), model.predict_proba(data.X_new).shape
    (['high', 'low'], (20, 2))
    """

    def fit(
        self, X: Any, y: Any, *, X_linked: Any = None, network: Any = None, **inputs: Any
    ) -> Self:
        """As :meth:`NGReg.fit`, for classes named by numbers or text."""
        labels = as_response(y, labels=True)
        if labels.dtype == object:
            if missing := [row for row, label in enumerate(labels) if label is None]:
                raise ValueError(
                    f"y is missing (NaN) in row {missing[0]} (counting from 0). Pass only the "
                    "labelled rows as X, and the network's rows as X_linked."
                )
            if not any(isinstance(label, str) for label in labels):
                labels = np.array(labels.tolist())
            elif not all(isinstance(label, str) for label in labels):
                raise ValueError("y mixes text and numbers; name the classes by one or the other.")
        check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        linked, labelled = self._link_labelled(X, codes, X_linked, network, **inputs)
        self.model_, self.classes_ = linked.classifier(labelled, codes), classes
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class of any rows; they need no network."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's probability of each of ``classes_``."""
        rows = self._rows(X)
        return self.model_.probabilities(rows)
