"""Counts whose row totals follow the network."""

import numpy as np
import pytest
from scipy import sparse, special

from ngcs.selection import select_covariates
from ngcs.selection.depth import find_depth
from ngcs.shuffle import depth_check, shuffled_columns

FORMS = {
    "counts": lambda X: X,
    "sparse": sparse.csr_array,
    "per million": lambda X: 1e6 * X / X.sum(axis=1, keepdims=True),
    "log": lambda X: np.log1p(1e4 * X / X.sum(axis=1, keepdims=True)).round(3),
    "log2": lambda X: np.log2(1 + 1e3 * X / X.sum(axis=1, keepdims=True)).astype(np.float32),
}


@pytest.fixture
def draw_tissue(rng, draw_map):
    """A network, its points, their depth, and counts with each cell's mean multiplied by `fold`."""

    def draw(n_spots, n_genes, fold=lambda points: 1):
        network, points = draw_map(n_spots)
        depth = np.exp(0.7 * np.sin(points @ [6, 3]) + 0.3 * rng.normal(size=n_spots))
        means = np.outer(depth, rng.lognormal(-1, 1.2, n_genes)) * fold(points)
        return network, points, depth, rng.poisson(means * rng.gamma(10, 0.1, means.shape))

    return draw


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shuffled_first", [True, False])
def test_depth_only_and_shuffled_columns_are_calibrated_side_by_side(
    rng, assert_calibrated, draw_tissue, form, shuffled_first
):
    network, _, depth, counts = draw_tissue(400, 2000)
    if shuffled_first or form == "sparse":
        X = FORMS[form](np.hstack([counts, shuffled_columns(counts, rng)]))
    else:
        X = np.hstack([FORMS[form](counts), shuffled_columns(FORMS[form](counts)[:, :1000], rng)])
    found = select_covariates(X, network)
    assert_calibrated(found.log_pvalues[:2000])
    assert_calibrated(found.log_pvalues[2000:])
    assert "totals were allowed for" in found.totals_note
    assert found.depth.logged == form.startswith("log")
    assert np.corrcoef(found.depth.totals, depth)[0, 1] > 0.9


def test_totals_can_be_given_or_turned_off(rng, assert_calibrated, draw_tissue):
    network, _, depth, counts = draw_tissue(400, 1000)
    for X in (counts, depth[:, None] * rng.gamma(2, size=counts.shape)):
        assert_calibrated(select_covariates(X, network, totals=depth).log_pvalues)
        ignored = select_covariates(X, network, totals=None)
        assert ignored.support.mean() > 0.5
        assert ignored.totals_note == ""


@pytest.mark.parametrize("trouble", ["gaps", "empty rows", "batches"])
def test_depth_beside_another_trouble(rng, assert_calibrated, draw_tissue, trouble):
    effects = rng.lognormal(0, 0.5 * (trouble == "batches"), (2, 1500))
    network, points, _, X = draw_tissue(600, 1500, lambda points: effects[1 * (points[:, 1] < 0.4)])
    region = points[:, 1:] < 0.4
    if trouble == "gaps":
        X = np.where(region & (np.arange(1500) % 2 == 0), np.nan, X)
    X = X * ~region if trouble == "empty rows" else X
    found = select_covariates(X, network, nuisance=region if trouble == "batches" else None)
    assert_calibrated(found.log_pvalues)


def test_a_domain_that_many_genes_share_is_not_mirrored_in_the_rest(assert_calibrated, draw_tissue):
    network, _, _, X = draw_tissue(
        2000, 1000, lambda points: 1 + 2 * (points[:, 1:] < 0.3) * (np.arange(1000) < 150)
    )
    found = select_covariates(X, network)
    assert found.support[:150].mean() > 0.9
    assert_calibrated(found.log_pvalues[150:])


def test_markers_that_carry_a_third_of_a_small_panel_are_not_mirrored(rng, draw_map):
    false = []
    for _ in range(6):
        network, points = draw_map(1000)
        depth = np.exp(0.7 * np.sin(5 * points[:, 1:]) + 0.3 * rng.normal(size=(1000, 1)))
        rates = np.tile(rng.lognormal(-1.7, 1, 100), (1000, 1))
        rates[:, :20] = np.where(points[:, :1] < 0.5, 0.8, 0.2)
        support = select_covariates(rng.poisson(depth * rates), network).support
        assert support[:20].all()
        false.append(support[20:].sum())
    # At the nominal rate about one a run is false; mirrored, about twenty are.
    assert np.mean(false) < 4


@pytest.mark.parametrize(("radius", "fold", "ratio"), [(0.45, 1.4, 1.3), (0.06, 4, 0.9)])
def test_power_against_morans_i_of_pearson_residuals(rng, draw_tissue, radius, fold, ratio):
    centres = rng.random((300, 2))

    def discs(points):
        inside = np.linalg.norm(points[:, None] - centres, axis=2) < radius
        return np.pad(1 + (fold - 1) * inside, [(0, 0), (0, 700)], constant_values=1)

    network, _, depth, X = draw_tissue(1000, 1000, discs)
    means = np.outer(depth, X.sum(axis=0)) / depth.sum()
    residuals = (X - means) / np.sqrt(means + 0.1 * means**2 + 1e-9)
    residuals /= residuals.std(axis=0) + 1e-9
    z = np.sum(residuals * (network @ residuals), axis=0) / np.sqrt(2 * network.nnz)
    theirs = z[:300] > -special.ndtri(0.01)
    gain = (select_covariates(X, network).log_pvalues[:300] < np.log(0.01)) - ratio * theirs
    assert theirs.mean() > 0.05
    assert gain.mean() > -3 * gain.std() / np.sqrt(300)


TABLES = {
    "five points": lambda rng, trait, noise: np.clip(np.rint(3 + 0.7 * trait + noise), 1, 5),
    "symptoms": lambda rng, trait, noise: np.clip(np.rint(0.6 * trait + noise), 0, 3),
    "ten points": lambda rng, trait, noise: np.clip(np.rint(4 + 1.5 * trait + 2.5 * noise), 0, 10),
    "marks": lambda rng, trait, noise: np.rint(100 + 10 * trait + 12 * noise),
    "words": lambda rng, trait, noise: sparse.csr_array(trait + noise > 2),
    "scaled words": lambda rng, trait, noise: (trait + noise > 1) / (1 + trait**2),
    "even counts": lambda rng, trait, noise: rng.poisson(3, noise.shape),
    "a few signals": lambda rng, trait, noise: rng.poisson(
        3 * np.exp(trait / 2 * (np.arange(60) < 8))
    ),
    "measurements": lambda rng, trait, noise: np.exp(trait + noise),
}


@pytest.mark.parametrize("table", TABLES)
def test_other_tables_have_no_depth(rng, table):
    X = TABLES[table](rng, rng.normal(size=(1000, 1)), rng.normal(size=(1000, 60)))
    assert find_depth(X) is None


@pytest.mark.parametrize("form", ["counts", "log"])
def test_the_depth_check_shows_what_ignoring_depth_costs(assert_calibrated, draw_tissue, form):
    network, _, _, counts = draw_tissue(600, 300)
    X = FORMS[form](counts)
    assert_calibrated(depth_check(X, network, n_decoys=1000).log_pvalues)
    ignored = depth_check(X, network, n_decoys=1000, totals=None)
    with pytest.raises(AssertionError):
        assert_calibrated(ignored.log_pvalues)
    assert depth_check(counts > 0, network) is None


def test_the_olfactory_bulb(rng, assert_calibrated, real_data):
    bulb = real_data("olfactory_bulb")
    counts = bulb.covariates[:, (bulb.covariates > 0).mean(axis=0) >= 0.1]
    means = np.outer(counts.sum(axis=1), counts.sum(axis=0))[:, ::3] / counts.sum()
    null = rng.poisson(means * rng.gamma(10, 0.1, means.shape))
    assert select_covariates(counts, bulb.network).support.sum() >= 500
    assert_calibrated(select_covariates(FORMS["log"](null), bulb.network).log_pvalues)


def test_a_constant_column_among_counts_is_called_one(draw_tissue):
    network, _, _, counts = draw_tissue(300, 100)
    found = select_covariates(np.column_stack([counts, np.full(300, 3)]), network)
    assert found.notes[-1] == "constant column"


@pytest.mark.parametrize(("n_columns", "n_rising"), [(12, 9), (40, 30)])
def test_a_gradient_in_most_of_a_small_table_is_a_signal(rng, draw_map, n_columns, n_rising):
    network, points = draw_map(800)
    X = rng.poisson(5 * np.exp(1.5 * points[:, :1] * (np.arange(n_columns) < n_rising)))
    found = select_covariates(X, network)
    assert found.depth is None
    assert found.support[:n_rising].all()
