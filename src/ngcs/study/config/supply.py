"""Which data sets a run can have, found without fetching any."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from ngcs.study import datasets
from ngcs.study.config.fingerprint import file_digest
from ngcs.study.datasets import DatasetUnavailable, dataset_files


@dataclass
class Supply:
    # Data set -> digests of its files. Downloads are pinned in the source, and need none.
    digests: dict[str, list[str]] = field(default_factory=dict)
    to_download: list[str] = field(default_factory=list)
    # Data set -> why it cannot be had, and how to supply it.
    unavailable: dict[str, str] = field(default_factory=dict)


def survey(names: Iterable[str], ask_host: bool) -> Supply:
    """Without `ask_host`, a data set that is not on disk is taken to be downloadable."""
    supply = Supply()
    for name in sorted(names):
        try:
            files = dataset_files(name)
            if not all(file.is_file() for file in files):
                if ask_host and (fault := _fault_in_reaching(datasets.HOST)):
                    raise datasets.unavailable(name, f"its host cannot be reached ({fault})")
                supply.to_download.append(name)
            own = files if os.environ.get("NGCS_DATA_DIR") else []
            supply.digests[name] = [file_digest(file) for file in own]
        except DatasetUnavailable as error:
            supply.unavailable[name] = str(error)
    return supply


@cache
def _fault_in_reaching(host: str) -> str | None:
    import requests

    try:
        requests.head(host, timeout=15).raise_for_status()
    except OSError as error:
        return type(error).__name__
    return None
