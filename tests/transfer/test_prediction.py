import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifierCV, RidgeCV
from threadpoolctl import threadpool_limits

from ngcs import NGClassifier, NGEmbedding, NGReg
from ngcs.selection import select_covariates
from ngcs.transfer import evidence
from ngcs.transfer.design import Design
from ngcs.transfer.explain import compare_predictions, markers
from ngcs.transfer.linked import LinkedStudy

ALPHAS = np.logspace(-2, 5, 30)


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2))


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", [(80, 30), (30, 80), (450, 420)])
@pytest.mark.parametrize("n_removed", [0, 2])
def test_ridge_and_axes_match_plain_linear_algebra(rng, store, shape, n_removed):
    rates = 0.2 + np.eye(7)[np.arange(shape[0]) % 7][:, np.arange(shape[1]) % 7]
    Z, targets = rng.poisson(rates).astype(float), rng.normal(size=(shape[0], 70))
    removed = np.linalg.qr(rng.normal(size=(shape[1], n_removed)))[0]
    centred, design = Z - Z.mean(axis=0), Design(store(Z))
    centred -= centred @ removed @ removed.T
    design.removed = removed.astype(np.float32)
    exact = np.linalg.solve(centred.T @ centred + 20 * np.eye(shape[1]), centred.T @ targets)
    np.testing.assert_allclose(design.ridge(targets, 20, 100), exact, atol=1e-4)
    expected = np.linalg.svd(centred)[1][:5] ** 2 / shape[0]
    variances, axes = design.principal_axes(5)
    np.testing.assert_allclose(variances, expected, rtol=1e-3)
    np.testing.assert_allclose(
        np.cov(centred @ axes, rowvar=False, ddof=0), np.diag(variances), atol=1e-3
    )


def test_probabilities_do_not_depend_on_the_threads(draw):
    data, runs = draw("measurements", n=450), []
    for threads in (1, 2):
        with threadpool_limits(threads):
            runs.append(NGClassifier().fit(data.X2, data.g2, **data.linked).predict_proba(data.X3))
    np.testing.assert_array_equal(*runs)


@pytest.mark.parametrize("kind", ["measurements", "words"])
def test_the_network_beats_ridge_when_labels_are_few(draw, kind):
    leads = []
    for data in (draw(kind, n=40) for _ in range(4)):
        ours = NGClassifier().fit(data.X2, data.g2, **data.linked).score(data.X3, data.g3)
        features = NGEmbedding().fit(data.X1, network=data.A).transform
        on_features = LogisticRegression().fit(features(data.X2), data.g2)
        ridge = RidgeClassifierCV(ALPHAS).fit(data.X2, data.g2).score(data.X3, data.g3)
        leads.append(min(ours, on_features.score(features(data.X3), data.g3)) - ridge)
    assert np.mean(leads) > 0.05


@pytest.mark.parametrize("mixing", [0.1, 1], ids=["unrelated response", "unrelated network"])
def test_a_useless_network_costs_almost_nothing(rng, draw, mixing):
    data = draw(mixing=mixing, n=300)
    slopes = rng.normal(size=200) * (np.arange(200) >= 30) / 13
    y = data.X2 @ slopes + 0.5 * rng.normal(size=300)
    ours, ridge = NGReg().fit(data.X2, y, **data.linked), RidgeCV(ALPHAS).fit(data.X2, y)
    truth = data.X3 @ slopes
    assert rmse(ours.predict(data.X3), truth) < 1.1 * rmse(ridge.predict(data.X3), truth)


def test_a_noiseless_response_is_recovered_and_pure_noise_is_shrunk(rng, draw):
    data = draw(n=300)
    slopes = rng.normal(size=200)
    model = NGReg().fit(data.X2, data.X2 @ slopes + 7, **data.linked)
    np.testing.assert_allclose([*model.coef_, model.intercept_], [*slopes, 7], atol=0.01)
    assert model.fit(data.X2, rng.normal(size=300), **data.linked).predict(data.X3).std() < 0.25


@pytest.mark.parametrize("kind", ["measurements", "words", "counts"])
def test_intervals_and_probabilities_are_calibrated(rng, draw, kind):
    data = draw(kind, signal=0.2 if kind == "counts" else 0.6, n=400)
    y, new = (g + 0.5 * rng.normal(size=len(g)) for g in (data.g2, data.g3))
    mean, sd = NGReg().fit(data.X2, y, **data.linked).predict(data.X3, return_std=True)
    # Four standard errors of a share, estimated on the labelled rows and checked on the test rows.
    tolerance = 4 * np.sqrt(1 / 400 + 1 / 2000)
    assert abs(np.mean(np.abs(new - mean) < 1.645 * sd) - 0.9) < 0.3 * tolerance
    model = NGClassifier().fit(data.X2, data.g2, **data.linked)
    confidence = model.predict_proba(data.X3).max(axis=1).mean()
    assert abs(confidence - model.score(data.X3, data.g3)) < 0.4 * tolerance


@pytest.mark.parametrize("kind", ["measurements", "words"])
def test_units_storage_and_order_do_not_matter(rng, draw, kind):
    data = draw(kind)
    y, p = data.g2 + rng.normal(size=100), data.X1.shape[1]
    selection = select_covariates(data.X1, data.A)

    def predictions(change, y=y):
        study = LinkedStudy(change(data.X1), data.A, selection)
        return study.regression(change(data.X2), y).scores(change(data.X3))[:, 0]

    expected, units = predictions(np.asarray), 10.0 ** rng.choice([-200, 0, 200], p)
    np.testing.assert_allclose(predictions(lambda X: X * units), expected, atol=1e-3)
    np.testing.assert_allclose(predictions(sparse.csc_array), expected, atol=1e-3)
    np.testing.assert_allclose(predictions(np.asarray, y * 1e200) / 1e200, expected, atol=1e-3)
    # The selector's shuffles differ with the order, so only nearly.
    rows, columns = rng.permutation(600), rng.permutation(p)
    model = NGReg().fit(
        data.X2[:, columns], y, X_linked=data.X1[rows][:, columns], network=data.A[rows][:, rows]
    )
    assert np.corrcoef(model.predict(data.X3[:, columns]), expected)[0, 1] > 0.95


@pytest.mark.parametrize("kind", ["measurements", "words"])
def test_coefficients_describe_the_predictions(rng, draw, kind):
    data = draw(kind)
    model = NGReg().fit(data.X2, data.g2 + 0.3 * rng.normal(size=100), **data.linked)
    predicted, linear = model.predict(data.X1), data.X1 @ model.coef_ + model.intercept_
    assert rmse(predicted, linear) < (1e-9 if kind == "measurements" else 0.3) * predicted.std()


def test_many_labels_are_fitted_by_iteration_as_well_as_exactly(rng, draw, monkeypatch):
    data = draw(n=700)
    slopes = rng.normal(size=200) / 20
    y, truth = data.g2 + data.X2 @ slopes + 0.5 * rng.normal(size=700), data.g3 + data.X3 @ slopes
    exact = NGReg().fit(data.X2, y, **data.linked).predict(data.X3)
    monkeypatch.setattr(evidence, "_EXACT_ROWS", 200)
    iterated = NGReg().fit(data.X2, y, **data.linked).predict(data.X3)
    assert rmse(iterated, truth) < 1.1 * rmse(exact, truth)


def test_a_class_between_two_others_is_not_masked(rng, draw):
    data = draw(n=300)
    X1, X2, X3 = (
        4 * g[:, None] + rng.normal(size=(len(g), 2)) for g in (data.g1, data.g2, data.g3)
    )
    model = NGClassifier().fit(X2, data.g2, X_linked=X1, network=data.A)
    assert model.score(X3, data.g3) > 0.95
    assert model.predict_proba(X3).max(axis=1).mean() > 0.93


def test_mixed_tables_with_gaps_and_text_labels(rng, draw):
    data = draw(signal=0, n=200)

    def table(X, groups):
        colour = np.array(["red", "green", "blue"], object)[groups]
        frame = pd.DataFrame(X[:, :5]).add_prefix("x").assign(colour=colour)
        return frame.mask(rng.random(frame.shape) < 0.05)

    labels = np.array(["b", "a", "c"])
    model = NGClassifier().fit(
        table(data.X2, data.g2), labels[data.g2], X_linked=table(data.X1, data.g1), network=data.A
    )
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert model.score(table(data.X3, data.g3).iloc[:, ::-1], labels[data.g3]) > 0.93


def test_a_column_that_varies_only_in_study_two_is_used(rng, draw):
    data = draw(n=300)
    data.X1[:, -1] = 0
    model = NGReg().fit(data.X2, 3 * data.X2[:, -1] + 0.1 * rng.normal(size=300), **data.linked)
    assert model.coef_[-1] == pytest.approx(3, abs=0.2)


@pytest.mark.parametrize("estimator", [NGReg, NGClassifier])
def test_a_masked_label_is_refused(draw, estimator):
    data = draw()
    with pytest.raises(ValueError, match="NaN"):
        estimator().fit(data.X2, np.ma.masked_equal(data.g2, 1), **data.linked)


def test_own_edges_do_not_flatter_a_linked_rows_features(rng, draw):
    """On noise columns, only a row's own edges could tell its group."""
    data = draw()
    noise = rng.normal(size=(600, 1500))
    selection = select_covariates(noise, data.A)
    selection.support[:] = True
    embedding = LinkedStudy(noise, data.A, selection).embedding
    spectral = embedding.features(noise)[:, embedding.views["spectral"]]
    fit = LogisticRegression().fit(spectral[:300], data.g1[:300])
    assert fit.score(spectral[300:], data.g1[300:]) < 1 / 3 + 5 * np.sqrt(2 / 9 / 300)


@pytest.mark.parametrize("kind", ["measurements", "words"])
def test_least_squares_on_linked_rows_features_carries_over_to_new_rows(draw, kind):
    data = draw(kind, n=600)
    features = NGEmbedding().fit(data.X1, network=data.A).transform
    linked, unlinked = (
        rmse(LinearRegression().fit(features(X), groups).predict(features(data.X3)), data.g3)
        for X, groups in ((data.X1, data.g1), (data.X2, data.g2))
    )
    assert linked < 1.2 * unlinked


@pytest.mark.parametrize("k", [2, 5])
def test_one_label_a_class_is_enough(draw, k):
    scores = []
    for _ in range(7):  # a single row a class is a matter of luck
        data = draw(k=k, signal=2.5)
        rows = np.unique(data.g2, return_index=True)[1]
        model = NGClassifier().fit(data.X2[rows], data.g2[rows], **data.linked)
        scores.append(model.score(data.X3, data.g3))
    assert np.mean(scores) > 0.8


def test_copies_of_labelled_rows_change_nothing(rng, draw):
    data = draw()
    y, copies = data.g2 + rng.normal(size=100), np.r_[0:100, rng.integers(100, size=150)]
    once, again = (
        NGReg().fit(data.X2[rows], y[rows], **data.linked).predict(data.X3, return_std=True)
        for rows in (np.arange(100), copies)
    )
    np.testing.assert_allclose(again, once, atol=1e-6)


def test_a_wild_cell_in_study_one_does_not_silence_its_column(rng, draw):
    data = draw(n=300)
    data.X1[0, -1] = 99999
    model = NGReg().fit(data.X2, 3 * data.X2[:, -1] + 0.1 * rng.normal(size=300), **data.linked)
    assert model.coef_[-1] == pytest.approx(3, abs=0.2)


def test_a_response_that_adds_up_sparse_amounts_is_fitted_as_such(rng, draw):
    data, slopes = draw(), rng.normal(size=60)
    X1, X2 = rng.exponential(size=(2, 600, 60)) * (rng.random((2, 600, 60)) < 0.2)
    model = NGReg().fit(X2, X2 @ slopes + 0.1 * rng.normal(size=600), X_linked=X1, network=data.A)
    np.testing.assert_allclose(model.coef_, slopes, atol=0.05)


def test_a_constant_column_may_take_any_value_in_new_rows(rng, draw):
    data = draw()
    data.X1[:, -1] = data.X2[:, -1] = data.X3[:, -1] = 0
    model = NGReg().fit(data.X2, data.g2 + rng.normal(size=100), **data.linked)
    expected, data.X3[:, -1] = model.predict(data.X3), 1e200
    np.testing.assert_array_equal(model.predict(data.X3), expected)


def test_the_comparison_and_the_markers_tell_the_truth(draw):
    data = draw(n=150)
    study = LinkedStudy(data.X1, data.A, select_covariates(data.X1, data.A))
    found = compare_predictions(study, data.X2, data.g2, classify=True)
    accuracy = np.mean(study.classifier(data.X2, data.g2).scores(data.X3).argmax(1) == data.g3)
    assert found.with_network == pytest.approx(accuracy, abs=4 * 0.45 / np.sqrt(150))
    assert found.with_network > found.without_network - found.standard_error
    for group, marks in enumerate(markers(data.X1, data.g1, study.levels)):
        assert [(m.column < 30, m.column % 3, m.difference > 0) for m in marks] == [
            (True, group, True)
        ] * 5


def test_weibo_topics_predict_the_one_left_out_better_than_the_papers(rng, real_data):
    data = real_data("sinanet")
    errors = []
    for _ in range(4):
        users = rng.permutation(3490)
        share, topics = data.covariates[users, 5], data.covariates[users]
        network = data.network[users[:2000]][:, users[:2000]]
        X = np.hstack([np.delete(topics, 5, axis=1), rng.normal(size=(3490, 991))])
        z = share[2000:2300] + 0.5 * rng.normal(size=300)
        for settings in ({}, {"method": "paper", "n_components": 10}):
            study = LinkedStudy(X[:2000], network, select_covariates(X[:2000], network, **settings))
            errors.append(rmse(study.regression(X[2000:2300], z).scores(X)[:, 0], share))
    assert np.mean(errors[::2]) < np.mean(errors[1::2])


def test_a_sample_of_a_large_study_teaches_nearly_as_well(draw, monkeypatch):
    data = draw("words", signal=1)
    whole = NGClassifier().fit(data.X2, data.g2, **data.linked).score(data.X3, data.g3)
    monkeypatch.setattr("ngcs.transfer.embedding._MOST_ROWS", 500)
    monkeypatch.setattr("ngcs.transfer.embedding._CELLS_AT_ONCE", 20_000)
    sampled = NGClassifier().fit(data.X2, data.g2, **data.linked).score(data.X3, data.g3)
    assert sampled == pytest.approx(whole, abs=0.04)
