"""Clocks, memory, checks and tables, shared by the suites."""

import os
import resource
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

THREADS = int(os.environ["OMP_NUM_THREADS"])
CLOCK = "CPU" if THREADS == 1 else "wall"
DISAGREEMENTS = []
QUICK = False


def sized(n, least=300):
    """The size asked for, or a twentieth of it in a quick run."""
    return min(n, max(n // 20, least)) if QUICK else n


def now():
    if CLOCK == "wall":
        return time.perf_counter()
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(function, *arguments, patience=1.0, **settings):
    """The best time and the result of up to five calls, made until `patience` seconds are spent."""
    times = []
    while not times or (len(times) < 5 and sum(times) < patience):
        start = now()
        result = function(*arguments, **settings)
        times.append(now() - start)
    return min(times), result


def traced(function, *arguments, **settings):
    """One call's time, the peak bytes it allocates through Python, NumPy and Numba, and result."""
    tracemalloc.start()
    seconds, result = timed(function, *arguments, patience=0, **settings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak, result


def in_r(script, *arguments):
    """Run a script with the R beside this environment, if there is one; return its numbers."""
    path = Path(sys.prefix).parent / "r/bin/Rscript"
    if not path.exists():
        return []
    command = [path, Path(__file__).with_name(script), CLOCK, *map(str, arguments)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [[float(word) for word in line.split()] for line in output.splitlines()]


def agree(holds, what):
    """Record a failed check, which fails the run once all tables are printed."""
    if not holds:
        DISAGREEMENTS.append(what)


def ratio(value):
    return f"{value:,.0f}x" if value >= 20 else f"{value:.2f}x" if value < 2 else f"{value:.1f}x"


def table(rows):
    """Print dictionaries as a Markdown table, each as soon as it is ready."""
    for count, row in enumerate(rows):
        if count == 0:
            print("\n|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
        print("|", " | ".join(map(_cell, row.values())), "|", flush=True)


def _cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return "–" if value is None else str(value)
