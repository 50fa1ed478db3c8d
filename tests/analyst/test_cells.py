"""Gaps, categories and totals, and valid files that are easily misread."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from ngcs import NGCS
from ngcs.estimators.base import as_response
from ngcs.inputs import InputError
from ngcs.inputs.columns import Columns
from ngcs.io.reader import read_rows, read_study
from ngcs.selection import select_covariates


def log10_p(result, names):
    return [float(result.rows[name]["log10_p"]) for name in names]


@pytest.mark.parametrize("options", ["", "--missing impute"])
def test_gaps_reach_the_selector_as_they_are(study, ngcs, options):
    is_gap = (np.arange(60)[:, None] < 12) & (np.arange(4) == 1)
    table = study.table.mask(is_gap)
    table.to_csv("table.csv")
    expected = select_covariates(table.to_numpy(), study.A).log_pvalues
    np.testing.assert_allclose(log10_p(ngcs(options), table), expected / np.log(10))
    masked = np.ma.masked_array(np.where(is_gap, 9999, study.X), is_gap)
    for X in (table, masked, table.astype("Float64"), pl.from_pandas(table)):
        np.testing.assert_allclose(NGCS().fit(X, network=study.A).log_pvalues_, expected)


@pytest.mark.parametrize("n", [30, 450])
@pytest.mark.parametrize("written", ["", "NA", "xlsx"])
def test_rows_with_nothing_observed_keep_their_place(make_study, load, n, written):
    study = make_study(n)
    np.savetxt("edges.csv", study.pairs, fmt="%d")
    table = study.table.reset_index(drop=True)
    table.iloc[[0, 7, 8, n - 5, n - 1][: 4 if written == "xlsx" else 5]] = np.nan
    if written == "xlsx":
        table.to_excel(name := "t.xlsx", index=False)
    else:
        Path(name := "t.csv").write_text(table.to_csv(index=False, na_rep=written) + "\n,,,\n")
    np.testing.assert_array_equal(load(f"--covariates {name}").linked.values, table)
    table["a"].to_csv("y.csv", index=False)
    read = read_study(name, "edges.csv", response="y.csv", new=name)
    np.testing.assert_array_equal(read.response, table["a"])
    np.testing.assert_array_equal(read.tables["new"].values[: n - 1], table[:-1])


@pytest.mark.parametrize("n", [30, 450])
@pytest.mark.parametrize("has_ids", [False, True])
def test_empty_rows_as_spacing(make_study, load, n, has_ids):
    study = make_study(n)
    sparse.save_npz("a.npz", study.A)
    lines = study.table.to_csv(index=has_ids).splitlines()
    lines.insert(n - 3, "," * (3 + has_ids))
    Path("table.csv").write_text("\n".join(lines))
    np.testing.assert_array_equal(load("--network a.npz").linked.values, study.X)


def test_gaps_do_not_force_reading_line_by_line(make_study, load, monkeypatch):
    table = make_study(450).table
    table.mask(table > 1).to_csv("table.csv")
    monkeypatch.setattr("ngcs.io.text.collect_rows", None)
    np.testing.assert_array_equal(load().linked.values, table.mask(table > 1))


def test_gaps_in_the_nuisance_are_not_filled(study, refusal, load):
    study.table.assign(age=[np.nan, *range(59)]).to_csv("table.csv")
    assert "leaves such rows out" in refusal("--nuisance age")
    assert load("--nuisance age --missing impute").nuisance.numbers[:, 0].tolist() == [*range(59)]
    with pytest.raises(InputError, match="is missing"):
        read_study(study.X, study.A, nuisance=np.ma.masked_less(np.arange(60), 3))


def test_masked_response():
    hidden = np.ma.masked_equal([1, 9, 3], 9)
    np.testing.assert_array_equal(as_response(hidden), [1, np.nan, 3])
    assert as_response(hidden, labels=True).tolist() == [1, None, 3]
    assert as_response(pd.Series(["a", None], dtype="string"), labels=True).tolist() == ["a", None]


def test_a_category_is_one_column_in_any_spelling(study, ngcs):
    spellings = np.array([["Orléans", "ORLE\u0301ANS", "orléans"], ["Lyon", "lyon", "ＬＹＯＮ"]])
    table = study.table.assign(town=spellings[study.labels, np.arange(60) % 3])
    table.to_csv("table.csv")
    codes = np.c_[study.X, 1 - study.labels]
    expected = select_covariates(codes, study.A, categorical=np.arange(5) == 4).log_pvalues
    np.testing.assert_allclose(log10_p(ngcs(), table), expected / np.log(10))
    for X in (table, table.astype({"town": "category"}), pl.from_pandas(table)):
        np.testing.assert_allclose(NGCS().fit(X, network=study.A).log_pvalues_, expected)
    kept = NGCS().set_output(transform="pandas").fit_transform(table, network=study.A)
    assert kept.town.str.casefold().tolist() == np.where(study.labels, "lyon", "orléans").tolist()


@pytest.mark.parametrize(
    "cells",
    [
        ["1.2x", *np.linspace(0, 1, 59).astype(str)],
        ["O", *["0", "1"] * 29, "1"],
        ["1,200", "2,400"] * 30,
        ["5%", "10%"] * 30,
        [*["<LOD"] * 45, *np.linspace(0, 1, 15).astype(str)],
    ],
)
def test_damaged_numbers_are_no_categories(study, refusal, cells):
    table = study.table.assign(dose=cells)
    table.to_csv("table.csv")
    assert "column 'dose', row 1" in refusal()
    with pytest.raises(InputError, match="column 'dose', row 1"):
        NGCS().fit(table, network=study.A)


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
def test_numbers_as_categories(study, storage):
    X = np.c_[10 * (np.arange(60) % 3), study.X]
    read = read_study(storage(X), study.A, categorical="column_1")
    assert read.linked.levels == {0: ["0", "10", "20"]}
    new = read_rows(storage(X[1:3]), read.columns)[0]
    numbers = sparse.csr_array(new.with_indicators()).toarray()
    np.testing.assert_array_equal(numbers, np.c_[study.X[1:3], np.eye(3)[1:]])
    assert X[1, 0] == 10


def test_new_rows_get_study_1s_codes_from_saved_columns(study):
    table = study.table.assign(team=np.array(["red", "blue", "green"])[np.arange(60) % 3])
    read = read_study(table, study.A)
    columns = Columns(**json.loads(json.dumps(asdict(read.columns))))
    table[:4].assign(team=["RED", "green", "pink", None], a=np.nan).iloc[:, ::-1].to_csv("new.csv")
    new, line = read_rows("new.csv", columns)
    np.testing.assert_array_equal(new.values[:, 4], [2, 1, np.nan, np.nan])
    assert "'team=pink'" in line


def test_response_of_labels(study):
    study.table.assign(y=["Yes", "no", "yes", "?"] * 15).to_csv("table.csv")
    read = read_study("table.csv", "edges.csv", response="y", labels=True)
    assert read.response[:4].tolist() == ["Yes", "no", "Yes", None]
    assert "y" not in read.linked.labels


@pytest.mark.parametrize("classes", [["-1", "1"], ["01", "02"], ["1.1", "1.10"]])
@pytest.mark.parametrize("response", ["y", "y.csv:y"])
def test_classes_keep_their_spelling(study, classes, response):
    study.table.assign(y=classes * 30).to_csv("table.csv")
    study.table.assign(y=classes * 30)[:10].to_csv("y.csv")
    found = read_study("table.csv", "edges.csv", response=response, labels=True).response
    assert found.tolist() == (classes * 30 if response == "y" else classes * 5 + [None] * 50)


def test_picked_columns_are_not_reordered_in_a_bare_table(study):
    np.save("new.npy", study.X)
    kept = read_study("table.csv:a,c", "edges.csv", new="new.npy").tables["new"]
    np.testing.assert_array_equal(kept.values, study.X[:, [1, 3]])
    with pytest.raises(InputError, match="share no column names"):
        read_study("table.csv:c,a", "edges.csv", new="new.npy")


def test_id_column_of_a_transposed_table(study, load):
    study.table.T.rename_axis("gene").to_csv("table.csv")
    assert load("--transpose --id-column gene").linked.labels == list(study.table)


def test_response_of_some_rows_must_not_name_others(study):
    pd.Series(range(5), ["n0", "n1", "n2", "n3", "m4"], name="y").rename_axis("id").to_csv("y.csv")
    with pytest.raises(InputError, match="no row for 56 ids"):
        read_study("table.csv", "edges.csv", response="y.csv")


def test_totals_are_found_given_or_off(study, rng, ngcs):
    depth = np.exp(study.labels + rng.normal(0, 0.3, 60))
    counts = pd.DataFrame(rng.poisson(np.outer(depth, rng.uniform(2, 9, 80))), study.table.index)
    counts = counts.add_prefix("g")
    fits = {
        "": NGCS().fit(counts, network=study.A),
        "--totals none": NGCS().fit(counts, network=study.A, totals=None),
        "--totals own": NGCS().fit(counts.assign(own=depth), network=study.A, totals="own"),
    }
    assert len({fit.log_pvalues_.sum() for fit in fits.values()}) == 3
    # Neither spare ids nor columns that are left out may count towards the totals.
    counts.assign(own=depth, cell_id=rng.permutation(10**5)[:60]).to_csv("table.csv")
    for option, fit in fits.items():
        result = ngcs(f"--exclude own {option}")
        np.testing.assert_allclose(log10_p(result, counts), fit.log_pvalues_ / np.log(10))
        assert ("Totals" in result.summary) == (option != "--totals none")


@pytest.mark.parametrize("name", ["index", "cell", "sample", "name"])
def test_numbers_under_a_name_that_could_mean_ids(study, rng, load, name):
    table = study.table.assign(**{name: 100 + rng.permutation(1000)[:60]})
    for written in (table, table.rename_axis(None)):
        written.to_csv("table.csv")
        assert load().linked.labels == read_study(written, study.A).linked.labels == list(table)
    assert read_study(table.reset_index(drop=True), study.A).linked.labels == list(table)


def test_columns_set_aside_are_listed_in_python(study):
    table = study.table.assign(user_id=range(100, 160), site=["a", "b"] * 30)
    results = NGCS().fit(table, network=study.edges, nuisance="site").results_
    assert results["covariate", "note"].rows()[-2:] == [
        ("user_id", "row labels"),
        ("site", "nuisance"),
    ]


@pytest.mark.parametrize("n", [30, 450])
@pytest.mark.parametrize("endings", [["\r\r\n"], ["\r", "\n"], ["\n\r"], ["\r\n", "\n"], ["\n\n"]])
def test_no_row_is_lost_to_a_line_ending(make_study, load, n, endings):
    study = make_study(n)
    for path in (Path("edges.csv"), Path("table.csv")):
        lines = enumerate(path.read_text().splitlines())
        path.write_bytes("".join(line + endings[k % len(endings)] for k, line in lines).encode())
    read = load()
    assert (read.network != study.A).nnz == 0
    np.testing.assert_array_equal(read.linked.values, study.X)


def test_first_name_that_looks_like_zlib(make_study, load):
    study = make_study(450)
    study.table.rename(columns={"signal": "x^2"}).assign(id=study.table.index).to_csv(
        "table.csv", index=False
    )
    np.testing.assert_array_equal(load().linked.values, study.X)


def test_hidden_sheet(study, load):
    with pd.ExcelWriter("book.xlsx") as book:
        study.table.to_excel(book, sheet_name="data")
        study.edges.to_excel(book, sheet_name="lists")
        book.sheets["lists"].sheet_state = "hidden"
    np.testing.assert_array_equal(load("--covariates book.xlsx").linked.values, study.X)


def test_arrays_that_share_unsorted_indices_are_left_alone(study):
    counts = sparse.csr_matrix(np.abs(study.X).round().astype(int))[:, [2, 0, 3, 1]]
    X, before = sparse.csr_matrix(counts, dtype=float), counts.indices.copy()
    NGCS().fit(X, network=study.A).transform(X)
    np.testing.assert_array_equal(counts.indices, before)


@pytest.mark.filterwarnings("error")
def test_infinite_column_of_new_rows_is_refused_without_a_warning(study, refusal):
    study.table.assign(y=study.labels).to_csv("table.csv")
    study.table.assign(signal=np.inf).to_csv("new.csv", index=False)
    assert "is infinite" in refusal("--response y --predict new.csv", "regress")
