import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

from ngcs import NGCS, NGClu, NGReg
from ngcs.example import simulate_example
from ngcs.selection import EmptySelectionWarning
from ngcs.transfer import components
from ngcs.transfer.lanczos import leading_axes
from ngcs.transfer.paper import principal_component_regression, spectral_kmeans


@pytest.mark.parametrize("shape", [(60, 8), (20, 50)])
def test_pcr_matches_scikit_learn(rng, shape):
    X, z = rng.normal(3, 1, shape), rng.normal(size=shape[0])
    coef, intercept = principal_component_regression(X, z, 4)
    reference = make_pipeline(PCA(4, svd_solver="full"), LinearRegression()).fit(X, z)
    np.testing.assert_allclose(X @ coef + intercept, reference.predict(X))


def test_large_sparse_components_match_the_exact_ones(rng, monkeypatch):
    rates = np.where(rng.integers(4, size=(600, 1)) == np.arange(200) % 4, 0.4, 0.01)
    X = sparse.csr_array(rng.poisson(rates).astype(float))
    exact = np.linalg.svd(stats.zscore(X.toarray()))[1][:3] ** 2 / 600
    monkeypatch.setattr(components, "_EXACT_SIZE", 50)
    parts = components.principal_components(X, 3, standardize=True)
    np.testing.assert_allclose(parts.variances, exact, rtol=1e-4)
    np.testing.assert_allclose(parts.scores, (X - parts.centre) @ parts.loadings, atol=1e-9)


@pytest.mark.parametrize("shape", [(401, 203), (203, 401)])
def test_lanczos_iteration_finds_the_singular_vectors(rng, shape):
    left, _, right = np.linalg.svd(rng.normal(size=shape), full_matrices=False)
    axes = leading_axes(left * np.linspace(2, 0.1, len(right)) @ right, 3)
    np.testing.assert_allclose(np.abs(right[:3] @ axes), np.eye(3), atol=3e-3)


def test_balanced_indicators_give_every_component_asked_for():
    for levels in range(5, 120):
        X = np.tile(np.eye(levels), (3, 1))
        parts = components.principal_components(X, 3, standardize=True)
        np.testing.assert_allclose(parts.variances, [levels / (levels - 1)] * 3)


@pytest.mark.parametrize("unit", [1, 1e-30, 1e-10, 1e10, 1e60])
@pytest.mark.parametrize(
    ("top", "rest"), [([3, 3, 3], 1), ([3, 3, 2], 1), ([1e5, 3, 2], 1), ([3, 2], 0), ([4, 3, 2], 0)]
)
def test_single_precision_gives_way_on_ties_low_rank_and_extremes(rng, top, rest, unit):
    left, _, right = np.linalg.svd(rng.normal(size=(200, 160)), full_matrices=False)
    values = unit * np.r_[top, rest * rng.random(160 - len(top))]
    parts = components.principal_components(left * values @ right, 3, centre=False, single=True)
    np.testing.assert_allclose(200 * parts.variances, values[: len(top)] ** 2, rtol=1e-4)


@pytest.mark.parametrize("standardize", [True, False])
def test_the_estimators_are_the_papers_steps_on_the_selected_columns(seed, standardize):
    data = simulate_example(seed)
    selector = NGCS("paper", n_components=3, standardize=standardize)
    model = NGReg(selector=selector)
    model.fit(data.X_unlinked, data.response, X_linked=data.X_linked, network=data.network)
    kept = model.selector_.get_support()
    coef, intercept = principal_component_regression(
        data.X_unlinked[:, kept], data.response, 3, standardize=standardize
    )
    np.testing.assert_allclose(model.coef_[kept], coef, atol=1e-12)
    assert not model.coef_[~kept].any()
    mean, sd = model.predict(data.X_new, return_std=True)
    np.testing.assert_allclose(mean, data.X_new[:, kept] @ coef + intercept, atol=1e-12)
    assert np.all((sd > 0.4) & (sd < 0.9))

    clusters = NGClu(3, selector=selector)
    clusters.fit(data.X_linked, network=data.network, X_unlinked=data.X_unlinked)
    both = np.vstack([data.X_linked, data.X_unlinked])
    expected = spectral_kmeans(both[:, kept], 3, 3, standardize=standardize)
    assert adjusted_rand_score(clusters.labels_, expected) == 1
    assert np.mean(clusters.predict(both) == clusters.labels_) > 0.99


def test_an_empty_selection_has_a_defined_result(rng, seed):
    data = simulate_example(seed)
    selector = NGCS("paper", n_components=3, threshold="bh", fdr=1e-9)
    X1, X2 = rng.normal(size=(600, 5)), rng.normal(size=(150, 5))
    with pytest.warns(EmptySelectionWarning, match="mean response"):
        model = NGReg(selector=selector).fit(X2, data.response, X_linked=X1, network=data.network)
    np.testing.assert_allclose(model.predict(X1), data.response.mean())
    with pytest.warns(EmptySelectionWarning, match="network alone"):
        labels = NGClu(3, selector=selector).fit(X1, network=data.network, X_unlinked=X2).labels_
    assert adjusted_rand_score(labels[:600], data.communities[:600]) > 0.9
    assert not labels[600:].any()
