"""Run benchmark suites and print their tables as Markdown."""

import argparse
import inspect
import os
import platform
import secrets
import sys
import time
import warnings
from importlib import import_module

SUITES = {
    "counts": "time_counts",
    "nuisance": "time_selection",
    "moran": "time_selection",
    "million": "time_selection",
    "clustering": "time_transfer",
    "prediction": "time_transfer",
    "penalized": "time_penalized",
    "experiments": "time_experiments",
    "cores": "time_experiments",
    "command": "time_command",
}
ON_REQUEST = {
    "paper": "time_selection",
    "memmap": "time_selection",
    "scaling": "time_selection",
    "generators": "time_generators",
    "readers": "time_command",
    "shapes": "time_shapes",
}


def main():
    parser = argparse.ArgumentParser("benchmarks/run", description=__doc__)
    parser.add_argument(
        "suites",
        nargs="*",
        help=f"by default {', '.join(SUITES)}; on request {', '.join(ON_REQUEST)}",
    )
    parser.add_argument("--quick", action="store_true", help="small inputs, to see that it runs")
    parser.add_argument(
        "--threads",
        type=int,
        default=1,
        help="for us and the peers; 1 (the default) reports CPU time, more reports wall time",
    )
    parser.add_argument("--seed", type=int, default=secrets.randbits(32), help="(default: fresh)")
    options = parser.parse_args()
    if unknown := set(options.suites) - {*SUITES, *ON_REQUEST}:
        parser.error(f"no such suite: {', '.join(unknown)}")
    # Libraries read these when they are imported.
    for name in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "NUMBA_NUM", "POLARS_MAX"):
        os.environ[f"{name}_THREADS"] = str(options.threads)
    os.environ["TQDM_DISABLE"] = "1"
    warnings.simplefilter("ignore")
    import measure
    import numpy as np

    measure.QUICK = options.quick
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}.")
    print(f"{options.threads} thread(s), {measure.CLOCK} time, seed {options.seed}.")
    for suite in options.suites or SUITES:
        start, function = (
            time.perf_counter(),
            getattr(import_module((SUITES | ON_REQUEST)[suite]), suite),
        )
        print(f"\n## {suite}\n\n{inspect.getdoc(function)}", flush=True)
        function(np.random.default_rng(options.seed))
        print(f"\nThe suite took {time.perf_counter() - start:.0f} s.", flush=True)
    if measure.DISAGREEMENTS:
        sys.exit("\n".join(["Answers disagree:", *measure.DISAGREEMENTS]))


if __name__ == "__main__":
    main()
