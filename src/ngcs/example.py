"""A small simulated pair of studies, for trying the package out."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ngcs.networks.generators import sbm

N_LINKED, N_UNLINKED, N_NEW = 600, 150, 20
N_COVARIATES, N_INFLUENTIAL, N_COMMUNITIES = 200, 15, 3


@dataclass(frozen=True)
class Example:
    """Study 1 (``X_linked``, ``network``), Study 2 (``X_unlinked``, ``response``) and new rows."""

    network: sparse.csr_array
    X_linked: np.ndarray
    X_unlinked: np.ndarray
    response: np.ndarray
    X_new: np.ndarray
    influential: np.ndarray  # mask of the covariates whose mean depends on the community
    communities: np.ndarray  # of Study 1's rows, then Study 2's, then the new ones


def simulate_example(seed: int = 0) -> Example:
    """Draw three communities that shape a network, 15 of 200 covariates and a response.

    Examples
    --------
    >>> simulate_example().X_linked.shape
    (600, 200)
    """
    rng = np.random.default_rng(seed)
    communities = rng.integers(N_COMMUNITIES, size=N_LINKED + N_UNLINKED + N_NEW)
    influential = np.arange(N_COVARIATES) < N_INFLUENTIAL
    shifts = rng.permuted(np.tile([-0.7, 0.0, 0.7], (N_COVARIATES, 1)), axis=1).T * influential
    X = shifts[communities] + rng.standard_normal((communities.size, N_COVARIATES))
    X_linked, X_unlinked, X_new = np.split(X, [N_LINKED, N_LINKED + N_UNLINKED])
    response = communities[N_LINKED:-N_NEW] + 0.5 * rng.standard_normal(N_UNLINKED)
    network = sbm(communities[:N_LINKED], 0.15 + 0.85 * np.eye(N_COMMUNITIES), 20, rng)
    return Example(network, X_linked, X_unlinked, response, X_new, influential, communities)
