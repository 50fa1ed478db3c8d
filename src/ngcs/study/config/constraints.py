"""Rules that tie one built-in parameter to another, checked at every grid point."""

import math
from typing import Any, NoReturn

from ngcs.study.config.components import Component
from ngcs.study.config.fingerprint import files_named
from ngcs.study.config.grid import Variant
from ngcs.study.config.parse import ConfigError
from ngcs.study.config.schema import MAX_ENTRIES
from ngcs.study.datasets import DATASETS, LINKED_SHARE
from ngcs.study.files import agree

ALTERNATIVES = {"beta": "s", "signal_rate": "signal", "degree_rate": "degree"}
_MODELS_USING = {"heterogeneity": {"dcsbm"}, "mixing": {"sbm", "dcsbm"}, "concentration": {"rdpg"}}
_OUTCOMES = {"clustering": "labels", "classification": "labels", "regression": "response"}
_WEIBO_USERS, _WEIBO_TOPICS = DATASETS["sinanet"].shape


def shape(generator: Component, scenario: Variant) -> tuple[int, int, int]:
    """N, n and p, as far as the parameters tell; zero where they do not."""
    values = generator.defaults | scenario.values
    if generator.name == "dataset":
        nodes, p = DATASETS[values["dataset"]].shape
        n = round(values["unlinked"] * nodes)
        return nodes - n, n, min(p, values["columns"] or p) * (1 + values["decoys"])
    if generator.name == "labelled":
        nodes, p = DATASETS[values["dataset"]].shape
        return round(LINKED_SHARE * nodes), values["n"], p
    if generator.name == "olfactory_bulb":
        nodes, p = DATASETS["olfactory_bulb"].shape
        return nodes, 0, p + values["null_genes"]
    sizes = (values.get("N"), values.get("n", values.get("n2")), values.get("p"))
    N, n, p = (size if isinstance(size, int) else 0 for size in sizes)
    return N, n, p


def check_scenario(path: str, task: str, generator: Component, scenario: Variant) -> None:
    """Check a built-in generator's parameters. A message points at one that the config sets."""
    values: dict[str, Any] = generator.defaults | scenario.values

    def refuse(problem: str, *names: str) -> NoReturn:
        given = [scenario.settings[name].path for name in names if name in scenario.settings]
        raise ConfigError([*given, path][0], problem)

    N, n, p = shape(generator, scenario)
    for name, other in ALTERNATIVES.items():
        if name in scenario.settings and other in scenario.settings:
            refuse(f"give {name} or {other}, not both.", name)
    if (N + n) * p > MAX_ENTRIES:
        refuse(f"{N + n:,} x {p:,} covariates pass the limit of {MAX_ENTRIES:,} entries.", "p", "N")
    if values.get("beta") is None and values.get("s", 0) > p:
        refuse(f"s = {values['s']} is more than p = {p}.", "s", "p")
    if N and values.get("K", 0) >= N:
        refuse(f"K = {values['K']} must be below N = {N}.", "K", "N")
    if "degree" in values:
        degree = (values.get("degree_rate") or 0) * math.log(N) or values["degree"]
        apart = values.get("mixing") == 0 and values["model"] in _MODELS_USING["mixing"]
        if degree > (most := N / values["K"] - 1 if apart else N - 1):
            problem = f"a mean degree of {degree:g} is impossible: N = {N} allows at most {most:g}."
            refuse(problem, "degree", "degree_rate", "N")
    if generator.name.startswith("weibo"):
        if N + n > _WEIBO_USERS:
            refuse(f"N + n2 = {N + n} is more than the {_WEIBO_USERS} users.", "n2", "N")
        if p < _WEIBO_TOPICS:
            refuse(f"p must leave room for the {_WEIBO_TOPICS} topics.", "p")
        if task == "regression" and values["topic"] is None:
            refuse("regression needs a `topic` to predict.")
    if task in ("regression", "classification") and n < 10:
        size = "n2" if "n2" in values else "n"
        refuse(f"{task} needs a Study 2: set {size} to 10 or more.", size)
    if "dataset" in values and (outcome := _OUTCOMES.get(task)):
        fitting = [name for name, source in DATASETS.items() if source.outcome == outcome]
        if values["dataset"] not in fitting:
            refuse(f"{task} needs a data set with {outcome}: {', '.join(fitting)}.", "dataset")
    if generator.name == "labelled" and n >= (rest := DATASETS[values["dataset"]].shape[0] - N):
        refuse(f"n = {n} leaves no test set: {rest} nodes are outside Study 1.", "n")
    for name in values.keys() & {"network", "covariates"}:
        if not files_named(values[name]):
            refuse(f"there is no file {values[name]}.", name)


def check_models(generator: Component, scenarios: list[Variant]) -> None:
    """Refuse a parameter that no model of the grid uses: its sweep would be a flat line."""
    for name, models in _MODELS_USING.items():
        given = [one for one in scenarios if name in one.settings]
        present = {(generator.defaults | one.values).get("model") for one in given}
        if given and not present & {None, *models}:
            problem = f"{name} has no effect unless model is {' or '.join(sorted(models))}."
            raise ConfigError(given[0].settings[name].path, problem)


def check_ranks(N: int, scenario: Variant, variant: Variant) -> None:
    if N and agree(scenario.columns, variant.columns):
        for name in sorted(variant.settings.keys() & {"K_hat", "n_components"}):
            value, path = variant.settings[name]
            if value >= N:
                raise ConfigError(path, f"{name} = {value} must be below N = {N}.")
