"""All the Snakefile needs to know about a study: its jobs, figures and file names."""

import json
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

import ngcs
from ngcs.study.config import extends
from ngcs.study.config.catalog import WARM_UPS
from ngcs.study.config.figures import design_figures, outputs_of
from ngcs.study.config.fingerprint import digest, source_digest
from ngcs.study.config.jobs import Design, design_experiment, job_digest
from ngcs.study.config.parse import ConfigError, IdleParameterError, parse_study, read_yaml, unknown
from ngcs.study.config.schema import MAX_JOBS
from ngcs.study.config.supply import survey

_STANDARD = Path("config/config.yaml")
_PAPERS_PARTS = ("paper", "check")
# Assumed where a generator's parameters do not tell the size of X.
_GENEROUS_ENTRIES = 20_000_000


class Plan:
    """A checked config.

    Parameters
    ----------
    config : dict
        As read from YAML.
    default : path
        The standard study's config; by default that of the checkout. `config` may extend it, and
        is laid over it if it has no experiments.
    files : paths
        The files that `config` was read from. They name its folders if it does not say where to
        write, and its own paths may lead from theirs.
    ask_host : bool
        Find out whether the missing data sets can be downloaded, and skip what needs them if not.

    Raises
    ------
    ConfigError
        At the first mistake.
    """

    def __init__(
        self,
        config: dict,
        default: str | Path | None = None,
        files: Sequence[str | Path] = (),
        ask_host: bool = False,
    ) -> None:
        default = Path(default or _standard_config())
        self.repository = default.parent.parent
        inherited = self._read(config, default, files)
        study = self.study
        if study.part:
            self._keep_papers_part()
        self.designs = {name: self._design(name, inherited) for name in study.experiments}
        self.figures = self._design_figures(inherited)

        only = study.only.split(",") if isinstance(study.only, str) else study.only
        for name in only or []:
            if name not in study.experiments:
                raise unknown("only", "experiment", name, study.experiments)
        self.wanted = [name for name in study.experiments if not only or name in only]
        if (jobs := sum(len(self._starts(name)) for name in self.wanted)) > MAX_JOBS:
            problem = f"it makes {jobs:,} jobs; the limit is {MAX_JOBS:,}. Raise block_size."
            raise ConfigError("repetitions", problem)

        needs = {name: self.designs[name].datasets for name in self.wanted}
        self.supply = supply = survey({one for name in needs for one in needs[name]}, ask_host)
        self.active = [name for name in needs if supply.digests.keys() >= {*needs[name]}]
        self.skipped = [name for name in needs if name not in self.active]
        # Experiment -> method -> the digest under which its numbers are stored.
        self.digests = {
            name: {
                method: job_digest(job, [supply.digests[one] for one in needs[name]])
                for method, job in self.designs[name].jobs.items()
            }
            for name in self.active
        }

    def notice(self) -> str:
        """What is left out for want of data or a package, and how to supply it."""
        lines = []
        if self.skipped:
            lines = [f"Skipping {', '.join(self.skipped)}: any earlier results stay as they are."]
            lines += [f"  {reason}" for reason in self.supply.unavailable.values()]
        lacking = {k: v for name in self.active for k, v in self.designs[name].lacking.items()}
        lines += [f"Leaving out {name}: {reason}" for name, reason in lacking.items()]
        return "\n".join(lines)

    def job(self, experiment: str, expected: str | None = None) -> dict[str, Any]:
        """The plain dictionary that `ngcs.study.run.runner` runs."""
        # A cluster job reads the config again, perhaps after an edit.
        if expected and expected != digest(self.digests[experiment]):
            raise ValueError(f"The config or code of {experiment} has changed. Run again.")
        jobs = list(self.designs[experiment].jobs.values())
        return jobs[0] | {"methods": [method for job in jobs for method in job["methods"]]}

    def shards(self, *experiments: str) -> list[str]:
        """Blocks start at multiples of their size, so more repetitions only add blocks."""
        return [
            f"{self.results}/shards/{name}/{digest(self.digests[name])}/"
            f"{start}-{min(start + starts.step, starts.stop) - 1}.json"
            for name in experiments
            for starts in [self._starts(name)]
            for start in starts
        ]

    def prerequisites(self, experiment: str) -> list[str]:
        """The marks that its data sets are downloaded and its kernels compiled."""
        design = self.designs[experiment]
        paths = [self.downloaded(one) for one in design.datasets if one in self.supply.to_download]
        families = [family for family in design.families if family in WARM_UPS]
        marks = [f"{family}-{source_digest(WARM_UPS[family])}" for family in families]
        return paths + [f"{self.results}/compiled/{mark}" for mark in marks]

    def downloaded(self, dataset: str) -> str:
        return f"{self.results}/compiled/downloaded/{dataset}"

    def table(self, experiment: str) -> str:
        return f"{self.results}/tables/{experiment}.csv"

    def outputs(self, experiments: Iterable[str]) -> list[str]:
        """Their tables and figures."""
        return [path for name in experiments for path in outputs_of(name, self.study, self.figures)]

    def repetitions(self, experiment: str) -> int:
        return self.study.experiments[experiment].repetitions or self.study.repetitions

    def memory_mb(self, experiment: str) -> int:
        """Python and its libraries, and six copies of the largest X."""
        return 600 + math.ceil(48e-6 * (max(self.designs[experiment].sizes) or _GENEROUS_ENTRIES))

    def minutes(self, experiment: str, replicates: int) -> int:
        """Start-up, and a generous microsecond per entry of X per call."""
        entries = sum(size or _GENEROUS_ENTRIES for size in self.designs[experiment].sizes)
        calls = sum(len(method["variants"]) for method in self.job(experiment)["methods"])
        return 10 + math.ceil(1e-6 * entries * calls * replicates / 60)

    def _starts(self, name: str) -> range:
        size = self.study.experiments[name].block_size or self.study.block_size
        return range(0, self.repetitions(name), size)

    def _read(self, config: dict, default: Path, files: Sequence[str | Path]) -> set[str]:
        """Set the study and its folders, and return the paths of the keys that it inherits."""
        names = [Path(file).stem for file in files if extends.is_own_study(read_yaml(file))]
        standard = {}
        if extends.builds_on_standard(config):
            if not default.is_file():
                raise ConfigError("experiments", f"the standard study, {default}, is not there.")
            standard = read_yaml(default)
        folder = names[-1] if names else "own"
        if config.get("part") and not extends.is_own_study(config):
            # With fewer methods, its tables must not replace the whole study's.
            config = {"results_dir": "results/paper", "figures_dir": "figures/paper"} | config
        config, inherited = extends.resolve(config, standard)
        folders = [*(Path(file).parent for file in files), self.repository]
        self.study = study = parse_study(extends.located(config, folders))
        self.results = study.results_dir = str(Path(study.results_dir or f"results/{folder}"))
        self.figures_dir = study.figures_dir = str(Path(study.figures_dir or f"figures/{folder}"))
        return inherited

    def _keep_papers_part(self) -> None:
        experiments = {k: v for k, v in self.study.experiments.items() if v.part in _PAPERS_PARTS}
        if not experiments:
            raise ConfigError("part", "no experiment has `part: paper`.")
        for experiment in experiments.values():
            experiment.more_figures = {
                name: figure
                for name, figure in experiment.more_figures.items()
                if figure.part in (None, *_PAPERS_PARTS)
            }
        self.study.experiments = experiments

    def _design(self, name: str, inherited: set[str]) -> Design:
        """An inherited key of the grid goes if it only served methods or metrics now replaced."""
        while True:
            try:
                return design_experiment(name, self.study)
            except IdleParameterError as error:
                keys = error.path.split(".")[:4]
                if ".".join(keys) not in inherited:
                    raise
                del self.study.experiments[name].grid[keys[3]]

    def _design_figures(self, inherited: set[str]) -> dict[str, dict[str, Any]]:
        """An inherited display key that does not fit the changed experiment takes its default."""
        while True:
            try:
                return design_figures(self.study, self.designs)
            except ConfigError as error:
                keys = error.path.split(".")
                if ".".join(keys[:3]) not in inherited:
                    raise
                experiment = self.study.experiments[keys[1]]
                section = getattr(experiment, keys[2])
                if not ((keys[3:] and _reset(section, keys[3])) or _reset(experiment, keys[2])):
                    raise


def as_param(value: Any) -> str:
    """Snakemake compares text reliably from run to run, but not every nested value."""
    # The first pass makes every key text: YAML's may mix it with numbers, which do not sort.
    return json.dumps(json.loads(json.dumps(value)), sort_keys=True)


def _standard_config() -> Path:
    in_checkout = Path(ngcs.__file__).parents[2] / _STANDARD
    return in_checkout if in_checkout.is_file() else _STANDARD


def _reset(section: Any, key: str) -> bool:
    """Give a key its default; return whether that changed it."""
    field = type(section).model_fields.get(key) if isinstance(section, BaseModel) else None
    if field is None or field.is_required() or getattr(section, key) == field.get_default():
        return False
    setattr(section, key, field.get_default())
    return True
