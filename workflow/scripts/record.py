import json

from ngcs.study.run.records import write_diagnostics, write_manifest, write_replicates

params, output = snakemake.params, snakemake.output
write_replicates(json.loads(params.shards), params.grid, output.replicates)
cpu_seconds = write_diagnostics(snakemake.input, output.timing, output.failures)
write_manifest(output.manifest, json.loads(params.settings), params.skipped, cpu_seconds)
