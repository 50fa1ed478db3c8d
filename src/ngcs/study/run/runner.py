"""Running a job: one experiment's methods on a block of replicates.

A job is the plain dictionary made by `ngcs.study.config.jobs`. Its generator, methods and metrics
each list their variants: the `settings` to call them with, and the table `columns` these stand for.
"""

import copy
import errno
import hashlib
import json
import os
import random
import time
import traceback
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ngcs.study.data import Data, Population, Result
from ngcs.study.files import agree
from ngcs.study.loading import arguments_of, is_builtin, is_r, load, refuse_edited_source
from ngcs.study.methods import r
from ngcs.study.run import shards
from ngcs.study.run.answers import as_data, as_result
from ngcs.study.run.populations import as_population
from ngcs.study.sharing import charged_time

Job = dict[str, Any]
Populations = dict[str, Population]


def seed_for(job: Job, stage: str, replicate: int) -> int:
    """A seed hashed from names, so that no position in a config or block can move it.

    Grid values stay out of it: the points of a sweep share their random numbers, which lets them
    share work and sharpens the comparison between them.
    """
    name = json.dumps([job["seed"], job["stream"], stage, replicate])
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:4], "big")


def draw_networks(job: Job, replicate: int) -> Populations:
    """One network for each distinct setting of the network's parameters."""
    if job["network"] is None:
        return {}
    seed = seed_for(job, "network", replicate)
    keys = {_network_key(scenario) for scenario in job["generator"]["variants"]}
    drawn = {key: _call(job["network"], seed, **json.loads(key)) for key in sorted(keys)}
    if is_builtin(job["network"]):
        return drawn
    return {key: as_population(one, json.loads(key)) for key, one in drawn.items()}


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
    own = data if is_builtin(use) or is_r(use) else copy.deepcopy(data)
    if is_r(use):
        answer = r.call_r(use, settings, own, seed)
    elif method["adapter"]:
        _reset_global_generators(seed)
        answer = load(method["adapter"])(load(use), settings, own, job["task"], seed)
    else:
        if is_builtin(use) and "task" in arguments_of(use):
            settings = settings | {"task": job["task"]}
        answer = _call(use, seed, own, **settings)
    result = as_result(answer, data, job["task"])
    return load(method["finish"])(data, result, seed) if method["finish"] else result


def measure(
    job: Job, metric: dict, variant: dict, data: Data, result: Result, replicate: int
) -> list[tuple[dict, float]]:
    """The metric's value with its table columns: one for each bin, or none if it does not apply."""
    use = metric["use"]
    given = (data, result) if is_builtin(use) else copy.deepcopy((data, result))
    value = _call(use, seed_for(job, "metric", replicate), *given, **variant["settings"])
    values = [] if value is None else [(variant["columns"], value)]
    if isinstance(value, dict):
        values = [(variant["columns"] | {"bin": float(edge)}, one) for edge, one in value.items()]
    for _, one in values:
        if not np.isfinite(one):
            raise ValueError(f"the value is {one}")
    return [(columns, float(one)) for columns, one in values]


def run_block(job: Job, replicates: Iterable[int]) -> dict[str, dict]:
    """Each method's part of a shard: its metrics by replicate, its failures and its times."""
    parts: dict[str, dict] = {}
    for method in job["methods"]:
        if not is_r(method["use"]):
            load(method["use"])  # Its imports are not part of its first call.
        parts[method["name"]] = {
            "series": defaultdict(dict),
            "failures": [],
            "seconds": defaultdict(list),
            "cpu_seconds": {method["name"]: 0.0},
        }
    start = _cpu_time()
    for replicate in replicates:
        populations = draw_networks(job, replicate)
        for scenario in job["generator"]["variants"]:
            data = draw_data(job, scenario, replicate, populations)
            for method, variant in variants_at(job["methods"], scenario["columns"]):
                part, before = parts[method["name"]], _cpu_time()
                _add_call(part, job, scenario, method, variant, data, replicate)
                part["cpu_seconds"][method["name"]] += _cpu_time() - before
            del data  # Frees the arrays, and the work shared on them, before the next are drawn.
        print(shards.FINISHED, replicate)
    drawing = _cpu_time() - start - sum(part["cpu_seconds"][name] for name, part in parts.items())
    for part in parts.values():
        part["cpu_seconds"][shards.DRAWING] = drawing
    return parts


def write_shard(job: Job, digests: dict[str, str], path: str) -> list[str]:
    """Compute the parts that are not stored, and join them all. Return what the user must see."""
    files = shards.parts_of(path, digests)
    methods = [one for one in job["methods"] if not shards.is_intact(files[one["name"]])]
    with warnings.catch_warnings(record=True) as caught:
        # An empty selection is a result here, and shows in the tables.
        warnings.filterwarnings("ignore", "No covariate")
        parts = run_block(job | {"methods": methods}, shards.replicates_of(path) if methods else [])
    refuse_edited_source(*(f for one in methods if is_r(one["use"]) for f in r.sources(one["use"])))
    for name, part in parts.items():
        shards.store(files[name], part)
    shards.store(path, shards.join(job["experiment"], map(shards.read, files.values())))

    # One warning of each kind, not one per replicate.
    notes = [*{w.category: f"{w.category.__name__}: {w.message}" for w in caught}.values()]
    first = "{method} {scenario}, replicate {replicate}, seed {seed}: {error}"
    notes += [
        f"{len(failures)} of the calls failed. The first is {first.format(**failures[0])}"
        for part in parts.values()
        if (failures := part["failures"])
    ]
    notes += [
        f"no metric applies to what {name} returns, so the tables lack it. For scores alone, "
        "list a metric of the ranking, such as average_precision."
        for name, part in parts.items()
        if not part["failures"] and {json.loads(key)[1] for key in part["series"]} == {"failed"}
    ]
    return [f"{job['experiment']}: {note}" for note in notes]


def _add_call(
    part: dict, job: Job, scenario: dict, method: dict, variant: dict, data: Data, replicate: int
) -> None:
    columns = scenario["columns"] | variant["columns"]
    values: list[tuple[dict, str, float]] = []
    errors: list[str] = []
    with _noting(errors):
        before = charged_time()
        result = apply_method(job, method, variant, data, replicate)
        part["seconds"][method["name"]].append(charged_time() - before)
        # A metric that fails takes no other metric's replicates with it.
        for metric, own in variants_at(job["metrics"], columns):
            with _noting(errors, f"In the metric {metric['name']}: "):
                measured = measure(job, metric, own, data, result, replicate)
                values += [(extra, metric["name"], value) for extra, value in measured]
    if errors:
        part["failures"].append(_failure(job, method["name"], columns, replicate, errors))
    for extra, name, value in [*values, ({}, "failed", float(bool(errors)))]:
        key = [scenario["columns"] | extra, name, method["name"], variant["columns"]]
        part["series"][json.dumps(key, sort_keys=True)][replicate] = value


def _cpu_time() -> float:
    children = os.times()
    return time.process_time() + children.children_user + children.children_system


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


@contextmanager
def _noting(errors: list[str], prefix: str = "") -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        if _is_shortage(error):
            raise  # The machine's fault, not the method's: it must not be stored.
        errors.append(prefix + " ".join("".join(traceback.format_exception_only(error)).split()))


def _is_shortage(error: BaseException | None) -> bool:
    """Whether memory or disk ran out, even if a library has wrapped the error in its own."""
    if isinstance(error, OSError) and error.errno in (errno.ENOMEM, errno.ENOSPC):
        return True
    return error is not None and (isinstance(error, MemoryError) or _is_shortage(error.__cause__))


def _failure(job: Job, method: str, columns: dict, replicate: int, errors: list[str]) -> dict:
    return {
        "method": method,
        "scenario": " ".join(f"{name}={value}" for name, value in sorted(columns.items())),
        "replicate": replicate,
        "seed": seed_for(job, "method", replicate),
        "error": "; ".join(dict.fromkeys(errors)),
    }
