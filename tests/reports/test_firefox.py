"""The same page in the other engine."""

import shutil

import pytest

from pipeline.reports.training import TrainingReport
from tests.reports.browsing import labels, search, settled

INK = """canvas => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height)
  .data.filter((value, k) => k % 4 === 3 && value > 128).length"""


def test_firefox_loads_draws_and_plays_an_utterance(playwright, write, build):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox on PATH")
    results = [build.aligned(build.recording(f"take{k}.wav", 15), 0.5 - k / 10) for k in range(2)]
    address = write(TrainingReport(build.training(None, build.speaker(results))).files())
    offline = {"network.dns.disabled": True}
    with playwright.firefox.launch(
        channel="moz-firefox", executable_path=program, firefox_user_prefs=offline
    ) as firefox:
        page, complaints = firefox.new_page(), []
        page.on("pageerror", complaints.append)
        page.goto(address)
        assert search(settled(page), "take1") == ["take1"]  # which is not within the page
        assert labels(page, "words") == ["see", "me"] * 15
        assert page.locator("canvas").evaluate(INK) > 1000
        page.locator("speech-viewer .play").click()
        assert page.locator("speech-viewer .play").inner_text() == "Stop"
        page.wait_for_function("() => document.querySelector('audio').duration > 1")
        assert not complaints
