"""Whether the network helped a model, and what marks its clusters or classes, in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ngcs.cli.summary import Facts
from ngcs.inputs.errors import counted
from ngcs.inputs.table import Table
from ngcs.transfer.explain import Comparison, Marker, markers

_GROUPS_IN_SUMMARY = 12
_NEGLIGIBLE = 0.005  # as a difference in score, however small its standard error


class Group(NamedTuple):
    name: str
    size: int
    higher: list[tuple[str, float]]  # covariates, with their differences in standard deviations
    lower: list[tuple[str, float]]

    def __str__(self) -> str:
        parts = [
            f"{side}: {', '.join(name[:40] for name, _ in marked)}"
            for side, marked in (("higher", self.higher), ("lower", self.lower))
            if marked
        ]
        marks = "; ".join(parts) or "no covariate stands out"
        return f"{self.name[:40]} ({counted(self.size, 'row')}) {marks}"


@dataclass(frozen=True)
class Findings:
    comparison: Comparison | None
    noun: str = ""  # what a group is
    groups: Sequence[Group] = ()
    guessing: tuple[str, float] = ("the mean", 0.0)  # the best constant answer, and its score
    is_same_model: bool = True  # the paper's steps cannot run without a network

    @property
    def score(self) -> str:
        assert self.comparison is not None
        measure, ours, plain, error = self.comparison
        measure = measure if self.noun == "cluster" else f"cross-validated {measure}"
        both = f"{measure} {ours:.3f} with the network, {plain:.3f} without"
        both += "" if self.is_same_model else " it in the default model"
        return f"{both} (difference {ours - plain:+z.3f}, standard error {error:.3f})"

    @property
    def verdict(self) -> str:
        assert self.comparison is not None
        _, ours, plain, error = self.comparison
        is_clear = abs(ours - plain) > max(2 * error, _NEGLIGIBLE)
        if self.noun == "cluster":
            fit = ("better" if ours > plain else "worse") if is_clear else "about as well"
            return f"With the network, the clusters fit its edges {fit}. That is not an accuracy."
        guess, trivial = self.guessing
        if max(ours, plain) <= trivial + _NEGLIGIBLE:
            return f"With or without the network, the model does no better than {guess}."
        if not is_clear:
            return "The network made no clear difference."
        return "The network helped." if ours > plain else "The network made the predictions worse."

    def facts(self) -> Facts:
        facts = [("Score", self.score), ("", self.verdict)] if self.comparison else []
        facts += [(self.noun.title(), str(group)) for group in self.groups[:_GROUPS_IN_SUMMARY]]
        if (n_more := len(self.groups) - _GROUPS_IN_SUMMARY) > 0:
            facts.append(("", f"and {n_more:,} more, which --report lists"))
        return facts


def describe_groups(
    table: Table, codes: np.ndarray, names: Sequence[Any], sizes: np.ndarray
) -> list[Group]:
    """Each named group, with the covariates that set its rows of `table` apart."""

    def named(marker: Marker) -> tuple[str, float]:
        column, level, difference = marker
        category = "" if level is None else f"={table.levels[column][level]}"
        return table.labels[column] + category, difference

    found = dict(enumerate(markers(table.values, codes, table.n_levels)))
    return [
        Group(
            str(name),
            int(sizes[k]),
            higher=[named(marker) for marker in found.get(k, ()) if marker.difference > 0],
            lower=[named(marker) for marker in found.get(k, ()) if marker.difference < 0],
        )
        for k, name in enumerate(names)
    ]
