"""The default selector against Hotspot, on sparse counts over a map."""

import anndata
import numpy as np
from hotspot import Hotspot
from measure import THREADS, agree, ratio, sized, table, timed
from scipy import sparse
from studies import PLANTED, counts_with_depth, tissue

from ngcs import NGCS

SHAPES = [(4000, 15_000, 0.15), (40_000, 5000, 0.01), (100_000, 300, 0.2)]


def counts(rng):
    """Seconds for the whole fit and for `compute_autocorrelations`; both have their graph."""
    _race(500, 100, 0.2, rng), _race(2000, 400, 0.03, rng)  # both compile
    table(_race(sized(n, 2000), sized(p), density, rng) for n, p, density in SHAPES)


def _race(n, p, density, rng):
    points, network, _ = tissue(n, rng)
    X = counts_with_depth(points, p, density, rng)
    X = X[:, X.sum(axis=0) > 0]  # Hotspot refuses genes that are never seen
    data = anndata.AnnData(sparse.csc_matrix(X), obsm={"map": points})
    data.obs["totals"] = X.sum(axis=1)
    peer = Hotspot(data, latent_obsm_key="map", umi_counts_obs_key="totals")
    peer.create_knn_graph(n_neighbors=6, approx_neighbors=False)
    theirs, results = timed(peer.compute_autocorrelations, jobs=THREADS, patience=3)
    ours, selector = timed(lambda: NGCS().fit(X, network=network), patience=3)
    kept = np.array([selector.get_support(), results["FDR"][data.var_names] <= 0.05])
    found, false = kept[:, :PLANTED].sum(axis=1), kept[:, PLANTED:].sum(axis=1)
    agree(found[0] >= 0.8 * found[1] and false[0] <= 10, f"counts, {X.shape}: {found=}, {false=}")
    return {
        "Counts": f"{n:,} x {p:,} at {X.nnz / n / p:.0%}",
        "ngcs": ours,
        "Hotspot": theirs,
        "Ratio": ratio(theirs / ours),
        f"Of {PLANTED} planted, ours and theirs": "{}, {}".format(*found),
        "Others kept": "{}, {}".format(*false),
    }
