"""All the Snakefile needs to know about a study: its jobs, figures and file names."""

import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ngcs.study.config.catalog import WARM_UPS
from ngcs.study.config.figures import design_figures, outputs_of
from ngcs.study.config.fingerprint import source_digest
from ngcs.study.config.jobs import design_experiment, job_digest
from ngcs.study.config.parse import ConfigError, parse_study, read_yaml, unknown
from ngcs.study.config.schema import MAX_JOBS
from ngcs.study.datasets import DatasetUnavailable, dataset_files
from ngcs.study.files import sort_key

# Assumed where a generator's parameters do not tell the size of X.
_TYPICAL_ENTRIES = 20_000_000


class Plan:
    """A checked config.

    Parameters
    ----------
    config : dict
        As read from YAML. If it has no experiments, it is laid over the file `default`.
    name : str
        The subfolder of `results` and `figures` for a config that does not say where to write.

    Raises
    ------
    ConfigError
        At the first mistake.
    """

    def __init__(self, config: dict, default: str | Path | None = None, name: str = "own") -> None:
        if default and "experiments" not in config:
            base = read_yaml(default)
            if isinstance(config.get("methods"), dict):
                config = config | {"methods": base.get("methods", {}) | config["methods"]}
            config = base | config
        self.study = study = parse_study(config)
        self.results = study.results_dir = str(Path(study.results_dir or f"results/{name}"))
        self.figures_dir = study.figures_dir = str(Path(study.figures_dir or f"figures/{name}"))
        self.designs = {name: design_experiment(name, study) for name in study.experiments}
        self.figures = design_figures(study, self.designs)

        only = study.only.split(",") if isinstance(study.only, str) else study.only
        for name in only or []:
            if name not in study.experiments:
                raise unknown("only", "experiment", name, study.experiments)
        wanted = [name for name in study.experiments if not only or name in only]
        jobs = sum(len(self.designs[name].jobs) * len(self._starts(name)) for name in wanted)
        if jobs > MAX_JOBS:
            problem = f"it makes {jobs:,} jobs; the limit is {MAX_JOBS:,}. Raise block_size."
            raise ConfigError("repetitions", problem)

        files, self._unavailable = {}, {}
        for dataset in sorted({one for name in wanted for one in self.designs[name].datasets}):
            try:
                files[dataset] = dataset_files(dataset)
            except DatasetUnavailable as error:
                self._unavailable[dataset] = str(error)
        self.active = [name for name in wanted if files.keys() >= {*self.designs[name].datasets}]
        self.skipped = [name for name in wanted if name not in self.active]
        self._digests = {
            (name, family): job_digest(
                family, job, [file for one in self.designs[name].datasets for file in files[one]]
            )
            for name in self.active
            for family, job in self.designs[name].jobs.items()
        }

    def notice(self) -> str:
        """What is skipped for want of data, and how to supply it."""
        if not self.skipped:
            return ""
        heading = f"Skipping {', '.join(self.skipped)}: any earlier results stay as they are."
        return "\n  ".join([heading, *self._unavailable.values()])

    def job(self, experiment: str, family: str, digest: str | None = None) -> dict[str, Any]:
        # A cluster job reads the config again, perhaps after an edit.
        if digest and digest != self._digests[experiment, family]:
            raise ValueError(f"The config or code of {experiment} has changed. Run again.")
        return self.designs[experiment].jobs[family]

    def shards(self, *experiments: str) -> list[str]:
        """Blocks start at multiples of their size, so more repetitions only add blocks."""
        return [
            f"{self.results}/shards/{name}/{family}-{self._digests[name, family]}/"
            f"{start}-{min(start + starts.step, starts.stop) - 1}.json"
            for name in experiments
            for family in self.designs[name].jobs
            for starts in [self._starts(name)]
            for start in starts
        ]

    def compiled(self, family: str) -> list[str]:
        if family not in WARM_UPS:
            return []
        return [f"{self.results}/compiled/{family}-{source_digest(WARM_UPS[family])}"]

    def outputs(self, experiments: Iterable[str]) -> list[str]:
        """Their tables and figures."""
        return [path for name in experiments for path in outputs_of(name, self.study, self.figures)]

    def memory_mb(self, experiment: str) -> int:
        """Python and its libraries, and six copies of the largest X."""
        return 600 + math.ceil(48e-6 * (max(self.designs[experiment].sizes) or _TYPICAL_ENTRIES))

    def minutes(self, experiment: str, family: str, replicates: int) -> int:
        """Start-up, and a generous microsecond per entry of X per call."""
        entries = sum(size or _TYPICAL_ENTRIES for size in self.designs[experiment].sizes)
        calls = sum(len(method["variants"]) for method in self.job(experiment, family)["methods"])
        return 10 + math.ceil(1e-6 * entries * calls * replicates / 60)

    def settings(self) -> dict[str, Any]:
        """The config with its defaults filled in and its lists in order."""
        return _sorted(self.study.model_dump(exclude={"only"}))

    def _starts(self, name: str) -> range:
        experiment = self.study.experiments[name]
        repetitions = experiment.repetitions or self.study.repetitions
        return range(0, repetitions, experiment.block_size or self.study.block_size)


def as_param(value: Any) -> str:
    """Snakemake compares text reliably from run to run, but not every nested value."""
    return json.dumps(value, sort_keys=True)


def _sorted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _sorted(item) for key, item in value.items()}
    return sorted(value, key=sort_key) if isinstance(value, list) else value
