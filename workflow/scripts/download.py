import sys

from ngcs.study.datasets import DatasetUnavailable, download
from ngcs.study.run.logs import log_to

log_to(snakemake.log[0])
try:
    download(snakemake.wildcards.dataset)
except DatasetUnavailable as error:
    sys.exit(str(error))
