import numpy as np
import pytest

from ngcs._compute.compiler import kernel
from ngcs._compute.lanes import LANES, as_block, root, row, set_row, where_positive, zeros


@kernel
def formula(first, second, out):
    for i in range(len(first)):
        x, y = row(first, i), row(second, i)
        set_row(out, i, where_positive(x, (x - y) * 3 + zeros(out), root(y * y + 1) / y + x))


@pytest.mark.parametrize("types", ["fff", "fdf", "dfd", "ddd"])
def test_rows_compute_as_arrays_do(rng, types):
    x, y = (as_block(rng.normal(size=(5, LANES)), kind) for kind in types[:2])
    out = as_block(np.zeros((5, 1)), types[2])
    formula(x, y, out)
    expected = np.where(x > 0, (x - y) * 3, np.sqrt(y * y + 1) / y + x)
    np.testing.assert_allclose(out, expected, rtol=1e-5, atol=1e-5)
