"""A file as the user names it, and the errors of the libraries that read it."""

import gzip
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from ngcs._compute.memory import require_memory
from ngcs._compute.progress import stage
from ngcs.inputs.errors import InputError

# Formats that would be misread as text, or refused for a cause that misleads.
_UNREAD = ["gexf", "gml", "net", "adjlist", "gephi", "pkl", "pickle", "rds", "rdata", "h5", "zip"]
_UNREAD += ["gal", "gwt", "kwt", "swm", "shp", "loom"]
_UNREAD += ["json", "jsonl", "feather", "arrow", "dta", "sav", "pt", "bz2", "xz", "zst"]


@dataclass(frozen=True)
class Source:
    """``FILE``, with an optional ``#PART`` (a sheet, layer or graph) and ``:COLUMN,COLUMN``."""

    path: Path
    part: str | None = None
    columns: tuple[str, ...] = ()

    @classmethod
    def find(cls, text: str) -> "Source | None":
        """Split the text so that its beginning is an existing file, if that can be done."""
        rest, _, columns = text.rpartition(":")
        for name, picked in ((text, ()), (rest, tuple(columns.split(",")))):
            stem, _, part = name.rpartition("#")
            for path, inner in ((name, None), (stem, part)):
                if path and Path(path).is_file():
                    return cls(Path(path), inner, picked)
        return None

    @classmethod
    def parse(cls, text: str) -> "Source":
        if source := cls.find(text):
            return source
        cause = "not a regular file" if Path(text).exists() else "no such file"
        hint = " Name a file in it, such as a 10x folder's matrix.mtx.gz." * Path(text).is_dir()
        raise InputError(f"{text}: {cause}.{hint}")

    @property
    def name(self) -> str:
        return str(self.path) + (f"#{self.part}" if self.part else "")

    @property
    def is_gzipped(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    @property
    def kind(self) -> str:
        """The extension in lower case, without the dot or a final ``.gz``."""
        return Path(self.path.name.lower().removesuffix(".gz")).suffix.lstrip(".")

    def open(self, mode: str = "rt") -> Any:
        opener: Any = gzip.open if self.is_gzipped else open
        return opener(self.path, mode, encoding="utf-8-sig" if mode == "rt" else None)


@contextmanager
def reading(source: Source) -> Iterator[None]:
    """Turn whatever a reader raises about a file into an error that names the file."""
    if source.path.stat().st_size == 0:
        raise InputError(f"{source.name}: the file is empty.")
    if source.kind in _UNREAD:
        raise InputError(
            f"{source.name}: .{source.kind} files are not read. Export a table or an edge list "
            "as plain or gzipped CSV (from libpysal, w.to_adjlist().to_csv(...)), or as GraphML."
        )
    from polars.exceptions import PanicException

    try:
        with stage(f"Reading {source.name}"):
            yield
    except InputError:
        raise
    except UnicodeDecodeError as error:
        raise InputError(f"{source.name}: not UTF-8 text. Save it again as UTF-8.") from error
    except (Exception, PanicException) as error:
        raise InputError(f"{source.name}: cannot be read: {error}") from error


def import_extra(module: str, extra: str, source: Source) -> ModuleType:
    """Import an optional reader, or say what to install."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"{source.name}: reading this format needs the '{extra}' extra: "
            f"pip install {module.replace('_', '-')}"
        ) from error


def require_room_to_unzip(source: Source, factor: float) -> None:
    """Refuse an archive whose contents, times ``factor``, do not fit in memory."""
    with zipfile.ZipFile(source.path) as archive:
        require_memory(factor * sum(item.file_size for item in archive.infolist()), "it")
