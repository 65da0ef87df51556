"""A page in Firefox, through WebDriver BiDi: Playwright drives only its own build of it."""

import json
import os
import shutil
import subprocess

import pytest
from websockets.sync.client import connect

from pipeline.reports.training import TrainingReport

USE_THE_PAGE = """(async () => {
  const until = async (holds) => { while (!holds()) await new Promise(go => setTimeout(go, 20)); };
  const one = (selector) => document.querySelector(selector);
  one("input").value = "take1";
  one("input").dispatchEvent(new Event("input"));
  await until(() => one("#chosen").ariaBusy === "false" && one("audio").duration);
  one("speech-viewer .play").click();
  const canvas = one("canvas");
  const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return JSON.stringify({
    name: one("figcaption b").textContent,
    trouble: one(".trouble").textContent,
    words: one(".tier.words").textContent,
    ink: data.filter((value, k) => k % 4 === 3 && value > 128).length,
    labelPx: one(".words .labelled").offsetWidth,
    button: one("speech-viewer .play").textContent,
    exampleS: one("audio").duration,
  });
})()"""


@pytest.fixture
def firefox(tmp_path):
    """Sends a command, and gives its result."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox on PATH")
    (profile := tmp_path / "profile").mkdir()
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);')
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    variables = os.environ | {"HOME": str(profile)}
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line for line in process.stderr if "ws://" in line).split()[-1]
            with connect(f"{address}/session", proxy=None) as socket:

                def send(method, **params):
                    socket.send(json.dumps({"id": 0, "method": method, "params": params}))
                    return json.loads(socket.recv(timeout=90))["result"]

                send("session.new", capabilities={})
                yield send
        finally:
            process.terminate()


def test_firefox_loads_draws_and_plays_an_utterance(firefox, write, build):
    results = [build.aligned(build.recording(f"take{k}.wav", 15), 0.5 - k / 10) for k in range(2)]
    address = write(TrainingReport(build.training(None, build.speaker(results))).files())
    tab = firefox("browsingContext.create", type="tab")
    firefox("browsingContext.navigate", url=address, wait="complete", **tab)
    outcome = firefox(
        "script.evaluate",
        expression=USE_THE_PAGE,
        target=tab,
        awaitPromise=True,
        userActivation=True,
    )
    seen = json.loads(outcome["result"]["value"])
    assert (seen["name"], seen["trouble"], seen["words"]) == ("take1", "", "seeme" * 15)
    assert seen["ink"] > 1000 and seen["labelPx"] == pytest.approx(0.3 * 240, abs=1)
    assert seen["button"] == "Stop" and seen["exampleS"] > 1
