"""Files about a results folder: the manifest, timings and failures.

A run may make only some experiments. It replaces what these files say of those, and keeps what
they say of each other experiment whose table is still the one described.
"""

import json
import platform
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Container, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ngcs
from ngcs.io.writing import write_files
from ngcs.study.config.fingerprint import file_digest, versions
from ngcs.study.files import Row, read_table, write_table
from ngcs.study.run import shards

if TYPE_CHECKING:
    from ngcs.study.config.plan import Plan

_TIMING = ["experiment", "method", "n_calls", "median_seconds", "mean_seconds"]
_FAILURES = ["experiment", "method", "scenario", "replicate", "seed", "error"]


def describe_run(plan: "Plan", experiments: Iterable[str]) -> dict[str, Any]:
    """What `write_records` needs to know of the plan, as plain values."""
    config = plan.study.model_dump(exclude={"only"})
    for name, experiment in config["experiments"].items():
        experiment["repetitions"] = plan.repetitions(name)
    made = {
        name: {
            "seed": plan.study.seed,
            "repetitions": plan.repetitions(name),
            "methods": plan.digests[name],
            "left_out": sorted(plan.designs[name].left_out),
            "entries": plan.designs[name].entries * plan.repetitions(name),
            "shards": plan.shards(name),
        }
        for name in experiments
    }
    return {"config": config, "skipped": sorted(plan.skipped), "made": made}


def read_manifest(folder: str | Path) -> dict[str, Any]:
    """An absent or unreadable manifest describes no experiment."""
    try:
        return {"experiments": {}} | json.loads(Path(folder, "manifest.json").read_bytes())
    except (OSError, ValueError):
        return {"experiments": {}}


def write_records(folder: Path, run: dict[str, Any]) -> None:
    """Update `manifest.json`, `timing.csv` and `failures.csv`."""
    config, earlier = run["config"], read_manifest(folder)
    entries = {
        name: entry
        for name, entry in earlier["experiments"].items()
        if name not in run["made"] and entry["table_sha256"] == _table_digest(folder, name)
    }
    settings = {name: earlier["config"]["experiments"][name] for name in entries}
    timing, failures = (_rows_of(folder / file, entries) for file in ("timing.csv", "failures.csv"))
    software = {
        "commit": _git("rev-parse", "HEAD"),
        "source_modified": bool(_git("status", "--porcelain", ".")),
        "versions": {"ngcs": ngcs.__version__, "python": platform.python_version()}
        | versions("matplotlib", "seaborn", "snakemake"),
        "platform": f"{platform.system()} {platform.machine()}",
    }
    for name, made in run["made"].items():
        calls: dict[str, list[float]] = defaultdict(list)
        cpu: dict[str, float] = defaultdict(float)
        for shard in map(shards.read, made.pop("shards")):
            failures += shard["failures"]
            for method, seconds in shard["seconds"].items():
                calls[method] += seconds
            for method, seconds in shard["cpu_seconds"].items():
                cpu[method] = round(cpu[method] + seconds, 3)
        timing += [_timing_row(name, *pair) for pair in calls.items()]
        table = _table_digest(folder, name)
        entries[name] = made | software | {"cpu_seconds": cpu, "table_sha256": table}

    for file, columns, rows in (("timing", _TIMING, timing), ("failures", _FAILURES, failures)):
        rows.sort(key=lambda row: [str(row[key] or "") for key in ("experiment", "method")])
        write_table(folder / f"{file}.csv", columns, rows)
    seeds = {entry["seed"] for entry in entries.values()} or {config["seed"]}
    total = sum(sum(entry["cpu_seconds"].values()) for entry in entries.values())
    manifest = {
        "seed": seeds.pop() if len(seeds) == 1 else None,
        **software,
        "replicate_cpu_seconds": round(total, 1),
        "skipped_experiments": run["skipped"],
        "experiments": dict(sorted(entries.items())),
        "config": config
        | {"experiments": dict(sorted((config["experiments"] | settings).items()))},
    }
    text = json.dumps(manifest, indent=1, ensure_ascii=False)
    write_files({folder / "manifest.json": text + "\n"})


def _rows_of(path: Path, experiments: Container[Any]) -> list[Row]:
    rows = read_table(path) if path.is_file() else []
    return [row for row in rows if row.get("experiment") in experiments]


def _table_digest(folder: Path, experiment: str) -> str | None:
    table = folder / "tables" / f"{experiment}.csv"
    return file_digest.__wrapped__(table) if table.is_file() else None


def _timing_row(experiment: str, method: str, calls: list[float]) -> Row:
    middles = (round(middle(calls), 5) for middle in (statistics.median, statistics.fmean))
    return dict(zip(_TIMING, (experiment, method, len(calls), *middles), strict=True))


def _git(*arguments: str) -> str | None:
    """Git's answer about the package's source; None without git or outside a checkout."""
    command = ["git", "--no-optional-locks", "-C", str(Path(ngcs.__file__).parent), *arguments]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
