"""One offline page of every figure and table."""

import base64
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from ngcs.study import CHAPTERS
from ngcs.study.files import Row, parameters_of, read_table, sort_key, write_text
from ngcs.study.present.slides import layout, read_published

TEMPLATE = Path(__file__).with_name("report.html.j2")


def write_report(figures: dict[str, Any], manifest: dict[str, Any], path: str) -> None:
    config = manifest["config"]
    results = Path(config["results_dir"])
    chapters: dict[str, list] = {part: [] for part in CHAPTERS}
    for name, figure in sorted(figures.items(), key=lambda item: sort_key(item[1]["title"])):
        source = figure["experiment"]
        experiment = config["experiments"][source]
        image, table = Path(config["figures_dir"], f"{name}.png"), results / f"tables/{source}.csv"
        section = figure | {"name": name, "skipped": source in manifest["skipped_experiments"]}
        section |= {"image": None, "claim": "", "table": None, "slides": None}
        if image.is_file():
            section["image"] = base64.b64encode(image.read_bytes()).decode()
        if name == source and table.is_file() and (rows := read_table(table)):
            section |= {"claim": experiment["claim"], "table": _wide(rows)}
            if experiment["slides_layout"]:
                labels = dict(figure["methods"])
                lines = layout(rows, read_published(experiment["reference"]), list(labels))
                section["slides"] = {"labels": labels.values(), "lines": lines}
        chapters[figure["part"]].append(section)
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    page = environment.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        chapters={CHAPTERS[part]: sections for part, sections in chapters.items() if sections},
        manifest=manifest,
        timing=read_table(results / "timing.csv"),
        failures=read_table(results / "failures.csv"),
    )
    write_text(path, page)


def _wide(rows: list[Row]) -> dict[str, Any]:
    """A line per grid point and metric, with a column per method."""
    keys = [*parameters_of(rows), "metric"]
    methods = sorted({row["method"] for row in rows})
    lines: dict[tuple, dict[str, str]] = {}
    for row in rows:
        label = tuple(f"{row[k]:g}" if isinstance(row[k], float) else row[k] or "" for k in keys)
        error = "" if row["mcse"] is None else f" ({row['mcse']:.2g})"
        lines.setdefault(label, {})[row["method"]] = f"{row['mean']:.4g}{error}"
    return {
        "header": [*keys, *methods],
        "lines": [[*label, *(cells.get(m, "") for m in methods)] for label, cells in lines.items()],
    }
