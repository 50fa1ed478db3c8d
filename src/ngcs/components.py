"""Principal axes of the selected covariates."""

import numpy as np
from scipy import linalg


def leading_axes(X: np.ndarray, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """Squared singular values and right singular vectors, up to the numerical rank."""
    wide = X.shape[0] < X.shape[1]
    gram = X @ X.T if wide else X.T @ X
    size = len(gram)
    values, vectors = linalg.eigh(gram, subset_by_index=(max(size - rank, 0), size - 1))
    kept = np.flatnonzero(values > 1e-12 * values[-1])[::-1]
    values, vectors = values[kept], vectors[:, kept]
    return values, X.T @ vectors / np.sqrt(values) if wide else vectors
