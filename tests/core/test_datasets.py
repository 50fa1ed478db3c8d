import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from ngcs.networks.adjacency import as_adjacency
from ngcs.study import datasets
from ngcs.study.datasets import DatasetUnavailable, load_dataset

FILES = {"edge.txt": b"1\t2\n3\t2\n", "content.txt": b"0.5 0.5\n1 0\n0.25 0.75\n"}


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A tiny stand-in for Sinanet on a loopback server, and an empty download cache."""
    folder = tmp_path / "pinned"
    folder.mkdir()
    for name, content in FILES.items():
        (folder / name).write_bytes(content)
    sources = {name: ("pinned", hashlib.sha256(text).hexdigest()) for name, text in FILES.items()}
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as http:
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(datasets, "_HOST", f"http://127.0.0.1:{http.server_port}")
        monkeypatch.setitem(datasets._FILES, "sinanet", sources)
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


@pytest.mark.parametrize(
    ("name", "shape", "n_edges"),
    [
        ("sinanet", (3490, 10), 28_657),
        ("cora", (2708, 1433), 5278),
        ("chameleon", (2277, 3132), 31_371),
        ("facebook_pages", (22_470, 4714), 170_823),
    ],
)
def test_real_data_have_their_published_sizes_and_checksums(real_data, name, shape, n_edges):
    data = real_data(name)
    assert data.covariates.shape == shape
    assert as_adjacency(data.network).nnz == 2 * n_edges
    for path in datasets.dataset_files(name):
        assert hashlib.sha256(path.read_bytes()).hexdigest() == datasets._FILES[name][path.name][1]
