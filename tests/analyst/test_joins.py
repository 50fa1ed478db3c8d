"""Where a join could go wrong in silence, the answer is right or the refusal names the cause."""

import gzip
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse
from scipy.spatial.distance import cdist
from sklearn.neighbors import kneighbors_graph

from ngcs.inputs import InputError, nearest_neighbor_network
from ngcs.io.reader import read_study

N = 120


def assert_same(network, expected):
    assert (sparse.csr_array(network) != sparse.csr_array(expected)).nnz == 0


@pytest.fixture
def spots(rng):
    """Points and a table with the same ids; the table is written as table.csv."""
    ids = pd.Index([f"c{k}" for k in range(N)], name="id")
    table = pd.DataFrame(rng.normal(size=(N, 3)), ids, list("abc"))
    table.to_csv("table.csv")
    return pd.DataFrame(1000 * rng.random((N, 2)), ids, ["x", "y"]), table


@pytest.mark.parametrize("bare", ["table", "points", "numbered points", "npy"])
def test_points_go_by_position_only_when_asked(spots, load, refusal, bare):
    points, table = spots
    table.to_csv("table.csv", index=bare != "table")
    written = points.reset_index(drop=True) if bare == "numbered points" else points
    written.to_csv("xy.csv", index=bare != "points")
    np.save("xy.npy", points)
    option = f"--coordinates xy.{'npy' if bare == 'npy' else 'csv'}"
    assert "--by-position" in refusal(option)
    assert_same(load(f"{option} --by-position").network, nearest_neighbor_network(points))


def test_points_in_python(spots):
    points, table = spots
    for X, given in [
        (table, points[::-1]),
        (table, points[::-1].reset_index()),
        (table.reset_index(drop=True), points.to_numpy()),
        (table.to_numpy(), points.reset_index(drop=True)),
        (table.join(points), ["x", "y"]),
    ]:
        study = read_study(X, coordinates=given)
        assert_same(study.weights, nearest_neighbor_network(points))
        np.testing.assert_array_equal(study.coordinates, points)
        np.testing.assert_array_equal(study.linked.values, table)
    for bare in (points.reset_index(drop=True), points.to_numpy()):
        with pytest.raises(InputError, match="by_position=True"):
            read_study(table, coordinates=bare)
        assert_same(read_study(table, coordinates=bare, by_position=True).coordinates, points)


def test_shuffled_rows_follow_their_default_index(spots):
    points, table = (frame.reset_index(drop=True) for frame in spots)
    for X, given in ((table[::-1], points), (table, points[::-1])):
        found = read_study(X, coordinates=given).coordinates
        np.testing.assert_array_equal(found, points.loc[X.index])


@pytest.mark.parametrize("options", ["", "--transpose"])
@pytest.mark.parametrize(("prefix", "genes", "end"), [("", "features", ".gz"), ("s_", "genes", "")])
def test_10x_folder(spots, load, refusal, options, prefix, genes, end):
    points, table = spots
    points[::-1].to_csv("xy.csv")
    with (gzip.open if end else open)(f"{prefix}matrix.mtx{end}", "wb") as file:
        io.mmwrite(file, sparse.coo_array(table.T.to_numpy()))
    table.index.to_series().to_csv(f"{prefix}barcodes.tsv{end}", index=False, header=False)
    features = pd.DataFrame({"id": ["E1", "E2", "E3"], "symbol": ["A", "B", "B"]})
    features.to_csv(f"{prefix}{genes}.tsv{end}", sep="\t", index=False, header=False)
    options += f" --covariates {prefix}matrix.mtx{end} --coordinates xy.csv"
    study = load(options)
    assert study.linked.labels == ["A", "B_E2", "B_E3"]
    np.testing.assert_array_equal(study.coordinates, points)
    assert "is an input" in refusal(f"{options} --out {prefix}barcodes.tsv{end}")
    features[:2].to_csv(f"{prefix}{genes}.tsv{end}", sep="\t", index=False, header=False)
    assert "list 2 features" in refusal(options)


@pytest.mark.parametrize("names", [("fov", "cell_ID"), ("plate", "number")])
def test_ids_of_two_columns(spots, load, refusal, names):
    key = pd.DataFrame(dict(zip(names, np.divmod(np.arange(N), 40), strict=True))) + 1
    points, table = (key.join(frame.reset_index(drop=True)) for frame in spots)
    points["x"] += 1000 * points[names[0]]
    table.to_csv("table.csv", index=False)
    points.sort_values(names[1]).to_csv("xy.csv", index=False)
    options = "--coordinates xy.csv"
    if names[0] == "plate":
        assert "--id-column A,B" in refusal(options)
        options += " --id-column plate,number"
    study = load(options)
    assert (study.linked.labels, study.linked.ids[41]) == (list("abc"), "2_2")
    np.testing.assert_allclose(study.coordinates, points[["x", "y"]])
    frames = table.set_index(list(names)), points.set_index(list(names))[::-1]
    np.testing.assert_allclose(
        read_study(frames[0], coordinates=frames[1]).coordinates, study.coordinates
    )


@pytest.mark.parametrize("options", ["", "--keep-common"])
@pytest.mark.parametrize("base", [0, 1])
def test_ids_off_by_one(study, load, refusal, options, base):
    np.savetxt("edges.csv", study.pairs + base, fmt="%d")
    study.table.set_axis(pd.Index(np.arange(60) + 1 - base, name="id")).to_csv("table.csv")
    message = refusal(options)
    assert "off by one" in message
    assert "--keep-common" not in message
    assert_same(load(f"{options} --id-base {base}").network, study.A)


@pytest.mark.parametrize("lacking", [0, 59])
def test_a_missing_end_is_not_off_by_one(study, load, lacking):
    np.savetxt("edges.csv", study.pairs, fmt="%d")
    study.table.set_axis(pd.RangeIndex(60, name="id")).drop(lacking).to_csv("table.csv")
    rest = np.delete(np.arange(60), lacking)
    assert_same(load("--keep-common").network, study.A[rest][:, rest])


@pytest.mark.parametrize("options", ["", "--keep-common"])
@pytest.mark.parametrize("padded", ["table", "edges"])
@pytest.mark.parametrize("start", [1, 990])
def test_ids_that_lost_leading_zeros(study, refusal, options, padded, start):
    ids = {name: np.arange(start, start + 60).astype(str) for name in ("table", "edges")}
    ids[padded] = np.char.zfill(ids[padded], 4)
    np.savetxt("edges.csv", ids["edges"][study.pairs], fmt="%s")
    study.table.set_axis(pd.Index(ids["table"], name="zip")).to_csv("table.csv")
    message = refusal(options)
    assert "leading zeros" in message
    assert "--keep-common" not in message


@pytest.mark.parametrize(
    "header", [["user_id", "item_id"], ["userId", "movieId"], ["member_id", "shop_id"], False]
)
def test_users_and_items(study, rng, load, refusal, header):
    pairs = np.c_[np.arange(60).repeat(12), np.tile(np.arange(12), 60)]
    pairs = pairs[(rng.random(720) < 0.5) | (pairs[:, 0] == pairs[:, 1])]
    pd.DataFrame(pairs[::-1]).to_csv("edges.csv", index=False, header=header)
    study.table.set_axis(pd.RangeIndex(60, name="id")).to_csv("table.csv")
    assert "two kinds of thing" in refusal("--keep-common")
    assert load("--one-mode").network.nnz


def test_users_and_named_items(study, refusal):
    study.edges.assign(target="item " + study.edges.target).to_csv("edges.csv", index=False)
    assert "No edge joins two rows" in refusal()
    assert "No edge joins two rows" in refusal("--keep-common")


@pytest.mark.parametrize("header", [["user_id", "friend_id"], ["paper", "cited_paper"]])
def test_one_kind_of_node_under_two_names(study, load, header):
    pd.DataFrame([*study.pairs, (3, 3)]).to_csv("edges.csv", index=False, header=header)
    study.table.set_axis(pd.RangeIndex(60, name="id")).to_csv("table.csv")
    assert_same(load().network, study.A)


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("n_clubs", [3, 12, 60])
def test_people_by_clubs(study, rng, refusal, n_clubs, index):
    ids = pd.RangeIndex(60, name="id")
    clubs = pd.DataFrame(rng.integers(2, size=(60, n_clubs)), ids).add_prefix("club")
    clubs.to_csv("edges.csv", index=index)
    study.table.set_axis(ids).to_csv("table.csv")
    message = refusal("--keep-common")
    assert "people by clubs" in message if n_clubs < 60 else "'club0'" in message


@pytest.mark.parametrize("ids", [np.arange(1, 61), [f"a-{k}" for k in range(60)]])
def test_adjacency_labels_as_r_rewrites_them(study, rng, load, ids):
    order = rng.permutation(60)
    names = [f"X{name}" if name == k + 1 else name.replace("-", ".") for k, name in enumerate(ids)]
    pd.DataFrame(study.A.toarray(), ids, names).iloc[:, order].to_csv("edges.csv")
    study.table.set_axis(pd.Index(ids, name="id")).to_csv("table.csv")
    assert_same(load().network, study.A)


DISTANCES = {
    "euclidean": lambda P, rng: cdist(P, P),
    "rounded": lambda P, rng: cdist(P, P).round(),
    "squared": lambda P, rng: cdist(P, P) ** 2,
    "many dimensions": lambda P, rng: cdist(*2 * [rng.normal(size=(N, 50))], "correlation").round(
        9
    ),
    "rounding on the diagonal": lambda P, rng: cdist(P, P) ** 4 / 1e12 + 2e-16 * np.eye(N),
    "squared and near": lambda P, rng: cdist(P, P) ** 2 * (cdist(P, P) < 300),
    "nearest only": lambda P, rng: nearest_neighbor_network(P, 8).toarray() * cdist(P, P),
}


@pytest.mark.parametrize("kind", DISTANCES)
def test_distances_are_no_weights(spots, rng, load, refusal, kind):
    points, table = spots
    distances = DISTANCES[kind](points.to_numpy(), rng)
    with pytest.raises(InputError, match="weights='similarities'"):
        read_study(table, distances)
    rows, columns = np.triu(distances, 1).nonzero()
    edges = {
        "from": table.index[rows],
        "to": table.index[columns],
        "weight": distances[rows, columns],
    }
    pd.DataFrame(edges).to_csv("edges.csv", index=False)
    assert "--weights similarities" in refusal()
    np.testing.assert_allclose(
        load("--weights similarities").network.toarray(), distances, atol=1e-15
    )
    if kind in ("euclidean", "squared", "nearest only"):
        assert_same(load("--weights distances").network, nearest_neighbor_network(points))


def test_distances_to_the_nearest_in_many_dimensions(spots, rng):
    nearest = kneighbors_graph(rng.normal(size=(N, 50)), 6, mode="distance")
    with pytest.raises(InputError, match="look like distances"):
        read_study(spots[1], nearest)
    for weights in (np.exp(-nearest.data), rng.random(nearest.nnz)):
        nearest.data = weights
        assert_same(read_study(spots[1], nearest).weights, nearest)


SIMILARITIES = {
    "kernel": lambda D, rng: np.exp(-((D / 200) ** 2)),
    "flat kernel": lambda D, rng: 1 - D / 5000,
    "inverse": lambda D, rng: 1 / (1 + D),
    "near only": lambda D, rng: (D < 200) * (400 - D),
    "noise": lambda D, rng: rng.random(D.shape),
    "counts": lambda D, rng: rng.poisson(20, D.shape) * (D < 300),
    "ones and twos": lambda D, rng: rng.integers(1, 3, D.shape),
    "cliques": lambda D, rng: np.kron(np.diag(rng.lognormal(size=12)), np.ones((10, 10))),
    "smooth": lambda D, rng: (D < 150) * np.exp((D[0] + D[0][:, None]) / 600),
    "gravity": lambda D, rng: np.outer(*2 * [rng.uniform(1, 3, N)]),
}


@pytest.mark.parametrize("kind", SIMILARITIES)
def test_similarities_pass_unasked(spots, rng, kind):
    points, table = spots
    weights = np.triu(SIMILARITIES[kind](cdist(points, points), rng), 1)
    assert_same(read_study(table, weights + weights.T).weights, weights + weights.T)


def test_all_pairs_with_an_unknown_weight(spots, refusal):
    points, table = spots
    pairs = pd.DataFrame(
        cdist(points, points), table.index.rename("from"), table.index.rename("to")
    )
    pairs.stack().rename("km").to_csv("edges.csv")
    assert "every pair is listed" in refusal()
    assert "look like distances" in refusal("--network edges.csv:from,to,km")


@pytest.mark.parametrize("options", ["--keep-common", "--keep-common --missing drop-rows"])
def test_neighbours_are_found_among_the_rows_that_stay(spots, load, options):
    points, table = spots
    points.to_csv("xy.csv")
    table.assign(a=table.a.mask(table.a > 1))[:50].to_csv("table.csv")
    study = load(f"--coordinates xy.csv {options}")
    assert study.linked.n_rows == (np.sum(table.a[:50] <= 1) if "drop" in options else 50)
    assert_same(study.network, nearest_neighbor_network(points.loc[study.linked.ids]))


@pytest.mark.parametrize("holder", ["table", "points"])
@pytest.mark.parametrize(
    "name", ["library_id", "sample", "batch", "ImageNumber", "region", "glass"]
)
def test_sections_that_share_coordinates(spots, load, refusal, name, holder):
    frames = dict(zip(("points", "table"), spots, strict=True))
    if name == "glass":  # only coinciding points give away a column of another name
        frames["points"][:] = np.tile(frames["points"][:40], (3, 1))
    expected = sparse.block_diag(list(map(nearest_neighbor_network, np.split(spots[0].values, 3))))
    frames[holder][name] = np.repeat(["one", "two", "three"], 40)
    frames["table"].to_csv("table.csv")
    frames["points"][::-1].to_csv("xy.csv")
    options = "--coordinates xy.csv"
    if name != "library_id":
        assert f"--sections {name}" in refusal(options)
        assert load(f"{options} --sections none").network[:40, 40:].nnz
        options += f" --sections {name}"
    study = load(options)
    assert_same(study.network, expected)
    assert study.linked.labels == list("abc")


@pytest.mark.parametrize("header", [True, False, [f"V{j}" for j in range(2, 7)]])
def test_visium_positions(spots, load, header):
    pixels = spots[0].round().astype(int)
    names = ["in_tissue", "array_row", "array_col", "pxl_row_in_fullres", "pxl_col_in_fullres"]
    cells = np.c_[np.ones(N, int), pixels // [173, 100], pixels]
    pd.DataFrame(cells, pixels.index.rename("barcode"), names)[::-1].to_csv("xy.csv", header=header)
    assert_same(load("--coordinates xy.csv").network, nearest_neighbor_network(pixels))


@pytest.mark.parametrize("header", [True, False])
def test_spots_off_the_tissue_need_no_row(spots, load, refusal, header):
    points, table = spots
    listed = pd.DataFrame({"in_tissue": 1 * (np.arange(N) < 50), "row": 2, "col": 3}, points.index)
    listed.join(points).to_csv("xy.csv", header=header)
    table[:50].to_csv("table.csv")
    assert_same(load("--coordinates xy.csv").network, nearest_neighbor_network(points[:50]))
    table[:49].to_csv("table.csv")
    assert "--keep-common" in refusal("--coordinates xy.csv")


@pytest.mark.parametrize("names", [["x", "y"], ["X", "Y"], ["east", "y"]])
@pytest.mark.parametrize("step", [1, 3])
def test_row_numbers_of_r_are_no_coordinate(spots, load, refusal, names, step):
    points = spots[0].set_axis(names, axis=1).reset_index()
    points.insert(0, "X.1" if "X" in names else "X", 1 + step * np.arange(N))
    points.to_csv("xy.csv", index=False)
    if names[0] == "east" and step > 1:
        assert "are the coordinates?" in refusal("--coordinates xy.csv")
    else:
        np.testing.assert_allclose(load("--coordinates xy.csv").coordinates, spots[0])


def test_row_numbers_of_the_points_are_not_the_tables_ids(spots, rng, load, refusal):
    points, table = spots
    points.set_axis(range(1, N + 1)).to_csv("xy.csv")
    table.reset_index(drop=True).to_csv("table.csv")
    np.testing.assert_allclose(load("--coordinates xy.csv").coordinates, points)
    table.set_axis(pd.Index(rng.permutation(N) + 1, name="id")).to_csv("table.csv")
    assert "--by-position" in refusal("--coordinates xy.csv")


def test_own_coordinates_are_no_covariates_and_a_nuisance_may_name_sections(spots, load):
    points, table = spots
    table.join(points).to_csv("table.csv")
    pd.Series(np.arange(N) // 60, table.index, name="slide")[::-1].to_csv("z.csv")
    study = load("--coordinates table.csv --nuisance z.csv")
    assert study.linked.labels == list("abc")
    assert study.network[:60, 60:].nnz == 0


def test_named_ids_off_by_one(study, load, refusal):
    study.table.rename(index=lambda name: f"n{int(name[1:]) + 1}").to_csv("table.csv")
    assert "off by one" in refusal("--keep-common")
    assert_same(load("--id-base 0").network, study.A)


def test_repeated_entries_of_a_matrix_add_up_everywhere(study, load):
    ties = study.A.tocoo()
    ends = tuple(np.r_[end, end[:1].repeat(255)] for end in ties.coords)
    narrow = sparse.coo_array((np.ones(len(ends[0]), np.uint8), ends), ties.shape)
    sparse.save_npz("a.npz", narrow)
    assert load("--network a.npz").network.max() == 256
    assert_same(read_study(study.X, narrow).adjacency(), load("--network a.npz").network)
    assert read_study(narrow, study.A).linked.values.max() == 256


@pytest.mark.parametrize("label", [str, lambda name: int(name[1:])])
def test_gml_means_the_same_to_igraph_and_networkx(study, label):
    nx.write_gml(nx.from_pandas_edgelist(study.edges.map(label)), "g.gml")
    table = study.table.rename(index=label)
    for graph in (nx.read_gml("g.gml"), igraph.Graph.Read_GML("g.gml")):
        assert_same(read_study(table, graph).weights, study.A)


def test_spatial_weights(study, refusal):
    Path("w.gal").write_text("0 2 map id\nn0 1\nn1\nn1 1\nn0\n")
    assert "to_adjlist" in refusal("--network w.gal")
    listed = study.edges.set_axis(["focal", "neighbor"], axis=1).assign(weight=1.0)
    assert_same(read_study(study.table, listed).adjacency(), study.A)
    fields = {"sparse": study.A[::-1, ::-1], "id_order": list(study.table.index[::-1])}
    weights = type("W", (), {"__module__": "libpysal.weights", **fields})()
    assert_same(read_study(study.table, weights).weights, study.A)


def test_any_column_of_the_points_may_label_sections(spots, load, refusal):
    spots[0].assign(glass=np.arange(N) // 60).to_csv("xy.csv")
    assert "--sections glass" in refusal("--coordinates xy.csv")
    spots[0].assign(kind=np.arange(N) % 2).to_csv("xy.csv")
    assert_same(load("--coordinates xy.csv").network, nearest_neighbor_network(spots[0]))


@pytest.mark.parametrize("sections", [None, "slide,fov"])
def test_fields_within_slides(spots, sections):
    points, table = spots
    table = table.assign(slide=np.arange(N) // 60, fov=np.arange(N) // 30 % 2)
    study = read_study(table, coordinates=points, sections=sections)
    assert_same(study.weights, nearest_neighbor_network(points, sections=np.arange(N) // 30))
    assert study.linked.labels == list("abc")
    with pytest.raises(InputError, match="sections='fov,slide_number'"):
        read_study(table.rename(columns={"slide": "slide_number"}), coordinates=points)


@pytest.mark.parametrize(
    ("node", "row", "fault"),
    [
        ("S{:03d}".format, "S{}".format, "leading zeros"),
        (lambda k: "1e+05" if k == 9 else f"{k + 1}0000", lambda k: f"{k + 1}0000", "scientific"),
        ("A{}-1".format, "A{}.1".format, "punctuation"),
    ],
)
def test_ids_spelled_otherwise(study, refusal, node, row, fault):
    pd.DataFrame(study.pairs, columns=["from", "to"]).map(node).to_csv("edges.csv", index=False)
    study.table.set_axis(pd.Index(map(row, range(60)), name="id")).to_csv("table.csv")
    assert fault in refusal("--keep-common")


def test_padded_ids_off_by_one(study, load):
    np.savetxt("edges.csv", study.pairs, fmt="S%03d")
    study.table.set_axis([f"S{k + 1:03d}" for k in range(60)]).to_csv("table.csv")
    assert_same(load("--id-base 0").network, study.A)


def test_row_numbers_of_pandas_do_not_settle_the_id_base(study, load, refusal):
    np.savetxt("edges.csv", study.pairs[study.pairs.max(axis=1) < 59] + 1, fmt="%d")
    study.table.reset_index(drop=True).to_csv("table.csv")
    assert "--id-base" in refusal()
    assert_same(load("--id-base 1").network[:59, :59], study.A[:59, :59])
    assert_same(load("--id-base 0").network[1:, 1:], study.A[:59, :59])


def test_nameless_vertices_beside_shuffled_numbers(study):
    graph = igraph.Graph(study.pairs.tolist())
    table = study.table.set_axis(pd.RangeIndex(60, name="id"))[::-1].reset_index()
    with pytest.raises(InputError, match="id_base=0"):
        read_study(table, graph)
    assert_same(read_study(table, graph, id_base=0).weights, study.A[::-1, ::-1])
    assert_same(read_study(table, graph, by_position=True).weights, study.A)


def test_two_modes_under_unknown_names(study, refusal):
    pairs = [(i, j) for i in range(60) for j in range(45) if (i + j) % 4 == 0]
    pd.DataFrame(pairs, columns=["bee", "flower"]).to_csv("edges.csv", index=False)
    study.table.set_axis(pd.RangeIndex(60, name="id")).to_csv("table.csv")
    assert "two kinds of thing" in refusal()


@pytest.mark.parametrize("name", ["X", "index"])
def test_row_numbers_with_gaps_are_no_end_of_an_edge(study, load, name):
    edges = pd.DataFrame(study.pairs, 2 * np.arange(len(study.pairs)), ["V1", "V2"])
    edges.to_csv("edges.csv", index_label=name)
    study.table.set_axis(pd.RangeIndex(60, name="id")).to_csv("table.csv")
    assert_same(load("--keep-common").network, study.A)


@pytest.mark.parametrize("kind", ["frame", "networkx", "igraph"])
def test_attribute_named_distance(spots, kind):
    points, table = spots
    i, j = np.triu_indices(N, 1)
    ends = {"source": table.index[i], "target": table.index[j]}
    network = pd.DataFrame(ends).assign(distance=cdist(points, points)[i, j])
    network = network if kind == "frame" else nx.from_pandas_edgelist(network, edge_attr=True)
    network = igraph.Graph.from_networkx(network) if kind == "igraph" else network
    with pytest.raises(InputError, match="weights='distances'"):
        read_study(table, network)
    found = read_study(table, network, weights="distances")
    assert_same(found.weights, nearest_neighbor_network(points))
    with pytest.raises(InputError, match="have no weight"):
        read_study(table, pd.DataFrame(ends)[:500], weights="distances")


def test_side_file_with_other_ids_is_not_joined_by_position(study, refusal):
    pd.DataFrame({"z": study.X[:, 1], "who": "P" + study.table.index}).to_csv("z.csv", index=False)
    assert "has no row for 60 ids" in refusal("--nuisance z.csv:z")
    pd.DataFrame({"who": range(500, 560), "z": study.X[:, 1]}).to_csv("z.csv", index=False)
    assert "'who' may be the ids" in refusal("--nuisance z.csv:z")


def test_side_file_with_numbered_ids_in_a_later_column(study, load):
    np.savetxt("edges.csv", study.pairs + 500, fmt="%d")
    study.table.set_axis(pd.RangeIndex(500, 560, name="id")).to_csv("table.csv")
    pd.DataFrame({"z": study.X[:, 1], "eid": range(500, 560)})[::-1].to_csv("z.csv", index=False)
    np.testing.assert_array_equal(load("--nuisance z.csv:z").nuisance.numbers, study.X[:, 1:2])


def test_first_column_taken_for_ids_is_listed(study, ngcs):
    sparse.save_npz("a.npz", study.A)
    study.table.set_axis(pd.RangeIndex(1, 61, name="day")).to_csv("table.csv")
    assert ngcs("--network a.npz").rows["day"]["note"] == "ids"
