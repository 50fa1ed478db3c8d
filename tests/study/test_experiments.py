"""The shipped configs, in this process and on one replicate."""

from pathlib import Path

import pytest

from ngcs.cli import main as ngcs_command
from ngcs.study.config.parse import read_yaml
from ngcs.study.config.plan import Plan
from ngcs.study.present import summary

ROOT = Path(__file__).parents[2]
DEFAULT = read_yaml(ROOT / "config/config.yaml")


@pytest.fixture
def check(run):
    """Run an experiment, and check that every method and every metric gave a number."""

    def answers(plan, name):
        if name in plan.skipped:
            pytest.skip(plan.notice())
        [shard] = run(plan, range(1), name)
        assert shard["failures"] == []
        rows = summary.means(summary.replicates([shard]))
        assert set(rows["method"]) == plan.designs[name].methods.keys()
        assert set(rows["metric"]) == plan.designs[name].metrics.keys()

    return answers


def last_point(axis):
    if isinstance(axis, dict):
        return dict(list(axis.items())[-1:])
    return axis[-1] if isinstance(axis, list) else axis


@pytest.mark.parametrize("name", DEFAULT["experiments"])
def test_each_default_experiment_runs_at_one_grid_point(name, check):
    given = DEFAULT["experiments"][name]
    experiment = {key: given[key] for key in given.keys() & {"task", "generator", "methods"}}
    grid = {key: last_point(axis) for key, axis in given["grid"].items()}
    if "dataset" in grid:  # The first is the smallest.
        grid["dataset"] = given["grid"]["dataset"][0]
    if "data" in grid:
        grid["data"] = {"Cora": given["grid"]["data"]["Cora"]}
    experiment |= {"grid": grid, "metrics": given["metrics"]}
    check(Plan({"methods": DEFAULT["methods"], "experiments": {name: experiment}}), name)


@pytest.mark.parametrize("example", ["estimators", "noise", "own_data", "plug_ins"])
def test_each_example_runs(example, check, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path if example == "own_data" else ROOT)
    if example == "own_data":
        ngcs_command(["simulate", "--out", "example"])
    plan = Plan(read_yaml(ROOT / f"config/examples/{example}.yaml"))
    check(plan, *plan.active)


def test_the_grid_is_the_documented_one():
    design = Plan(DEFAULT).designs["grid"]
    assert design.grid.keys() == {"model", "p", "beta", "signal_rate"}
    assert all(len(values) >= 3 for values in design.grid.values())
    assert design.methods.keys() >= {"ngcs", "ngcs_paper", "chi2", "lasso", "mcp", "scad"}


def test_own_files_take_the_commands_reading_options(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("edges.csv").write_text("from,to\n" + "".join(f"n{i},n{i + 1}\n" for i in range(29)))
    rows = "".join(f"n{i},{i},{i % 7 if i else ''},{'uvw'[i % 3]}\n" for i in range(30))
    Path("x.csv").write_text("id,a,b,c\n" + rows)

    def columns(covariates, **options):
        grid = {"network": "edges.csv", "covariates": covariates, "decoys": 0, "K": 2, **options}
        experiment = {"generator": "files", "grid": grid, "metrics": ["n_selected"]}
        methods = ["all_columns", "ngcs", "ngcs_paper", "moran"]
        rows = table({"experiments": {"e": experiment | {"methods": methods}}})
        assert len(rows) == len(methods)
        return next(row["mean"] for row in rows if row["method"] == "all_columns")

    assert columns("x.csv:a,b") == 2
    assert columns("x.csv:a,b", options="--missing drop-columns") == 1
    assert columns("x.csv") == 5  # One for each of c's levels.
    with pytest.raises(SystemExit, match=r"(?s)x\.csv.*`options`"):
        columns("x.csv:a,absent")
