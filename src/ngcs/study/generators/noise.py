"""Noise columns. The grid points of a replicate share their draws."""

from functools import lru_cache
from typing import Any

import numpy as np

from ngcs._compute.compiler import kernel

_CORRELATED_BLOCK = 10
_BINARY_DENSITY = 0.002


def standard_normal(rng: np.random.Generator, shape: Any) -> np.ndarray:
    """The numbers of ``rng.standard_normal(shape)``, which Numba draws three times as fast."""
    values = np.empty(shape)
    _fill_normal(rng, values.reshape(-1))
    return values


@kernel
def _fill_normal(rng: np.random.Generator, values: np.ndarray) -> None:
    for i in range(len(values)):
        values[i] = rng.standard_normal()


# Each law has mean 0 and variance 1.
NOISE_LAWS = {
    "gaussian": standard_normal,
    "t3": lambda rng, shape: rng.standard_t(3, shape) / np.sqrt(3),
    "lognormal": lambda rng, shape: (
        (rng.lognormal(size=shape) - np.e**0.5) / np.sqrt(np.e**2 - np.e)
    ),
    "poisson": lambda rng, shape: rng.poisson(1, shape) - 1.0,
    "binary": lambda rng, shape: (
        ((rng.random(shape) < _BINARY_DENSITY) - _BINARY_DENSITY)
        / np.sqrt(_BINARY_DENSITY * (1 - _BINARY_DENSITY))
    ),
}


class _Stream:
    """One seed's draws from a law. Tables of any shape are cut from its start, and share them."""

    def __init__(self, seed: int, law: str) -> None:
        self._draw, self._rng, self._values = (
            NOISE_LAWS[law],
            np.random.default_rng(seed),
            np.empty(0),
        )

    def first(self, count: int) -> np.ndarray:
        if (lacking := count - len(self._values)) > 0:
            more = self._draw(self._rng, lacking)
            self._values = np.concatenate([self._values, more]) if len(self._values) else more
        return self._values[:count]


_stream = lru_cache(maxsize=1)(_Stream)


def noise_table(seed: int, law: str, rows: int, p: int, correlation: float) -> np.ndarray:
    """Columns with this `correlation` within blocks of ten. Do not write to the result."""
    blocks = -(-p // _CORRELATED_BLOCK) if correlation else 0
    draws = _stream(seed, law).first(rows * (p + blocks))
    own = draws[: rows * p].reshape(rows, p)
    if not correlation:
        return own
    common = draws[rows * p :].reshape(rows, blocks)[:, np.arange(p) // _CORRELATED_BLOCK]
    return np.sqrt(1 - correlation) * own + np.sqrt(correlation) * common
