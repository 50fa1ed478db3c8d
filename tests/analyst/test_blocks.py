"""Regular text, which polars parses in blocks, against reading line by line."""

import gzip
from pathlib import Path

import numpy as np
import pytest

from ngcs.inputs.errors import InputError
from ngcs.io import text
from ngcs.io.header import Hints
from ngcs.io.source import Source, reading

ODD_CELLS = ["", " ", "NA", "NAB", "nan", "-inf", ".", "-", "?", "1e", "1e400", "+3", "-0", "007"]
ODD_CELLS += ["1.", ".5", "1.5.2", "12 ", " 12", '"12"', '""', '"a""b"', '"a,b;c"', '"a\nb"', "é"]
ODD_CELLS += ['5"', '"a"b', "true", "#N/A", "# note", "1,5", "−2", "9007199254740993", "1_0", "\t"]
ODD_CELLS += ["FALSE", "tRue", "NaN", "xxxxxxxxNA", "#tag", "5%", '" "', "a\tb", "#", "x^"]


def contents(name):
    try:
        with reading(source := Source(Path(name))):
            frame = text.read_text(source, Hints())
    except InputError as error:
        return str(error)
    columns = [frame.column(j) for j in range(len(frame.names))]
    return frame.names, frame.blank, [(c.words, repr(c.values.tolist())) for c in columns]


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_blocks_give_what_single_lines_do(separator, monkeypatch):
    monkeypatch.setattr(text, "SAMPLE_LINES", 20)
    monkeypatch.setattr(text, "BLOCK_BYTES", 200)
    rng, quickly, outcomes = np.random.default_rng(0), text._read_quickly, []
    odd_cells = [cell for cell in ODD_CELLS if separator != " " or "\n" not in cell]

    def recorded(*arguments):
        outcomes.append(quickly(*arguments))
        return outcomes[-1]

    for _ in range(60):
        rows = [[f"n{k}", str(k), f"{rng.normal():.3f}", repr(rng.normal())] for k in range(50)]
        order = rng.permutation(4)
        rows = [[row[j] for j in order] for row in [["id", "k", "a", "b"], *rows]]
        for _ in range(rng.integers(3)):
            rows[rng.integers(25, 50)][rng.integers(4)] = rng.choice(odd_cells)
        if rng.random() < 0.4:
            rows.insert(rng.integers(25, 52), [rng.choice(["", "NA", "1"])] * rng.integers(6))
        lines = rng.choice(["\n", "\r\n"]).join(map(separator.join, rows))
        lines = lines.replace(".", ",") if separator == ";" else lines
        name = rng.choice(["t.csv", "t.csv.gz"])
        Path(name).write_bytes((gzip.compress if "gz" in name else bytes)(lines.encode()))
        monkeypatch.setattr(text, "_read_quickly", recorded)
        found = contents(name)
        monkeypatch.setattr(text, "_read_quickly", lambda *_: None)
        assert found == contents(name), lines
    assert sum(cells is not None for cells in outcomes) > 10


def test_more_rows_than_the_first_lines_suggest():
    values = np.r_[np.random.default_rng(0).random((400, 2)), np.zeros((50_000, 2))]
    np.savetxt("t.csv", values, fmt="%.17g", delimiter=",", header="a,b", comments="")
    np.testing.assert_array_equal(text.read_text(Source(Path("t.csv")), Hints()).matrix, values)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("1,5;.;2,5", [1.5, np.nan, 2.5]),
        ("1.5,,NA,2.5", [1.5, np.nan, np.nan, 2.5]),
        ("1.5,TRUE,false\n", [1.5, 1, 0]),
        ("1.5 2.5 3.5 ", [1.5, 2.5, 3.5]),
        ('1.5,"a\nb",3.5', [1.5, np.nan, 3.5]),
    ],
)
def test_common_files_are_not_read_line_by_line(line, expected, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(text, "collect_rows", None)
    Path("t.csv").write_bytes(f"{line}\n".encode() * 500)
    frame = text.read_text(Source(Path("t.csv")), Hints(has_header=False))
    found = np.column_stack([frame.column(j).numbers()[0] for j in range(len(expected))])
    np.testing.assert_array_equal(found, np.tile(expected, (500, 1)))


@pytest.mark.parametrize("n", [30, 500])
def test_truth_values_keep_their_spelling(n):
    """In another table, they may be two of a column's categories."""
    Path("t.csv").write_text("a,b\n" + "0.5,TRUE\n1.5,FALSE\n" * n)
    assert text.read_text(Source(Path("t.csv")), Hints()).column(1).words == ["TRUE", "FALSE"]
