import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from ngcs.transfer.kmeans import kmeans


def means_of(points, labels):
    return np.array([points[labels == k].mean(axis=0) for k in range(labels.max() + 1)])


@pytest.mark.parametrize(("n_axes", "n_clusters"), [(1, 2), (3, 3), (9, 6)])
def test_clusters_are_as_tight_as_scikit_learns(rng, n_axes, n_clusters):
    points = rng.normal(size=(700, n_axes))
    points += rng.normal(size=(n_clusters, n_axes))[rng.integers(n_clusters, size=700)]
    labels = kmeans(points, n_clusters, rng)
    squares = np.sum((points[:, None] - means_of(points, labels)) ** 2, axis=2)
    assert np.mean(squares.argmin(axis=1) == labels) > 0.98
    assert squares.min(axis=1).sum() < 1.03 * KMeans(n_clusters, n_init=10).fit(points).inertia_


@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (1e-200, 0), (1e200, 0), (1, 1e9)])
def test_a_sample_finds_separate_clusters_on_any_scale(rng, unit, origin):
    truth = rng.integers(5, size=2000)
    points = origin + unit * (np.eye(5)[truth] + rng.normal(0, 0.03, (2000, 5)))
    assert adjusted_rand_score(kmeans(points, 5, rng, most_rows=300), truth) == 1


def test_too_few_distinct_rows_leave_clusters_empty(rng):
    truth = np.arange(40) % 2
    assert adjusted_rand_score(kmeans(truth[:, None] + [0.1, 0.7], 4, rng), truth) == 1
    for points in (np.ones((9, 2)), np.zeros((9, 2)), np.empty((9, 0))):
        assert len(set(kmeans(points, 3, rng))) == 1
