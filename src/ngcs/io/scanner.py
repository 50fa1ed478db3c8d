"""Split a block of delimited text into cells, reading its plain numbers on the way.

Libraries parse by column, and their result must be copied into a matrix; this writes the rows in
one pass. It decides nothing: the layout is given, and other cells are handed back as they stand.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from ngcs._compute.compiler import kernel
from ngcs.inputs.column import WORDS_AS_NUMBERS

# Positions are unsigned, which spares Numba the test for an index from the end.
_NONE, _ONE, _TEN = np.uint64(0), np.uint64(1), np.uint64(10)
_ZERO = np.uint64(ord("0"))
_TAB, _LF, _CR, _SPACE, _QUOTE, _PLUS, _MINUS, _E, _SMALL_E = b'\t\n\r "+-Ee'
_POWERS = np.array([float(10**k) for k in range(23)])  # all that a float holds exactly
_SIGNS = np.array([1.0, -1.0])
# Gaps and truth values can fill a table. Their spellings are known by their bytes as a number.
_SPELLINGS = {
    int.from_bytes(spell(word).encode()): value
    for word, value in WORDS_AS_NUMBERS.items()
    for spell in (str.upper, str.title, str.lower)
}
_WORDS = np.array([*_SPELLINGS], np.uint64), np.array([*_SPELLINGS.values()])
_helper = register_jitable(forceinline=True, error_model="numpy", _nrt=False)


class Block(NamedTuple):
    numbers: np.ndarray  # a row per line; NaN for an empty cell, and for each of the others
    integers: np.ndarray  # the same for the columns of text
    others: list[str]  # the cells that are no plain numbers, with NUL between two in one string
    positions: np.ndarray  # and where they stand, counting cells row by row
    blank: np.ndarray  # before which rows there were rows of empty cells


def scan(text: bytes, separator: str, decimal_mark: str, is_text: np.ndarray) -> Block | None:
    """Whole lines as cells, or nothing if some line has another width or a stray quote.

    In a column that ``is_text``, only an integer that is spelled in the usual way is a number.
    """
    data = np.frombuffer(text if text.endswith(b"\n") else text + b"\n", np.uint8)
    n_lines = int(np.count_nonzero(data == _LF))
    values = np.empty((min(n_lines, len(data) // len(is_text)) + 1, len(is_text)))
    others, positions = np.empty_like(data), np.empty(values.size, np.intp)
    blank = np.empty(n_lines, np.intp)
    n_rows, n_bytes, n_others, n_blank = _scan(
        data, ord(separator), ord(decimal_mark), is_text, _WORDS, values, others, positions, blank
    )
    if n_rows < 0:
        return None
    values = values[:n_rows]
    return Block(
        values.compress(~is_text, axis=1) if is_text.any() else values,
        values.compress(is_text, axis=1),
        [others[: n_bytes - 1].tobytes().decode()] if n_others else [],
        positions[:n_others],
        blank[:n_blank],
    )


@kernel(_nrt=False)
def _scan(
    data: np.ndarray,
    separator: int,
    decimal_mark: int,
    is_text: np.ndarray,
    words: tuple[np.ndarray, np.ndarray],
    numbers: np.ndarray,
    others: np.ndarray,
    positions: np.ndarray,
    blank: np.ndarray,
) -> tuple[int, int, int, int]:
    """Fill the last four arrays and say how far; -1 rows for irregular text.

    The data end in a line feed, at which every loop stops.
    """
    irregular, width, size = (-1, 0, 0, 0), np.uint64(len(is_text)), np.uint64(len(data))
    is_spaced = separator == _SPACE
    tab = _SPACE if separator == _TAB else _TAB  # as padding
    other_separator = _TAB if is_spaced else separator
    stops = separator, _LF, _CR, other_separator
    bare_mark = -1 if decimal_mark == separator else decimal_mark
    at, row, n_bytes, n_others, n_blank = _NONE, 0, 0, 0, 0
    while at < size:
        column, is_filled = _NONE, False
        while True:
            while column < width and not is_text[column]:  # a short cut through bare numbers
                value, end = _number(data, at, bare_mark, False)
                if end == at or data[end] != separator:
                    break
                numbers[row, column], is_filled = value, True
                column, at = column + _ONE, end + _ONE
            while data[at] == _SPACE or data[at] == tab:
                at += _ONE
            is_quoted = data[at] == _QUOTE
            if is_quoted:
                at += _ONE
            wants_text = column >= width or is_text[column]
            value, end = _number(data, at, decimal_mark if is_quoted else bare_mark, wants_text)
            last = data[end]
            if is_quoted:
                is_number = last == _QUOTE and data[end + _ONE] != _QUOTE
            else:
                is_number = last in stops
            if not is_number:
                if column >= width:
                    return irregular
                value, end, key, n_before = np.nan, at, _NONE, n_bytes
                while True:
                    byte = data[end]
                    if not is_quoted:
                        if byte in stops:
                            break
                    elif byte == _QUOTE:
                        if data[end + _ONE] != _QUOTE:
                            break
                        end += _ONE
                    if byte == 0 or byte == _CR or end + _ONE == size:
                        return irregular
                    others[n_bytes], key = byte, key << np.uint64(8) | np.uint64(byte)
                    n_bytes += 1
                    end += _ONE
                known = -1 if wants_text or n_bytes - n_before > 8 else _find(key, words[0])
                if known >= 0:
                    value, n_bytes = words[1][known], n_before
                else:
                    others[n_bytes], positions[n_others] = 0, row * len(is_text) + np.int64(column)
                    n_bytes += 1
                    n_others += 1
            is_filled |= end > at
            if column < width:
                numbers[row, column] = value
            elif end > at:
                return irregular
            if end > at or is_quoted or not is_spaced:
                column += _ONE
            at = end
            if is_quoted:
                at += _ONE
            last = data[at]
            at += _ONE
            if last != separator and last != other_separator:
                break
        if last == _CR:
            last = data[at]
            at += _ONE
        if last != _LF or (is_filled and column < width):
            return irregular
        if is_filled:
            row += 1
        elif column >= width and (column > _ONE or is_quoted):
            blank[n_blank] = row
            n_blank += 1
    return row, n_bytes, n_others, n_blank


@_helper
def _number(
    data: np.ndarray, start: np.uint64, mark: int, as_text: bool
) -> tuple[float, np.uint64]:
    """The number that begins here, and its end. Without one, NaN and the start."""
    is_negative = np.uint64(data[start] == _MINUS)
    first = start + is_negative
    digits, at = _digits(data, first, _NONE)
    n_digits, exponent = at - first, np.int64(0)
    if as_text:
        if n_digits == 0 or n_digits > 15 or (data[first] == _ZERO and at - start > 1):
            return np.nan, start
        return _SIGNS[is_negative] * np.int64(digits), at
    if data[at] == mark:
        point = at + _ONE
        digits, at = _digits(data, point, digits)
        n_digits += at - point
        exponent = -np.int64(at - point)
    if n_digits == 0:
        return np.nan, start
    if n_digits > 19:  # they have overflowed, unless the first are zeros
        while data[first] == _ZERO or data[first] == mark:
            n_digits -= np.uint64(data[first] == _ZERO)
            first += _ONE
    if data[at] == _SMALL_E or data[at] == _E:
        sign = data[at + _ONE]
        first = at + _ONE + np.uint64(sign in (_MINUS, _PLUS))
        power, at = _digits(data, first, _NONE)
        if at == first or at - first > 3:
            return np.nan, start
        exponent += -np.int64(power) if sign == _MINUS else np.int64(power)
    if n_digits > 19 or abs(exponent) >= len(_POWERS):
        return np.nan, start
    scale = _POWERS[np.uint64(abs(exponent))]
    if digits < np.uint64(2**53):  # both factors are exact, so their one rounding is the right one
        value = np.int64(digits) * scale if exponent > 0 else np.int64(digits) / scale
    else:
        value = -1.0 if exponent > 0 else _quotient(digits, scale)
    return (np.nan, start) if value < 0 else (_SIGNS[is_negative] * value, at)


@_helper
def _find(key: np.uint64, keys: np.ndarray) -> int:
    found = -1
    for k in range(len(keys)):  # without a branch to guess
        found = max(found, k if keys[k] == key else -1)
    return found


@_helper
def _digits(data: np.ndarray, at: np.uint64, number: np.uint64) -> tuple[np.uint64, np.uint64]:
    while True:
        digit = np.uint64(data[at]) - _ZERO
        if digit >= _TEN:
            return number, at
        number = number * _TEN + digit
        at += _ONE


@_helper
def _quotient(digits: np.uint64, scale: float) -> float:
    """The float nearest to digits / scale, or -1 if two are about as near."""
    low = digits & np.uint64(2**11 - 1)
    high = float(digits - low)  # exactly
    rough = high / scale
    # Dekker's product of halves gives what the division left over, without rounding.
    (a, b), (c, d), product = _halves(rough), _halves(scale), rough * scale
    lost = a * c - product + a * d + b * c + b * d
    rest = (high - product - lost + float(low)) / scale
    value = rough + rest * (1 + 1e-12)
    return value if value == rough + rest * (1 - 1e-12) else -1.0


@_helper
def _halves(value: float) -> tuple[float, float]:
    spread = value * (2**27 + 1)
    upper = spread - (spread - value)
    return upper, value - upper
