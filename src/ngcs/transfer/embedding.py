"""Let Study 1's network teach a map from covariates to position. See docs/transfer.md."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import Matrix, as_covariates
from ngcs._compute.products import product
from ngcs._compute.progress import stage
from ngcs._compute.threads import own_threads, parallel_map, spans
from ngcs.networks.adjacency import as_adjacency
from ngcs.networks.weights import tame_weights
from ngcs.selection import Selection
from ngcs.transfer.design import Design, by_strips, scaled_columns
from ngcs.transfer.relevance import column_relevance, nuisance_directions
from ngcs.transfer.scaling import Scaling, learn_scaling, linear_scaling

# The other views are "size", "leading" and "components".
GUIDED_VIEWS = ("far", "near", "spectral", "degree", "factors", "latent")
_RANK, _LEADING_RANK = 100, 20
_WALK_STEPS = range(2, 7)
# In units of a row's variance: the prior that covariates explain a quarter of a target.
_PENALTY = 3
_RIDGE_STEPS = 10
# The maps are learned from at most this many rows, though every edge shapes their targets.
_MOST_ROWS = 50_000
_CELLS_AT_ONCE = 2_000_000


class Rows(NamedTuple):
    """Subjects as the models see them."""

    columns: Matrix  # scaled
    features: np.ndarray  # the views, side by side

    def take(self, rows: Any) -> "Rows":
        return Rows(self.columns[rows], self.features[rows])

    def mean(self) -> np.ndarray:
        return np.r_[self.columns.mean(axis=0), self.features.mean(axis=0)]

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        of_columns, of_features = np.split(coefficients, [self.columns.shape[1]])
        return self.columns @ of_columns + self.features @ of_features

    def transposed_times(self, weights: np.ndarray) -> np.ndarray:
        weights = weights - weights.mean(axis=0)
        return np.vstack([self.columns.T @ weights, self.features.T @ weights])


class OwnEdges(NamedTuple):
    """What each row that taught the maps did to its own features, so that it can be undone.

    Its own edges give such a row better features than any new subject will have.
    """

    fingerprints: np.ndarray  # ascending
    gains: np.ndarray
    undone: bool  # whether `Embedding.apply` takes them off


@dataclass(frozen=True)
class Embedding:
    """A map from covariates to several views of a subject, each of mean squared length 1.

    Each view is linear in the scaled columns. For a bag, most are then scaled to length 1.
    """

    scaling: Scaling
    relevance: np.ndarray  # of each scaled column to the network, from 0 to 1
    variances: np.ndarray  # of each scaled column
    names: tuple[str, ...]
    widths: np.ndarray
    loadings: np.ndarray  # a row for each scaled column, and a last for the log total
    centre: np.ndarray
    adjusted: bool = False  # whether the views ignore some directions of nuisance
    own_edges: OwnEdges | None = None

    @property
    def views(self) -> dict[str, slice]:
        """Where each view lies among the features."""
        ends = pairwise(np.r_[0, np.cumsum(self.widths)].astype(int))
        return {name: slice(*span) for name, span in zip(self.names, ends, strict=True)}

    def apply(self, X: Any, name: str = "X") -> Rows:
        Z, sizes = self.scaling.apply(X, name)
        features = product(Z, self.loadings[:-1])
        features -= self.centre
        sized = np.flatnonzero(self.loadings[-1])
        features[:, sized] += np.outer(sizes, self.loadings[-1, sized])
        if self.own_edges is not None and self.own_edges.undone:
            known, gains, _ = self.own_edges
            prints = fingerprints(Z)
            first, after = (np.searchsorted(known, prints + gap) for gap in (-1e-11, 1e-11))
            seen = np.flatnonzero(after == first + 1)
            features[seen] -= gains[first[seen]]
        if self.scaling.in_bag.any():
            for view, span in self.views.items():
                if span.stop - span.start > 1 and view != "near":
                    features[:, span] /= _lengths(features[:, span])
        return Rows(Z, features)

    def by_block(self, X: Any, function: Callable[[Rows], Any], name: str = "X") -> np.ndarray:
        X = as_covariates(X, name)
        return _by_rows(X, lambda rows: function(self.apply(rows, name)), len(self.centre))

    def features(self, X: Any, name: str = "X") -> np.ndarray:
        return self.by_block(X, lambda rows: rows.features, name)

    def without(self, names: Collection[str]) -> "Embedding":
        """The same embedding with some views left out."""
        kept = np.array([name not in names for name in self.names], bool)
        features, own = np.repeat(kept, self.widths), self.own_edges
        return replace(
            self,
            names=tuple(name for name in self.names if name not in names),
            widths=self.widths[kept],
            loadings=self.loadings[:, features],
            centre=self.centre[features],
            own_edges=own and own._replace(gains=own.gains[:, features]),
        )

    def unaided(self) -> "Embedding":
        """For scoring Study 1's rows as new ones, though not for training on them."""
        return replace(self, own_edges=self.own_edges and self.own_edges._replace(undone=True))

    def without_network(self) -> "Embedding":
        """What Study 1's covariates alone teach."""
        return replace(self.without(GUIDED_VIEWS), relevance=0 * self.relevance, own_edges=None)


@own_threads()
@stage("Learning the embedding")
def learn_embedding(
    X: Any, network: Any, selection: Selection, *, nuisance: Any = None, n_levels: Any = None
) -> Embedding:
    """Learn the views from Study 1.

    `n_levels` is 0 for each numeric column, and the number of categories for a column of codes.
    """
    X = as_covariates(X)
    X = X if isinstance(X, np.ndarray) else X.tocsr()
    n_rows = X.shape[0]
    n_levels = np.zeros(X.shape[1], int) if n_levels is None else np.asarray(n_levels)
    sample: Any = slice(None)
    if n_rows > _MOST_ROWS:
        sample = np.sort(np.random.default_rng(0).choice(n_rows, _MOST_ROWS, replace=False))
    scaling = learn_scaling(X[sample], n_levels, counts=selection.depth is not None)
    Z, sizes = scaling.apply(X[sample], dtype=np.float32)
    plain = Design(Z)
    if nuisance is not None:
        plain.removed = nuisance_directions(plain, nuisance, sample)
    variances, axes = plain.principal_axes(_RANK)
    relevance = column_relevance(selection.log_pvalues, selection.support)[scaling.source]
    # A rare word cannot show the selector much, so it counts as likely as the average one.
    relevance = np.maximum(relevance, scaling.in_bag * relevance.mean())
    used = np.flatnonzero(relevance * plain.variances)
    # Axes no stronger than noise's are kept only when there is nothing else.
    if used.size or plain.stand_out(variances).any():
        axes = axes[:, plain.stand_out(variances)]
    maps = {"leading": axes[:, :_LEADING_RANK]}
    gains: dict[str, np.ndarray] = {}
    if axes.shape[1] > _LEADING_RANK:
        maps["components"] = axes

    is_wide = False
    if used.size:
        scale = np.sqrt(relevance[used])
        guided = Design(scaled_columns(plain.Z[:, used], scale))
        if nuisance is not None:
            guided.removed = nuisance_directions(guided, nuisance, sample)
        adjacency = tame_weights(as_adjacency(network), selection.taming, np.float32)

        def on_all_columns(coefficients: np.ndarray) -> np.ndarray:
            full = np.zeros((Z.shape[1], coefficients.shape[1]), np.float32)
            full[used] = scale[:, None] * coefficients
            return full

        def score(axes: np.ndarray) -> np.ndarray:
            """Of every node, where the designs hold only a sample."""
            if n_rows == plain.n_rows:
                return guided.times(axes)
            full = on_all_columns(axes)
            scores = _by_rows(
                X, lambda rows: product(scaling.apply(rows, dtype=np.float32)[0], full), _RANK
            )
            scores -= plain.mean @ full
            return scores

        # With few columns the views span them all. A model could then tell from a row's features
        # what was taken off, and so learn from the very edges that it should not see.
        is_wide = guided.variances.sum() ** 2 > 2 * _RANK * (guided.variances @ guided.variances)
        spectral, is_bag = selection.embedding, bool(scaling.in_bag.any())
        learned, gains = _guided_maps(guided, score, adjacency, spectral, sample, is_bag)
        maps |= {name: on_all_columns(coefficients) for name, coefficients in learned.items()}

    blocks, own = {}, []
    if sizes.std() > 1e-6:
        blocks["size"] = np.r_[np.zeros(Z.shape[1]), 1 / sizes.std()][:, None]
        own.append(np.zeros((plain.n_rows, 1), np.float32))
    for name, coefficients in maps.items():
        features = product(plain.Z, coefficients) - plain.mean @ coefficients
        if (length := np.sqrt(np.sum(features**2) / plain.n_rows)) > 1e-12:
            blocks[name] = np.pad(coefficients / length, ((0, 1), (0, 0)))
            own.append(gains.get(name, 0 * features) / length)
    loadings = np.hstack([np.empty((Z.shape[1] + 1, 0)), *blocks.values()])
    prints = fingerprints(Z)
    order = np.argsort(prints)
    return Embedding(
        scaling,
        relevance,
        plain.variances,
        names=tuple(blocks),
        widths=np.array([block.shape[1] for block in blocks.values()], int),
        loadings=loadings,
        centre=np.r_[plain.mean, sizes.mean()] @ loadings,
        adjusted=nuisance is not None,
        own_edges=OwnEdges(prints[order], np.hstack(own)[order], is_wide)
        if gains and own
        else None,
    )


def columns_only(X: Any, n_levels: np.ndarray) -> Embedding:
    """No views, and every column a measurement: what a plain ridge regression sees."""
    scaling = linear_scaling(X, n_levels)
    variances = Design(scaling.apply(X, dtype=np.float32)[0]).variances
    no_loadings = np.empty((len(variances) + 1, 0))
    return Embedding(
        scaling, 0 * variances, variances, (), np.empty(0, int), no_loadings, np.empty(0)
    )


def _guided_maps(
    design: Design,
    score: Callable[[np.ndarray], np.ndarray],
    adjacency: sparse.csr_array,
    spectral: np.ndarray,
    sample: Any,
    is_bag: bool,
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Each guided view's coefficients, and the `sample` rows' own gains in it."""
    variances, axes = design.principal_axes(_RANK)
    if not variances.size:
        return {}, {}
    scores, walk = score(axes), lazy_walk(adjacency)

    def far(walked: np.ndarray) -> np.ndarray:
        total = np.zeros((design.n_rows, walked.shape[1]), np.float32)
        for step in range(1, _WALK_STEPS.stop):
            walked = product(walk, walked)
            if step in _WALK_STEPS:
                total += walked[sample]
        return total

    named = {
        "far": unit_rows(by_strips(far, scores)),
        "near": unit_rows(product(adjacency[sample], scores)),
        "spectral": spectral[sample],
        "degree": np.log1p(np.diff(adjacency.indptr))[sample, None],
    }
    targets = np.hstack([*named.values()], dtype=np.float32)
    targets -= targets.mean(axis=0, dtype=np.float64)
    penalty = _PENALTY * design.variances.sum()
    fitted = design.ridge(targets, penalty, _RIDGE_STEPS)
    ends = np.cumsum([target.shape[1] for target in named.values()])[:-1]
    maps = dict(zip(named, np.split(fitted, ends, axis=1), strict=True))
    maps["factors"] = axes[:, design.stand_out(variances)]
    if not is_bag:
        maps["latent"] = design.factor_scores(variances, axes)
    gains = design.leverage_odds(penalty)[:, None] * (targets - design.times(fitted))
    return maps, dict(zip(named, np.split(gains, ends, axis=1), strict=True))


def _by_rows(X: Matrix, function: Callable[[Matrix], np.ndarray], width: int) -> np.ndarray:
    """Apply `function`, whose result is `width` wide, to a few rows at a time, in threads."""
    X = X if isinstance(X, np.ndarray) else X.tocsr()
    # With fewer rows than that width, reading the loadings would cost more than using them.
    height = max(_CELLS_AT_ONCE // (width + X.size // X.shape[0] + 1), width) + 1
    return np.concatenate(parallel_map(lambda rows: function(X[rows]), spans(X.shape[0], height)))


def fingerprints(Z: Matrix) -> np.ndarray:
    """A number for each row, which only equal rows share. They are compared in single precision."""
    Z, probe = (
        Z.astype(np.float32, copy=False),
        np.random.default_rng(0).standard_normal(Z.shape[1]),
    )
    return np.einsum("ij,j->i", Z, probe) if isinstance(Z, np.ndarray) else Z @ probe


def lazy_walk(adjacency: sparse.csr_array) -> sparse.csr_array:
    """One step of a random walk for which staying put is as likely as crossing a typical edge."""
    loop = adjacency.data.mean()
    stays = adjacency + sparse.eye_array(adjacency.shape[0], dtype=adjacency.dtype) * loop
    return sparse.csr_array(sparse.diags_array(1 / stays.sum(axis=1)) @ stays)


def unit_rows(points: np.ndarray) -> np.ndarray:
    return points / _lengths(points)


def _lengths(points: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", points, points))[:, None] + 1e-12
