"""Adjust for nuisance covariates: compare subjects only with others like them.

Rows are shuffled within strata of similar nuisance values, which keeps whatever the nuisance does
to a column's mean, variance or shape. What varies within a stratum is regressed out as well.
"""

import math
from typing import Any

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import Nuisance, as_covariates, dense_columns, require_finite
from ngcs._compute.memory import require_memory

# The trend may bend at these quantiles. Strata are widest in the tails, so most lie there.
_KNOTS = (0.02, 0.1, 0.5, 0.9, 0.98)
_MAX_EXTRA_TERMS = 150
_MIN_FREEDOM = 5


class Strata:
    """Which rows may trade places under the null, and the trend removed within them."""

    def __init__(self, n_rows: int, nuisance: Any = None) -> None:
        self.adjusts = nuisance is not None
        values = _checked(nuisance, n_rows) if self.adjusts else np.empty((n_rows, 0))
        self.labels = _stratify(_unit_range(values))
        self.sizes = np.bincount(self.labels)
        self.members = sparse.csr_array(
            (np.ones(n_rows, np.float32), (self.labels, np.arange(n_rows))),
            shape=(len(self.sizes), n_rows),
        )
        self.trend = np.empty((n_rows, 0))
        if self.adjusts:
            axes, lengths, _ = np.linalg.svd(
                self.residuals(_trend_terms(values)), full_matrices=False
            )
            self.trend = axes[:, lengths > 1e-7]
            if n_rows - len(self.sizes) - self.trend.shape[1] < _MIN_FREEDOM:
                raise ValueError(
                    f"The nuisance covariates leave too little to test among {n_rows} rows. "
                    "Use fewer of them, or categories with fewer levels."
                )

    def means(self, block: np.ndarray) -> np.ndarray:
        """One row of column means for each stratum."""
        return self.members @ block / self.sizes[:, None]

    def centre(self, block: np.ndarray) -> np.ndarray:
        """`block` less its strata's means."""
        return block - self.means(block)[self.labels]

    def residuals(self, block: np.ndarray) -> np.ndarray:
        """`block` less its strata's means and the trend."""
        block = self.centre(block)
        self.detrend(block)
        return block

    def detrend(self, block: np.ndarray) -> None:
        """Remove the trend from a centred block, in place."""
        trend = self.trend.astype(block.dtype, copy=False)
        block -= trend @ (trend.T @ block)

    def shuffles(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Pairwise independent random orders of the rows, each keeping them in their strata."""
        # Composing two shuffles costs a tenth of drawing one.
        root = math.isqrt(count - 1) + 1
        drawn = np.array([self._shuffle(rng) for _ in range(2 * root)], np.int32)
        return drawn[:root].take(drawn[root:], axis=1).reshape(root * root, -1)[:count]

    def _shuffle(self, rng: np.random.Generator) -> np.ndarray:
        if not self.adjusts:
            return rng.permutation(len(self.labels))
        order = np.empty_like(self.labels)
        order[self.members.indices] = np.argsort(self.labels + rng.random(len(self.labels)))
        return order


def _checked(nuisance: Any, n_rows: int) -> np.ndarray:
    """The nuisance columns that vary."""
    if isinstance(nuisance, Nuisance):
        levels = [codes[:, None] == np.unique(codes) for codes in nuisance.categories.T]
        nuisance = np.hstack([nuisance.numbers, *levels])
    if np.ndim(nuisance) == 1:
        nuisance = np.reshape(nuisance, (-1, 1))
    nuisance = as_covariates(nuisance, "nuisance")
    if nuisance.shape[0] != n_rows:
        raise ValueError(f"nuisance has {nuisance.shape[0]} rows, but X has {n_rows}.")
    require_memory(48 * n_rows * nuisance.shape[1], "Adjusting for the nuisance covariates")
    values = dense_columns(nuisance, slice(None))
    require_finite(values, range(values.shape[1]), "nuisance")
    return values[:, np.ptp(values, axis=0) > 0]


def _unit_range(values: np.ndarray) -> np.ndarray:
    return (values - values.min(axis=0)) / np.ptp(values, axis=0)


def _is_indicator(values: np.ndarray) -> np.ndarray:
    return np.all((values == 0) | (values == 1), axis=0)


def logarithm(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Logs of the non-negative columns, zeros lifted as in log(1 + count), and which these are."""
    lowest = values.min(axis=0)
    lift = np.where(lowest == 0, np.where(values > 0, values, np.inf).min(axis=0), 0)
    logged = (lowest >= 0) & np.isfinite(lift)
    return np.log(values + lift, where=logged, out=values.copy()), logged


def _trend_terms(values: np.ndarray) -> np.ndarray:
    """The columns, then logs, interactions and bends of the numeric ones, as the rows allow."""
    values, logs = _unit_range(values), _unit_range(logarithm(values)[0])
    indicator = _is_indicator(values)
    numeric, logs = values[:, ~indicator], logs[:, ~indicator]
    n_rows, n_numeric = numeric.shape
    partners = np.hstack([logs, values[:, indicator]])
    pairs = np.triu_indices(n_numeric, m=partners.shape[1])
    terms, room = [values], min(n_rows // 5, _MAX_EXTRA_TERMS)
    if (room := room - n_numeric) >= 0:
        terms.append(logs)
    if (room := room - len(pairs[0])) >= 0:
        terms.append(partners[:, pairs[0]] * partners[:, pairs[1]])
    if room >= len(_KNOTS) * n_numeric:
        terms += [np.maximum(numeric - knot, 0) for knot in np.quantile(numeric, _KNOTS, axis=0)]
    return np.hstack(terms)


def _stratify(values: np.ndarray) -> np.ndarray:
    """Split rows by category, then at medians, down to about the cube root of their number."""
    smallest = max(4, round(len(values) ** (1 / 3) / 1.5))
    indicator = _is_indicator(values)
    scale = values.std(axis=0)
    labels = np.zeros(len(values), dtype=np.intp)
    pending, count = [np.arange(len(values))], 0
    while pending:
        rows = pending.pop()
        part = values[rows]
        middle = np.median(part, axis=0)
        below, above = part < middle, part > middle
        # Rows at the median stay together, on whichever side is smaller.
        side = np.where(below.sum(axis=0) >= above.sum(axis=0), below, above)
        sizes = side.sum(axis=0)
        priority = np.where(indicator, 1e6 + sizes, part.std(axis=0) / scale)
        priority[sizes < np.where(indicator, 2, smallest)] = -1
        if np.any(priority > 0):
            chosen = side[:, np.argmax(priority)]
            pending += [rows[chosen], rows[~chosen]]
        else:
            labels[rows] = count
            count += 1
    return labels
