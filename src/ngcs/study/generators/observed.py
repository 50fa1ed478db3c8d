"""Real networks and covariates, with shuffled columns as decoys whose truth is known."""

import sys
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from ngcs.shuffle import shuffled_columns
from ngcs.study.data import Data
from ngcs.study.datasets import LINKED_SHARE, load_dataset

_MOST_TESTED = 2000


@cache
def dataset_by_name(name: str) -> Any:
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
        source.covariates,
        source.network,
        K,
        labels=source.labels,
        nuisance=source.nuisance,
        coordinates=source.coordinates,
    )
    return _with_decoys(rng, data, columns, decoys, unlinked)


def labelled(seed: int, dataset: str = "cora", n: int = 50) -> Data:
    """A public data set split into an unlabelled Study 1, n labelled rows and a test set.

    Study 1 is a random 70% of the nodes, with the edges among them. The labelled rows and the up
    to 2,000 test rows come from the rest, and have no edges.
    """
    source = dataset_by_name(dataset)
    X, network, rest = _study_1(dataset, seed)
    truth = source.labels if source.response is None else source.response
    training, test = rest[:n], rest[n:][-_MOST_TESTED:]
    return Data(
        X,
        network,
        K=None if source.labels is None else source.labels.max() + 1,
        X2=source.covariates[training],
        z=truth[training],
        X_test=source.covariates[test],
        target=truth[test],
    )


# A sweep over n gets the same Study 1, so each method learns from it once.
@lru_cache(maxsize=1)
def _study_1(dataset: str, seed: int) -> tuple[Any, Any, np.ndarray]:
    source = dataset_by_name(dataset)
    nodes = np.random.default_rng(seed).permutation(source.network.shape[0])
    linked, rest = np.split(nodes, [round(LINKED_SHARE * len(nodes))])
    return source.covariates[linked], source.network[linked][:, linked], rest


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
        network = study.adjacency()
    except InputError as error:
        sys.exit(f"{error.command_message}\nOptions of `ngcs select` go in the grid's `options`.")
    # Not every method takes categories, so each level gets a column.
    X, nuisance = study.linked.with_indicators(), None
    if study.nuisance is not None:
        levels = (codes[:, None] == np.unique(codes) for codes in study.nuisance.categories.T)
        nuisance = np.hstack([study.nuisance.numbers, *levels])
    return Data(X, network, nuisance=nuisance)


def _with_decoys(
    rng: np.random.Generator, data: Data, columns: int | None, decoys: int, unlinked: float
) -> Data:
    total, p = data.X.shape
    real = data.X[:, np.sort(rng.permutation(p)[:columns])]
    parts = [real, *(shuffled_columns(real, rng) for _ in range(decoys))]
    X = sparse.hstack(parts, format="csc") if sparse.issparse(real) else np.hstack(parts)
    # Mixed in at random, so that ties in a ranking favour neither kind.
    order = rng.permutation(X.shape[1])
    X, influential = X[:, order], order < real.shape[1]
    if not unlinked:
        return replace(data, X=X, X_test=X, influential=influential)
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
        coordinates=None if data.coordinates is None else data.coordinates[linked],
    )
