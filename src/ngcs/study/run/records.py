"""Files about a whole run: every replicate's rows, timings, failures and the manifest."""

import json
import platform
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import ngcs
from ngcs.study.config.fingerprint import versions
from ngcs.study.files import Row, write_table, write_text
from ngcs.study.present.summary import collect, read_shards


def write_replicates(shards: dict[str, list[str]], grid: list[str], path: str) -> None:
    def rows() -> Iterator[Row]:
        for experiment in sorted(shards):
            for one in collect(read_shards(shards[experiment])):
                row = one.row | {"experiment": experiment}
                for replicate in sorted(one.values, key=int):
                    yield row | {"replicate": replicate, "value": one.values[replicate]}

    write_table(path, ["experiment", *grid, "method", "metric", "replicate", "value"], rows())


def write_diagnostics(shards: list[str], timing: str, failures: str) -> float:
    """Write CPU time per call and the failed calls; return the CPU seconds of all replicates."""
    seconds: dict[tuple, list[float]] = defaultdict(list)
    failed, total = [], 0.0
    for shard in read_shards(shards):
        failed += shard["failures"]
        total += shard["cpu_seconds"]
        for method, calls in shard["seconds"].items():
            seconds[shard["experiment"], method] += calls
    rows = [
        {
            "experiment": experiment,
            "method": method,
            "n_calls": len(calls),
            "median_seconds": round(statistics.median(calls), 5),
            "mean_seconds": round(statistics.fmean(calls), 5),
        }
        for (experiment, method), calls in sorted(seconds.items())
    ]
    write_table(timing, ["experiment", "method", "n_calls", "median_seconds", "mean_seconds"], rows)
    columns = ["experiment", "method", "scenario", "replicate", "seed", "error"]
    write_table(failures, columns, sorted(failed, key=lambda row: [row[c] for c in columns]))
    return total


def write_manifest(path: str, config: dict, skipped: list[str], cpu_seconds: float) -> None:
    manifest = {
        "seed": config["seed"],
        "commit": _git("rev-parse", "HEAD"),
        "source_modified": bool(_git("status", "--porcelain", ".")),
        "versions": {"ngcs": ngcs.__version__, "python": platform.python_version()}
        | versions("matplotlib", "seaborn", "snakemake"),
        "platform": f"{platform.system()} {platform.machine()}",
        "replicate_cpu_seconds": round(cpu_seconds, 1),
        "skipped_experiments": skipped,
        "config": config,
    }
    write_text(path, json.dumps(manifest, indent=1, ensure_ascii=False) + "\n")


def _git(*arguments: str) -> str | None:
    """Git's answer about the package's source; None without git or outside a checkout."""
    command = ["git", "-C", str(Path(ngcs.__file__).parent), *arguments]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
