"""Find one list of ids in another, and name the fault when they nearly match."""

import re
from collections import Counter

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


def positions_in(ids: list[str], wanted: list[str]) -> np.ndarray:
    """Where each wanted id stands among ``ids``, or -1."""
    position = dict(zip(ids, range(len(ids)), strict=True))
    return np.array([position.get(name, -1) for name in wanted], dtype=np.intp)


def match_ids(
    wanted: list[str], owner: str, ids: list[str], source: str, id_base: int | None = None
) -> np.ndarray:
    """``positions_in``, but refusing ids that fail to match by a fault, not by absence."""
    rows = positions_in(ids, wanted)
    if rows.min() >= 0:
        return rows
    absent, spare = [wanted[k] for k in np.flatnonzero(rows < 0)], set(ids).difference(wanted)
    for fault, respell, least in (
        ("leading zeros, which spreadsheets drop", lambda name: name.lstrip("0"), 0),
        ("letter case or spaces", lambda name: "".join(name.casefold().split()), len(absent) / 2),
    ):
        respelled = {respell(name): name for name in spare}
        if len(found := [name for name in absent if respell(name) in respelled]) > least:
            raise InputError(
                f"{owner}: {counted(len(found), 'id')} differ from those of {source} only by "
                f"{fault}: {found[0]!r} and {respelled[respell(found[0])]!r}. Spell them alike."
            )
    stem = re.sub(r"\d+$", "", wanted[0])  # as in cell_0 beside cell_1
    numbers, own = (
        whole_numbers([*{n.removeprefix(stem) for n in side}]) for side in (wanted, ids)
    )
    for base, shift in ((0, 1), (1, -1)) if numbers is not None and own is not None else ():
        # Each side then has an end that the other lacks, as 0 to 99 has beside 1 to 100.
        low, high = (own, numbers) if base else (numbers, own)
        is_offset = low.max() + 1 == high.max() and low.min() == 0 < high.min()
        if (is_offset or np.isin(numbers + shift, own).all()) and id_base != 1 - base:
            if id_base == base:
                moved = (int(float(name.removeprefix(stem))) + shift for name in wanted)
                return positions_in(ids, [f"{stem}{number}" for number in moved])
            raise InputError(
                f"{owner}: its ids ({numbers.min()} to {numbers.max()}) look off by one from those "
                f"of {source} ({own.min()} to {own.max()}). Number both alike.",
                command=f"For a network that counts from {base}, --id-base {base} does so.",
            )
    return rows
