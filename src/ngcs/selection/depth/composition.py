"""Keep columns that share a pattern out of the totals, where it would be mirrored in all others.

If a tenth of the genes double in one region, its totals rise, and every other gene seems to fall.
"""

import numpy as np
from scipy import special

from ngcs._compute.products import project_sparse
from ngcs._compute.simd import padded_copy
from ngcs.selection.depth.sums import Sums, lifted

_PROBES, _DIRECTIONS, _ROUNDS = 100, 12, 3
# The share of the typical column's pattern that a common one must explain.
_EXPLAINED = 0.7
# The typical column's χ², over chance's, when a third of the columns are odd and the rest null.
_WITH_ODD_COLUMNS = 1.3
_FALSE_ALARMS = 1e-3


def without_composition(
    sums: Sums, totals: np.ndarray, weights: np.ndarray, follows: np.ndarray, positions: np.ndarray
) -> np.ndarray:
    """The `totals`, summed anew without the odd columns if the typical one leans along `positions`.

    `weights` are those with which the columns entered the totals, and `follows` marks the
    columns that depth scales.
    """
    complete = (sums.by_column > 0) & (np.diff(sums.gaps.indptr) == 0)
    usable = np.flatnonzero(complete & follows)
    probes = usable[np.argsort(-sums.by_column[usable], kind="stable")[:_PROBES]]
    for _ in range(_ROUNDS if len(probes) >= 8 else 0):
        exposure = lifted(totals)
        directions = _directions(positions[:, :_DIRECTIONS], exposure)
        leans, errors = _leans(sums, probes, exposure, directions)
        common, n_directions = np.median(leans, axis=0), directions.shape[1]
        by_chance = special.chdtri(n_directions, 0.5)
        before, after = (
            np.median(np.sum((leans - centre) ** 2, axis=1) / errors) / by_chance
            for centre in (0, common)
        )
        # A median's variance is π/2 times a mean's.
        error = np.pi / 2 * np.median(errors) / len(probes)
        is_real = common @ common > error * special.chdtri(n_directions, _FALSE_ALARMS)
        if not (is_real and before - after > _EXPLAINED * max(before - _WITH_ODD_COLUMNS, 0)):
            break
        leans, errors = _leans(sums, np.arange(len(weights)), exposure, directions)
        is_odd = np.sum((leans - common) ** 2, axis=1) > errors * special.chdtri(n_directions, 0.05)
        kept = weights * ~(is_odd & complete)
        if kept @ sums.by_column < 0.3 * (weights @ sums.by_column):
            break
        totals = sums.across(kept, sums.by_column / sums.present(exposure))
    return totals


def _directions(positions: np.ndarray, exposure: np.ndarray) -> np.ndarray:
    """The positions, centred and whitened with each row counted by its exposure."""
    shares = exposure / exposure.sum()
    centred = positions - shares @ positions
    variances, axes = np.linalg.eigh((centred.T * shares) @ centred)
    kept = variances > 1e-6 / len(shares)
    return (centred @ (axes[:, kept] / np.sqrt(variances[kept]))).astype(np.float32)


def _leans(
    sums: Sums, columns: np.ndarray, exposure: np.ndarray, directions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean position of each column's counts, and its variance if the column is unrelated."""
    table, sizes = sums.values, np.maximum(sums.by_column[columns], 1)
    loadings = np.column_stack([exposure.astype(np.float32), directions])
    products = project_sparse(
        table.indptr[columns],
        table.indptr[columns + 1],
        table.indices,
        table.data,
        padded_copy(loadings, loadings.shape),
    )
    rates = sizes / exposure.sum()
    scatter = sums.squares_by_column[columns] - rates * (
        2 * products[:, 0] - rates * (exposure @ exposure)
    )
    leans = products[:, 1 : loadings.shape[1]] / sizes[:, None]
    return leans, np.maximum(scatter, sizes) / sizes**2
