# Check the config before any job, and tell the user how the run stands.

import sys
from pathlib import Path

import ngcs.study
from ngcs.study import use_one_thread

use_one_thread()

from ngcs._compute.cores import usable_cores
from ngcs.study.config.fingerprint import file_digest, source_digest
from ngcs.study.config.parse import ConfigError
from ngcs.study.config.plan import Plan, as_param
from ngcs.study.loading import mark_start
from ngcs.study.run import folder
from ngcs.study.run.console import Console
from ngcs.study.run.costs import Costs

# A cluster job reads these files again; a module leaves the terminal and cores to its host.
IS_MAIN = workflow.is_main_process
IS_MODULE = not workflow.modifier.is_main_snakefile()
WILL_RUN = IS_MAIN and not workflow.output_settings.dryrun

if IS_MAIN:
    mark_start()

try:
    plan = Plan(
        config,
        default=Path(str(workflow.current_basedir)).parents[1] / "config/config.yaml",
        files=workflow.configfiles,
        ask_host=WILL_RUN,
    )
    if WILL_RUN:
        folder.lock(plan.results)
except ConfigError as error:
    sys.exit(str(error))

RESULTS, FIGURES = plan.results, plan.figures_dir
costs = Costs(plan)

if IS_MAIN:
    if notice := plan.notice():
        logger.warning(notice)
    for path in folder.damaged_shards(plan, remove=WILL_RUN):
        logger.warning(f"{path} is damaged, and will be computed again.")
    if WILL_RUN:
        folder.drop_download_marks(plan)

if IS_MAIN and not IS_MODULE:
    console = Console(workflow, logger, plan, costs)
    # More jobs than processors would only fight over them, and over memory.
    if workflow.resource_settings.nodes is None and workflow.resource_settings.cores:
        workflow.register_resource("_cores", min(workflow.cores, usable_cores()))

    onstart:
        console.start()

    onsuccess:
        console.finish(succeeded=True)

    onerror:
        console.finish(succeeded=False)


wildcard_constraints:
    experiment=r"\w+",
    dataset=r"\w+",
    family=r"\w+",
    figure=r"\w+",
    digest=r"[0-9a-f]+",
    first=r"\d+",
    last=r"\d+",
