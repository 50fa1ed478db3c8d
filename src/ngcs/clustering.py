"""NG-Clu: cluster subjects, with or without a network, on the selected covariates."""

from typing import Any

import numpy as np

from ngcs.covariates import as_covariates, dense_columns
from ngcs.selection import Selection


def spectral_kmeans(X: np.ndarray, n_clusters: int, rank: int, random_state: Any = 0) -> np.ndarray:
    """k-means on UΛ of the rank-`rank` singular value decomposition of `X`."""
    from sklearn.cluster import KMeans

    from ngcs.components import leading_axes

    scores = X @ leading_axes(X, rank)[1]
    return KMeans(n_clusters, n_init=10, random_state=random_state).fit_predict(scores)


def cluster_subjects(
    X_linked: Any,
    network: Any,
    selection: Selection,
    n_clusters: int,
    *,
    X_unlinked: Any = None,
    random_state: Any = 0,
) -> np.ndarray:
    """Labels of Study 1's rows, then Study 2's."""
    studies = [X_linked] if X_unlinked is None else [X_linked, X_unlinked]
    X = np.vstack([dense_columns(as_covariates(study), selection.support) for study in studies])
    return spectral_kmeans(X, n_clusters, selection.n_components, random_state)
