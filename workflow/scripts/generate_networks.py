import json

from ngcs.study.run.runner import write_networks

replicates = range(int(snakemake.wildcards.first), int(snakemake.wildcards.last) + 1)
write_networks(json.loads(snakemake.params.job), replicates, snakemake.output[0])
