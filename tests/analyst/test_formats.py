"""Every format and layout must give the very arrays that were written."""

import gzip
import re
import sys
import unicodedata
from pathlib import Path
from types import SimpleNamespace

import anndata
import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from ngcs._compute import memory as limits
from ngcs.inputs import nearest_neighbor_network


def assert_loaded(studies, study, names=True):
    values = studies.linked.values
    np.testing.assert_array_equal(values.toarray() if sparse.issparse(values) else values, study.X)
    assert (studies.network != study.A).nnz == 0
    if names:
        assert [name.lower() for name in studies.linked.labels] == list(study.table)


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def near_the_end(line):
    def insert(text):
        lines = text.splitlines()
        return "\n".join([*lines[:-3], line, *lines[-3:], ""])

    return insert


RESAVED = {
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", " "),
    "aligned": each_line(lambda line: "".join(f"{cell:>10}" for cell in line.split(","))),
    "trailing space": each_line(lambda line: line.replace(",", " ") + " "),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal comma": lambda text: text.replace(",", ";").replace(".", ","),
    "space after comma": lambda text: text.replace(",", ", "),
    "quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "quoted and spaced": each_line(lambda line: '"' + line.replace(",", '", "') + '"'),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "capitals": lambda text: re.sub(r"^.*", lambda header: header[0].upper(), text),
    "title": lambda text: "Survey of 2020\n\n" + text,
    "padded title": lambda text: "Survey" + "," * text.split("\n")[0].count(",") + "\n" + text,
    "comments": lambda text: "# made by x, y\n% and z\n" + text,
    "long preamble": lambda text: "#key=value\n" * 50 + text,
    "commented header": lambda text: "# " + text,
    "late comment": near_the_end("# second batch"),
    "late blank line": near_the_end(""),
    "late line of spaces": near_the_end("  "),
    "separator rows": lambda text: text + ",\n,\n",
    "separator hint": lambda text: "sep=,\n" + text,
    "trailing separator": each_line(lambda line: line + ","),
    "minus sign": lambda text: text.replace(",-", ",−"),
}


# The larger file is past the sample of first lines, so it is offered to the quick reader.
@pytest.mark.parametrize("n", [30, 450])
@pytest.mark.parametrize("change", RESAVED)
def test_resaved_files(make_study, load, change, n):
    study = make_study(n)
    for path in (Path("edges.csv"), Path("table.csv")):
        path.write_bytes(RESAVED[change](path.read_text()).encode())
    assert_loaded(load(), study)


@pytest.mark.parametrize("n", [30, 450])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (near_the_end("x,1,2"), "has 3 fields"),
        (near_the_end("x,1,2,3,4,5"), "has 6 fields"),
        (near_the_end('x,"1,2,3,4'), "stray quote"),
        (near_the_end('x,"1,234",2,3,4'), "holds '1,234'"),
        (near_the_end(",1,2,3,4"), "has no id"),
        (lambda text: text + "Total,1,2,3,4\n", "row of totals"),
        (lambda text: text.replace("\n", "\nname,kg,cm,s,m\n", 1), "row of units"),
    ],
)
def test_damaged_tables_are_refused_by_cause(make_study, refusal, change, cause, n):
    make_study(n)
    Path("table.csv").write_text(change(Path("table.csv").read_text()))
    message = refusal()
    assert "table.csv" in message
    assert cause in message


@pytest.mark.parametrize("n", [30, 450])
def test_thousands_point_among_decimal_commas_is_refused(make_study, refusal, n):
    make_study(n)
    text = RESAVED["decimal comma"](Path("table.csv").read_text())
    Path("table.csv").write_text(near_the_end("x;1;1.234;3;4")(text))
    assert "holds '1.234'" in refusal()


def test_other_encodings_are_refused(study, refusal):
    Path("table.csv").write_text(Path("table.csv").read_text(), encoding="utf-16")
    assert "table.csv: not UTF-8" in refusal()


def test_composed_and_decomposed_accents_are_one_id(study, load):
    for name, form in (("edges.csv", "NFC"), ("table.csv", "NFD")):
        text = re.sub(r"n(?=\d)", unicodedata.normalize(form, "é"), Path(name).read_text())
        Path(name).write_text(text, encoding="utf-8")
    assert_loaded(load(), study)


def test_hashtags_are_ids_when_the_table_has_them(study, load):
    for path in (Path("edges.csv"), Path("table.csv")):
        path.write_text(re.sub(r"n(?=1)", "#", path.read_text()))
    assert_loaded(load(), study)


def graph_of(study):
    return nx.from_pandas_edgelist(study.edges)


def adjacency_of(study):
    order = study.table.index.rename(None)
    return pd.DataFrame(study.A.toarray(), order, order).iloc[::-1, np.roll(np.arange(60), 7)]


def igraph_file(study, path):
    igraph.Graph.TupleList(study.edges.values).write_graphml(path)


NETWORKS = {
    "bare.csv": lambda s, f: s.edges.to_csv(f, header=False, index=False),
    "unknown_names.csv": lambda s, f: s.edges.set_axis(["u", "v"], axis=1).to_csv(f, index=False),
    "r.csv": lambda s, f: s.edges.set_axis(["V1", "V2"], axis=1).to_csv(f, quoting=2),
    "r.txt": lambda s, f: s.edges.to_csv(f, sep=" ", index_label=False, quoting=2),
    "gephi.csv": lambda s, f: (
        s.edges.rename(columns=str.title)
        .assign(Type="Undirected", Id=range(len(s.edges)), Label="", Weight=1.0)
        .iloc[:, ::-1]
        .to_csv(f, index=False)
    ),
    "networkx.edgelist": lambda s, f: nx.write_edgelist(graph_of(s), f),
    "edges.tsv.gz": lambda s, f: s.edges.to_csv(f, sep="\t", index=False),
    "edges.xlsx": lambda s, f: s.edges.to_excel(f, index=False),
    "edges.parquet": lambda s, f: s.edges.to_parquet(f),
    "adjacency.csv": lambda s, f: adjacency_of(s).to_csv(f),
    "adjacency.txt": lambda s, f: np.savetxt(f, s.A.toarray(), fmt="%d"),
    "a.mtx": lambda s, f: io.mmwrite(f, s.A),
    "a.npz": lambda s, f: sparse.save_npz(f, s.A),
    "a.npy": lambda s, f: np.save(f, s.A.toarray()),
    "networkx.graphml": lambda s, f: nx.write_graphml(graph_of(s), f),
    "igraph.graphml": igraph_file,
}


@pytest.mark.parametrize("name", NETWORKS)
def test_network_formats(study, load, name):
    NETWORKS[name](study, name)
    assert_loaded(load(f"--network {name}"), study)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("n0 n1 2.5\nn1 n2 1\n", ""),
        ("0,1,2\nn0,n1,2.5\nn1,n2,1\n", ""),
        ("V1,V2,V3\nn0,n1,2.5\nn1,n2,1\n", ""),
        ("n0 n1 {'weight': 2.5, 'kind': 'a b'}\nn1 n2 {}\n", ""),
        ("year,Weight,to,from\n1999,2.5,n0,n1\n2000,1,n1,n2\n", ""),
        ("year,x,y,calls\n1999,n0,n1,2.5\n2000,n1,n2,1\n", ":x,y,calls"),
    ],
)
def test_weights(study, load, text, columns):
    Path("edges.csv").write_text(text)
    assert load(f"--network edges.csv{columns}").network[[1], :3].toarray().tolist() == [
        [2.5, 0, 1]
    ]


NAMED_TABLES = {
    "t.csv.gz": lambda t, f: t.to_csv(f),
    "t.xlsx": lambda t, f: t.to_excel(f, startrow=2, startcol=1),
    "t.parquet": lambda t, f: t.rename_axis(None).to_parquet(f),
    "r.txt": lambda t, f: t.to_csv(f, sep=" ", index_label=False, quoting=2),
    "index_and_id.csv": lambda t, f: t.reset_index().to_csv(f),
    "id_last.csv": lambda t, f: t.assign(person=t.index).to_csv(f, index=False),
    "t.h5ad": lambda t, f: anndata.AnnData(t).write_h5ad(f),
}


@pytest.mark.parametrize("name", NAMED_TABLES)
def test_named_table_formats(study, load, name):
    NAMED_TABLES[name](study.table, name)
    assert_loaded(load(f"--covariates {name}"), study)


BARE_TABLES = {
    "x.npy": lambda X, f: np.save(f, X),
    "x.npz": lambda X, f: sparse.save_npz(f, sparse.coo_array(X)),
    "x.mtx": lambda X, f: io.mmwrite(f, sparse.coo_array(X)),
    "x.txt": lambda X, f: np.savetxt(f, X),
    "numbered.csv": lambda X, f: pd.DataFrame(X).to_csv(f, index=False),
    "years.csv": lambda X, f: pd.DataFrame(X, columns=range(2001, 2005)).to_csv(f, index=False),
    "indexed.csv": lambda X, f: pd.DataFrame(X).to_csv(f),
}


@pytest.mark.parametrize("name", BARE_TABLES)
def test_tables_without_names(study, load, name):
    BARE_TABLES[name](study.X, name)
    np.savetxt("edges.csv", study.pairs)
    studies = load(f"--covariates {name}")
    assert_loaded(studies, study, names=False)
    assert sparse.issparse(studies.linked.values) == name.endswith(("npz", "mtx"))


@pytest.mark.parametrize("dtype", [int, float])
def test_shuffled_integer_ids_under_any_name(study, load, dtype):
    order = np.random.default_rng(0).permutation(60)
    study.table.iloc[order].set_axis(pd.Index(order + 1, dtype, name="pupil")).to_csv("table.csv")
    np.savetxt("edges.csv", study.pairs + 1, fmt="%d")
    assert (load().network != study.A[order][:, order]).nnz == 0


@pytest.mark.parametrize("has_row_labels", [False, True])
def test_ranks_are_not_taken_for_ids_unasked(study, load, refusal, has_row_labels):
    rank = np.random.default_rng(0).permutation(60)
    pd.DataFrame(study.X).add_prefix("x").assign(rank=rank).to_csv(
        "table.csv", index=has_row_labels
    )
    np.savetxt("edges.csv", study.pairs, fmt="%d")
    assert "--id-column 'rank'" in refusal()
    assert (load("--id-column none").network != study.A).nnz == 0
    assert (load("--id-column rank").network != study.A[rank][:, rank]).nnz == 0


def test_named_ids_outrank_row_labels(study, load):
    order = np.random.default_rng(0).permutation(60)
    study.table.iloc[order].reset_index(drop=True).assign(user_id=order).to_csv("table.csv")
    np.savetxt("edges.csv", study.pairs, fmt="%d")
    assert (load().network != study.A[order][:, order]).nnz == 0


def test_wavelengths_are_a_header(study, load):
    X = np.tile(study.X, 3)
    pd.DataFrame(X, study.table.index.rename("leaf"), np.arange(400.5, 412)).to_csv("table.csv")
    np.testing.assert_array_equal(load().linked.values, X)


def test_numbered_header_above_whole_numbers(study, load):
    X = (study.X[:, :3] > 0).astype(int)
    pd.DataFrame(X).to_csv("table.csv", index=False)
    Path("edges.csv").write_text("0 1 2\n5 3 1\n4 2 1\n9 4 1\n")
    studies = load("--id-base 0")
    np.testing.assert_array_equal(studies.linked.values, X)
    assert studies.network[0, 1] == 2


def test_damaged_first_edge_is_not_taken_for_a_header(study, refusal):
    np.savetxt("table.csv", study.X)
    np.savetxt("edges.csv", study.pairs, fmt="%d", delimiter=",", header="1x,2", comments="")
    assert "'1x'" in refusal()


def test_matrix_beside_shuffled_numbers_is_ambiguous(study, load, refusal):
    sparse.save_npz("a.npz", study.A)
    study.table.set_axis(pd.RangeIndex(60, name="id")).iloc[::-1].to_csv("table.csv")
    assert "--id-base 0" in refusal("--network a.npz")
    assert (load("--network a.npz --id-base 0").network != study.A[::-1, ::-1]).nnz == 0


def test_workbook_sheets_and_precision(study, load, refusal):
    study.X = study.X * 2.0**-40
    with pd.ExcelWriter("book.xlsx") as book:
        study.edges.to_excel(book, sheet_name="edges", index=False)
        (study.table * 2.0**-40).to_excel(book, sheet_name="nodes")
    assert "several sheets: 'edges', 'nodes'" in refusal("--covariates book.xlsx")
    values = load("--network book.xlsx#edges --covariates book.xlsx#nodes").linked.values
    np.testing.assert_allclose(values, study.X, rtol=1e-14)


def test_h5ad_gives_graph_nuisance_and_coordinates(study, load, refusal):
    adata = anndata.AnnData(study.table)
    adata.X = sparse.csr_matrix(adata.X)
    adata.obsp = {"connectivities": study.A, "distances": 2 * study.A}
    adata.obs["batch"] = pd.Categorical(study.labels)
    adata.obsm["spatial"] = study.X[:, :2]
    adata.write_h5ad("a.h5ad")
    studies = load("--network a.h5ad#connectivities --covariates a.h5ad --nuisance batch")
    assert_loaded(studies, study)
    np.testing.assert_array_equal(studies.nuisance.categories.T, [study.labels])
    expected = nearest_neighbor_network(study.X[:, :2])
    assert (load("--coordinates a.h5ad").network != expected).nnz == 0
    assert "obsp holds 'connectivities', 'distances'" in refusal("--network a.h5ad#absent")


@pytest.mark.parametrize("option", ["--coordinates spots.csv", "--network spots.csv"])
def test_coordinates_and_nuisance_from_one_file(study, load, option):
    spots = study.table.set_axis(["x", "y", "depth", "other"], axis=1)
    spots.assign(batch=study.labels).iloc[::-1].to_csv("spots.csv")
    studies = load(f"{option} --neighbors 3 --nuisance spots.csv:depth,batch --categorical batch")
    distances = np.linalg.norm(study.X[:, None, :2] - study.X[None, :, :2], axis=2)
    near = np.isin(distances.argsort().argsort(), [1, 2, 3])
    np.testing.assert_array_equal(studies.network.toarray(), near | near.T)
    np.testing.assert_array_equal(np.hstack(studies.nuisance), np.c_[study.X[:, 2], study.labels])


def test_neighbours_on_a_grid_do_not_depend_on_row_order():
    points = np.indices((7, 7)).reshape(2, -1).T
    order = np.random.default_rng(0).permutation(49)
    expected = nearest_neighbor_network(points)[order][:, order]
    assert (nearest_neighbor_network(points[order]) != expected).nnz == 0


class Unpickled:
    def __reduce__(self):
        return Path("unpickled").touch, ()


@pytest.mark.parametrize(("name", "save"), [("x.npy", np.save), ("x.npz", np.savez)])
def test_nothing_is_unpickled(study, refusal, name, save):
    save(name, np.array([[Unpickled()]]))
    assert f"{name}: cannot be read" in refusal(f"--covariates {name}")


@pytest.mark.parametrize("kind", ["xlsx", "parquet", "npy", "npz", "mtx", "h5ad", "graphml", "gz"])
def test_corrupt_files_are_named(study, refusal, kind):
    Path(f"bad.{kind}").write_text("not what the name says")
    assert f"bad.{kind}: cannot be read" in refusal(f"--network bad.{kind}")


def test_truncated_gzip_is_refused(make_study, refusal):
    make_study(5000)
    Path("t.csv.gz").write_bytes(gzip.compress(Path("table.csv").read_bytes())[:-500])
    assert "t.csv.gz: cannot be read" in refusal("--covariates t.csv.gz")


def test_missing_extra_says_what_to_install(study, refusal, monkeypatch):
    study.table.to_excel("t.xlsx")
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    assert "pip install python-calamine" in refusal("--covariates t.xlsx")


@pytest.mark.parametrize("name", ["table.csv", "t.csv.gz", "t.parquet", "t.xlsx", "t.h5ad"])
def test_table_too_large_for_memory(make_study, refusal, monkeypatch, name):
    study = make_study(450)
    NAMED_TABLES.get(name, pd.DataFrame.to_csv)(study.table, name)
    monkeypatch.setattr(limits, "_TRIFLE", 0)
    monkeypatch.setattr(limits.psutil, "virtual_memory", lambda: SimpleNamespace(available=1000))
    assert re.search(f"{name}.* needs about .* [MG]B", refusal(f"--covariates {name}"))


def test_sinanet_as_published(load, data_dir, real_data):
    data, folder = real_data("sinanet"), data_dir / "sinanet"
    studies = load(f"--network {folder}/edge.txt --covariates {folder}/content.txt")
    assert studies.network.nnz == 2 * 28_657
    assert (studies.network != data.network.maximum(data.network.T)).nnz == 0
    np.testing.assert_array_equal(studies.linked.values, data.covariates)


def test_olfactory_bulb_as_published(load, data_dir, real_data):
    real_data("olfactory_bulb")
    spots, counts = (data_dir / "olfactory_bulb" / name for name in ("spots.csv", "counts.csv.gz"))
    studies = load(f"--coordinates {spots} --covariates {counts} --nuisance {spots}:total_counts")
    assert studies.linked.values.shape == (262, 15_928)
    # The files list the spots in different orders, so this holds only if they are joined by id.
    assert (
        np.corrcoef(studies.nuisance.numbers[:, 0], studies.linked.values.sum(axis=1))[0, 1] > 0.999
    )
