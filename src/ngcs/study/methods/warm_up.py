"""Small fits that fill Numba's cache first, so that sixteen jobs do not each compile."""

import numpy as np

from ngcs.study.data import Data
from ngcs.study.generators.simulated import draw_network, simulated


def paper() -> None:
    from ngcs.study.methods.paper import ngcs_paper

    ngcs_paper(_small_data(), standardize=True)


def penalized() -> None:
    from ngcs.study.methods.penalized import penalized

    penalized(_small_data(), 0, "lasso")


def calibrated() -> None:
    from ngcs.study.methods.extension import ngcs

    ngcs(_small_data(), 0)


def _small_data() -> Data:
    return simulated(draw_network(np.random.default_rng(0), N=300, n=40), 0, p=100, s=10, signal=1)
