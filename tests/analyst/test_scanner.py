"""The compiled reader of regular text against Python's floats, and against reading line by line."""

import gzip
from pathlib import Path

import numpy as np
import pytest

from ngcs.inputs.errors import InputError
from ngcs.io import text
from ngcs.io.header import Hints
from ngcs.io.scanner import scan
from ngcs.io.source import Source, reading

ODD_CELLS = ["", " ", "NA", "NAB", "nan", "-inf", ".", "-", "?", "1e", "1e400", "+3", "-0", "007"]
ODD_CELLS += ["1.", ".5", "1.5.2", "12 ", " 12", '"12"', '""', '"a""b"', '"a,b;c"', '"a\nb"', "é"]
ODD_CELLS += ['5"', '"a"b', "true", "#N/A", "# note", "1,5", "−2", "9007199254740993", "1_0", "\t"]
ODD_CELLS += ["FALSE", "tRue", "NaN", "xxxxxxxxNA", "#tag", "5%"]


@pytest.mark.parametrize("form", ["{!r}", "{:.18e}", "{:.15g}", "{:.6f}", "{:.20f}", "{:.0f}"])
def test_numbers_are_the_nearest_floats(form):
    rng = np.random.default_rng(0)
    values = rng.normal(size=20_000) * 10.0 ** rng.integers(-8, 20, 20_000)
    cells = [form.format(value) for value in values.tolist()]
    cells += [str(2**53 + k) for k in range(8)] + [f"{2**52 + k}.5" for k in range(8)]  # ties
    block = scan("\n".join(cells).encode(), ",", ".", np.array([False]))
    is_read = ~np.isin(np.arange(len(cells)), block.positions)
    assert is_read.mean() > 0.1
    assert block.numbers[is_read, 0].tolist() == [float(c) for c in np.array(cells)[is_read]]
    assert "".join(block.others) == "\0".join(np.array(cells)[~is_read])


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
    monkeypatch.setattr("ngcs.io.blocks._BLOCK_BYTES", 200)
    rng, quickly, outcomes = np.random.default_rng(0), text.read_blocks, []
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
        monkeypatch.setattr(text, "read_blocks", recorded)
        found = contents(name)
        monkeypatch.setattr(text, "read_blocks", lambda *_: None)
        assert found == contents(name), lines
    assert sum(cells is not None for cells in outcomes) > 30


def test_more_rows_than_the_first_lines_suggest():
    values = np.r_[np.random.default_rng(0).random((400, 2)), np.zeros((50_000, 2))]
    np.savetxt("t.csv", values, fmt="%.17g", delimiter=",", header="a,b", comments="")
    np.testing.assert_array_equal(text.read_text(Source(Path("t.csv")), Hints()).matrix, values)
