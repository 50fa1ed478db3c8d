"""Read columns for the test: standardise and adjust them, and describe their shape."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ngcs.calibrated import kernels
from ngcs.calibrated.nuisance import Strata
from ngcs.calibrated.statistics import Statistics
from ngcs.covariates import Matrix, dense_columns, require_finite
from ngcs.parallel import parallel_map, spans
from ngcs.simd import aligned_zeros

# With one entry in this many rows or fewer, visiting a column's entries beats a dense pass.
_SPARSE_RATIO = 24
ENTRIES_PER_TASK = 2**19


class Observed(NamedTuple):
    """One value for each column."""

    statistics: np.ndarray  # the three rows of `Statistics`
    spread: np.ndarray  # 0 if constant, -1 if the nuisance explains it
    skewness: np.ndarray
    kurtosis: np.ndarray
    n_entries: np.ndarray  # 0 unless the column is treated as sparse


def observe(X: Matrix, statistics: Statistics) -> Observed:
    """The statistics and shape of every column of a dense or CSC matrix."""
    n_rows, n_columns = X.shape
    limit = 0 if statistics.strata.adjusts else n_rows // _SPARSE_RATIO
    table = np.zeros((7, n_columns))

    def read_dense(columns: np.ndarray) -> None:
        block, moments = dense_block(X, columns, statistics.strata)
        table[:3, columns] = statistics.of_block(block)[:, : len(columns)]
        table[3:, columns] = moments

    def read_sparse(columns: np.ndarray) -> None:
        part, moments = sparse_block(X, columns)
        table[:3, columns] = statistics.of_sparse(part.indptr, part.indices, part.data)
        table[3:, columns] = moments

    counts = np.full(n_columns, n_rows) if isinstance(X, np.ndarray) else X.count_nonzero(axis=0)
    dense = np.flatnonzero(counts > limit)
    parallel_map(read_dense, (dense[part] for part in spans(len(dense), kernels.LANES)))
    if len(thin := np.flatnonzero((counts > 0) & (counts <= limit))):
        n_tasks = min(len(thin), 1 + counts[thin].sum() // ENTRIES_PER_TASK)
        parallel_map(read_sparse, np.array_split(thin, n_tasks))
    require_finite(X, np.flatnonzero(~np.isfinite(table[3])))
    if not np.isfinite(table[3]).all():
        column = np.argmin(np.isfinite(table[3]))
        raise ValueError(f"Column {column} of X is too large or small to add up. Rescale it.")
    spread, skewness, kurtosis, counts = table[3:]
    return Observed(table[:3], spread, skewness, kurtosis, np.where(counts <= limit, counts, 0))


def dense_block(X: Matrix, columns: np.ndarray, strata: Strata) -> tuple[np.ndarray, np.ndarray]:
    """Adjusted, standardised columns padded to `kernels.LANES`, and their moments."""
    adjacent = np.all(np.diff(columns) == 1)
    values = dense_columns(X, slice(columns[0], columns[-1] + 1) if adjacent else columns)
    values = np.require(values, requirements=["C", "W"])
    block = aligned_zeros(len(values), kernels.LANES, np.float32)
    moments = kernels.standardize(values, block)
    if strata.adjusts:
        spread = moments[0]
        values = strata.centre((values - values[0]) / np.where(spread > 0, spread, 1))
        strata.detrend(values)
        moments = kernels.standardize(values, block)
        moments[0] = np.where((spread > 0) & (moments[0] < 1e-6), -1, spread)
    return block, moments


def sparse_block(X: Matrix, columns: np.ndarray) -> tuple[sparse.csc_array, np.ndarray]:
    """Columns with at least one entry, scaled to unit variance, and their moments."""
    n_rows = X.shape[0]
    part = sparse.csc_array(X[:, columns], dtype=np.float64)
    part.eliminate_zeros()
    rows, starts = sparse.safely_cast_index_arrays(part)
    counts = np.diff(starts)
    with np.errstate(all="ignore"):
        size = np.maximum.reduceat(np.abs(part.data), starts[:-1])
        values = part.data / np.repeat(size, counts)
        mean = np.add.reduceat(values, starts[:-1]) / n_rows
        centred = values - np.repeat(mean, counts)
        square = centred * centred
        variance, third, fourth = (
            (np.add.reduceat(terms, starts[:-1]) + (n_rows - counts) * (-mean) ** power) / n_rows
            for power, terms in enumerate((square, square * centred, square * square), start=2)
        )
        values = (values / np.repeat(np.sqrt(variance), counts)).astype(np.float32)
        moments = [size * np.sqrt(variance), third / variance**1.5, fourth / variance**2, counts]
    return sparse.csc_array((values, rows, starts), shape=part.shape), np.array(moments)
