"""The stored numbers of a block of replicates.

Each method's part is kept under a digest of its own, so a change recomputes only the methods that
it reaches. A shard joins the parts. Both are JSON that starts with a checksum of the rest.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from ngcs.io.writing import write_files

# In a shard's CPU seconds, the entry for drawing the data. No method can have this name.
DRAWING = "(data)"
# Starts a line of a job's log, from which the run's progress is read.
FINISHED = "Finished replicate"
_OPENING = '{{"sha256": "{}", '


def store(path: str | Path, contents: dict) -> None:
    rest = json.dumps(contents).removeprefix("{")
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    opening = _OPENING.format(hashlib.sha256(rest.encode()).hexdigest())
    write_files({Path(path): opening + rest})


def read(path: str | Path) -> dict:
    return json.loads(Path(path).read_bytes())


def is_intact(path: Path) -> bool:
    if not path.is_file():
        return False
    opening, _, rest = path.read_bytes().partition(b", ")
    return opening + b", " == _OPENING.format(hashlib.sha256(rest).hexdigest()).encode()


def parts_of(shard: str | Path, digests: dict[str, str]) -> dict[str, Path]:
    """Where each method's part of a shard is kept."""
    shard = Path(shard)
    return {name: shard.parents[1] / f"{name}-{one}" / shard.name for name, one in digests.items()}


def replicates_of(shard: str | Path) -> range:
    first, last = map(int, Path(shard).stem.split("-"))
    return range(first, last + 1)


def join(experiment: str, parts: Iterable[dict]) -> dict:
    parts = list(parts)
    shard: dict = {"experiment": experiment}
    for key in ("series", "seconds", "cpu_seconds"):
        shard[key] = {name: value for part in parts for name, value in part[key].items()}
    shard["failures"] = [
        {"experiment": experiment} | failure for part in parts for failure in part["failures"]
    ]
    return shard
