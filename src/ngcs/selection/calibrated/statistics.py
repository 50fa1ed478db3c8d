"""The statistics of a standardised column x, the same for real and shuffled columns.

They are the squared length of x on the embedding, x'Lx (neighbours agree or disagree), and ‖Lx‖²
less its diagonal terms (nodes with a neighbour in common agree), each as a standard score.
"""

from collections.abc import Callable, Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from ngcs._compute.lanes import as_block
from ngcs.networks.adjacency import reweighted
from ngcs.selection.calibrated import kernels
from ngcs.selection.calibrated.strata import Strata

TESTS = ("embedding", "agreement", "disagreement", "local")
# What is left of a direction that the nuisance all but explains rests on a few extreme rows.
_MIN_SHARE_LEFT = 0.02
_FOCI = 0.7
_SHIFT_ERROR = 0.03


class Scale(NamedTuple):
    """The null means and spreads of columns' sums, one value for each column or for all.

    They only put columns on one scale; the shuffles do the calibrating.
    """

    n_rows: np.ndarray
    length: np.ndarray
    one_hop: np.ndarray
    two_hop: np.ndarray
    one_hop_spread: np.ndarray
    two_hop_spread: np.ndarray

    def take(self, columns: np.ndarray) -> "Scale":
        """For these columns."""
        return Scale(*(field[columns] if len(field) > 1 else field for field in self))


def quadratic(matrix: np.ndarray | sparse.csr_array, vectors: np.ndarray) -> np.ndarray:
    """v'Mv for each column v of `vectors`."""
    return np.einsum("ij,ij->j", vectors, matrix @ vectors)


def compact(matrix: sparse.csr_array) -> np.ndarray | sparse.csr_array:
    """A matrix between strata, in the form that multiplies faster."""
    matrix = matrix.tocsr()
    matrix = reweighted(matrix, matrix.data.astype(np.float32))
    return matrix.toarray() if 16 * matrix.nnz > matrix.shape[0] ** 2 else matrix


class Statistics:
    """What the statistics need of the network and the strata."""

    def __init__(
        self,
        laplacian: sparse.csr_array,
        embedding: np.ndarray,
        strata: Strata,
        without: Collection[str] = (),
    ) -> None:
        self.laplacian, self.strata = laplacian, strata
        self.n_rows, self.n_entries = laplacian.shape[0], laplacian.nnz
        self._hops = np.array([part not in without for part in ("one_hop", "two_hop")])
        self.seeks_foci = "foci" not in without
        self._squared = squared = reweighted(laplacian, laplacian.data**2)
        self.diagonal = diagonal = squared.sum(axis=1)
        if strata.adjusts and embedding.size:
            left = strata.centred(embedding)
            left -= strata.fitted(left)
            shares, axes = linalg.eigh(left.T @ left, embedding.T @ embedding)
            kept = axes[:, shares > _MIN_SHARE_LEFT]
            embedding = left @ (kept @ np.linalg.pinv(kept))
        self.embedding = embedding = embedding.astype(np.float32, copy=False)
        self.usable = np.array([embedding.any(), self._hops[0], *self._hops])
        self.network = (
            laplacian.indptr,
            laplacian.indices,
            laplacian.data.astype(np.float32),
            diagonal.astype(np.float32),
            np.ascontiguousarray(embedding.T),
        )
        self._leverage = np.einsum("ij,ij->i", embedding, embedding)

        members = strata.members
        reach = members @ laplacian
        is_own = strata.labels[reach.indices] == np.arange(members.shape[0]).repeat(
            np.diff(reach.indptr)
        )
        within = [
            reweighted(reach, reach.data * is_own).sum(axis=1),
            reweighted(reach, reach.data**2).sum(axis=1) - members @ diagonal,
        ]
        self._hop_means = -np.array(within) / np.maximum(strata.sizes - 1, 1)
        self._length = members @ self._leverage
        self._one_hop_variance = compact(2 * (members @ squared @ members.T))
        # The mean weight adds nothing to the variance, which matters when the network is dense.
        self._dense_factor = max(1 - (laplacian.sum() / self.n_rows) ** 2 / diagonal.sum(), 1e-3)
        # Exact on a tree. With many short cycles it is too small, which favours two hops.
        tree_variance = diagonal @ diagonal - squared.data @ squared.data
        self._two_hop_ratio = np.sqrt(max(tree_variance / diagonal.sum(), 1e-4))
        self._edges_per_path = (
            squared.data @ squared.data / (self._two_hop_ratio**2 * diagonal.sum())
        )
        self.plain = self.scale(np.ones((len(strata.sizes), 1), np.float32))

    @cached_property
    def harmless_kurtosis(self) -> float:
        """Below this, a column's shape hardly moves the null: the many rows average it out."""
        weights = self.laplacian.data
        n_edges = (weights @ weights) ** 3 / (self._squared.data @ weights) ** 2 / 2
        n_rows = [
            np.sum(share) ** 2 / max(share @ share, 1e-30) / count
            for share, count in ((self.diagonal**2, 10), (self._leverage, self.embedding.shape[1]))
            if count
        ]
        return float(min(0.1 * np.sqrt(n_edges), 0.1 * min(n_rows)))

    def sums(self, block: np.ndarray) -> np.ndarray:
        """`kernels.dense_sums` of a block as it stands."""
        return kernels.dense_sums(*self.network, block, np.arange(self.n_rows, dtype=np.int32))

    def after_regression(self, scale: Scale, block: np.ndarray) -> Scale:
        """The scale of real columns, which unlike their shuffles have been made residuals."""
        strata = self.strata
        if not (strata.factors or strata.n_terms):
            return scale
        lost_trend = np.abs(strata.single_trend[:, :1].T @ block).sum(axis=0) < 1e-3
        freedom = strata.freedom + strata.n_terms * ~lost_trend
        shifts = self._regression_shifts[:, lost_trend.astype(int)]
        return scale._replace(
            length=scale.length * (self.n_rows - len(strata.sizes)) / freedom,
            one_hop=scale.one_hop + shifts[0] * scale.one_hop_spread,
            two_hop=scale.two_hop + shifts[1] * scale.two_hop_spread,
        )

    @cached_property
    def _regression_shifts(self) -> np.ndarray:
        """Of the hops' standard scores, without and with the trend, measured on normal columns."""
        # Every column shares this estimate's error, whose variance is twice the share of the rows'
        # freedom that the regression takes, over the number of columns drawn.
        taken = 1 - self.strata.freedom / (self.n_rows - len(self.strata.sizes))
        n_blocks = int(2 * taken / _SHIFT_ERROR**2 / kernels.LINE) + 1
        rng = np.random.default_rng(0)
        return np.mean([self._shifts_of_noise(rng) for _ in range(n_blocks)], axis=0)

    def _shifts_of_noise(self, rng: np.random.Generator) -> np.ndarray:
        noise = as_block(rng.standard_normal((self.n_rows, kernels.LINE), np.float32))
        before = Strata(self.strata.labels).centre(noise)[:, : kernels.LINE].copy()
        centred = self.strata.centre(noise)[:, : kernels.LINE]
        table = np.hstack([before, centred, centred - self.strata.fitted(centred)])
        spread = np.sqrt(np.einsum("ij,ij->j", table, table) / self.n_rows)
        sums = self.sums(as_block(table / spread))
        scores = (
            self.standard_scores(sums, self.plain)[1:].reshape(2, -1, kernels.LINE).mean(axis=2)
        )
        return scores[:, 1:3] - scores[:, :1]

    def crowding(self, classes: np.ndarray) -> Callable[[Scale, np.ndarray], Scale]:
        """Widens the scale of a block's columns whose variance crowds into some of the `classes`.

        Shuffles would spread it evenly, and so make too narrow a null.
        """
        parts = Strata(classes)
        members, sizes = parts.members, parts.sizes.clip(1)[:, None]
        between, leverage = compact(members @ self._squared @ members.T), members @ self._leverage

        def widen(scale: Scale, block: np.ndarray) -> Scale:
            variances = parts.sums(block, squared=True) / sizes
            spread = np.sqrt(np.maximum(quadratic(between, variances) / between.sum(), 1))
            return scale._replace(
                length=scale.length * np.maximum(leverage @ variances / (leverage.sum() + 1e-9), 1),
                one_hop_spread=scale.one_hop_spread * spread,
                two_hop_spread=scale.two_hop_spread * spread,
            )

        return widen

    def scale(self, variances: np.ndarray) -> Scale:
        """For columns without gaps, from their variance in each stratum."""
        spread = np.sqrt(np.maximum(quadratic(self._one_hop_variance, variances), 0)) + 1e-6
        return Scale(
            np.array([self.n_rows]),
            self._length @ variances,
            self._hop_means[0] @ variances,
            self._hop_means[1] @ variances,
            np.sqrt(self._dense_factor) * spread,
            self._two_hop_ratio * spread,
        )

    def scale_with_gaps(self, block: np.ndarray, present: np.ndarray) -> Scale:
        """For a block of scores, on the rows that the block `present` marks with ones."""
        members, labels = self.strata.members, self.strata.labels
        sizes = members @ present
        variances = members @ np.square(block) / np.maximum(sizes, 1)
        by_row = variances[labels] * present
        length = self._leverage @ by_row
        for direction in self.network[-1]:
            sums = reweighted(members, direction[members.indices]) @ present
            length -= np.sum(variances * sums**2 / np.maximum(sizes, 1), axis=0)
        # The means shrink with the share of the edges, or paths, that the gaps leave to a row.
        left, whole = self.sums(present), self.sums(np.ones_like(present))
        n_rows = np.maximum(sizes.sum(axis=0), 1)
        shares = np.array([left[0] / whole[0], (left[1] - left[2]) / (whole[1] - whole[2] + 1e-9)])
        one_hop, two_hop = self._hop_means @ variances * shares * self.n_rows / n_rows
        reach = self._squared @ by_row
        own = self._squared.power(2).sum(axis=1) @ by_row**2
        paths = np.maximum(np.einsum("ij,ij->j", reach, reach) - own, 0)
        floor = self.plain
        return Scale(
            n_rows,
            np.maximum(length, 1e-4 * floor.length),
            one_hop,
            two_hop,
            np.sqrt(2 * self._dense_factor * np.einsum("ij,ij->j", by_row, reach))
            + 1e-3 * floor.one_hop_spread,
            np.sqrt(2 * paths) + 1e-2 * floor.two_hop_spread,
        )

    def standard_scores(self, sums: np.ndarray, scale: Scale) -> np.ndarray:
        """The embedding's, one hop's and two hops', from the rows of `kernels.dense_sums`."""
        projected = sums[kernels.N_SUMS :]
        length = np.einsum("ij,ij->j", projected, projected)
        return np.array(
            [
                (length / (scale.length + 1e-6) - 1) * np.sqrt(max(len(projected), 1) / 2),
                (sums[0] - scale.one_hop) / scale.one_hop_spread,
                (sums[1] - sums[2] - scale.two_hop) / scale.two_hop_spread,
            ]
        )

    def with_foci(
        self, agreement: np.ndarray, sums: np.ndarray, scale: Scale, kurtosis: np.ndarray
    ) -> np.ndarray:
        """Positive `agreement`, raised by Σ x(Lx)² where small patches of high counts make it."""
        foci = sums[3] / (scale.two_hop_spread * np.sqrt(2 + kurtosis * self._edges_per_path))
        joined = (agreement + _FOCI * foci) / np.hypot(1, _FOCI)
        return np.where(agreement > 0, np.maximum(joined, agreement), agreement)

    def tests(self, standard_scores: np.ndarray) -> np.ndarray:
        """One row for each of `TESTS`, large where a column follows the network."""
        along, agreement, two_hop = standard_scores
        local = self._hops[0] * np.abs(agreement) + two_hop
        return np.array([along, agreement, -agreement, local])

    def describe(self, sums: np.ndarray, scale: Scale) -> np.ndarray:
        """The effect size, and how far neighbours agree in the part that lies on the embedding."""
        one_hop, energy, own, projected = *sums[:3], sums[kernels.N_SUMS :]
        length = np.einsum("ij,ij->j", projected, projected)
        # In a dense network the others' sum is minus the node's own value. That part is taken out.
        slope = -np.minimum(scale.one_hop, 0) / scale.n_rows
        left = energy + slope * (2 * one_hop + slope * scale.n_rows)
        by_chance = own + np.minimum(scale.two_hop, 0) - slope**2 * scale.n_rows
        variation = np.maximum(np.maximum(left, by_chance), 1e-3 * own + 1e-9)
        effect = np.maximum(
            (length - scale.length) / np.maximum(scale.n_rows - scale.length, 1),
            (one_hop - scale.one_hop) ** 2 / (scale.n_rows * variation),
        )
        return np.array([effect, quadratic(self._embedded_laplacian, projected)])

    @cached_property
    def _embedded_laplacian(self) -> np.ndarray:
        return self.embedding.T @ (reweighted(self.laplacian, self.network[2]) @ self.embedding)
