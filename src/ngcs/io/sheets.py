"""Read workbooks and Parquet files as frames."""

import json
from itertools import count
from typing import Any

import numpy as np
import polars as pl

from ngcs._compute.memory import require_memory
from ngcs.inputs.errors import InputError, examples
from ngcs.inputs.frame import Frame, find_columns
from ngcs.io.dialect import Row
from ngcs.io.header import Hints, find_layout
from ngcs.io.source import Source, import_extra, require_room_to_unzip
from ngcs.io.text import SAMPLE_LINES, as_column, as_frame, collect_rows

WORKBOOKS = ("xlsx", "xlsm", "xls", "ods")


def read_parquet(source: Source) -> Frame:
    scan = pl.scan_parquet(source.path.resolve(), glob=False)
    require_memory(16 * scan.select(pl.len()).collect().item() * len(scan.collect_schema()), "it")
    frame = scan.collect()
    # pandas stores its index last, or as a mere range. It goes first, as in pandas' CSV files.
    stored = json.loads(pl.read_parquet_metadata(source.path.resolve()).get("pandas", "{}"))
    index = []
    for level in stored.get("index_columns", []):
        if isinstance(level, str):
            index += [frame.drop_in_place(level)] if level in frame.columns else []
            continue
        labels = np.arange(level["start"], level["stop"], level["step"])
        is_default = level["name"] is None and (level["start"], level["step"]) == (0, 1)
        if len(labels) == frame.height and not is_default:
            index.append(pl.Series(str(level["name"] or ""), labels))
    cells = index + frame.get_columns()
    # The columns of floats go into one matrix at once, which is then never copied.
    floats = {str(j): series for j, series in enumerate(cells) if series.dtype == pl.Float64}
    matrix, places = pl.DataFrame(floats).to_numpy() if floats else None, count()
    columns = [next(places) if c.dtype == pl.Float64 else as_column(c) for c in cells]
    return Frame([series.name for series in cells], columns, source.name, matrix, is_file=True)


def read_workbook(source: Source, hints: Hints) -> Frame:
    calamine = import_extra("python_calamine", "excel", source)
    if source.kind != "xls":
        require_room_to_unzip(source, 6)
    book = calamine.CalamineWorkbook.from_path(source.path)
    names = book.sheet_names
    if source.part:
        names = [names[find_columns([source.part], names, source.name, "sheet")[0]]]
    else:
        visible = calamine.SheetVisibleEnum.Visible
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    sheets = [sheet for sheet in sheets if sheet.height]
    # A sheet of notes has one column.
    sheets = [sheet for sheet in sheets if sheet.width > 1] or sheets
    if len(sheets) > 1:
        raise InputError(
            f"{source.name} has several sheets: {examples((sheet.name for sheet in sheets), 8)}. "
            f"Name one, as in '{source.name}#{sheets[0].name}'."
        )
    cells = sheets[0].to_python(skip_empty_area=False) if sheets else []
    margin = sheets[0].start[1] if sheets else 0
    rows = [Row(k + 1, [_spell(cell) for cell in row[margin:]]) for k, row in enumerate(cells)]
    start = sheets[0].start[0] if sheets else 0
    layout = find_layout(rows[start : start + SAMPLE_LINES], [], source.name, hints)
    return as_frame(collect_rows(rows, layout, source), layout, source)


def _spell(cell: Any) -> str:
    """A workbook stores the id 7 as the number 7.0."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()
