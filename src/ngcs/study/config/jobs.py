"""From one experiment's config to the jobs that compute it."""

from dataclasses import dataclass, replace
from typing import Any

from ngcs.study.config import constraints
from ngcs.study.config.catalog import GENERATORS, METHODS, METRICS, TASKS
from ngcs.study.config.components import (
    Component,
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
from ngcs.study.config.sweeps import refuse_idle_sweeps
from ngcs.study.loading import arguments_of, is_builtin, is_r

_RUNNER = "ngcs.study.run.runner:write_shard"
_ESTIMATOR = "ngcs.study.methods.estimator:fit_estimator"
_TYPICAL_ENTRIES = 1_000_000


@dataclass(frozen=True)
class Design:
    """An experiment, checked and expanded."""

    # Method -> the plain dictionary that `ngcs.study.run.runner` would run for it alone.
    jobs: dict[str, dict[str, Any]]
    # Swept parameter -> its values.
    grid: dict[str, list]
    # Name -> label, in the order figures show them.
    methods: dict[str, str]
    metrics: dict[str, str]
    datasets: list[str]
    # Entries of X at each grid point; zero where unknown.
    sizes: list[int]
    families: list[str]
    # The listed methods that do not run, and for those that need a package, how to get it.
    left_out: set[str]
    lacking: dict[str, str]

    @property
    def entries(self) -> int:
        """Entries of X in one replicate of the whole grid: the measure of its cost."""
        return sum(size or _TYPICAL_ENTRIES for size in self.sizes)


def design_experiment(name: str, study: Study) -> Design:
    experiment, path = study.experiments[name], f"experiments.{name}"
    task = experiment.task
    generator = find_generator(path, experiment.generator, task, experiment.network_model)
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
    refuse_idle_sweeps(grid, groups, axes, task, scenarios)
    shapes = _checked_shapes(f"{path}.grid", task, generator, scenarios, methods, method_variants)

    asked = [one for one in methods if one.is_papers or not (study.part and is_builtin(one.use))]
    running = {method.name: method for method in asked if not method.lacks}
    lacking = {
        one.name: f"it needs the package {one.lacks}, from the `{one.lacks}` extra."
        for one in asked
        if one.lacks
    }
    if not running:
        reasons = [f"{name}: {reason}" for name, reason in lacking.items()]
        raise ConfigError(f"{path}.methods", " ".join(reasons) or "none of them is the paper's.")
    common = {
        "experiment": name,
        # An extended experiment draws the data of the standard one.
        "stream": experiment.extends or name,
        "seed": study.seed,
        "task": task,
        "network": generator.network and generator.network.use,
        "generator": _generator_step(generator, scenarios),
        "metrics": [_step(*pair) for pair in zip(metrics, metric_variants, strict=True)],
    }
    jobs = {
        method.name: common | {"methods": [_method_step(method, variants)]}
        for method, variants in zip(methods, method_variants, strict=True)
        if method.name in running
    }

    left_out = [method for method in methods if method.name not in running]
    reach = [pair for pairs in map(zip, groups, axes) for pair in pairs]
    swept: dict[str, list] = {}
    for axis in (a for one, given in reach if one not in left_out for a in given if a.swept):
        swept[axis.name] = [*dict.fromkeys(swept.get(axis.name, []) + [p[0] for p in axis.points])]
    datasets = {(generator.defaults | one.values).get("dataset") for one in scenarios}
    builtin = GENERATORS.get(experiment.generator)
    return Design(
        jobs,
        dict(sorted(swept.items())),
        {method.name: method.label for method in running.values()},
        {metric.name: metric.label for metric in metrics},
        sorted(filter(None, datasets | {builtin.dataset})) if builtin else [],
        [(N + n) * p for N, n, p in shapes],
        sorted({method.family for method in running.values()}),
        {method.name for method in left_out},
        lacking,
    )


def job_digest(job: dict[str, Any], datasets: list[list[str]]) -> str:
    """Names a method's stored numbers by all that decides them: settings, code and files."""
    steps = [job["generator"], *job["methods"], *job["metrics"]]
    code = {step.get(key) for step in steps for key in ("use", "finish", "adapter")}
    references = sorted(filter(None, code | {_RUNNER, job["network"]}))
    values = [v for one in job["generator"]["variants"] for v in one["network"].values()]
    values += [v for step in steps for one in step["variants"] for v in one["settings"].values()]
    for use in references:
        if not is_builtin(use) and not is_r(use):
            values += [argument.default for argument in arguments_of(use).values()]
    files = sorted(set(files_named({repr(value): value for value in values})))
    return digest([job, [*map(source_digest, references)], datasets, [*map(file_digest, files)]])


def _checked_shapes(
    path: str,
    task: str,
    generator: Component,
    scenarios: list[Variant],
    methods: list[Component],
    method_variants: list[list[Variant]],
) -> list[tuple[int, int, int]]:
    """N, n and p at each grid point, once the rules between built-in parameters hold there."""
    if is_builtin(generator.use):
        known = generator.builtin_parameters
        generator = replace(generator, defaults={k: generator.defaults[k] for k in known})
        scenarios = [
            Variant(one.columns, {k: v for k, v in one.settings.items() if k in known})
            for one in scenarios
        ]
        for scenario in scenarios:
            constraints.check_scenario(path, task, generator, scenario)
        constraints.check_models(generator, scenarios)
    shapes = [constraints.shape(generator, scenario) for scenario in scenarios]
    for method, variants in zip(methods, method_variants, strict=True):
        for variant in variants if is_builtin(method.use) else []:
            for scenario, (N, _, _) in zip(scenarios, shapes, strict=True):
                constraints.check_ranks(N, scenario, variant)
    return shapes


def _ordered(path: str, components: list[Component], builtins: list[str]) -> list[Component]:
    names = [component.name for component in components]
    for name in names:
        if names.count(name) > 1 or name == "failed":
            remedy = "Rename the function, or name a method under the top-level `methods`."
            raise ConfigError(path, f"the name {name} is taken already. {remedy}")
    return sorted(components, key=lambda c: ([*builtins, c.name].index(c.name), c.name))


def _step(component: Component, variants: list[Variant]) -> dict[str, Any]:
    listed = [{"columns": variant.columns, "settings": variant.values} for variant in variants]
    return {"name": component.name, "use": component.use, "variants": listed}


def _method_step(method: Component, variants: list[Variant]) -> dict[str, Any]:
    adapter = _ESTIMATOR if method.is_estimator else None
    return _step(method, variants) | {"finish": method.finish, "adapter": adapter}


def _generator_step(generator: Component, scenarios: list[Variant]) -> dict[str, Any]:
    step = _step(generator, scenarios)
    for_network = generator.network.defaults if generator.network else {}
    for variant in step["variants"]:
        settings = variant["settings"]
        variant["network"] = {name: settings.pop(name) for name in for_network if name in settings}
    return step
