"""Running a job: one experiment and family of methods, on a block of replicates.

A job is the plain dictionary made by `ngcs.study.config.jobs`. Its generator, methods and metrics
each list their variants: the `settings` to call them with, and the table `columns` these stand for.
"""

import copy
import hashlib
import json
import pickle
import random
import sys
import time
import traceback
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ngcs.study.data import Data, Population, Result
from ngcs.study.files import agree, atomic, write_text
from ngcs.study.loading import arguments_of, is_builtin, load, refuse_edited_source
from ngcs.study.methods.estimator import fit_estimator
from ngcs.study.run.answers import as_data, as_result
from ngcs.study.sharing import charged_time

Job = dict[str, Any]
Populations = dict[str, Population]


def seed_for(job: Job, stage: str, replicate: int) -> int:
    """A seed hashed from names, so that no position in a config or block can move it.

    Grid values stay out of it: the points of a sweep share their random numbers, which lets them
    share work and sharpens the comparison between them.
    """
    name = json.dumps([job["seed"], job["experiment"], stage, replicate])
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:4], "big")


def draw_networks(job: Job, replicate: int) -> Populations:
    """One network for each distinct setting of the network's parameters."""
    if job["network"] is None:
        return {}
    seed = seed_for(job, "network", replicate)
    keys = {_network_key(scenario) for scenario in job["generator"]["variants"]}
    return {key: _call(job["network"], seed, **json.loads(key)) for key in sorted(keys)}


def write_networks(job: Job, replicates: range, path: str) -> None:
    with _brief_warnings(job), atomic(path) as scratch, scratch.open("wb") as file:
        for replicate in replicates:
            pickle.dump(draw_networks(job, replicate), file)
        refuse_edited_source()


def draw_data(job: Job, scenario: dict, replicate: int, populations: Populations) -> Data:
    stored = [populations[_network_key(scenario)]] if job["network"] else []
    seed = seed_for(job, "data", replicate)
    data = _call(job["generator"]["use"], seed, *stored, **scenario["settings"])
    return data if is_builtin(job["generator"]["use"]) else as_data(data)


def variants_at(steps: list[dict], columns: dict) -> Iterator[tuple[dict, dict]]:
    """Each method or metric, with each of its variants that belongs in a row with `columns`."""
    for step in steps:
        for variant in step["variants"]:
            if agree(columns, variant["columns"]):
                yield step, variant


def apply_method(job: Job, method: dict, variant: dict, data: Data, replicate: int) -> Result:
    """Run one method, and make labels or predictions from its selection if it made none."""
    seed = seed_for(job, "method", replicate)
    use, settings = method["use"], variant["settings"]
    own = data if is_builtin(use) else copy.deepcopy(data)
    if isinstance(estimator := load(use), type):
        _reset_global_generators(seed)
        answer = fit_estimator(estimator, settings, own, job["task"], seed)
    else:
        answer = _call(use, seed, own, **settings)
    result = as_result(answer, data, job["task"])
    return load(method["finish"])(data, result, seed) if method["finish"] else result


def measure(
    job: Job, metric: dict, variant: dict, data: Data, result: Result, replicate: int
) -> float | None:
    """The metric's value; None if it does not apply to this method."""
    use = metric["use"]
    given = (data, result) if is_builtin(use) else copy.deepcopy((data, result))
    value = _call(use, seed_for(job, "metric", replicate), *given, **variant["settings"])
    if value is not None and not np.isfinite(value):
        raise ValueError(f"the value is {value}")
    return None if value is None else float(value)


def run_block(job: Job, replicates: Iterable[int], networks: Iterable[Populations]) -> dict:
    """A shard: every metric of every replicate, the failures, and the time each method took."""
    for method in job["methods"]:
        load(method["use"])
    series: dict[str, dict[int, float]] = defaultdict(dict)
    seconds: dict[str, list[float]] = defaultdict(list)
    failures = []
    start = time.process_time()
    for replicate, populations in zip(replicates, networks, strict=False):
        for scenario in job["generator"]["variants"]:
            data = draw_data(job, scenario, replicate, populations)
            for method, variant in variants_at(job["methods"], scenario["columns"]):
                columns = scenario["columns"] | variant["columns"]
                values: list[tuple[dict, str, float]] = []
                errors: list[str] = []
                with _noting(errors):
                    before = charged_time()
                    result = apply_method(job, method, variant, data, replicate)
                    seconds[method["name"]].append(charged_time() - before)
                    # A metric that fails takes no other metric's replicates with it.
                    for metric, own in variants_at(job["metrics"], columns):
                        with _noting(errors, f"In the metric {metric['name']}: "):
                            value = measure(job, metric, own, data, result, replicate)
                            if value is not None:
                                values.append((own["columns"], metric["name"], value))
                if errors:
                    failures.append(_failure(job, method["name"], columns, replicate, errors))
                for extra, name, value in [*values, ({}, "failed", float(bool(errors)))]:
                    key = [scenario["columns"] | extra, name, method["name"], variant["columns"]]
                    series[json.dumps(key, sort_keys=True)][replicate] = value
            del data  # Frees the arrays, and the work shared on them, before the next are drawn.
    return {
        "experiment": job["experiment"],
        "series": series,
        "failures": failures,
        "seconds": seconds,
        "cpu_seconds": time.process_time() - start,
    }


def write_shard(job: Job, replicates: range, networks: str | None, path: str) -> None:
    stored = _read_networks(networks, len(replicates)) if networks else ({} for _ in replicates)
    with _brief_warnings(job):
        shard = run_block(job, replicates, stored)
    refuse_edited_source()
    write_text(path, json.dumps(shard))
    if failures := shard["failures"]:
        first = "{method} {scenario}, replicate {replicate}, seed {seed}: {error}"
        heading = f"{job['experiment']}: {len(failures)} of the calls failed. The first is"
        print(heading, first.format(**failures[0]), file=sys.stderr)


def _call(reference: str, seed: int, *given: Any, **settings: Any) -> Any:
    """Call a function, with a fresh `rng` or the `seed` if it asks for one."""
    accepted = arguments_of(reference)
    if "rng" in accepted:
        settings["rng"] = np.random.default_rng(seed)
    if "seed" in accepted:
        settings["seed"] = seed
    if not is_builtin(reference):
        _reset_global_generators(seed)
        settings = copy.deepcopy(settings)
    return load(reference)(*given, **settings)


def _reset_global_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 (plug-ins may draw from it)


def _network_key(scenario: dict) -> str:
    return json.dumps(scenario["network"], sort_keys=True)


def _read_networks(path: str, count: int) -> Iterator[Populations]:
    with Path(path).open("rb") as file:
        for _ in range(count):
            yield pickle.load(file)


@contextmanager
def _noting(errors: list[str], prefix: str = "") -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise  # The machine's fault, not the method's: it must not be cached.
    except (Exception, SystemExit) as error:
        errors.append(prefix + " ".join("".join(traceback.format_exception_only(error)).split()))


def _failure(job: Job, method: str, columns: dict, replicate: int, errors: list[str]) -> dict:
    return {
        "experiment": job["experiment"],
        "method": method,
        "scenario": " ".join(f"{name}={value}" for name, value in sorted(columns.items())),
        "replicate": replicate,
        "seed": seed_for(job, "method", replicate),
        "error": "; ".join(dict.fromkeys(errors)),
    }


@contextmanager
def _brief_warnings(job: Job) -> Iterator[None]:
    """Show one warning of each kind per job, not one per replicate."""
    with warnings.catch_warnings(record=True) as caught:
        # An empty selection is a result here, and shows in the tables.
        warnings.filterwarnings("ignore", "No covariate")
        yield
    for kind, message in {item.category.__name__: item.message for item in caught}.items():
        print(f"{job['experiment']}: {kind}: {message}", file=sys.stderr)
