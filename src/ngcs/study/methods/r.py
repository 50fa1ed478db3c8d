"""A function in an R script as a method, named as ``file.R:function``.

Each call starts R on `driver.R`. Arrays travel as files of raw doubles, so base R is enough.
"""

import re
import shutil
import signal
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ngcs.study.data import Data
from ngcs.study.sharing import charge

DRIVER = Path(__file__).with_name("driver.R")
_QUOTED = re.compile(r"""["']([^"'\n]{1,120})(?=["'])""")
_PACKAGE = re.compile(r"""(?:library|require|requireNamespace)\(["']?([\w.]+)|([\w.]+)::""")


class RError(RuntimeError):
    """What R said when it stopped."""


@cache
def describe(reference: str) -> dict[str, list[str]]:
    """The function's `arguments`, those `required`, and the `versions` of R and its packages."""
    scripts = [file for file in sources(reference) if file.suffix.lower() == ".r"]
    text = "\n".join(map(_text, scripts))
    packages = sorted({"".join(match) for match in _PACKAGE.findall(text)})
    with tempfile.TemporaryDirectory() as folder:
        _run(reference, "describe", folder, *packages)
        return {file.name: file.read_text().split() for file in Path(folder).iterdir()}


def sources(reference: str) -> list[Path]:
    """The script and each file that it names in quotes, such as one it sources, and so on."""
    files = [Path(reference.rpartition(":")[0])]
    for file in files:
        if file.suffix.lower() == ".r":
            for name in _QUOTED.findall(_text(file)):
                places = (Path(name), file.parent / name)
                files += [p for p in dict.fromkeys(places) if p.is_file() and p not in files]
    return files


def call_r(reference: str, settings: dict[str, Any], data: Data, seed: int) -> dict:
    """Hand `data` to the function, and read its list back as a Python method's dictionary."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        fields = {k: v for k, v in vars(data).items() if v is not None}
        calls = [
            f"{key} = " + ("data$X" if key != "X" and one is data.X else _store(folder, key, one))
            for key, one in fields.items()
        ]
        request = f"list(data = alist({', '.join(calls)}), settings = {_literal(settings)})"
        (folder / "request.R").write_text(request, encoding="utf-8")
        (folder / "answer").mkdir()
        _run(reference, "call", name, str(seed % 2**31))
        charge(float((folder / "seconds").read_text()))
        answer = {file.stem: _read(file) for file in (folder / "answer").iterdir()}
    if "support" in answer and answer["support"].dtype != bool:
        answer["support"] = _mask(answer["support"], data.X.shape[1])
    if "labels" in answer and not np.isnan(answer["labels"]).any():
        answer["labels"] = np.unique(answer["labels"], return_inverse=True)[1]
    if "prediction" in answer and data.z is not None and not _is_numeric(data.z):
        classes = dict(enumerate(np.unique(data.z), start=1))
        answer["prediction"] = np.array([classes[number] for number in answer["prediction"]])
    return answer


def _is_numeric(array: np.ndarray) -> bool:
    return array.dtype.kind in "biuf"


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace")


def _run(reference: str, *arguments: str) -> None:
    if (program := shutil.which("Rscript")) is None:
        raise FileNotFoundError("Rscript is not on the PATH; conda-forge's r-base has it")
    script, _, function = reference.rpartition(":")
    command = [program, str(DRIVER), script, function, *arguments]
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True, errors="replace")
    said = done.stderr.strip()
    if done.returncode == 0:
        sys.stderr.write(done.stderr)
    elif done.returncode == -signal.SIGKILL or "cannot allocate" in said:
        raise MemoryError(f"R ran out of memory. {said}")
    else:
        raise RError(said.removesuffix("Execution halted")[-1000:].strip() or "R said nothing.")


def _store(folder: Path, name: str, value: Any) -> str:
    """Write one field of the data, and return the R call that reads it."""
    if isinstance(value, bool | int | float | str):
        return _literal(value)
    if name == "network" or sparse.issparse(value):
        entries = sparse.coo_array(value, dtype=float, copy=True)
        entries.sum_duplicates()
        np.concatenate([entries.row + 1, entries.col + 1, entries.data]).tofile(folder / name)
        call = f'scattered("{name}", {_literal(entries.shape)})'
        return f'{call}, edges = entries("{name}")' if name == "network" else call
    array = np.asarray(value)
    if name == "labels" or not _is_numeric(array):
        array = np.unique(array, return_inverse=True)[1].reshape(array.shape) + 1
    array.astype(float).ravel(order="F").tofile(folder / name)
    return f'dense("{name}", {_literal(array.shape)}){" == 1" * (array.dtype == bool)}'


def _literal(value: Any) -> str:
    """A config's value as R source. Text is escaped letter by letter, so it stays text."""
    if isinstance(value, dict):
        names, items = _literal(list(map(str, value))), ", ".join(map(_literal, value.values()))
        return f"setNames(list({items}), {names})"
    if isinstance(value, list | tuple):
        return f"c({', '.join(map(_literal, value))})"
    if isinstance(value, str):
        return '"' + "".join(f"\\U{ord(letter):08x}" for letter in value) + '"'
    if isinstance(value, bool):
        return str(value).upper()
    return "NULL" if value is None else f'as.numeric("{float(value)!r}")'


def _read(file: Path) -> np.ndarray:
    numbers = np.fromfile(file)
    rank = int(numbers[0])
    values = numbers[1 + rank :].reshape(numbers[1 : 1 + rank].astype(int), order="F")
    # R's products and predictions come as one-column matrices.
    values = values.ravel() if values.shape[1:] == (1,) and file.stem != "basis" else values
    return values == 1 if file.suffix == ".logical" else values


def _mask(numbers: np.ndarray, p: int) -> np.ndarray:
    if not np.isin(numbers, np.arange(1, p + 1)).all():
        raise ValueError(
            f"support must be TRUE or FALSE by column, or column numbers from 1 to {p}"
        )
    return np.isin(np.arange(1, p + 1), numbers)
