import json
from pathlib import Path

from ngcs.study.present.report import write_report
from ngcs.study.run.logs import log_to

log_to(snakemake.log[0])
views, figures = json.loads(snakemake.params.views), json.loads(snakemake.params.figures)
manifest = json.loads(Path(snakemake.input.manifest).read_bytes())
write_report(views, figures, manifest, dict(snakemake.output.items()))
