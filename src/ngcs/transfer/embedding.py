"""Let Study 1's network teach a map from covariates to position. See docs/transfer.md."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import Matrix, as_covariates
from ngcs.networks.adjacency import as_adjacency
from ngcs.networks.weights import tame_weights
from ngcs.selection import Selection
from ngcs.transfer.design import Design, scaled_columns
from ngcs.transfer.relevance import column_relevance, nuisance_directions
from ngcs.transfer.scaling import Scaling, learn_scaling

# Views that are learned without the network, and those that it guides.
PLAIN_VIEWS = ("size", "leading", "components")
_RANK, _LEADING_RANK = 100, 20
_WALK_STEPS = range(2, 7)
# In units of a row's variance: the prior that covariates explain a quarter of a target.
_PENALTY = 3
_RIDGE_STEPS = 10
# The maps are learned from at most this many rows, though every edge shapes their targets.
_MOST_ROWS = 50_000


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


@dataclass(frozen=True)
class Embedding:
    """A map from covariates to several views of a subject, each of mean squared length 1.

    Each view is linear in the scaled columns. For a bag, those wider than one feature are then
    scaled to length 1.
    """

    scaling: Scaling
    relevance: np.ndarray  # of each scaled column to the network, from 0 to 1
    variances: np.ndarray  # of each scaled column
    names: tuple[str, ...]
    widths: np.ndarray
    loadings: np.ndarray  # a row for each scaled column, and a last for the log total
    centre: np.ndarray

    @property
    def views(self) -> dict[str, slice]:
        """Where each view lies among the features."""
        ends = pairwise(np.r_[0, np.cumsum(self.widths)].astype(int))
        return {name: slice(*span) for name, span in zip(self.names, ends, strict=True)}

    def apply(self, X: Any, name: str = "X") -> Rows:
        Z, sizes = self.scaling.apply(X, name)
        features = Z @ self.loadings[:-1] - self.centre
        sized = np.flatnonzero(self.loadings[-1])
        features[:, sized] += np.outer(sizes, self.loadings[-1, sized])
        if self.scaling.in_bag.any():
            for view, span in self.views.items():
                if span.stop - span.start > 1 and view != "near":
                    features[:, span] = unit_rows(features[:, span])
        return Rows(Z, features)


def learn_embedding(
    X: Any, network: Any, selection: Selection, *, nuisance: Any = None, n_levels: Any = None
) -> Embedding:
    X = as_covariates(X)
    adjacency = tame_weights(as_adjacency(network)).astype(np.float32)
    n_rows = X.shape[0]
    n_levels = np.zeros(X.shape[1], int) if n_levels is None else np.asarray(n_levels)
    rows = np.sort(np.random.default_rng(0).permutation(n_rows)[:_MOST_ROWS])
    sample = slice(None) if n_rows <= _MOST_ROWS else rows
    scaling = learn_scaling(X[sample], n_levels, counts=selection.depth is not None)
    Z, sizes = scaling.apply(X)
    plain = Design(Z[sample])
    variances, axes = plain.principal_axes(_RANK)
    axes = axes[:, variances > plain.noise_edge()]
    maps = {"leading": axes[:, :_LEADING_RANK]}
    if axes.shape[1] > _LEADING_RANK:
        maps["components"] = axes

    relevance = column_relevance(selection.log_pvalues, selection.support)[scaling.source]
    used = np.flatnonzero(relevance * plain.variances)
    if used.size:
        scale = np.sqrt(relevance[used])
        columns = scaled_columns(Z[:, used], scale)
        guided = Design(columns[sample])
        if nuisance is not None:
            guided.removed = nuisance_directions(guided, nuisance, rows)
        learned = _guided_maps(guided, columns, adjacency, selection.embedding, sample)
        for name, coefficients in learned.items():
            maps[name] = np.zeros((Z.shape[1], coefficients.shape[1]))
            maps[name][used] = scale[:, None] * coefficients

    blocks = {}
    if sizes.std() > 1e-6:
        blocks["size"] = np.r_[np.zeros(Z.shape[1]), 1 / sizes.std()][:, None]
    for name, coefficients in maps.items():
        if (length := np.linalg.norm(plain.times(coefficients)) / np.sqrt(len(rows))) > 1e-12:
            blocks[name] = np.pad(coefficients / length, ((0, 1), (0, 0)))
    loadings = np.hstack([np.empty((Z.shape[1] + 1, 0)), *blocks.values()])
    widths = np.array([block.shape[1] for block in blocks.values()], int)
    centre = np.r_[plain.mean, sizes.mean()] @ loadings
    return Embedding(scaling, relevance, plain.variances, tuple(blocks), widths, loadings, centre)


def _guided_maps(
    design: Design, columns: Matrix, adjacency: sparse.csr_array, spectral: np.ndarray, sample: Any
) -> dict[str, np.ndarray]:
    """Coefficients of each guided view. `design` holds the `sample` rows of `columns`."""
    variances, axes = design.principal_axes(_RANK)
    if not variances.size:
        return {}
    scores = columns @ axes - design.mean @ axes
    walk = lazy_walk(adjacency)
    far, walked = np.zeros_like(scores), scores
    for step in range(1, _WALK_STEPS.stop):
        walked = walk @ walked
        if step in _WALK_STEPS:
            far += walked
    targets = {
        "far": unit_rows(far[sample]),
        "near": unit_rows(adjacency[sample] @ scores),
        "spectral": spectral[sample],
        "degree": np.log1p(np.diff(adjacency.indptr))[sample, None],
    }
    penalty = _PENALTY * design.variances.sum()
    fitted = design.ridge(np.hstack([*targets.values()], dtype=np.float32), penalty, _RIDGE_STEPS)
    ends = np.cumsum([target.shape[1] for target in targets.values()])
    maps = dict(zip(targets, np.split(fitted, ends[:-1], axis=1), strict=True))
    return maps | {"factors": axes[:, variances > design.noise_edge()]}


def lazy_walk(adjacency: sparse.csr_array) -> sparse.csr_array:
    """One step of a random walk for which staying put is as likely as crossing a typical edge."""
    loop = adjacency.data.mean()
    stays = adjacency + sparse.eye_array(adjacency.shape[0], dtype=adjacency.dtype) * loop
    return sparse.csr_array(sparse.diags_array(1 / stays.sum(axis=1)) @ stays)


def unit_rows(points: np.ndarray) -> np.ndarray:
    return points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-12)
