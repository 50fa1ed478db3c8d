"""Input that similar tools get wrong, through the command."""

import os
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ngcs.selection import select_covariates

PAPER = "--method paper --components 2"


def column(result, name="log10_p"):
    return {key: float(row[name] or "nan") for key, row in result.rows.items()}


def write_edges(pairs):
    pd.DataFrame(pairs, columns=["source", "target"]).map("n{}".format).to_csv(
        "edges.csv", index=False
    )


def test_output_is_ranked_named_and_equal_to_the_library(study, ngcs):
    result = ngcs()
    expected = select_covariates(study.X, study.A).log_pvalues / np.log(10)
    assert column(result) == pytest.approx(dict(zip(study.table, expected, strict=True)))
    assert list(result.rows) == list(study.table.columns[np.argsort(expected)])
    assert result.rows["signal"]["selected"] == "true"
    required = {"covariate", "selected", "p_value", "log10_p", "q_value", "effect", "note"}
    assert required <= set(result.rows["signal"])
    assert f"60 nodes, {len(study.edges)} edges, 1 component" in result.summary


def test_rows_are_joined_by_id(study, ngcs):
    expected = column(ngcs(PAPER))
    study.table.sample(frac=1, random_state=0).to_csv("table.csv")
    assert column(ngcs(PAPER)) == pytest.approx(expected)


@pytest.mark.parametrize("n", [60, 500])
def test_ids_stay_as_written(make_study, load, n):
    study = make_study(n)
    numeric = ["007", "7", "NA", "1e5", "100000", "1.0", "1", "nan", "null"]
    ids = np.array([*map(str, range(1000, 1000 + n - len(numeric))), *numeric])
    study.table.set_axis(pd.Index(ids, name="code")).to_csv("table.csv")
    pd.DataFrame(ids[study.pairs]).to_csv("edges.csv", index=False, header=False)
    studies = load()
    assert studies.linked.ids == list(ids)
    assert (studies.network != study.A).nnz == 0


def test_edges_to_unknown_ids(study, ngcs, refusal, load):
    study.table.iloc[2:].to_csv("table.csv")
    message = refusal()
    assert all(part in message for part in ("edges.csv", "2 node ids", "'n0'", "--keep-common"))
    assert "2 nodes without a row dropped" in ngcs("--keep-common").summary
    assert (load("--keep-common").network != study.A[2:, 2:]).nnz == 0


def test_duplicate_ids(study, refusal, load):
    pd.concat([study.table, study.table.iloc[:2]]).to_csv("table.csv")
    assert "table.csv: 2 duplicate ids: 'n0', 'n1'" in refusal()
    studies = load("--keep-common --nuisance c")
    assert (studies.network != study.A[2:, 2:]).nnz == 0
    np.testing.assert_array_equal(studies.nuisance.numbers, study.X[2:, 3:])


def test_isolated_rows_and_small_components(study, ngcs):
    write_edges(np.arange(50).reshape(25, 2))
    result = ngcs()
    assert "60 nodes, 25 edges, 35 components (largest 2), 10 isolated nodes" in result.summary
    assert np.isfinite(list(column(result).values())).all()


@pytest.mark.parametrize("base", [0, 1])
def test_id_base_is_found_or_asked_for(study, refusal, load, base):
    np.savetxt("table.csv", study.X)
    np.savetxt("edges.csv", study.pairs + base, fmt="%d")
    assert (load().network != study.A).nnz == 0
    inner = study.pairs[np.all((study.pairs > 0) & (study.pairs < 59), axis=1)]
    np.savetxt("edges.csv", inner + base, fmt="%d")
    assert "node 0 or node 1? Say which with --id-base" in refusal()
    assert (load(f"--id-base {base}").network[1:59, 1:59] != study.A[1:59, 1:59]).nnz == 0


@pytest.mark.parametrize("method", ["", PAPER])
def test_constant_columns_are_untested_and_change_nothing(study, ngcs, method):
    expected = ngcs(method).rows
    study.table.assign(zeros=0, ones=1)[["zeros", *study.table, "ones"]].to_csv("table.csv")
    result = ngcs(method)
    for name in ("zeros", "ones"):
        row = result.rows.pop(name)
        assert (row["selected"], row["p_value"]) == ("false", "")
        assert "constant" in row["note"]
    for name in ("log10_p", "q_value", "effect"):
        assert column(result, name) == pytest.approx(
            {k: float(r[name]) for k, r in expected.items()}
        )


def test_column_that_sums_to_zero_is_tested(study, ngcs):
    study.table.assign(balanced=np.resize([-1, 1, -2, 2], 60)).to_csv("table.csv")
    row = ngcs().rows["balanced"]
    assert (row["selected"], row["note"]) == ("true", "")


@pytest.mark.parametrize("cell", ["", "NA", "nan", "inf", "-Infinity"])
def test_missing_cell(study, ngcs, refusal, load, cell):
    table = study.table.astype(object)
    table.loc["n4", "b"] = cell
    table.to_csv("table.csv")
    message = refusal("" if "inf" in cell.lower() else "--missing error")
    assert "table.csv: column 'b', row 5 (id 'n4')" in message
    assert "--missing impute" in message
    others = np.delete(np.arange(60), 4)
    assert np.argwhere(np.isnan(load("--missing impute").linked.values)).tolist() == [[4, 2]]
    assert (load("--missing drop-rows").network != study.A[others][:, others]).nnz == 0
    assert ngcs(f"{PAPER} --missing drop-columns").rows["b"]["note"] == "missing values"


def test_text_column(study, ngcs, refusal):
    study.table.assign(team=np.array(["red", "blue"])[study.labels]).to_csv("table.csv")
    assert "table.csv: column 'team', row 1 (id 'n0') holds 'red'" in refusal("--text error")
    assert ngcs("--text drop").rows["team"]["note"] == "text column"
    assert ngcs("--exclude team").rows["team"]["note"] == "excluded"
    assert ngcs().rows["team"]["selected"] == "true"


def test_typing_error_is_not_encoded_as_a_category(study, refusal):
    table = study.table.astype(object)
    table.loc["n9", "a"] = "1.2x"
    table.to_csv("table.csv")
    assert "column 'a', row 10 (id 'n9') holds '1.2x'" in refusal("--text encode")


def test_underflowing_pvalues_keep_their_ranking(make_study, ngcs):
    study = make_study(4000)
    study.table.assign(exact=study.labels).to_csv("table.csv")
    result = ngcs(PAPER)
    assert list(result.rows)[:2] == ["exact", "signal"]
    assert column(result, "p_value")["signal"] == 0
    assert column(result)["exact"] < column(result)["signal"] < -400
    assert np.isfinite(
        [*column(result, "q_value").values(), *column(result, "log10_q").values()]
    ).all()


def test_directed_repeated_and_self_edges(study, ngcs, load):
    n_edges = len(study.pairs)
    write_edges(np.vstack([study.pairs, study.pairs[:3], study.pairs[:5, ::-1], [[0, 0], [1, 1]]]))
    assert (load().network != study.A).nnz == 0
    summary = ngcs().summary
    assert f"undirected ({n_edges - 5} listed one way only); 3 repeats merged" in summary
    assert "2 self-loops dropped" in summary


def test_repeated_edges_keep_the_largest_weight(study, load):
    Path("edges.csv").write_text("from,to,weight\nn0,n1,2\nn2,n0,1\nn0,n1,5\nn1,n0,3\nn0,n1,1\n")
    assert load().network[:3, :3].toarray().tolist() == [[0, 5, 1], [5, 0, 0], [1, 0, 0]]


def test_negative_weight_is_refused_even_if_repeated_as_positive(study, refusal):
    Path("edges.csv").write_text("from,to,weight\nn0,n1,2\nn0,n1,-1\nn1,n2,1\n")
    assert "edges.csv: 1 edge with a negative" in refusal()


def test_transposed_table(study, refusal, load):
    study.table.T.to_csv("table.csv")
    assert "table.csv looks transposed" in refusal()
    np.testing.assert_array_equal(load("--transpose").linked.values, study.X)


@pytest.mark.parametrize("n_columns", [4, 200])
def test_transposed_table_without_ids(study, refusal, n_columns):
    np.savetxt("table.csv", np.random.default_rng(0).normal(size=(n_columns, 60)))
    np.savetxt("edges.csv", study.pairs, fmt="%d")
    assert "table.csv looks transposed" in refusal()


def test_too_many_components(study, refusal):
    assert "below the number of nodes, 60" in refusal("--components 60")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("edges.csv", "", "empty"),
        ("edges.csv", "\n\n# nothing\n", "empty"),
        ("edges.csv", "source,target\n", "no rows"),
        ("edges.csv", "source,target\nn1,n1\nn2,n2\n", "no edges"),
        ("edges.csv", "source,target,weight\nn1,n2,0\n", "no edges"),
        ("table.csv", "", "empty"),
        ("table.csv", "id,a,b\n", "no rows"),
    ],
)
def test_nothing_to_analyse(study, refusal, name, text, cause):
    Path(name).write_text(text)
    message = refusal()
    assert name in message
    assert cause in message


@pytest.mark.parametrize("method", ["", PAPER])
@pytest.mark.parametrize("shape", ["ring", "path", "star"])
def test_degenerate_spectra_give_one_finite_answer(make_study, ngcs, shape, method):
    make_study(600)
    nodes = np.arange(600)
    ends = {"ring": np.roll(nodes, 1), "path": np.maximum(nodes - 1, 0), "star": 0 * nodes}
    write_edges(np.column_stack([nodes, ends[shape]]))
    first = ngcs(method)
    assert np.isfinite(list(column(first).values())).all()
    assert ngcs(method).rows == first.rows


def test_names_stay_text(study, ngcs):
    names = ["<b>x</b>", "=SUM(A1)", "@cmd", r"$\bad{$"]
    study.table.set_axis(names, axis=1).to_csv("table.csv")
    assert set(ngcs("--report report.html").rows) == {names[0], "'=SUM(A1)", "'@cmd", names[3]}
    page = Path("report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert "<b>x" not in page


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_interrupted_write_leaves_the_old_output(study, monkeypatch, stop):
    from ngcs.cli import main

    Path("out.csv").write_text("old")
    monkeypatch.setattr(Path, "replace", lambda *_: signal.raise_signal(stop))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    status = main(["select", "--network=edges.csv", "--covariates=table.csv", "--out=out.csv"])
    signal.signal(signal.SIGINT, previous)
    assert status == 130
    assert Path("out.csv").read_text() == "old"
    assert {path.name for path in Path().iterdir()} == {"edges.csv", "table.csv", "out.csv"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--out table.csv", "is an input"),
        ("--out link.csv", "is an input"),
        ("--report ./edges.csv", "is an input"),
        ("--nuisance more.csv:a --out more.csv", "is an input"),
        ("--report out.csv", "two outputs"),
        ("--out absent/out.csv", "does not exist"),
        ("--out out.xlsx", "written as .csv"),
        ("--out .", "not a regular file"),
    ],
)
def test_unsafe_outputs_are_refused(study, refusal, options, cause):
    study.table.to_csv("more.csv")
    Path("link.csv").hardlink_to("table.csv")
    assert cause in refusal(options)
