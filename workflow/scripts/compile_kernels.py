from ngcs.study.config.catalog import WARM_UPS
from ngcs.study.loading import load
from ngcs.study.run.logs import log_to

log_to(snakemake.log[0])
load(WARM_UPS[snakemake.wildcards.family])()
