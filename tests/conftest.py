import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from ngcs.study.datasets import DatasetUnavailable, load_dataset

SEED = int(os.environ.get("NGCS_TEST_SEED", 20270102))


def pytest_report_header():
    return f"NGCS_TEST_SEED={SEED}"


@pytest.fixture(scope="session")
def seed():
    """Every test must pass on any seed: set NGCS_TEST_SEED to try another."""
    return SEED


@pytest.fixture
def rng(seed):
    return np.random.default_rng(seed)


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real data sets. Tests never download them."""
    folder = os.environ.get("NGCS_DATA_DIR")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs real data: set NGCS_DATA_DIR")
    return Path(folder)


@pytest.fixture(scope="session")
def real_data(data_dir):
    @cache
    def load(name):
        try:
            return load_dataset(name)
        except DatasetUnavailable as error:
            pytest.skip(str(error))

    return load
