"""From one experiment's config to its jobs, one for each family of methods."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ngcs.study.config import constraints
from ngcs.study.config.catalog import GENERATORS, METHODS, METRICS, TASKS, WARM_UPS
from ngcs.study.config.components import (
    Component,
    builtin_defaults,
    find_generator,
    find_method,
    find_metric,
)
from ngcs.study.config.fingerprint import digest, file_digest, files_named, source_digest
from ngcs.study.config.grid import (
    Variant,
    axes_for,
    expand,
    read_axes,
    refuse_hidden,
    refuse_too_large,
    refuse_unused,
)
from ngcs.study.config.parse import ConfigError
from ngcs.study.config.schema import Study
from ngcs.study.loading import arguments_of, is_builtin

_RUNNER = ("ngcs.study.run.runner:write_networks", "ngcs.study.run.runner:write_shard")


@dataclass(frozen=True)
class Design:
    """An experiment, checked and expanded."""

    # Family -> the plain dictionary that `ngcs.study.run.runner` runs.
    jobs: dict[str, dict[str, Any]]
    # Swept parameter -> its values.
    grid: dict[str, list]
    # Name -> label, in the order figures show them.
    methods: dict[str, str]
    metrics: dict[str, str]
    datasets: list[str]
    # Entries of X at each grid point; zero where unknown.
    sizes: list[int]


def design_experiment(name: str, study: Study) -> Design:
    experiment, path = study.experiments[name], f"experiments.{name}"
    task = experiment.task
    generator = find_generator(f"{path}.generator", experiment.generator, task)
    methods = [find_method(f"{path}.methods", one, task, study) for one in experiment.methods]
    metric_names = experiment.metrics or TASKS[task].default_metrics
    metrics = [find_metric(f"{path}.metrics", one, task) for one in metric_names]
    methods = _ordered(f"{path}.methods", methods, list(METHODS))
    metrics = _ordered(f"{path}.metrics", metrics, list(METRICS))

    grid = read_axes(f"{path}.grid", experiment.grid)
    groups = [[generator], methods, metrics]
    refuse_unused(grid, [generator, *methods, *metrics])
    axes = [[axes_for(component, grid, generator) for component in group] for group in groups]
    refuse_hidden(methods, [*axes[0], *axes[2]])
    refuse_too_large(f"{path}.grid", axes)
    [scenarios], method_variants, metric_variants = (
        [expand(f"{path}.grid", *pair) for pair in zip(group, reach, strict=True)]
        for group, reach in zip(groups, axes, strict=True)
    )
    shapes = [constraints.shape(generator, scenario) for scenario in scenarios]
    for scenario, (N, _, _) in zip(scenarios, shapes, strict=True):
        if is_builtin(generator.use):
            constraints.check_scenario(f"{path}.grid", task, generator, scenario)
        for method, variants in zip(methods, method_variants, strict=True):
            for variant in variants if is_builtin(method.use) else []:
                constraints.check_ranks(N, scenario, variant)

    if builtin := GENERATORS.get(experiment.generator):
        constraints.check_models(generator, scenarios)
    common = {
        "experiment": name,
        "seed": study.seed,
        "task": task,
        "network": builtin and builtin.network,
        "generator": _generator_step(generator, scenarios, builtin and builtin.network),
        "metrics": [_step(*pair) for pair in zip(metrics, metric_variants, strict=True)],
    }
    jobs: dict[str, dict[str, Any]] = {}
    for method, variants in zip(methods, method_variants, strict=True):
        job = jobs.setdefault(method.family, common | {"methods": []})
        job["methods"].append(_step(method, variants) | {"finish": method.finish})

    swept: dict[str, list] = {}
    for axis in (axis for group in axes for reach in group for axis in reach if axis.swept):
        swept[axis.name] = [*dict.fromkeys(swept.get(axis.name, []) + [p[0] for p in axis.points])]
    datasets = {(generator.defaults | one.values).get("dataset") for one in scenarios}
    return Design(
        jobs,
        dict(sorted(swept.items())),
        {method.name: method.label for method in methods},
        {metric.name: metric.label for metric in metrics},
        sorted(filter(None, datasets | {builtin.dataset})) if builtin else [],
        [(N + n) * p for N, n, p in shapes],
    )


def job_digest(family: str, job: dict[str, Any], data_files: list[Path]) -> str:
    """Names a job's shards by all that decides their numbers: settings, code and files."""
    steps = [job["generator"], *job["methods"], *job["metrics"]]
    code = {*_RUNNER, job["network"], WARM_UPS.get(family)}
    code |= {step.get(key) for step in steps for key in ("use", "finish")}
    values = [v for step in steps for one in step["variants"] for v in one["settings"].values()]
    for use in (step["use"] for step in steps if not is_builtin(step["use"])):
        values += [argument.default for argument in arguments_of(use).values()]
    distinct = {repr(value): value for value in values}
    files = [*data_files, *sorted(set(files_named(distinct)))]
    sources = [source_digest(reference) for reference in sorted(filter(None, code))]
    return digest([job, sources, [file_digest(file) for file in files]])


def _ordered(path: str, components: list[Component], builtins: list[str]) -> list[Component]:
    names = [component.name for component in components]
    for name in names:
        if names.count(name) > 1 or name == "failed":
            raise ConfigError(path, f"the name {name} is taken already.")
    return sorted(components, key=lambda c: ([*builtins, c.name].index(c.name), c.name))


def _step(component: Component, variants: list[Variant]) -> dict[str, Any]:
    listed = [{"columns": variant.columns, "settings": variant.values} for variant in variants]
    return {"name": component.name, "use": component.use, "variants": listed}


def _generator_step(generator: Component, scenarios: list[Variant], network: Any) -> dict[str, Any]:
    step = _step(generator, scenarios)
    for_network = builtin_defaults(network) if network else {}
    for variant in step["variants"]:
        settings = variant["settings"]
        variant["network"] = {name: settings.pop(name) for name in for_network if name in settings}
    return step
