import os
import sys
import warnings
from pathlib import Path

import pytest

from ngcs.networks.generators import ClippedProbabilityWarning
from ngcs.selection import EmptySelectionWarning
from ngcs.study.config.plan import Plan
from ngcs.study.present import summary
from ngcs.study.run import runner
from ngcs.study.run.shards import join


@pytest.fixture(autouse=True)
def _expected_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ClippedProbabilityWarning)
        warnings.simplefilter("ignore", EmptySelectionWarning)
        yield


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def _no_downloads(monkeypatch, tmp_path):
    """Without NGCS_DATA_DIR, point it at an empty folder so that nothing is fetched."""
    monkeypatch.setenv("NGCS_DATA_DIR", os.environ.get("NGCS_DATA_DIR") or str(tmp_path))


@pytest.fixture
def small():
    """A config with one small experiment, `e`."""

    def config(grid=(), methods=("ngcs_paper",), named=(), **experiment):
        grid = {"N": 120, "p": 40, "s": 5, "signal": 1} | dict(grid)
        grid = {key: value for key, value in grid.items() if value != "unset"}
        experiment = {"grid": grid, "methods": list(methods), **experiment}
        return {"methods": dict(named), "experiments": {"e": experiment}}

    return config


@pytest.fixture(scope="session")
def run():
    """The shards of an experiment, computed in this process."""

    def shards(config, replicates=range(3), name="e"):
        plan = config if isinstance(config, Plan) else Plan(config)
        return [join(name, runner.run_block(plan.job(name), replicates).values())]

    return shards


@pytest.fixture(scope="session")
def table(run):
    def rows(*args, **kwargs):
        means = summary.means(summary.replicates(run(*args, **kwargs))).to_dicts()
        return [{key: value for key, value in row.items() if value is not None} for row in means]

    return rows


@pytest.fixture
def plug_in(tmp_path, request):
    """Write a plug-in file, and return the prefix of references to its functions."""
    path = tmp_path / f"plug_in_{abs(hash(request.node.nodeid))}.py"

    def write(source):
        path.write_text("import random\nimport numpy as np\n" + source)
        return f"{path}:"

    yield write
    sys.modules.pop(path.stem, None)
