"""Selectors made for counts on a map."""

import contextlib
import io
from typing import Any

import numpy as np
from scipy import sparse, special

from ngcs.study.arrays import column_moments, dense
from ngcs.study.data import Data, Result
from ngcs.study.methods.paper import from_pvalues

_SCALE_QUANTILES = (0.2, 0.4, 0.6, 0.8, 1)


def sparkx(data: Data, threshold: str = "bh", per_total: bool = False) -> Result:
    """SPARK-X (Zhu, Sun and Zhou, 2021), on the counts or on their shares of each row's total.

    Each column is projected on the coordinates and on five Gaussian and five cosine transforms of
    them. The eleven χ² p-values are joined by the Cauchy combination.
    """
    X, places = data.X, _coordinates(data, "SPARK-X")
    if per_total:
        X = sparse.diags_array(1 / np.maximum(X.sum(axis=1), 1)) @ X
    places = places - places.mean(axis=0)
    scales = np.quantile(np.abs(places), _SCALE_QUANTILES, axis=0)
    views = [places, *(np.exp(-0.5 * (places / scale) ** 2) for scale in scales)]
    views += [np.cos(2 * np.pi * places / scale) for scale in scales]
    variance = column_moments(X)[1]
    pvalues = []
    for view in views:
        basis = np.linalg.qr(view - view.mean(axis=0))[0]
        pvalues.append(special.chdtrc(view.shape[1], ((X.T @ basis) ** 2).sum(axis=1) / variance))
    # tan(π (1/2 - p)) is 1 / tan(π p), which stays accurate for small p.
    cauchy = np.mean(1 / np.tan(np.pi * np.clip(pvalues, 1e-300, 1 - 1e-15)), axis=0)
    return from_pvalues(np.log(np.arctan2(1, cauchy) / np.pi), threshold)


def hotspot(data: Data, threshold: str = "bh", neighbours: int = 30) -> Result:
    """The Hotspot package (DeTomaso and Yosef, 2021) with its depth-adjusted model of counts."""
    from anndata import AnnData
    from hotspot import Hotspot

    X = dense(data.X)
    testable = np.ptp(X, axis=0) > 0
    tissue = AnnData(X[:, testable], obsm={"places": _coordinates(data, "Hotspot")})
    test = Hotspot(tissue, model="danb", latent_obsm_key="places")
    test.create_knn_graph(weighted_graph=False, n_neighbors=neighbours, approx_neighbors=False)
    with contextlib.redirect_stderr(io.StringIO()):  # Its progress bar cannot be turned off.
        z = test.compute_autocorrelations(jobs=1).loc[tissue.var_names, "Z"].to_numpy()
    log_pvalues = np.full(len(testable), np.nan)
    log_pvalues[testable] = special.log_ndtr(-z)
    return from_pvalues(log_pvalues, threshold)


def _coordinates(data: Data, method: str) -> Any:
    if data.coordinates is None:
        raise ValueError(f"{method} needs a map, and this generator gives no `coordinates`.")
    return data.coordinates
