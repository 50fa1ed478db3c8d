"""Real attributed networks, read from ``NGCS_DATA_DIR`` or downloaded at a pinned commit.

Credits: Sinanet, Jia et al. (2017); Cora, Sen et al. (2008), packaged by Shchur et al. (2018);
Chameleon and Facebook pages, Rozemberczki, Allen and Sarkar (2021); olfactory bulb, Ståhl et al.
(2016), packaged by Miller et al. (2021).
"""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

_HOST = "https://raw.githubusercontent.com"
_SINANET = "smileyan448/Sinanet/9e3c469e6e41c862f0850cd52ffecc1c214e9ac6"
_CORA = "shchur/gnn-benchmark/1e72912a0810cdf27ae54fd589a3b43358a2b161/data/npz"
_MUSAE = "benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input"
# Data set -> file -> (folder on the host, SHA-256). The olfactory bulb has no source in this form.
_FILES: dict[str, dict[str, tuple[str, str] | None]] = {
    "sinanet": {
        "edge.txt": (_SINANET, "8eee9d249c28cf40314430441d2829f15d49137c9593e2caf1425f27b508c4c5"),
        "content.txt": (
            _SINANET,
            "c99dc6d0ebee1e23f6cf0096be6da6c6e6f050201f8c3dbd555415c1cc4bea68",
        ),
    },
    "cora": {
        "cora.npz": (_CORA, "068e22d90c3849b4057dfb05851741428992af058efcd4e7ebb4186f3d581de2"),
    },
    "chameleon": {
        "chameleon_edges.csv": (
            f"{_MUSAE}/edges",
            "b90d671846530ea7c0f6f6d0e3be98eb512ecd8e9741811940fe4029d991b266",
        ),
        "chameleon.json": (
            f"{_MUSAE}/features",
            "a958c2158cb81bb05cc01f5605ffb3449a7b20b389c8f1e94a0da61dbed6bdbe",
        ),
    },
    "facebook_pages": {
        "facebook_edges.csv": (
            f"{_MUSAE}/edges",
            "7c50d8f02a75cc0829577814a1fc14535164daa38d79c3612340c9e9cdbd4022",
        ),
        "facebook.json": (
            f"{_MUSAE}/features",
            "ea870537646a93642a0008d38aa9bfeff02018070ba97b1f3f469d9622626436",
        ),
    },
    "olfactory_bulb": {"spots.csv": None, "counts.csv.gz": None},
}
DATASETS = tuple(_FILES)
_SPOT_NEIGHBOURS = 6


class DatasetUnavailable(OSError):
    """A data set is neither on disk nor downloadable; the message says how to supply it."""


@dataclass(frozen=True)
class Dataset:
    """A network as its source gives it (perhaps directed), with one row of covariates a node."""

    network: sparse.csr_array
    covariates: np.ndarray | sparse.csr_array
    labels: np.ndarray | None = None
    nuisance: np.ndarray | None = None


def dataset_files(name: str) -> list[Path]:
    """The files of a data set, downloaded and checked unless ``NGCS_DATA_DIR`` is set."""
    if name not in _FILES:
        raise ValueError(f"Unknown data set {name!r}; choose from {', '.join(DATASETS)}.")
    return [_locate(name, file, source) for file, source in _FILES[name].items()]


def load_dataset(name: str) -> Dataset:
    """Load one of `DATASETS`, or raise `DatasetUnavailable`."""
    paths = dataset_files(name)
    readers = {"sinanet": _read_sinanet, "cora": _read_cora, "olfactory_bulb": _read_bulb}
    return readers.get(name, _read_musae)(*paths)  # type: ignore[operator]


def _locate(name: str, file: str, source: tuple[str, str] | None) -> Path:
    def unavailable(cause: str) -> DatasetUnavailable:
        files = [
            f"{_HOST}/{origin[0]}/{other}" if origin else other
            for other, origin in _FILES[name].items()
        ]
        return DatasetUnavailable(
            f"The data set {name} is not available: {cause}. To supply it, put "
            f"{' and '.join(files)} in a folder named {name}, and set "
            "NGCS_DATA_DIR to the folder above it."
        )

    if folder := os.environ.get("NGCS_DATA_DIR"):
        path = Path(folder, name, file)
        if not path.is_file():
            raise unavailable(f"{path} does not exist")
        return path
    if source is None:
        raise unavailable("it has no download")
    import pooch

    try:
        return Path(
            pooch.retrieve(
                f"{_HOST}/{source[0]}/{file}",
                f"sha256:{source[1]}",
                fname=file,
                path=pooch.os_cache("ngcs") / name,
                downloader=pooch.HTTPDownloader(timeout=15),
            )
        )
    except OSError as error:
        raise unavailable(f"the download failed ({type(error).__name__})") from error
    except ValueError as error:
        raise unavailable(f"the downloaded {file} has the wrong checksum") from error


def _indicator(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    matrix = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)
    matrix.data[:] = 1  # a pair listed twice is still one entry
    return matrix


def _read_sinanet(edge_path: Path, content_path: Path) -> Dataset:
    topics = np.loadtxt(content_path)
    follower, followed = np.loadtxt(edge_path, dtype=np.int32).T - 1
    return Dataset(_indicator(follower, followed, (len(topics), len(topics))), topics)


def _read_cora(path: Path) -> Dataset:
    with np.load(path) as stored:
        network, words = (
            sparse.csr_array(
                tuple(stored[f"{prefix}_{part}"] for part in ("data", "indices", "indptr")),
                shape=tuple(stored[f"{prefix}_shape"]),
            )
            for prefix in ("adj", "attr")
        )
        return Dataset(network, words, labels=stored["labels"])


def _read_musae(edge_path: Path, feature_path: Path) -> Dataset:
    features = json.loads(feature_path.read_bytes())
    nodes, words = np.array([(int(node), word) for node in features for word in features[node]]).T
    n_nodes = len(features)
    source, target = np.loadtxt(edge_path, dtype=np.int32, delimiter=",", skiprows=1).T
    return Dataset(
        _indicator(source, target, (n_nodes, n_nodes)),
        _indicator(nodes, words, (n_nodes, words.max() + 1)),
    )


def _read_bulb(spot_path: Path, count_path: Path) -> Dataset:
    from scipy.spatial import KDTree

    spots, counts = (_rows_by_id(path) for path in (spot_path, count_path))
    positions, depth = np.split(spots, [2], axis=1)
    nearest = KDTree(positions).query(positions, _SPOT_NEIGHBOURS + 1)[1][:, 1:]
    origins = np.repeat(np.arange(len(spots)), _SPOT_NEIGHBOURS)
    return Dataset(
        _indicator(origins, nearest.ravel(), (len(spots), len(spots))),
        counts,
        nuisance=depth,
    )


def _rows_by_id(path: Path) -> np.ndarray:
    """The two files list the spots in different orders, under ids such as ``spot195``."""
    table = np.loadtxt(
        path, delimiter=",", skiprows=1, converters={0: lambda name: int(name.removeprefix("spot"))}
    )
    return table[np.argsort(table[:, 0]), 1:]
