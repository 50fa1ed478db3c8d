"""Store a sparse table by columns, faster than SciPy does and with its rows in any order."""

import numpy as np
from scipy import sparse

from ngcs._compute.compiler import kernel
from ngcs._compute.simd import prefetch

# So many columns' ends stay in the cache while they are written to.
_OPEN_COLUMNS = 1024
_ENTRIES_PER_VISIT = 32


def by_columns(X: sparse.sparray, order: np.ndarray | None = None) -> sparse.csc_array:
    """``X[order].tocsc()`` of a CSR or CSC matrix with sorted entries, which stay sorted."""
    if order is None and X.format == "csc":
        return X
    X, (n_rows, n_columns) = X.tocsr(), X.shape
    values = X.data if X.data.itemsize <= 8 else X.data.astype(np.float64)
    index = sparse.get_index_dtype(maxval=max(X.nnz, n_rows))
    rows, data = np.empty(X.nnz, index), np.empty(X.nnz, values.dtype)
    order = np.arange(n_rows) if order is None else order
    firsts, stops = (X.indptr[order + shift].astype(np.uint64) for shift in (0, 1))
    width = max(_OPEN_COLUMNS, _ENTRIES_PER_VISIT * n_rows * n_columns // max(X.nnz, 1))
    bits = f"u{values.itemsize}"  # only the width of a value matters to the kernel
    source = X.indices[: X.nnz], np.ascontiguousarray(values).view(bits)
    starts = _transpose(firsts, stops, *source, n_columns, width, rows, data.view(bits))
    return sparse.csc_array((data, rows, starts.astype(index)), shape=X.shape)


@kernel
def _transpose(
    firsts: np.ndarray,
    stops: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    n_columns: int,
    width: int,
    rows: np.ndarray,
    data: np.ndarray,
) -> np.ndarray:
    """Fill `rows` and `data`, `width` columns at a time, and return where each column starts."""
    unsigned, starts = np.uint64, np.zeros(n_columns + 1, np.int64)
    for entry in range(len(columns)):
        starts[unsigned(columns[entry] + 1)] += 1
    for column in range(n_columns):
        starts[column + 1] += starts[column]
    places = starts.copy()
    for limit in range(width, n_columns + width, width):
        for i in range(len(firsts)):
            coming = np.int64(firsts[min(i + 4, len(firsts) - 1)])
            for offset in range(0, 64, 16):
                prefetch(columns, coming + offset)
                prefetch(values, coming + offset)
            entry = firsts[i]
            while entry < stops[i] and columns[entry] < limit:
                place = places[unsigned(columns[entry])]
                places[unsigned(columns[entry])] = place + 1
                rows[unsigned(place)], data[unsigned(place)] = i, values[entry]
                prefetch(rows, place + 16)
                prefetch(data, place + 16)
                entry += unsigned(1)
            firsts[i] = entry
    return starts
