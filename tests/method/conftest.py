import pytest
from click.testing import CliRunner

from pipeline import Reading, read_corpus


@pytest.fixture(scope="session")
def corpora(small_pair):
    return [read_corpus(folder, Reading()) for folder in small_pair]


@pytest.fixture(scope="session")
def invoke():
    """Run a command in this process. Bad input raises."""

    def run(command, *arguments):
        result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return run
