"""Synthesise data/demo from data/sentences. See data/README.md for how to run it."""

import sys
from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice

DATA = Path(__file__).parent
MODELS = {
    "john": "en_US-john-medium",
    "ljspeech": "en_US-ljspeech-medium",
    "cori": "en_GB-cori-high",
}
STRANGER = "cori"  # whom no voice is trained on
RATE_HZ = 16_000
PEAK = 0.4
MARGIN_S = 0.15
NOISE_LEVEL = 1e-4  # a faint floor, as no microphone records digital silence


def load_voice(speaker: str) -> PiperVoice:
    model = f"en/{MODELS[speaker].replace('-', '/')}/{MODELS[speaker]}.onnx"
    paths = [hf_hub_download("rhasspy/piper-voices", name) for name in (model, f"{model}.json")]
    return PiperVoice.load(*paths)


def speak(voice: PiperVoice, sentence: str, random: np.random.Generator) -> np.ndarray:
    speech = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(sentence)])
    speech = soxr.resample(speech, voice.config.sample_rate, RATE_HZ)
    speech = np.pad(speech * PEAK / np.abs(speech).max(), round(MARGIN_S * RATE_HZ))
    return speech + random.normal(0, NOISE_LEVEL, len(speech))


def write_clip(path: Path, samples: np.ndarray, sentence: str, speaker: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with soundfile.SoundFile(path, "w", RATE_HZ, 1, "PCM_16", compression_level=1.0) as sound:
        sound.comment = f"Synthetic speech: Piper voice {MODELS[speaker]}"
        sound.write(samples)
    path.with_suffix(".txt").write_text(f"{sentence}\n", encoding="utf-8")


def main() -> None:
    random = np.random.default_rng(0)
    for speaker in sys.argv[1:] or MODELS:
        voice = load_voice(speaker)
        for split, script in [("train", speaker)] * (speaker != STRANGER) + [("test", "both")]:
            sentences = (DATA / "sentences" / f"{script}.txt").read_text(encoding="utf-8")
            for number, sentence in enumerate(sentences.splitlines(), 1):
                path = DATA / "demo" / speaker / split / f"{script}_{number:02}.flac"
                write_clip(path, speak(voice, sentence, random), sentence, speaker)


if __name__ == "__main__":
    main()
