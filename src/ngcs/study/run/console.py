"""What the terminal shows of a run: its cost, its progress, and where to look afterwards."""

import json
import logging
import threading
import time
from datetime import timedelta
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.common import LogEvent

from ngcs.study.config.plan import Plan, as_param
from ngcs.study.files import read_table
from ngcs.study.run import shards
from ngcs.study.run.costs import START_SECONDS, Costs, in_words
from ngcs.study.run.records import describe_run, write_records

_LISTINGS = (LogEvent.JOB_INFO, LogEvent.JOB_STARTED, LogEvent.JOB_FINISHED, LogEvent.PROGRESS)
_CHATTER = ("Select jobs to execute", "Touching output file", "Rules claiming more threads")
_SECONDS_BETWEEN_LINES = 15


class Console(logging.Filter):
    """Follows a Snakemake workflow. The job listings it hides stay in Snakemake's own log."""

    def __init__(self, workflow: Any, logger: logging.Logger, plan: Plan, costs: Costs) -> None:
        super().__init__()
        self._workflow, self._logger, self._plan, self._costs = workflow, logger, plan, costs
        self._stop = threading.Event()
        self._seconds: dict[Any, float] = {}
        self._forecast = ""
        for handler in logger.handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        event, settings = getattr(record, "event", None), self._workflow.output_settings
        # A dry run has no hook, but it too prints the count of jobs.
        if event == LogEvent.RUN_INFO and settings.dryrun:
            # It comes before and after the listing, which marks every job as done.
            self._forecast = self._forecast or self._estimate()
            record.msg = f"{record.msg}\n{self._forecast}"
        is_listing = event in _LISTINGS or str(record.msg).startswith(_CHATTER)
        return settings.dryrun or settings.verbose or not is_listing

    def start(self) -> None:
        for job in self._workflow.dag.needrun_jobs():
            if job.name == "run_methods":
                Path(job.log[0]).unlink(missing_ok=True)
                if self._workflow.dag.reason(job).forced:
                    digests = self._plan.digests[job.wildcards.experiment]
                    for part in shards.parts_of(job.output[0], digests).values():
                        part.unlink(missing_ok=True)
        self._logger.info(self._estimate())
        threading.Thread(target=self._report_progress, daemon=True).start()

    def finish(self, succeeded: bool) -> None:
        self._stop.set()
        plan, results = self._plan, Path(self._plan.results)
        done = [job for job in self._seconds if self._workflow.dag.finished(job)]
        written = {str(path) for job in done for path in job.output}
        made = [name for name in plan.active if plan.table(name) in written]
        if made and str(results / "manifest.json") not in written:
            write_records(results, json.loads(as_param(describe_run(plan, made))))
        if not succeeded:
            self._logger.error(
                f"Logs are in {results}/logs. The same command carries on from here."
            )
            return
        lines = [f"Tables:      {results}/tables", f"Figures:     {plan.figures_dir}"]
        if str(report := results / "report.html") in written:
            lines = [f"Report:      {report}", f"Leaderboard: {results}/leaderboard.md", *lines]
        elif made and report.is_file():
            lines += [f"{report} is an earlier run's: a run of every experiment renews it."]
        self._logger.info("\n".join(lines))
        if (failures := results / "failures.csv").is_file() and (rows := read_table(failures)):
            message = f"{len(rows)} method calls failed: {failures} has their seeds and errors."
            self._logger.warning(message)

    def _estimate(self) -> str:
        self._costs.guessed.clear()
        self._seconds = {
            job: self._costs.seconds(job.wildcards.experiment, job.output[0])
            if job.name == "run_methods"
            else START_SECONDS * bool(job.output)
            for job in self._workflow.dag.needrun_jobs()
        }
        total = sum(self._seconds.values())
        text = f"Estimated cost: {in_words(total)} of CPU time"
        limits = self._workflow.global_resources
        if limits["_nodes"].value is None and (cores := limits["_cores"].value or 1) > 1:
            wall = max(total / cores, *self._seconds.values())
            text += f", or {in_words(wall)} on {cores} cores"
        if guessed := sorted(self._costs.guessed):
            named = ", ".join(guessed) if len(guessed) < 6 else f"{len(guessed)} methods"
            text += f" (a guess for {named}, which no earlier run has timed)"
        return text + "."

    def _report_progress(self) -> None:
        start, total = time.monotonic(), sum(self._seconds.values())
        while not self._stop.wait(_SECONDS_BETWEEN_LINES):
            done = sum(seconds * self._share_done(job) for job, seconds in self._seconds.items())
            elapsed = time.monotonic() - start
            # The first seconds go to compiling, and say little of the rest.
            known = done > 0.02 * total
            left = f", about {in_words(elapsed * (total / done - 1))} left" if known else ""
            clock = timedelta(seconds=round(elapsed))
            self._logger.info(f"{done / total:4.0%} done after {clock}{left}")

    def _share_done(self, job: Any) -> float:
        if self._workflow.dag.finished(job):
            return 1
        if job.name != "run_methods":
            return 0
        try:
            count = Path(job.log[0]).read_bytes().count(shards.FINISHED.encode())
        except FileNotFoundError:
            return 0
        return count / len(shards.replicates_of(job.output[0]))
