"""The Lasso, MCP and SCAD solver against its peers, and its early stop against the whole path."""

from collections import Counter
from functools import partial
from tempfile import NamedTemporaryFile

import numpy as np
from measure import agree, foreign, ratio, table, timed
from peer_solvers import cv_errors, glmnet_path, pycasso_path, skglm_path
from regressions import any_problem, latent, linear, weibo_like

from ngcs.penalized import PENALTIES, cross_validate, fold_labels, lambda_grid

STUDY = [("Weibo-like", weibo_like, n, 3000) for n in (100, 300, 500)]
STUDY += [("latent", latent, 200, 1000)]
OTHER = [
    (kind, partial(linear, kind), n, p)
    for kind, n, p in [
        ("independent", 300, 3000),
        ("independent", 5000, 200),
        ("equicorrelated", 200, 1000),
        ("autoregressive", 200, 1000),
        ("autoregressive", 5000, 200),
    ]
]
DRAWS = 3


def penalized(rng):
    """Seconds for 10-fold cross-validation on 100 λ; means of three data sets."""
    _race(*weibo_like(50, 80, rng)), _race(*weibo_like(80, 50, rng))  # everyone compiles
    three, lasso = [], []
    for design in STUDY + OTHER:
        name, draw, n, p = design
        races = [_race(*draw(n, p, rng)) for _ in range(DRAWS)]
        t = {key: np.mean([race[key] for race in races]) for key in races[0]}
        totals = {peer: sum(t[peer, one] for one in PENALTIES) for peer in ("pycasso", "skglm")}
        best = {one: min(t[key] for key in t if key[1:] == (one,)) for one in PENALTIES}
        fastest, label = sum(best.values()), {"Design": f"{name}, {n} x {p}"}
        gaps = {key: f"{max(race[key] for race in races):.2%}" for key in ("gap", "gap_lasso")}
        three.append(
            label
            | {"Early stop": t["stop"], "Whole path": t["whole"], **totals}
            | {
                "Early stop vs fastest": ratio(fastest / t["stop"], 10 if design in STUDY else 2),
                "Whole path vs fastest": ratio(fastest / t["whole"], 2),
                "Largest gap": gaps["gap"],
            }
            | {
                f"vs {peer}": f"{ratio(total / t['stop'])}, {ratio(total / t['whole'])}"
                for peer, total in totals.items()
            }
        )
        glmnet = t["python-glmnet", "lasso"]
        lasso.append(
            label
            | {"Early stop": t["stop_lasso"], "Whole path": t["whole_lasso"]}
            | {peer: t.get((peer, "lasso")) for peer in ("python-glmnet", "R glmnet", "pycasso")}
            | {
                "Early stop vs python-glmnet": ratio(glmnet / t["stop_lasso"], 4),
                "Whole path vs python-glmnet": ratio(glmnet / t["whole_lasso"]),
                "Whole path vs fastest": ratio(best["lasso"] / t["whole_lasso"], 2),
                "Largest gap": gaps["gap_lasso"],
            }
        )
    table(three)
    table(lasso)


def _race(X, y):
    """Times by (peer, penalty) and by our settings; relative gaps in the least held-out error."""
    folds, grid, t = fold_labels(len(y), 10), lambda_grid(X, y), {}
    ours = partial(timed, cross_validate, X, y, folds=folds, patience=0.2)
    t["stop"], stopped = ours()
    t["whole"], fits = ours(early_stop=False)
    t["stop_lasso"], t["whole_lasso"] = ours("lasso")[0], ours("lasso", early_stop=False)[0]

    peer, errors, train = partial(timed, patience=0.2), {}, folds != 0
    key = "python-glmnet", "lasso"
    t[key], errors[key] = peer(cv_errors, glmnet_path, X, y, folds, grid)
    with NamedTemporaryFile() as file:
        np.concatenate([X.shape, grid, folds, y, X.ravel("F")]).tofile(file.name)
        for seconds, *curve in foreign("r/bin/Rscript", "glmnet.R", file.name) or []:
            t["R glmnet", "lasso"], errors["R glmnet", "lasso"] = seconds, curve
    for penalty in PENALTIES:
        agree(stopped[penalty].lambda_ == fits[penalty].lambda_, f"early stop, {X.shape}")
        key = "pycasso", penalty
        t[key], errors[key] = peer(cv_errors, pycasso_path, X, y, folds, grid, penalty)
        # skglm is slow, so one training fold stands for the eleven fits.
        seconds, path = peer(skglm_path, X[train], y[train], grid, penalty)
        t["skglm", penalty] = 11 * seconds
        if penalty == "lasso":
            fit = cross_validate(X[train], y[train], penalty, lambdas=grid, early_stop=False)
            apart = (X[train] @ (path - fit[penalty].coef_path).T).std(axis=0).max()
            agree(apart < 0.02 * y.std(), f"skglm's Lasso path, {X.shape}: {apart:.3g}")

    gaps = {key: abs(min(errors[key]) / fits[key[1]].cv_errors.min() - 1) for key in errors}
    for key, gap in gaps.items():  # MCP and SCAD may reach other local minima
        agree(gap < (0.005 if key[1] == "lasso" else 0.25), f"{key}, {X.shape}: gap {gap:.3g}")
    gap_lasso = max(gap for key, gap in gaps.items() if key[1] == "lasso")
    return t | {"gap": max(gaps.values()), "gap_lasso": gap_lasso}


def early_stop(rng, problems=2000):
    """How often the early stop changes λ, on random problems with n ≤ p."""
    tally = {penalty: Counter() for penalty in PENALTIES}
    while tally["lasso"]["Fits"] < problems:
        family, X, y = any_problem(rng)
        if len(X) > X.shape[1]:
            continue
        for penalty, fit in cross_validate(X, y).items():
            whole, is_short = fit, len(fit.lambdas) < 100
            if is_short:
                whole = cross_validate(X, y, penalty, early_stop=False)[penalty]
            changed = fit.lambda_ != whole.lambda_
            tally[penalty].update({"Fits": 1, "Stopped early": +is_short, "λ changed": +changed})
            agree(not changed, f"early stop of {penalty} on {family}, {X.shape}")
    table({"Penalty": penalty, **counts} for penalty, counts in tally.items())
