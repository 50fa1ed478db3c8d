import numpy as np
import pytest
from scipy import sparse

from ngcs._compute.arrays import compressed_rows
from ngcs._compute.transposition import by_columns


@pytest.mark.parametrize("dtype", [bool, np.int16, np.float32, np.float64])
@pytest.mark.parametrize("store", [sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize("shape", [(30, 2500), (200, 3)])
def test_by_columns_matches_scipy(rng, dtype, store, shape):
    table = (rng.integers(1, 9, shape) * (rng.random(shape) < 0.3)).astype(dtype)
    for order in (None, rng.permutation(len(table))):
        found = by_columns(store(table), order)
        expected = sparse.csc_array(table if order is None else table[order])
        assert found.dtype == dtype
        for part in ("indptr", "indices", "data"):
            np.testing.assert_array_equal(getattr(found, part), getattr(expected, part))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [bool, np.float16, ">f8"])
def test_compressed_rows_keeps_every_cell(rng, order, dtype):
    table = np.array(rng.integers(3, size=(7, 12)), dtype, order=order)
    found = compressed_rows(table, np.float64)
    assert found.nnz == np.count_nonzero(table)
    np.testing.assert_array_equal(found.toarray(), table)
