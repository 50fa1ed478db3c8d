"""An AnnData, in Python and as a file."""

import anndata
import numpy as np
import pandas as pd
import pytest

from ngcs import NGCS
from ngcs.inputs import InputError, nearest_neighbor_network
from ngcs.io.reader import read_study


@pytest.fixture(params=["object", "file"])
def read(request):
    def run(adata, **inputs):
        if request.param == "file":
            adata.write_h5ad("a.h5ad")
        return read_study("a.h5ad" if request.param == "file" else adata, **inputs)

    return run


@pytest.mark.parametrize("key", ["connectivities", "knn", "RNA_snn"])
@pytest.mark.parametrize("has_record", [False, True])
def test_graph_made_from_x_is_never_the_default(rng, read, key, has_record):
    X, points = rng.normal(size=(300, 30)), rng.random((300, 2))
    # With a record of it, even a graph from two of the columns is known for what it is.
    graph = nearest_neighbor_network(X[:, :2] if has_record else X, 10)
    adata = anndata.AnnData(X, obsp={key: graph})
    adata.uns = {"mine": {"connectivities_key": key}} if has_record else {}
    with pytest.raises(InputError, match="computed from X"):
        read(adata)
    assert (read_study(adata, key).weights != graph).nnz == 0
    adata.obsm["spatial"] = points
    assert (read(adata).weights != nearest_neighbor_network(points)).nnz == 0


def test_spatial_graph_is_preferred(study, read):
    graphs = {"connectivities": study.A**2, "spatial_connectivities": study.A}
    adata = anndata.AnnData(study.table, obsp=graphs)
    adata.uns["spatial_neighbors"] = {"connectivities_key": "spatial_connectivities"}
    adata.obsm["spatial"] = study.X[:, :2]
    assert (read(adata).weights != study.A).nnz == 0
    np.testing.assert_array_equal(NGCS().fit(adata).coordinates_, study.X[:, :2])


@pytest.mark.filterwarnings("ignore:Observation names")
def test_repeated_names_sections_and_obs(study, read):
    points = np.tile(study.X[:30, :2], (2, 1))
    adata = anndata.AnnData(study.table.set_axis([f"s{k % 30}" for k in range(60)]))
    adata.obs["library_id"], adata.obs["depth"] = np.repeat(["a", "b"], 30), np.arange(1.0, 61)
    adata.obsm["spatial"] = points
    found = read(adata, nuisance=["library_id"], totals="depth")
    assert found.weights[:30, 30:].nnz == 0 < found.weights[30:, 30:].nnz
    np.testing.assert_array_equal(found.nuisance.categories[:, 0], np.arange(60) // 30)
    np.testing.assert_array_equal(found.totals, adata.obs.depth)
    adata.obsp["ties"] = study.A
    assert (read(adata).weights != study.A).nnz == 0


def test_layers_and_raw(study, read):
    whole = anndata.AnnData(study.table, obsp={"ties": study.A}, layers={"more": study.X + 1})
    whole.raw = whole
    adata = whole[:, :2].copy()
    np.testing.assert_array_equal(read(adata, layer="more").linked.values, study.X[:, :2] + 1)
    for found in (read(adata, layer="raw"), read_study(adata.raw)):
        np.testing.assert_array_equal(found.linked.values, study.X)
    selector = NGCS().fit(adata, layer="more")
    np.testing.assert_array_equal(selector.transform(adata)[:, 0], study.X[:, 0] + 1)


def test_further_rows_come_from_the_same_layer(study):
    anndata.AnnData(study.table, layers={"counts": study.X + 1}).write_h5ad("a.h5ad")
    tables = read_study("a.h5ad#counts", "edges.csv", unlinked="a.h5ad", new="a.h5ad#X").tables
    np.testing.assert_array_equal(tables["unlinked"].values, study.X + 1)
    np.testing.assert_array_equal(tables["new"].values, study.X)


def test_results_go_to_var_by_name(study):
    adata = anndata.AnnData(study.table, obsp={"ties": study.A})
    selector = NGCS().fit(adata[:, ["b", "signal", "a"]])
    selector.annotate(adata)
    expected = pd.Series(selector.pvalues_, ["b", "signal", "a"]).reindex(adata.var_names)
    np.testing.assert_allclose(adata.var.ngcs_p_value, expected)
    assert adata.var.ngcs_selected[["signal", "c"]].tolist() == [True, False]
    assert adata.var.ngcs_note["c"] == "not fitted"
    adata.write_h5ad("annotated.h5ad")


@pytest.mark.parametrize("has_components", [False, True])
def test_graph_made_from_a_part_of_x(rng, read, has_components):
    X, points = rng.normal(size=(300, 200)), rng.random((300, 2))
    part = np.linalg.svd(X)[0][:, :2] if has_components else X[:, :20]
    adata = anndata.AnnData(X, obsp={"graph": nearest_neighbor_network(part, 10)})
    with pytest.raises(InputError, match="computed from X"):
        read(adata)
    adata.obsm["spatial"] = points
    assert (read(adata).weights != nearest_neighbor_network(points)).nnz == 0
    adata.obsp["graph"] = nearest_neighbor_network(points, 10)
    assert (read(adata).weights != adata.obsp["graph"]).nnz == 0


def test_own_array_of_coordinates_needs_no_ids(study):
    adata = anndata.AnnData(study.table, obsm={"map": study.X[:, :2]})
    found = read_study(adata, coordinates=adata.obsm["map"])
    np.testing.assert_array_equal(found.coordinates, study.X[:, :2])


def test_unused_column_of_lists(study):
    adata = anndata.AnnData(study.table, obsp={"ties": study.A})
    adata.obs["tags"] = [["a", "b"]] * 60
    table = study.table.assign(tags=adata.obs.tags)
    for found in (read_study(adata), read_study(table, study.A, exclude="tags")):
        np.testing.assert_array_equal(found.linked.values, study.X)
