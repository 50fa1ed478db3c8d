# snakemake --profile profiles/slurm    (needs the `slurm` extra)
executor: slurm
jobs: 200
latency-wait: 60
# A method job asks for memory and time by its scenario's size, and for more on each retry.
retries: 2
default-resources:
  mem_mb: 2000
  runtime: 15
  # slurm_account: your_account
  # slurm_partition: your_partition
