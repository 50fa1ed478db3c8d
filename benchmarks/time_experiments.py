"""The paper's nine experiments: the workflow's jobs against a plain script."""

import json
from contextlib import chdir
from pathlib import Path

import numpy as np
import plain_study as plain
import yaml
from measure import agree, ratio, table, timed

from ngcs.networks.adjacency import as_adjacency
from ngcs.study.config.plan import Plan
from ngcs.study.datasets import load_dataset
from ngcs.study.run.runner import draw_networks, run_block

REPLICATES = 10
# The plain script's function for each experiment, and the metric it yields.
EXPERIMENTS = {
    "pvalues": (plain.eigenvector_sweep, "influential_density"),
    "eigenvectors": (plain.eigenvector_sweep, "influential_density"),
    "selection": (plain.selection, "recall"),
    "phase": (plain.phase, "all_kept"),
    "oracle_gap": (plain.oracle_gap, "missed_from_top"),
    "thresholds": (plain.thresholds, "n_true"),
    "clustering": (plain.clustering, "error"),
    "regression": (plain.regression, "rmse"),
    "weibo_selection": (plain.weibo_selection, "n_true"),
    "weibo_regression": (plain.weibo_regression, "rmse"),
}


def experiments(rng):
    """Seconds per replicate of the paper's methods, after compilation and without file output."""
    with chdir(Path(__file__).parents[1]):
        config = yaml.safe_load(Path("config/config.yaml").read_text(encoding="utf-8"))
        config["seed"], config["only"] = int(rng.integers(2**31)), list(EXPERIMENTS)
        plan = Plan(config)
    plain.fit_penalties(rng.normal(size=(50, 80)), rng.normal(size=50))  # skglm compiles
    rows = [_race(name, plan, config["experiments"][name]["grid"], rng) for name in plan.active]
    total = {key: sum(row[key] for row in rows) for key in list(rows[0])[1:5]}
    rows.append(dict.fromkeys(rows[0]) | {"Experiment": "all", **total})
    table(row | {"Ratio": ratio(row["Plain script"] / row["ngcs"])} for row in rows)
    ours, theirs, ours_penalized, theirs_penalized = total.values()
    rest = (theirs - theirs_penalized) / (ours - ours_penalized)
    print(f"\nOverall {ratio(theirs / ours, 15)}; without Lasso, MCP and SCAD {ratio(rest)}.")


def _race(name, plan, grid, rng):
    script, metric = EXPERIMENTS[name]
    seconds, values = {}, []
    for family, job in plan.designs[name].jobs.items():
        job = job | {"methods": [m for m in job["methods"] if m["name"] not in ("ngcs", "moran")]}
        if not job["methods"]:
            continue
        _run_job(job, [REPLICATES])  # compiles
        seconds[family], shard = timed(_run_job, job, range(REPLICATES), patience=0)
        agree(not shard["failures"], f"{name}: {shard['failures'][:1]}")
        for key, series in shard["series"].items():
            columns, measured, method, _ = json.loads(key)
            if (measured, method) == (metric, "ngcs_paper") and not columns.get("bin"):
                values.append(list(series.values()))
    ours = np.mean(values, axis=0)  # over the grid, for each replicate

    data = ()
    if name.startswith("weibo"):
        sinanet = load_dataset("sinanet")
        data = as_adjacency(sinanet.network), sinanet.covariates
    plain.penalized.update(spent=0.0, skipped=0.0)
    answers = []  # cheap experiments repeat, and the quickest run counts
    patience = 0 if "regression" in name else 2
    peer, _ = timed(lambda: answers.append(np.mean([*script(rng, grid, *data)])), patience=patience)
    theirs = np.mean(answers)
    error = ours.std(ddof=1) * np.sqrt(1 / len(answers) + 1 / REPLICATES)
    agree(abs(theirs - ours.mean()) <= 5 * error, f"{name}: {ours.mean():.3g} and {theirs:.3g}")
    return {
        "Experiment": name,
        "ngcs": sum(seconds.values()) / REPLICATES,
        "Plain script": peer + plain.penalized["skipped"],
        "Penalised part, ngcs": seconds.get("penalized", 0) / REPLICATES,
        "Penalised part, script": sum(plain.penalized.values()),
        "NGCS's mean result, ours and theirs": f"{metric} {ours.mean():.3g}, {theirs:.3g}",
    }


def _run_job(job, replicates):
    return run_block(job, replicates, (draw_networks(job, one) for one in replicates))
