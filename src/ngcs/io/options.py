"""The reader's options as the command spells them. Only the standard library is imported here."""

import shlex
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import Any, NoReturn

_NAMES: dict[str, Any] = {"metavar": "A,B", "action": "append"}
_FLAG: dict[str, Any] = {"action": "store_true", "default": None}
_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "nuisance": ("adjust for these: A,B of the table, FILE:A,B or all of FILE", _NAMES),
    "totals": ("each row's total count: a column, FILE:COLUMN or 'none' (default: found)", {}),
    "id-column": ("the column(s) of node ids, or 'none' (default: found)", {"metavar": "NAME"}),
    "id-base": ("the first row's number in the network", {"type": int, "choices": [0, 1]}),
    "header": ("the first row holds names (default: found)", {"action": BooleanOptionalAction}),
    "transpose": ("the nodes are in columns", _FLAG),
    "keep-common": ("drop nodes that match no row, or several", _FLAG),
    "by-position": ("the points or matrix are in the order of the table's rows", _FLAG),
    "exclude": ("columns to leave out", _NAMES),
    "categorical": ("numbers that stand for categories", _NAMES),
    "text": ("columns of text (default: encode)", {"choices": ["encode", "drop", "error"]}),
    "missing": (
        "missing cells (default: keep, and test each column on its observed rows)",
        {"choices": ["keep", "impute", "error", "drop-columns", "drop-rows"]},
    ),
    "neighbors": ("neighbours per point (default: 6)", {"type": int, "metavar": "K"}),
    "sections": ("link points within each label of this column, or 'none' (default: found)", {}),
    "weights": ("what the edge weights are", {"choices": ["similarities", "distances"]}),
    "one-mode": ("both ends of the edges hold the table's ids, whatever they look like", _FLAG),
}


def add_reading_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading the inputs")
    for name, (summary, settings) in _OPTIONS.items():
        group.add_argument(f"--{name}", help=summary, **settings)


def reading_keywords(parsed: Namespace) -> dict[str, Any]:
    """The keywords of ``read_study`` for the options that were given."""
    values = {name.replace("-", "_"): getattr(parsed, name.replace("-", "_")) for name in _OPTIONS}
    values["n_neighbors"] = values.pop("neighbors")
    given = {name: value for name, value in values.items() if value is not None}
    return given | ({"totals": None} if given.get("totals") == "none" else {})


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        from ngcs.inputs.errors import InputError

        raise InputError(f"options: {message}.")


def parse_options(text: str) -> dict[str, Any]:
    """The same from a string.

    >>> parse_options("--transpose --exclude age")
    {'transpose': True, 'exclude': ['age']}
    """
    parser = _Parser(add_help=False)
    add_reading_options(parser)
    return reading_keywords(parser.parse_args(shlex.split(text)))
