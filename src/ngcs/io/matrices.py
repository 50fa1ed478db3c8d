"""Read NumPy, SciPy, Matrix Market and AnnData files. Nothing is unpickled."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ngcs._compute.memory import require_memory
from ngcs.inputs.errors import InputError
from ngcs.inputs.frame import find_columns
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


def read_anndata(source: Source, layer: str | None = None) -> Any:
    """An AnnData with X or one layer, but no raw counts or images, which may be far larger."""
    anndata = import_extra("anndata", "anndata", source)
    with reading(source):
        return _read_h5ad(anndata, source.path, source.path.stat().st_mtime_ns, layer)


@lru_cache(maxsize=1)  # one file often gives the covariates, the graph and the nuisance columns
def _read_h5ad(anndata: Any, path: Path, modified: int, layer: str | None) -> Any:
    import h5py

    with h5py.File(path, "r") as file:
        parts = {name: file[name] for name in ("X", "obs", "var", "obsp", "obsm") if name in file}
        if layer:
            layers = list(file.get("layers", []))
            [position] = find_columns([layer], layers, str(path), "layer")
            parts["X"] = file["layers"][layers[position]]
        require_memory(2 * sum(map(_stored_bytes, parts.values())), "it")
        return anndata.AnnData(**{name: anndata.io.read_elem(part) for name, part in parts.items()})


def _stored_bytes(element: Any) -> int:
    return (
        element.nbytes if hasattr(element, "nbytes") else sum(map(_stored_bytes, element.values()))
    )
