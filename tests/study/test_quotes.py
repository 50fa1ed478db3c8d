from pathlib import Path

import pytest

from ngcs.study.quotes import main, refreshed

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TABLE = """\
data,n,method,metric,mean,sd,mcse,n_reps
Set A,50,ours,accuracy,0.7,0,0,9
Set A,200,ours,accuracy,0.75,0,0,9
Set A,50,ridge_1,accuracy,0.6,0,0,9
Set A,200,ridge_1,accuracy,0.65,0,0,9
Set A,50,ridge_2,accuracy,0.5,0,0,9
Set A,200,ridge_2,accuracy,0.8,0,0,9
Set A,50,ours,error,0.3,0,0,9
Set A,50,ridge_1,error,0.4,0,0,9
Set A,50,ridge_2,error,0.5,0,0,9
"""


@pytest.fixture
def tables(tmp_path):
    (tmp_path / "t.csv").write_text(TABLE)
    return tmp_path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_docs_quote_the_committed_tables(page):
    """After a new run: python -m ngcs.study.quotes README.md docs/*.md"""
    text = page.read_text(encoding="utf-8")
    assert refreshed(text, ROOT / "results/tables") == (text, [])


@pytest.mark.parametrize(
    ("old", "source", "new"),
    [
        ("0.10", "t accuracy ours n=50 data=Set*", "0.70"),
        ("?.?%", "t accuracy ours 'data=Set A'", "72.5%"),
        ("?.??", "t accuracy ridge* over=max", "0.80"),
        ("?.??", "t error ridge_1,ridge_2", "0.40"),
        ("?.??", "t error ours ahead=ridge*", "0.10"),
        ("?.??", "t accuracy ours behind=ridge* n=200", "0.05"),
        ("0.01", "t accuracy ours minus=ridge* over=min", "−0.05"),
        (">9", "t accuracy ridge* matching=ours", "100"),
        ("?", "t accuracy ridge_1 matching=ours", ">200"),
    ],
)
def test_a_number_is_taken_from_its_table(tables, old, source, new):
    before, after = (f"In 2 of 3, they cover {number}<!-- {source} -->." for number in (old, new))
    assert refreshed(before, tables) == refreshed(after, tables) == (after, [])


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("t accuracy ours ahead=ridge* n=200", "it is not ahead"),
        ("t accuracy ours n=70", "no row fits"),
        ("t accuracy ours p=70", "no parameter p"),
        ("absent accuracy ours", "absent.csv"),
    ],
)
def test_the_command_refreshes_what_it_can_and_names_the_rest(tables, source, problem):
    page = tables / "page.md"
    page.write_text(f"0.1<!-- t error ours --> 0.1<!-- {source} -->")
    with pytest.raises(SystemExit, match=problem):
        main([str(page), "--tables", str(tables)])
    assert page.read_text() == f"0.3<!-- t error ours --> 0.1<!-- {source} -->"
