"""Turn nuisance covariates into strata of similar subjects, and a trend within the strata.

Shuffling within strata keeps whatever the nuisance does to a column's mean, variance or shape.
"""

from typing import Any

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import Nuisance, as_covariates, dense_columns, require_finite
from ngcs._compute.memory import require_memory
from ngcs.selection.calibrated.strata import Strata

# The trend may bend at these quantiles. Strata are widest in the tails, so most lie there.
_KNOTS = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)
_MAX_EXTRA_TERMS = 150
_MOST_NUMERIC_STRATA = 256
_MIN_FREEDOM = 5


def as_nuisance(nuisance: Any, n_rows: int) -> Nuisance:
    """Check the argument, drop what is constant, and read two-valued numbers as categories."""
    if nuisance is None:
        return Nuisance(np.empty((n_rows, 0)), np.empty((n_rows, 0), np.intp))
    numbers, codes = nuisance if isinstance(nuisance, Nuisance) else (nuisance, None)
    if np.ndim(numbers) == 1:
        numbers = np.reshape(numbers, (-1, 1))
    if codes is None or numbers.shape[1]:
        numbers = as_covariates(numbers, "nuisance")
    for part in (numbers, numbers if codes is None else codes):
        if part.shape[0] != n_rows:
            raise ValueError(f"nuisance has {part.shape[0]} rows, but X has {n_rows}.")
    require_memory(24 * n_rows * numbers.shape[1], "Adjusting for the nuisance covariates")
    numbers = dense_columns(numbers, slice(None))
    require_finite(numbers, name="nuisance")
    numbers = numbers[:, np.ptp(numbers, axis=0) > 0]
    high = numbers == numbers.max(axis=0)
    two_valued = np.all(high | (numbers == numbers.min(axis=0)), axis=0)
    factors = [*([] if codes is None else codes.T), *_merged_indicators(high.T[two_valued])]
    categories = np.array(factors, dtype=np.intp).reshape(-1, n_rows).T
    return Nuisance(numbers[:, ~two_valued], categories)


def _merged_indicators(indicators: np.ndarray) -> list[np.ndarray]:
    """Indicators that exclude each other are the levels of one factor."""
    factors: list[np.ndarray] = []
    for level, indicator in enumerate(indicators, start=1):
        codes = next((codes for codes in factors if not codes[indicator].any()), None)
        if codes is None:
            factors.append(codes := np.zeros(len(indicator), np.intp))
        codes[indicator] = level
    return factors


def stratify(nuisance: Nuisance, network: sparse.csr_array) -> Strata:
    """Split the rows by category, then at medians, down to about the cube root of their number.

    A factor that would leave the strata too small for the rest is removed additively instead.
    """
    numbers, n_rows = _unit_range(nuisance.numbers), network.shape[0]
    smallest = max(4, round(n_rows ** (1 / 3) / 1.5), n_rows // _MOST_NUMERIC_STRATA)
    factors = [_renumbered(codes) for codes in nuisance.categories.T]
    related = [follows(codes, network) for codes in factors]
    labels, additive = np.zeros(n_rows, np.intp), []
    for k in sorted(range(len(factors)), key=lambda k: (not related[k], -factors[k].max())):
        crossed = _renumbered(labels * (factors[k].max() + 1) + factors[k])
        # A factor that is unrelated to the network must not crowd out numbers that are.
        least = 8 * smallest if numbers.size and not related[k] else 4 * bool(labels.any())
        if n_rows >= least * (crossed.max() + 1) or crossed.max() == labels.max():
            labels = crossed
        else:
            additive.append(factors[k])
    if numbers.size:
        labels = _split_at_medians(labels, numbers, smallest)
    strata = Strata(labels, additive, _trend_terms(nuisance.numbers, factors))
    if strata.adjusts and strata.freedom < _MIN_FREEDOM:
        raise ValueError(
            f"The nuisance covariates leave too little to test among {n_rows} rows. "
            "Use fewer of them, or categories with fewer levels."
        )
    return strata


def _renumbered(codes: np.ndarray) -> np.ndarray:
    return np.unique(codes, return_inverse=True)[1]


def follows(codes: np.ndarray, network: sparse.csr_array) -> bool:
    """Whether clearly more or fewer edges lie within the factor's levels than chance puts there."""
    inside = np.sum(np.repeat(codes, np.diff(network.indptr)) == codes[network.indices]) / 2
    sizes = np.bincount(codes).astype(np.float64)
    expected = network.nnz / 2 * (sizes @ (sizes - 1)) / (len(codes) * (len(codes) - 1))
    return bool(abs(inside - expected) > 4 * np.sqrt(expected) + 2)


def _unit_range(values: np.ndarray) -> np.ndarray:
    return (values - values.min(axis=0)) / np.ptp(values, axis=0)


def _logarithm(values: np.ndarray) -> np.ndarray:
    """Logs of columns that are not negative or all zero, with zeros lifted as in log(1 + count)."""
    is_zero = values == 0
    if is_zero.any():
        values = values + np.where(is_zero, np.inf, values).min(axis=0) * is_zero.any(axis=0)
    return np.log(values)


def _trend_terms(numbers: np.ndarray, factors: list[np.ndarray]) -> np.ndarray:
    """The numbers, then their logs, bends and interactions as the rows allow."""
    n_rows, n_numbers = numbers.shape
    logs, positive = numbers.copy(), numbers.min(axis=0) >= 0
    logs[:, positive] = _logarithm(numbers[:, positive])
    numbers, logs = _unit_range(numbers), _unit_range(logs)
    terms, room = [numbers], min(n_rows // 5, _MAX_EXTRA_TERMS)
    if (room := room - n_numbers) >= 0:
        terms.append(logs)
    if (room := room - n_numbers * (n_numbers + 1) // 2) >= 0:
        first, second = np.triu_indices(n_numbers)
        terms.append(logs[:, first] * logs[:, second])
    if (room := room - len(_KNOTS) * n_numbers) >= 0:
        terms += [np.maximum(numbers - knot, 0) for knot in np.quantile(numbers, _KNOTS, axis=0)]
    for codes in sorted(factors, key=np.max) if n_numbers else ():
        if (room := room - n_numbers * codes.max()) >= 0:
            terms += [logs * (codes == level)[:, None] for level in range(codes.max())]
    return np.hstack(terms)


def _split_at_medians(labels: np.ndarray, numbers: np.ndarray, smallest: int) -> np.ndarray:
    """Halve every stratum along the number that varies most in it, until none can be."""
    n_rows, n_numbers = numbers.shape
    columns = np.ascontiguousarray(numbers.T / numbers.std(axis=0)[:, None])
    orders = np.argsort(columns, axis=1)
    # In a long tail, such as that of degrees, a stratum of the usual size is far from uniform.
    too_wide = 0.1 + 3 * (smallest * (labels.max() + 1) / n_rows) ** (1 / n_numbers)
    while True:
        sizes = np.bincount(labels)
        middles, narrow = np.cumsum(sizes) - sizes + sizes // 2, np.min_scalar_type(len(sizes))
        widest, moves = np.zeros(len(sizes)), np.zeros(n_rows, bool)
        for values, order in zip(columns, orders, strict=True):
            ranked = order[np.argsort(labels[order].astype(narrow), kind="stable")]
            offsets = values - values[ranked[middles]][labels]
            means, squares, below, above = (
                np.bincount(labels, term)
                for term in (offsets, offsets**2, offsets < 0, offsets > 0)
            )
            spread = np.sqrt(np.maximum(squares / sizes - (means / sizes) ** 2, 0))
            least = np.where(spread > too_wide, 2, smallest)
            better = (spread > widest) & (np.maximum(below, above) >= least) & (sizes >= 2 * least)
            # Rows at the median stay together, on whichever side is smaller.
            side = np.where((below >= above)[labels], offsets < 0, offsets > 0)
            widest, moves = np.where(better, spread, widest), np.where(better[labels], side, moves)
        if not widest.any():
            return labels
        labels = np.where(moves, (len(sizes) - 1 + np.cumsum(widest > 0))[labels], labels)
