from ngcs.study.present.summary import write_summaries

write_summaries(snakemake.input, snakemake.params.grid, **snakemake.output)
