import sys

import pytest
import yaml

from ngcs.study.config import fingerprint
from ngcs.study.config.plan import Plan

SOURCE = '''
import helpers
from more_helpers import shift
SCALE = 2
TABLE = {}
TABLE["key"] = 3

def inner(x):
    from late_helpers import late
    return SCALE * x + late

def method(data):
    """Words."""
    return inner(data) + shift(TABLE["key"]) + helpers.offset  # why
'''
FILES = {
    "own.py": SOURCE,
    "helpers.py": "offset = 11",
    "more_helpers.py": "def shift(x): return x + 13\ndef unused(): return 17",
    "late_helpers.py": "late = 19",
    "not_imported.py": "far = 23",
}


@pytest.fixture
def digest(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def after_edit(old="", new=""):
        for name, source in FILES.items():
            (tmp_path / name).write_text(source.replace(old, new))
        for function in vars(fingerprint).values():
            getattr(function, "cache_clear", lambda: None)()
        return fingerprint.source_digest("own:method")

    yield after_edit
    sys.modules.pop("own", None)


@pytest.mark.parametrize("old", ["inner(data)", "= 2", "= 3", "SCALE * x", "11", "13", "17", "19"])
def test_an_edit_to_the_module_or_what_it_imports_counts(digest, old):
    assert digest() != digest(old, f"{old} + 1")


@pytest.mark.parametrize(("old", "new"), [("Words.", "More."), ("# why", ""), ("23", "24")])
def test_other_edits_do_not(digest, old, new):
    assert digest() == digest(old, new)


@pytest.mark.parametrize(
    ("default", "setting"),
    [
        (None, "input.txt"),
        (None, "input.txt#Sheet:a,b"),
        (None, "--nuisance input.txt:depth"),
        (None, [["input.txt", "x" * 300]]),
        ("input.txt", "unset"),
    ],
)
def test_a_data_file_counts_by_its_contents(
    small, tmp_path, plug_in, monkeypatch, default, setting
):
    monkeypatch.chdir(tmp_path)
    use = plug_in(f"def method(data, path={default!r}): ...") + "method"
    shards = set()
    for contents in ("a", "b", "a"):
        (tmp_path / "input.txt").write_text(contents)
        fingerprint.file_digest.cache_clear()
        shards.update(Plan(small({"path": setting}, [use])).shards("e"))
    assert len(shards) == 2 * 2  # two contents, two blocks


def test_no_number_depends_on_how_results_are_drawn(small, monkeypatch):
    read = []
    describe = fingerprint._describe
    monkeypatch.setattr(fingerprint, "_describe", lambda name: read.append(name) or describe(name))
    fingerprint.source_digest.cache_clear()
    Plan(small(methods=["ngcs", "ngcs_paper"]))
    assert "ngcs.selection.paper" in read
    assert not [name for name in read if name.startswith(("ngcs.study.present", "ngcs.cli.report"))]


def test_a_package_installed_under_another_name_has_a_version():
    assert fingerprint.versions("yaml")["yaml"] == yaml.__version__
