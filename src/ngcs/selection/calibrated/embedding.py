"""Estimate the subjects' hidden positions from the network alone."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ngcs.networks.adjacency import normalized
from ngcs.networks.maps import MOST_WAVES, is_map, slow_waves
from ngcs.networks.spectrum import rough_eigenpairs
from ngcs.selection.calibrated.sharpening import sharpen

MAX_COMPONENTS = 30
# A column's noncentrality when it is just detectable: the directions' weights are best for it.
_BORDERLINE_SIGNAL = 15


class Spectrum(NamedTuple):
    """The regularised Laplacian L and its leading eigenvectors."""

    laplacian: sparse.csr_array
    values: np.ndarray  # all that were computed, by magnitude
    vectors: np.ndarray  # the first K̂
    edge: float
    is_map: bool = False  # if so, the vectors are its slow waves


def network_spectrum(adjacency: sparse.csr_array, n_components: int | None = None) -> Spectrum:
    """Decompose L; unless given, K̂ counts the eigenvalues that stand clear of the noise."""
    n_nodes = adjacency.shape[0]
    laplacian = normalized(adjacency, adjacency.sum() / n_nodes)
    if (n_components or 0) <= MOST_WAVES and is_map(adjacency):
        return Spectrum(laplacian, *slow_waves(adjacency, n_components or MAX_COMPONENTS), 0, True)
    k = min(n_components or MAX_COMPONENTS, n_nodes - 1)
    values, vectors, edge = rough_eigenpairs(laplacian, k, 0.005, until_noise=not n_components)
    n_clear = max(1, int(np.count_nonzero(np.abs(values) > edge)))
    return Spectrum(laplacian, values, vectors[:, : n_components or n_clear], edge)


def embed(
    adjacency: sparse.csr_array, spectrum: Spectrum, without: Collection[str] = ()
) -> np.ndarray:
    """Centred directions for the embedding statistic, each scaled by how far it is trusted."""
    if spectrum.is_map:
        # With variances of 1 / √k, patterns of every width get a like share of the attention.
        waves = spectrum.vectors[:, 1:]
        return waves * np.arange(1, waves.shape[1] + 1, dtype=np.float32) ** -0.25
    degrees = adjacency.sum(axis=1)
    degrees /= degrees.mean()
    k = spectrum.vectors.shape[1]
    values = spectrum.values[:k]
    # Dividing by √(d + d̄) leaves each node a shrunken average of its neighbours, whatever its
    # degree. One combination of the vectors then reflects degree alone, and is turned away.
    shrinkage = 1 / np.sqrt(degrees + 1)
    contrasts = np.linalg.svd((degrees * shrinkage @ spectrum.vectors)[None])[2][1:].T

    def positions(combinations: np.ndarray) -> np.ndarray:
        return (combinations.T @ spectrum.vectors.T * shrinkage).T

    directions = None
    if 1 < k < MAX_COMPONENTS and "sharpening" not in without and abs(values[-1]) > spectrum.edge:
        directions = sharpen(
            adjacency, positions(contrasts), positions(contrasts / values[:, None])
        )
    if directions is not None:
        weights = np.eye(k - 1)
    else:
        directions = positions(contrasts)
        # Squared correlation of an eigenvector with the truth, by the spiked Wigner model.
        height = np.maximum(np.abs(values) / spectrum.edge, 1.001)
        signal = _BORDERLINE_SIGNAL * (1 - np.exp(-2 * np.arccosh(height)))
        weights = contrasts.T * (signal / (1 + signal)) @ contrasts
    counts = np.diff(adjacency.indptr)
    # Degree is informative as far as it varies more than Poisson counts do, and gets the weight
    # that this variation has in the edge probabilities, beside the strongest other direction.
    excess = counts.var() - counts.mean()
    if excess > 0 and "degree" not in without:
        strongest = abs(values[1] / values[0]) if k > 1 else 0
        prominence = excess / max(excess, strongest * counts.mean() ** 2)
        directions = np.vstack([directions.T, np.sqrt(counts)]).T
        weights = np.pad(weights, (0, 1))
        weights[-1, -1] = prominence * excess / counts.var()
    directions -= directions.mean(axis=0)
    # The triangle of a QR decomposition, from the Gram matrix. The ridge is for dependent columns.
    gram = directions.T @ directions
    triangle = np.linalg.cholesky(gram + np.diag(1e-11 * np.diag(gram) + 1e-100))
    return (np.linalg.cholesky(weights).T @ np.linalg.inv(triangle) @ directions.T).T
