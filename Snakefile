# The whole study: `snakemake --cores 16`. docs/study.md explains it.

from snakemake.utils import min_version

min_version("9.0")


report: "workflow/report/study.rst"


include: "workflow/rules/plan.smk"
include: "workflow/rules/simulate.smk"
include: "workflow/rules/record.smk"
include: "workflow/rules/present.smk"


rule all:
    default_target: True
    input:
        # Asking for the shards makes a fresh clone recompute the committed tables.
        plan.shards(*plan.active),
        plan.outputs(plan.active),
        [] if plan.study.only else [*rules.record.output, *rules.html_report.output],
