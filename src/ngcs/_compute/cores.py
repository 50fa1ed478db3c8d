"""How many cores this process may use. It imports nothing heavy, so that a workflow can ask."""

import os
from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path

_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """The cores that the process is bound to, or its container's quota if that is less."""
    bound = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    counts = [bound or 1]
    for folder, version in control_groups("cpu"):
        names = ["cpu.max"] if version == 2 else ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        with suppress(OSError, ValueError):  # no such controller, or the quota is "max"
            words = " ".join((folder / name).read_text() for name in names).split()
            quota, period = map(int, words)
            if quota > 0:
                counts.append(ceil(quota / period))
    return min(counts)


def control_groups(controller: str) -> Iterator[tuple[Path, int]]:
    """The folder and cgroup version of each Linux control group above this process."""
    with suppress(OSError):  # not Linux
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                group = Path(path.lstrip("/"))
                for level in (group, *group.parents):
                    yield _CGROUPS / controllers / level, 1 if controllers else 2
