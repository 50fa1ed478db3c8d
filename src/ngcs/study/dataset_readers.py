"""Reading each public data set from the files that `datasets` lists for it."""

import csv
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import sparse

from ngcs.networks.neighbours import nearest_neighbor_network


@dataclass(frozen=True)
class Dataset:
    """A network as its source gives it (perhaps directed), with one row of covariates a node.

    Attributes
    ----------
    labels : int array
        Classes, counted from 0.
    response : array
        A number to predict.
    nuisance : array
        A tissue's total count in each spot, as one column.
    coordinates : array
        A tissue's spots, from which its network is made.
    """

    network: sparse.csr_array
    covariates: np.ndarray | sparse.csr_array
    labels: np.ndarray | None = None
    response: np.ndarray | None = None
    nuisance: np.ndarray | None = None
    coordinates: np.ndarray | None = None


def _sinanet(edges: Path, content: Path) -> Dataset:
    topics = np.loadtxt(content)
    return Dataset(_network(np.loadtxt(edges, dtype=np.int32) - 1, len(topics)), topics)


def _cora(path: Path) -> Dataset:
    with np.load(path) as stored:
        network, words = (
            sparse.csr_array(
                tuple(stored[f"{prefix}_{part}"] for part in ("data", "indices", "indptr")),
                shape=tuple(stored[f"{prefix}_shape"]),
            )
            for prefix in ("adj", "attr")
        )
        return Dataset(network, words, _codes(stored["labels"]))


def _flickr(edges: Path, tags: Path, groups: Path) -> Dataset:
    labels = _codes(np.loadtxt(groups, dtype=np.int32))
    network = _network(np.loadtxt(edges, dtype=np.int32), len(labels))
    return Dataset(network, _indicator(np.loadtxt(tags, dtype=np.int32)), labels)


def _actor(edges: Path, nodes: Path) -> Dataset:
    rows = [line.split("\t") for line in nodes.read_text().splitlines()[1:]]
    rows.sort(key=lambda row: int(row[0]))
    return Dataset(
        _network(np.loadtxt(edges, dtype=np.int32, skiprows=1), len(rows)),
        _words({node: words.split(",") for node, words, _ in rows}),
        _codes([row[2] for row in rows]),
    )


def _facebook_pages(edges: Path, features: Path, target: Path) -> Dataset:
    return replace(_musae(edges, features), labels=_codes(_column(target, "id", "page_type")))


def _chameleon(edges: Path, features: Path, target: Path) -> Dataset:
    traffic = _column(target, "id", "target").astype(float)
    return replace(_musae(edges, features), response=np.log(traffic))


def _twitch(edges: Path, features: Path, target: Path) -> Dataset:
    views = _column(target, "new_id", "views").astype(float)
    return replace(_musae(edges, features), response=np.log1p(views))


def _olfactory_bulb(path: Path) -> Dataset:
    import rdata

    # The spots' names are an attribute of the factor, which the usual conversion drops.
    def layer_by_spot(codes: np.ndarray, attributes: Mapping) -> dict:
        return dict(zip(attributes.get("names", ()), codes, strict=False))

    converters = {**rdata.conversion.DEFAULT_CLASS_MAP, "factor": layer_by_spot}
    tissue = rdata.read_rda(path, constructor_dict=converters)["mOB"]
    spots = list(tissue["annot"])  # Two nearly empty spots have no layer, and stay out.
    counts = np.array(tissue["counts"].loc[:, spots].T, dtype=float, order="C")
    coordinates = tissue["pos"].loc[spots].to_numpy(float)
    return Dataset(
        nearest_neighbor_network(coordinates),
        counts,
        _codes(list(tissue["annot"].values())),
        nuisance=counts.sum(axis=1, keepdims=True),
        coordinates=coordinates,
    )


READERS: dict[str, Callable[..., Dataset]] = {
    "sinanet": _sinanet,
    "cora": _cora,
    "flickr": _flickr,
    "facebook_pages": _facebook_pages,
    "actor": _actor,
    "chameleon": _chameleon,
    "twitch_de": _twitch,
    "olfactory_bulb": _olfactory_bulb,
}


def _musae(edges: Path, features: Path) -> Dataset:
    words = _words(json.loads(features.read_bytes()))
    pairs = np.loadtxt(edges, dtype=np.int32, delimiter=",", skiprows=1)
    return Dataset(_network(pairs, words.shape[0]), words)


def _column(path: Path, node: str, name: str) -> np.ndarray:
    """A column of a CSV file, in the order of the nodes."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = sorted((int(row[node]), row[name]) for row in csv.DictReader(file))
    return np.array([value for _, value in rows])


def _codes(classes: np.ndarray | list) -> np.ndarray:
    return np.unique(classes, return_inverse=True)[1]


def _words(words_of: dict[str, list]) -> sparse.csr_array:
    nodes = np.repeat(np.array(list(words_of), np.int32), [len(x) for x in words_of.values()])
    words = np.array([word for own in words_of.values() for word in own], np.int32)
    return _indicator(np.column_stack([nodes, words]), (len(words_of), words.max() + 1))


def _network(pairs: np.ndarray, nodes: int) -> sparse.csr_array:
    return _indicator(pairs, (nodes, nodes))


def _indicator(pairs: np.ndarray, shape: tuple[int, int] | None = None) -> sparse.csr_array:
    matrix = sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), shape=shape)
    matrix.data[:] = 1  # A pair listed twice is still one entry.
    return matrix
