"""Long computations say how far they are; `show_progress` puts that on the screen."""

import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

INTERVAL = 0.5  # seconds between two looks at the work, so that quick work shows nothing


@dataclass(eq=False)
class _Stage:
    label: str
    total: float | None
    done: float = 0

    def __str__(self) -> str:
        return f"{self.label} {min(self.done / self.total, 1):.0%}" if self.total else self.label


_stages: ContextVar[list[_Stage] | None] = ContextVar("stages", default=None)


@contextmanager
def stage(label: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Name a piece of work. Any thread may call what this yields, with the amount just done.

    Stages nest. When nobody watches, a stage costs a few microseconds.
    """
    current, lock = _Stage(label, total), threading.Lock()

    def advance(amount: float) -> None:
        with lock:
            current.done += amount

    stages = _stages.get()
    stages = [] if stages is None else stages
    stages.append(current)
    try:
        yield advance
    finally:
        stages.remove(current)


@contextmanager
def show_progress() -> Iterator[None]:
    """Show, on one line of standard error, what the fits in this block are doing.

    Examples
    --------
    >>> with show_progress():  # doctest: +SKIP
    ...     NGCS().fit(X, network=A)
    """
    if _stages.get() is not None:
        yield
        return
    stages: list[_Stage] = []
    finished, start, stream = threading.Event(), time.monotonic(), sys.stderr

    def draw() -> None:
        shown = ""
        while not finished.wait(INTERVAL):
            text = ": ".join(map(str, stages.copy()))
            # On a narrow screen the innermost stage, which has the figure, matters most.
            room = max(shutil.get_terminal_size().columns - 9, 1)
            line = f"{time.monotonic() - start:4.0f} s  {text[-room:]}" if text else ""
            if line != shown:
                print(f"\r{line.ljust(len(shown))}\r", end="", file=stream, flush=True)
            shown = line
        if shown:
            print(f"\r{' ' * len(shown)}\r", end="", file=stream, flush=True)

    token, drawer = _stages.set(stages), threading.Thread(target=draw, daemon=True)
    drawer.start()
    try:
        yield
    finally:
        _stages.reset(token)
        finished.set()
        drawer.join()
