"""One column as it was read, and its meaning as numbers, ids or categories."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

MISSING_CATEGORIES = ("", "NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "null", "NULL", "?", ".")
MISSING_NUMBERS = {*map(str.lower, MISSING_CATEGORIES), "none", "-"}
_WORDS_AS_NUMBERS = dict.fromkeys(sorted(MISSING_NUMBERS), np.nan) | {"true": 1.0, "false": 0.0}
FORMATTED_NUMBER = re.compile(r"[-($€£]*\d+([.,\s]\d+)+ ?[-)%€]?|[($€£]\d+\)?|\d+ ?[-%€]")
_WHOLE_FLOAT = re.compile(r"-?\d+(\.0+|(\.\d+)?[eE][-+]\d+)")
_SWAPPED = str.maketrans(",.", ".,")


def parse_numbers(cells: Iterable[str], decimal_comma: bool = False) -> tuple[Any, Any]:
    """Text as numbers, NaN where that fails, and which cells are words rather than gaps."""

    def parse(cell: str) -> float | None:
        # Swapped, so that a point between thousands fails instead of passing for a decimal.
        text = cell.translate(_SWAPPED) if decimal_comma else cell
        try:
            return None if "_" in text else float(text.replace("−", "-"))
        except ValueError:
            return _WORDS_AS_NUMBERS.get(cell.strip().lower())

    parsed = list(map(parse, cells))
    return np.array(parsed, dtype=float), np.array([cell is None for cell in parsed], dtype=bool)


def as_ids(values: Iterable[Any]) -> list[str]:
    """Spell ids as text, so that those of different sources can be compared."""
    ids = ["_".join(map(str, v)) if isinstance(v, tuple) else str(v) for v in values]
    # pandas and NumPy write whole numbers as 7.0 or 7.0e+00; 007 and 1e5 are left as they are.
    if all(map(_WHOLE_FLOAT.fullmatch, ids)) and all(_is_exact(float(text)) for text in ids):
        return [str(int(float(text))) for text in ids]
    return ids if "".join(ids).isascii() else [unicodedata.normalize("NFC", text) for text in ids]


def _is_whole(number: Any) -> Any:
    return np.isfinite(number) & (number == np.round(number))


def _is_exact(number: Any) -> Any:
    return (abs(number) < 2**53) & _is_whole(number)


def whole_numbers(ids: list[str]) -> np.ndarray | None:
    """The ids as integers, if they are distinct whole numbers."""
    with suppress(ValueError):
        numbers = np.array(ids, dtype=float)
        if ids and _is_exact(numbers).all() and np.diff(np.sort(numbers)).all():
            return numbers.astype(np.int64)
    return None


def first_of_run(numbers: np.ndarray | None) -> int | None:
    """0 or 1, if these distinct numbers count up from there without a gap, in any order."""
    if numbers is None or numbers.min() not in (0, 1) or np.ptp(numbers) != numbers.size - 1:
        return None
    return int(numbers.min())


def category_key(word: str) -> str:
    """What a category is, whatever its letter case, Unicode form or spacing."""
    return " ".join(unicodedata.normalize("NFKC", word).casefold().split()).removesuffix(".0")


@dataclass(frozen=True)
class Column:
    """Numbers, or text with each distinct word stored once."""

    values: np.ndarray  # the numbers, or positions in ``words`` with -1 for an empty cell
    words: list[str] | None = None
    is_category: bool = False  # its container says so, even if the words spell numbers
    decimal_comma: bool = False

    @classmethod
    def of_words(cls, cells: Iterable[str | None], is_category: bool = False) -> "Column":
        codes: dict[str, int] = {}
        values = [-1 if cell is None else codes.setdefault(cell, len(codes)) for cell in cells]
        return cls(np.array(values, dtype=np.intp), list(codes), is_category)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Any) -> "Column":
        if self.words is None:
            return Column(self.values[rows])
        used, codes = np.unique(np.append(self.values[rows], -1), return_inverse=True)
        return replace(self, values=codes[:-1] - 1, words=[self.words[k] for k in used[1:]])

    def with_gaps(self, rows: list[int]) -> "Column":
        if self.words is None:
            return Column(np.insert(self.values.astype(float), rows, np.nan))
        return replace(self, values=np.insert(self.values, rows, -1))

    def sample(self) -> "Column":
        """A few thousand cells, evenly spread."""
        return self.take(slice(None, None, len(self) // 2000 + 1))

    def coded(self) -> tuple[np.ndarray, list[str]]:
        """Each cell's position among the distinct values (-1 if empty), and those as ids."""
        if self.words is not None:
            return self.values, as_ids(self.words)
        values = self.values
        if values.dtype.kind == "i" and len(self) and 0 <= values.min() < values.max() < len(self):
            is_seen = np.bincount(values) > 0  # an edge list needs no sorting
            codes = values if is_seen.all() else (np.cumsum(is_seen) - 1)[values]
            return codes, [*map(str, np.flatnonzero(is_seen).tolist())]
        distinct, codes = np.unique(self.values, return_inverse=True)
        words = as_ids(distinct[~np.isnan(distinct)].tolist())
        return np.where(codes < len(words), codes, -1), words

    def texts(self) -> list[str]:
        codes, words = self.coded()
        return np.array([*words, ""], dtype=object)[codes].tolist()

    def numbers(self) -> tuple[np.ndarray, np.ndarray]:
        """The cells as numbers, and which of them are words."""
        if self.words is None:
            return self.values, np.zeros(len(self), dtype=bool)
        numbers, is_word = parse_numbers([*self.words, ""], self.decimal_comma)
        return numbers[self.values], is_word[self.values]

    def share_distinct(self) -> float:
        return len(np.unique(self.values) if self.words is None else self.words) / max(len(self), 1)

    def is_wordy(self) -> bool:
        """Mostly words, other than numbers with grouping or units."""
        if self.words is None:
            return False
        sample = self.sample()
        words = np.array(sample.texts(), dtype=object)[sample.numbers()[1]]
        return 2 * sum(not FORMATTED_NUMBER.fullmatch(word) for word in words) > len(sample)

    def is_whole(self) -> bool:
        """Nearly all whole numbers: one damaged id must not turn the others into a covariate."""
        numbers = self.sample().numbers()[0].astype(float)
        return bool(np.sum(_is_whole(numbers)) >= 0.9 * len(numbers) > 0)

    def is_counter(self, in_order: bool = False) -> bool:
        """The numbers from 0 or 1, each once."""
        if not self.is_whole():
            return False
        numbers = self.numbers()[0].astype(float)
        numbers = numbers if in_order else np.sort(numbers)
        return len(numbers) > 2 and numbers[0] in (0, 1) and bool(np.all(np.diff(numbers) == 1))
