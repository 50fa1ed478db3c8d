"""Clustering against PyAGC, and the estimators that predict."""

import sys
from functools import partial

import measure
import numpy as np
from measure import THREADS, ratio, sized, table, timed
from scipy import optimize, sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from studies import communities, dense_columns

from ngcs import NGClassifier, NGClu, NGReg
from ngcs.networks.adjacency import as_adjacency
from ngcs.study.datasets import DATASETS, DatasetUnavailable, load_dataset


def clustering(rng):
    """Seconds, and accuracy on all nodes, of which a fifth have no edges; K is given.

    PyAGC is the most accurate, with hindsight, of S2CAG and MS2CAG on raw or tf-idf columns, with
    logistic regression for the nodes without edges. Its time is that of this one run.
    """
    names = [name for name, source in DATASETS.items() if source.outcome == "labels"]
    rows = []
    for name in ["cora"] if measure.QUICK else names:
        try:
            rows.append(_race(name, load_dataset(name), rng, warm_up=not rows))
        except DatasetUnavailable as error:
            print(error, file=sys.stderr)
    total = {key: sum(row[key] for row in rows) for key in ("ngcs", "PyAGC")}
    means = {key: np.mean([row[key] for row in rows]) for key in ("Accuracy", "PyAGC's")}
    rows.append(dict.fromkeys(rows[0]) | {"Data": "all"} | total | means)
    table(row | {"Ratio": ratio(row["PyAGC"] / row["ngcs"])} for row in rows)


def _race(name, data, rng, warm_up):
    order = rng.permutation(len(data.labels))
    X, labels, n = sparse.csr_array(data.covariates)[order], data.labels[order], len(order) * 4 // 5
    network, k = as_adjacency(data.network)[order[:n]][:, order[:n]], int(labels.max()) + 1
    fit = partial(NGClu(n_clusters=k).fit, X[:n], network=network, X_unlinked=X[n:])
    if warm_up:
        fit(), _pyagc("S2CAG", X, network, k)
    ours, model = timed(fit)
    runs = []
    for weighting, columns in (("raw", X), ("tf-idf", TfidfTransformer().fit_transform(X))):
        for method in ("S2CAG", "MS2CAG"):
            seconds, found = timed(_pyagc, method, columns, network, k)
            runs.append((_accuracy(found, labels), seconds, f"{method}, {weighting}"))
    accuracy, theirs, best = max(runs)
    scores = {"Accuracy": _accuracy(model.labels_, labels), "PyAGC's": accuracy, "Its model": best}
    return {"Data": name, "ngcs": ours, "PyAGC": theirs} | scores


def _pyagc(method, X, network, k):
    import torch
    from pyagc.models import s2cag

    torch.set_num_threads(THREADS)
    torch.manual_seed(0)
    n = network.shape[0]
    features = torch.from_numpy(X[:n].astype(np.float32).toarray())
    edges = torch.from_numpy(np.array(network.nonzero(), np.int64))
    labels = s2cag.snem_rounding(getattr(s2cag, method)(k).embed(features, edges), k).numpy()
    if np.ptp(labels) == 0:
        return np.resize(labels, X.shape[0])
    return np.r_[labels, LogisticRegression().fit(X[:n], labels).predict(X[n:])]


def _accuracy(found, labels):
    counts = sparse.coo_array((np.ones(len(labels)), (found, labels))).toarray()
    return counts[optimize.linear_sum_assignment(-counts)].sum() / len(labels)


def prediction(rng):
    """Seconds to fit, selection included, on N linked and n labelled subjects."""

    def row(N, n, p):
        network, labels = communities(N, rng)
        labels = np.r_[labels, rng.integers(3, size=n)]
        X, X2 = np.split(dense_columns(labels, p, rng, strength=0.4 * N**0.5), [N])
        targets = {NGReg: labels[N:] + rng.normal(0, 0.5, n), NGClassifier: labels[N:]}
        return {"N, n, p": f"{N:,}, {n:,}, {p:,}"} | {
            model.__name__: timed(model().fit, X2, y, X_linked=X, network=network)[0]
            for model, y in targets.items()
        }

    row(300, 50, 50)  # compiles
    sizes = (1000, 200, 1200), (1000, sized(1000), 1600), (sized(20_000), 500, 2000)
    table(row(*size) for size in sizes)
