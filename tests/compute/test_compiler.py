"""The kernel cache may save time, but never change or prevent an answer."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core import caching

from ngcs import _compute
from ngcs._compute.compiler import kernel


def double(x):
    return 2 * x


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def came_from_cache(argument=21):
    compiled = kernel(double)
    assert compiled(argument) == 2 * argument
    return bool(compiled.stats.cache_hits)


def test_each_signature_is_compiled_once():
    assert [came_from_cache(x) for x in (1, 0.5, 2, 1.5)] == [False, False, True, True]


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:900] + b[901:]])
def test_a_damaged_cache_is_mended(cache, damage):
    came_from_cache()
    (file,) = cache.rglob("*.nbc")
    file.write_bytes(damage(file.read_bytes()))
    assert [came_from_cache(), came_from_cache()] == [False, True]


@pytest.mark.parametrize(
    "failing",
    [(Path, "write_bytes"), (caching.tempfile, "TemporaryFile")],
    ids=["full", "read-only"],
)
def test_a_cache_that_cannot_be_written_is_done_without(monkeypatch, failing):
    def refuse(*_, **__):
        raise OSError("no room")

    monkeypatch.setattr(*failing, refuse)
    assert [came_from_cache(), came_from_cache()] == [False, False]


def output(script, **environment):
    command = [sys.executable, "-B", str(script)]
    return subprocess.check_output(command, env=os.environ | environment, text=True)


def test_an_edit_to_the_vector_instructions_takes_effect(tmp_path):
    copy = tmp_path / "ngcs" / "_compute"
    shutil.copytree(Path(_compute.__file__).parent, copy)
    (copy.parent / "__init__.py").touch()
    script = tmp_path / "script.py"
    script.write_text("""
from ngcs._compute.compiler import kernel
from ngcs._compute.simd import padded_zeros, subtract_multiples
@kernel
def subtract(x, y):
    subtract_multiples((2.0,), (x,), y)
x, y = padded_zeros((2, 8), float)
x += 1
subtract(x, y)
print(y[0])
""")
    assert float(output(script)) == -2
    source = (copy / "simd.py").read_text(encoding="utf-8")
    (copy / "simd.py").write_text(source.replace("builder.fsub", "builder.fadd"), encoding="utf-8")
    assert float(output(script)) == 2


def test_plain_python_gives_the_compiled_answers(tmp_path, monkeypatch):
    monkeypatch.undo()  # the usual cache spares a compilation
    script = tmp_path / "script.py"
    script.write_text("""
import numpy as np
from ngcs.networks.adjacency import as_adjacency
from ngcs.networks.spectrum import leading_eigenpairs
from ngcs.penalized import cross_validate
rng = np.random.default_rng(0)
print(*leading_eigenpairs(as_adjacency(rng.random((150, 150)) < 0.1), 2)[0])
for shape in (20, 30), (30, 5):
    X = rng.normal(size=shape)
    y = X[:, 0] + rng.normal(size=len(X))
    print(*cross_validate(X, y, "lasso", folds=2, lambdas=[0.5, 0.2, 0.1])["lasso"].cv_errors)
""")
    plain, compiled = (output(script, NUMBA_DISABLE_JIT=off).split() for off in "10")
    np.testing.assert_allclose(np.array(plain, float), np.array(compiled, float), rtol=2e-3)
