"""Time graspologic's samplers, in its own environment. Prints seconds and mean degree for each."""

import sys
import time
import warnings

import numpy as np

warnings.simplefilter("ignore")
from graspologic.simulations import rdpg, sbm  # noqa: E402 (its imports warn)

clock = time.process_time if sys.argv[1] == "CPU" else time.perf_counter
model = dict(np.load(sys.argv[2]))
for sample in (
    lambda: sbm(model["sizes"], model["B"]),
    lambda: sbm(model["sizes"], model["B"], dc=model["theta"]),
    lambda: rdpg(model["positions"], rescale=False, loops=False),
):
    start = clock()
    network = sample()
    print(clock() - start, network.sum() / len(network))
