"""The error for input that cannot be used, and the wording its messages share."""

from collections.abc import Iterable
from itertools import islice


class InputError(ValueError):
    """Input that cannot be used: its cause, and the remedy in Python and in the command."""

    def __init__(self, cause: str, python: str = "", command: str = "") -> None:
        super().__init__(f"{cause} {python}".strip())
        self.command_message = f"{cause} {command}".strip()


def examples(values: Iterable[object], limit: int = 4) -> str:
    """Quote the first few values."""
    shown = [repr(str(value)[:40]) for value in islice(values, limit + 1)]
    return ", ".join(shown[:limit] + ["..."] * (len(shown) > limit))


def counted(count: int, noun: str) -> str:
    """Write '1 edge' or '1,200 edges'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
