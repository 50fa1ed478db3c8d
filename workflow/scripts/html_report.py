import json
from pathlib import Path

from ngcs.study.present.report import write_report

manifest = json.loads(Path(snakemake.input.manifest).read_bytes())
write_report(json.loads(snakemake.params.figures), manifest, snakemake.output[0])
