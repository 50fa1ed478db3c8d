"""The selectors against scanpy and SciPy, at scale, and the estimators built on them."""

import sys
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
from measure import agree, ratio, table, timed, traced
from scipy import sparse, stats
from scipy.sparse.linalg import eigsh
from sklearn.preprocessing import scale
from studies import PLANTED, communities, dense_columns, n_bytes, sparse_columns

from ngcs import NGCS, NGClu, NGReg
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
        for degree in (50, 100):
            network, labels = communities(20_000, rng, degree)
            yield f"counts, degree {degree}", sparse_columns(labels, 3000, 40, rng), network
        for n, p in ((1000, 1200), (20_000, 5000)):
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
        target = 1 if not is_sparse else 2 if peer >= 5 else None
        return {
            "Data": f"{name}, {X.shape[0]:,} x {X.shape[1]:,}",
            "ngcs": ours,
            "scanpy": peer,
            "vs scores": ratio(peer / ours, target),
            "vs 1,000 permutations (1,001 x scores)": ratio(1001 * peer / ours, 200),
        }

    _warm_up(rng)
    table(race(*case) for case in cases())


def paper(rng):
    """Seconds for the paper's method, 100,000 x 1,000, K = 10, and for eigsh, scale and NumPy."""
    _warm_up(rng)
    network, labels = communities(100_000, rng, k=10)
    X = dense_columns(labels, 1000, rng, strength=6)

    def plain(k):
        seconds, (_, vectors) = timed(eigsh, network, k, patience=0)
        return seconds, stats.chi2.sf(np.sum((vectors.T @ scale(X)) ** 2, axis=0), k)

    def race(k, target):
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
            "Ratio": ratio(peer / ours, target),
            "Power at 0.05, ours and theirs": "{:.2f}, {:.2f}".format(*power),
            "Size": "{:.3f}, {:.3f}".format(*size),
        }

    table(race(k, target) for k, target in ((10, 2), (15, 4)))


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
    times = {"ngcs": ours, "One pass": one_pass, "Passes (at most 1.5)": ours / one_pass}
    table([times | {"Private GB (under 1)": peak / 1e9}])


def million(rng):
    """N = 1,000,000, 10 million edges, and a sparse X of 20,000 columns and 50 million entries."""
    _warm_up(rng)
    network, labels = communities(1_000_000, rng)
    X = sparse_columns(labels, 20_000, 50, rng)

    def run(method, limit):
        seconds, peak, selector = traced(_fit, X, network, **METHODS[method])
        _found(selector, f"a million nodes, {method}")
        times = {"Method": method, "Seconds": seconds, "Limit": limit}
        return times | {"Peak memory / inputs, with them (under 3)": 1 + peak / n_bytes(X, network)}

    table(run(*case) for case in (("paper", 20), ("default", 180)))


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


def downstream(rng):
    """Seconds for each estimator, selection included; Study 2 has N / 4 rows."""
    _warm_up(rng)

    def row(n, p, method):
        network, labels = communities(n, rng)
        labels = np.r_[labels, rng.integers(3, size=n // 4)]
        X, X2 = np.split(dense_columns(labels, p, rng, strength=0.4 * n**0.5), [n])
        z = labels[n:] + rng.normal(0, 0.5, len(X2))
        nuisance = np.c_[rng.normal(size=(n, 2)), np.eye(4)[rng.integers(4, size=n)]]
        selector = NGCS(**METHODS[method])
        work = {
            "NGCS": partial(selector.fit, X),
            "6 nuisance columns": partial(selector.fit, X, nuisance=nuisance),
            "NG-Clu": partial(NGClu(n_clusters=3, selector=selector).fit, X, X_unlinked=X2),
            "NG-Reg": partial(NGReg(selector=selector).fit, X2, z, X_linked=X),
        }
        cells = {"N x p": f"{n:,} x {p:,}", "Method": method} | dict.fromkeys(work)
        if method == "paper":
            del work["6 nuisance columns"]
        return cells | {name: timed(fit, network=network)[0] for name, fit in work.items()}

    row(300, 50, "default")  # compiles
    table(row(*size, method) for size in ((1000, 1200), (20_000, 2000)) for method in METHODS)
