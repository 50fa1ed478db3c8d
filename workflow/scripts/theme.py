from ngcs.study.present.plots.theme import write_theme
from ngcs.study.run.logs import log_to

log_to(snakemake.log[0])
write_theme(snakemake.output[0])
