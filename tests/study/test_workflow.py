"""Snakemake itself, run from a user's own folder. These tests are slow, so each checks a lot."""

import csv
import gzip
import hashlib
import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import yaml
from scipy import sparse

from ngcs._compute.cores import usable_cores

pytest.importorskip("snakemake")

SNAKEFILE = Path(__file__).parents[2] / "Snakefile"
PLUG_INS = """
import pathlib, time

def spread(data):
    with open("calls", "a") as calls:
        calls.write(".")
    return {"scores": data.X.var(axis=0)}

def shaky(data, seed, k=1):
    if pathlib.Path("stall").exists():
        pathlib.Path("stalled").touch()
        time.sleep(60)
    return {"support": [seed % 6 // k]}
"""
SMALL = {"N": 100, "p": 30, "s": 5}
CONFIG = {
    "repetitions": 4,
    "block_size": 4,
    "style": {"labels": {0.5: "Half", "chi2": "Screening"}},
    "experiments": {
        "mine": {
            "extends": "selection",
            "grid": SMALL | {"signal": [0.5, 1], "model": "sbm"},
            "methods": ["chi2", "own.py:spread"],
            "metrics": ["missed_from_top"],
            "caption": "<script>alert(1)</script> *stays* text",
        },
        "two": {"grid": SMALL | {"k": [0, 1]}, "methods": ["own.py:shaky"], "metrics": ["recall"]},
        "absent": {"generator": "weibo", "grid": {"p": 20}, "methods": ["chi2"]},
    },
}
COMMITTED = "method,metric,mean,sd,mcse,n_reps\nchi2,f1,0.123,0,0,50\n"


class Project:
    def __init__(self, folder):
        self.folder, self.results = folder, folder / "results/c"
        self.environment = os.environ | {"NGCS_DATA_DIR": str(folder)}

    def command(self, *arguments, config=CONFIG, snakefile=SNAKEFILE):
        (self.folder / "c.yaml").write_text(yaml.dump(config, sort_keys=False))
        words = [*arguments, "-s", snakefile, "--cores", "16", "--configfile", "c.yaml"]
        return {
            "args": [sys.executable, "-m", "snakemake", *words],
            "cwd": self.folder,
            "env": self.environment,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
            "text": True,
        }

    def run(self, *arguments, succeeds=True, **options):
        done = subprocess.run(**self.command(*arguments, **options))
        assert (done.returncode == 0) == succeeds, done.stdout
        return done.stdout

    def read(self, name):
        return (self.results / name).read_text(encoding="utf-8")

    def calls(self):
        return len((self.folder / "calls").read_text())


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    """A project after one complete run."""
    project = Project(tmp_path_factory.mktemp("project"))
    (project.folder / "own.py").write_text(PLUG_INS)
    (project.results / "tables").mkdir(parents=True)
    (project.results / "tables/absent.csv").write_text(COMMITTED)
    project.log = project.run()
    return project


@pytest.fixture
def again(done, tmp_path):
    return Project(shutil.copytree(done.folder, tmp_path / "project"))


def test_the_terminal_gives_the_cost_and_where_to_look(done):
    assert re.search(r"Estimated cost: \d+ s.*Report: +results/c/report.html", done.log, re.S)
    assert f"Provided cores: {min(16, usable_cores())}" in done.log
    assert "rule run_methods" not in done.log
    assert done.log.count("Skipping absent") == done.log.count("To supply it") == 1


def test_the_files_of_a_run(done):
    assert done.read("tables/absent.csv") == COMMITTED
    assert "spread" in done.read("leaderboard.md")
    assert "<script>alert" not in done.read("report.html")
    failures = list(csv.DictReader(done.read("failures.csv").splitlines()))
    assert f"{len(failures)} method calls failed" in done.log
    assert f"two: {len(failures)} of the calls failed. The first is shaky" in done.log
    assert [row["scenario"] for row in failures] == ["k=0"] * 4
    with gzip.open(done.results / "replicates.csv.gz", "rt") as file:
        rows = list(csv.DictReader(file))
    assert [row["signal"] for row in rows if row["method"] == "spread"] == ["0.5"] * 4 + ["1"] * 4
    assert sum(float(row["value"]) for row in rows if row["metric"] == "failed") == len(failures)
    assert "mine,spread,8," in done.read("timing.csv")
    manifest = json.loads(done.read("manifest.json"))
    assert (manifest["seed"], manifest["skipped_experiments"]) == (2025, ["absent"])


def test_a_second_run_does_nothing_and_snakemakes_report_keeps_text_as_text(done):
    assert "Nothing to be done" in done.run()
    done.run("--report", "snakemake.html")
    assert "*stays*" in (done.folder / "snakemake.html").read_text(encoding="utf-8")


def test_one_experiment_by_name_adds_its_new_blocks_and_leaves_the_manifest_true(done, again):
    again.run("mine", config=CONFIG | {"repetitions": 8})
    assert again.calls() == 2 * done.calls()
    manifest = json.loads(again.read("manifest.json"))
    for section in (manifest["experiments"], manifest["config"]["experiments"]):
        assert [section[name]["repetitions"] for name in ("mine", "two")] == [8, 4]
    assert "mine,spread,16," in again.read("timing.csv")
    assert again.read("failures.csv") == done.read("failures.csv")


def test_damage_is_recomputed_and_nothing_else(done, again):
    for part in again.results.glob("shards/mine/chi2-*/*.json"):
        part.write_text(part.read_text().replace('"0": 0.', '"0": 9.'))
    assert "is damaged" in again.run("--dry-run")
    assert part.is_file()
    assert "is damaged" in again.run("results/c/tables/mine.csv")
    assert (again.read("tables/mine.csv"), again.calls()) == (done.read("tables/mine.csv"), 8)


def test_a_second_run_is_refused_until_the_first_is_killed(done, again):
    config, table = CONFIG | {"block_size": 3}, "results/c/tables/two.csv"
    (again.folder / table).unlink()
    (again.folder / "stall").touch()
    with subprocess.Popen(**again.command(table, config=config), start_new_session=True) as first:
        try:
            while not (again.folder / "stalled").exists():
                assert first.poll() is None, first.stdout.read()
                time.sleep(0.05)
            refusal = again.run(config=config, succeeds=False)
        finally:
            os.killpg(first.pid, signal.SIGKILL)
    assert "another run is writing to results/c" in refusal
    assert not re.search("Traceback|File ", refusal)
    (again.folder / "stall").unlink()
    again.run(table, config=config)
    assert again.read("tables/two.csv") == done.read("tables/two.csv")


def test_as_a_module_in_another_directory(done, tmp_path):
    project, host = Project(tmp_path), tmp_path / "host.smk"
    (tmp_path / "own.py").write_text(PLUG_INS)
    host.write_text(
        f"module study:\n    snakefile: {str(SNAKEFILE)!r}\n    config: config\n"
        "use rule * from study as study_*\n"
    )
    table = "out/tables/mine.csv"
    config = CONFIG | {"results_dir": "out"}
    project.run(table, "--directory", "elsewhere", config=config, snakefile=host)
    assert (tmp_path / "elsewhere" / table).read_text() == done.read("tables/mine.csv")


@pytest.fixture
def host():
    """A loopback server of one small file in the form of Cora's."""
    stored, ring = {"labels": np.arange(40) % 2}, np.roll(np.eye(40), 1, axis=1)
    for name, matrix in (("adj", ring), ("attr", np.tri(40, 6, -9))):
        matrix = sparse.csr_array(matrix)
        parts = ("data", "indices", "indptr", "shape")
        stored |= {f"{name}_{part}": getattr(matrix, part) for part in parts}
    np.savez(file := io.BytesIO(), **stored)

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.asked.append(self.command)
            self.send_response(server.status)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(file.getvalue())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.status = [], 200
        server.checksum = hashlib.sha256(file.getvalue()).hexdigest()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache by XDG_CACHE_HOME")
def test_only_a_real_run_downloads_and_without_the_host_it_skips(host, tmp_path):
    project, address = Project(tmp_path), f"http://127.0.0.1:{host.server_port}"
    (tmp_path / "own.py").write_text(PLUG_INS)
    (tmp_path / "sitecustomize.py").write_text(
        f"from ngcs.study import datasets\ndatasets.HOST = {address!r}\n"
        f"datasets.DATASETS['cora'].files['cora.npz'] = {host.checksum!r}\n"
    )
    project.environment |= {
        "NGCS_DATA_DIR": "",
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "PYTHONPATH": os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")]),
        # Whatever happens, no request leaves this machine.
        "https_proxy": address,
        "no_proxy": "127.0.0.1",
    }
    experiment = {"generator": "dataset", "grid": {"dataset": "cora"}, "methods": ["own.py:shaky"]}
    config = {"repetitions": 2, "experiments": {"real": experiment}}

    listing = project.run("--dry-run", config=config)
    assert ("rule download" in listing, "Estimated cost" in listing, host.asked) == (True, True, [])
    host.status = 503
    assert "Skipping real" in project.run("real", config=config)
    host.status = 200
    project.run("results/c/tables/real.csv", config=config)
    assert host.asked == ["HEAD", "HEAD", "GET"]
    assert "shaky" in project.read("tables/real.csv")
