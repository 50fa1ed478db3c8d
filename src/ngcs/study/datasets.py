"""The public data sets: what each holds, where it comes from, and how it is fetched.

Files are read from ``NGCS_DATA_DIR``, or downloaded at a pinned commit and checked.
"""

# ruff: noqa: E501 (checksums)

import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ngcs.study.dataset_readers import Dataset

HOST = "https://raw.githubusercontent.com"
_MUSAE = "benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input"
_MUSAE_CREDIT = "Rozemberczki, Allen and Sarkar (2021)"
# The share of a data set's nodes that form Study 1 when the rest are to be predicted.
LINKED_SHARE = 0.7


class Source(NamedTuple):
    """The facts about a data set that are known without reading it."""

    title: str
    credit: str
    # Nodes and columns.
    shape: tuple[int, int]
    # "labels" for classes, "response" for a number, or None.
    outcome: str | None
    # The repository, commit and folder on the host.
    origin: str
    # Path under `origin` -> SHA-256, in the order that the data set's reader takes them.
    files: dict[str, str]


DATASETS = {
    "sinanet": Source(
        "Weibo",
        "Jia et al. (2017)",
        (3490, 10),
        None,
        "smileyan448/Sinanet/9e3c469e6e41c862f0850cd52ffecc1c214e9ac6",
        {
            "edge.txt": "8eee9d249c28cf40314430441d2829f15d49137c9593e2caf1425f27b508c4c5",
            "content.txt": "c99dc6d0ebee1e23f6cf0096be6da6c6e6f050201f8c3dbd555415c1cc4bea68",
        },
    ),
    "cora": Source(
        "Cora",
        "Sen et al. (2008), packaged by Shchur et al. (2018)",
        (2708, 1433),
        "labels",
        "shchur/gnn-benchmark/1e72912a0810cdf27ae54fd589a3b43358a2b161/data/npz",
        {
            "cora.npz": "068e22d90c3849b4057dfb05851741428992af058efcd4e7ebb4186f3d581de2",
        },
    ),
    "flickr": Source(
        "Flickr",
        "packaged by Meng et al. (2019)",
        (7575, 12047),
        "labels",
        "mengzaiqiao/CAN/c833a8f046359d0b0222f772a69f5c0ea9f11b2e/data",
        {
            "Flickr.edge": "b351ab3275724a117f037d7db3adbd328b2723ee9a55e932ccfd31daa8def13e",
            "Flickr.node": "cec4c14932c78b05588bd27036485d0a4d60dec164297d3690c508e54c998bf3",
            "Flickr.label": "db014f764dce98ddf4e0c669d3db5c084d22d35e70453ccdbe5ff8f00976463e",
        },
    ),
    "facebook_pages": Source(
        "Facebook pages",
        _MUSAE_CREDIT,
        (22470, 4714),
        "labels",
        _MUSAE,
        {
            "edges/facebook_edges.csv": "7c50d8f02a75cc0829577814a1fc14535164daa38d79c3612340c9e9cdbd4022",
            "features/facebook.json": "ea870537646a93642a0008d38aa9bfeff02018070ba97b1f3f469d9622626436",
            "target/facebook_target.csv": "7bd96eafea3c2ca40f44bfa9e73642194696c21e38c7b29ed409c32ad14075cd",
        },
    ),
    "actor": Source(
        "Actor",
        "packaged by Pei et al. (2020)",
        (7600, 932),
        "labels",
        "graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/new_data/film",
        {
            "out1_graph_edges.txt": "997cdce67ea9c29257d3ffe796328391931901cf823830affa453178b60e2c3e",
            "out1_node_feature_label.txt": "1d5cdd094f8b91e770f6decfca85b35cf42f75d1efb51055fd6af16e11820ff8",
        },
    ),
    "chameleon": Source(
        "Chameleon",
        _MUSAE_CREDIT,
        (2277, 3132),
        "response",
        _MUSAE,
        {
            "edges/chameleon_edges.csv": "b90d671846530ea7c0f6f6d0e3be98eb512ecd8e9741811940fe4029d991b266",
            "features/chameleon.json": "a958c2158cb81bb05cc01f5605ffb3449a7b20b389c8f1e94a0da61dbed6bdbe",
            "target/chameleon_target.csv": "5816b4731cbd156738095550d1f6e37caf6f4dabe1d660c035156408ae6bae43",
        },
    ),
    "twitch_de": Source(
        "Twitch DE",
        _MUSAE_CREDIT,
        (9498, 3170),
        "response",
        _MUSAE,
        {
            "edges/DE_edges.csv": "54feaf3e3e70a485fe07f8611e4d2677841b97f77b8358204bcf4a48cc884d86",
            "features/DE.json": "7b39c42570f05cd46017c765df8d8a1bc03f19787c3eb0f9684f50a52476ae3a",
            "target/DE_target.csv": "2188f58a093bb9db363d3eaf7c3a52c2adc8ff6b23cbcb4f53875f87061c0321",
        },
    ),
    "olfactory_bulb": Source(
        "Olfactory bulb",
        "Ståhl et al. (2016), packaged by Miller et al. (2021)",
        (260, 15928),
        "labels",
        "JEFworks-Lab/MERINGUE/ca9e2ccabd95680d9ca0b323a8a507c038f2ea13/data",
        {
            "mOB.rda": "45fc51784fbdd38ce96aeb6928fe052d69f3c7d4bb4e9a41ca1245d04cbbb3cb",
        },
    ),
}


class DatasetUnavailable(OSError):
    """A data set is neither on disk nor downloadable; the message says how to supply it."""


def load_dataset(name: str) -> "Dataset":
    """Load one of `DATASETS`, downloading it if need be, or raise `DatasetUnavailable`."""
    from ngcs.study.dataset_readers import READERS

    download(name)
    return READERS[name](*dataset_files(name))


def dataset_files(name: str) -> list[Path]:
    """Where a data set's files are, or will be once it is downloaded.

    Raises `DatasetUnavailable` if ``NGCS_DATA_DIR`` is set and lacks one of them.
    """
    if name not in DATASETS:
        raise ValueError(f"Unknown data set {name!r}; choose from {', '.join(DATASETS)}.")
    own_folder = os.environ.get("NGCS_DATA_DIR")
    folder = Path(own_folder or _download_folder(), name)
    paths = [folder / Path(file).name for file in DATASETS[name].files]
    for path in paths:
        if own_folder and not path.is_file():
            raise unavailable(name, f"{path} does not exist")
    return paths


def download(name: str) -> None:
    """Fetch the files that are missing or damaged. With ``NGCS_DATA_DIR`` set, nothing is."""
    paths = dataset_files(name)
    if os.environ.get("NGCS_DATA_DIR"):
        return
    import pooch

    source = DATASETS[name]
    for path, (file, checksum) in zip(paths, source.files.items(), strict=True):
        try:
            pooch.retrieve(
                f"{HOST}/{source.origin}/{file}",
                f"sha256:{checksum}",
                fname=path.name,
                path=path.parent,
                downloader=pooch.HTTPDownloader(timeout=15),
            )
        except OSError as error:
            raise unavailable(name, f"the download failed ({type(error).__name__})") from error
        except ValueError as error:
            raise unavailable(name, f"the downloaded {path.name} has the wrong checksum") from error


def _download_folder() -> Path:
    import pooch

    return pooch.os_cache("ngcs")


def unavailable(name: str, cause: str) -> DatasetUnavailable:
    source = DATASETS[name]
    addresses = " and ".join(f"{HOST}/{source.origin}/{file}" for file in source.files)
    return DatasetUnavailable(
        f"The data set {name} is not available: {cause}. To supply it, put {addresses} in a "
        f"folder named {name}, and set NGCS_DATA_DIR to the folder above it."
    )
