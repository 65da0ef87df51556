import shutil
from pathlib import Path

import pytest
from xdist import is_xdist_worker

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
def temporary_cache(request, tmp_path_factory):
    """Keep the tests, and the commands that they start, out of the user's cache.

    The workers of one run share it, so each recording is analysed once.
    """
    run = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(
            "HMMVC_CACHE", str((run.parent if is_xdist_worker(request) else run) / "cache")
        )
        yield


@pytest.fixture(autouse=True)
def one_thread():
    """Tests run side by side, so idle BLAS threads would only spin in each other's way."""
    with one_blas_thread():
        yield


def first_files(corpus, count, folder):
    """`folder`, with copies of so many recordings and their texts."""
    for file in sorted(corpus.iterdir())[: 2 * count]:
        shutil.copy(file, folder)
    return folder


@pytest.fixture(scope="session")
def small_pair(demo, tmp_path_factory):
    """Folders with the first minute of each demo speaker. Copy them before changing them."""
    return tuple(
        first_files(demo / speaker / "train", 16, tmp_path_factory.mktemp(speaker))
        for speaker in ("john", "ljspeech")
    )


@pytest.fixture(scope="session")
def short_pair(small_pair, tmp_path_factory):
    """Half of each of those, where a test does not depend on a good voice."""
    return tuple(first_files(each, 8, tmp_path_factory.mktemp("short")) for each in small_pair)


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
