import doctest
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["hmmabn.md", "python-api.md"])
def test_the_manuals_examples_give_what_it_shows(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    results = doctest.testfile(f"docs/{page}", module_relative=False, encoding="utf-8")
    assert results.attempted > 0
    assert results.failed == 0
