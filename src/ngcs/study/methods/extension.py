"""The library's default selector, and variations on what follows it."""

from typing import Any

import numpy as np

from ngcs.selection import Selection, select_covariates
from ngcs.study.arrays import mean_filled
from ngcs.study.data import Data, Result
from ngcs.study.methods import learned
from ngcs.study.sharing import shared


def ngcs(
    data: Data,
    seed: int,
    fdr: float = 0.05,
    n_components: int | None = None,
    adjust: bool = False,
    without: str = "",
    totals: bool = True,
    impute: bool = False,
) -> Result:
    """`select_covariates` with its defaults, then the library's own clustering or regression."""
    nuisance = data.nuisance if adjust else None
    X = mean_filled(data.X) if impute else data.X
    selection = _select(X, data.network, nuisance, totals, fdr, n_components, without, seed)
    return Result(selection.support, np.fmin(selection.log_pvalues, 0), selection=selection)


def ngcs_auto(data: Data, seed: int) -> Result:
    """The library's clustering with `n_clusters="auto"`."""
    return Result(labels=learned.clusters(data, ngcs(data, seed).selection, "auto", seed))


def ngcs_no_network(data: Data, seed: int, task: str) -> Result:
    """The library's prediction with all that the network taught its embedding left out."""
    embedding = learned.embedding_of(data, ngcs(data, seed).selection).without_network()
    predict = learned.regression if task == "regression" else learned.classification
    return predict(data, embedding)


@shared
def _select(
    X: Any,
    network: Any,
    nuisance: Any,
    totals: bool,
    fdr: float,
    n_components: int | None,
    without: str,
    seed: int,
) -> Selection:
    return select_covariates(
        X,
        network,
        nuisance=nuisance,
        totals="auto" if totals else None,
        fdr=fdr,
        n_components=n_components,
        without=without.split(),
        random_state=seed,
    )
