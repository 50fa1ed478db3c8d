"""Read delimited text, workbooks and Parquet as named columns."""

import csv
import gzip
import io
import json
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from ngcs._compute.memory import require_memory
from ngcs.inputs.errors import InputError, examples
from ngcs.inputs.frame import Frame, find_columns, parse_numbers
from ngcs.io import layout as detect
from ngcs.io.layout import COMMENT_MARKS, WHITESPACE, Hints, Layout, Row
from ngcs.io.source import Source, import_extra, reading, require_room_to_unzip

WORKBOOKS = ("xlsx", "xlsm", "xls", "ods")
SAMPLE_LINES, SAMPLE_CHARACTERS = 400, 200_000


def read_frame(source: Source, hints: Hints) -> Frame:
    """Read a file's columns. Those that may be ids stay text."""
    hints = replace(hints, picked=source.columns)
    with reading(source):
        if source.kind in ("parquet", "pq"):
            frame = _read_parquet(source)
        elif source.kind in WORKBOOKS:
            frame = _read_workbook(source, hints)
        else:
            frame = _read_text(source, hints)
    if not frame.columns or not len(frame.columns[0]):
        raise InputError(f"{source.name}: there are no rows of data.")
    return frame


def _read_parquet(source: Source) -> Frame:
    scan = pl.scan_parquet(source.path.resolve(), glob=False)
    n_cells = scan.select(pl.len()).collect().item() * len(scan.collect_schema())
    require_memory(16 * n_cells, "it")
    frame = scan.collect().rechunk()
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
    return Frame(index + frame.get_columns(), source.name)


def _read_workbook(source: Source, hints: Hints) -> Frame:
    calamine = import_extra("python_calamine", "excel", source)
    if source.kind != "xls":
        require_room_to_unzip(source, 6)
    book = calamine.CalamineWorkbook.from_path(source.path)
    names = book.sheet_names
    if source.part:
        names = [names[find_columns([source.part], names, source.name, "sheet")[0]]]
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
    rows = [row for row in rows if any(row.cells)]
    layout = detect.find_layout(rows[:SAMPLE_LINES], [], source.name, hints)
    return _as_frame(_collect_rows(rows, layout, source), layout, source)


def _spell(cell: Any) -> str:
    """A workbook stores the id 7 as the number 7.0."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()


def _read_text(source: Source, hints: Hints) -> Frame:
    with source.path.open("rb") as file:
        binary: Any = gzip.GzipFile(fileobj=file) if source.is_gzipped else file
        stream = io.TextIOWrapper(binary, encoding="utf-8-sig")
        head, is_whole = _first_lines(stream, hints)
        if any("\0" in line for line in head):
            raise InputError(f"{source.name}: holds NUL bytes, so it is not plain UTF-8 text.")
        separator = detect.find_separator(head)
        sample = list(_rows(head, separator, source, hints, strict=False))
        comments = [
            Row(k + 1, detect.split_line(line.lstrip("#% "), separator))
            for k, line in enumerate(head)
            if line.startswith(COMMENT_MARKS)
        ]
        layout = detect.find_layout(sample, comments, source.name, hints)
        if not is_whole:
            n_characters = source.path.stat().st_size
            if source.is_gzipped:
                n_characters *= _compression_ratio(head)
            n_cells = n_characters / sum(map(len, head)) * len(head) * layout.width
            require_memory(16 * n_cells + n_characters * source.is_gzipped, "it")
            if columns := _read_quickly(source, layout, separator, head[layout.first_line - 1]):
                return _as_frame(columns, layout, source)
            require_memory(100 * n_cells + 2 * n_characters, "its irregular text")
        rows = _rows(chain(head, stream), separator, source, hints, strict=True)
        return _as_frame(_collect_rows(rows, layout, source), layout, source)


def _first_lines(stream: Iterable[str], hints: Hints) -> tuple[list[str], bool]:
    """Enough lines to tell the layout, and whether they are the whole file."""
    lines: list[str] = []
    n_lines = n_characters = 0
    for line in stream:
        lines.append(line)
        is_marked = line.startswith(COMMENT_MARKS) and not hints.marked_ids
        n_lines += bool(line.strip()) and not (is_marked or detect.is_prose_comment(line))
        n_characters += len(line)
        if n_lines >= SAMPLE_LINES or (n_lines >= 12 and n_characters >= SAMPLE_CHARACTERS):
            return lines, False
    return lines, True


def _compression_ratio(lines: list[str]) -> int:
    text = "".join(lines).encode()
    return len(text) // len(gzip.compress(text, 1)) + 1


def _rows(
    lines: Iterable[str], separator: str, source: Source, hints: Hints, strict: bool
) -> Iterator[Row]:
    """The cells of each line that is neither empty nor a comment."""
    lines = ("\n" if detect.is_prose_comment(line.lstrip()) else line for line in lines)
    if hints.is_network:
        lines = map(detect.attributes_as_weight, lines)
    if separator == WHITESPACE:
        rows = (Row(k + 1, detect.split_line(line, separator)) for k, line in enumerate(lines))
    else:
        rows = _delimited_rows(lines, separator, source, strict)
    for row in rows:
        if any(row.cells) and (hints.marked_ids or not detect.is_comment(row.cells)):
            yield row


def _delimited_rows(lines: Iterable[str], separator: str, source: Source, strict: bool) -> Any:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield Row(line, [cell.strip() for cell in cells])
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{source.name}: line {line} has a stray quote ({error}).") from error


def _read_quickly(source: Source, layout: Layout, separator: str, line: str) -> list[pl.Series]:
    """Let polars parse a regular file; return nothing if it needs reading line by line."""
    # polars takes 1.234 for a decimal even among decimal commas, so those are parsed later.
    is_text = list(layout.is_text | layout.decimal_comma)
    if separator == WHITESPACE and line.endswith(" \n"):
        is_text.append(True)
    schema = {str(j): pl.String if text else pl.Float64 for j, text in enumerate(is_text)}
    try:
        frame = pl.read_csv(
            source.path.resolve(),
            has_header=False,
            separator=separator,
            skip_lines=layout.first_line - 1,
            schema=schema,
            null_values={name: "NA" for name, dtype in schema.items() if dtype == pl.Float64},
            glob=False,
        )
    except pl.exceptions.PolarsError:
        return []
    if frame.to_series(0).has_nulls():
        frame = frame.filter(~pl.all_horizontal(pl.all().is_null()))
    columns = [c.str.strip_chars() if c.dtype == pl.String else c for c in frame.get_columns()]
    columns, beyond = columns[: layout.width], columns[layout.width :]
    # A short line ends in nulls; between spaces, a null anywhere means that cells have shifted.
    gaps = columns if separator == WHITESPACE else columns[-1:]
    is_irregular = (
        frame.is_empty()
        or any(column.count() for column in beyond)
        or any(0 < c.null_count() < len(c) or (c.has_nulls() and gaps is columns) for c in gaps)
        or columns[0].str.contains(r"^([#%`]|$)").any()
        or any(c.str.contains(r'^["{]').any() for c in columns if c.dtype == pl.String)
    )
    return [] if is_irregular else columns


def _collect_rows(rows: Iterable[Row], layout: Layout, source: Source) -> list[pl.Series]:
    """Gather rows into columns, refusing any row of another width."""
    width = layout.width

    def cells_of(row: Row) -> list[str]:
        cells = detect.fit_width(row.cells, width)
        if len(cells) == width:
            return cells
        if detect.is_comment(cells):
            return []
        raise detect.wrong_width(row, width, source.name)

    stream = chain.from_iterable(cells_of(row) for row in rows if row.line >= layout.first_line)
    blocks = iter(lambda: list(islice(stream, 1_000_000)), [])
    cells = pl.concat([pl.Series(block, dtype=pl.String) for block in blocks], rechunk=True)
    numbers, words = (
        kind.to_numpy().reshape(-1, width) for kind in parse_numbers(cells, layout.decimal_comma)
    )
    is_text = layout.is_text | words.any(axis=0)
    return [
        cells.gather_every(width, j).replace("", None) if is_text[j] else pl.Series(numbers[:, j])
        for j in range(width)
    ]


def _names(layout: Layout) -> list[str]:
    """An unnamed first column keeps its empty name, which marks it as row labels."""
    header = layout.header or [""] * layout.width
    return [
        unicodedata.normalize("NFC", name) or ("" if layout.header and not j else f"column_{j + 1}")
        for j, name in enumerate(header)
    ]


def _as_frame(columns: list[pl.Series], layout: Layout, source: Source) -> Frame:
    """Name the columns, and drop unnamed empty ones that stray separators left at either end."""
    named = [column.alias(name) for column, name in zip(columns, _names(layout), strict=True)]
    for end in (-1, 0):
        header = list(layout.header or [""] * layout.width)
        while named and not header.pop(end) and _is_empty(named[end]):
            named.pop(end)
    return Frame(named, source.name, layout.header is not None, layout.decimal_comma)


def _is_empty(column: pl.Series) -> bool:
    return not column.count() or bool(column.dtype.is_float() and np.isnan(column.to_numpy()).all())
