"""Align a 16 kHz Festvox corpus to phones with PocketSphinx, as its documentation does it."""

import re
import sys
from pathlib import Path

import soundfile
from pocketsphinx import Decoder


def align(decoder: Decoder, words: list[str], samples: bytes) -> list[tuple[str, int, int]]:
    def decode() -> None:
        decoder.start_utt()
        decoder.process_raw(samples, full_utt=True)
        decoder.end_utt()

    decoder.set_align_text(" ".join(words))
    decode()  # finds the words
    decoder.set_alignment()
    decode()  # finds their phones
    return [(phone.name, phone.start, phone.duration) for phone in decoder.get_alignment().phones()]


def main() -> None:
    corpus = Path(sys.argv[1])
    decoder = Decoder(lm=None, bestpath=False, loglevel="FATAL")
    prompts = re.findall(r'\( (\S+) "(.*)" \)', (corpus / "etc" / "txt.done.data").read_text())
    phone_count = 0
    for name, text in prompts:
        # It cannot guess pronunciations, so the few words that its dictionary lacks are left out.
        words = list(filter(decoder.lookup_word, re.findall(r"[a-z']+", text.lower())))
        samples, _ = soundfile.read(corpus / "wav" / f"{name}.flac", dtype="int16")
        phone_count += len(align(decoder, words, samples.tobytes()))
    print(f"{phone_count} phones in {len(prompts)} files")


if __name__ == "__main__":
    main()
