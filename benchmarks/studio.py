"""The studio as its user meets it, in Chromium. Run it on an idle machine.

python -m benchmarks.studio [--live-minutes 5] [--utterances 5000]
"""

import argparse
import itertools
import os
import re
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import scipy.signal
import soundfile
from playwright.sync_api import Page, sync_playwright

from benchmarks.material import utterances_of
from benchmarks.studio_driver import CHROMIUM, ROOT, RunningStudio, launch_chromium
from pipeline.audio.files import read_samples
from pipeline.corpus.records import Utterance

VOICE_S = 120
PATIENCE_MS = 30 * 60_000
TAPPED_S = 20
# Keeps what goes into the live worklet and what comes out of it, side by side.
TAP = """
const connect = AudioNode.prototype.connect;
MediaStreamAudioSourceNode.prototype.connect = function (relay) {
  const both = new ChannelMergerNode(this.context, { numberOfInputs: 2 });
  const tap = this.context.createScriptProcessor(16384, 2, 1);
  window.tapped = { rate: this.context.sampleRate, blocks: [], tap };
  tap.onaudioprocess = ({ inputBuffer }) =>
    tapped.blocks.push([0, 1].map((channel) => inputBuffer.getChannelData(channel).slice()));
  connect.call(this, both, 0, 0);
  relay.connect(both, 0, 1).connect(tap).connect(this.context.destination);
  return connect.call(this, relay);
};
"""


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.studio", description=__doc__)
    parser.add_argument("--live-minutes", type=float, default=5, metavar="N")
    parser.add_argument("--utterances", type=int, default=5_000, metavar="N")
    parser.add_argument("--corpora", type=Path, default=ROOT.parent / "shared" / "corpora")
    options = parser.parse_args()
    if not CHROMIUM or not (options.corpora / "arctic").is_dir():
        parser.error(f"it needs Chromium on PATH, and the speech corpora in {options.corpora}")
    source, target = (
        utterances_of(options.corpora / f"arctic/{who}/train") for who in ("bdl", "slt")
    )

    print("\n| Studio | Measured | Target |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder, microphone = Path(scratch, "studio"), Path(scratch, "microphone.wav")
        soundfile.write(microphone, np.concatenate(list(map(read_samples, source))), 16_000)
        browser = launch_chromium(playwright, microphone)
        page = browser.new_context(permissions=["microphone"]).new_page()
        page.set_default_timeout(PATIENCE_MS)
        started_s = time.perf_counter()
        with RunningStudio(folder, os.environ | {"HMMVC_CACHE": f"{scratch}/cache"}) as studio:
            page.goto(studio.address)
            until(page, "main button", "Make a voice")
            row("From the command to the first screen", time.perf_counter() - started_s, 2)
            demo_voice(page)
            own_voice(page, studio, target)
            live(page, studio, options.live_minutes)
            large_corpus(page, studio, target, options.utterances)


def demo_voice(page: Page) -> None:
    took_s = timed(page, page.get_by_label("Try Demo woman").click, "[aria-label=Pause]")
    row("From there, a demo voice is made and plays", took_s)


def own_voice(page: Page, studio: RunningStudio, utterances: Sequence[Utterance]) -> None:
    """At a microphone's rate. It is trained at once, before the page's check has cached a thing."""
    (folder := studio.folder / "Own").mkdir()
    page.goto(f"{studio.address}#/voice/Own/record")
    until(page, ".prompt [lang]")
    page.get_by_role("checkbox").check()
    ends_s = np.cumsum([each.duration_s for each in utterances])
    for each in utterances[: np.searchsorted(ends_s, VOICE_S) + 1]:
        samples = scipy.signal.resample_poly(read_samples(each), 48_000, each.rate_hz)
        soundfile.write(folder / f"{each.path.stem}.wav", 0.9 * samples, 48_000, "PCM_24")
        (folder / f"{each.path.stem}.txt").write_text(each.text)
    train = page.get_by_role("button", name="Train the voice").click
    row("A voice from two minutes at 48 kHz", timed(page, train, "a", "Hear this voice"), 6)


def live(page: Page, studio: RunningStudio, minutes: float) -> None:
    page.goto(f"{studio.address}#/voice/Own/live")
    page.evaluate(f"() => {{ {TAP} }}")
    page.get_by_role("button", name="Go live").click()
    until(page, "#time", "0:")
    shown = []
    for second in range(round(60 * minutes)):
        time.sleep(1)
        shown.append([int(ms) for ms in re.findall(r"\d+", page.inner_text("#delay-parts"))])
        if second == TAPPED_S:
            page.evaluate("tapped.tap.onaudioprocess = null")
    dropouts, converted_for = page.inner_text("#dropouts"), page.inner_text("#time")
    page.get_by_role("button", name="Stop").click()
    converter_ms, added_ms, devices_ms = np.max(shown, axis=0)
    print(f"| Live: the converter's own delay | {converter_ms} ms | |")
    print(f"| Live: the most that the studio added, as it shows | {added_ms} ms | 50 ms |")
    heard_ms = tapped_delay_ms(page) - converter_ms
    print(f"| Live: the same, by correlating the sound in and out | {heard_ms:.0f} ms | 50 ms |")
    print(f"| Live: what Chromium declares for its virtual devices | {devices_ms} ms | |")
    print(f"| Live: dropouts in {converted_for} minutes | {dropouts} | 0 |")


def tapped_delay_ms(page: Page) -> float:
    """The lag at which the rises and falls of the two sounds agree best."""
    step = page.evaluate("Math.round(tapped.rate / 1000)")
    energies = page.evaluate(
        """(step) => [0, 1].map((channel) => {
          const samples = tapped.blocks.flatMap((block) => [...block[channel]]);
          return Array.from({ length: samples.length / step }, (_, k) =>
            samples.slice(k * step, (k + 1) * step).reduce((sum, x) => sum + x * x, 0));
        })""",
        step,
    )
    heard, played = (np.diff(np.sqrt(np.convolve(each, np.hanning(21)))) for each in energies)
    agreement = scipy.signal.correlate(played, heard)
    lag = scipy.signal.correlation_lags(len(played), len(heard))[agreement.argmax()]
    return 1000 * lag * step / page.evaluate("tapped.rate")


def large_corpus(
    page: Page, studio: RunningStudio, utterances: Sequence[Utterance], count: int
) -> None:
    (folder := studio.folder / "Large").mkdir()
    for number, each in zip(range(count), itertools.cycle(utterances)):
        (folder / f"{number}{each.path.suffix}").write_bytes(each.path.read_bytes())
        (folder / f"{number}.txt").write_text(each.text)
    name = f"{count:,} utterances"

    def opening_s() -> float:
        page.goto("about:blank")
        address = f"{studio.address}#/voice/Large/inspect"
        return timed(page, lambda: page.goto(address), "#matches", name)

    row(f"{name}: open, before they are aligned", opening_s(), 1)
    until(page, ".aligning p", f"{count:,} aligned")
    row(f"{name}: open, with their scores", opening_s(), 1)
    until(page, "speech-viewer[aria-busy=false]")
    search = page.get_by_role("searchbox")
    row(f"{name}: filter", timed(page, lambda: search.fill("the and"), "#matches", " of "), 1)
    choose = page.locator(".utterances [aria-selected=false]").last.click
    row(f"{name}: show one", timed(page, choose, "speech-viewer[aria-busy=false]"))


def timed(page: Page, act: Callable[[], object], selector: str, text: str = "") -> float:
    started_s = time.perf_counter()
    act()
    until(page, selector, text)
    return time.perf_counter() - started_s


def until(page: Page, selector: str, text: str = "") -> None:
    """Playwright's own waiting looks only every half second."""
    page.evaluate(
        """([selector, text]) => new Promise((resolve) => {
          const isThere = () =>
            [...document.querySelectorAll(selector)].some((one) => one.textContent.includes(text));
          const timer = setInterval(() => isThere() && resolve(clearInterval(timer)), 10);
        })""",
        [selector, text],
    )


def row(name: str, seconds: float, target_s: int | None = None) -> None:
    print(f"| {name} | {seconds:.2f} s | {f'{target_s} s' if target_s else ''} |", flush=True)


if __name__ == "__main__":
    main()
