"""All that is written about one experiment but its figures."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from ngcs.io.writing import write_files
from ngcs.study.files import write_table
from ngcs.study.present import markup, summary, tables
from ngcs.study.present.leaderboard import standings
from ngcs.study.present.phrases import View


def write_experiment(view: View, shards: Iterable[str], paths: dict[str, str]) -> None:
    """Write the files `table`, `differences`, `standings`, `markdown` and `latex`."""
    replicates = summary.replicates(summary.read_shards(shards), view["grid"])
    table, gaps = summary.means(replicates), summary.differences(replicates)
    write_frame(paths["table"], table)
    write_frame(paths["differences"], gaps)
    write_frame(paths["standings"], standings(view, replicates))
    readable = tables.experiment_tables(view, summary.as_labels(table), summary.as_labels(gaps))
    page = view["title"], f"{view['caption']} {tables.explanation(table)}", readable
    write_files(
        {Path(paths["markdown"]): markup.markdown(*page), Path(paths["latex"]): markup.latex(*page)}
    )


def write_frame(path: str, frame: pl.DataFrame) -> None:
    write_table(path, frame.columns, frame.iter_rows(named=True))
