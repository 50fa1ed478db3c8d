"""The network that an AnnData holds: a stored graph, or its spatial coordinates."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import dense_columns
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
            f"{examples(adata.obsp, 8) or 'nothing'}. A graph computed from X, as nearest "
            "neighbours often are, would make every column look related to it.",
            "Pass network= a graph from other data or its key in obsp, or coordinates=.",
            "Give one from other data with --network FILE or --network FILE.h5ad#KEY.",
        )
    source, ids = f"{source} (obsp {keys[0]!r})", as_ids(adata.obs_names)
    return replace(
        from_matrix(adata.obsp[keys[0]], source, "stored graph", ids), weight_name=keys[0]
    )


def _is_made_from_x(adata: Any, key: str) -> bool:
    """By the traces that scanpy and Seurat leave, or else by where the neighbours lie."""
    records = [entry for entry in adata.uns.values() if isinstance(entry, Mapping)]
    has_traces = "neighbors" in adata.uns or any(
        n == "spatial" or n[:2] == "X_" for n in adata.obsm
    )
    if (
        any(entry.get("connectivities_key") == key for entry in records)
        or (key == "connectivities" and has_traces)
        or re.search(r"(^|_)[sw]?nn$", key)
    ):
        return True
    rng, ties = np.random.default_rng(0), sparse.coo_array(adata.obsp[key])
    picks = np.flatnonzero(ties.row != ties.col)
    picks = rng.choice(picks, min(100, picks.size), replace=False)
    if adata.X is None or not picks.size:
        return False
    rows = np.concatenate([ties.row[picks], ties.col[picks], rng.integers(adata.n_obs, size=100)])
    # Among k nearest neighbours, many nodes have just k. Such a graph may come from any part of
    # X, which no sample would show, so it is trusted only if it follows the map.
    degrees = np.bincount(ties.row, minlength=adata.n_obs)
    if degrees.min() > 2 and np.sum(degrees == degrees.min()) >= max(10, adata.n_obs / 20):
        points = adata.obsm.get("spatial")
        return points is None or not _neighbours_are_near(np.asarray(points)[rows])
    unique, places = np.unique(rows, return_inverse=True)
    part = np.nan_to_num(dense_columns(adata.X[unique], slice(None)))[places]
    # Correlations, since rows that are far from all others have far neighbours too.
    part -= part.mean(axis=0)
    part /= np.maximum(np.linalg.norm(part, axis=1, keepdims=True), 1e-300)
    return _neighbours_are_near(part)


def _neighbours_are_near(points: np.ndarray) -> bool:
    """The points are some nodes, then a neighbour of each, then 100 others to compare with."""
    from scipy.spatial.distance import cdist

    nodes, neighbours = np.split(points[:-100], 2)
    closer = cdist(nodes, points[-100:]) <= np.linalg.norm(nodes - neighbours, axis=1)[:, None]
    return bool(np.median(closer.mean(axis=1)) < 0.1)
