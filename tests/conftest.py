from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def shared():
    """The folder of outside recordings, which lies beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "corpora").is_dir():
        pytest.skip(f"needs the recordings in {folder / 'corpora'}")
    return folder


@pytest.fixture(scope="session")
def demo():
    return ROOT / "data" / "demo"


@pytest.fixture(scope="session", autouse=True)
def temporary_cache(tmp_path_factory):
    """Keep the tests, and the commands that they start, out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HMMVC_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
