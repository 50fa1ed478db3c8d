"""Find the counts in a table: as they are, or under a normalisation of the rows and a logarithm."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from scipy import sparse

from ngcs._compute.arrays import Matrix, compressed_rows
from ngcs._compute.compiler import kernel
from ngcs._compute.threads import spans
from ngcs._compute.transposition import by_columns

_PROBE_CELLS, _PROBE_ROWS = 50_000, 32
_LOG_BASES = (np.e, 2.0, 10.0, None)
_LARGEST_COUNT = 1e12


class Counts(NamedTuple):
    """A table's counts. Its other columns are zero here."""

    values: sparse.csc_array  # single precision, with NaN in the gaps
    columns: np.ndarray  # which columns are counts
    normalised: bool  # whether they had to be recovered
    logged: bool


def find_counts(X: Matrix, candidates: np.ndarray) -> Counts | None:
    """The counts among the `candidates` columns, or None for measurements and bounded scales."""
    cells, density = _probe(X)
    if not len(cells) or np.mean((cells < 0) | (cells > _LARGEST_COUNT)) > 0.1:
        return None
    base: float | None = None
    normalised = np.mean(cells == np.rint(cells)) <= 0.5
    if not normalised:
        if _has_ceiling(cells, density):
            return None
        values = _as_csc(X)
        columns = candidates & _are_counts(values.indptr.astype(np.int64), values.data)
    else:
        rows = X[:: max(1, X.shape[0] // _PROBE_ROWS)]
        if not _has_repeats(rows):
            return None
        rows = _as_csc(rows)
        shares = [np.mean(_is_whole(_unnormalised(rows, base))) for base in _LOG_BASES]
        if max(shares) < 0.2:
            return None
        base = _LOG_BASES[np.argmax(shares)]
        values, columns = _recovered(_as_csc(X), base, candidates)
    values = _only(values, columns)
    if not columns.any() or (normalised and _has_ceiling(*_probe(values))):
        return None
    return Counts(values, columns, bool(normalised), base is not None)


@kernel
def _are_counts(starts: np.ndarray, entries: np.ndarray) -> np.ndarray:
    result = np.empty(len(starts) - 1, np.bool_)
    for column in range(len(result)):
        values, n_wrong = entries[starts[column] : starts[column + 1]], 0
        for k in range(len(values)):
            # A missing cell fails no comparison.
            n_wrong += (
                (values[k] < 0) | (values[k] > _LARGEST_COUNT) | (values[k] > np.floor(values[k]))
            )
        result[column] = n_wrong == 0
    return result


def _recovered(
    table: sparse.csc_array, base: float | None, candidates: np.ndarray
) -> tuple[sparse.csc_array, np.ndarray]:
    """The counts under a normalised table, and which columns have any."""
    columns = candidates
    # Other columns can mislead about a shallow row's unit, so it is found again without them.
    for allowed in (0.5, 0.25):
        counts = _unnormalised(table, base, columns)
        # More lenient than for the units, so that columns normalised apart from the rest pass.
        with np.errstate(invalid="ignore"):
            wrong = _share(table, ~(np.abs(counts - np.rint(counts)) < 0.06 * counts))
        columns = candidates & (wrong <= allowed)
        if np.all(wrong[candidates] <= 0.25):
            break
    counts = np.where(_is_whole(counts), np.rint(counts), counts)
    return sparse.csc_array((counts, table.indices, table.indptr), table.shape), columns


def _share(table: sparse.csc_array, marked: np.ndarray) -> np.ndarray:
    """The share of each column's entries that are `marked` and not missing."""
    places = np.flatnonzero(marked)
    counts = np.diff(np.searchsorted(places[~np.isnan(table.data[places])], table.indptr))
    return counts / np.maximum(np.diff(table.indptr), 1)


def _only(table: sparse.csc_array, columns: np.ndarray) -> sparse.csc_array:
    if columns.all():
        return table
    kept = np.where(columns.repeat(np.diff(table.indptr)), table.data, 0)
    return sparse.csc_array((kept, table.indices, table.indptr), table.shape)


def _probe(X: Matrix) -> tuple[np.ndarray, float]:
    """A sample of the non-zero cells, and their share of all."""
    if isinstance(X, np.ndarray):
        cells, stored = X[:: max(1, X.size // _PROBE_CELLS)].ravel(), 1.0
    else:
        cells, stored = (
            X.data[:: max(1, X.nnz // _PROBE_CELLS)],
            X.nnz / np.prod(X.shape, dtype=float),
        )
    found = cells[(cells != 0) & np.isfinite(cells)].astype(np.float64)
    return found, stored * len(found) / max(len(cells), 1)


def _has_ceiling(cells: np.ndarray, density: float) -> bool:
    """Whether the values stop short, as those of binary columns and survey scales do.

    In any mixture of Poisson laws, (k + 1) h[k + 1] / h[k] grows with k, where h is the histogram.
    """
    if not len(cells) or cells.max() <= 1:
        return True
    histogram = np.bincount(cells[(cells > 0) & (cells <= 1000)].astype(int), minlength=1002)
    histogram[0] = len(cells) * (1 / density - 1)
    below, here, above, k = histogram[:-2], histogram[1:-1], histogram[2:], np.arange(1, 1001)
    least = here * np.minimum(here / np.maximum(below, 1) * k / (k + 1), 1)
    return bool(np.any((least > 30) & (here > 0.004 * len(cells)) & (above < least / 4)))


def _has_repeats(rows: Matrix) -> bool:
    """Equal counts in a row stay equal when it is normalised."""
    rows = np.sort(rows if isinstance(rows, np.ndarray) else rows.toarray(), axis=1)
    positive = rows[:, 1:] > 0
    return bool(np.sum(positive & (rows[:, 1:] == rows[:, :-1])) > 0.05 * positive.sum())


def _as_csc(X: Matrix) -> sparse.csc_array:
    with np.errstate(over="ignore"):
        if isinstance(X, np.ndarray):
            parts = spans(X.shape[1], max(1, 2**22 // len(X)))
            blocks = (np.array(X[:, part].T, np.float32, order="C") for part in parts)
            columns = [compressed_rows(block, np.float32).T for block in blocks]
            return sparse.csc_array(sparse.hstack(columns, format="csc"))
        X = by_columns(X)
        values = sparse.csc_array(
            (X.data.astype(np.float32, copy=False), X.indices, X.indptr), X.shape
        )
    if not values.data.all():
        values = values.copy()
        values.eliminate_zeros()
    return values


def _unnormalised(
    table: sparse.csc_array, base: float | None, guides: np.ndarray | None = None
) -> np.ndarray:
    """The entries, with log(1 + x) undone, in units of what a count of 1 became in their row."""
    with np.errstate(all="ignore"):
        data = table.data if base is None else np.expm1(table.data * np.float32(np.log(base)))
        rows = sparse.csc_array((data, table.indices, table.indptr), table.shape)
        rows = (rows if guides is None or guides.all() else rows[:, guides]).tocsr()
        return data / _units(rows.indptr.astype(np.int64), rows.data)[table.indices]


def _is_near_whole(count: np.ndarray) -> np.ndarray:
    """Allows for a file that keeps three decimals of the logarithm, which blur large counts."""
    return (np.abs(count - np.rint(count)) < 0.02 + 0.002 * count) & (count > 0.5) & (count < 100)


_is_whole: Callable[[np.ndarray], np.ndarray] = np.errstate(invalid="ignore")(_is_near_whole)
register_jitable(_is_near_whole)


@kernel(error_model="numpy")
def _units(starts: np.ndarray, entries: np.ndarray) -> np.ndarray:
    """The number of which most of a row's entries are multiples.

    It is usually the smallest. Beside columns of another kind it is the commonest, and in a deep
    row a fraction of one of these.
    """
    units = np.ones(len(starts) - 1, np.float32)
    for row in range(len(units)):
        values = entries[starts[row] : starts[row + 1]]
        anchor, best = np.float32(np.inf), 0.0
        for value in values:
            anchor = value if 0 < value < anchor else anchor
        for trial in range(12):
            if trial == 1:
                smallest, values, run, longest = anchor, np.sort(values), 0, 0
                for k in range(1, len(values)):
                    run = run + 1 if values[k] == values[k - 1] > 0 else 0
                    if run > longest:
                        anchor, longest = values[k], run
            unit = np.float32((anchor if trial % 2 or not trial else smallest) / (1 + trial // 2))
            n_whole = 0
            for value in values:
                n_whole += _is_near_whole(value / unit)
            if n_whole > 1.15 * best:
                units[row], best = unit, n_whole
            if best >= 0.87 * len(values):
                break
    return units
