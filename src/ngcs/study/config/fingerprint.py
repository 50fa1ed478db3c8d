"""Digests of the code and files that decide a result.

A function counts by its whole module and every module which that imports, ours or the user's.
Comments, layout and docstrings do not count. An installed package counts by its version.
"""

import ast
import hashlib
import json
import os
import re
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata, util
from pathlib import Path
from typing import Any

from ngcs.study.loading import is_r, module_of
from ngcs.study.methods import r

_DISTRIBUTIONS = {"sklearn": "scikit-learn", "glmnet": "python-glmnet", "hotspot": "hotspotsc"}
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("purelib", "platlib"))
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


@cache
def file_digest(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_named(value: Any) -> list[Path]:
    """The files that a setting names: whole, before a `#part` or `:columns`, or among its words."""
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        return [file for item in items for file in files_named(item)]
    if not isinstance(value, str | Path):
        return []
    words = {str(value), *re.split(r"""[\s='"]+""", str(value))}
    names = {word[: end.start()] for word in words for end in re.finditer("[#:]|$", word)}
    # Unlike Path.is_file, this accepts text too long to be a name.
    return [Path(name) for name in sorted(names) if os.path.isfile(name)]  # noqa: PTH113


@cache
def source_digest(reference: str) -> str:
    """Changes whenever the module of `reference`, or one that it imports, does."""
    if is_r(reference):
        files = [r.DRIVER, *r.sources(reference)]
        return digest([r.describe(reference)["versions"], *map(file_digest, files)])
    reached, pending = set(), [module_of(reference)]
    while pending:
        if (module := pending.pop()) not in reached:
            reached.add(module)
            pending += _describe(module)[1]
    return digest({module: _describe(module)[0] for module in reached})


def versions(*others: str) -> dict[str, str | None]:
    return {name: _version(name) for name in ("numba", "numpy", "scikit-learn", "scipy", *others)}


@cache
def _version(package: str) -> str | None:
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(_DISTRIBUTIONS.get(package, package))
    if util.find_spec(package) is None:
        return None
    # Slow, so kept for packages that are installed under another name.
    return " ".join(map(metadata.version, metadata.packages_distributions().get(package, [])))


@cache
def _describe(module: str) -> tuple[str | None, list[str]]:
    """A digest of the module's own code, and the modules that it imports anywhere."""
    if (path := _source_file(module)) is None:
        top = module.partition(".")[0]
        return (None if top in sys.stdlib_module_names else _version(top)), []
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    tree, imports = ast.parse(path.read_bytes()), []
    for node in _statements(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            imports += _imported(node, package)
        elif isinstance(node, _DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
    return digest(ast.dump(tree, annotate_fields=False)), imports


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """As `ast.walk`, but several times faster for passing over expressions."""
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _statements(child)


def _imported(node: ast.Import | ast.ImportFrom, package: str) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    source = util.resolve_name("." * node.level + (node.module or ""), package)
    names = [f"{source}.{alias.name}" for alias in node.names]
    return [name if _source_file(name) else source for name in names]


@cache
def _source_file(module: str) -> Path | None:
    """Where a module's source is; None if it is an installed package's, or does not exist."""
    top, *rest = module.split(".")
    spec = None if top in sys.stdlib_module_names or not top else util.find_spec(top)
    if spec is None:
        return None
    location = next(iter(spec.submodule_search_locations or []), spec.origin or "")
    if top != "ngcs" and location.startswith(_INSTALLED):
        return None
    path = Path(location.removesuffix(".py"), *rest)
    return next((p for p in (path / "__init__.py", path.with_suffix(".py")) if p.is_file()), None)
