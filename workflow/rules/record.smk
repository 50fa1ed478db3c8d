# The records of the run.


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
