"""The Lasso, MCP and SCAD solver against pycasso and glmnet."""

from functools import partial
from tempfile import NamedTemporaryFile

import numpy as np
from measure import agree, in_r, ratio, sized, table, timed
from peer_solvers import cv_errors, glmnet_path, pycasso_path
from regressions import latent, linear, weibo_like

from ngcs.penalized import PENALTIES, cross_validate, fold_labels, lambda_grid

DESIGNS = [("study, Weibo-like", weibo_like, n, 3000) for n in (100, 300, 500)]
DESIGNS += [("study, latent", latent, n, p) for n, p in ((60, 100), (60, 400), (200, 1000))]
DESIGNS += [
    (kind, partial(linear, kind), n, p)
    for kind, n, p in [
        ("independent", 300, 3000),
        ("independent", 5000, 200),
        ("equicorrelated", 200, 1000),
        ("equicorrelated", 500, 100),
        ("autoregressive", 200, 1000),
        ("autoregressive", 5000, 200),
        ("binary", 400, 300),
        ("skewed", 100, 500),
    ]
]


def penalized(rng):
    """Seconds for 10-fold cross-validation on all 100 λ, on the same folds and grid.

    pycasso ends some paths early, on tall or strongly correlated data, and so does less work.
    """
    cross_validate(*weibo_like(50, 80, rng)), cross_validate(*weibo_like(80, 50, rng))  # compiles
    table(_race(name, *draw(sized(n, 100), sized(p, 150), rng)) for name, draw, n, p in DESIGNS)


def _race(design, X, y):
    folds, grid = fold_labels(len(y), 10), lambda_grid(X, y)
    ours, fits = timed(cross_validate, X, y, folds=folds)
    our_lasso = timed(cross_validate, X, y, "lasso", folds=folds, patience=0.3)[0]

    peer = partial(timed, cv_errors, patience=0.2)
    runs = {("pycasso", one): peer(pycasso_path, X, y, folds, grid, one) for one in PENALTIES}
    runs["python-glmnet", "lasso"] = peer(glmnet_path, X, y, folds, grid)
    with NamedTemporaryFile() as file:
        np.concatenate([X.shape, grid, folds, y, X.ravel("F")]).tofile(file.name)
        for seconds, *errors in in_r("glmnet.R", file.name):
            runs["R glmnet", "lasso"] = seconds, errors
    for (name, penalty), (_, errors) in runs.items():  # MCP and SCAD may reach other local minima
        gap = abs(min(errors) / fits[penalty].cv_errors[: len(errors)].min() - 1)
        limit = 0.005 if penalty == "lasso" else 0.25
        agree(gap < limit, f"{name}'s {penalty}, {X.shape}: least errors {gap:.1%} apart")

    pycasso = sum(runs["pycasso", one][0] for one in PENALTIES)
    lasso, name = min((run[0], key[0]) for key, run in runs.items() if key[1] == "lasso")
    return {
        "Design": f"{design}, {X.shape[0]:,} x {X.shape[1]:,}",
        "ngcs, all three": ours,
        "pycasso": pycasso,
        "Ratio": ratio(pycasso / ours),
        "ngcs, Lasso": our_lasso,
        "Fastest other Lasso": f"{lasso:.3g}, {name}",
        "Lasso's ratio": ratio(lasso / our_lasso),
    }
