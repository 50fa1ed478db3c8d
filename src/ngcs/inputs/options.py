"""What a user can say about how the inputs are to be read."""

from collections.abc import Sequence
from dataclasses import dataclass

from ngcs.inputs.errors import InputError

_CHOICES = {
    "text": ("encode", "drop", "error"),
    "missing": ("keep", "impute", "error", "drop-columns", "drop-rows"),
    "weights": (None, "similarities", "distances"),
}


@dataclass(frozen=True)
class Options:
    """Each is the command's option of the same name; None leaves it to be found."""

    id_column: str | None = None
    id_base: int | None = None
    header: bool | None = None
    transpose: bool = False
    keep_common: bool = False
    by_position: bool = False
    exclude: Sequence[str] = ()
    categorical: Sequence[str] = ()
    text: str = "encode"
    missing: str = "keep"
    layer: str | None = None
    n_neighbors: int = 6
    sections: object = None  # a column's name, a label per row, or "none"
    weights: str | None = None
    one_mode: bool = False

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise InputError(f"{name} must be one of {choices}, not {getattr(self, name)!r}.")
        for name in ("exclude", "categorical"):
            if isinstance(getattr(self, name), str):
                object.__setattr__(self, name, [getattr(self, name)])


def listed(texts: Sequence[str]) -> set[str]:
    """In lower case, every name that these may stand for: A,B is one name or two."""
    return {name.casefold() for text in texts for name in (text, *text.split(",")) if name}
