import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from ngcs.networks.adjacency import as_adjacency
from ngcs.study import datasets
from ngcs.study.datasets import DATASETS, DatasetUnavailable, load_dataset

FILES = {"edge.txt": b"1\t2\n3\t2\n", "content.txt": b"0.5 0.5\n1 0\n0.25 0.75\n"}


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A tiny stand-in for Sinanet on a loopback server, and an empty download cache."""
    folder = tmp_path / "pinned"
    folder.mkdir()
    for name, content in FILES.items():
        (folder / name).write_bytes(content)
    checksums = {name: hashlib.sha256(text).hexdigest() for name, text in FILES.items()}
    source = DATASETS["sinanet"]._replace(origin="pinned", files=checksums)
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as http:
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(datasets, "HOST", f"http://127.0.0.1:{http.server_port}")
        monkeypatch.setitem(DATASETS, "sinanet", source)
        monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
        monkeypatch.delenv("NGCS_DATA_DIR", raising=False)
        yield folder
        http.shutdown()


def test_a_download_is_checked_and_cached(served):
    assert load_dataset("sinanet").network.toarray().tolist() == [[0, 1, 0], [0, 0, 0], [0, 1, 0]]
    (served / "content.txt").unlink()
    assert load_dataset("sinanet").covariates[2].tolist() == [0.25, 0.75]


def test_a_changed_file_is_refused(served):
    (served / "edge.txt").write_text("1\t3\n")
    with pytest.raises(DatasetUnavailable, match="wrong checksum"):
        load_dataset("sinanet")


def test_a_failed_download_says_how_to_supply_the_data(served):
    (served / "edge.txt").unlink()
    with pytest.raises(DatasetUnavailable, match=r"download failed.*NGCS_DATA_DIR"):
        load_dataset("sinanet")


def test_nothing_is_downloaded_when_a_folder_is_named(served, monkeypatch):
    monkeypatch.setenv("NGCS_DATA_DIR", str(served))
    with pytest.raises(DatasetUnavailable, match="does not exist"):
        load_dataset("sinanet")


def test_asking_where_the_files_go_downloads_nothing(served):
    paths = datasets.dataset_files("sinanet")
    assert not any(path.exists() for path in paths)
    datasets.download("sinanet")
    assert [path.read_bytes() for path in paths] == list(FILES.values())


@pytest.mark.parametrize(
    ("name", "n_edges", "n_classes"),
    [
        ("sinanet", 28_657, None),
        ("cora", 5278, 7),
        ("flickr", 239_738, 9),
        ("facebook_pages", 170_823, 4),
        ("actor", 26_659, 5),
        ("chameleon", 31_371, None),
        ("twitch_de", 153_138, None),
        ("olfactory_bulb", None, 5),
    ],
)
def test_real_data_have_their_published_sizes_and_checksums(real_data, name, n_edges, n_classes):
    data, source = real_data(name), DATASETS[name]
    assert data.covariates.shape == source.shape
    assert n_edges is None or as_adjacency(data.network).nnz == 2 * n_edges
    assert n_classes == (None if data.labels is None else data.labels.max() + 1)
    assert source.outcome is None or len(getattr(data, source.outcome)) == source.shape[0]
    checksums = [hashlib.sha256(p.read_bytes()).hexdigest() for p in datasets.dataset_files(name)]
    assert checksums == list(source.files.values())


def test_outcomes_listed_out_of_order_reach_their_own_nodes(real_data):
    assert real_data("twitch_de").response[5079] == np.log1p(162_078)
    actor = real_data("actor")
    assert actor.labels[4873] == 3
    assert actor.covariates[[4873]].indices.tolist() == [77, 92, 111, 521, 770]
    bulb = real_data("olfactory_bulb")
    first, second = bulb.network.nonzero()
    assert np.mean(bulb.labels[first] == bulb.labels[second]) > 0.4  # by chance, 0.21
    assert ((bulb.covariates > 0).mean(axis=0) >= 0.1).sum() == 10_597
