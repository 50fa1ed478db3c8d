import json
import time

import numpy as np
import pytest
import yaml

from ngcs.study.__main__ import main
from ngcs.study.config.plan import Plan
from ngcs.study.files import read_table, write_table
from ngcs.study.methods.paper import ngcs_paper
from ngcs.study.present import summary
from ngcs.study.run import runner, shards
from ngcs.study.run.answers import as_data
from ngcs.study.run.costs import START_SECONDS, Costs
from ngcs.study.sharing import shared


def means(shards):
    return summary.means(summary.replicates(shards)).to_dicts()


def of(rows, **wanted):
    return [row for row in rows if wanted.items() <= row.items()]


def test_blocks_do_not_change_the_table(small, run):
    config = small({"signal": [0.3, 0.6]}, ["ngcs_paper", "ngcs"])
    split = run(config, [3]) + run(config, [0, 1, 2])
    assert means(split) == means(run(config, range(4)))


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
    values = [summary.replicates(run(config | {"seed": seed}))["value"] for seed in (1, 2)]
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


def test_a_new_method_alone_is_computed_and_sees_the_same_data(small, tmp_path):
    def run(*methods):
        config = small({}, methods, {"twin": {"use": "ngcs_paper"}}, metrics=["kappa_ratio"])
        plan = Plan(config | {"results_dir": str(tmp_path), "repetitions": 3})
        runner.write_shard(plan.job("e"), plan.digests["e"], path := plan.shards("e")[0])
        return shards.read(path)

    alone, together = run("ngcs_paper"), run("ngcs_paper", "twin")
    assert together["seconds"]["ngcs_paper"] == alone["seconds"]["ngcs_paper"]
    [difference] = summary.differences(summary.replicates([together])).to_dicts()
    assert (difference["mean"], difference["sd"], difference["n_reps"]) == (0, 0, 3)


@pytest.mark.parametrize(
    "fault",
    [
        "require_memory(1e20, 'It')",
        "raise RuntimeError from MemoryError()",
        "raise OSError(12, '')",
    ],
)
def test_a_shortage_of_memory_is_never_stored(small, run, plug_in, fault):
    file = plug_in(f"from ngcs._compute.memory import require_memory\ndef big(data): {fault}")
    with pytest.raises((MemoryError, RuntimeError, OSError)):
        run(small(methods=[file + "big"]))


def test_a_network_model_takes_the_built_in_covariates(small, plug_in):
    file = plug_in("""
def halves(N, n, degree):
    labels = np.arange(N + n) % 2
    return {"network": (labels[:N, None] == labels[:N]) * len(degree), "labels": labels}
""")
    grid = {"n": 10, "degree": "not a number", "signal": 100}
    job = Plan(small(grid, task="clustering", network_model=file + "halves")).job("e")
    data = runner.draw_data(job, job["generator"]["variants"][0], 0, runner.draw_networks(job, 0))
    assert (data.K, data.network.max(), data.X2.shape) == (2, 12, (10, 40))
    gaps = np.abs(data.X[::2].mean(axis=0) - data.X[1::2].mean(axis=0))
    np.testing.assert_array_equal(gaps > 50, data.influential)


def test_the_estimate_scales_an_earlier_runs_times(small, tmp_path):
    timed = {"entries": 120 * 40 * 10, "cpu_seconds": {"chi2": 3, shards.DRAWING: 1}}
    (tmp_path / "manifest.json").write_text(json.dumps({"experiments": {"e": timed}}))
    plan = Plan(small({"p": 80}, ["chi2"]) | {"results_dir": str(tmp_path)})
    assert Costs(plan).seconds("e", plan.shards("e")[0]) == pytest.approx(START_SECONDS + 4 * 5)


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
    failed, recall = means([shard])
    count = len(shard["failures"])
    assert 0 < count < 8
    assert (failed["metric"], failed["mean"], failed["n_reps"]) == ("failed", count / 8, 8)
    assert recall["n_reps"] == 8 - count
    assert all(one["seed"] % 2 and error in one["error"] for one in shard["failures"])


@pytest.mark.parametrize("fault", ["np.nan", "1 / 0"])
def test_a_failing_metric_leaves_the_others_as_they_were(small, run, table, plug_in, fault):
    file = plug_in(f"def shaky(data, result, seed): return {fault} if seed % 2 else 1")
    [shard] = run(small(metrics=["f1", file + "shaky"]), range(8))
    f1, failed, shaky = means([shard])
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


def test_replay_gives_the_jobs_numbers_and_its_traceback(
    small, run, plug_in, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr("ngcs.study.__main__.use_one_thread", lambda: None)
    broken = plug_in("def broken(data): return 1 / 0") + "broken"
    config = small({"signal": [0.5, 1]}, ["ngcs_paper", broken], metrics=["kappa_ratio"])
    (tmp_path / "c.yaml").write_text(yaml.dump(config))
    command = ["replay", "--configfile", str(tmp_path / "c.yaml"), "e", "2", "signal=5e-1"]

    main([*command, "method=ngcs_paper"])
    printed = capsys.readouterr().out
    rows = summary.replicates(run(config)).to_dicts()
    [row] = of(rows, signal=0.5, metric="kappa_ratio", replicate=2)
    assert printed.split()[-1] == f"{row['value']:.12g}"
    with pytest.raises(ZeroDivisionError):
        main([*command, "method=broken"])
    with pytest.raises(SystemExit, match="Nothing in e has"):
        main([*command, "method=absent"])


def test_an_export_holds_the_data_that_methods_get(small, tmp_path, monkeypatch):
    monkeypatch.setattr("ngcs.study.__main__.use_one_thread", lambda: None)
    config, out = small({"signal": [0.5, 1], "n": 20}, task="regression"), tmp_path / "out"
    (tmp_path / "c.yaml").write_text(yaml.dump(config))
    command = ["export", f"--configfile={tmp_path / 'c.yaml'}", f"--out={out}", "e", "2"]
    with pytest.raises(SystemExit, match="2 grid points match"):
        main(command)
    main([*command, "signal=1"])
    with pytest.raises(SystemExit, match="is in use"):
        main([*command, "signal=0.5"])

    job = Plan(config).job("e")
    data = runner.draw_data(job, job["generator"]["variants"][1], 2, runner.draw_networks(job, 2))
    X, z, edges = (
        np.loadtxt(out / f"{n}.csv", delimiter=",", skiprows=1) for n in ("X", "z", "edges")
    )
    np.testing.assert_array_equal(X, np.c_[1:121, data.X])
    np.testing.assert_array_equal(z, np.c_[121:141, data.z])
    np.testing.assert_array_equal(edges[:, :2] - 1, np.argwhere(np.triu(data.network.toarray())))


def test_code_edited_in_mid_run_writes_no_shard(small, plug_in, tmp_path, monkeypatch):
    monkeypatch.setenv("NGCS_STUDY_STARTED", str(time.time() - 0.1))
    use = plug_in("def edited(data): return {'support': [0]}") + "edited"
    plan = Plan(small(methods=[use], repetitions=1) | {"results_dir": str(tmp_path)})
    with pytest.raises(SystemExit, match="was edited during this run"):
        runner.write_shard(plan.job("e"), plan.digests["e"], plan.shards("e")[0])
    assert not list(tmp_path.rglob("*.json"))


@pytest.mark.parametrize(("metric", "told"), [("f1", True), ("average_precision", False)])
def test_a_method_that_no_metric_applies_to_is_named(small, plug_in, tmp_path, metric, told):
    use = plug_in("def spread(data): return {'scores': data.X.var(axis=0)}") + "spread"
    config = small(methods=[use], metrics=[metric], repetitions=1)
    plan = Plan(config | {"results_dir": str(tmp_path)})
    notes = runner.write_shard(plan.job("e"), plan.digests["e"], plan.shards("e")[0])
    assert any("no metric applies to what spread" in note for note in notes) == told


def test_text_in_a_table_is_no_formula(tmp_path):
    write_table(tmp_path / "t.csv", ["a", "b"], [{"a": "=1+1", "b": -2.0}])
    assert read_table(tmp_path / "t.csv") == [{"a": "'=1+1", "b": -2}]


def test_shared_work_is_forgotten_with_its_array():
    total = shared(lambda x: x.sum())
    for value in range(20):  # Freed arrays hand their ids on.
        assert total(np.full(1, value)) == value
