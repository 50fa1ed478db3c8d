"""Coordinates: which columns they are, and which points lie in one section."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from ngcs.inputs.errors import InputError, examples
from ngcs.inputs.frame import Frame, categories, to_table
from ngcs.inputs.graph import Graph
from ngcs.inputs.ids import SECTION_NAMES, data_columns, identify
from ngcs.inputs.options import Options

_AXES = [("x", "y", "z"), ("X", "Y", "Z"), ("pxl_col_in_fullres", "pxl_row_in_fullres")]
_AXES += [("x_centroid", "y_centroid"), ("center_x", "center_y"), ("x_global_px", "y_global_px")]
_AXES += [("centerx_global_px", "centery_global_px")]
_VISIUM = ["in_tissue", "array_row", "array_col", "pxl_row_in_fullres", "pxl_col_in_fullres"]
_SAMPLE_NAMES = re.compile(
    r"(?i)(sample|donor|patient|tissue|orig.ident)[_. ]?(id|name)?|.*(section|slide|slice|image).*"
)
# These may well be spread over one map, but are then seldom listed in one piece.
_BATCH_NAMES = re.compile(r"(?i)batch|region|core|replicate|bregma|run[_. ].*")


def named_axes(names: list[str]) -> list[int]:
    """Positions of x, y and perhaps z, in one letter case if possible."""
    for spelled in (names, [name.casefold() for name in names]):
        for axes in _AXES:
            if set(axes[:2]) <= set(spelled):
                return [spelled.index(axis) for axis in axes if axis in spelled]
    return []


def from_points(
    frame: Frame, known: set[str], options: Options, picked: Sequence[str] = ()
) -> Graph:
    """Points, which are linked only once it is known which of them stay."""
    names = ["" if _numbers_rows(frame, j) else name for j, name in enumerate(frame.names)]
    axes = frame.find(picked) or named_axes(names)
    frame = identify(frame, known, shared_id_name(frame, options.id_column), data=axes)
    if not axes:
        frame, axes = _unnamed_axes(frame)
    points = to_table(frame, axes).finite("Fill it in.")
    how = f"{options.n_neighbors} nearest neighbours by {examples(frame.names[j] for j in axes)}"
    points = points.toarray() if sparse.issparse(points) else points
    return Graph(None, frame.source, how, frame.ids, points.astype(float), frame, tuple(axes))


def _numbers_rows(frame: Frame, position: int) -> bool:
    """R's read.csv names its row numbers X. They rise, with gaps where rows were dropped."""
    if frame.names[position] != "X" or not frame.column(position).is_whole():
        return False
    return bool(np.all(np.diff(frame.column(position).numbers()[0]) > 0))


def shared_id_name(frame: Frame, name: str | None) -> str | None:
    """The name of the table's id columns, if this frame has them too."""
    return name if name and frame.has_header and {*name.split(",")} <= {*frame.names} else None


def _unnamed_axes(frame: Frame) -> tuple[Frame, list[int]]:
    """All columns, if there are at most two or they are numbered alike."""
    columns = data_columns(frame)
    names = [frame.names[j] for j in columns]
    is_series = len({name.rstrip("0123456789") for name in names}) == 1
    is_lone = [name.casefold() for name in names] == ["y"]
    if (len(columns) <= 2 and not is_lone) or frame.is_matrix:
        return frame, columns
    is_flag = [np.isin(frame.column(j).numbers()[0], (0, 1)).all() for j in columns]
    if is_series and len(columns) == len(_VISIUM) and is_flag[0]:  # its older list has no header
        return replace(frame, names=frame.names[: -len(_VISIUM)] + _VISIUM), columns[3:]
    if is_series and not any(is_flag) and not is_lone:
        return frame, columns
    raise InputError(
        f"{frame.source}: which of {examples(names, 8)} are the coordinates?",
        "Pass only those columns.",
        f"Name them, as in {frame.source}:X,Y",
    )


def section_codes(frame: Frame, position: int) -> np.ndarray:
    return np.nan_to_num(categories(frame, position, is_asked=True)[0], nan=-1).astype(int)


def joint_codes(columns: list[np.ndarray]) -> np.ndarray:
    return np.unique(columns, axis=1, return_inverse=True)[1].ravel()


def find_sections(
    points: np.ndarray, frames: list[tuple[Frame, np.ndarray]], source: str
) -> dict[str, np.ndarray]:
    """The codes of each column whose sections lie on top of one another.

    ``frames`` may hold them, each with the rows that go with the points.
    """
    from scipy.spatial import KDTree

    probes = np.arange(0, len(points), len(points) // 2000 + 1)
    distances, near = KDTree(points, balanced_tree=False).query(points[probes], 2)
    near = np.where(near[:, 0] == probes, near[:, 1], near[:, 0]) % len(points)
    is_stacked = np.mean(distances[:, 1] == 0) > 0.5
    found: dict[str, np.ndarray] = {}
    suspects: dict[str, np.ndarray] = {}
    separating = []
    for name, codes, is_suspect in _labels(frames, every=bool(is_stacked)):
        is_apart = codes[probes] != codes[near]
        if is_suspect and is_apart.mean() > 0.25:
            (found if SECTION_NAMES.fullmatch(name) else suspects)[name] = codes
        elif is_stacked and is_apart[distances[:, 1] == 0].all():
            separating.append(name)
    # A suspect is harmless if the sections that were found keep its labels apart anyway.
    n_found = joint_codes([*found.values()]).max() if found else 0
    doubts = [n for n, c in suspects.items() if joint_codes([*found.values(), c]).max() > n_found]
    if is_stacked and not (found or doubts):
        repeats = np.unique(points, axis=0, return_counts=True)[1]
        doubts = separating or (["COLUMN"] if np.median(repeats) == repeats.max() else [])
    if doubts:
        names = ",".join([*found, doubts[0]])
        raise InputError(
            f"{source}: the points seem to be of several sections that share coordinates.",
            f"Pass sections={names!r} to link points within each, or sections='none'.",
            f"Use --sections {names} to link points within each, or --sections none.",
        )
    return found


def _labels(
    frames: list[tuple[Frame, np.ndarray]], every: bool
) -> Iterator[tuple[str, np.ndarray, bool]]:
    """Columns with few values that may label sections, and whether their name or order says so."""
    for frame, rows in frames:
        axes = named_axes(frame.names[:50])
        is_map = bool(axes) and len(frame.names) < 10  # whose few columns are about the points
        for j, name in enumerate([] if frame.is_matrix else frame.names):
            is_named = bool(SECTION_NAMES.fullmatch(name) or _SAMPLE_NAMES.fullmatch(name))
            is_batch = bool(_BATCH_NAMES.fullmatch(name)) or (is_map and j not in axes)
            is_likely = every and (len(frame.names) < 50 or getattr(frame.columns[j], "words", []))
            if (is_named or is_batch or is_likely) and frame.column(
                j
            ).sample().share_distinct() < 0.5:
                codes = section_codes(frame, j)
                is_in_blocks = np.count_nonzero(np.diff(codes)) <= codes.max()
                if 0 < codes.max() < len(codes) / 5:
                    yield name, codes[rows], is_named or (is_batch and is_in_blocks)
