"""--save and predict: the same numbers, and a clear refusal of any file that cannot give them."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special

from ngcs import NGClassifier, NGClu, NGReg, load_model, save_model
from ngcs.cli import main
from ngcs.inputs.errors import InputError
from ngcs.transfer.model_file import encode_model, read_model

VERSION_1 = Path(__file__).parent / "version_1"


@pytest.fixture
def mixed(study):
    """A table with a category and gaps, and new rows in another layout."""
    table = study.table.assign(team=np.array(["red", "blue"])[study.labels])
    table.iloc[::7, 0] = np.nan
    table.assign(y=study.labels).to_csv("table.csv")
    new = table.iloc[:8].rename(index=str.upper).assign(remark="ok")
    new.loc["N1", "team"] = "green"
    new.iloc[:, ::-1].to_csv("new.csv")
    return new


@pytest.fixture
def saved(mixed, ngcs):
    ngcs("--response y --no-comparison --save model.ngcs", "regress")
    return Path("model.ngcs")


def predict(options=""):
    return main(f"predict --model model.ngcs --covariates new.csv --out p.csv {options}".split())


@pytest.mark.parametrize("method", ["calibrated", "paper"])
@pytest.mark.parametrize("command", ["regress", "classify", "cluster"])
def test_predict_repeats_the_fits_numbers_without_its_data(mixed, ngcs, command, method):
    aim = "--clusters 2 --exclude y" if command == "cluster" else "--response y"
    ngcs(f"{aim} --method {method} --no-comparison --predict new.csv --save model.ngcs", command)
    Path("table.csv").unlink()
    assert predict() == 0
    expected = pd.read_csv("out.csv").query("study == 'new'").reset_index(drop=True)
    expected = expected.drop(columns="study").rename(columns={"cluster": "prediction"})
    pd.testing.assert_frame_equal(pd.read_csv("p.csv"), expected, rtol=1e-12)
    assert b"table.csv" not in Path("model.ngcs").read_bytes()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--out model.ngcs", "model.ngcs: this is an input"),
        ("--out new.csv", "new.csv: this is an input"),
        ("--model new.csv", "new.csv: not an ngcs model file"),
        ("--model other.npz", "other.npz: not an ngcs model file"),
        ("--model absent", "absent: no such model file"),
        ("--covariates narrow.csv", "narrow.csv lacks 1 column of model.ngcs: 'b'"),
        ("--covariates huge.csv", "huge.csv: A value is over"),
        ("--missing error", "column 'signal', row 1 (id 'N0') is missing"),
    ],
)
def test_predict_refuses_and_writes_nothing(mixed, saved, capsys, options, cause):
    np.savez("other.npz", x=np.ones(3))
    mixed.drop(columns="b").to_csv("narrow.csv")
    mixed.assign(b=1e300).to_csv("huge.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert predict(options) == 1
    assert cause in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_predict_can_drop_incomplete_rows(saved):
    assert predict("--missing drop-rows") == 0
    assert list(pd.read_csv("p.csv").id) == ["N2", "N3", "N4", "N5", "N6"]


def test_predict_can_take_infinite_cells_as_gaps(mixed, saved):
    assert predict() == 0
    expected = Path("p.csv").read_text()
    mixed.fillna({"signal": np.inf}).to_csv("new.csv")
    assert predict() == 1
    assert predict("--missing impute") == 0
    assert Path("p.csv").read_text() == expected


def test_model_is_not_saved_over_an_input(mixed, refusal):
    assert "this is an input" in refusal("--response y --save table.csv", "regress")


def test_damage_is_refused_unless_it_changes_nothing(saved):
    whole, rng = saved.read_bytes(), np.random.default_rng(0)
    for end in rng.integers(2, len(whole), 30):
        saved.write_bytes(whole[:end])
        with pytest.raises(InputError, match="damaged"):
            read_model(saved)
    for place in rng.integers(len(whole), size=300):
        damaged = bytearray(whole)
        damaged[place] ^= 1 << rng.integers(8)
        saved.write_bytes(damaged)
        try:
            model = read_model(saved)
        except InputError:
            continue
        assert encode_model(model) == whole


def rewrite(path, header=None, compression=zipfile.ZIP_STORED, **arrays):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["model.json"] = json.dumps(json.loads(members["model.json"]) | (header or {}))
    for name, values in arrays.items():
        np.save(member := io.BytesIO(), values)
        members[f"{name}.npy"] = member.getvalue()
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"header": {"version": 2}}, "has version 2, and is newer"),
        ({"header": {"task": "classify"}}, "damaged.*classes"),
        ({"header": {"levels": [None]}}, "damaged.*levels"),
        ({"header": {"views": ["far"], "widths": [10**12]}}, "damaged.*loadings"),
        ({"offset": np.zeros(2)}, "damaged.*offset"),
        ({"offset": np.array([np.nan])}, "damaged.*offset"),
        ({"offset": np.array([{}], dtype=object)}, "damaged.*offset"),
        ({"compression": zipfile.ZIP_DEFLATED}, "damaged.*compressed"),
    ],
)
def test_a_sound_archive_with_wrong_contents_is_refused(saved, change, cause):
    rewrite(saved, **change)
    with pytest.raises(InputError, match=cause):
        read_model(saved)


def test_python_and_the_command_share_the_file(study, mixed, saved):
    assert predict() == 0
    np.testing.assert_allclose(load_model(saved).predict(mixed), pd.read_csv("p.csv").prediction)
    fitted = NGClassifier().fit(study.table, 5 * study.labels, network=study.A)
    save_model(fitted, saved)
    assert predict() == 0
    np.testing.assert_array_equal(pd.read_csv("p.csv").prediction, fitted.predict(mixed))


@pytest.mark.parametrize("estimator", [NGReg, NGClassifier, NGClu])
def test_a_loaded_estimator_predicts_exactly_as_the_saved_one(study, estimator):
    words = np.random.default_rng(0).random((60, 80)) < 0.1 + 0.3 * np.eye(2)[study.labels].repeat(
        40, 1
    )
    fitted = estimator().fit(words, study.labels, network=study.A)
    save_model(fitted, "model.ngcs")
    loaded = load_model("model.ngcs")
    assert type(loaded) is estimator
    np.testing.assert_array_equal(loaded.predict(words), fitted.predict(words), strict=True)


@pytest.mark.parametrize("name", ["mixed", "words", "counts"])
def test_version_1_files_keep_their_predictions(name):
    """Users hold files like these, which were fitted to simulated data. Never remake them."""
    shutil.copy(VERSION_1 / f"{name}.ngcs", "model.ngcs")
    shutil.copy(VERSION_1 / f"{name}.csv", "new.csv")
    assert predict() == 0
    expected = pd.read_csv(VERSION_1 / f"{name}_expected.csv")
    pd.testing.assert_frame_equal(pd.read_csv("p.csv"), expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("name", ["mixed", "words", "counts"])
def test_the_documented_steps_give_those_predictions(name):
    """docs/model-file.md, followed to the letter."""
    with np.load(VERSION_1 / f"{name}.ngcs") as archive:
        stored = dict(archive)
    header, rows = json.loads(stored["model.json"]), pd.read_csv(VERSION_1 / f"{name}.csv")
    columns = list(zip(header["columns"], header["levels"], strict=True))
    numbers = [np.zeros(len(rows)) if levels else rows[column] for column, levels in columns]
    indicators = [rows[column] == level for column, levels in columns for level in levels or ()]
    z, bag = np.column_stack(numbers + indicators), stored["in_bag"] == 1

    def unit_length(block):
        return block / (np.linalg.norm(block, axis=1, keepdims=True) + 1e-12)

    z = np.where(np.isnan(z), stored["fill"], z) / stored["unit"]
    total = z[:, bag].sum(axis=1, keepdims=True)
    z[:, bag] = np.log1p(z[:, bag] * (stored["typical_total"] / total if name == "counts" else 1))
    z = (z - stored["centre"]) * stored["scale"]
    z[:, bag] = unit_length(z[:, bag])
    e = z @ stored["loadings"] + np.log1p(total) * stored["total_loadings"]
    e -= stored["feature_centre"]
    for view, block in zip(
        header["views"], np.hsplit(e, np.cumsum(header["widths"])), strict=False
    ):
        if bag.any() and view != "near" and block.shape[1] > 1:
            block[:] = unit_length(block)
    scores = z @ stored["column_coefficients"] + e @ stored["feature_coefficients"]
    scores += stored["offset"]
    if header["task"] == "regress":
        d = e - stored["feature_mean"]
        leverage = (
            np.diag(d @ stored["feature_covariance"] @ d.T) + z**2 @ stored["column_variances"]
        )
        found = np.column_stack([scores, stored["noise"] * np.sqrt(1 + leverage)])
    else:
        found = special.softmax(scores, axis=1)
    expected = pd.read_csv(VERSION_1 / f"{name}_expected.csv").iloc[:, -found.shape[1] :]
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-12)
