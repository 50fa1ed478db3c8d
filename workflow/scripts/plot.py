import json

from ngcs.study.present.plots.draw import save_figure
from ngcs.study.run.logs import log_to

log_to(snakemake.log[0])
figure, inputs = json.loads(snakemake.params.figure), snakemake.input
save_figure(figure, inputs.table, str(inputs.published), inputs.theme, snakemake.output)
