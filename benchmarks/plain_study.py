"""One replicate of the paper's experiments, less the penalised fits, as an analyst would script it.

It uses no ngcs code. Within a sweep it reuses the network, its eigenvectors and the noise. Each
experiment takes a grid in the form of the study's config and yields, for each grid point, the
value of one metric for NGCS, by which the two implementations are compared.
"""

from itertools import product

import numpy as np
from scipy import optimize, sparse, stats
from scipy.sparse.linalg import eigsh
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale
from sklearn.utils.extmath import randomized_svd


def network(rng, model="dcsbm", N=1000, n=0, K=3, degree=20):
    if model == "rdpg":
        Y = rng.dirichlet(np.full(K + 1, 0.1), N + n)[:, :K]
        P = Y[:N] @ Y[:N].T
    else:
        Y = np.eye(K)[rng.integers(K, size=N + n)]
        theta = (1 - (model == "dcsbm") * (1 - 5**-1.5) * rng.random((N, 1))) ** (-1 / 1.5)
        P = (theta * Y[:N]) @ (0.3 + 0.7 * np.eye(K)) @ (theta * Y[:N]).T
    A = sparse.triu(sparse.csr_array(rng.random((N, N)) < P * (degree * N / P.sum())), 1)
    return (A + A.T).tocsr().astype(float), Y


def covariates(rng, Y, noise, signal, s=50, centred=True):
    M = rng.normal(size=(Y.shape[1], s))
    M -= centred * M.mean(axis=0)
    X = noise.copy()
    X[:, :s] += Y @ (signal * M / np.linalg.norm(M, axis=0))
    return X


def eigenvectors(A, k, laplacian=False):
    if laplacian:
        root = sparse.diags_array(np.maximum(A.sum(axis=0), 1) ** -0.5)
        A = root @ A @ root
    values, vectors = eigsh(A, k)
    return vectors[:, np.argsort(-abs(values))]


def project(X, basis):
    return stats.chi2.sf(np.sum((basis.T @ X) ** 2, axis=0), basis.shape[1])


def screen(X):
    return stats.chi2.sf(np.sum(X**2, axis=0), len(X))


def cut(pvalues, rule="hc+"):
    p, ordered = len(pvalues), np.sort(pvalues)
    share = np.arange(1, p + 1) / p
    if rule == "bh":
        return pvalues <= ordered[ordered <= 0.05 * share].max(initial=-1)
    spread = share if rule == "hc2008" else ordered
    criticism = (share - ordered) / np.sqrt(spread * (1 - spread) + 1e-300)
    allowed = (share <= 0.5) & ((ordered > 1 / p) | (rule != "hc+"))
    if not allowed.any():
        return pvalues <= 1 / p
    return pvalues <= ordered[np.where(allowed, criticism, -np.inf).argmax()]


def four_tests(rng, p=1200, **model):
    """Draw a network; return a function giving the p-values of NGCS (A, L), the oracle and χ²."""
    A, Y = network(rng, **model)
    noise, K = rng.normal(size=(len(Y), p)), Y.shape[1]
    bases = eigenvectors(A, K), eigenvectors(A, K, True), np.linalg.qr(Y)[0]

    def tests(signal=0.3, s=50):
        X = covariates(rng, Y, noise, signal, s)
        return [*(project(X, basis) for basis in bases), screen(X)]

    return tests


def eigenvector_sweep(rng, grid):
    A, Y = network(rng)
    X = covariates(rng, Y, rng.normal(size=(1000, 1200)), grid["signal"])
    counts = grid.get("K_hat", [3])
    vectors = eigenvectors(A, max(counts))
    tests = [project(X, vectors[:, :k]) for k in counts] + [screen(X)]
    for pvalues in tests:
        for part in np.split(pvalues, [50]):
            np.histogram(part, 20, (0, 1), density=True)
    yield from (np.mean(pvalues[:50] <= 0.01) for pvalues in tests[:-1])


def selection(rng, grid):
    for model in grid["model"].values():
        tests = four_tests(rng, **model)
        for signal in grid["signal"]:
            yield [cut(pvalues)[:50].mean() for pvalues in tests(signal)][0]  # noqa: RUF015


def phase(rng, grid):
    N = grid["N"]
    for model in grid["model"]:
        A, Y = network(rng, model, N, degree=grid["degree"])
        vectors = eigenvectors(A, 3)
        for p in grid["p"]:
            noise = rng.normal(size=(N, p))
            for beta, rate in product(grid["beta"], grid["signal_rate"]):
                s = round(p ** (1 - beta))
                X = covariates(rng, Y, noise, np.sqrt(rate * np.log(p) / N), s)
                yield cut(project(X, vectors))[:s].all()


def oracle_gap(rng, grid):
    p, s = grid["p"], grid["s"]
    for model, N in product(grid["model"], grid["N"]):
        A, Y = network(rng, model, N, degree=grid["degree_rate"] * np.log(N))
        signal = np.sqrt(grid["signal_rate"] * np.log(p) / N)
        X = covariates(rng, Y, rng.normal(size=(N, p)), signal, s)
        tests = project(X, eigenvectors(A, 3)), project(X, np.linalg.qr(Y)[0]), screen(X)
        yield np.mean(np.argsort(tests)[:, :s] >= s, axis=1)[0]


def thresholds(rng, grid):
    tests = four_tests(rng)
    for strength in grid["strength"].values():
        s = strength.get("s", 50)
        found = [[cut(p, rule)[:s].sum() for rule in grid["threshold"]] for p in tests(**strength)]
        yield from found[0]


def clustering(rng, grid):
    N = grid["N"]
    A, Y = network(rng, N=N, n=grid["n"])
    vectors = eigenvectors(A, 3)

    def error(W, rank=3):
        U, d, _ = randomized_svd(W, min(rank, W.shape[1]))
        counts = np.eye(3)[KMeans(3, n_init=10).fit_predict(U * d)].T @ Y
        return 1 - counts[optimize.linear_sum_assignment(-counts)].sum() / len(Y)

    for p in grid["p"]:
        X = covariates(rng, Y, rng.normal(size=(len(Y), p)), grid["signal"])
        W, ranks = scale(X), (np.arange(len(X))[:, None] + 0.5) / len(X)
        distance = abs(stats.norm.cdf(np.sort(W, axis=0)) - ranks).max(axis=0)
        error(W[:, cut(stats.norm.sf(scale(distance)))], 2)  # IF-PCA, spared its simulated null
        error(X), error(X[:, :50]), error(X[:, cut(screen(X[:N]))])
        yield error(X[:, cut(project(X[:N], vectors))])


def pcr_error(X2, z, X, target, columns):
    pca = PCA(min(10, X2[:, columns].shape[1]))
    coef = np.linalg.lstsq(pca.fit_transform(X2[:, columns]), z - z.mean())[0]
    return np.sqrt(np.mean((z.mean() + pca.transform(X[:, columns]) @ coef - target) ** 2))


def regression(rng, grid):
    N = grid["N"]
    A, Y = network(rng, "rdpg", N, grid["n"], grid["K"], grid.get("degree", 20))
    vectors, noise = eigenvectors(A, grid["K"]), rng.normal(size=(len(Y), grid["p"]))
    mean = Y @ rng.normal(size=grid["K"])
    target, z = np.split(mean / mean[:N].std(), [N])
    z = z + rng.normal(0, 0.5, len(z))
    for signal in grid["signal"]:
        X, X2 = np.split(covariates(rng, Y, noise, signal, centred=False), [N])
        pcr_error(X2, z, X, target, slice(None)), pcr_error(X2, z, X, target, slice(50))
        yield pcr_error(X2, z, X, target, cut(project(X, vectors)))


def weibo(rng, A, topics, n2=0):
    users = rng.permutation(len(topics))[: 2000 + n2]
    X = rng.normal(size=(len(users), 3000))
    X[:, : topics.shape[1]] = topics[users]
    return A[users[:2000]][:, users[:2000]], X, users


def weibo_selection(rng, grid, A, topics):
    A, X, _ = weibo(rng, A, topics)
    cut(screen(X)), cut(screen(X / stats.median_abs_deviation(X, scale="normal")))
    X, most = scale(X), max(grid["K_hat"])
    bases = eigenvectors(A, most), eigenvectors(A, most, laplacian=True)
    for k in grid["K_hat"]:
        cut(project(X, bases[1][:, :k]))
        yield cut(project(X, bases[0][:, :k]))[:10].sum()


def weibo_regression(rng, grid, A, topics):
    topic = grid["topic"] - 1
    A, X, users = weibo(rng, A, np.delete(topics, topic, axis=1), max(grid["n2"]))
    (X, X2), (target, z) = np.split(X, [2000]), np.split(topics[users, topic], [2000])
    kept, z = cut(project(scale(X), eigenvectors(A, 10))), z + rng.normal(0, 0.5, len(z))
    for n2 in grid["n2"]:
        yield pcr_error(X2[:n2], z[:n2], X, target, kept)
