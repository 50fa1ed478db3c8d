"""The network that an AnnData holds: a stored graph, or its spatial coordinates."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from ngcs.inputs.column import as_ids
from ngcs.inputs.errors import InputError, examples
from ngcs.inputs.frame import find_columns
from ngcs.inputs.graph import Graph, from_matrix
from ngcs.inputs.objects import as_frame, obs_frame
from ngcs.inputs.options import Options
from ngcs.inputs.points import from_points


def stored_points(adata: Any, key: str | None, source: str, options: Options) -> Graph:
    keys = list(adata.obsm)
    key = keys[find_columns([key or "spatial"], keys, source, "obsm entry")[0]]
    frame = as_frame(adata.obsm[key], f"{source} (obsm {key!r})")
    obs = obs_frame(adata, source)
    frame = replace(frame, ids=obs.ids, id_columns=(0,) * frame.has_index, index=None, obs=obs)
    return from_points(frame, set(), replace(options, id_column=None))


def stored_graph(adata: Any, key: str | None, source: str, options: Options) -> Graph:
    """The graph in ``obsp`` that is named; or else one that owes nothing to X; or the map."""
    keys = [key] if key else [name for name in adata.obsp if "distances" not in name]
    if not key:
        spatial = [name for name in keys if "spatial" in name]
        keys = spatial or [name for name in keys if not _is_made_from_x(adata, name)]
        if not keys and "spatial" in adata.obsm:
            return stored_points(adata, None, source, options)
    if len(keys) != 1 or keys[0] not in adata.obsp:
        raise InputError(
            f"{source}: cannot tell which network to use; obsp holds "
            f"{examples(adata.obsp, 8) or 'nothing'}. A graph computed from X, as scanpy's "
            "neighbours are, would make every column look related to it.",
            "Pass network= a graph from other data or its key in obsp, or coordinates=.",
            "Give one from other data with --network FILE or --network FILE.h5ad#KEY.",
        )
    source, ids = f"{source} (obsp {keys[0]!r})", as_ids(adata.obs_names)
    return replace(
        from_matrix(adata.obsp[keys[0]], source, "stored graph", ids), weight_name=keys[0]
    )


def _is_made_from_x(adata: Any, key: str) -> bool:
    """By the traces that scanpy and Seurat leave, or else because neighbours are nearest in X."""
    records = [entry for entry in adata.uns.values() if isinstance(entry, Mapping)]
    has_traces = "neighbors" in adata.uns or any(
        n == "spatial" or n[:2] == "X_" for n in adata.obsm
    )
    if (
        any(entry.get("connectivities_key") == key for entry in records)
        or (key == "connectivities" and has_traces)
        or re.search(r"(?i)(^|_)([sw]?nn$|pca|umap|tsne)", key)
    ):
        return True
    if adata.X is None:
        return False
    rng, ties = np.random.default_rng(0), sparse.coo_array(adata.obsp[key])
    picks = rng.permutation(np.flatnonzero(ties.row != ties.col))[:100]
    rows = np.concatenate([ties.row[picks], ties.col[picks], rng.integers(adata.n_obs, size=100)])
    unique, places = np.unique(rows, return_inverse=True)
    part = np.nan_to_num(sparse.csr_array(adata.X[unique], dtype=float).toarray()[places])
    # Correlations, since rows that are far from all others have far neighbours too.
    part -= part.mean(axis=0)
    part /= np.maximum(np.linalg.norm(part, axis=1, keepdims=True), 1e-300)
    degrees = np.bincount(ties.row, minlength=adata.n_obs)
    is_regular = 2 * degrees.min() > np.median(degrees)  # as a graph of nearest neighbours is
    views = (E[rows, :k] for E in (_embeddings(adata) if is_regular else ()) for k in (2, 5, 30))
    return bool(picks.size) and (
        _share_closer(part) < 0.1 or any(_share_closer(view) < 0.05 for view in views)
    )


def _embeddings(adata: Any) -> list[np.ndarray]:
    """Those of X that are stored, or else its first principal components."""
    from sklearn.decomposition import PCA

    names = [name for name in adata.obsm if name[:2] == "X_" and "spatial" not in name]
    if names or min(adata.shape) <= 5:
        return [np.asarray(adata.obsm[name]) for name in names]
    X = as_frame(adata, "X").matrix.astype(np.float32)
    np.nan_to_num(X.data if sparse.issparse(X) else X, copy=False, posinf=0, neginf=0)
    return [PCA(5, svd_solver="arpack", random_state=0).fit_transform(X)]


def _share_closer(points: np.ndarray) -> float:
    """The median share of the last 100 points that lie nearer to a node than its neighbour.

    Before them come the nodes, and then a neighbour of each.
    """
    from scipy.spatial.distance import cdist

    nodes, neighbours = np.split(points[:-100], 2)
    closer = cdist(nodes, points[-100:]) <= np.linalg.norm(nodes - neighbours, axis=1)[:, None]
    return np.median(closer.mean(axis=1))
