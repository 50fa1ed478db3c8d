"""Checking what a plug-in network model returned."""

from typing import Any

import numpy as np
from scipy import sparse

from ngcs.study.data import Population


def as_population(answer: Any, settings: dict[str, Any]) -> Population:
    """From a dictionary of `network` and either `latent` or `labels`.

    Those have a row for each node, and then one for each subject of Study 2.
    """
    if not (
        isinstance(answer, dict) and answer.keys() in ({"network", "latent"}, {"network", "labels"})
    ):
        raise TypeError("A network model must return `network`, and `latent` or `labels`.")
    network = sparse.csr_array(answer["network"], dtype=float)
    if "labels" in answer:
        names, codes = np.unique(np.ravel(answer["labels"]), return_inverse=True)
        latent = np.eye(len(names))[codes]
    else:
        latent = np.asarray(answer["latent"], dtype=float).reshape(len(answer["latent"]), -1)
    N = settings.get("N", network.shape[0])
    if network.shape != (N, N):
        raise ValueError(f"The model's network must be a {N} x {N} adjacency matrix.")
    if len(latent) != N + settings.get("n", max(len(latent) - N, 0)):
        raise ValueError(f"The model gave {len(latent)} rows of traits: it must give N + n.")
    return Population(network, latent)
