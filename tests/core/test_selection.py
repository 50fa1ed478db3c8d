"""Invariants and bad input, for both methods."""

import numpy as np
import pytest
from scipy import sparse
from threadpoolctl import threadpool_limits

from ngcs.selection.select import METHODS, select_covariates

both_methods = pytest.mark.parametrize("method", METHODS)


@pytest.fixture
def problem(rng, draw_network, draw_signal):
    network, positions = draw_network("sbm", 300, degree=25)
    X = 0.8 * draw_signal(positions, 40, 20) + rng.normal(size=(300, 40))
    X[:, ::4] = X[:, ::4] >= np.minimum(2, X[:, ::4].max(axis=0))  # rare, but never all zero
    X[:, 1::4] = np.maximum(X[:, 1::4].round(), 0)
    return X, network


@both_methods
def test_column_order_scale_and_storage_do_not_matter(rng, problem, method):
    X, network = problem
    expected = select_covariates(X, network, method=method)
    order = rng.permutation(40)
    scale = 10.0 ** rng.choice([-200, -3, 0, 5, 200], 40)
    for store in (np.asarray, np.asfortranarray, sparse.csr_array, sparse.coo_matrix):
        found = select_covariates(
            store((X * scale)[:, order]), store(7 * network.toarray()), method=method
        )
        np.testing.assert_allclose(found.log_pvalues, expected.log_pvalues[order], 2e-3, 2e-3)
        np.testing.assert_allclose(found.effects, expected.effects[order], atol=1e-4)


@both_methods
def test_node_order_matters_only_by_monte_carlo_error(rng, problem, method):
    X, network = problem
    order = rng.permutation(300)
    # Among so few columns, one that changes sides would move the learned weights.
    options = {"method": method, "without": ["learned_weights"] * (method != "paper")}
    expected = select_covariates(X, network, **options)
    found = select_covariates(X[order], network[order][:, order], **options)
    np.testing.assert_allclose(found.effects, expected.effects, atol=1e-3)
    moderate = expected.log_pvalues > np.log(0.01)
    # Each of four tests rests on 2,048 shuffles, in each of two runs.
    error = 1e-6 if method == "paper" else np.sqrt(8 / 2048 / np.exp(expected.log_pvalues))
    assert np.all((np.abs(found.log_pvalues - expected.log_pvalues) < 4 * error)[moderate])
    assert found.support[expected.log_qvalues < np.log(0.005)].all()


@both_methods
@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint8, np.float16, np.float32])
def test_narrow_types_give_the_float64_answer(problem, method, dtype):
    X, network = problem
    narrow = np.clip(40 * X, 0, 120).astype(dtype)
    expected = select_covariates(narrow.astype(float), network, method=method).log_pvalues
    found = select_covariates(narrow, network, method=method).log_pvalues
    np.testing.assert_allclose(found, expected, rtol=1e-9)


@both_methods
def test_a_large_offset_changes_nothing(problem, method):
    X, network = problem
    X = (8 * X[:, 2::4]).round()
    found = select_covariates(X + 1e15, network, method=method).log_pvalues
    np.testing.assert_allclose(
        found, select_covariates(X, network, method=method).log_pvalues, 1e-4
    )


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize("shift", [1, -1])
def test_sparse_indices_out_of_range_are_refused(form, shift):
    good = form(1 - np.eye(20))
    bad = form((good.data, good.indices + shift, good.indptr), good.shape)
    for X, network in ((bad, good), (good, bad)):
        with pytest.raises(ValueError, match="between 0 and 19"):
            select_covariates(X, network)


def test_the_seed_fixes_the_result_whatever_the_threads(problem):
    runs = []
    for threads, seed in ((1, 5), (2, 5), (2, 6)):
        with threadpool_limits(threads):
            runs.append(select_covariates(*problem, random_state=seed).log_pvalues)
    np.testing.assert_array_equal(runs[0], runs[1])
    assert not np.array_equal(runs[0], runs[2])


@both_methods
@pytest.mark.parametrize("store", [np.asarray, sparse.csc_array])
def test_constant_columns_are_untested_and_disturb_nothing(problem, method, store):
    X, network = problem
    expected = select_covariates(X, network, method=method)
    padded = store(np.hstack([X, np.tile([0, 1, 0.1], (300, 1))]))
    found = select_covariates(padded, network, method=method)
    assert found.notes.tolist() == [""] * 40 + ["constant column"] * 3
    assert np.isnan(found.scores[40:]).all()
    np.testing.assert_array_equal(found.support, np.r_[expected.support, [False] * 3])
    np.testing.assert_allclose(found.log_qvalues[:40], expected.log_qvalues, 2e-3, 2e-3)


def shapes(n):
    path = sparse.eye_array(n, k=1)
    return {
        "path": path,
        "ring": path + sparse.eye_array(n, k=1 - n),
        "star": sparse.coo_array((np.ones(n), (np.zeros(n, int), np.arange(n)))),
        "complete": np.ones((n, n)),
        "one edge": sparse.coo_array(([1], ([0], [1])), shape=(n, n)),
        "pairs": sparse.block_diag([np.ones((2, 2))] * (n // 2)),
        "cliques": sparse.block_diag([np.ones((n // 2, n // 2))] * 2),
        "bipartite": np.kron([[0, 1], [1, 0]], np.ones((n // 2, n // 2))),
    }


@both_methods
@pytest.mark.parametrize("n", [4, 200])
@pytest.mark.parametrize("shape", shapes(4))
def test_degenerate_networks_give_one_finite_answer(rng, method, shape, n):
    network = sparse.coo_array(shapes(n)[shape])
    network.resize(n, n)
    X = np.hstack([rng.normal(size=(n, 30)), np.eye(n, 3)])
    first, second = (select_covariates(X, network, method=method) for _ in range(2))
    assert np.isfinite([first.log_pvalues, first.effects]).all()
    np.testing.assert_array_equal(first.log_pvalues, second.log_pvalues)
    assert method == "paper" or first.support.sum() <= 3


@both_methods
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("value", "column"), [(np.inf, 36), (-np.inf, 3)])
def test_an_infinite_cell_is_named(problem, method, store, value, column):
    X, network = problem
    X[17, column] = value
    with pytest.raises(ValueError, match=f"column {column}, row 17"):
        select_covariates(store(X), network, method=method)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, A: {"X": X.T}, "transposed"),
        (lambda X, A: {"X": X.astype(str)}, "real numbers"),
        (lambda X, A: {"network": -A}, "negative"),
        (lambda X, A: {"network": A * np.nan}, "missing or infinite"),
        (lambda X, A: {"network": np.eye(300)}, "no edges"),
        (lambda X, A: {"network": A[:10]}, "square"),
        (lambda X, A: {"n_components": 300}, "below the number of nodes"),
        (lambda X, A: {"fdr": 5}, "between 0 and 1"),
        (lambda X, A: {"method": "Paper"}, "one of calibrated, paper"),
        (lambda X, A: {"directed": True}, "only to the paper's"),
        (lambda X, A: {"method": "paper", "nuisance": X[:, 0]}, "no nuisance"),
        (lambda X, A: {"totals": np.ones(5)}, "300 numbers"),
        (lambda X, A: {"totals": "none"}, "300 numbers"),
        (lambda X, A: {"totals": -np.ones(300)}, "not negative"),
        (lambda X, A: {"categorical": [3]}, "40 booleans"),
        (lambda X, A: {"nuisance": X[:5]}, "5 rows"),
        (lambda X, A: {"nuisance": np.eye(300)}, "too little"),
        (lambda X, A: {"nuisance": X * np.nan}, "nuisance has a missing"),
        (lambda X, A: {"network": sparse.coo_array((10**12, 10**12))}, "GB of memory"),
    ],
)
def test_bad_input_names_its_cause(problem, change, message):
    X, network = problem
    with pytest.raises(ValueError, match=message):
        select_covariates(**{"X": X, "network": network} | change(X, network))


@both_methods
@pytest.mark.parametrize("store", [np.array, sparse.csc_array])
def test_inputs_are_not_modified(problem, method, store):
    X, network = store(problem[0]), 3 * problem[1] + sparse.eye_array(300)
    before = X.copy(), network.copy()
    select_covariates(X, network, method=method)
    assert (before[0] != X).sum() == 0
    assert (before[1] != network).sum() == 0
