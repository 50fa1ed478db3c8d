import json

from ngcs.study.present.plots.draw import save_figure

figure = json.loads(snakemake.params.figure)
inputs = snakemake.input
save_figure(figure, inputs.table, str(inputs.published), inputs.theme, snakemake.output)
