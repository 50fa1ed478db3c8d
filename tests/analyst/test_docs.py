"""Run the examples in the README and the user's pages, and check the output that they show."""

import re
import shlex
from pathlib import Path

import matplotlib
import pytest

from ngcs.cli import main
from ngcs.cli.arguments import build_parser

ROOT = Path(__file__).parents[2]
RANKED_ROW = re.compile(r"(\S+) +(\S+) +\S+ +(\d\.\d{3})")


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def assert_shown(shown, printed):
    """Summary lines must match; p-values may differ in their digits between platforms."""
    ranked = {m[1]: m for m in map(RANKED_ROW.fullmatch, printed.splitlines()) if m}
    for line in shown.splitlines():
        if row := RANKED_ROW.fullmatch(line):
            actual = ranked[row[1]]
            assert float(actual[3]) == pytest.approx(float(row[3]), abs=0.005)
            assert 0.01 < float(actual[2]) / float(row[2]) < 100
        elif line != "...":
            assert line in printed.splitlines()


def run_examples(page, capsys):
    namespace, printed, n_run = {}, None, 0
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", read(page), re.MULTILINE | re.DOTALL):
        if language == "text" and printed is not None:
            assert_shown(code, printed)
        printed = None
        if language == "python":
            exec(code, namespace)
            n_run += 1
        elif language != "text":
            for command in re.findall(r"^(?:\$ )?\S*\bngcs (.*)", code.replace("\\\n", " "), re.M):
                assert main(shlex.split(command, comments=True)) == 0
                printed = capsys.readouterr().out
                n_run += 1
    assert n_run


@pytest.mark.parametrize(
    "page", ["README.md", "docs/command.md", "docs/python.md", "docs/model-file.md"]
)
def test_examples(page, capsys):
    matplotlib.use("agg")
    if page == "docs/python.md":
        main(["simulate"])
    run_examples(page, capsys)


def test_walkthrough(capsys, data_dir, real_data):
    real_data("sinanet")
    real_data("cora")
    Path("cora.npz").symlink_to(data_dir / "cora" / "cora.npz")
    Path("Sinanet").symlink_to(data_dir / "sinanet")
    run_examples("docs/walkthrough.md", capsys)


def test_reference_lists_exactly_the_commands_options():
    [commands] = build_parser()._subparsers._group_actions
    options = {
        name for parser in commands.choices.values() for name in parser._option_string_actions
    }
    assert set(re.findall(r"--[a-z][a-z-]*", read("docs/command.md"))) == options - {"-h", "--help"}
