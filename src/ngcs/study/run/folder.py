"""Making a results folder safe to run in."""

import fcntl
import os
from functools import cache
from pathlib import Path

from ngcs.study.config.parse import ConfigError
from ngcs.study.config.plan import Plan
from ngcs.study.run import shards


@cache
def lock(folder: str) -> None:
    """Hold the folder until this process ends. The system lets go even after a kill."""
    path = Path(folder, "logs", "lock")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o666)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        problem = f"another run is writing to {folder}. Wait for it, or choose another folder."
        raise ConfigError("results_dir", problem) from None
    except OSError as error:
        raise ConfigError("results_dir", f"cannot lock {path} ({error.strerror}).") from None


def damaged_shards(plan: Plan, remove: bool) -> list[Path]:
    """The shards and parts that fail their checksum. Removed, with their shard, they are remade."""
    found = []
    for experiment in plan.active:
        for shard in filter(Path.is_file, map(Path, plan.shards(experiment))):
            files = [shard, *shards.parts_of(shard, plan.digests[experiment]).values()]
            damaged = [file for file in files if not shards.is_intact(file)]
            found += damaged
            if damaged and remove:
                for file in (shard, *damaged):
                    file.unlink(missing_ok=True)
    return found


def drop_download_marks(plan: Plan) -> None:
    """A data set that has gone since its download is fetched again."""
    for name in plan.supply.to_download:
        Path(plan.downloaded(name)).unlink(missing_ok=True)
