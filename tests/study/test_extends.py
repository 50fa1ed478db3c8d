"""Configs that build on a standard study, here a small one of the tests' own."""

import pytest
import yaml

from ngcs.study.config import catalog
from ngcs.study.config.parse import ConfigError
from ngcs.study.config.plan import Plan

STANDARD = {
    "results_dir": "results",
    "methods": {"strict": {"use": "ngcs", "fdr": 0.01}},
    "experiments": {
        "pick": {
            "part": "paper",
            "grid": {
                "model": {"Two": {"model": "sbm", "K": 2}, "Three": {"model": "dcsbm", "K": 3}},
                "p": 100,
                "threshold": ["bh", "hc+"],
                "beta": 0.5,
                "signal": [0.2, 0.4],
            },
            "methods": ["ngcs_paper", "chi2", "strict"],
            "metrics": ["f1", "fdp"],
            "repetitions": 7,
            "figure": {"x": "signal", "methods": ["chi2", "strict"], "level": {"fdp": 0.05}},
        },
        "group": {"task": "clustering", "grid": {"N": 200}, "methods": ["ngcs"]},
    },
}


@pytest.fixture
def plan(tmp_path):
    (tmp_path / "standard.yaml").write_text(yaml.dump(STANDARD))
    return lambda **config: Plan(config, tmp_path / "standard.yaml")


@pytest.fixture
def mine(plan):
    return lambda **keys: plan(experiments={"mine": {"extends": "pick", **keys}})


def test_the_grid_is_merged_and_other_keys_replace(mine):
    extended = mine(grid={"s": 10, "K": 4, "signal": 1, "p": None}, metrics=["recall"])
    experiment = extended.study.experiments["mine"]
    cases = {"Two": {"model": "sbm"}, "Three": {"model": "dcsbm"}}
    assert experiment.grid == {
        "model": cases,
        "s": 10,
        "K": 4,
        "signal": 1,
        "threshold": ["bh", "hc+"],
    }
    assert (experiment.metrics, experiment.repetitions) == (["recall"], 7)
    assert extended.results != "results"


@pytest.mark.parametrize("keys", [{"methods": ["ngcs"]}, {"metrics": ["missed_from_top"]}])
def test_an_inherited_parameter_goes_with_what_used_it(mine, keys):
    assert mine(**keys).designs["mine"].grid.keys() == {"model", "signal"}
    with pytest.raises(ConfigError, match=r"grid\.threshold"):
        mine(**keys, grid={"threshold": ["bh", "hc"]})


def test_an_inherited_figure_gives_way_but_ones_own_is_checked(mine):
    figure = mine(grid={"signal": 1}).study.experiments["mine"].figure
    assert (figure.x, figure.level) == (None, {"fdp": 0.05})
    with pytest.raises(ConfigError, match="unknown swept parameter 'signal'"):
        mine(grid={"signal": 1}, figure={"x": "signal"})


def test_an_extended_experiment_draws_the_standard_data(plan, mine, table):
    keys = {"grid": {"N": 100}, "methods": ["chi2"]}
    same_name = plan(experiments={"pick": {"extends": "pick", **keys}})
    assert table(mine(**keys), name="mine") == table(same_name, name="pick")


def test_a_method_joins_the_whole_suite_or_one_task(plan):
    suite = plan(extends="standard", add_methods=["moran"], repetitions=3)
    assert all("moran" in design.methods for design in suite.designs.values())
    assert suite.study.experiments["pick"].figure.methods == ["chi2", "strict", "moran"]
    assert suite.repetitions("pick") == 3
    designs = plan(extends=["pick", "group"], add_methods={"clustering": ["if_pca"]}).designs
    assert [name for name in designs if "if_pca" in designs[name].methods] == ["group"]


@pytest.mark.parametrize("suite", ["standard", "pick", ["pick"]])
def test_an_experiment_of_the_suite_can_be_changed_in_place(plan, suite):
    changed = plan(extends=suite, experiments={"pick": {"grid": {"p": 50}}})
    grid = STANDARD["experiments"]["pick"]["grid"]
    assert changed.study.experiments["pick"].grid == grid | {"p": 50}
    assert ("group" in changed.active) == (suite == "standard")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"experiments": {"e": {"extends": "pik"}}}, "Did you mean 'pick'"),
        ({"extends": "standart"}, "Did you mean 'standard'"),
        ({"extends": "standard", "experiments": ["pick"]}, "at experiments"),
        ({"extends": "pick", "style": {"labels": {"strikt": "S"}}}, "labels.*mean 'strict'"),
        ({"extends": "pick", "style": {"colours": {"ngsc": "red"}}}, "colours.*mean 'ngcs'"),
        ({"extends": "pick", "style": {"order": ["Tree"]}}, "order.*mean 'Three'"),
        ({"extends": "standard", "add_methods": {"cluster": ["moran"]}}, "mean 'clustering'"),
        ({"extends": "standard", "add_methods": "moran"}, "at add_methods"),
        ({"experiments": {"e": {"extends": "pick", "grid": [1]}}}, "at experiments.e.grid"),
    ],
)
def test_mistakes(plan, config, message):
    with pytest.raises(ConfigError, match=message):
        plan(**config)


def test_the_papers_part_has_only_its_methods_and_a_folder_of_its_own(plan):
    paper = plan(part="paper")
    assert (paper.active, paper.results) == (["pick"], "results/paper")
    assert paper.digests["pick"] == {m: plan().digests["pick"][m] for m in ("ngcs_paper", "chi2")}


def test_a_method_whose_package_is_missing_is_left_out_with_a_note(plan, monkeypatch):
    monkeypatch.setitem(catalog.METHODS, "chi2", catalog.METHODS["chi2"]._replace(requires="nix"))
    without = plan()
    assert without.digests["pick"].keys() == {"ngcs_paper", "strict"}
    assert "Leaving out chi2: it needs the package nix" in without.notice()


def test_every_experiment_of_the_real_study_can_be_extended_under_another_name():
    names = Plan({"extends": "standard", "add_methods": ["moran"]}).designs
    renamed = Plan({"experiments": {f"my_{name}": {"extends": name} for name in names}})
    assert renamed.figures.keys() == renamed.designs.keys()
