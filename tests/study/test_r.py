"""Methods written in R."""

import shutil

import numpy as np
import pytest
from scipy import sparse, stats

from ngcs.study.config import fingerprint
from ngcs.study.config.parse import ConfigError
from ngcs.study.config.plan import Plan
from ngcs.study.data import Data
from ngcs.study.methods.r import call_r
from ngcs.study.sharing import charged_time

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is optional")
DATA = Data(
    np.arange(12.0).reshape(3, 4),
    sparse.csr_array([[0, 2, 0], [0, 0, 1], [0, 0, 0]]),
    K=2,
    influential=np.array([False, True, False, False]),
    labels=np.array([0, 1, 1]),
)


@pytest.fixture
def script(tmp_path):
    def write(body, arguments="data"):
        (tmp_path / "own.R").write_text(f"f <- function({arguments}) {{\n{body}\n}}\n")
        return f"{tmp_path / 'own.R'}:f"

    return write


@needs_r
def test_data_and_answers_cross_with_columns_counted_from_one(script):
    body = """
    stopifnot(data$network[1, 2] == 2, data$edges$to == c(2, 3), data$K == 2, is.null(data$z))
    stopifnot(identical(utf8ToInt(word), c(34L, 41L, 92L, 233L)), min(data$labels) == 1)
    start <- proc.time()[[1]]
    while (proc.time()[[1]] < start + 0.1) {}
    list(support = c(which(data$influential), 4), scores = data$X[2, ] * by, labels = data$labels)
    """
    before = charged_time()
    answer = call_r(script(body, "data, by, word"), {"by": 0.1, "word": '")\\é'}, DATA, 0)
    assert charged_time() - before > 0.09
    assert answer["support"].tolist() == [False, True, False, True]
    np.testing.assert_array_equal(answer["scores"], DATA.X[1] * 0.1)
    np.testing.assert_array_equal(answer["labels"], DATA.labels)


@needs_r
@pytest.mark.parametrize("classes", [[0, 7, 0], ["b", "a", "b"]])
def test_a_factor_comes_back_as_its_classes(script, classes):
    data = Data(DATA.X, X2=DATA.X, z=np.array(classes))
    answer = call_r(script("list(prediction = factor(data$z))"), {}, data, 0)
    assert answer["prediction"].tolist() == classes


@needs_r
@pytest.mark.parametrize(
    ("body", "error"),
    [("stop('no luck')", "no luck"), ("list(support = 0)", "from 1 to 4"), ("1:3", "named list")],
)
def test_errors_are_shown(small, run, script, body, error):
    [shard] = run(small({"p": 4, "s": 1}, [script(body)]), [0])
    assert error in shard["failures"][0]["error"]
    assert "do.call" not in shard["failures"][0]["error"]


@needs_r
def test_a_shortage_of_memory_in_r_is_no_failure_of_the_method(script):
    with pytest.raises(MemoryError):
        call_r(script("numeric(1e15)"), {}, DATA, 0)


@needs_r
def test_the_script_and_what_it_sources_are_in_the_digest(small, script, tmp_path):
    digests = set()
    for own, sourced in ("11", "12", "22", "11"):
        (tmp_path / "more.R").write_text(sourced)
        use = script(f"source('{tmp_path / 'more.R'}'); {own}")
        fingerprint.file_digest.cache_clear()
        fingerprint.source_digest.cache_clear()
        digests.add(Plan(small(methods=[use])).digests["e"]["f"])
    assert len(digests) == 3


@needs_r
def test_the_example_is_an_f_test(root, rng):
    A = np.triu(rng.random((30, 30)), 1)
    data = Data(rng.normal(size=(30, 5)), sparse.csr_array(A + A.T), K=1)
    answer = call_r(f"{root}/config/examples/in_r.R:eigen_f_test", {}, data, 0)
    leading = np.linalg.eigh(A + A.T)[1][:, -1]
    expected = [stats.linregress(leading, column).pvalue for column in data.X.T]
    np.testing.assert_allclose(answer["pvalues"], expected, rtol=1e-6)


def test_without_r_the_config_says_what_is_missing(small, script, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ConfigError, match="Rscript is not on the PATH"):
        Plan(small(methods=[script("1")]))
