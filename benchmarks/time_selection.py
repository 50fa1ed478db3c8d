"""The selectors against scanpy and SciPy, and at scale."""

import sys
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measure import agree, ratio, sized, table, timed, traced
from scipy import sparse, stats
from scipy.sparse.linalg import eigsh
from sklearn.preprocessing import scale
from studies import PLANTED, communities, dense_columns, n_bytes, sparse_columns, tissue

from ngcs import NGCS, NGClassifier
from ngcs.networks.adjacency import as_adjacency
from ngcs.study.datasets import DatasetUnavailable, load_dataset
from ngcs.study.methods.autocorrelation import morans_i

METHODS = {"default": {}, "paper": {"method": "paper", "n_components": 3}}


def _fit(X, network, nuisance=None, **settings):
    return NGCS(**settings).fit(X, network=network, nuisance=nuisance)


def _warm_up(rng):
    network, labels = communities(3000, rng)
    for X in (dense_columns(labels, 100, rng), sparse_columns(labels, 200, 10, rng)):
        for settings in METHODS.values():
            _fit(X, network, **settings)


def _found(selector, what):
    count = selector.get_support()[:PLANTED].sum()
    agree(count >= 0.8 * PLANTED, f"{what}: {count} of {PLANTED} planted columns kept")


def moran(rng):
    """Seconds for the default fit, p-values included, and for scanpy's Moran's I scores alone."""
    from scanpy.metrics import morans_i as scanpy_scores

    def cases():
        for name in ("cora", "chameleon", "facebook_pages"):
            try:
                data = load_dataset(name)
            except DatasetUnavailable as error:
                print(error, file=sys.stderr)
            else:
                yield name, sparse.csr_array(data.covariates), as_adjacency(data.network)
        for degree in (20, 50):
            network, labels = communities(sized(20_000), rng, degree)
            yield f"counts, degree {degree}", sparse_columns(labels, 3000, 40, rng), network
        for n, p in ((1000, 1200), (sized(20_000), 2000)):
            network, labels = communities(n, rng)
            for name in ("Gaussian", "skewed"):
                X = dense_columns(labels, p, rng, n**0.4, skewed=name == "skewed")
                yield f"dense {name}", X, network

    def race(name, X, network):
        graph, is_sparse = sparse.csr_matrix(network), sparse.issparse(X)
        rows = sparse.csr_matrix(X.T, dtype=float) if is_sparse else np.ascontiguousarray(X.T)
        scanpy_scores(graph, rows[:5]), _fit(X[:, :50], network)  # both compile
        peer, scores = timed(scanpy_scores, graph, rows)
        ours, selector = timed(_fit, X, network, patience=3)
        same = np.allclose(scores[:200], morans_i(X[:, :200], network)[0], equal_nan=True)
        kept = selector.get_support()[np.argsort(-scores)[:10]].sum()
        agree(same and kept >= 8, f"{name}: same Moran's I {same}, {kept} of its top 10 kept")
        return {
            "Data": f"{name}, {X.shape[0]:,} x {X.shape[1]:,}",
            "ngcs": ours,
            "scanpy": peer,
            "Ratio": ratio(peer / ours),
        }

    _warm_up(rng)
    table(race(*case) for case in cases())


def paper(rng):
    """Seconds for the paper's method, 100,000 x 1,000, K = 10, and for eigsh, scale and NumPy."""
    _warm_up(rng)
    network, labels = communities(sized(100_000), rng, k=10)
    X = dense_columns(labels, 1000, rng, strength=6)

    def plain(k):
        seconds, (_, vectors) = timed(eigsh, network, k, patience=0)
        return seconds, stats.chi2.sf(np.sum((vectors.T @ scale(X)) ** 2, axis=0), k)

    def race(k):
        peer, (eigsh_alone, theirs) = timed(plain, k)
        ours, selector = timed(_fit, X, network, method="paper", n_components=k, patience=3)
        small = np.array([selector.pvalues_, theirs]) <= 0.05
        power, size = small[:, :PLANTED].mean(axis=1), small[:, PLANTED:].mean(axis=1)
        agree(np.ptp(power) <= 0.15 and np.ptp(size) <= 0.03, f"K̂ = {k}: {power=}, {size=}")
        return {
            "K̂": k,
            "ngcs": ours,
            "Peer": peer,
            "Its eigsh": eigsh_alone,
            "Ratio": ratio(peer / ours),
            "Power at 0.05, ours and theirs": "{:.2f}, {:.2f}".format(*power),
            "Size": "{:.3f}, {:.3f}".format(*size),
        }

    table(race(k) for k in (10, 15))


def memmap(rng):
    """Seconds for the paper's method on a 4 GB memory-mapped X, once cached, and for X.sum()."""
    _warm_up(rng)
    network, labels = communities(50_000, rng)
    with TemporaryDirectory() as folder:
        X = np.lib.format.open_memmap(f"{folder}/X.npy", "w+", float, (50_000, 10_000))
        for start in range(0, len(X), 5000):
            X[start : start + 5000] = rng.standard_normal((5000, 10_000), np.float32)
        X[:, :PLANTED] = dense_columns(labels, PLANTED, rng)
        X.flush()
        reopen = partial(np.load, f"{folder}/X.npy", mmap_mode="r")
        one_pass = timed(lambda: reopen().sum(), patience=5)[0]
        ours, selector = timed(lambda: _fit(reopen(), network, **METHODS["paper"]), patience=5)
        peak = traced(_fit, reopen(), network, **METHODS["paper"])[1]
    _found(selector, "memory map")
    times = {"ngcs": ours, "One pass": one_pass, "Passes": ours / one_pass}
    table([times | {"Private GB": peak / 1e9}])


def million(rng):
    """Seconds at N = 1,000,000, on a sparse X of 20,000 columns and 50 million entries."""
    _warm_up(rng)
    n = sized(1_000_000)

    def runs():
        network, labels = communities(n, rng)
        X = sparse_columns(labels, 20_000, 50, rng)
        for method, settings in METHODS.items():
            yield select(f"Communities, degree 20: {method}", X, network, **settings)
        _, network, labels = tissue(n, rng)
        X = sparse_columns(labels, 20_000, 50, rng)
        yield select("6 nearest neighbours: default", X, network)
        fit = partial(NGClassifier().fit, X[:500], labels[:500], X_linked=X, network=network)
        seconds, peak, model = traced(fit)
        accuracy = model.score(X[500:2500], labels[500:2500])
        agree(accuracy > 0.6, f"a million nodes: accuracy {accuracy:.2f}")
        yield row("6 nearest neighbours: NGClassifier", seconds, peak / n_bytes(X, network))

    def select(name, X, network, **settings):
        seconds, peak, selector = traced(_fit, X, network, **settings)
        _found(selector, name)
        return row(name, seconds, peak / n_bytes(X, network))

    def row(name, seconds, memory):
        return {"Work": name, "Seconds": seconds, "Peak memory / inputs, with them": 1 + memory}

    table(runs())


def nuisance(rng):
    """Seconds for the default fit, plain and with two numbers and a factor as nuisance."""

    def row(kind, n, p, levels):
        network, labels = communities(n, rng)
        X = (
            sparse_columns(labels, p, 40, rng)
            if kind == "sparse"
            else dense_columns(labels, p, rng)
        )
        if kind == "gaps":
            X[rng.random(X.shape) < 0.1] = np.nan
        Z = pd.DataFrame(rng.normal(size=(n, 2)), columns=["age", "dose"])
        Z["batch"] = pd.Categorical(rng.integers(levels, size=n))
        plain, adjusted = (timed(_fit, X, network, given)[0] for given in (None, Z))
        cells = {"X": f"{kind}, {n:,} x {p:,}", "Levels": levels, "Plain": plain}
        return cells | {"With nuisance": adjusted, "Plain fits": adjusted / plain}

    row("dense", 500, 100, 4), row("sparse", 3000, 2000, 4)  # compiles
    n = sized(20_000)
    cases = [("dense", 1000, 1200, 4), ("dense", n, 2000, 4), ("gaps", n, 100, 4)]
    table(row(*case) for case in cases + [("sparse", n, 3000, levels) for levels in (4, 200)])


def scaling(rng):
    """Growth of time and of peak memory from N = 5,000, p = 1,000 and mean degree 10."""
    _warm_up(rng)

    def cost(kind, settings, n=5000, p=1000, degree=10):
        network, labels = communities(n, rng, degree)
        X = dense_columns(labels, p, rng) if kind == "dense" else None
        X = sparse_columns(labels, p, p // 50, rng) if X is None else X
        peak = traced(_fit, X, network, **settings)[1]
        return np.array([timed(_fit, X, network, patience=0.5, **settings)[0], peak / 1e6])

    def row(kind, method):
        base = cost(kind, METHODS[method])
        cells = {"X": kind, "Method": method, "Seconds": base[0], "Peak MB": base[1]}
        for name, size in (("N", {"n": 50_000}), ("p", {"p": 10_000}), ("edges", {"degree": 100})):
            growth = cost(kind, METHODS[method], **size) / base
            cells[f"10x {name}: time, memory"] = ", ".join(map(ratio, growth))
        return cells

    table(row(kind, method) for kind in ("dense", "sparse") for method in METHODS)
