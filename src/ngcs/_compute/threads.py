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
_lock = threading.Lock()
_map: ContextVar[Any] = ContextVar("map", default=None)
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


@cache
def _pools() -> ThreadpoolController:
    import_module("scipy.linalg")  # the libraries that it brings must be loaded to be seen
    return ThreadpoolController()


def _after_fork() -> None:
    """A forked child has none of its parent's other threads."""
    global _lock
    _lock = threading.Lock()
    _map.set(None)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


@contextmanager
def _borrow_from_blas() -> Iterator[int]:
    """Set BLAS to one thread, and yield how many it had.

    The setting may be one for the whole process. A fit that finds it taken leaves it alone:
    putting back the 1 that it found would undo the other fit's restoring it.
    """
    with ExitStack() as restore:
        with _lock:
            threads = thread_count()
            if threads > 1:
                restore.enter_context(_pools().limit(limits=1, user_api="blas"))
        try:
            yield threads
        finally:
            with _lock:
                restore.close()


def thread_count() -> int:
    """Use as many threads as BLAS may, so ``OMP_NUM_THREADS`` and threadpoolctl cap us too."""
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
        # These count their threads for each calling thread apart.
        _pools().select(internal_api="mkl", threading_layer="openmp").limit(limits=1)

    with _borrow_from_blas() as threads:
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
