import shutil
from pathlib import Path

import pytest

import pipeline
from benchmarks.studio_driver import CHROMIUM
from pipeline.parallel import one_blas_thread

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


@pytest.fixture(scope="session")
def playwright():
    """A thread can have only one, so all the browser tests share it."""
    sync_api = pytest.importorskip("playwright.sync_api")
    if not CHROMIUM:
        pytest.skip("needs Chromium on PATH")
    with sync_api.sync_playwright() as started:
        yield started


@pytest.fixture(scope="session", autouse=True)
def temporary_cache(tmp_path_factory):
    """Keep the tests, and the commands that they start, out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HMMVC_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def one_thread():
    """Tests run side by side, so idle BLAS threads would only spin in each other's way."""
    with one_blas_thread():
        yield


@pytest.fixture(scope="session")
def small_pair(demo, tmp_path_factory):
    """Folders with the first minute of each demo speaker. Copy them before changing them."""
    folders = []
    for speaker in ("john", "ljspeech"):
        folders.append(tmp_path_factory.mktemp(speaker))
        for file in sorted((demo / speaker / "train").iterdir())[:32]:
            shutil.copy(file, folders[-1])
    return tuple(folders)


@pytest.fixture(scope="session")
def small_voice(small_pair, temporary_cache, tmp_path_factory):
    """The path of a voice trained on `small_pair` with the default settings."""
    path = tmp_path_factory.mktemp("voice") / "small.voice"
    pipeline.train(*small_pair).save(path)
    return path


@pytest.fixture(scope="session")
def target_only_voice(small_pair, temporary_cache, tmp_path_factory):
    """The same from the target alone."""
    path = tmp_path_factory.mktemp("voice") / "alone.voice"
    pipeline.train(trg=small_pair[1]).save(path)
    return path
