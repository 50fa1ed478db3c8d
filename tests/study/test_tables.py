"""Summaries, tables to publish, leaderboards and claims, on replicates made up for the purpose."""

import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from markdown_it import MarkdownIt
from scipy import stats

from ngcs.study.config.parse import ConfigError
from ngcs.study.config.plan import Plan
from ngcs.study.config.views import design_view
from ngcs.study.present import claims, frames, leaderboard, summary, tables
from ngcs.study.present.experiment import write_experiment
from ngcs.study.present.report import write_report

AWKWARD = [
    r"50% $x_1$ & <b>a</b> | \y",
    "+1 hop",
    "[*] ~^# `q` -- {x} &amp;",
    "K̂ ≥ ‖M‖², χ é Ω 字",
    "007",
]


def view_of(config):
    plan = Plan(config)
    return json.loads(json.dumps(design_view("e", plan.study, plan.designs["e"])))


def shard(values, metric="f1"):
    """`values` maps a method, or a method and a grid point, to its replicates."""
    series = {}
    for key, numbers in values.items():
        method, *point = key if isinstance(key, tuple) else (key,)
        name = json.dumps([dict(zip(point[::2], point[1::2], strict=True)), metric, method, {}])
        series[name] = dict(enumerate(map(float, numbers)))
    return {"series": series}


def summarised(*shards):
    replicates = summary.replicates(shards)
    return [summary.as_labels(step(replicates)) for step in (summary.means, summary.differences)]


def bold(view, *shards):
    [table] = tables.experiment_tables(view, *summarised(*shards))
    return {name for name, row in zip(view["methods"], table.rows, strict=True) if row[1].bold}


@pytest.fixture
def written(tmp_path):
    def write(view, *shards):
        paths = {
            "table": "tables/e.csv",
            "markdown": "tables/e.md",
            "latex": "tables/e.tex",
            "differences": "differences/e.csv",
            "standings": "standings/e.csv",
        }
        paths = {key: tmp_path / path for key, path in paths.items()}
        for path in paths.values():
            path.parent.mkdir(exist_ok=True)
        files = [tmp_path / f"{index}.json" for index in range(len(shards))]
        for file, one in zip(files, shards, strict=True):
            file.write_text(json.dumps(one))
        write_experiment(view, files, paths)
        return paths

    return write


@pytest.fixture
def awkward(small, written, rng):
    """An experiment whose every name is awkward: its config, its view and its files."""
    named = {f"m{i}": {"use": "chi2", "label": label} for i, label in enumerate(AWKWARD)}
    cases = {label: {"signal": i} for i, label in enumerate(AWKWARD)}
    grid = {"signal": "unset", "case": cases, "p": list(range(40, 52))}
    config = small(grid, named, named, title=AWKWARD[0], caption=AWKWARD[2], metrics=["f1"])
    points = [(m, "case", c, "p", p) for m in named for c in AWKWARD for p in grid["p"]]
    view = view_of(config)
    return config, view, written(view, shard({point: rng.random(3) for point in points}))


def test_means_and_differences_against_numpy(rng):
    a, b, c = rng.normal(size=(3, 9))
    series = {
        json.dumps([{"p": 5}, "f1", "a", {"K_hat": 2}]): dict(enumerate(a)),
        json.dumps([{"p": 5}, "f1", "b", {}]): dict(enumerate(b[:7])),
        json.dumps([{"p": 5}, "f1", "c", {"K_hat": 3}]): dict(enumerate(c)),
    }
    replicates = summary.replicates([{"series": series}])
    table, gaps = summary.means(replicates), summary.differences(replicates)
    assert table.columns == ["K_hat", "p", "method", "metric", "mean", "sd", "mcse", "n_reps"]
    assert gaps.select("K_hat", "method", "versus").rows() == [(2, "a", "b"), (3, "b", "c")]
    series = b[:7], a, c, (a - b)[:7], (b - c)[:7]
    for row, values in zip(table.rows() + gaps.rows(), series, strict=True):
        expected = [values.mean(), values.std(ddof=1), stats.sem(values), len(values)]
        assert row[-4:] == pytest.approx(expected, rel=1e-5)


def test_rounding_makes_neither_a_gap_nor_a_spread():
    table, gaps = summarised(shard({"a": [0.1 + 0.2] * 2, "b": [0.3, 0.3], "c": [0.3, 0.1 + 0.2]}))
    assert {*table["sd"], *gaps["mean"], *gaps["sd"]} == {0}


def test_files_depend_on_neither_threads_nor_blocks(small, rng, tmp_path):
    view = view_of(small({"p": list(range(40, 90))}, ["ngcs_paper", "chi2", "moran"]))
    points = [(method, "p", p) for method in view["methods"] for p in range(40, 90)]
    whole = shard({point: rng.random(60) / 3 for point in points})["series"]
    script = (
        "import json, sys; from ngcs.study.present.experiment import write_experiment as write;"
        "write(*json.load(sys.stdin))"
    )
    contents = []
    for threads, blocks in (("1", [range(60)]), ("5", [range(7, 60), range(7)])):
        files = [tmp_path / f"{threads}-{block.start}.json" for block in blocks]
        for file, block in zip(files, blocks, strict=True):
            part = {key: {r: values[r] for r in block} for key, values in whole.items()}
            file.write_text(json.dumps({"series": part}))
        kinds = ("table", "differences", "standings", "markdown", "latex")
        paths = {kind: tmp_path / f"{threads}-{kind}" for kind in kinds}
        subprocess.run(
            [sys.executable, "-c", script],
            input=json.dumps([view, files, paths], default=str).encode(),
            env=os.environ | {"POLARS_MAX_THREADS": threads},
            check=True,
        )
        contents.append([path.read_bytes() for path in paths.values()])
    assert contents[0] == contents[1]


def test_bold_is_a_paired_t_test_against_the_best(small, rng):
    methods = ["ngcs_paper", "ngcs_laplacian", "chi2", "moran"]
    view = view_of(small(methods=[*methods, "oracle"], metrics=["f1", "fdp", "n_selected"]))
    for _ in range(10):
        # The shared part would hide every gap from an unpaired test.
        common = rng.random(6)
        values = {m: common + rng.normal(0.01 * i, 0.01, 6) for i, m in enumerate(methods)}
        for metric, choose, truth in (("f1", max, 2), ("fdp", min, -2)):
            best = choose(methods, key=lambda name: values[name].mean())
            tests = {m: stats.ttest_rel(values[m], values[best]) for m in methods if m != best}
            expected = {best, *(m for m, test in tests.items() if test.pvalue >= 0.05)}
            assert bold(view, shard(values | {"oracle": common + truth}, metric)) == expected
    assert bold(view, shard(values | {"oracle": common}, "n_selected")) == set()


def test_a_plug_in_metric_has_a_best_only_when_told(small, plug_in):
    config = small(methods=["chi2", "moran"], metrics=[plug_in("def f1(d, r): return 1") + "f1"])
    values = shard({"chi2": [1, 2, 3], "moran": [5, 6, 7]})
    assert bold(view_of(config), values) == set()
    config["experiments"]["e"]["better"] = {"f1": "lower"}
    assert bold(view_of(config), values) == {"chi2"}


def test_text_stays_text_in_markdown_and_csv(awkward):
    _, view, paths = awkward
    tokens = MarkdownIt("commonmark").enable("table").parse(paths["markdown"].read_text("utf-8"))
    children = [child for token in tokens for child in token.children or []]
    assert {child.type for child in children} == {"text", "strong_open", "strong_close"}
    texts = [child.content for child in children]
    assert all(texts.count(label) >= 13 for label in AWKWARD)  # A heading and twelve rows.
    assert "'+1 hop" in paths["table"].read_text("utf-8")
    assert set(frames.read(paths["table"], view["grid"])["case"]) == set(AWKWARD)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_latex_compiles_with_booktabs_alone_and_fits_the_page(awkward, tmp_path):
    preamble = r"\documentclass{article}\usepackage{booktabs}\setlength{\textwidth}{6.5in}"
    (tmp_path / "p.tex").write_text(preamble + r"\begin{document}\input{tables/e}\end{document}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "p"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout
    source = awkward[2]["latex"].read_text("utf-8")
    assert source.count(r"\toprule") > 1
    assert r"50\% \$x\_1\$ \& \textless{}b\textgreater{}a" in source
    assert r"\^{K} $\geq$ $\|$M$\|$$^2$" in source


def test_the_slides_layout_opens_the_tables(root, written):
    experiment = {
        "task": "regression",
        "generator": "weibo_simulated",
        "grid": {"topic": 6, "n2": [100, 120]},
        "methods": ["ngcs_paper"],
        "metrics": ["rmse", "n_selected", "n_true"],
        "slides_layout": True,
        "reference": str(root / "config/slides_weibo.csv"),
    }
    view = view_of({"experiments": {"e": experiment}})
    values = {("ngcs_paper", "n2", n2): [1, 3] for n2 in (100, 120)}
    text = written(view, *(shard(values, m) for m in view["metrics"]))["markdown"].read_text(
        "utf-8"
    )
    assert r"| 100 | this run | 2.000 \[1.000\] | 2.0 (1.41) | 2.0 (1.41) |" in text
    assert "| 100 | slides | 0.25 | 11.9 (1.79) | 8.0 (0.00) |" in text
    assert "| 120 | slides" not in text


def test_standings_average_within_each_replicate(small, rng):
    view = view_of(small({"p": [40, 50]}, ["chi2", "moran", "oracle", "ngcs"], metrics=["f1"]))
    a, b = rng.random(8) + 1, rng.random(8)
    # The two grid points are copies, so averaging them must not shrink the standard error.
    values = {
        (m, "p", p): v for m, v in (("chi2", a), ("moran", b), ("oracle", a + 1)) for p in (40, 50)
    }
    table = leaderboard.standings(
        view, summary.replicates([shard(values | {("ngcs", "p", 40): a + 5})])
    )
    assert table.select("method", "rank").rows() == [("chi2", 1), ("moran", 2), ("oracle", None)]
    row = table.row(1, named=True)
    expected = b.mean(), stats.sem(b), (b - a).mean(), stats.sem(b - a)
    assert (row["mean"], row["mcse"], row["gap"], row["gap_mcse"]) == pytest.approx(expected, 1e-5)
    [board], _ = leaderboard.leaderboards([view], {"e": table})
    assert [row[0].text for row in board.rows] == ["1", "2", "", ""]
    assert "no value" in [row[-1].text for row in board.rows]


def test_the_default_leaderboard_takes_a_metric_that_every_method_has(small):
    view = view_of(
        small(methods=["chi2", "moran"], metrics=["n_selected", "f1", "missed_from_top"])
    )
    shards = shard({"chi2": [1, 1]}), shard({"chi2": [1, 1], "moran": [0, 0]}, "missed_from_top")
    table = leaderboard.standings(view, summary.replicates(shards))
    assert table.select("method", "rank").rows() == [("chi2", 2), ("moran", 1)]


@pytest.mark.parametrize(
    ("check", "verdict"),
    [
        ({"beats": ["moran"], "where": {"p": 40}}, "held"),
        ({"beats": "all"}, "partly held"),
        ({"beats": ["moran"], "where": {"p": 50}}, "did not hold"),
        ({"at_least": 0.5}, "held"),
        ({"at_least": 0.61}, "not refuted"),
        ({"at_least": 0.7}, "partly held"),
        ({"at_least": 0.7, "given": {"recall": 1}}, "held"),
        ({"at_least": 0.7, "given": {"recall": 2}}, "not checked"),
        ({"at_most": "recall"}, "partly held"),
        ({"at_most": "p", "at_least": 0}, "held"),
        ({"versus": ["moran"], "at_least": -0.05, "at_most": 0.05}, "partly held"),
        ({"along": "p", "at_most": -0.1}, "held"),
        ({"along": "p", "at_least": 0}, "did not hold"),
    ],
)
def test_verdicts_come_from_the_tables(small, check, verdict):
    claim = {"text": "At N = {N}.", "method": "chi2", "metric": "f1"} | check
    view = view_of(small({"p": [40, 50]}, ["chi2", "moran", "oracle"], claims=[claim]))
    noise = np.array([-0.02, 0, 0.02])
    f1 = {("chi2", "p", 40): 0.8 + noise, ("chi2", "p", 50): 0.6 + noise}
    f1 |= {("moran", "p", 40): 0.2 - noise, ("moran", "p", 50): 0.59 - noise}
    recall = {("chi2", "p", 40): [1, 1, 1], ("chi2", "p", 50): [0, 0, 0]}
    found = claims.check(view["claims"][0], view, *summarised(shard(f1), shard(recall, "recall")))
    assert (found.verdict, view["claims"][0]["text"]) == (verdict, "At N = 120.")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"claims": [{"text": "", "method": "chi2", "metric": "f1"}]}, "either `beats`"),
        ({"claims": [{"text": "", "method": "chi", "metric": "f1", "at_most": 1}]}, "'chi2'"),
        ({"leaderboard": {"metric": "n_selected"}}, "no best value"),
        ({"leaderboard": {"where": {"p": 7}}}, "choose from 40, 50"),
        ({"better": {"f2": "lower"}}, "unknown metric"),
    ],
)
def test_mistakes_are_refused_before_the_run(small, keys, message):
    with pytest.raises(ConfigError, match=message):
        Plan(small({"p": [40, 50]}, ["chi2"], metrics=["f1", "n_selected"], **keys))


def test_the_report_opens_with_the_leaderboard_and_then_the_claims(awkward, tmp_path):
    config, *_ = awkward
    claim = {"text": AWKWARD[0], "method": "m0", "metric": "f1", "at_least": 5}
    config["experiments"]["e"]["claims"] = [claim]
    for name in ("timing", "failures"):
        (tmp_path / f"{name}.csv").write_text("experiment\n")
    manifest = {"seed": 1, "commit": None, "versions": {}, "skipped_experiments": []}
    manifest["config"] = {"results_dir": tmp_path, "figures_dir": tmp_path}
    paths = {k: tmp_path / k for k in ("page", "claims", "leaderboard", "markdown", "latex")}
    write_report({"e": view_of(config)}, Plan(config).figures, manifest, paths)
    page = paths["page"].read_text("utf-8")
    assert re.findall(r"<h2[^>]*>(\w+)", page)[:3] == ["Leaderboards", "Claims", "Contents"]
    assert "<b>a</b>" not in page
    assert "&lt;b&gt;a" in page.partition('id="claims"')[0]
    assert pl.read_csv(paths["claims"])["verdict"].to_list() == ["did not hold"]
    assert sorted(pl.read_csv(paths["leaderboard"])["rank"]) == [1, 2, 3, 4, 5]
    assert AWKWARD[1] in paths["markdown"].read_text("utf-8")


def test_an_extended_experiment_is_ranked_even_if_the_standard_study_leaves_it_out():
    assert view_of({"experiments": {"e": {"extends": "nuisance"}}})["leaderboard"]


def test_beating_one_weak_method_does_not_outrank_beating_strong_ones(small):
    names = ["ngcs", "moran", "chi2", "ngcs_paper"]
    view = view_of(small(methods=names, metrics=["f1"]))
    # Both ngcs and ngcs_paper are unbeaten, but only the first has met moran.
    orders = {"a": names[:3], "b": names[:3], "c": ["ngcs_paper", "chi2"]}
    tables = {
        key: leaderboard.standings(
            view, summary.replicates([shard({m: [-i, -i] for i, m in enumerate(order)})])
        )
        for key, order in orders.items()
    }
    [board], _ = leaderboard.leaderboards([view | {"name": key} for key in orders], tables)
    assert [cell.text for cell in board.rows[0][:3]] == ["1", "Calibrated NGCS", "4 of 4"]
    assert [row[0].text for row in board.rows] == ["1", "2", "3", "4"]
