from ngcs.study.present.plots.theme import write_theme

write_theme(snakemake.output[0])
