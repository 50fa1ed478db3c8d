"""Find one list of ids in another, and name the fault when they nearly match."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from ngcs.inputs.column import whole_numbers
from ngcs.inputs.errors import InputError, counted, examples


def require_unique(ids: list[str], source: str, command: str = "") -> None:
    if len(set(ids)) < len(ids):
        repeated = [name for name, count in Counter(ids).items() if count > 1]
        raise InputError(
            f"{source}: {counted(len(repeated), 'duplicate id')}: {examples(repeated)}.",
            command=f"If ids need two columns, write --id-column A,B. {command}",
        )


def positions_in(ids: Sequence[Hashable], wanted: Sequence[Hashable]) -> np.ndarray:
    """Where each wanted id stands among ``ids``, or -1."""
    position = dict(zip(ids, range(len(ids)), strict=True))
    return np.array([position.get(name, -1) for name in wanted], dtype=np.intp)


def _without_zeros(name: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", name)


def _in_full(name: str) -> str:
    return f"{float(name):.0f}" if re.fullmatch(r"\d(\.\d+)?[eE]\+\d\d", name) else name


def _without_signs(name: str) -> str:
    return re.sub(r"[-._]", ".", "".join(name.casefold().split()))


# Each fault, how to undo it, and the share of the absent ids that it must explain.
_FAULTS = [
    ("leading zeros, which spreadsheets drop", _without_zeros, 0),
    ("scientific notation, as R writes 100000", _in_full, 0),
    ("letter case, spaces or punctuation", _without_signs, 0.5),
]


def match_ids(
    wanted: list[str], owner: str, ids: list[str], source: str, id_base: int | None = None
) -> np.ndarray:
    """``positions_in``, but refusing ids that fail to match by a fault, not by absence."""
    rows = positions_in(ids, wanted)
    if rows.min() >= 0:
        return rows
    absent, spare = [wanted[k] for k in np.flatnonzero(rows < 0)], set(ids).difference(wanted)
    for fault, respell, share in _FAULTS:
        respelled = {respell(name): name for name in spare}
        found = [name for name in absent if respell(name) in respelled]
        if len(found) > share * len(absent):
            raise InputError(
                f"{owner}: {counted(len(found), 'id')} differ from those of {source} only by "
                f"{fault}: {found[0]!r} and {respelled[respell(found[0])]!r}. Spell them alike."
            )
    stem = re.sub(r"\d+$", "", wanted[0])  # as in cell_0 beside cell_1
    tails = [[name.removeprefix(stem) for name in side] for side in (wanted, ids)]
    numbers, own = (whole_numbers([*{*side}]) for side in tails)
    if numbers is None or own is None:
        return rows
    for base, shift in ((0, 1), (1, -1)):
        # Each side then has an end that the other lacks, as 0 to 99 has beside 1 to 100.
        low, high = (own, numbers) if base else (numbers, own)
        is_offset = low.max() + 1 == high.max() and low.min() == 0 < high.min()
        if (is_offset or np.isin(numbers + shift, own).all()) and id_base != 1 - base:
            if id_base == base:
                return positions_in([*map(float, tails[1])], [float(n) + shift for n in tails[0]])
            raise InputError(
                f"{owner}: its ids ({numbers.min()} to {numbers.max()}) look off by one from those "
                f"of {source} ({own.min()} to {own.max()}). Number both alike.",
                command=f"For a network that counts from {base}, --id-base {base} does so.",
            )
    return rows
