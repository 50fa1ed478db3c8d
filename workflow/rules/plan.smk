# Check the config before any job, and say what a run leaves out.

import sys
from pathlib import Path

import ngcs.study
from ngcs.study import CHAPTERS, use_one_thread

use_one_thread()

from ngcs.study.config.fingerprint import file_digest, source_digest
from ngcs.study.config.parse import ConfigError, read_yaml
from ngcs.study.config.plan import Plan, as_param
from ngcs.study.files import read_table
from ngcs.study.loading import drop_stale_kernels, mark_start

if workflow.is_main_process:
    mark_start()

try:
    name = "own"
    for file in workflow.overwrite_configfiles or []:
        if "experiments" in read_yaml(file):
            name = Path(file).stem
    plan = Plan(config, default=Path(workflow.basedir, "config/config.yaml"), name=name)
except ConfigError as error:
    sys.exit(str(error))

RESULTS, FIGURES = plan.results, plan.figures_dir

if plan.skipped and workflow.is_main_process:
    logger.warning(plan.notice())


wildcard_constraints:
    experiment=r"\w+",
    family=r"\w+",
    figure=r"\w+",
    digest=r"[0-9a-f]+",
    first=r"\d+",
    last=r"\d+",


onstart:
    drop_stale_kernels(Path(ngcs.__file__).parent)


onsuccess:
    failures = Path(RESULTS, "failures.csv")
    # With `only`, that file is an earlier run's.
    if not plan.study.only and failures.is_file() and (count := len(read_table(failures))):
        logger.warning(f"{count} method calls failed: {failures} has their seeds and errors.")
