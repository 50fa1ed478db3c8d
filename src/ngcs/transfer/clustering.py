"""NG-Clu: cluster subjects, with or without a network, in the embedding."""

from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ngcs._compute.products import product
from ngcs._compute.progress import stage
from ngcs._compute.threads import own_threads, parallel_map
from ngcs.networks.adjacency import as_adjacency, components, normalized, reweighted
from ngcs.networks.weights import tame_weights
from ngcs.selection import Selection
from ngcs.transfer.embedding import Embedding, lazy_walk, unit_rows
from ngcs.transfer.kmeans import kmeans
from ngcs.transfer.mixture import Mixture, edge_agreement, fit_mixture, likelihood_gain
from ngcs.transfer.prediction import Model

MOST_AUTO_CLUSTERS = 20
# One more cluster must add this share of what the others have gained.
_WORTH_A_CLUSTER = 0.03
_COUNTING_STEPS = 6
# In standard errors. The lead is the best of many, and edges that share a node are not independent.
_CLEAR_LEAD = 4
_LUCKY_COLUMNS = 8
_PIECES_A_CLUSTER = 10
_ROWS_A_DIMENSION = 10
_SMOOTHING_STEPS = 4
_KMEANS_STARTS, _SAMPLE_ROWS = 4, 3000


class Clusters(NamedTuple):
    """Study 1's rows, which use their edges too, then Study 2's; and the model for new rows."""

    labels: np.ndarray
    probabilities: np.ndarray
    model: Model


class _Space(NamedTuple):
    """Points to cluster, and the map that makes them from the embedding's features."""

    points: np.ndarray
    axes: np.ndarray


@own_threads()
def fit_clusters(
    embedding: Embedding,
    X: Any,
    network: Any,
    selection: Selection,
    n_clusters: int | str,
    *,
    X_unlinked: Any = None,
    random_state: Any = 0,
) -> Clusters:
    """Cluster both studies, numbering the clusters from the largest. See docs/transfer.md."""
    adjacency = tame_weights(as_adjacency(network), selection.taming)
    check_n_clusters(n_clusters, adjacency.shape[0])
    # In these units the weights' variance is that of the counts the block model assumes.
    unit = adjacency.data.sum() / (adjacency.data @ adjacency.data)
    adjacency = reweighted(adjacency, np.multiply(adjacency.data, unit, dtype=np.float32))
    studies = {"X": X} if X_unlinked is None else {"X": X, "X_unlinked": X_unlinked}
    features = np.vstack(
        [
            embedding.by_block(table, lambda rows: rows.features.astype(np.float32), name)
            for name, table in studies.items()
        ]
    )
    mean = features.mean(axis=0, dtype=np.float64)
    features -= mean.astype(np.float32)
    search = _Search(embedding, features, adjacency, selection, np.random.default_rng(random_state))
    with stage("Clustering"):
        space, fit = search.best(search.count() if n_clusters == "auto" else int(n_clusters))
    on_features = space.axes @ fit.slopes
    coefficients = np.vstack([np.zeros((len(embedding.variances), len(fit.offset))), on_features])
    model = Model(replace(embedding, own_edges=None), coefficients, fit.offset - mean @ on_features)
    return by_size(fit.labels, fit.membership, model)


def check_n_clusters(n_clusters: Any, n_nodes: int) -> None:
    if n_clusters != "auto" and not (
        isinstance(n_clusters, Integral) and 1 <= int(n_clusters) <= n_nodes
    ):
        raise ValueError(
            f"n_clusters must be 'auto' or a whole number from 1 to the number of nodes "
            f"({n_nodes}), not {n_clusters!r}."
        )


def by_size(labels: np.ndarray, probabilities: np.ndarray, model: Model) -> Clusters:
    order = np.argsort(-np.bincount(labels, minlength=len(model.offset)), kind="stable")
    model = replace(model, coefficients=model.coefficients[:, order], offset=model.offset[order])
    return Clusters(np.argsort(order)[labels], probabilities[:, order], model)


def _gain(space: _Space, fit: Mixture) -> float:
    return likelihood_gain(space.points, fit.labels, fit.log_prior)


class _Search:
    """Fits mixtures in several spaces and from several starts, and lets the edges choose."""

    def __init__(
        self,
        embedding: Embedding,
        features: np.ndarray,
        adjacency: sparse.csr_array,
        selection: Selection,
        rng: np.random.Generator,
    ) -> None:
        self.views, self.is_bag = embedding.views, embedding.scaling.in_bag.any()
        self.loadings = embedding.loadings
        self.features, self.adjacency, self.rng = features, adjacency, rng
        self.walk = lazy_walk(adjacency)
        self.n_linked, self.n_edges = adjacency.shape[0], float(adjacency.sum()) / 2
        # The network's own communities may be the very batches that were adjusted away.
        self.spectral = selection.embedding[:, : 0 if embedding.adjusted else None]

    def best(self, n_clusters: int) -> tuple[_Space, Mixture]:
        plain = self._space(["leading"], self.features.shape[1])
        unguided = plain, self._covariate_led(plain, n_clusters)
        fits = [*self._guided_fits(n_clusters), unguided]
        # Judged on the labels that covariates alone give, a fit cannot agree by copying neighbours.
        unaided = [(space.points @ fit.slopes + fit.offset).argmax(axis=1) for space, fit in fits]
        agreement = np.array([edge_agreement(self.adjacency, labels).sum() for labels in unaided])
        plain_gain = _gain(*unguided)
        # Households, say, are too small for their edges to tell which way to cut the whole.
        pieces = np.bincount(components(self.adjacency))
        if plain.points.size and pieces.max() * n_clusters * _PIECES_A_CLUSTER < self.n_linked:
            return max(fits, key=lambda rival: likelihood_gain(plain.points, rival[1].labels))
        if (most := agreement.max()) * self.n_edges > n_clusters**2 * np.log1p(self.n_edges) / 2:
            # Every subject has one vote for the winner, however many edges it has.
            votes = sparse.diags_array(1 / (self.adjacency.sum(axis=1) + 1e-9)) @ self.adjacency
            space, fit = fits[np.argmax([edge_agreement(votes, each).sum() for each in unaided])]
            # The first fit leans least on the network. Where edges cannot tell, its columns do.
            if agreement[0] > most - _CLEAR_LEAD * np.sqrt(2 * most / self.n_edges):
                space, fit = max(
                    fits[0], (space, fit), key=lambda rival: _gain(fits[0][0], rival[1])
                )
            # Neighbours also agree on smooth traits. Cutting one up must not hide real clusters.
            is_smooth = likelihood_gain(space.points, fit.labels) <= 0
            if not (is_smooth and plain_gain > max(_gain(space, fit), 0)):
                return self._refined(space, fit)
        # Covariates and edges have no clusters in common: take those of whichever has any.
        if 1 < n_clusters <= self.spectral.shape[1] and plain_gain <= 0:
            space = self._space(["far"], n_clusters)
            start = self._kmeans(unit_rows(self.spectral[:, :n_clusters]), n_clusters)
            return space, fit_mixture(space.points, self.adjacency, start, n_clusters)
        return unguided if plain.points.size else fits[0]

    def count(self) -> int:
        """The number of clusters that best predicts a node's covariates from its neighbours'."""
        for names in (["factors", "spectral"], ["leading"]):
            space = self._space(names, MOST_AUTO_CLUSTERS)
            if (count := self._count_in(space.points)) > 1:
                return count
        # The network's own count, unless it has structure at every scale, as a map does.
        count = self.spectral.shape[1]
        return count if 1 < count <= MOST_AUTO_CLUSTERS else 1

    def _count_in(self, points: np.ndarray) -> int:
        if not points.size:
            return 1
        best, best_gain = 1, 0.0
        smoothed = self._smoothed(points, 2)
        counts = range(2, min(MOST_AUTO_CLUSTERS, self.n_linked // 2) + 1)
        with stage("Counting clusters", len(counts)) as advance:
            for count in counts:
                gain = self._count_gain(points, smoothed, count)
                if gain > (1 + _WORTH_A_CLUSTER * (count - best)) * best_gain:
                    best, best_gain = count, gain
                elif count > best + 2:
                    break
                advance(1)
        if best == 1:
            return 1
        # A row's values shape its neighbours' labels, so noise gains something too. And each
        # column that was kept by luck adds about the logarithm of the number of columns.
        noise = self.rng.standard_normal(points.shape, np.float32) * points.std(axis=0)
        by_chance = self._count_gain(noise, self._smoothed(noise, 2), best)
        luck = _LUCKY_COLUMNS * np.log(len(self.loadings))
        return best if best_gain > max(by_chance, 0) + luck else 1

    def _count_gain(self, points: np.ndarray, smoothed: np.ndarray, count: int) -> float:
        guides = [smoothed, points]
        if count == self.spectral.shape[1]:
            guides.append(unit_rows(self.spectral))
        starts = [kmeans(guide, count, self.rng, 2, _SAMPLE_ROWS) for guide in guides]
        fits = [fit_mixture(points, self.adjacency, s, count, _COUNTING_STEPS) for s in starts]
        return max(likelihood_gain(points, fit.labels, fit.log_prior) for fit in fits)

    def _guided_fits(self, n_clusters: int) -> list[tuple[_Space, Mixture]]:
        if "far" not in self.views:
            return []
        fits = []
        if (factors := self._space(["factors"], 2 * n_clusters)).points.size:
            fits.append((factors, self._covariate_led(factors, n_clusters)))
        own = "components" if "components" in self.views else "leading"
        agreeing = self._space([own] if self.is_bag else [own, "factors"], n_clusters, True)
        far = self._space(["far"], 2 * n_clusters)
        space = _Space(*(np.hstack(pair) for pair in zip(far, agreeing, strict=True)))
        leading = far.points[:, :n_clusters]
        spectral = self.features[:, self.views.get("spectral", self.views["far"])]
        starts = [
            np.hstack([self._directions(agreeing.points), self._directions(leading)]),
            self._directions(agreeing.points),
            self._directions(leading),
            self._smoothed(far.points),
            self._smoothed(spectral),
            unit_rows(spectral),
            unit_rows(self.spectral[:, :n_clusters]),
        ]
        mixtures = parallel_map(
            lambda start: fit_mixture(space.points, self.adjacency, start, n_clusters),
            [self._kmeans(points, n_clusters) for points in filter(np.size, starts)],
            label="Mixtures",
        )
        return fits + [(space, mixture) for mixture in mixtures]

    def _refined(self, space: _Space, fit: Mixture) -> tuple[_Space, Mixture]:
        """With the clusters found, weigh the measurements anew: labels teach more than walks do."""
        if self.is_bag or "far" not in self.views:
            return space, fit
        span = self.views["far"]
        # Undoing the map's stretching gives back the scaled columns, whose noise is near spherical.
        _, sizes, turn = np.linalg.svd(self.loadings[:, span], full_matrices=False)
        kept = np.flatnonzero(sizes > 1e-3 * sizes[0])[: self.n_linked // _ROWS_A_DIMENSION + 1]
        axes = np.zeros((self.features.shape[1], len(kept)))
        axes[span] = turn[kept].T / sizes[kept]
        if len(kept) <= space.points.shape[1]:
            return space, fit
        points = self.features[:, span] @ axes[span]
        return _Space(points, axes), fit_mixture(
            points, self.adjacency, fit.labels, len(fit.offset)
        )

    def _covariate_led(self, space: _Space, n_clusters: int) -> Mixture:
        start = kmeans(space.points, n_clusters, self.rng, most_rows=max(_SAMPLE_ROWS, n_clusters))
        return fit_mixture(space.points, self.adjacency, start, n_clusters, spherical=True)

    def _space(self, names: list[str], rank: int, across_edges: bool = False) -> _Space:
        """The directions of some views that vary most, or that agree or disagree most on edges."""
        numbers = np.arange(self.features.shape[1])
        picked = np.hstack([numbers[self.views.get(name, slice(0))] for name in names])
        points = self.features[:, picked]
        if across_edges:
            linked = points[: self.n_linked]
            regularization = 2 * self.n_edges / self.n_linked
            moments = linked.T @ product(normalized(self.adjacency, regularization), linked)
        else:
            moments = points.T @ points
        values, axes = np.linalg.eigh(moments)
        order = np.argsort(-np.abs(values))[:rank]
        axes = axes[:, order[np.abs(values[order]) > 1e-3 * np.abs(values).max(initial=0)]]
        return _Space(points @ axes, np.eye(len(numbers))[:, picked] @ axes)

    def _smoothed(self, points: np.ndarray, steps: int = _SMOOTHING_STEPS) -> np.ndarray:
        """An even number of steps also brings together groups that link to each other."""
        walked = points[: self.n_linked]
        for _ in range(steps):
            walked = product(self.walk, walked)
        return unit_rows(walked)

    def _directions(self, points: np.ndarray) -> np.ndarray:
        """In a bag, a short row is one that says little, not one from another cluster."""
        if self.is_bag:
            return unit_rows(points)
        return points / (np.linalg.norm(points) / np.sqrt(len(points)) + 1e-12)

    def _kmeans(self, points: np.ndarray, n_clusters: int) -> np.ndarray:
        return kmeans(points, n_clusters, self.rng, _KMEANS_STARTS, max(_SAMPLE_ROWS, n_clusters))
