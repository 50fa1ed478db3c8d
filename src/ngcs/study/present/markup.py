"""Tables of plain text, written as Markdown and as LaTeX that needs only booktabs."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

# What fits a page 6.5 inches wide in \footnotesize. A larger table is continued in another.
_PAGE_CHARACTERS, _PAGE_LINES, _HEADING_CHARACTERS = 108, 44, 15

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi"
_MORE_GREEK = "pi rho varsigma sigma tau upsilon phi chi psi omega"
_MATHEMATICS = (
    dict(zip("αβγδεζηθικλμνξπρςστυφχψω", f"{_GREEK} {_MORE_GREEK}".split(), strict=True))
    | dict(zip("ΓΔΘΛΞΠ", ["Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi"], strict=True))
    | {"Σ": "Sigma", "Φ": "Phi", "Ψ": "Psi", "Ω": "Omega", "‖": "|", "≤": "leq", "≥": "geq"}
    | {"±": "pm", "×": "times", "≈": "approx", "≠": "neq", "∞": "infty", "√": "surd", "·": "cdot"}
    | {"→": "to", "←": "gets", "↑": "uparrow", "↓": "downarrow", "∩": "cap", "∈": "in", "ℓ": "ell"}
)
_LATEX = (
    {sign: f"$\\{name}$" for sign, name in _MATHEMATICS.items()}
    | {sign: "\\" + sign for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"}
    # Braces keep these from being read as an argument of \\, or from joining into one sign.
    | {"[": "{[}", "*": "{*}", "`": r"\`{}"}
    | {"−": "$-$", "–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", "…": r"\dots{}"}
    | {"ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}", "ł": r"\l{}", "Ł": r"\L{}"}
    | {sign: f"$^{digit}$" for digit, sign in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
    | {sign: f"$_{digit}$" for digit, sign in enumerate("₀₁₂₃₄₅₆₇₈₉")}
)
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0307\u0308\u030a\u030c\u0327", "`'^~=.\"rvc", strict=True)
)


class Cell(NamedTuple):
    text: str
    bold: bool = False
    # A second, lesser line.
    detail: str = ""


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[Cell]]
    # How many of the first columns name the row.
    stubs: int
    note: str = ""
    # How many neighbouring columns belong together.
    span: int = 1


def markdown(title: str, introduction: str, tables: list[Table]) -> str:
    parts = [f"# {_markdown(title)}", _markdown(introduction)]
    for table in tables:
        alignment = [":--"] * table.stubs + ["--:"] * (len(table.header) - table.stubs)
        body = [[_markdown_cell(cell) for cell in row] for row in table.rows]
        lines = [[*map(_markdown, table.header)], alignment, *body]
        grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        parts += [f"## {_markdown(table.title)}", grid, _markdown(table.note)]
    return "\n\n".join(filter(None, parts)) + "\n"


def latex(title: str, introduction: str, tables: list[Table]) -> str:
    """Paragraphs to `\\input`, with no float, so that they can go inside one or over many pages."""
    parts = [
        "% Needs \\usepackage{booktabs}.\n\\begingroup\\footnotesize\\setlength{\\tabcolsep}{4pt}",
        rf"\noindent {_latex(title)}. {_latex(introduction)}\par",
    ]
    for table in tables:
        for index, piece in enumerate(_pieces(table)):
            heading = _latex(table.title) + " (continued)" * (index > 0)
            parts.append(rf"\medskip\noindent {heading}\par\nopagebreak\smallskip")
            parts.append(_tabular(piece))
        if table.note:
            parts.append(rf"\nopagebreak\smallskip\noindent {_latex(table.note)}\par")
    return "\n\n".join([*parts, "\\endgroup\n"])


def _markdown(text: str) -> str:
    text = re.sub(r"([\\|<>*_`\[\]&$~#])", r"\\\1", " ".join(text.split()))
    # At the start of a paragraph these would open a list.
    return re.sub(r"^(\d*)([-+.)])(?= |$)", r"\1\\\2", text)


def _markdown_cell(cell: Cell) -> str:
    text = f"**{_markdown(cell.text)}**" if cell.bold else _markdown(cell.text)
    return f"{text}, {_markdown(cell.detail)}" if cell.detail else text


def _latex(text: str) -> str:
    letters: list[str] = []
    for sign in " ".join(text.split()):
        parts = unicodedata.normalize("NFD", sign)
        plain = all(part.isascii() or part in _ACCENTS for part in parts)
        for part in parts if plain and sign not in _LATEX else sign:
            if part in _ACCENTS and letters:
                letters[-1] = f"\\{_ACCENTS[part]}{{{letters[-1]}}}"
            elif part in "-'" and letters[-1:] in ([part], ["{}" + part]):
                letters.append("{}" + part)  # Two of them would join into a dash or a quote.
            elif part in _LATEX or (part.isascii() and part.isprintable()):
                letters.append(_LATEX.get(part, part))
            else:  # pdfLaTeX would stop at it, so it prints the code point.
                own = part if part.isprintable() else ""
                letters.append(rf"\ifdefined\Umathcode {own}\else{{[U+{ord(part):04X}]}}\fi{{}}")
    return "".join(letters)


def _tabular(table: Table) -> str:
    sides = "l" * table.stubs + "r" * (len(table.header) - table.stubs)

    def stacked(lines: list[str], side: str, anchor: str) -> str:
        inner = r" \\ ".join(lines)
        stack = rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{inner}\end{{tabular}}"
        return stack if len(lines) > 1 else inner

    def entry(cell: Cell) -> str:
        text = rf"\textbf{{{_latex(cell.text)}}}" if cell.bold else _latex(cell.text)
        return stacked([text, *filter(None, [_latex(cell.detail)])], "r", "t")

    header = [
        stacked([*map(_latex, _wrapped(heading))], side, "b")
        for heading, side in zip(table.header, sides, strict=True)
    ]
    lines = [rf"\noindent\begin{{tabular}}{{{sides}}}", r"\toprule", " & ".join(header) + r" \\"]
    lines.append(r"\midrule")
    for index, (_, rows) in enumerate(groupby(table.rows, lambda row: row[: table.stubs - 1])):
        group = [" & ".join(map(entry, row)) + r" \\" for row in rows]
        lines += [r"\addlinespace[2pt]"] * (index > 0 and len(group) > 1) + group
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}\par"])


def _wrapped(heading: str) -> list[str]:
    return textwrap.wrap(heading, _HEADING_CHARACTERS, break_long_words=False)


def _pieces(table: Table) -> Iterator[Table]:
    """The table cut into parts that each fit a page and repeat the names of their rows."""
    texts = [
        [*_wrapped(heading), *(t for row in table.rows for t in (row[j].text, row[j].detail))]
        for j, heading in enumerate(table.header)
    ]
    widths = [2 + max(map(len, column), default=0) for column in texts]
    stubs = list(range(table.stubs))
    groups = [list(stubs)]
    for start in range(table.stubs, len(widths), table.span):
        more = range(start, start + table.span)
        if groups[-1] != stubs and sum(widths[j] for j in (*groups[-1], *more)) > _PAGE_CHARACTERS:
            groups.append(list(stubs))
        groups[-1] += more
    most = _PAGE_LINES // (2 if any(cell.detail for row in table.rows for cell in row) else 1)
    size = -(-len(table.rows) // -(-len(table.rows) // most))
    for group in groups:
        for start in range(0, len(table.rows), size):
            rows = [[row[j] for j in group] for row in table.rows[start : start + size]]
            yield table._replace(header=[table.header[j] for j in group], rows=rows)
