"""The paper's experiments: the workflow's jobs against a plain script, and the whole workflow."""

import io
import json
import subprocess
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import measure
import numpy as np
import plain_study as plain
import yaml
from measure import agree, ratio, table, timed

from ngcs._compute.cores import usable_cores
from ngcs.networks.adjacency import as_adjacency
from ngcs.study.config.plan import Plan
from ngcs.study.datasets import load_dataset
from ngcs.study.run.runner import run_block

HERE = Path(__file__).parent
REPLICATES = 10


def _config(rng):
    config = yaml.safe_load((HERE / "experiments.yaml").read_text(encoding="utf-8"))
    return config | {"seed": int(rng.integers(2**31))}


def experiments(rng):
    """Seconds per replicate without Lasso, MCP and SCAD, once compiled, and without file output."""
    config = _config(rng)
    plan = Plan(config, HERE.parent / "config/config.yaml")
    rows = [_race(name, plan.job(name), config["experiments"][name], rng) for name in plan.active]
    total = {key: sum(row[key] for row in rows) for key in ("ngcs", "Plain script")}
    rows.append(dict.fromkeys(rows[0]) | {"Experiment": "all", **total})
    table(row | {"Ratio": ratio(row["Plain script"] / row["ngcs"])} for row in rows)


def _race(name, job, experiment, rng):
    metric, replicates = experiment["metrics"][0], 3 if measure.QUICK else REPLICATES
    with redirect_stdout(io.StringIO()):
        run_block(job, [replicates])  # compiles
        seconds, parts = timed(run_block, job, range(replicates), patience=0)
    agree(not any(part["failures"] for part in parts.values()), f"{name}: a method failed")
    series = parts["ngcs_paper"]["series"]
    values = [list(series[key].values()) for key in series if json.loads(key)[1] == metric]
    ours = np.mean(values, axis=0)  # over the grid, for each replicate

    data = ()
    if name.startswith("weibo"):
        sinanet = load_dataset("sinanet")
        data = as_adjacency(sinanet.network), sinanet.covariates
    script = getattr(plain, "eigenvector_sweep" if metric == "power" else name)
    runs = [
        timed(lambda: np.mean([*script(rng, experiment["grid"], *data)]), patience=0)
        for _ in range(1 + replicates // 2)
    ]
    peer, theirs = np.mean(runs[1:], axis=0)  # the first run warms up
    error = ours.std(ddof=1) * np.sqrt(1 / (len(runs) - 1) + 1 / replicates)
    agree(abs(theirs - ours.mean()) <= 5 * error, f"{name}: {ours.mean():.3g} and {theirs:.3g}")
    return {
        "Experiment": name,
        "ngcs": seconds / replicates,
        "Plain script": peer,
        "NGCS's mean result, ours and theirs": f"{metric} {ours.mean():.3g}, {theirs:.3g}",
    }


def cores(rng):
    """Mean wall seconds of two runs of the same experiments through Snakemake, with figures."""
    config, available = _config(rng), usable_cores()
    config |= {"repetitions": 2 if measure.QUICK else 10, "block_size": 5}
    config["only"] = "pvalues" if measure.QUICK else None

    def run(count, **settings):
        with TemporaryDirectory() as folder:
            Path(folder, "timed.yaml").write_text(yaml.safe_dump(config | settings))
            command = [sys.executable, "-m", "snakemake", "-s", HERE.parent / "Snakefile"]
            command += ["--cores", str(count), "--configfile", "timed.yaml"]
            start = time.perf_counter()
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            return time.perf_counter() - start

    run(available, repetitions=2)  # compiles
    times = {available: 0.0, 8 * available: 0.0}
    for count in [*times, *reversed(times)]:  # in this order, a steady drift cancels
        times[count] += run(count) / 2
    fitting, many = times.values()
    row = {f"--cores {count}": seconds for count, seconds in times.items()}
    table([row | {"Slower by": f"{many / fitting - 1:.0%}"}])
