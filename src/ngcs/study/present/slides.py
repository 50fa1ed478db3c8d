"""The Weibo regression table in the slides' layout, as Markdown and LaTeX."""

import re

from ngcs.study.files import Row, parameters_of, read_table, write_text

_METRICS = {"rmse": "RMSE", "n_selected": "selected", "n_true": "true"}
_LATEX_HEADINGS = r"RMSE & $|\hat{S}|$ & $|\hat{S} \cap S|$"
_LATEX_SPECIALS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "χ": r"$\chi$",
    "²": "$^2$",
} | {character: "\\" + character for character in "&%$#_{}"}
_NOTE = (
    "RMSE with its Monte Carlo standard error in square brackets; columns selected, and the true "
    "ones among them, with their standard deviations in round brackets."
)


def read_published(path: str | None) -> list[Row]:
    """Published numbers, from a row per method with `name` and `name_sd` columns, as table rows."""
    wide = read_table(path) if path else []
    grid = parameters_of(wide) if wide else []
    return [
        {key: row[key] for key in (*grid, "method")}
        | {"metric": metric, "mean": row[metric], "sd": row.get(f"{metric}_sd")}
        for row in wide
        for metric in row
        if metric not in (*grid, "method") and not metric.endswith("_sd")
    ]


def layout(table: list[Row], published: list[Row], methods: list[str]) -> list[list[str]]:
    """A line per sample size with three cells per method, each followed by the slides' line."""
    [parameter] = parameters_of(table)
    lines = []
    for size in dict.fromkeys(row[parameter] for row in table):
        for source, rows in (("ours", table), ("slides", published)):
            found = {(r["method"], r["metric"]): r for r in rows if r[parameter] == size}
            if found:
                cells = [_cell(found.get((m, metric))) for m in methods for metric in _METRICS]
                lines.append([f"{size:g}" if isinstance(size, float) else size, source, *cells])
    return lines


def write_slides_tables(
    table: str, reference: str | None, title: str, labels: dict[str, str], markdown: str, latex: str
) -> None:
    rows = read_table(table)
    lines = layout(rows, read_published(reference), list(labels))
    [parameter] = parameters_of(rows)

    names = [f"{label}: {heading}" for label in labels.values() for heading in _METRICS.values()]
    header = [_markdown(name) for name in (parameter, "source", *names)]
    body = [f"| {' | '.join(line)} |" for line in (header, ["--:"] * len(header), *lines)]
    write_text(markdown, "\n".join([f"# {_markdown(title)}", "", _NOTE, "", *body, ""]))

    spans = [rf"\multicolumn{{3}}{{c}}{{{_latex(label)}}}" for label in labels.values()]
    body = [
        f"% {' '.join(title.split())}. {_NOTE}",
        rf"\begin{{tabular}}{{rl{'|rrr' * len(labels)}}}",
        r"\hline",
        " & ".join(["", "", *spans]) + r" \\",
        " & ".join([_latex(parameter), "source", *[_LATEX_HEADINGS] * len(labels)]) + r" \\",
        r"\hline",
        *(" & ".join(map(_latex, line)) + r" \\" for line in lines),
        r"\hline",
        r"\end{tabular}",
    ]
    write_text(latex, "\n".join([*body, ""]))


def _cell(row: Row | None) -> str:
    if row is None:
        return ""
    if row["metric"] != "rmse":
        return f"{row['mean']:.1f}" + ("" if row["sd"] is None else f" ({row['sd']:.2f})")
    return f"{row['mean']:.3f} [{row['mcse']:.3f}]" if row.get("mcse") else f"{row['mean']:.2f}"


def _markdown(text: str) -> str:
    return re.sub(r"([\\|<>*_`\[\]])", r"\\\1", text)


def _latex(text: str) -> str:
    return "".join(_LATEX_SPECIALS.get(character, character) for character in text)
