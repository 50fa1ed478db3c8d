# Data sets and kernels, then one job for each experiment and block of replicates.

from functools import cache

# The digest covers a job's settings and code, so a stale shard is never asked for.
BLOCK = "{experiment}/{digest}/{first}-{last}"


@cache
def job_of(experiment, digest):
    return as_param(plan.job(experiment, digest))


def minutes(wildcards, attempt):
    replicates = int(wildcards.last) - int(wildcards.first) + 1
    return attempt * plan.minutes(wildcards.experiment, replicates)


def longest_first(wildcards):
    shard = f"{RESULTS}/shards/{BLOCK.format(**wildcards)}.json"
    return round(costs.seconds(wildcards.experiment, shard))


rule download:
    output:
        touch(plan.downloaded("{dataset}")),
    log:
        f"{RESULTS}/logs/download/{{dataset}}.log",
    retries: 2
    localrule: True
    script:
        "../scripts/download.py"


rule compile_kernels:
    output:
        touch(f"{RESULTS}/compiled/{{family}}-{{digest}}"),
    log:
        f"{RESULTS}/logs/compile_kernels/{{family}}-{{digest}}.log",
    priority: 1_000_000
    script:
        "../scripts/compile_kernels.py"


rule run_methods:
    input:
        lambda wildcards: ancient(plan.prerequisites(wildcards.experiment)),
    output:
        f"{RESULTS}/shards/{BLOCK}.json",
    log:
        f"{RESULTS}/logs/run_methods/{BLOCK}.log",
    priority: longest_first
    resources:
        mem_mb=lambda wildcards, attempt: attempt * plan.memory_mb(wildcards.experiment),
        runtime=minutes,
    params:
        job=lambda wildcards: job_of(wildcards.experiment, wildcards.digest),
        digests=lambda wildcards: as_param(plan.digests[wildcards.experiment]),
    script:
        "../scripts/run_methods.py"
