"""Refuse work that cannot fit in memory before it starts."""

import os
from collections.abc import Iterator
from contextlib import suppress

import psutil

from ngcs._compute.cores import control_groups

_TRIFLE = 2**25  # bytes; asking takes a millisecond, which a small fit would notice
# By cgroup version: the limit's file, the usage's file, and the keys that count the page cache.
_CGROUP_FILES = {
    1: ("limit_in_bytes", "usage_in_bytes", ("total_active_file", "total_inactive_file")),
    2: ("max", "current", ("active_file", "inactive_file")),
}


class NotEnoughMemory(ValueError, MemoryError):
    """The work is too large for the memory that is free now; elsewhere or later it may fit."""


def require_memory(n_bytes: float, what: str) -> None:
    """Raise `NotEnoughMemory`, with the size needed, if `what` takes more memory than is free."""
    if n_bytes < _TRIFLE:
        return
    available = available_memory()
    if n_bytes > available:
        raise NotEnoughMemory(
            f"{what} needs about {_size(n_bytes)} of memory, "
            f"but only {_size(available)} is available."
        )


def available_memory() -> int:
    """The bytes this process may still take: on the machine, in its container and its Slurm job."""
    return max(0, min(psutil.virtual_memory().available, *_cgroup_room(), _slurm_room()))


def _cgroup_room() -> Iterator[int]:
    """What each control group above this process has left. The kernel gives up its page cache."""
    for folder, version in control_groups("memory"):
        *names, cache_keys = _CGROUP_FILES[version]
        with suppress(OSError, ValueError):  # no such controller, or the limit is "max"
            limit, usage = (int((folder / f"memory.{name}").read_text()) for name in names)
            cached = 0
            with suppress(OSError):
                counts = map(str.split, (folder / "memory.stat").read_text().splitlines())
                cached = sum(int(count) for key, count in counts if key in cache_keys)
            yield limit - usage + cached


def _slurm_room() -> int:
    """Clusters without control groups enforce a job's memory by watching it."""

    def setting(name: str) -> int:
        value = os.environ.get(f"SLURM_{name}", "")
        return int(value) if value.isdecimal() else 0

    cpus = setting("CPUS_ON_NODE") or setting("CPUS_PER_TASK") or 1
    megabytes = setting("MEM_PER_NODE") or setting("MEM_PER_CPU") * cpus
    return megabytes * 2**20 - psutil.Process().memory_info().rss if megabytes else 2**63


def _size(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:.0f} MB"
