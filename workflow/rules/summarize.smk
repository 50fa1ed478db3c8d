# Shards to tables, and the records of the run.


rule aggregate:
    input:
        lambda wildcards: plan.shards(wildcards.experiment),
    output:
        table=report(
            f"{RESULTS}/tables/{{experiment}}.csv",
            caption="../report/table.rst",
            category="Tables",
            labels={"experiment": "{experiment}"},
        ),
        differences=f"{RESULTS}/differences/{{experiment}}.csv",
    params:
        grid=lambda wildcards: list(plan.designs[wildcards.experiment].grid),
        code=source_digest("ngcs.study.present.summary:write_summaries"),
    script:
        "../scripts/aggregate.py"


rule record:
    input:
        plan.shards(*plan.active),
    output:
        replicates=f"{RESULTS}/replicates.csv.gz",
        timing=f"{RESULTS}/timing.csv",
        failures=f"{RESULTS}/failures.csv",
        manifest=f"{RESULTS}/manifest.json",
    params:
        shards=as_param({name: plan.shards(name) for name in plan.active}),
        grid=sorted({key for name in plan.active for key in plan.designs[name].grid}),
        settings=as_param(plan.settings()),
        skipped=plan.skipped,
        code=source_digest("ngcs.study.run.records:*"),
    script:
        "../scripts/record.py"
