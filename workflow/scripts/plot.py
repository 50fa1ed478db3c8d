import json

from ngcs.study.plots.draw import save_figure

figure = json.loads(snakemake.params.figure)
save_figure(figure, snakemake.input.table, str(snakemake.input.published), snakemake.output)
