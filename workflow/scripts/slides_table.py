import json

from ngcs.study.present.slides import write_slides_tables

write_slides_tables(
    snakemake.input.table,
    str(snakemake.input.published),
    snakemake.params.title,
    dict(json.loads(snakemake.params.labels)),
    **snakemake.output,
)
