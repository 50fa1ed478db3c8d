# Snakemake loads this profile by itself.
scheduler: greedy
# After a kill, the same command carries on. Files appear whole or not at all, so no lock is needed.
rerun-incomplete: true
nolock: true
