from types import SimpleNamespace

import numpy as np
import pytest

from ngcs.networks.generators import sbm


@pytest.fixture
def draw(rng):
    """Linked, labelled and test rows from `k` groups that shape a network and some columns."""

    def table(kind, groups, k, signal):
        if kind == "measurements":
            shifts = signal * (np.arange(200) % k == np.arange(k)[:, None]) * (np.arange(200) < 30)
            return shifts[groups] + rng.normal(size=(len(groups), 200))
        rates = np.tile(0.3 / np.arange(2, 402) ** 0.5, (k, 1))
        rates *= 1 + 3 * signal * (np.arange(400) % (3 * k) == np.arange(k)[:, None])
        if kind == "words":
            return (rng.random((len(groups), 400)) < rates[groups]).astype(float)
        depth = rng.lognormal(3, 0.6, (len(groups), 1))
        return rng.poisson(depth * rates[groups]).astype(float)

    def draw(kind="measurements", k=3, signal=0.7, mixing=0.1, n=100):
        groups = rng.integers(k, size=600 + n + 2000)
        X1, X2, X3 = np.split(table(kind, groups, k, signal), [600, 600 + n])
        g1, g2, g3 = np.split(groups, [600, 600 + n])
        network = sbm(g1, np.where(np.eye(k), 1, mixing), 15, rng)
        linked = {"X_linked": X1, "network": network}
        return SimpleNamespace(X1=X1, X2=X2, X3=X3, g1=g1, g2=g2, g3=g3, A=network, linked=linked)

    return draw
