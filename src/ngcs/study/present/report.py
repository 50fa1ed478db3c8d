"""One offline page: the leaderboards, the claims, then every figure and table."""

import base64
import re
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, StrictUndefined

from ngcs.io.writing import write_files
from ngcs.study.config.presentation import CHAPTERS
from ngcs.study.files import read_table, sort_key, write_table
from ngcs.study.present import claims, frames, leaderboard, markup, tables
from ngcs.study.present.experiment import write_frame
from ngcs.study.present.phrases import View

TEMPLATE = Path(__file__).with_name("report.html.j2")
_CLAIM_COLUMNS = ["experiment", "claim", "verdict", "check", "evidence"]


def write_report(
    views: dict[str, View],
    figures: dict[str, View],
    manifest: dict[str, Any],
    paths: dict[str, str],
) -> None:
    """Write the files `page`, `claims`, `leaderboard`, `markdown` and `latex`.

    An experiment that this run skipped is shown with the results that an earlier one left.
    """
    results, images = (Path(manifest["config"][key]) for key in ("results_dir", "figures_dir"))
    ordered = sorted(views.values(), key=_place)
    readable, findings, standings = {}, [], {}
    for view in ordered:
        name = view["name"]
        table, gaps, own = (
            results / f"{folder}/{name}.csv" for folder in ("tables", "differences", "standings")
        )
        found = [claims.Finding("not checked", "", "It has no tables.")] * len(view["claims"])
        if table.is_file() and gaps.is_file():
            means, paired = frames.read(table, view["grid"]), frames.read(gaps, view["grid"])
            readable[name] = {
                "introduction": tables.explanation(means),
                "tables": tables.experiment_tables(view, means, paired),
            }
            found = [claims.check(claim, view, means, paired) for claim in view["claims"]]
        if own.is_file() and view["leaderboard"]:
            standings[name] = _read_standings(own, view)
        findings += [
            {"experiment": name, "part": view["part"], "claim": claim["text"], **finding._asdict()}
            for claim, finding in zip(view["claims"], found, strict=True)
        ]
    boards, long = leaderboard.leaderboards(ordered, standings)

    chapters: dict[str, list] = {}
    for name, figure in sorted(figures.items(), key=lambda item: _place(item[1])):
        image = images / f"{name}.png"
        encoded = base64.b64encode(image.read_bytes()).decode() if image.is_file() else None
        chapters.setdefault(figure["part"], []).append(figure | {"name": name, "image": encoded})
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    page = environment.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        boards=boards,
        boards_explained=leaderboard.EXPLANATION,
        findings=findings,
        findings_explained=claims.EXPLANATION,
        chapters=chapters,
        chapter_titles=CHAPTERS,
        views=views,
        readable=readable,
        manifest=manifest,
        timing=read_table(results / "timing.csv"),
        failures=read_table(results / "failures.csv"),
    )
    write_frame(paths["leaderboard"], long)
    write_table(paths["claims"], _CLAIM_COLUMNS, findings)
    board = "Leaderboards", leaderboard.EXPLANATION, boards
    texts = {"page": page, "markdown": markup.markdown(*board), "latex": markup.latex(*board)}
    write_files({Path(paths[key]): text for key, text in texts.items()})


def _place(view: View) -> tuple:
    """By chapter, then by a title's number, such as "3a." or "B.", then in the config's order."""
    number = re.match(r"(\d+[a-z]?|[A-Z])\.|", view["title"])
    return list(CHAPTERS).index(view["part"]), sort_key(number and number[1])


def _read_standings(path: Path, view: View) -> pl.DataFrame:
    settings = view["grid"].get(view["leaderboard"]["by"], [])
    frame = frames.read(path, {"setting": settings}).with_columns(pl.col("leads") == "True")
    return frame.cast(pl.Schema(leaderboard.STANDINGS)).filter(
        frames.among("metric", view["leaderboard"]["metrics"])
    )
