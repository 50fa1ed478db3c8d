"""The network generators against igraph and NetworkX."""

from functools import partial

import igraph
import networkx
import numpy as np
from measure import agree, ratio, sized, table, timed

from ngcs.networks.generators import dcsbm, rdpg, sbm

DEGREE = 20
PEERS = ("igraph", "NetworkX")


def generators(rng):
    """Seconds to draw a network of mean degree 20. Peers that take N² steps skip the larger N."""
    table(row for n in (10_000, sized(1_000_000, 50_000)) for row in _race(n, rng))


def _race(n, rng):
    labels, theta = np.arange(n) * 3 // n, np.minimum(1 + rng.pareto(2, n), 20)
    sizes, B = np.bincount(labels), 0.3 + 0.7 * np.eye(3)
    B *= DEGREE / n / B.mean()
    positions = rng.dirichlet(np.full(5, 0.3), n)[:, :4]
    positions *= np.sqrt(DEGREE / n) / np.linalg.norm(positions.mean(axis=0))
    degrees = (DEGREE * theta / theta.mean()).tolist()
    ours = {
        "SBM": partial(sbm, labels, B),
        "DCSBM": partial(dcsbm, labels, B, theta),
        "DCSBM, one block": partial(dcsbm, 0 * labels, [[1]], theta),
        "RDPG": partial(rdpg, positions),
    }
    peers = {model: {} for model in ours}  # seconds and mean degree

    def run(model, peer, sample, *arguments, **settings):
        seconds, graph = timed(sample, *arguments, **settings)
        peers[model][peer] = seconds, 2 * (graph.ecount() if peer == "igraph" else graph.size()) / n

    run("SBM", "igraph", igraph.Graph.SBM, B.tolist(), sizes.tolist())
    run("DCSBM, one block", "igraph", igraph.Graph.Chung_Lu, degrees, loops=False)
    run("DCSBM, one block", "NetworkX", networkx.expected_degree_graph, degrees, selfloops=False)
    if n <= 10_000:
        run("SBM", "NetworkX", networkx.stochastic_block_model, sizes.tolist(), B.tolist())

    for model, sample in ours.items():
        seconds, network = timed(sample, DEGREE, rng, patience=3)
        for peer, (_, degree) in peers[model].items():
            agree(abs(degree / (network.nnz / n) - 1) < 0.03, f"{peer}'s {model}: degree {degree}")
        times = {peer: line[0] for peer, line in peers[model].items()}
        yield (
            {"Model": model, "N": f"{n:,}", "ngcs": seconds}
            | {peer: times.get(peer) for peer in PEERS}
            | {"vs fastest": ratio(min(times.values()) / seconds) if times else None}
        )
