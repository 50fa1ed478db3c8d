"""Digests of the source a function depends on, read without importing it.

A function depends on the top-level definitions it names, in its own module and, through imports,
in any other module of ours or the user's. Comments, layout and docstrings do not count. An
installed package counts by its version.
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
from typing import Any, NamedTuple

from ngcs.study.loading import module_of

_DISTRIBUTIONS = {"sklearn": "scikit-learn", "glmnet": "python-glmnet"}
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("purelib", "platlib"))
_EVERYTHING = "*"
# A module, and a name defined in it.
Symbol = tuple[str, str]


class _Module(NamedTuple):
    package: str
    definitions: dict[str, list[ast.stmt]]
    imports: dict[str, list[Symbol]]
    # Statements that may act on anything, such as `TABLE["key"] = value`.
    loose: list[ast.stmt]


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
    """Changes whenever the code that `reference` can reach does."""
    pending = [(module_of(reference), reference.rpartition(":")[2])]
    reached: dict[str, str] = {}
    while pending:
        symbol = pending.pop()
        if (key := ":".join(symbol)) not in reached:
            reached[key], needs = _describe(symbol)
            pending += needs
    return digest(reached)


def definition(reference: str) -> ast.FunctionDef:
    """The syntax tree of a built-in function, which gives its parameters at no import cost."""
    module, _, name = reference.rpartition(":")
    body = _tree(module).body
    return next(node for node in body if isinstance(node, ast.FunctionDef) and node.name == name)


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
def _describe(symbol: Symbol) -> tuple[str, list[Symbol]]:
    """A digest of the symbol's own code, and the symbols which that code names."""
    module, name = symbol
    if name and _source_file(f"{module}.{name}"):
        return "", [(f"{module}.{name}", _EVERYTHING)]
    if _source_file(module) is None:
        top = module.partition(".")[0]
        return ("" if top in sys.stdlib_module_names else str(_version(top))), []
    index = _index(module)
    known = index.definitions.keys() | index.imports.keys()
    if name and name not in known:
        return "", [(module, other) for other in ["", *known]]
    statements = index.definitions.get(name, []) if name else index.loose
    needs = [(module, ""), *index.imports.get(name, [])]
    code = []
    for statement in statements:
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and (node.id in known or node.id == "globals"):
                needs.append((module, node.id))
            elif isinstance(node, ast.Import | ast.ImportFrom):
                needs += [source for _, source in _imported(node, index.package)]
        code.append(_without_docstrings(statement))
    return digest([code, index.imports.get(name)]), needs


def _without_docstrings(node: Any) -> Any:
    if isinstance(node, list):
        return [_without_docstrings(child) for child in node if not _is_docstring(child)]
    if isinstance(node, ast.AST):
        return [type(node).__name__, *(_without_docstrings(v) for _, v in ast.iter_fields(node))]
    return repr(node)


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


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


@cache
def _tree(module: str) -> ast.Module:
    return ast.parse(Path(str(_source_file(module))).read_bytes())


@cache
def _index(module: str) -> _Module:
    is_package = str(_source_file(module)).endswith("__init__.py")
    index = _Module(module if is_package else module.rpartition(".")[0], {}, {}, [])
    for statement in _tree(module).body:
        if isinstance(statement, ast.Import | ast.ImportFrom) and statement.names[0].name != "*":
            for name, source in _imported(statement, index.package):
                index.imports.setdefault(name, []).append(source)
        elif names := _defined(statement, index):
            for name in names:
                index.definitions.setdefault(name, []).append(statement)
        elif not _is_docstring(statement):
            index.loose.append(statement)
    return index


def _defined(statement: ast.stmt, index: _Module) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        # `@overload(f)` and `@f.register` change f.
        named = [node for item in statement.decorator_list for node in ast.walk(item)]
        changed = {node.id for node in named if isinstance(node, ast.Name)} & {*index.definitions}
        return [statement.name, *sorted(changed)]
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        names = [target.id for target in targets if isinstance(target, ast.Name)]
        return names if len(names) == len(targets) else []
    return []


def _imported(node: ast.Import | ast.ImportFrom, package: str) -> Iterator[tuple[str, Symbol]]:
    """Each name an import binds, with where it comes from."""
    for alias in node.names:
        if isinstance(node, ast.Import):
            yield alias.asname or alias.name.partition(".")[0], (alias.name, _EVERYTHING)
        else:
            module = util.resolve_name("." * node.level + (node.module or ""), package)
            yield alias.asname or alias.name, (module, alias.name)
