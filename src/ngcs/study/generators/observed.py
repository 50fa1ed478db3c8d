"""Real networks and covariates, with shuffled columns as decoys whose truth is known."""

import sys
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse

from ngcs.study.data import Data


@cache
def dataset_by_name(name: str) -> Any:
    from ngcs.study.datasets import load_dataset

    return load_dataset(name)


def dataset(
    rng: np.random.Generator,
    dataset: str = "cora",
    K: int = 10,
    columns: int | None = None,
    decoys: int = 1,
    unlinked: float = 0,
) -> Data:
    """A public data set. Its own columns count as influential, and their shuffled copies do not."""
    source = dataset_by_name(dataset)
    data = Data(
        source.covariates, source.network, K, labels=source.labels, nuisance=source.nuisance
    )
    return _with_decoys(rng, data, columns, decoys, unlinked)


def files(
    rng: np.random.Generator,
    network: str,
    covariates: str,
    options: str = "",
    K: int = 10,
    columns: int | None = None,
    decoys: int = 1,
) -> Data:
    """Your own network and covariates, in any format `ngcs select` reads, with decoys added."""
    data = replace(_read(network, covariates, options), K=K)
    return _with_decoys(rng, data, columns, decoys, unlinked=0)


@cache
def _read(network: str, covariates: str, options: str) -> Data:
    from ngcs.inputs import InputError
    from ngcs.io.options import parse_options
    from ngcs.io.reader import read_study

    try:
        study = read_study(covariates, network, **parse_options(options))
        return Data(study.linked.values, study.adjacency(), nuisance=study.nuisance)
    except InputError as error:
        sys.exit(f"{error.command_message}\nOptions of `ngcs select` go in the grid's `options`.")


def _with_decoys(
    rng: np.random.Generator, data: Data, columns: int | None, decoys: int, unlinked: float
) -> Data:
    total, p = data.X.shape
    real = data.X[:, np.sort(rng.permutation(p)[:columns])]
    parts = [real, *(_shuffled(rng, real) for _ in range(decoys))]
    X = sparse.hstack(parts, format="csc") if sparse.issparse(real) else np.hstack(parts)
    # Mixed in at random, so that ties in a ranking favour neither kind.
    order = rng.permutation(X.shape[1])
    X, influential = X[:, order], order < real.shape[1]
    if not unlinked:
        return Data(
            X, data.network, data.K, influential, labels=data.labels, nuisance=data.nuisance
        )
    rows = rng.permutation(total)
    linked, rest = np.split(rows, [total - round(unlinked * total)])
    return Data(
        X[linked],
        data.network[linked][:, linked],
        data.K,
        influential,
        X2=X[rest],
        labels=None if data.labels is None else data.labels[rows],
        nuisance=None if data.nuisance is None else data.nuisance[linked],
    )


def _shuffled(rng: np.random.Generator, X: Any) -> Any:
    """Each column with its rows in an order of its own."""
    if not sparse.issparse(X):
        return rng.permuted(X, axis=0)
    X = sparse.csc_array(X)
    rows = [rng.choice(X.shape[0], count, replace=False) for count in np.diff(X.indptr)]
    shuffled = sparse.csc_array((X.data.copy(), np.concatenate(rows), X.indptr), shape=X.shape)
    shuffled.sort_indices()
    return shuffled
