"""Spread independent tasks over the cores this process may use."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")

_map: ContextVar[Any] = ContextVar("map", default=None)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def thread_count() -> int:
    """Use as many threads as BLAS may, so ``OMP_NUM_THREADS`` and threadpoolctl cap us too."""
    return min((pool["num_threads"] for pool in _blas().info()), default=os.cpu_count() or 1)


@contextmanager
def own_threads() -> Iterator[None]:
    """Hand the cores to `parallel_map`: between calls, BLAS's idle threads would spin on them."""
    if _map.get() is not None:
        yield
        return
    threads = thread_count()
    with _blas().limit(limits=1), ThreadPoolExecutor(threads) as pool:
        token = _map.set(pool.map if threads > 1 else map)
        try:
            yield
        finally:
            _map.reset(token)
            pool.shutdown(cancel_futures=True)


def parallel_map(function: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
    """Apply a function that releases the GIL to each task; results keep the tasks' order."""
    tasks = list(tasks)
    with own_threads():
        return list((_map.get() if len(tasks) > 1 else map)(function, tasks))


def spans(length: int, step: int) -> list[slice]:
    """Cut ``range(length)`` into consecutive slices of at most `step`."""
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]
