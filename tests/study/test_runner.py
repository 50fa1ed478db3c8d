import json
import os
import time

import numpy as np
import pytest
import yaml

from ngcs.study.__main__ import main
from ngcs.study.config.plan import Plan
from ngcs.study.files import atomic, read_table, write_table
from ngcs.study.loading import drop_stale_kernels
from ngcs.study.methods.paper import ngcs_paper
from ngcs.study.present import summary
from ngcs.study.run import runner
from ngcs.study.run.answers import as_data
from ngcs.study.sharing import shared


def of(rows, **wanted):
    return [row for row in rows if wanted.items() <= row.items()]


def test_blocks_do_not_change_the_table(small, run, table):
    config = small({"signal": [0.3, 0.6]}, ["ngcs_paper", "ngcs"])
    split = run(config, [3]) + run(config, [0, 1, 2])
    assert summary.summarize(summary.collect(split)) == table(config, range(4))


def test_a_longer_sweep_leaves_old_numbers_to_the_last_bit(small, run):
    metrics = ["kappa_ratio", "rmse"]
    short, long = (
        run(small(grid | {"n": 30}, task="regression", metrics=metrics))[0]["series"]
        for grid in (
            {"K_hat": [2, 5], "signal": [0.5], "N": [120]},
            {"K_hat": [1, 2, 5, 30], "signal": [0.2, 0.5], "N": [60, 120]},
        )
    )
    assert short == {key: long[key] for key in short}


def test_the_seed_and_the_replicate_change_the_data(small, run):
    config = small(metrics=["kappa_ratio"])
    values = [summary.collect(run(config | {"seed": seed}))[0].values.values() for seed in (1, 2)]
    assert len({*values[0], *values[1]}) == 6


def test_a_rude_method_disturbs_no_other(small, table, plug_in):
    file = plug_in("""
def vandal(data, rng):
    np.random.seed(0), random.seed(0), rng.random(1000)
    data.X[:] = 0
    data.network.data[:] = 5
    data.influential[:] = True
    return {"support": [0]}
def global_draws(data):
    return {"support": np.random.random(40) < random.random()}
""")
    named = {
        "a_vandal": {"use": file + "vandal", "family": "paper"},
        "draws": {"use": file + "global_draws", "family": "paper"},
    }
    grid, metrics = {"signal": [0.4, 0.8]}, ["n_selected", "recall", "kappa_ratio"]
    alone = table(small(grid, ["ngcs_paper", "draws"], named, metrics=metrics))
    together = table(small(grid, ["ngcs_paper", "draws", "a_vandal"], named, metrics=metrics))
    assert [row for row in together if row["method"] != "a_vandal"] == alone
    assert of(alone, method="draws", metric="n_selected")[0]["sd"] > 0


def test_a_generator_may_give_lists_and_column_numbers(table, plug_in):
    file = plug_in("""
def tiny(p): return {"X": np.eye(p).tolist(), "influential": [2, 3]}
def pick(data): return {"support": [0, 1, 3]}
""")
    experiment = {"generator": file + "tiny", "grid": {"p": 6}, "methods": [file + "pick"]}
    means = {row["metric"]: row["mean"] for row in table({"experiments": {"e": experiment}})}
    assert means == pytest.approx({"recall": 1 / 2, "fdp": 2 / 3, "f1": 2 / 5}, rel=1e-5)


def test_every_family_sees_the_same_data(small, run):
    config = small(methods=["ngcs_paper", "twin"], named={"twin": {"use": "ngcs_paper"}})
    config["experiments"]["e"]["metrics"] = ["kappa_ratio"]
    shards = run(config)
    [difference] = summary.paired_differences(summary.collect(shards))
    assert (len(shards), difference["mean"], difference["sd"]) == (2, 0, 0)


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("__import__('sys').exit(3)", "SystemExit"),
        ("{'pvalues': np.full(40, np.nan)}", "NaN in its log_pvalues"),
        ("{'pvalues': np.full(40, 2.5)}", "p-values above 1"),
        ("{'support': np.full(40, np.nan)}", "NaN in its support"),
        ("{'support': np.ones(39, bool)}", "shape (39,)"),
        ("{'support': [40]}", "neither a mask nor column numbers"),
        ("{'labels': np.zeros(120)}", "neither a selection nor an answer"),
        ("float('nan')", "must return a dictionary"),
    ],
)
def test_failures_are_counted_and_logged(small, run, plug_in, fault, error):
    file = plug_in(f"def shaky(data, seed): return {fault} if seed % 2 else {{'support': [0]}}")
    [shard] = run(small(methods=[file + "shaky"], metrics=["recall"]), range(8))
    failed, recall = summary.summarize(summary.collect([shard]))
    count = len(shard["failures"])
    assert 0 < count < 8
    assert (failed["metric"], failed["mean"], failed["n_reps"]) == ("failed", count / 8, 8)
    assert recall["n_reps"] == 8 - count
    assert all(one["seed"] % 2 and error in one["error"] for one in shard["failures"])


@pytest.mark.parametrize("fault", ["np.nan", "1 / 0"])
def test_a_failing_metric_leaves_the_others_as_they_were(small, run, table, plug_in, fault):
    file = plug_in(f"def shaky(data, result, seed): return {fault} if seed % 2 else 1")
    [shard] = run(small(metrics=["f1", file + "shaky"]), range(8))
    f1, failed, shaky = summary.summarize(summary.collect([shard]))
    count = len(shard["failures"])
    assert [f1] == table(small(metrics=["f1"]), range(8))
    assert 0 < count == 8 * failed["mean"] == 8 - shaky["n_reps"]
    assert all(one["error"].startswith("In the metric shaky") for one in shard["failures"])


def test_clustering_needs_no_second_study(small, table):
    methods = ["ngcs", "ngcs_paper", "if_pca", "ngcs.NGClu", "sklearn.cluster.KMeans"]
    rows = table(small(methods=methods, task="clustering", metrics=["error", "error_unlinked"]))
    assert [row["metric"] for row in rows] == ["error"] * len(methods)


def test_a_generators_network_must_match_its_rows():
    with pytest.raises(ValueError, match="must be a 3 x 3 adjacency matrix"):
        as_data({"X": np.eye(3), "network": [(0, 1), (1, 2)]})


def test_a_generators_vectors_are_flat_and_of_the_right_length():
    studies = {"X": np.eye(3), "X2": np.ones((2, 3))}
    data = as_data(studies | {"target": [[1], [2], [3]], "z": [[4], [5]]})
    assert (data.target.tolist(), data.z.tolist()) == ([1, 2, 3], [4, 5])
    with pytest.raises(ValueError, match="labels must have 5 values"):
        as_data(studies | {"labels": [0, 1, 1]})


def test_too_many_eigenvectors_for_a_users_own_data():
    data = as_data({"X": np.eye(3), "network": 1 - np.eye(3)})
    with pytest.raises(ValueError, match="K̂ = 5 must be below N = 3"):
        ngcs_paper(data, K_hat=5)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_supervised_selector_sees_the_response(small, table):
    named = {"m": {"use": "sklearn.feature_selection.SelectKBest", "k": 3}}
    config = small({"n": 30}, ["m"], named, task="regression", metrics=["rmse", "n_selected"])
    means = {row["metric"]: row["mean"] for row in table(config)}
    assert (means.keys(), means["n_selected"]) == ({"rmse", "n_selected"}, 3)


def test_kernels_compiled_before_an_intrinsic_was_edited_are_dropped(tmp_path):
    for age, name in enumerate(["new.nbi", "simd.py", "old.nbi"]):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (100 - age, 100 - age))
    drop_stale_kernels(tmp_path)
    assert [path.name for path in tmp_path.glob("*.nbi")] == ["new.nbi"]


def test_replay_gives_the_jobs_numbers_and_its_traceback(
    small, run, plug_in, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr("ngcs.study.__main__.use_one_thread", lambda: None)
    broken = plug_in("def broken(data): return 1 / 0") + "broken"
    config = small({"signal": [0.5, 1]}, ["ngcs_paper", broken], metrics=["kappa_ratio"])
    (tmp_path / "c.yaml").write_text(yaml.dump(config))
    command = ["replay", "--configfile", str(tmp_path / "c.yaml"), "e", "2", "signal=5e-1"]

    main([*command, "method=ngcs_paper"])
    [series] = [
        s for s in summary.collect(run(config)) if of([s.row], signal=0.5, metric="kappa_ratio")
    ]
    assert capsys.readouterr().out.split()[-1] == f"{series.values[2]:.12g}"
    with pytest.raises(ZeroDivisionError):
        main([*command, "method=broken"])
    with pytest.raises(SystemExit, match="Nothing in e has"):
        main([*command, "method=absent"])


def test_summaries_against_numpy(tmp_path):
    a, b = np.random.default_rng(0).normal(size=(2, 9))
    series = {
        json.dumps([{"p": 5}, "f1", "a", {"K_hat": 2}]): dict(enumerate(a)),
        json.dumps([{"p": 5}, "f1", "b", {}]): dict(enumerate(b[:7])),
    }
    paths = [tmp_path / name for name in ("shard.json", "table.csv", "differences.csv")]
    paths[0].write_text(json.dumps({"series": series}))
    summary.write_summaries(paths[:1], ["K_hat", "p"], *paths[1:])
    (second, first), [difference] = read_table(paths[1]), read_table(paths[2])
    assert list(first) == ["K_hat", "p", "method", "metric", "mean", "sd", "mcse", "n_reps"]
    assert (second["K_hat"], difference["K_hat"], difference["versus"]) == (None, 2, "b")
    for row, values in ((first, a), (second, b[:7]), (difference, (a - b)[:7])):
        sd = values.std(ddof=1)
        expected = [values.mean(), sd, sd / len(values) ** 0.5, len(values)]
        assert list(row.values())[-4:] == pytest.approx(expected, rel=1e-5)


def test_an_interrupted_write_leaves_nothing(tmp_path):
    def write():
        with atomic(tmp_path / "shard.json") as scratch:
            scratch.write_text("{")
            assert not (tmp_path / "shard.json").exists()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write()
    assert not list(tmp_path.iterdir())


def test_code_edited_in_mid_run_writes_no_shard(small, plug_in, tmp_path, monkeypatch):
    monkeypatch.setenv("NGCS_STUDY_STARTED", str(time.time() - 0.1))
    use = plug_in("def edited(data): return {'support': [0]}") + "edited"
    job = Plan(small(methods=[use])).job("e", "edited")
    with pytest.raises(SystemExit, match="was edited during this run"):
        runner.write_shard(job, range(0), None, tmp_path / "shard.json")
    assert not (tmp_path / "shard.json").exists()


def test_text_in_a_table_is_no_formula(tmp_path):
    write_table(tmp_path / "t.csv", ["a", "b"], [{"a": "=1+1", "b": -2.0}])
    assert read_table(tmp_path / "t.csv") == [{"a": "'=1+1", "b": -2}]


def test_shared_work_is_forgotten_with_its_array():
    total = shared(lambda x: x.sum())
    for value in range(20):  # Freed arrays hand their ids on.
        assert total(np.full(1, value)) == value
