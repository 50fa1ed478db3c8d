"""Limits on memory and cores, read from made-up control groups and Slurm settings."""

import os

import psutil
import pytest

from ngcs._compute import cores
from ngcs._compute.memory import NotEnoughMemory, available_memory, require_memory


@pytest.fixture(autouse=True)
def control_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(cores, "_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(cores, "_CGROUPS", tmp_path)
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    return write


VERSION_2 = {
    "cgroup": "0::/job/step",
    "job/step/memory.max": "max",
    "job/step/memory.current": 1,
    "job/step/cpu.max": "max 100000",
    "job/memory.max": 900_000_000,
    "job/memory.current": 500_000_000,
    "job/memory.stat": "anon 300000000\nactive_file 50000000\ninactive_file 150000000",
    "job/cpu.max": "50000 100000",
}
# A container sees its own group at the root, whatever the path says.
VERSION_1 = {
    "cgroup": "4:memory:/docker/a\n3:cpu,cpuacct:/docker/a",
    "memory/memory.limit_in_bytes": 900_000_000,
    "memory/memory.usage_in_bytes": 500_000_000,
    "memory/memory.stat": "total_inactive_file 200000000",
    "cpu,cpuacct/cpu.cfs_quota_us": 100_000,
    "cpu,cpuacct/cpu.cfs_period_us": 100_000,
}


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2])
def test_a_containers_limits_hold(control_groups, files):
    require_memory(7e8, "This")
    control_groups(files)
    assert (available_memory(), cores.usable_cores()) == (600_000_000, 1)
    with pytest.raises(NotEnoughMemory, match="700 MB of memory, but only 600 MB") as refusal:
        require_memory(7e8, "This")
    assert isinstance(refusal.value, ValueError)
    assert isinstance(refusal.value, MemoryError)


@pytest.mark.parametrize(("setting", "cpus"), [("MEM_PER_NODE", 1), ("MEM_PER_CPU", 4)])
def test_a_slurm_jobs_memory_holds(monkeypatch, setting, cpus):
    megabytes = psutil.Process().memory_info().rss // 2**20 + 100
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "4")
    monkeypatch.setenv(f"SLURM_{setting}", str(megabytes // cpus))
    assert available_memory() / 2**20 == pytest.approx(100, abs=20)
