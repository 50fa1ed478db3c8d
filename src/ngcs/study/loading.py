"""Functions named by reference: ``path/to/file.py:name`` or ``package.module:name``."""

import importlib
import inspect
import os
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

_STARTED = "NGCS_STUDY_STARTED"


def is_builtin(reference: str) -> bool:
    return reference.startswith("ngcs.study.")


def is_r(reference: str) -> bool:
    return reference.rpartition(":")[0].lower().endswith(".r")


def module_of(reference: str) -> str:
    """The module's name. A file's folder joins the import path, so it can import its neighbours."""
    source = reference.rpartition(":")[0]
    if not source.endswith(".py"):
        _search(Path.cwd())
        return source
    path = Path(source).resolve()
    if not path.is_file():
        raise FileNotFoundError(f"there is no file {source}")
    _search(path.parent)
    found = importlib.import_module(path.stem).__file__
    if found is None or Path(found).resolve() != path:
        raise ImportError(f"another module is already called {path.stem}: rename {source}")
    return path.stem


@cache
def load(reference: str) -> Callable[..., Any]:
    return getattr(importlib.import_module(module_of(reference)), reference.rpartition(":")[2])


@cache
def arguments_of(reference: str) -> dict[str, inspect.Parameter]:
    return dict(inspect.signature(load(reference)).parameters)


def mark_start() -> None:
    """Tell the jobs of this run when their code was fingerprinted."""
    os.environ[_STARTED] = str(time.time())


def refuse_edited_source(*others: Path) -> None:
    """Keep code that was edited in mid-run from writing under the old code's digest."""
    started = float(os.environ.get(_STARTED, "inf"))
    modules = [module for name, module in list(sys.modules.items()) if name[:2] != "__"]
    files = [Path(getattr(module, "__dict__", {}).get("__file__") or "") for module in modules]
    for file in (*files, *others):
        if file.is_file() and started < file.stat().st_mtime <= time.time():
            sys.exit(f"{file} was edited during this run. Run the same command again.")


def _search(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
