"""The keys of a config that say how results are shown. None of them changes a number."""

from typing import Annotated, Any, Literal

from pydantic import Field

from ngcs.study.config.fields import Name, Section

Part = Literal["paper", "check", "extension", "other"]
CHAPTERS = {
    "paper": "Reproduction of the slides",
    "check": "Checks of the slides' claims",
    "extension": "Beyond the paper",
    "other": "Experiments",
}
Inches = Annotated[float, Field(ge=2, le=40)]


class Style(Section):
    """Defaults for every figure. `order` and `labels` also hold in tables and the report."""

    width: Inches | None = None
    """In inches, as in `3.3` for one column; by default the panels decide."""
    order: list[Any] = []
    """Methods, metrics or values to show first. The rest follow in the config's order."""
    labels: dict[Any, str] = {}
    """What to call a method, metric, parameter or value, as in `{ngcs: Theirs}`."""
    colours: dict[Name, str] = {}
    """Matplotlib colours by method, as in `{ngcs: "#0072b2"}`."""
    title: bool = True
    """`false` drops the title and the note under it."""


class Figure(Style):
    """A figure. Swept parameters that are not on an axis become panels."""

    kind: Literal["lines", "points", "histogram", "phase", "cuts"] = "lines"
    """`lines` draws `points` if `x` is not numeric. The others are the paper's figures."""
    x: str | None = None
    """A parameter or `method`; by default the numeric parameter with the most values."""
    y: str | None = None
    """The vertical axis of a phase diagram."""
    rows: str | None = None
    """A parameter, or `method`, to lay out down the page."""
    columns: str | None = None
    """A parameter, or `method`, to lay out across the page."""
    hue: str | None = None
    """A parameter whose values share a panel, in place of the methods."""
    metrics: list[str] | None = None
    """The metrics to draw; by default all."""
    methods: list[str] | None = None
    """The methods to draw; by default all."""
    versus: str | None = None
    """Draw each method's paired difference from this one."""
    where: dict[str, Any] = {}
    """Keep only these values of these parameters."""
    log: Literal["", "x", "y", "xy"] = ""
    """The logarithmic axes: `x` is the parameter's and `y` the metric's."""
    share: bool = True
    """Whether a metric's panels share one scale."""
    overlay: str | None = None
    """A metric of the first method to draw as a dashed line, or as a phase diagram's boundary."""
    level: dict[str, float | Literal["diagonal"]] = {}
    """Dotted guides by metric, as in `{fdp: 0.05}`: a height, or `diagonal`."""
    mark: dict[str, float | str] = {}
    """Vertical lines by label: a value of `x`, or a setting that gives one, as in `{True K: K}`."""
    height: Annotated[float, Field(ge=1, le=60)] | None = None
    """In inches; by default the panels decide."""
    title: str | bool | None = None  # type: ignore[assignment]
    """By default the experiment's. `false` drops it and the note under it."""
    caption: str | None = None
    """By default the experiment's."""
    part: Part | None = None
    """By default the experiment's."""


class Leaderboard(Section):
    """An experiment's column in its task's leaderboard: one metric, averaged over the grid."""

    metric: str | None = None
    """By default, of the metrics with a best value, the first that the most methods have."""
    where: dict[str, Any] = {}
    """Keep only these values of these parameters."""
    by: str | None = None
    """A parameter whose values each get a column."""


class Claim(Section):
    """A statement, and the check that the tables must pass at every grid point."""

    text: str
    """The statement."""
    method: str
    """The method it is about."""
    metric: str
    """The metric it is about."""
    where: dict[str, Any] = {}
    """Check only these values of these parameters."""
    given: dict[str, float] = {}
    """Check only where these metrics of the method are at least this high."""
    beats: list[str] | Literal["all"] = []
    """Methods that it is significantly better than; `all` is every other but the oracles."""
    versus: list[str] = []
    """Bound its paired difference from each of these methods, in place of its mean."""
    along: str | None = None
    """Bound its change from this parameter's first value to its last, in place of its mean."""
    at_least: float | str | None = None
    """A number, a swept parameter or another metric."""
    at_most: float | str | None = None
    """A number, a swept parameter or another metric."""


class MethodDisplay(Section):
    """How a named method is shown."""

    label: str | None = None
    """Its name in figures and tables."""


class ExperimentDisplay(Section):
    """How an experiment is shown."""

    figure: Figure = Figure()
    """The figure named after the experiment."""
    more_figures: dict[Name, Figure] = {}
    """Further figures, by file name."""
    title: str | None = None
    """The heading of its figure and report section. A number, as in `2b.`, sorts the report."""
    caption: str = ""
    """Shown in the reports, before the grid's settings. `{N}` stands for the value of `N`."""
    claim: str = ""
    """What the slides say, shown in the report."""
    claims: list[Claim] = []
    """Statements to check against its tables. The report says whether each held."""
    leaderboard: Leaderboard | Literal[False] = Leaderboard()
    """How it enters its task's leaderboard. `false` keeps it out."""
    better: dict[str, Literal["higher", "lower", "neither"]] = {}
    """Which way a metric is better: `higher`, `lower`, or for a plug-in by default `neither`."""
    oracles: list[str] = []
    """Plug-in methods that see the truth. Like the built-in ones, they are never ranked."""
    part: Part = "other"
    """The report's chapter."""
    slides_layout: bool = False
    """Open its Markdown and LaTeX with the figure's methods as the slides' regression table."""
    reference: str | None = None
    """A CSV of published numbers to show beside this run's, like `config/slides_weibo.csv`."""


class StudyDisplay(Section):
    """How the whole study is shown."""

    style: Style = Style()
    """Defaults for every figure."""
