"""The simulation study behind the Snakefile.

Data flows one way: `config` turns YAML into jobs, `run` applies `generators`, `methods` and
`metrics` to a block of replicates, and `present` averages and shows them.
The Snakefile imports this package, so nothing heavy is imported here.
"""

import os


def use_one_thread() -> None:
    """Limit numerical libraries not yet imported, here and in child processes, to one thread."""
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
