# Networks, then methods: one job per experiment, family of methods and block of replicates.

# The digest covers a job's settings and code, so a stale shard is never asked for.
BLOCK = "{experiment}/{family}-{digest}/{first}-{last}"


def job(wildcards):
    return as_param(plan.job(wildcards.experiment, wildcards.family, wildcards.digest))


def networks(wildcards):
    stored = plan.job(wildcards.experiment, wildcards.family)["network"]
    return rules.generate_networks.output if stored else []


def memory_mb(wildcards, attempt):
    return attempt * plan.memory_mb(wildcards.experiment)


def minutes(wildcards, attempt):
    replicates = int(wildcards.last) - int(wildcards.first) + 1
    return attempt * plan.minutes(wildcards.experiment, wildcards.family, replicates)


rule compile_kernels:
    output:
        touch(f"{RESULTS}/compiled/{{family}}-{{digest}}"),
    priority: 2
    script:
        "../scripts/compile_kernels.py"


# Each family draws its own copy of the same networks. Were the temporary file shared, remaking it
# for a new family would make Snakemake rerun the old ones.
rule generate_networks:
    output:
        temp(f"{RESULTS}/networks/{BLOCK}.pickle"),
    resources:
        mem_mb=memory_mb,
        runtime=minutes,
    params:
        job=job,
    script:
        "../scripts/generate_networks.py"


rule run_methods:
    input:
        networks=networks,
        compiled=lambda wildcards: ancient(plan.compiled(wildcards.family)),
    output:
        f"{RESULTS}/shards/{BLOCK}.json",
    priority: 1
    resources:
        mem_mb=memory_mb,
        runtime=minutes,
    params:
        job=job,
    script:
        "../scripts/run_methods.py"
