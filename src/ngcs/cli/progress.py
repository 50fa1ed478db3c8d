"""Show the current step and its running time on a terminal."""

import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

INTERVAL = 0.5


@contextmanager
def step(label: str) -> Iterator[None]:
    """Show ``label`` while the block runs; quick steps and pipes see nothing."""
    if not sys.stderr.isatty():
        yield
        return
    done, start = threading.Event(), time.monotonic()

    def tick() -> None:
        line = ""
        while not done.wait(INTERVAL):
            line = f"{time.monotonic() - start:4.0f} s  {label}"
            line = line[: shutil.get_terminal_size().columns - 1]
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
        print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        done.set()
        ticker.join()
