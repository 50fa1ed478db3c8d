name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  everything:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-latest, python: "3.11"}
          - {os: ubuntu-24.04-arm, python: "3.12"}
          - {os: macos-latest, python: "3.13"}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: make install
      - name: Download the real data, which the tests otherwise skip
        shell: .venv/bin/python {0}
        run: |
          import os
          from ngcs.study.datasets import DATASETS, dataset_files, download

          for name in DATASETS:
              download(name)
          with open(os.environ["GITHUB_ENV"], "a") as settings:
              print(f"NGCS_DATA_DIR={dataset_files(name)[0].parents[1]}", file=settings)
      - run: bash .ci/run

  library:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: windows-latest, python: "3.13", versions: highest}
          - {os: ubuntu-latest, python: "3.14", versions: highest}
          - {os: ubuntu-latest, python: "3.11", versions: lowest-direct}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: pip install uv
      - run: uv pip install --system --resolution ${{ matrix.versions }} --editable ".[test]"
      - run: pytest -n 2 --ignore tests/study tests
        env:
          SCIPY_ARRAY_API: "1" # scikit-learn 1.6 cannot list its estimator checks without it
