# Snakemake loads this profile by itself.
scheduler: greedy
show-failed-logs: true
# After a kill, the same command carries on. Snakemake's lock would outlive the kill, so the
# workflow takes one on its results folder that does not.
rerun-incomplete: true
nolock: true
