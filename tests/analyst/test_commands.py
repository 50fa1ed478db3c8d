"""cluster, regress, classify, simulate, the report, and what the command loads."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ngcs import NGClassifier, NGClu, NGReg
from ngcs.cli import main
from ngcs.cli.arguments import build_parser
from ngcs.cli.findings import Findings
from ngcs.selection.select import METHODS
from ngcs.selection.thresholds import THRESHOLDS
from ngcs.transfer.explain import Comparison


@pytest.fixture
def second(study):
    """Study 2, whose columns are in another order, with one more that nobody asked for."""
    rng = np.random.default_rng(1)
    labels = np.arange(40) % 2
    ids = pd.Index([f"m{k}" for k in range(40)], name="id")
    table = pd.DataFrame(rng.normal(size=(40, 4)), ids, study.table.columns)
    table["signal"] += 3 * labels
    z = labels + 0.1 * rng.normal(size=40)
    table.assign(z=z, remark="ok").iloc[:, ::-1].to_csv("second.csv")
    return table, z


def values(result, name):
    return np.array([float(row[name]) for row in result.rows.values()])


def test_cluster_equals_the_estimator(study, second, ngcs):
    result = ngcs("--clusters 2 --unlinked second.csv --selected selected.csv", "cluster")
    expected = NGClu(2).fit(study.X, network=study.A, X_unlinked=second[0].values).labels_
    assert list(result.rows) == [*study.table.index, *second[0].index]
    np.testing.assert_array_equal(values(result, "cluster"), expected)
    assert [row["study"] for row in result.rows.values()] == ["1"] * 60 + ["2"] * 40
    assert pd.read_csv("selected.csv").covariate[0] == "signal"


@pytest.mark.parametrize("response", ["z", "z.csv", "second.csv:z"])
def test_regress_equals_the_estimator(study, second, ngcs, response):
    table, z = second
    pd.Series(z, table.index, name="z").iloc[::-1].to_csv("z.csv")
    new = table.iloc[:1].rename(index={"m0": "fresh"}, columns=str.upper) + 1
    new.to_csv("new.csv")
    result = ngcs(f"--unlinked second.csv --response {response} --predict new.csv", "regress")
    model = NGReg().fit(table.values, z, X_linked=study.X, network=study.A)
    mean, sd = model.predict(np.vstack([study.X, table, new]), return_std=True)
    np.testing.assert_allclose(values(result, "prediction"), mean)
    np.testing.assert_allclose(values(result, "sd"), sd)
    assert result.rows["fresh"]["study"] == "new"


def test_clusters_are_counted_marked_and_given_to_new_rows(study, second, ngcs):
    result = ngcs("--clusters auto --predict second.csv", "cluster")
    model = NGClu("auto").fit(study.X, network=study.A)
    new = second[0].values
    assert f"Clusters  {model.n_clusters_} (chosen from the data)" in result.summary
    assert "the clusters fit its edges" in result.summary
    shares = np.column_stack([values(result, f"probability_{k}") for k in range(model.n_clusters_)])
    np.testing.assert_array_equal(shares.argmax(axis=1), values(result, "cluster"))
    assert "higher: signal" in result.summary
    np.testing.assert_array_equal(values(result, "cluster"), [*model.labels_, *model.predict(new)])
    np.testing.assert_allclose(values(result, "probability_1")[60:], model.predict_proba(new)[:, 1])


@pytest.mark.parametrize("classes", [["ill", "well"], ["2", "10", "11"]])
def test_classify_equals_the_estimator_and_predicts_unlabelled_rows(study, ngcs, classes):
    codes = np.digitize(study.X[:, 0], [1.5, 3][: len(classes) - 1])
    study.table.assign(y=[*np.array(classes)[codes[:45]], *[None] * 15]).to_csv("table.csv")
    result = ngcs("--response y", "classify")
    model = NGClassifier().fit(study.X[:45], codes[:45], X_linked=study.X, network=study.A)
    names = [f"probability_{name}" for name in classes]
    assert list(result.rows["n0"]) == ["id", "study", "prediction", *names]
    found = np.column_stack([values(result, name) for name in names])
    np.testing.assert_allclose(found, model.predict_proba(study.X), atol=1e-6)
    predicted = [row["prediction"] for row in result.rows.values()]
    assert predicted == [classes[k] for k in found.argmax(axis=1)]
    assert "15 rows without a response only predicted" in result.summary
    assert re.search(r"accuracy [.\d]+ with the network, [.\d]+ without", result.summary)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [("a", "has only the class 'a'"), (np.arange(60) / 7, "has 60 classes in 60 rows")],
)
def test_what_cannot_be_classes_is_refused(study, refusal, labels, cause):
    study.table.assign(y=labels).to_csv("table.csv")
    assert f"table.csv: --response 'y' {cause}" in refusal("--response y", "classify")


def test_too_few_labels_are_fitted_with_warnings(study, ngcs):
    study.table.assign(y=[*"aabbc", *[None] * 55]).to_csv("table.csv")
    summary = ngcs("--response y", "classify").summary
    assert "too few to learn a class from: 'c'" in summary
    assert "to cross-validate" in summary
    assert "Score" not in summary


def test_class_names_stay_text(study, ngcs):
    classes = np.array(["=1+1", "<script>\x1b"])
    study.table.assign(y=classes[study.labels]).to_csv("table.csv")
    result = ngcs("--response y --report report.html --no-comparison", "classify")
    assert {row["prediction"] for row in result.rows.values()} == {"'=1+1", classes[1]}
    assert "\x1b" not in result.summary
    assert "Score" not in result.summary
    page = Path("report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page
    assert "<script>" not in page


@pytest.mark.parametrize(
    ("ours", "plain", "error", "verdict"),
    [
        (0.6, 0.5, 0.04, "helped"),
        (0.6, 0.5, 0.06, "no clear difference"),
        (0.501, 0.5, 0.0001, "no clear difference"),
        (0.5, 0.6, 0.04, "worse"),
        (-0.01, -0.2, 0.01, "no better than the mean"),
    ],
)
def test_verdict_respects_the_standard_error(ours, plain, error, verdict):
    assert verdict in Findings(Comparison("R²", ours, plain, error)).verdict


def test_regress_within_one_study_never_uses_the_response_as_a_covariate(study, ngcs):
    z = np.where(np.arange(60) < 40, study.labels, np.nan)
    study.table.assign(z=z).to_csv("table.csv")
    result = ngcs("--response z --selected selected.csv", "regress")
    assert "20 rows without a response only predicted" in result.summary
    assert np.corrcoef(values(result, "prediction")[40:], study.labels[40:])[0, 1] > 0.7
    assert pd.read_csv("selected.csv", index_col=0).note["z"] == "response"


def test_new_rows_get_study_1s_categories_and_means(study, ngcs):
    study.table.assign(team=np.array(["red", "blue"])[study.labels], z=study.labels).to_csv(
        "table.csv"
    )
    new = study.table.iloc[:2].assign(team="red", signal=[np.nan, study.X[:, 0].mean()])
    new.assign(a=0, b=0, c=0).set_axis(["gap", "filled"]).to_csv("new.csv")
    rows = ngcs("--response z --predict new.csv --text encode --missing impute", "regress").rows
    assert float(rows["gap"]["prediction"]) == pytest.approx(float(rows["filled"]["prediction"]))
    assert float(rows["gap"]["prediction"]) < 0.4


def test_study_2_without_a_header_is_joined_by_position(study, second, ngcs):
    expected = values(ngcs("--clusters 2 --unlinked second.csv", "cluster"), "cluster")
    np.savetxt("bare.txt", second[0])
    result = ngcs("--clusters 2 --unlinked bare.txt", "cluster")
    np.testing.assert_array_equal(values(result, "cluster"), expected)


def test_study_2_lacking_a_column_is_refused(study, second, refusal):
    second[0].drop(columns="b").to_csv("second.csv")
    message = refusal("--clusters 2 --unlinked second.csv", "cluster")
    assert "second.csv lacks 1 column of table.csv: 'b'" in message


def test_papers_empty_selection_is_explained(study, second, ngcs):
    options = "--method paper --threshold bh --exclude signal --fdr 0.001"
    result = ngcs(f"{options} --unlinked second.csv --response z", "regress")
    np.testing.assert_allclose(values(result, "prediction"), second[1].mean())
    assert "Warning" in result.summary
    assert "No covariate passed" in result.summary


def test_nuisance_column_is_adjusted_for(study, ngcs):
    study.table.assign(batch=np.array(["x", "y"])[study.labels]).to_csv("table.csv")
    rows = ngcs("--nuisance batch").rows
    assert rows["signal"]["selected"] == "false"
    assert rows["batch"]["note"] == "nuisance"


def test_simulate_repeats_but_spares_other_files(capsys):
    assert main(["simulate"]) == main(["simulate"]) == 0
    Path("example/edges.csv").write_text("mine")
    assert main(["simulate"]) == 1
    assert Path("example/edges.csv").read_text() == "mine"


def test_report_is_self_contained_and_exposes_a_miscalibrated_test(study, ngcs):
    # The chi-square law fails for rare ones on a network with hubs.
    hubs = [(f"n{hub}", f"n{leaf}") for hub in range(2) for leaf in range(2 + hub, 60, 2)]
    pd.DataFrame(hubs, columns=["from", "to"]).to_csv("edges.csv", index=False)
    pd.DataFrame(np.eye(60)[:, :8], study.table.index).add_prefix("x").to_csv("table.csv")
    for options, verdict in (("", "passed"), ("--method paper --components 4", "failed")):
        ngcs(f"--report report.html {options}")
        page = Path("report.html").read_text(encoding="utf-8")
        assert f"The shuffle check {verdict}" in page
        assert set(re.findall(r'(?:src|href)="(\w*)', page)) == {"data"}
        assert page.count("<img") >= 5


def test_choices_are_the_librarys():
    [commands] = build_parser()._subparsers._group_actions
    choices = {action.dest: action.choices for action in commands.choices["select"]._actions}
    assert (tuple(choices["method"]), tuple(choices["threshold"])) == (METHODS, THRESHOLDS)


def run_fresh(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "ngcs", *arguments]
    done = subprocess.run(command, capture_output=True, check=True, encoding="utf-8")
    return set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))


def test_fresh_process_repeats_the_answer_and_loads_only_what_it_needs(study, ngcs):
    assert not run_fresh("select", "--help") & {"numpy", "polars"}
    ngcs()
    loaded = run_fresh("select", "--network=edges.csv", "--covariates=table.csv", "--out=again.csv")
    assert "polars" in loaded
    assert not loaded & {"sklearn", "pandas", "matplotlib", "pyarrow"}
    assert Path("again.csv").read_bytes() == Path("out.csv").read_bytes()
