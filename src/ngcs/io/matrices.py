"""Read NumPy, SciPy, Matrix Market, 10x and AnnData files. Nothing is unpickled."""

import warnings
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ngcs._compute.memory import require_memory
from ngcs.inputs.errors import InputError
from ngcs.inputs.frame import Frame, find_columns
from ngcs.io.source import Source, import_extra, reading, require_room_to_unzip

MATRICES = ("npy", "npz", "mtx")


def read_matrix(source: Source) -> Any:
    """A numeric matrix: memory-mapped for npy, sparse if the file is."""
    with reading(source):
        matrix = {"npy": _read_npy, "npz": _read_npz, "mtx": _read_mtx}[source.kind](source)
        if matrix.dtype.kind not in "biuf":
            raise InputError(f"{source.name}: holds {matrix.dtype} values, not real numbers.")
        if 0 in matrix.shape:
            raise InputError(f"{source.name}: the matrix is empty.")
        require_memory(16 * sum(matrix.shape), "it")
    return matrix[:, None] if matrix.ndim == 1 else matrix


def _read_npy(source: Source) -> np.ndarray:
    return np.lib.format.open_memmap(source.path, mode="r")


def _read_npz(source: Source) -> Any:
    require_room_to_unzip(source, 2)
    with np.load(source.path, allow_pickle=False) as archive:
        if len(archive.files) == 1:
            return archive[archive.files[0]]
    matrix = sparse.load_npz(source.path)
    if hasattr(matrix, "check_format"):
        matrix.check_format()  # compiled code trusts the indices
    return matrix


def _read_mtx(source: Source) -> Any:
    from scipy.io import mminfo, mmread

    require_memory(40 * mminfo(source.path)[2], "it")
    return mmread(source.path, spmatrix=False)


def beside_10x(path: Path) -> dict[str, Path]:
    """The lists of barcodes and of features that lie beside Cell Ranger's matrix."""
    prefix, is_matrix, _ = path.name.partition("matrix.mtx")
    stems = ("barcodes", "features", "genes") if is_matrix else ()
    paths = [(s, path.with_name(f"{prefix}{s}.tsv{end}")) for s in stems for end in ("", ".gz")]
    return {stem.replace("genes", "features"): path for stem, path in paths if path.is_file()}


def read_10x(source: Source) -> Frame | None:
    """Genes by cells, as a row per cell, if the barcodes lie beside it."""
    lists = {}
    for kind, path in beside_10x(source.path).items():
        with reading(Source(path)), Source(path).open() as file:
            lists[kind] = [line.strip().split("\t") for line in file if line.strip()]
    if "barcodes" not in lists:
        return None
    barcodes, genes, matrix = lists["barcodes"], lists.get("features"), read_matrix(source).T
    shape = len(barcodes), matrix.shape[1] if genes is None else len(genes)
    if matrix.shape != shape and matrix.shape[::-1] != shape:
        raise InputError(
            f"{source.name} has {matrix.shape[1]:,} rows and {matrix.shape[0]:,} columns, but the "
            f"files beside it list {shape[1]:,} features and {shape[0]:,} barcodes."
        )
    symbols = Counter(gene[:2][-1] for gene in genes or ())
    names = [g[1] if g[1:] and symbols[g[1]] == 1 else "_".join(g[1::-1]) for g in genes or ()]
    frame = Frame.of_matrix(matrix if matrix.shape == shape else matrix.T, source.name, names)
    return replace(frame, ids=[row[0] for row in barcodes])


def read_anndata(source: Source, layer: str | None = None) -> Any:
    """An AnnData with X or one layer, but no others and no images, which may be far larger."""
    anndata = import_extra("anndata", "anndata", source)
    with reading(source):
        return _read_h5ad(anndata, source.path, source.path.stat().st_mtime_ns, layer)


@lru_cache(maxsize=1)  # one file often gives the covariates, the graph and the nuisance columns
def _read_h5ad(anndata: Any, path: Path, modified: int, layer: str | None) -> Any:
    import h5py

    with h5py.File(path, "r") as file:
        parts = {name: file[name] for name in ("X", "obs", "var", "obsp", "obsm") if name in file}
        layers = list(file.get("layers", []))
        if layer == "raw" and "raw/X" in file and layer not in layers:
            parts |= {"X": file["raw/X"], "var": file["raw/var"]}
        elif layer and (layer != "X" or layer in layers):
            [position] = find_columns([layer], layers, str(path), "layer")
            parts["X"] = file["layers"][layers[position]]
        require_memory(2 * sum(map(_stored_bytes, parts.values())), "it")
        read = anndata.io.read_elem
        # Of ``uns``, only the records of how each graph was made.
        groups = {n: g for n, g in file.get("uns", {}).items() if isinstance(g, h5py.Group)}
        uns = {
            n: read(g) for n, g in groups.items() if "connectivities_key" in g or n == "neighbors"
        }
        with warnings.catch_warnings(action="ignore"):  # of repeated names, which the join judges
            return anndata.AnnData(**{name: read(part) for name, part in parts.items()}, uns=uns)


def _stored_bytes(element: Any) -> int:
    is_array = hasattr(element, "nbytes")
    return element.nbytes if is_array else sum(map(_stored_bytes, element.values()))
