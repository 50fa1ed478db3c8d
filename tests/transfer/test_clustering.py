import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, confusion_matrix

from ngcs import NGCS, NGClu
from ngcs.networks import weights
from ngcs.networks.generators import sbm
from ngcs.selection import select_covariates


def error(found, truth):
    table = confusion_matrix(found, truth)
    return 1 - table[linear_sum_assignment(-table)].sum() / len(truth)


@pytest.mark.parametrize("mixing", [0.1, 10], ids=["assortative", "disassortative"])
def test_edges_halve_the_error_on_study_one(draw, mixing):
    data = draw(mixing=mixing)
    ours = NGClu(3).fit(data.X1, network=data.A)
    paper = NGClu(3, selector=NGCS("paper", n_components=3)).fit(data.X1, network=data.A)
    assert error(ours.labels_, data.g1) < error(paper.labels_, data.g1) / 2
    # New rows have no edges to gain from.
    assert error(ours.predict(data.X3), data.g3) < error(paper.predict(data.X3), data.g3) + 0.03
    confidence = ours.predict_proba(data.X3).max(axis=1).mean()
    assert confidence == pytest.approx(1 - error(ours.predict(data.X3), data.g3), abs=0.06)


@pytest.mark.parametrize("kind", ["words", "counts"])
def test_bags_are_clustered_by_topic_not_by_length(draw, kind):
    data = draw(kind, signal=1.2)
    model = NGClu(3).fit(sparse.csr_array(data.X1), network=data.A, X_unlinked=data.X2)
    assert error(model.labels_[:600], data.g1) < 0.03
    assert error(model.labels_[600:], data.g2) < 0.3
    assert np.array_equal(model.labels_[600:], model.predict(data.X2))


@pytest.mark.parametrize("communities", [1, 3])
def test_an_unrelated_network_does_not_outvote_the_covariates(rng, draw, communities):
    data = draw(signal=1.3)
    network = sbm(rng.integers(communities, size=600), 0.02 + np.eye(communities), 40, rng)
    plain = KMeans(3, n_init=10, random_state=0).fit_predict(data.X1)
    assert (
        error(NGClu(3).fit_predict(data.X1, network=network), data.g1)
        < error(plain, data.g1) + 0.03
    )


def test_the_network_alone_clusters_when_covariates_are_noise(draw):
    data = draw(signal=0)
    assert error(NGClu(3).fit_predict(data.X1, network=data.A), data.g1) < 0.05


def test_a_large_cluster_is_not_split_into_its_circles_of_friends(rng):
    truth = rng.choice(3, 900, p=[0.6, 0.3, 0.1])
    mixing = 0.05 + np.kron(np.eye(3), 0.3 + 2 * np.eye(4))
    network = sbm(4 * truth + rng.integers(4, size=900), mixing, 20, rng)
    X = rng.normal(size=(900, 100))
    X[:, :21] += truth[:, None] == np.arange(21) % 3
    assert error(NGClu(3).fit_predict(X, network=network), truth) < 0.05


@pytest.mark.parametrize("mixing", [0.1, 1], ids=["edges follow both", "edges follow the batch"])
def test_clusters_do_not_follow_a_nuisance(rng, draw, mixing):
    data = draw(k=2, signal=1)
    batch, unseen = rng.integers(2, size=600), rng.integers(2, size=100)
    shift = 2 * rng.normal(size=200)
    blocks = np.kron(np.where(np.eye(2), 1, mixing), 0.03 + np.eye(2))
    labels = NGClu(2).fit_predict(
        data.X1 + np.outer(batch, shift),
        network=sbm(2 * data.g1 + batch, blocks, 15, rng),
        X_unlinked=data.X2 + np.outer(unseen, shift),
        nuisance=np.array(["a", "b"])[batch],
    )
    assert abs(adjusted_rand_score(labels, np.r_[batch, unseen])) < 0.03
    assert error(labels, np.r_[data.g1, data.g2]) < 0.05


def test_the_bulbs_layers_are_not_cut_into_regions(rng, real_data):
    bulb, errors = real_data("olfactory_bulb"), []
    counts = bulb.covariates[:, (bulb.covariates > 0).mean(axis=0) > 0.5]
    for _ in range(3):
        rows = rng.permutation(260)[:208]
        labels = NGClu(5).fit_predict(counts[rows], network=bulb.network[rows][:, rows])
        errors.append(error(labels, bulb.labels[rows]))
    assert np.median(errors) < 0.3


def test_households_do_not_hide_clear_clusters(rng, draw):
    data, household = draw(signal=1.5), np.arange(600) // 3
    data.X1[:, -10:] += 0.7 * rng.normal(size=(200, 10))[household]
    labels = NGClu(3).fit_predict(data.X1, network=household[:, None] == household)
    assert error(labels, data.g1) < 0.05


def test_a_nuisance_that_only_correlates_with_the_clusters_leaves_them(rng, draw):
    data = draw(k=2, signal=1)
    model = NGClu(2).fit(data.X1, network=data.A, nuisance=0.5 * data.g1 + rng.normal(size=600))
    assert error(model.predict(data.X3), data.g3) < 0.02


def test_skewed_amounts_are_clustered_on_their_logarithms(draw):
    data = draw(signal=1)
    model = NGClu(3).fit(np.exp(1.5 * data.X1[:, :60]), network=data.A)
    assert error(model.predict(np.exp(1.5 * data.X3[:, :60])), data.g3) < 0.12


@pytest.mark.parametrize(("k", "mixing"), [(2, 0.1), (3, 0.3), (5, 0.1), (3, 1)])
def test_the_number_of_clusters_is_found(draw, k, mixing):
    data = draw(k=k, signal=1.5, mixing=mixing)
    assert NGClu("auto").fit(data.X1, network=data.A).n_clusters_ == k


@pytest.mark.parametrize("on_a_map", [True, False])
def test_pure_noise_is_one_cluster(rng, draw, on_a_map):
    counts = []
    for _ in range(5):
        data = draw(signal=0, mixing=1)
        links = {"coordinates": rng.random((600, 2))} if on_a_map else {"network": data.A}
        counts.append(NGClu("auto").fit(data.X1, **links).n_clusters_)
    # At a false alarm rate of 5%, three alarms in five runs have a chance of 0.001.
    assert counts.count(1) >= 3


@pytest.mark.parametrize("n_clusters", [0, 601, 2.5, "many"])
def test_an_impossible_number_of_clusters_is_refused(draw, n_clusters):
    data = draw()
    with pytest.raises(ValueError, match="n_clusters must be"):
        NGClu(n_clusters).fit(data.X1, network=data.A)


def test_weights_are_weighed_once_a_fit(rng, draw, monkeypatch):
    data, calls, contrast = draw(), [], weights._contrast
    network = data.A * rng.lognormal(size=data.A.shape)
    monkeypatch.setattr(weights, "_contrast", lambda A: calls.append(A) or contrast(A))
    select_covariates(data.X1, network)
    by_selector = len(calls)
    NGClu(3).fit(data.X1, network=network)
    assert len(calls) == 2 * by_selector > 0
