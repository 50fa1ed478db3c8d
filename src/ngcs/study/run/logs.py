"""A job's output goes to its rule's log."""

import os
import sys
from pathlib import Path
from typing import TextIO


def log_to(path: str) -> TextIO:
    """Send all that this process and its children print to `path`; return the terminal."""
    terminal = os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace")
    with Path(path).open("w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    sys.stdout = sys.stderr  # One buffer, flushed at each line, keeps the lines in order.
    return terminal
