"""Read columns for the test: turn them into scores or residuals, and describe their shape."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ngcs.calibrated import kernels
from ngcs.calibrated.nuisance import Strata, logarithm
from ngcs.calibrated.scores import dense_normal_scores, sparse_normal_scores
from ngcs.calibrated.statistics import Statistics
from ngcs.covariates import Matrix, dense_columns, require_finite
from ngcs.parallel import parallel_map, spans
from ngcs.simd import aligned_zeros

# With one entry in this many rows or fewer, visiting a column's entries beats a dense pass.
_SPARSE_RATIO = 24
ENTRIES_PER_TASK = 2**19
# Residuals this small beside a column's spread are single-precision rounding, not data.
_ROUNDING = 1e-5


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
        scores, moments = dense_scores(X, columns, statistics.strata)
        table[:3, columns] = statistics.of_blocks([as_block(scores)])[:, : len(columns)]
        table[3:, columns] = moments

    def read_sparse(columns: np.ndarray) -> None:
        part, moments = sparse_scores(X, columns)
        table[:3, columns] = statistics.of_sparse(part.indptr, part.indices, part.data)
        table[3:, columns] = moments

    counts = np.full(n_columns, n_rows) if isinstance(X, np.ndarray) else X.count_nonzero(axis=0)
    dense = np.flatnonzero(counts > limit)
    parallel_map(read_dense, (dense[part] for part in spans(len(dense), kernels.LANES)))
    if len(thin := np.flatnonzero((counts > 0) & (counts <= limit))):
        n_tasks = min(len(thin), 1 + counts[thin].sum() // ENTRIES_PER_TASK)
        parallel_map(read_sparse, np.array_split(thin, n_tasks))
    require_finite(X, np.flatnonzero(~np.isfinite(table[3])))
    spread, skewness, kurtosis, counts = table[3:]
    return Observed(table[:3], spread, skewness, kurtosis, np.where(counts <= limit, counts, 0))


def dense_scores(X: Matrix, columns: np.ndarray, strata: Strata) -> tuple[np.ndarray, np.ndarray]:
    """The columns as they are tested, one a row, and the last four fields of `Observed`."""
    adjacent = np.all(np.diff(columns) == 1)
    values = dense_columns(X, slice(columns[0], columns[-1] + 1) if adjacent else columns)
    return _adjusted(values, strata) if strata.adjusts else dense_normal_scores(values)


def as_block(scores: np.ndarray) -> np.ndarray:
    """Rows of scores as the columns of a block, padded with zeros to `kernels.LANES`."""
    block = aligned_zeros(scores.shape[1], kernels.LANES, np.float32)
    block[:, : len(scores)] = scores.T
    return block


def sparse_scores(X: Matrix, columns: np.ndarray) -> tuple[sparse.csc_array, np.ndarray]:
    """As `dense_scores`, for columns with few entries: zeros stay zero, so they are not centred."""
    part = sparse.csc_array(X[:, columns], dtype=np.float64)
    part.eliminate_zeros()
    return sparse_normal_scores(part)


def _adjusted(values: np.ndarray, strata: Strata) -> tuple[np.ndarray, np.ndarray]:
    """Residuals of the values or of their logs, whichever is likelier (Box and Cox).

    Ranks would bend effects that are additive on one of these scales, and so leave some behind.
    """
    with np.errstate(all="ignore"):
        size = np.abs(values).max(axis=0)
        values = values / np.where(size > 0, size, 1)
        logs, logged = logarithm(values)
        plain, of_logs = strata.residuals(values), strata.residuals(logs)
        spreads = plain.std(axis=0), of_logs.std(axis=0)
        use_logs = logged & (spreads[1] * np.exp(logs.mean(axis=0)) < 0.999 * spreads[0])
        spread = np.where(use_logs, spreads[1], spreads[0])
        explained = spread < _ROUNDING * np.where(use_logs, logs.std(axis=0), values.std(axis=0))
        varies = np.ptp(values, axis=0) != 0
        usable = varies & ~explained
        scores = np.where(use_logs, of_logs, plain) / np.where(usable, spread, np.inf)
        squares = scores * scores
        moments = [
            np.where(usable, spread, -1.0 * varies),
            np.mean(squares * scores, axis=0),
            np.mean(squares * squares, axis=0),
            np.full(len(size), len(values)),
        ]
    return scores.T.astype(np.float32), np.array(moments)
