"""Split text into rows of cells: separators, quotes and comments."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ngcs.inputs.errors import InputError, counted, examples

WHITESPACE = " "
COMMENT_MARKS = ("#", "%", "```")
_COMMENT = re.compile(r"[#%]($|[\s#%])|```|sep=.$")  # the last is a hint for Excel
_ATTRIBUTES = re.compile(r"""["]?\{(['"].*)?\}"?(?=[\s,;|]|$)""")


class Row(NamedTuple):
    line: int
    cells: list[str]


def is_prose_comment(line: str) -> bool:
    """A comment beyond doubt, unlike ``#tag``, which may be an id."""
    return bool(_COMMENT.match(line))


def is_comment(cells: list[str]) -> bool:
    """A row that starts with a comment mark, other than that of a spreadsheet's error."""
    return cells[0].startswith(COMMENT_MARKS) and not re.fullmatch(r"#N/A|#[A-Z/0]+[!?]", cells[0])


def find_separator(lines: list[str]) -> str:
    """The delimiter that splits most lines alike, or else runs of whitespace."""
    lines = [line for line in lines if line.strip() and not is_prose_comment(line.lstrip())]
    lines = [line for line in lines if not line.startswith(COMMENT_MARKS)] or lines
    agreement = {}
    for separator in "\t;,|":
        # NetworkX's edge attributes and quoted cells may hold separators of their own.
        counts = [re.sub(r'"[^"]*"|\{.*\}', "", line).count(separator) for line in lines]
        if 2 * sum(map(bool, counts)) >= len(lines) > 0:
            agreement[separator] = Counter(filter(None, counts)).most_common(1)[0][1]
    best = max(agreement, key=agreement.__getitem__, default=WHITESPACE)
    is_mixed = best == "\t" and all(re.fullmatch(r"[-+.\deE\s]+", line) for line in lines)
    return WHITESPACE if is_mixed and any(re.search(r"\d +[-\d]", line) for line in lines) else best


def split_line(line: str, separator: str) -> list[str]:
    if separator != WHITESPACE:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])]
    if not any(mark in line for mark in '"#'):
        return line.split()
    tokens = re.findall(r'"(?:[^"]|"")*"|(?<=\s)#\s.*|\S+', line)
    return [t.strip('"').replace('""', '"') for t in tokens if not re.match(r"#\s", t)]


def attributes_as_weight(line: str) -> str:
    """Replace the dictionary that networkx.write_edgelist appends by the weight in it."""
    if not (attributes := _ATTRIBUTES.search(line)):
        return line
    weight = re.search(r"""(?i)['"]weight['"]+:\s*(?:np\.\w+\()?([^,})]+)""", attributes[0])
    return line[: attributes.start()] + (weight[1] if weight else "1") + line[attributes.end() :]


def split_lines(
    lines: Iterable[str], separator: str, source: str, strict: bool = True
) -> Iterator[Row]:
    """The cells of each line that is neither empty nor plainly a comment."""
    lines = ("\n" if is_prose_comment(line.lstrip()) else line for line in lines)
    if separator == WHITESPACE:
        rows = (Row(k + 1, split_line(line, separator)) for k, line in enumerate(lines))
        yield from (row for row in rows if row.cells)
        return
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict), 1
    try:
        for cells in reader:
            if cells:
                yield Row(line, [cell.strip() for cell in cells])
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{source}: line {line} has a stray quote ({error}).") from error


def fit_width(cells: list[str], width: int) -> list[str]:
    """Drop empty cells beyond the table's last column."""
    return cells if len(cells) <= width or any(cells[width:]) else cells[:width]


def wrong_width(row: Row, width: int, source: str) -> InputError:
    return InputError(
        f"{source}: line {row.line} has {counted(len(row.cells), 'field')} "
        f"({examples(row.cells)}), but the table has {counted(width, 'column')}."
    )
