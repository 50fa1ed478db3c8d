import json

from ngcs.study.run.runner import write_shard

replicates = range(int(snakemake.wildcards.first), int(snakemake.wildcards.last) + 1)
networks = str(snakemake.input.networks)
write_shard(json.loads(snakemake.params.job), replicates, networks, snakemake.output[0])
