import numpy as np
import pytest
from scipy import sparse

from ngcs._compute.products import multiply_add, product


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("width", [0, 1, 3, 32, 100, 150])
def test_a_product_is_scipy_s(rng, dtype, width):
    matrix = sparse.random_array((700, 90), density=0.03, format="csr", dtype=dtype, rng=rng)
    block = rng.normal(size=(width, 90)).T
    for form in (matrix, matrix.toarray()):
        found = product(form, block)
        assert found.dtype == dtype
        np.testing.assert_allclose(found, matrix @ block, atol=100 * np.finfo(dtype).eps)


def test_a_block_too_large_for_the_cache_is_added_to_in_several_tasks(rng):
    matrix = sparse.random_array((9000, 40_000), density=0.001, format="csr", rng=rng)
    source, target = rng.normal(size=(40_000, 16)), rng.normal(size=(9000, 16))
    expected = 2 * (matrix @ source) - target
    multiply_add(matrix, source, target, 2, -1)
    np.testing.assert_allclose(target, expected, atol=1e-12)
