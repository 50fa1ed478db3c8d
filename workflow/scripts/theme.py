from ngcs.study.plots.theme import write_theme

write_theme(snakemake.output[0])
