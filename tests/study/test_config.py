import re
import subprocess
import sys
from typing import get_args

import pytest

from ngcs.selection.calibrated import PARTS
from ngcs.selection.thresholds import THRESHOLDS
from ngcs.study.config import catalog
from ngcs.study.config.components import builtin_defaults
from ngcs.study.config.parameters import PARAMETERS
from ngcs.study.config.parse import ConfigError, read_yaml
from ngcs.study.config.plan import Plan
from ngcs.study.config.reference import reference_page
from ngcs.study.datasets import DATASETS
from ngcs.study.generators.noise import NOISE_LAWS

MANY = list(range(10, 1010))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"metrcs": ["f1"]}, "e.metrcs: unknown key 'metrcs'. Did you mean 'metrics'?"),
        ({"figure": {"knid": "lines"}}, "e.figure.knid: unknown key 'knid'. Did you mean 'kind'?"),
        ({"grid": {"signl": 1}}, "e.grid.signl: unknown parameter 'signl'. Did you mean 'signal'?"),
        ({"grid": {"k_hat": 2}}, "Did you mean 'K_hat'?"),
        ({"grid": {"s": "unset", "beta": [0.5, 1]}}, "e.grid.beta: beta should be less than 1"),
        ({"grid": {"s": "unset", "beta": 0}}, "e.grid.beta: beta should be greater than 0"),
        ({"grid": {"beta": 0.5}}, "e.grid.beta: give beta or s, not both"),
        ({"grid": {"s": 30, "p": [20, 40]}}, "e.grid.s: s = 30 is more than p = 20"),
        ({"grid": {"s": "unset"}}, "e.grid.p: s = 50 is more than p = 40"),
        ({"grid": {"K_hat": [2, 120]}}, "e.grid.K_hat: K_hat = 120 must be below N = 120"),
        ({"grid": {"degree": 120}}, "e.grid.degree: a mean degree of 120 is impossible"),
        ({"grid": {"degree": 60, "mixing": 0}}, "e.grid.degree: a mean degree of 60 is impossible"),
        ({"grid": {"degree": -1}}, "e.grid.degree: degree should be greater than 0"),
        ({"grid": {"model": "sbm", "heterogeneity": [1, 9]}}, "no effect unless model is dcsbm"),
        ({"grid": {"signal": []}}, "e.grid.signal: it is empty"),
        ({"grid": {"signal": [1, 1.0]}}, "e.grid.signal: it lists a value twice"),
        ({"grid": {"signal": float("nan")}}, "e.grid.signal: signal should be a finite number"),
        ({"grid": {"N": 100.5}}, "e.grid.N: N should be a valid integer"),
        ({"grid": {"N": True}}, "e.grid.N: N should be a valid integer"),
        ({"grid": {"noise": "cauchy"}}, "e.grid.noise: noise should be 'gaussian', 't3'"),
        ({"grid": {"c": {"a": {"K": 1}}}}, "e.grid.c.a.K: K should be greater than or equal to 2"),
        ({"grid": {"c": {"a": {"N": 50}}}}, "e.grid.c.a.N: N is already set at"),
        ({"grid": {"N": MANY, "p": MANY, "n": MANY}}, "e.grid: its table would have 3,000,000,000"),
        ({"grid": {"N": "1e6", "p": "1e6"}}, "e.grid.p: 1,000,000 x 1,000,000 covariates"),
        ({"repetitions": 10**9}, "at repetitions: it makes 40,000,000 jobs"),
        ({"grid": {"n": [200, 400]}}, "e.grid.n: sweeping n changes nothing"),
        ({"grid": {"s": 0, "signal": [1, 2]}}, "e.grid.signal: sweeping signal changes nothing"),
        ({"grid": {"c": {"a": {"K": 2}, "b": {"K": 2}}}}, "e.grid.c: its cases are all the same"),
        (
            {"grid": {"matrix": ["adjacency", "laplacian"]}, "methods": ["ngcs_laplacian"]},
            "each method that takes it has a value of its own",
        ),
        ({"methods": ["own.R"]}, "as own.R:function"),
        ({"repetitions": 0}, "e.repetitions: input should be greater than or equal to 1"),
        ({"methods": []}, "e.methods: it is empty"),
        ({"methods": ["laso"]}, "e.methods: unknown method 'laso'. Did you mean 'lasso'?"),
        ({"methods": ["lasso"]}, "e.methods: lasso needs `task: regression`"),
        ({"methods": ["chi2", "chi2"]}, "e.methods: the name chi2 is taken"),
        ({"methods": ["absent.py:f"]}, "there is no file absent.py"),
        ({"methods": ["sklearn.svm.Absent"]}, "e.methods: cannot load sklearn.svm.Absent"),
        (
            {"methods": ["m"], "named": {"m": {"use": "chi2", "treshold": "bh"}}},
            "methods.m.treshold",
        ),
        ({"methods": ["m"], "named": {"m": {"use": "chi"}}}, "methods.m.use: unknown method"),
        ({"methods": ["sklearn.cluster.KMeans"]}, "has no get_support, so cannot serve selection"),
        (
            {
                "task": "regression",
                "grid": {"n": 20, "p": [30, 40]},
                "methods": ["m"],
                "named": {"m": {"use": "sklearn.neighbors.KNeighborsRegressor", "p": [1, 2]}},
            },
            "methods.m.p: experiments.e.grid.p is swept too",
        ),
        ({"figure": {"level": {"fpd": 0.05}}}, "e.figure.level: unknown metric 'fpd'"),
        ({"task": "regression"}, "regression needs a Study 2"),
        ({"generator": "simulate"}, "Did you mean 'simulated'?"),
        ({"figure": {"x": "N"}}, "e.figure.x: unknown swept parameter 'N'"),
        ({"more_figures": {"e": {}}}, "another figure is called e"),
        ({"more_figures": {"../e": {}}}, "string should match pattern"),
    ],
)
def test_a_mistake_is_named_with_its_path(small, changes, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        Plan(small(**changes))


@pytest.mark.parametrize("grid", [{}, None])
def test_an_empty_grid_is_refused(grid):
    with pytest.raises(ConfigError, match=r"experiments\.e\.grid: it is empty"):
        Plan({"experiments": {"e": {"grid": grid, "methods": ["chi2"]}}})


def test_a_misspelt_top_key_is_not_taken_for_the_default_study(root):
    with pytest.raises(ConfigError, match="Did you mean 'experiments'"):
        Plan({"experiment": {}}, default=root / "config/config.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{e: 1, e: 2}", "this key appears twice"),
        ("{e: 1:10}", "YAML has no ranges"),
        ("{e: [2, 1:100]}", "YAML has no ranges"),
        ("{e: 010}", "write 010 without its leading zero"),
    ],
)
def test_what_yaml_would_misread_is_refused(tmp_path, text, message):
    (tmp_path / "c.yaml").write_text(f"quoted: '1:10'\ngrid: {text}")
    with pytest.raises(ConfigError, match=f"at grid.e: {message}"):
        read_yaml(tmp_path / "c.yaml")


def test_a_plug_in_must_use_what_is_swept(small, plug_in):
    file = plug_in("def idle(data, k): return 1\ndef busy(data, k): return [k for _ in data.X2]")
    assert Plan(small({"k": [1, 2], "n": [5, 9]}, [file + "busy"])).active == ["e"]
    with pytest.raises(ConfigError, match="idle takes it, but never uses it"):
        Plan(small({"k": [1, 2]}, [file + "idle"]))


def test_the_order_of_a_config_changes_no_shard(small):
    def backwards(value):
        if isinstance(value, dict):
            return {key: backwards(value[key]) for key in reversed(value)}
        return value[::-1] if isinstance(value, list) else value

    cases = {"a": {"K": 2, "degree": 9}, "b": {"K": 3}}
    config = small({"signal": [1, 2], "c": cases}, ["chi2", "moran"], metrics=["f1", "fdp"])
    assert Plan(config).shards("e") == Plan(backwards(config)).shards("e")


def test_1e3_means_1000(small):
    typed = Plan(small({"p": ["1e3", 2e3], "signal": "5e-1"}, repetitions="1e1"))
    plain = Plan(small({"p": [1000, 2000], "signal": 0.5}, repetitions=10))
    assert typed.shards("e") == plain.shards("e")


def test_the_datas_parameters_do_not_reach_an_estimator(small):
    methods = ["sklearn.neighbors.KNeighborsRegressor", "sklearn.svm.SVR"]
    grid = {"n": 20, "degree": 9, "n_neighbors": 2}
    jobs = Plan(small(grid, methods, task="regression")).designs["e"].jobs.values()
    settings = [job["methods"][0]["variants"][0]["settings"] for job in jobs]
    assert settings == [{"n_neighbors": 2}, {}]


def test_a_metrics_docstring_is_its_label(small, plug_in):
    file = plug_in("def a(data, result): 'In words.'\ndef b(data, result): ...")
    metrics = Plan(small(metrics=[file + "a", file + "b"])).designs["e"].metrics
    assert metrics == {"a": "In words", "b": "b"}


def test_an_overlay_that_is_the_only_metric_is_drawn(small):
    figure = Plan(small(metrics=["f1"], figure={"overlay": "f1"})).figures["e"]
    assert list(figure["metrics"]) == ["f1"]


def test_resources_follow_the_scenario(small):
    little, large = Plan(small()), Plan(small({"N": 20_000, "p": 10_000}))
    assert large.memory_mb("e") > little.memory_mb("e") + 8 * 200
    assert large.minutes("e", 50) > large.minutes("e", 5)
    assert large.minutes("e", 5) > little.minutes("e", 5)


def test_the_schema_describes_exactly_the_builtin_parameters():
    references = [one.use for one in (*catalog.GENERATORS.values(), *catalog.METHODS.values())]
    references += [one.network for one in catalog.GENERATORS.values() if one.network]
    references += [use for use, _ in catalog.METRICS.values()]
    assert {name for use in references for name in builtin_defaults(use)} == PARAMETERS.keys()


@pytest.mark.parametrize(
    ("parameter", "names"),
    [("noise", NOISE_LAWS), ("dataset", DATASETS), ("threshold", THRESHOLDS), ("without", PARTS)],
)
def test_choices_are_the_librarys(parameter, names):
    choices = get_args(get_args(PARAMETERS[parameter])[0])
    assert {word for choice in choices for word in choice.split()} == set(names)


def test_the_reference_page_is_current(root):
    assert (root / "config/README.md").read_text(encoding="utf-8") == reference_page()


def test_planning_imports_nothing_heavy(root):
    code = (
        "import sys; from ngcs.study.config.plan import Plan; Plan({}, 'config/config.yaml');"
        "print(*{'sklearn', 'matplotlib', 'pandas', 'polars'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True) == "\n"
