import json

from ngcs.study.present.experiment import write_experiment
from ngcs.study.run.logs import log_to

log_to(snakemake.log[0])
write_experiment(
    json.loads(snakemake.params.view), snakemake.input.shards, dict(snakemake.output.items())
)
