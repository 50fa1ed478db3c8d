"""The columns that the embedding should use, and the directions that it should not."""

from typing import Any

import numpy as np
from scipy import optimize, sparse

from ngcs._compute.arrays import Nuisance
from ngcs.transfer.design import Design

# Small p-values count as far as they outnumber uniform ones by this many standard errors.
_STANDARD_ERRORS = 3
_MOST_REMOVED = 30
_SHARE_CAUSED = 0.5


def column_relevance(log_pvalues: np.ndarray, support: np.ndarray) -> np.ndarray:
    """Roughly each column's chance of relating to the network; 1 if it was selected.

    This is one minus the local false discovery rate, from a decreasing density fitted to the
    p-values in excess of uniform ones.
    """
    tested = np.flatnonzero(~np.isnan(log_pvalues))
    pvalues, position, counts = np.unique(
        np.exp(log_pvalues[tested]).round(12), return_inverse=True, return_counts=True
    )
    relevance = support.astype(float)
    if tested.size:
        chance = pvalues + _STANDARD_ERRORS * np.sqrt(pvalues * (1 - pvalues) / tested.size)
        excess = np.maximum.accumulate(np.maximum(np.cumsum(counts) / tested.size - chance, 0))
        widths = np.diff(pvalues, prepend=-1e-12)
        slopes = np.diff(excess, prepend=0) / widths
        density = optimize.isotonic_regression(slopes, weights=widths, increasing=False).x
        relevance[tested] = np.maximum(relevance[tested], (density / (1 + density))[position])
    return relevance


def nuisance_directions(design: Design, nuisance: Any, rows: Any) -> np.ndarray:
    """Orthonormal directions in which the nuisance moves the columns more than chance would.

    Subjects without a network have no nuisance values either, so there are no residuals to take.
    Ignoring these directions needs none.
    """
    if not isinstance(nuisance, Nuisance):
        numbers = np.asarray(nuisance, dtype=np.float64).reshape(len(nuisance), -1)
        nuisance = Nuisance(numbers, np.empty((len(numbers), 0), int))
    numbers = nuisance.numbers[rows]
    numbers = numbers / np.maximum(np.abs(numbers).max(axis=0), 1e-300)
    numbers = numbers - numbers.mean(axis=0)
    basis, sizes, _ = np.linalg.svd(np.hstack([numbers, numbers**2, numbers**3]), False)
    basis = basis[:, sizes > 1e-8]
    blocks = [sparse.csr_array(basis)]
    for codes in nuisance.categories[rows].T:
        cells = np.bincount(codes)[codes] ** -0.5, (np.arange(len(codes)), codes)
        blocks.append(sparse.csr_array(cells))
    basis = sparse.hstack(blocks, format="csr")
    shifts = basis.T @ design.Z - np.outer(basis.sum(axis=0), design.mean)
    if not shifts.size:
        return design.removed
    # Mirrored, the shifts have mean zero, so that centring leaves them as they are.
    variances, axes = Design(np.vstack([shifts, -shifts])).principal_axes(_MOST_REMOVED)
    along = np.mean(design.times(axes) ** 2, axis=0)
    chance = np.sqrt(design.variances.sum()) + np.sqrt(along) * (np.sqrt(len(shifts)) + 2)
    moved = variances * len(shifts)
    # A nuisance that merely correlates with real clusters moves along their direction too, but
    # accounts for little of what the columns vary there beyond noise.
    noise = design.variances @ axes**2
    is_main_cause = moved / design.n_rows > _SHARE_CAUSED * (along - noise)
    return axes[:, (moved > chance**2) & is_main_cause]
