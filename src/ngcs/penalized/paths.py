"""The penalties, and what a walk down the λ grid records."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from ngcs.penalized.descent import Problem

_MCP_GAMMA, _SCAD_GAMMA = 3.0, 3.7
# A penalty is the slope and the offset per unit λ of the steepest part of its thresholding rule.
# The offset also bounds how fast a gradient grows as λ falls, which gives the strong rule.
_SHAPES = {
    "lasso": (1.0, 1.0),
    "mcp": (_MCP_GAMMA / (_MCP_GAMMA - 1), _MCP_GAMMA / (_MCP_GAMMA - 1)),
    "scad": ((_SCAD_GAMMA - 1) / (_SCAD_GAMMA - 2), _SCAD_GAMMA / (_SCAD_GAMMA - 2)),
}
PENALTIES = tuple(_SHAPES)


def penalty_problem(penalty: str, lambdas: NDArray, tol: float, real: type) -> Problem:
    """What the kernels need to know about one penalty, in the precision `real`."""
    slope, offset = _SHAPES[penalty]
    entry = lambdas + 32 * np.finfo(real).eps  # rounding alone must not let a column in
    strong = np.concatenate([lambdas[:1], lambdas[1:] + offset * np.diff(lambdas), [np.inf]])
    grids: list = [np.array(grid, real) for grid in (lambdas, offset * lambdas, entry, strong)]
    return Problem._make([*grids, real(slope), real(tol)])


class Path(ABC):
    """One penalty's progress in all folds, on the standardised scale."""

    def __init__(self, problem: Problem, p: int) -> None:
        self.problem = problem
        self.errors: list[float] = []  # pooled held-out error at each λ finished in all folds
        self.betas = np.zeros((len(problem.lambdas), p), problem.lambdas.dtype)  # on all rows
        self.training_error = np.inf  # of that fit at the last of those λ, where it is tracked
        self.stalled = False

    @abstractmethod
    def advance(self, count: int) -> None:
        """Finish `count` more λ."""
