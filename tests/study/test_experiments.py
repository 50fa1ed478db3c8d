"""The shipped configs, in this process and on a replicate or two."""

import json
from pathlib import Path

import matplotlib as mpl
import pytest

from ngcs.cli import main as ngcs_command
from ngcs.study.config.parse import read_yaml
from ngcs.study.config.plan import Plan
from ngcs.study.files import read_table
from ngcs.study.present import summary
from ngcs.study.present.plots.draw import draw, save_figure
from ngcs.study.present.plots.theme import styles, write_theme
from ngcs.study.present.slides import write_slides_tables

ROOT = Path(__file__).parents[2]
DEFAULT = read_yaml(ROOT / "config/config.yaml")


@pytest.fixture
def written(run, tmp_path):
    """Run an experiment, check that every method answered, and return the path of its table."""

    def write(plan, name, replicates=range(1)):
        if name in plan.skipped:
            pytest.skip(plan.notice())
        paths = []
        for index, shard in enumerate(run(plan, replicates, name)):
            assert shard["failures"] == []
            paths.append(tmp_path / f"{index}.json")
            paths[-1].write_text(json.dumps(shard))
        design, table = plan.designs[name], tmp_path / "table.csv"
        summary.write_summaries(paths, list(design.grid), table, tmp_path / "differences.csv")
        assert {row["method"] for row in read_table(table)} == design.methods.keys()
        return table

    return write


def assert_every_panel_has_data(plan, table):
    for spec in plan.figures.values():
        panels = [axes for axes in draw(spec, read_table(table)).axes if axes.get_label() == ""]
        assert panels
        assert all(axes.images or axes.collections for axes in panels)


@pytest.mark.parametrize("name", DEFAULT["experiments"])
def test_each_default_experiment_fills_its_figures(name, written, monkeypatch):
    monkeypatch.chdir(ROOT)
    experiment = DEFAULT["experiments"][name]
    if name == "real_networks":  # Facebook pages alone would take most of these tests' time.
        experiment = experiment | {"grid": experiment["grid"] | {"dataset": ["cora"]}}
    plan = Plan(DEFAULT | {"experiments": {name: experiment}})
    assert_every_panel_has_data(plan, written(plan, name))


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/examples/*.yaml")), ids=lambda p: p.stem)
def test_each_example_runs(path, written, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path if path.stem == "own_data" else ROOT)
    if path.stem == "own_data":
        ngcs_command(["simulate", "--out", "example"])
    plan = Plan(read_yaml(path))
    assert_every_panel_has_data(plan, written(plan, *plan.active, range(2)))


def test_the_slides_layout_and_awkward_labels(written, tmp_path):
    label = r"50% $x_1$ & <b> | \y"
    experiment = DEFAULT["experiments"]["weibo_simulated"] | {
        "grid": {"topic": 6, "p": 30, "N": 500, "n2": [100, 120]},
        "methods": ["ngcs_paper", "odd"],
    }
    plan = Plan(
        {"methods": {"odd": {"use": "mean", "label": label}}, "experiments": {"e": experiment}}
    )
    table, published = written(plan, "e", range(2)), ROOT / "config/slides_weibo.csv"
    markdown, latex, image = (tmp_path / name for name in ("t.md", "t.tex", "f.png"))
    write_slides_tables(table, published, "Title", plan.designs["e"].methods, markdown, latex)
    write_theme(theme := str(tmp_path / "theme.json"))
    save_figure(plan.figures["e"], table, published, theme, [str(image)])

    [rmse] = [r for r in read_table(table) if list(r.values())[:3] == [100, "ngcs_paper", "rmse"]]
    assert f"| 100 | ours | {rmse['mean']:.3f} [{rmse['mcse']:.3f}] |" in markdown.read_text()
    assert "| 100 | slides | 0.25 | 11.9 (1.79) | 8.0 (0.00) |" in markdown.read_text()
    assert "Paper's NG-Reg: RMSE" in markdown.read_text()
    assert "| 120 | slides" not in markdown.read_text()
    assert r"50\% \$x\_1\$ \& " in latex.read_text()
    assert image.stat().st_size > 10_000


def test_no_two_methods_of_a_figure_share_a_colour(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    write_theme(tmp_path / "theme.json")
    with mpl.rc_context(json.loads((tmp_path / "theme.json").read_bytes())):
        for spec in Plan(DEFAULT).figures.values():
            chosen = styles(dict(spec["methods"])).values()
            assert len({mpl.colors.to_hex(style["color"]) for style in chosen}) == len(chosen)


def test_own_files_take_the_commands_reading_options(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("edges.csv").write_text("from,to\n" + "".join(f"n{i},n{i + 1}\n" for i in range(29)))
    rows = "".join(f"n{i},{i},{i % 7 if i else ''},{i % 3}\n" for i in range(30))
    Path("x.csv").write_text("id,a,b,c\n" + rows)

    def selected(**options):
        grid = {"network": "edges.csv", "covariates": "x.csv:a,b", "decoys": 0, **options}
        experiment = {"generator": "files", "grid": grid, "methods": ["all_columns"]}
        return table({"experiments": {"e": experiment | {"metrics": ["n_selected"]}}})[0]["mean"]

    with pytest.raises(SystemExit, match=r"(?s)x\.csv.*--missing impute.*`options`"):
        selected()
    assert selected(options="--missing impute") == 2
    assert selected(options="--missing drop-columns") == 1
