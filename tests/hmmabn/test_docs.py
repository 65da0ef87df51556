import doctest
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "hmmabn.md"


def test_the_manuals_examples_give_what_it_shows():
    results = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert results.attempted > 0
    assert results.failed == 0
