import json
from pathlib import Path

from ngcs.study.run.logs import log_to
from ngcs.study.run.records import write_records

log_to(snakemake.log[0])
write_records(Path(snakemake.output.manifest).parent, json.loads(snakemake.params.run))
