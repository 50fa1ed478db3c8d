from ngcs.study.config.catalog import WARM_UPS
from ngcs.study.loading import load

load(WARM_UPS[snakemake.wildcards.family])()
