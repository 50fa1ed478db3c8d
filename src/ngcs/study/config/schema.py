"""The one definition of a config. Validation and `config/README.md` are both made from it."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from ngcs.study.config.catalog import TASKS
from ngcs.study.config.fields import Count, Name
from ngcs.study.config.presentation import ExperimentDisplay, MethodDisplay, StudyDisplay

MAX_CELLS = 50_000
MAX_JOBS = 20_000
MAX_ENTRIES = 2_000_000_000


class Method(MethodDisplay):
    """A named method. Any other key is a parameter, and a list of values sweeps it."""

    model_config = ConfigDict(extra="allow")

    use: str
    """A built-in, `file.py:function`, `file.R:function`, or a class such as `sklearn.svm.SVR`."""
    family: Name | None = None
    """Has no effect: all the methods of an experiment share their work."""


class Experiment(ExperimentDisplay):
    """An experiment: one table and at least one figure."""

    extends: Name | None = None
    """A standard experiment to start from. `grid` is merged with its grid; other keys replace."""
    methods: Annotated[list[str], Field(min_length=1)]
    """Built-in or named methods, or anything `use` accepts."""
    add_methods: list[str] = []
    """Methods to run beside those inherited."""
    grid: Annotated[dict[str, Any], Field(min_length=1)]
    """Parameters of the generator, methods and metrics: a value, a list, or named cases."""
    task: Literal[*TASKS] = "selection"  # type: ignore[valid-type]
    """What the methods must answer."""
    generator: str = "simulated"
    """A built-in generator or `file.py:function`."""
    network_model: str | None = None
    """A `file.py:function` that draws the network for the generator's covariates."""
    metrics: Annotated[list[str], Field(min_length=1)] | None = None
    """Built-in metrics or `file.py:function`; by default the task's."""
    repetitions: Count | None = None
    """By default the study's."""
    block_size: Count | None = None
    """By default the study's."""


class Study(StudyDisplay):
    """A study: its experiments, and the settings that they share."""

    experiments: Annotated[dict[Name, Experiment], Field(min_length=1)]
    """By name. A config without this key or `extends` changes the standard study's settings."""
    extends: Name | list[Name] | None = None
    """Start from every experiment of the standard study (`standard`), or from those named."""
    add_methods: list[str] | dict[str, list[str]] = []
    """Methods to add to every experiment, or by task, as in `{clustering: [mine.py:f]}`."""
    methods: dict[Name, Method] = {}
    """Named methods that experiments can list."""
    seed: Annotated[int, Field(strict=True)] = 2025
    """Every other seed is hashed from it."""
    repetitions: Count = 50
    """Replicates at each grid point."""
    block_size: Count = 25
    """Replicates in a job. It changes no number."""
    results_dir: Annotated[str, Field(pattern=r"^[^{}]+$")] | None = None
    """Where tables, shards and the report go; for `my.yaml`, by default `results/my`."""
    figures_dir: Annotated[str, Field(pattern=r"^[^{}]+$")] | None = None
    """Where figures go; for `my.yaml`, by default `figures/my`."""
    part: Literal["paper"] | None = None
    """With `paper`, run only the paper's experiments and methods, into `results/paper`."""
    only: list[str] | str | None = None
    """Make just these experiments' tables and figures, as in `--config only=selection`."""
