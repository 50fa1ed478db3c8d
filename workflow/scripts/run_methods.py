import json

from ngcs.study.run.logs import log_to
from ngcs.study.run.runner import write_shard

terminal = log_to(snakemake.log[0])
job, digests = json.loads(snakemake.params.job), json.loads(snakemake.params.digests)
for note in write_shard(job, digests, snakemake.output[0]):
    print(note)
    print(note, file=terminal)
