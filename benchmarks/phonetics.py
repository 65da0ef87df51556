"""How far the formants and pitch in our tables agree with Praat's.

    python -m benchmarks.phonetics

It needs the recordings in ../shared, and Praat on PATH.
"""

import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pipeline.config import Reading
from pipeline.corpus.ipa import is_vowel
from pipeline.phones.records import Speaker
from pipeline.phonetics.measuring import VOWEL_POINTS, measure
from pipeline.training import load_speaker

CORPORA = Path(__file__).resolve().parents[2] / "shared" / "corpora"
# Praat gets the ceiling that its manual gives for the speaker's sex, whichever we choose.
MAN_HZ, WOMAN_HZ = 5000, 5500
SPEAKERS = {
    "arctic/bdl": ("en-us", MAN_HZ),
    "arctic/slt": ("en-us", WOMAN_HZ),
    "kathleen": ("en-us", WOMAN_HZ),
    "librispeech/1089": ("en-us", MAN_HZ),
    "librispeech/4446": ("en-us", WOMAN_HZ),
    "ru/nsh": ("ru", MAN_HZ),
    "ru/ivr": ("ru", WOMAN_HZ),
    "de/kerstin": ("de", WOMAN_HZ),
}
_PROCEDURES = """
procedure open: .path$, .ceiling
    .sound = Read from file: .path$
    .mono = Convert to mono
    formant = To Formant (burg): 0, 5, .ceiling, 0.025, 50
    selectObject: .mono
    pitch = To Pitch: 0, 60, 500
    removeObject: .sound, .mono
endproc
procedure measure: .time
    selectObject: pitch
    .hz = Get value at time: .time, "Hertz", "linear"
    appendInfo: .hz
    selectObject: formant
    for .number to 3
        .hz = Get value at time: .number, .time, "hertz", "linear"
        appendInfo: " ", .hz
    endfor
    appendInfoLine: ""
endproc
"""


class Agreement(NamedTuple):
    """Shares at the midpoints. A value that only Praat finds counts against us."""

    vowels: int
    ceiling_hz: float  # ours
    f1_and_f2: float  # both within 10%
    f3: float
    vowel_pitch: float  # within 5%, of the vowels that Praat finds voiced
    voicing: float  # of all phones


def agreement(speaker: Speaker, praats_ceiling_hz: int) -> Agreement:
    acoustics, script = measure(speaker), _PROCEDURES
    measured, phones = [], []
    for utterance, alignment in zip(speaker.corpus.utterances, speaker.alignments, strict=True):
        if alignment:
            script += f'@open: "{utterance.path}", {praats_ceiling_hz}\n'
            middles_s = (alignment.times_s[:-1] + alignment.times_s[1:]) / 2
            script += "".join(f"@measure: {time_s}\n" for time_s in middles_s)
            formants_hz = acoustics.formants_hz[utterance.name][:, VOWEL_POINTS.index(0.5)]
            measured.append(np.column_stack([acoustics.pitch_hz[utterance.name], formants_hz]))
            phones += alignment.phones
    ours, theirs = np.concatenate(measured), _run_praat(script)
    errors, vowels = np.abs(ours / theirs - 1), np.array(list(map(is_vowel, phones)))
    is_voiced = np.isfinite(theirs[:, 0])
    return Agreement(
        int(vowels.sum()),
        acoustics.ceiling_hz,
        (errors[vowels, 1:3] < 0.1).all(axis=1).mean(),
        (errors[vowels, 3] < 0.1).mean(),
        (errors[vowels & is_voiced, 0] < 0.05).mean(),
        (np.isfinite(ours[:, 0]) == is_voiced)[np.array(phones) != ""].mean(),
    )


def _run_praat(script: str) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "measure.praat")).write_text(script, encoding="utf-8")
        command = ["praat", "--run", "--no-pref-files", "--utf8", str(path)]
        printed = subprocess.check_output(command, text=True)
    return np.loadtxt(printed.replace("--undefined--", "nan").splitlines())


def main() -> None:
    print("| Speaker | Vowels | Ceiling | F1 and F2 | F3 | Vowels' pitch | Voicing |")
    print("|---" * 7 + "|")
    for name, (language, ceiling_hz) in SPEAKERS.items():
        speaker = load_speaker(CORPORA / name / "train", Reading(language=language))
        vowels, our_hz, *shares = agreement(speaker, ceiling_hz)
        cells = [f"`{name}`", f"{vowels:,}", f"{our_hz:.0f} Hz", *(f"{s:.1%}" for s in shares)]
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
