# The whole study: `snakemake --cores 16`. docs/study.md explains it.

from snakemake.utils import min_version

min_version("9.27")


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
        rules.record.output,
        [] if plan.study.only else [*rules.replicates.output, *rules.html_report.output],


# `snakemake selection` makes that experiment.
for experiment_name in plan.wanted:
    if not workflow.is_rule(experiment_name):
        made = [experiment_name] if experiment_name in plan.active else []

        rule:
            name:
                experiment_name
            input:
                plan.shards(*made),
                plan.outputs(made),
