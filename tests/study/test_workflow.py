"""Snakemake itself, on a copy of the project whose config and source the tests edit."""

import copy
import csv
import gzip
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml

import ngcs

pytest.importorskip("snakemake")

PLUG_INS = """
import pathlib, time

def first(data):
    return {"support": [0]}

def shaky(data, seed):
    if pathlib.Path("stall").exists():
        pathlib.Path("stalled").touch()
        time.sleep(60)
    return {"support": [1 // (seed % 2)]}
"""
CONFIG = {
    "repetitions": 4,
    "block_size": 4,
    "results_dir": "results",
    "figures_dir": "figures",
    "experiments": {
        "one": {
            "grid": {"N": 100, "p": 30, "s": 5, "signal": [0.5, 1]},
            "methods": ["ngcs_paper", "chi2", "own.py:shaky"],
            "metrics": ["recall", "fdp"],
            "caption": "<script>alert(1)</script> *stays* text",
        },
        "two": {
            "task": "regression",
            "grid": {"N": 100, "n": 30, "p": 30, "s": 5},
            "methods": ["lasso"],
        },
        "absent": {"generator": "weibo", "grid": {"p": 20}, "methods": ["chi2"]},
    },
}
COMMITTED = "method,metric,mean,sd,mcse,n_reps\nchi2,f1,0.123,0,0,50\n"


class Project:
    def __init__(self, folder, source):
        self.folder, self.source = folder, source

    def command(self, config, *arguments):
        (self.folder / "c.yaml").write_text(yaml.dump(config, sort_keys=False))
        environment = {"PYTHONPATH": str(self.source), "NGCS_DATA_DIR": str(self.folder)}
        return {
            "args": [sys.executable, "-m", "snakemake", *arguments, "--configfile", "c.yaml"],
            "cwd": self.folder,
            "env": os.environ | environment,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
            "text": True,
        }

    def run(self, config=CONFIG, *arguments):
        done = subprocess.run(**self.command(config, "--cores", "2", *arguments))
        assert done.returncode == 0, done.stdout
        return done.stdout

    def pending(self, config=CONFIG):
        return jobs(self.run(config, "--dry-run"))

    def tables(self):
        paths = self.folder.glob("results/[td]*/*.csv")
        return {path.relative_to(self.folder).as_posix(): path.read_text() for path in paths}

    def copy(self, folder):
        return Project(shutil.copytree(self.folder, folder / "project"), self.source)


def jobs(log):
    """The blocks that methods run on, and the names of the rules that run."""
    blocks = re.findall(r"output: results/shards/(\w+/\w+)-\w+(/[\d-]+)\.json", log)
    return {"".join(block) for block in blocks}, set(re.findall(r"rule (\w+):", log))


@contextmanager
def edited(path, old, new):
    original = path.read_text(encoding="utf-8")
    assert old in original
    path.write_text(original.replace(old, new), encoding="utf-8")
    try:
        yield
    finally:
        path.write_text(original, encoding="utf-8")


@pytest.fixture(scope="module")
def done(root, tmp_path_factory):
    """A project after one complete run."""
    base = tmp_path_factory.mktemp("workflow")
    project = Project(base / "project", base / "src")
    shutil.copytree(Path(ngcs.__file__).parent, project.source / "ngcs")
    for name in ("workflow", "profiles"):
        shutil.copytree(root / name, project.folder / name)
    shutil.copy(root / "Snakefile", project.folder)
    (project.folder / "own.py").write_text(PLUG_INS)
    (project.folder / "results/tables").mkdir(parents=True)
    (project.folder / "results/tables/absent.csv").write_text(COMMITTED)
    project.log = project.run()
    return project


def test_missing_data_stops_nothing_else(done):
    assert done.log.count("Skipping absent") == done.log.count("To supply it") == 1
    assert done.tables()["results/tables/absent.csv"] == COMMITTED
    assert len(list(done.folder.glob("figures/*"))) == 4
    assert not list(done.folder.glob("results/networks/**/*.pickle"))


def test_the_records_of_a_run(done):
    results = done.folder / "results"
    failures = list(csv.DictReader((results / "failures.csv").read_text().splitlines()))
    assert f"{len(failures)} method calls failed" in done.log
    assert f"one: {len(failures)} of the calls failed. The first is shaky signal=" in done.log
    assert {int(row["seed"]) % 2 for row in failures} == {0}
    with gzip.open(results / "replicates.csv.gz", "rt") as file:
        rows = list(csv.DictReader(file))
    assert sum(row["method"] == "chi2" for row in rows) == 2 * 2 * 4
    assert sum(float(row["value"]) for row in rows if row["metric"] == "failed") == len(failures)
    assert "two,lasso,4," in (results / "timing.csv").read_text()
    manifest = json.loads((results / "manifest.json").read_bytes())
    assert (manifest["seed"], manifest["skipped_experiments"]) == (2025, ["absent"])


def test_both_reports_are_self_contained_and_keep_text_as_text(done):
    page = (done.folder / "results/report.html").read_text(encoding="utf-8")
    assert page.count('src="data:image/png') == 2
    assert not re.search(r"https?://|<script", page)
    assert "0.123" in page
    done.run(CONFIG, "--report", "snakemake.html")
    assert "*stays*" in (done.folder / "snakemake.html").read_text(encoding="utf-8")


def test_a_second_run_with_the_config_reordered_does_nothing(done):
    def backwards(value):
        if isinstance(value, dict):
            return {key: backwards(value[key]) for key in reversed(value)}
        return value[::-1] if isinstance(value, list) else value

    assert "Nothing to be done" in done.run(backwards(CONFIG))


def test_a_grid_value_reruns_its_experiment_alone(done):
    config = copy.deepcopy(CONFIG)
    config["experiments"]["one"]["grid"]["signal"].append(0.7)
    assert done.pending(config)[0] == {"one/paper/0-3", "one/shaky/0-3"}


def test_a_new_experiment_and_family_compute_only_what_is_new(done, tmp_path):
    config, project = copy.deepcopy(CONFIG), done.copy(tmp_path)
    config["experiments"]["one"]["methods"].append("own.py:first")
    config["experiments"]["three"] = {"grid": {"N": 50, "p": 60}, "methods": ["own.py:first"]}
    log = project.run(config, "--until", "aggregate")
    assert jobs(log)[0] == {"one/first/0-3", "three/first/0-3"}
    for name, table in done.tables().items():
        assert set(table.splitlines()) <= set(project.tables()[name].splitlines())


def test_more_repetitions_compute_only_new_blocks(done):
    blocks, _ = done.pending(CONFIG | {"repetitions": 8})
    assert blocks == {"one/paper/4-7", "one/shaky/4-7", "two/penalized/4-7"}


def test_editing_a_plot_only_redraws(done):
    with edited(done.source / "ngcs/study/plots/theme.py", "130", "100"):
        assert done.pending() == (set(), {"theme", "plot", "html_report", "all"})


def test_editing_a_plug_in_reruns_what_used_it(done):
    with edited(done.folder / "own.py", "1 // ", "2 // "):
        assert done.pending()[0] == {"one/shaky/0-3"}


def test_editing_the_library_reruns_what_used_it(done):
    with edited(done.source / "ngcs/paper.py", "df / 2", "df / 3"):
        assert done.pending()[0] == {"one/paper/0-3"}


def test_a_fresh_clone_recomputes_its_committed_tables(done, tmp_path):
    project = done.copy(tmp_path)
    for ignored in (".snakemake", "results/shards", "results/compiled"):
        shutil.rmtree(project.folder / ignored)
    blocks, rules = project.pending()
    assert len(blocks) == 3
    assert {"generate_networks", "aggregate", "plot"} <= rules


@pytest.mark.skipif(not hasattr(os, "killpg"), reason="needs process groups")
def test_a_killed_run_with_other_blocks_and_cores_ends_with_the_same_tables(done, tmp_path):
    config, project = copy.deepcopy(CONFIG), done.copy(tmp_path)
    config["experiments"]["one"]["block_size"] = 3
    (project.folder / "results/tables/one.csv").unlink()
    (project.folder / "stall").touch()
    with subprocess.Popen(**project.command(config, "--cores", "1"), start_new_session=True) as run:
        while not (project.folder / "stalled").exists():
            assert run.poll() is None, run.stdout.read()
            time.sleep(0.05)
        os.killpg(run.pid, signal.SIGKILL)
    (project.folder / "stall").unlink()
    project.run(config, "--until", "aggregate")
    assert project.tables() == done.tables()


def test_a_config_that_names_no_folders_spares_the_committed_results(done):
    log = done.run({"experiments": {"one": CONFIG["experiments"]["two"]}}, "--dry-run")
    outputs = ", ".join(re.findall(r"^ +output: (.*)", log, re.MULTILINE)).split(", ")
    assert {"results/c/tables/one.csv", "figures/c/one.png"} <= set(outputs)
    assert all(path.startswith(("results/c/", "figures/c/")) for path in outputs)


def test_a_mistake_gives_one_line(done):
    failed = subprocess.run(**done.command(CONFIG | {"repetition": 3}, "--dry-run"))
    assert failed.returncode != 0
    assert "at repetition: unknown key 'repetition'. Did you mean 'repetitions'?" in failed.stdout
    assert not re.search("Traceback|File ", failed.stdout)
