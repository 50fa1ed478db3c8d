from ngcs.study.run.logs import log_to
from ngcs.study.run.replicates import write_replicates

log_to(snakemake.log[0])
write_replicates(snakemake.input, snakemake.output[0])
