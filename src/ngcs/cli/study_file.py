"""One study's table: its covariates, and the columns that the options set aside."""

from argparse import Namespace
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from ngcs.cli.progress import step
from ngcs.inputs.errors import InputError, counted, examples
from ngcs.inputs.frame import Frame, find_columns, to_table
from ngcs.inputs.graph import require_unique
from ngcs.inputs.join import KEEP_COMMON, join_rows, match_names
from ngcs.inputs.labels import joining_ids
from ngcs.inputs.objects import as_frame
from ngcs.inputs.table import Table, as_ids
from ngcs.io import layout
from ngcs.io.layout import Hints
from ngcs.io.source import Source
from ngcs.io.tables import NO_ID_COLUMN, possible_ids, read_annotations, read_table, split_ids


def split_names(values: list[str], names: list[str]) -> list[str]:
    """Split A,B into names, unless it is itself a column's name."""
    return [name for value in values for name in ([value] if value in names else value.split(","))]


def _transpose(raw: Frame | Table) -> Table:
    if isinstance(raw, Frame):
        raw = to_table(raw.with_ids(0) if layout.find_id_column(raw) == 0 else raw)
    names = None if raw.ids is None else raw.ids.to_list()
    return Table(raw.values.T, raw.source, names, as_ids(raw.names) if raw.names else None)


class StudyFile:
    """Reads a table; ``prepare`` or ``prepare_like`` then makes its covariates, ``table``."""

    table: Table

    def __init__(self, name: str, options: Namespace) -> None:
        self.source, self.options = Source.parse(name), options
        with step(f"Reading {self.source.name}"):
            raw = read_table(self.source, Hints(options.header, options.id_column))
        self.raw = _transpose(raw) if options.transpose else raw
        self.is_named = self.raw.has_header if isinstance(self.raw, Frame) else bool(self.raw.names)
        self.n_repeated = 0  # rows dropped for a repeated id
        self.new_categories: list[str] = []  # those that Study 1 lacks
        self.used: list[int] = []  # the file's columns behind the covariates

    @property
    def names(self) -> list[str]:
        return self.raw.names if isinstance(self.raw, Frame) else self.raw.labels

    def possible_ids(self) -> pl.Series:
        return possible_ids(self.raw, self.options.id_column)

    def may_start_with_header(self) -> bool:
        is_open = self.options.header is None
        return is_open and isinstance(self.raw, Frame) and layout.may_start_with_header(self.raw)

    def prepare(self, node_ids: pl.Series | None) -> None:
        """Make Study 1's covariates."""
        options = self.options
        if isinstance(self.raw, Frame):
            self.raw = split_ids(self.raw, node_ids, options.id_column)
        names = self.names
        reasons: dict[int, str] = {}
        is_chosen = self.source.columns or options.id_column == NO_ID_COLUMN
        if isinstance(self.raw, Frame) and not is_chosen:
            reasons |= dict.fromkeys(layout.spare_id_columns(self.raw), "row labels")
        reasons |= dict.fromkeys(self._positions(options.exclude), "excluded")
        if self.source.kind != "h5ad":
            own = [name for name in options.nuisance if not Source.find(name)]
            reasons |= dict.fromkeys(self._positions(own), "nuisance")
        reasons |= dict.fromkeys(self._response_position(), "response")
        picked = find_columns(self.source.columns, names, self.source.name) or range(len(names))
        self.used = [j for j in picked if j not in reasons]
        if not self.used:
            raise InputError(f"{self.source.name}: no column is left to test.")
        table = self._convert(self.used, options.text, self._categorical(names))
        skipped = self.raw.skipped + [(names[j], why) for j, why in reasons.items()]
        dropped = {name for name, _ in table.skipped}
        self.used = [j for j in self.used if names[j] not in dropped]
        self.table = replace(table, skipped=skipped + table.skipped)
        if isinstance(self.raw, Frame):
            layout.refuse_totals_row(table, node_ids)
        if table.ids is not None and options.keep_common:
            self.table = self.table.take_rows(self._unrepeated_rows())
            self.n_repeated = table.n_rows - self.table.n_rows
        elif table.ids is not None:
            require_unique(table.ids, table.source, KEEP_COMMON)

    def prepare_like(self, first: "StudyFile") -> None:
        """Make the same covariates as Study 1's: by name, or by position if either has none."""
        if first.is_named and layout.is_numbering(first.names) and self.may_start_with_header():
            self.raw, self.is_named = read_table(self.source, Hints(has_header=True)), True
        by_name = self.is_named and first.is_named
        wanted = first._names_at(first.used)
        if isinstance(self.raw, Frame):
            self.raw = self._split_ids_like(self.raw, first, by_name)
        if by_name:
            self.used = list(match_names(wanted, first.source.name, self.names, self.source.name))
        else:
            self.used = self._same_positions(first)
        encoded = set(wanted) - set(first.table.labels)
        table = self._convert(self.used, "error", encoded, wanted)
        self.table = self._same_categories(table, first.table.labels) if encoded else table
        if isinstance(self.raw, Frame):
            layout.refuse_totals_row(self.table, None)

    def _same_categories(self, table: Table, labels: list[str]) -> Table:
        """Study 1's indicators, whatever the letter case. A category that it lacks sets none."""
        position = {label.casefold(): j for j, label in enumerate(labels)}
        position |= {label: j for j, label in enumerate(labels)}
        values = np.zeros((table.n_rows, len(labels)))
        n_rows_by_column: Counter[str] = Counter()
        for label, column in zip(table.labels, table.values.T, strict=True):
            if (j := position.get(label, position.get(label.casefold()))) is None:
                self.new_categories.append(label)
                n_rows_by_column[label.partition("=")[0]] += int(np.nansum(column))
            else:
                values[:, j] += column
        if 2 * max(n_rows_by_column.values(), default=0) > table.n_rows:
            raise InputError(
                f"{table.source}: most rows have a category that Study 1 lacks: "
                f"{examples(self.new_categories)}. Spell them alike, or --exclude that column."
            )
        return replace(table, values=values, names=labels)

    def _split_ids_like(self, frame: Frame, first: "StudyFile", by_name: bool) -> Frame:
        """No network can confirm the ids here, so a covariate must not be taken for them."""
        if by_name and first.raw.ids is not None and first.raw.ids.name in frame.names:
            return split_ids(frame, None, first.raw.ids.name)
        position = layout.find_id_column(frame)
        if by_name:
            is_data = position is not None and frame.names[position] in first.names
        else:
            is_data = len(frame.columns) - len(self._response_position()) == len(first.used)
        is_data = is_data or position in self._response_position()
        return split_ids(frame, None, NO_ID_COLUMN if is_data else None)

    def _same_positions(self, first: "StudyFile") -> list[int]:
        positions = [j for j in range(len(self.names)) if j not in self._response_position()]
        if len(positions) == len(first.used):
            return positions
        if len(self.names) == len(first.names):
            return first.used
        raise InputError(
            f"{self.source.name} has {counted(len(positions), 'column')} but {first.source.name} "
            f"has {len(first.used):,}, and they share no header to join by."
        )

    def _convert(
        self, positions: list[int], text: str, categorical: set[str], names: list[str] | None = None
    ) -> Table:
        names = names or self._names_at(positions)
        if isinstance(self.raw, Table) and categorical.isdisjoint(names):
            return replace(self.raw.take_columns(np.array(positions)), names=names)
        return to_table(self._columns(positions, names), text, categorical)

    def _names_at(self, positions: list[int]) -> list[str]:
        names = self.names
        return [names[j] for j in positions]

    def _columns(self, positions: list[int], names: list[str]) -> Frame:
        if isinstance(self.raw, Table):
            frame = as_frame(self.raw.take_columns(np.array(positions)).values, self.raw.source)
        else:
            frame = self.raw.take(positions)
        columns = list(map(pl.Series.alias, frame.columns, names))
        return replace(frame, columns=columns, has_header=True, ids=self.raw.ids)

    def _positions(self, values: list[str]) -> list[int]:
        names = self.names
        return find_columns(split_names(values, names), names, self.source.name)

    def _categorical(self, names: list[str]) -> set[str]:
        wanted = {name.casefold() for name in split_names(self.options.categorical, names)}
        return {name for name in names if name.casefold() in wanted}

    def _response_position(self) -> list[int]:
        response = self.options.response
        if response is None:
            return []
        other = Source.find(response)
        if other is not None:
            is_here = other.path.samefile(self.source.path) and other.part == self.source.part
            response = other.columns[0] if is_here and other.columns else ""
        is_here = bool(response) and response.casefold() in map(str.casefold, self.names)
        return self._positions([response]) if is_here else []

    def _unrepeated_rows(self) -> np.ndarray:
        ids = self.raw.ids
        return (
            np.arange(self.table.n_rows) if ids is None else ids.is_unique().arg_true().to_numpy()
        )

    def annotations(self, name: str, text: str) -> Table:
        """Numbers for each row, from this file's own columns or from another file."""
        source = Source.find(name)
        if source is None and self.source.kind == "h5ad":
            source = Source(self.source.path, columns=tuple(name.split(",")))
        if source is None:
            positions = self._positions([name])
            frame = self._columns(positions, self._names_at(positions))
        else:
            frame = read_annotations(source, self.table.ids, self.options.id_column)
            ids = joining_ids(frame.ids, frame.source, self.table.ids)
            frame = replace(frame, has_header=True, ids=ids)
        table = to_table(frame, text, self._categorical(frame.names), "It must be a number.")
        if not self.n_repeated:
            return join_rows(table, self.table)
        every_row = Table(np.empty((self.table.n_rows + self.n_repeated, 0)), self.source.name)
        if table.ids is None or source is None:
            return join_rows(table, every_row).take_rows(self._unrepeated_rows())
        return join_rows(table.take_rows(table.ids.is_unique().arg_true().to_numpy()), self.table)

    def response(self) -> np.ndarray:
        """The response of each row, NaN where it is unknown."""
        table = self.annotations(self.options.response, "error")
        if table.n_columns != 1:
            raise InputError(f"{table.source}: name one response, as in {table.source}:COLUMN.")
        values = as_frame(table.values, table.source).columns[0].cast(pl.Float64).to_numpy()
        if np.isinf(values).any() or np.isfinite(values).sum() < 3:
            raise InputError(
                f"{table.source}: the response {table.labels[0]!r} needs at least 3 values, "
                "and none may be infinite."
            )
        return values
