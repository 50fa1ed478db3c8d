"""Simulated regression problems for timing the solver."""

import numpy as np


def weibo_like(n, p, rng):
    """The study's Weibo table: nine topic shares among noise columns predict the tenth."""
    X, topics = rng.normal(size=(n, p)), rng.dirichlet(np.full(10, 0.2), n)
    X[:, :9] = topics[:, :9]
    return X, topics[:, 9] + 0.5 * rng.normal(size=n)


def latent(n, p, rng, strength=3.0):
    """The study's regression: up to 50 columns and y share ten hidden positions."""
    X, positions = rng.normal(size=(n, p)), rng.dirichlet(np.full(11, 0.2), n)[:, :10]
    loadings = rng.normal(size=(10, min(p, 50)))
    X[:, :50] += positions @ (strength * loadings / np.linalg.norm(loadings, axis=0))
    mean = positions @ rng.normal(size=10)
    return X, mean / mean.std() + 0.5 * rng.normal(size=n)


def columns(kind, n, p, rng, correlation=0.9):
    X = rng.normal(size=(n, p))
    if kind == "equicorrelated":
        X = np.sqrt(1 - correlation) * X + np.sqrt(correlation) * rng.normal(size=(n, 1))
    elif kind == "autoregressive":
        for j in range(1, p):
            X[:, j] = correlation * X[:, j - 1] + np.sqrt(1 - correlation**2) * X[:, j]
    elif kind == "binary":
        X = (rng.random((n, p)) < rng.uniform(0.02, 0.3, p)).astype(float)
    elif kind == "skewed":
        X = np.exp(X)
    return X


def linear(kind, n, p, rng):
    """Ten effects of either sign, which explain half the variance of y."""
    X = columns(kind, n, p, rng)
    mean = X[:, rng.choice(p, 10, replace=False)] @ rng.choice([-1, 1], 10)
    return X, mean / mean.std() + rng.normal(size=n)
