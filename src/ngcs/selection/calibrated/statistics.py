"""The three statistics of a standardised column x, the same for real and shuffled columns.

The embedding statistic is the squared length of x on the embedding. The one-hop statistic is x'Lx
(neighbours agree). The local one adds its absolute value to ‖Lx‖² less the diagonal terms (nodes
with a neighbour in common agree). Each is scaled to be about a standard score.
"""

from collections.abc import Collection, Iterable

import numpy as np
from scipy import linalg, sparse

from ngcs._compute.simd import aligned_zeros
from ngcs.networks.adjacency import reweighted
from ngcs.selection.calibrated import kernels
from ngcs.selection.calibrated.nuisance import Strata

TESTS = ("embedding", "one_hop", "local")
# What is left of a direction that the nuisance all but explains rests on a few extreme rows.
_MIN_SHARE_LEFT = 0.02


class Statistics:
    """Maps columns to one row for each of `TESTS`, and a last for the effect size."""

    def __init__(
        self,
        laplacian: sparse.csr_array,
        embedding: np.ndarray,
        strata: Strata,
        without: Collection[str] = (),
    ) -> None:
        self.n_rows, self.n_entries = laplacian.shape[0], laplacian.nnz
        self.strata = strata
        self._hops = np.array([part not in without for part in ("one_hop", "two_hop")])
        squared = reweighted(laplacian, laplacian.data**2)
        diagonal = squared.sum(axis=1)
        self._network = (
            laplacian.indptr,
            laplacian.indices,
            laplacian.data.astype(np.float32),
            diagonal.astype(np.float32),
        )
        if strata.adjusts and embedding.size:
            left = strata.residuals(embedding)
            shares, axes = linalg.eigh(left.T @ left, embedding.T @ embedding)
            kept = axes[:, shares > _MIN_SHARE_LEFT]
            embedding = left @ kept @ np.linalg.pinv(kept)
        self.usable = np.array([embedding.any(), *self._hops])
        self._embedding_spread = np.sqrt(2 / max(embedding.shape[1], 1))
        self._directions = np.ascontiguousarray(embedding.T, dtype=np.float32)

        # The null mean and spread of each sum, as a function of the column's variance by stratum.
        # They only put columns on one scale; the permutations do the calibrating.
        members = strata.members
        reach = members @ laplacian
        within = [
            reach.multiply(members).sum(axis=1),
            reach.power(2).sum(axis=1) - members @ diagonal,
        ]
        self._hop_means = -np.array(within) / np.maximum(strata.sizes - 1, 1)
        self._embedding_mean = members @ np.sum(embedding**2, axis=1)
        self._one_hop_variance = 2 * (members @ squared @ members.T)
        # Exact on a tree. With many short cycles it is too small, which favours two hops.
        tree_variance = 2 * (diagonal @ diagonal - squared.data @ squared.data)
        self._two_hop_scale = np.sqrt(max(tree_variance / (2 * diagonal.sum()), 1e-4))

        # What centring adds to the sums of a sparse column, so that it can stay sparse.
        row_sums = laplacian.sum(axis=1)
        centring = np.column_stack([row_sums, laplacian @ row_sums, diagonal])
        self._centring_totals = centring.sum(axis=0)[:, None]
        self._loadings = np.hstack([centring, embedding], dtype=np.float32)

    def of_blocks(self, blocks: Iterable[np.ndarray]) -> np.ndarray:
        """For float32 blocks of `kernels.LANES` standardised columns, which it overwrites."""
        sums, variances = [], []
        for block in blocks:
            if self.strata.trend.size:
                self.strata.detrend(block)
                block /= np.sqrt(np.einsum("ij,ij->j", block, block) / self.n_rows) + 1e-9
            sums.append(kernels.dense_sums(*self._network, self._directions, block))
            if self.strata.adjusts:
                variances.append(self.strata.means(block * block))
        table = np.hstack(sums)
        return self._finish(table[:3], table[3:], np.hstack(variances or [np.ones((1, 1))]))

    def of_shuffles(self, block: np.ndarray, orders: np.ndarray) -> np.ndarray:
        """For the block with its rows in each of the `orders`."""
        shuffled = aligned_zeros(len(block), kernels.LANES, block.dtype)
        if self.strata.adjusts:
            return self.of_blocks(block.take(order, 0, shuffled, "clip") for order in orders)
        table = kernels.shuffled_sums(*self._network, self._directions, block, orders, shuffled)
        return self._finish(table[:3], table[3:], np.ones((1, 1)))

    def of_sparse(self, starts: np.ndarray, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """For CSC columns with float32 values of unit variance, not yet centred."""
        sums = kernels.sparse_sums(*self._network, starts, rows, values)
        columns = sparse.csr_array((values, rows, starts), shape=(len(starts) - 1, self.n_rows))
        products = (columns @ self._loadings).T
        means = np.add.reduceat(values, starts[:-1], dtype=np.float64) / self.n_rows
        sums += means * (means * self._centring_totals - 2 * products[:3])
        return self._finish(sums, products[3:], np.ones((1, 1)))

    def _finish(self, sums: np.ndarray, projected: np.ndarray, variances: np.ndarray) -> np.ndarray:
        one_hop, energy, own = sums
        length = np.einsum("ij,ij->j", projected, projected)
        expected = self._embedding_mean @ variances
        means = self._hop_means @ variances
        spread = np.sqrt(np.sum(variances * (self._one_hop_variance @ variances), axis=0)) + 1e-6
        agreement = (one_hop - means[0]) / spread
        two_hop = (energy - own - means[1]) / (self._two_hop_scale * spread)
        local = self._hops[0] * np.abs(agreement) + two_hop
        effect = np.maximum(
            (length - expected) / np.maximum(self.n_rows - expected, 1),
            one_hop**2 / (self.n_rows * np.maximum(energy, 1e-9)),
        )
        along = (length / (expected + 1e-6) - 1) / self._embedding_spread
        return np.array([along, agreement, local, effect])
