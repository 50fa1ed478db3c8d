# The records of the run.

from ngcs.study.run.records import describe_run


rule record:
    input:
        plan.shards(*plan.active),
        [plan.table(name) for name in plan.active],
    output:
        # What they say of the experiments that this run leaves alone is kept.
        timing=update(f"{RESULTS}/timing.csv"),
        failures=update(f"{RESULTS}/failures.csv"),
        manifest=update(f"{RESULTS}/manifest.json"),
    log:
        f"{RESULTS}/logs/record.log",
    params:
        run=lambda wildcards: as_param(describe_run(plan, plan.active)),
        code=source_digest("ngcs.study.run.records:write_records"),
    script:
        "../scripts/record.py"


rule replicates:
    input:
        plan.shards(*plan.active),
    output:
        f"{RESULTS}/replicates.csv.gz",
    log:
        f"{RESULTS}/logs/replicates.log",
    params:
        code=source_digest("ngcs.study.run.replicates:write_replicates"),
    script:
        "../scripts/replicates.py"
