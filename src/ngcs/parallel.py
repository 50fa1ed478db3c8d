"""Spread independent tasks over the cores this process may use."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def thread_count() -> int:
    """Use as many threads as BLAS may, so ``OMP_NUM_THREADS`` and threadpoolctl cap us too."""
    return min((pool["num_threads"] for pool in _blas().info()), default=os.cpu_count() or 1)


def parallel_map(function: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
    """Apply a function that releases the GIL to each task; results keep the tasks' order."""
    tasks = list(tasks)
    threads = min(thread_count(), len(tasks))
    if threads <= 1:
        return [function(task) for task in tasks]
    with _blas().limit(limits=1), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, tasks))


def spans(length: int, step: int) -> list[slice]:
    """Cut ``range(length)`` into consecutive slices of at most `step`."""
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]
