"""Spread independent tasks over the cores this process may use."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from ngcs._compute.cores import usable_cores
from ngcs._compute.progress import stage

Task = TypeVar("Task")
Result = TypeVar("Result")

_CAPS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "SLURM_CPUS_PER_TASK",
)
_map: ContextVar[Any] = ContextVar("map", default=None)
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


@cache
def _pools() -> ThreadpoolController:
    import_module("scipy.linalg")  # it brings a BLAS of its own, which must be loaded to be seen
    return ThreadpoolController()


class _BlasLoan:
    """BLAS's thread count is one setting for the whole process, so concurrent fits share a loan.

    The first to borrow sets BLAS to one thread, and the last to finish sets it back.
    """

    def __init__(self) -> None:
        self.lock, self.restore = threading.RLock(), ExitStack()
        self.borrowers = self.threads = 0

    def __enter__(self) -> int:
        with self.lock:
            if not self.borrowers:
                self.threads = thread_count()
                self.restore.enter_context(_pools().limit(limits=1, user_api="blas"))
            self.borrowers += 1
            return self.threads

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.borrowers = max(self.borrowers - 1, 0)
            if not self.borrowers:
                self.restore.close()

    def forget(self) -> None:
        """A forked child has none of its parent's other threads."""
        self.lock, self.borrowers = threading.RLock(), 0
        self.restore.close()
        _map.set(None)


_loan = _BlasLoan()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_loan.forget)


def thread_count() -> int:
    """Use as many threads as BLAS may, so ``OMP_NUM_THREADS`` and threadpoolctl cap us too."""
    with _loan.lock:
        if _loan.borrowers:
            return _loan.threads
        pools = _pools().info()
    if blas := [pool["num_threads"] for pool in pools if pool["user_api"] == "blas"]:
        return min(blas)
    # Apple's Accelerate is invisible to threadpoolctl, so read what it would have obeyed.
    settings = (os.environ.get(name, "").partition(",")[0].strip() for name in _CAPS)
    caps = [int(setting) for setting in settings if setting.isdecimal() and int(setting)]
    return min([usable_cores(), *caps, *(pool["num_threads"] for pool in pools)])


@contextmanager
def own_threads() -> Iterator[None]:
    """Hand the cores to `parallel_map`: between calls, BLAS's idle threads would spin on them."""
    if _map.get() is not None:
        yield
        return
    abandoned = threading.Event()

    def start_worker() -> None:
        _map.set(map)  # the cores are taken, so a task's own tasks run in turn
        _abandoned.set(abandoned)

    with _loan as threads:
        pool = ThreadPoolExecutor(threads, initializer=start_worker)
        token = _map.set(pool.map if threads > 1 else map)
        try:
            yield
        finally:
            _map.reset(token)
            abandoned.set()
            pool.shutdown(cancel_futures=True)


def stop_if_abandoned() -> None:
    """Long tasks call this now and then, so that Ctrl-C or another's error need not wait."""
    if (abandoned := _abandoned.get()) and abandoned.is_set():
        raise CancelledError


def parallel_map(
    function: Callable[[Task], Result], tasks: Iterable[Task], label: str | None = None
) -> list[Result]:
    """Apply a function that releases the GIL to each task; results keep the tasks' order.

    With a `label`, the share of tasks done is reported as progress.
    """
    tasks, results = list(tasks), []
    with own_threads(), stage(label, len(tasks)) if label else nullcontext() as advance:
        for result in (_map.get() if len(tasks) > 1 else map)(function, tasks):
            results.append(result)
            stop_if_abandoned()
            if advance:
                advance(1)
    return results


def spans(length: int, step: int) -> list[slice]:
    """Cut ``range(length)`` into consecutive slices of at most `step`."""
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]
