"""The model file: a ZIP archive of one JSON header and some arrays. See docs/model-file.md.

Users keep these files, so version 1's names and meanings are fixed here, whatever the classes in
`ngcs.transfer` come to call them. A change to either needs a new version, and a way to read this.
"""

import io
import json
import math
import os
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ngcs import __version__
from ngcs.inputs.columns import Columns
from ngcs.inputs.errors import InputError
from ngcs.transfer.embedding import Embedding
from ngcs.transfer.prediction import Model, Spread
from ngcs.transfer.scaling import Scaling

FORMAT, VERSION = "ngcs model", 1
_HEADER = "model.json"
# Each array's axes: (c)olumns after scaling, (f)eatures and (s)cores.
_AXES = {
    "fill": "c",
    "unit": "c",
    "in_bag": "c",
    "centre": "c",
    "scale": "c",
    "typical_total": "",
    "loadings": "cf",
    "total_loadings": "f",
    "feature_centre": "f",
    "column_coefficients": "cs",
    "feature_coefficients": "fs",
    "offset": "s",
}
_SPREAD_AXES = {
    "noise": "",
    "column_variances": "c",
    "feature_covariance": "ff",
    "feature_mean": "f",
}
# What zipfile, json and NumPy raise on bytes that are not what they expect.
_DAMAGE = (zipfile.BadZipFile, EOFError, LookupError, OSError, RuntimeError, TypeError, ValueError)


@dataclass(frozen=True)
class SavedModel:
    """A fitted model, with all that is needed to read new rows and to name its answers."""

    task: str  # "regress", "classify" or "cluster"
    model: Model
    columns: Columns
    classes: Sequence[Any] = ()  # a name or number for each score; none in a regression


def encode_model(saved: SavedModel) -> bytes:
    """The file's contents. The same model gives the same bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(_header(saved)))
        for name, values in _arrays(saved.model).items():
            member = io.BytesIO()
            np.save(member, _narrowed(values), allow_pickle=False)
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), member.getvalue())
    return content.getvalue()


def read_model(path: str | os.PathLike[str]) -> SavedModel:
    """Read a model file, or say why it cannot be used."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such model file.")
    foreign = InputError(f"{path}: not an ngcs model file.", command="Make one with --save.")
    with Path(path).open("rb") as file:
        if file.read(2) != b"PK":
            raise foreign
        try:
            with zipfile.ZipFile(file) as archive:
                header = (
                    json.loads(_member(archive, _HEADER)) if _HEADER in archive.namelist() else {}
                )
                if "format" not in header or header["format"] != FORMAT:
                    raise foreign
                if header["version"] > VERSION:
                    raise InputError(
                        f"{path}: this model file has version {header['version']}, and is newer "
                        f"than ngcs {__version__}, which reads version {VERSION}. Upgrade ngcs."
                    )
                return _version_1(header, archive, str(path))
        except InputError:
            raise
        except _DAMAGE as error:
            cause = "it is cut short" if "not a zip" in str(error) else repr(error)[:100]
            raise InputError(
                f"{path}: the model file is damaged ({cause}). Copy or save it again."
            ) from error


def _header(saved: SavedModel) -> dict[str, Any]:
    columns, embedding = saved.columns, saved.model.embedding
    return {
        "format": FORMAT,
        "version": VERSION,
        "written_by": __version__,
        "task": saved.task,
        "classes": list(saved.classes),
        "columns": columns.names,
        "levels": columns.levels or [None] * len(columns.names),
        "named": bool(columns.is_named),
        "id_column": columns.id_name,
        "used": columns.is_used,
        "layer": columns.layer,
        "sparse": bool(embedding.scaling.is_sparse),
        "views": list(embedding.names),
        "widths": embedding.widths.tolist(),
    }


def _arrays(model: Model) -> dict[str, Any]:
    embedding, scaling, spread = model.embedding, model.embedding.scaling, model.spread
    arrays = {
        "fill": scaling.fill,
        "unit": scaling.unit,
        "in_bag": scaling.in_bag,
        "centre": scaling.centre,
        "scale": scaling.scale,
        "typical_total": scaling.typical_total,
        "loadings": embedding.loadings[:-1],
        "total_loadings": embedding.loadings[-1],
        "feature_centre": embedding.centre,
        "column_coefficients": model.coefficients[: len(scaling.unit)],
        "feature_coefficients": model.coefficients[len(scaling.unit) :],
        "offset": model.offset,
    }
    if spread is None:
        return arrays
    return arrays | {
        "noise": spread.noise,
        "column_variances": spread.column_variances,
        "feature_covariance": spread.feature_covariance,
        "feature_mean": spread.feature_mean,
    }


def _narrowed(values: Any) -> np.ndarray:
    """In single precision if that loses nothing, as for the loadings, which are most of a file."""
    double = np.asarray(values, "<f8", order="C")
    with np.errstate(over="ignore"):
        single = double.astype("<f4")
    return single if np.array_equal(single, double) else double


def _version_1(header: dict[str, Any], archive: zipfile.ZipFile, source: str) -> SavedModel:
    _check_header(header)
    task, classes, levels = header["task"], header["classes"], header["levels"]
    n_levels = np.array([len(known or ()) for known in levels], int)
    sizes = {
        "c": len(levels) + int(n_levels.sum()),
        "f": sum(header["widths"]),
        "s": len(classes) or 1,
    }
    stored = {
        name: _read_array(archive, name, tuple(sizes[axis] for axis in axes))
        for name, axes in (_AXES | _SPREAD_AXES if task == "regress" else _AXES).items()
    }
    if (stored["unit"] <= 0).any():
        raise ValueError("a unit is not positive")
    scaling = Scaling(
        n_levels=n_levels,
        fill=stored["fill"],
        unit=stored["unit"],
        in_bag=stored["in_bag"] != 0,
        centre=stored["centre"],
        scale=stored["scale"],
        typical_total=float(stored["typical_total"]),
        is_sparse=header["sparse"],
    )
    only_for_fitting = np.zeros(sizes["c"])
    embedding = Embedding(
        scaling=scaling,
        relevance=only_for_fitting,
        variances=only_for_fitting,
        names=tuple(header["views"]),
        widths=np.array(header["widths"], int),
        loadings=np.vstack([stored["loadings"], stored["total_loadings"]]),
        centre=stored["feature_centre"],
    )
    spread = None
    if task == "regress":
        spread = Spread(
            noise=float(stored["noise"]),
            column_variances=stored["column_variances"],
            feature_covariance=stored["feature_covariance"],
            feature_mean=stored["feature_mean"],
        )
    coefficients = np.vstack([stored["column_coefficients"], stored["feature_coefficients"]])
    columns = Columns(
        source=source,
        names=header["columns"],
        is_named=header["named"],
        levels=levels,
        id_name=header["id_column"],
        is_used=header["used"],
        layer=header["layer"],
    )
    return SavedModel(
        task, Model(embedding, coefficients, stored["offset"], spread), columns, classes
    )


def _check_header(header: dict[str, Any]) -> None:
    def holds(values: Any, *kinds: type) -> bool:
        return isinstance(values, list) and any(all(type(v) is k for v in values) for k in kinds)

    names, levels, classes, widths = (header[k] for k in ("columns", "levels", "classes", "widths"))
    is_valid = {
        "version": header["version"] == 1,
        "task": header["task"] in ("regress", "classify", "cluster"),
        "classes": holds(classes, str, int, float, bool)
        and len(set(classes)) == len(classes)
        and bool(classes) != (header["task"] == "regress"),
        "columns": holds(names, str) and len(names) > 0,
        "levels": len(levels) == len(names) and all(k is None or holds(k, str) for k in levels),
        "named": isinstance(header["named"], bool),
        "id_column": isinstance(header["id_column"], str),
        "used": holds(header["used"], bool) and sum(header["used"]) in (0, len(names)),
        "layer": isinstance(header["layer"], str | None),
        "sparse": isinstance(header["sparse"], bool),
        "views": holds(header["views"], str) and len(set(header["views"])) == len(widths),
        "widths": holds(widths, int) and min(widths, default=0) >= 0,
    }
    if wrong := [key for key, valid in is_valid.items() if not valid]:
        raise ValueError(f"wrong {wrong[0]} in {_HEADER}")


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Checked against its CRC. Nothing is inflated, so it is never larger than the file."""
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise ValueError(f"{name} is compressed")
    return archive.read(name)


def _read_array(archive: zipfile.ZipFile, name: str, shape: tuple[int, ...]) -> np.ndarray:
    # np.load would allocate whatever the member claims to hold.
    member = io.BytesIO(content := _member(archive, f"{name}.npy"))
    np.lib.format.read_magic(member)
    claimed, is_by_column, dtype = np.lib.format.read_array_header_1_0(member)
    if claimed != shape or is_by_column or dtype.str not in ("<f4", "<f8"):
        raise ValueError(f"{name} has the wrong shape or type")
    values = np.frombuffer(content, dtype, math.prod(shape), member.tell())
    if not np.isfinite(values).all():
        raise ValueError(f"{name} is not finite")
    return values.astype(np.float64).reshape(shape)
