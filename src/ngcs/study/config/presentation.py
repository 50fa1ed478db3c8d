"""The keys of a config that say how results are shown. None of them changes a number."""

from typing import Any, Literal

from ngcs.study.config.fields import Name, Section

Part = Literal["paper", "extension", "other"]


class Figure(Section):
    """A figure. Swept parameters that are not on an axis become panels."""

    kind: Literal["lines", "histogram", "phase", "cuts"] = "lines"
    """`lines` draws points if `x` is not numeric. The others are those of the paper's figures."""
    x: str | None = None
    """The horizontal axis; by default the numeric parameter with the most values."""
    y: str | None = None
    """The vertical axis of a phase diagram."""
    rows: str | None = None
    """A parameter to lay out down the page."""
    metrics: list[str] | None = None
    """The metrics to draw; by default all."""
    methods: list[str] | None = None
    """The methods to draw; by default all."""
    where: dict[str, Any] = {}
    """Keep only these values of these parameters."""
    log: Literal["", "x", "y", "xy"] = ""
    """The logarithmic axes."""
    overlay: str | None = None
    """A metric of the first method to draw as a dashed line, or as a phase diagram's boundary."""
    level: dict[str, float | Literal["diagonal"]] = {}
    """Dotted guides by metric, as in `{fdp: 0.05}`: a height, or `diagonal`."""
    title: str | None = None
    """By default the experiment's."""
    caption: str | None = None
    """By default the experiment's."""
    part: Part | None = None
    """By default the experiment's."""


class MethodDisplay(Section):
    """How a named method is shown."""

    label: str | None = None
    """Its name in figures."""


class ExperimentDisplay(Section):
    """How an experiment is shown."""

    figure: Figure = Figure()
    """The figure named after the experiment."""
    more_figures: dict[Name, Figure] = {}
    """Further figures, by file name."""
    title: str | None = None
    """The heading of its figure and report section. The report is sorted by it."""
    caption: str = ""
    """Shown in the reports."""
    claim: str = ""
    """What the slides say, shown in the report."""
    part: Part = "other"
    """The report's chapter."""
    slides_layout: bool = False
    """Also write the figure's methods as the slides' regression table, in Markdown and LaTeX."""
    reference: str | None = None
    """A CSV of published numbers to show beside ours, laid out as `config/slides_weibo.csv`."""


class StudyDisplay(Section):
    """How the whole study is shown."""
