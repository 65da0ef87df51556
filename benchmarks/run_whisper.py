"""Word and character errors, in percent, of whisper-small on a folder of WAVs and their texts.

    python run_whisper.py FOLDER LANGUAGE

It runs in the judge's environment, and imports nothing of hmmvc.
"""

import re
import sys
from pathlib import Path

import jiwer
import librosa
import torch
import transformers

MODEL, RATE_HZ = "openai/whisper-small", 16_000


def plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold().replace("ё", "е")))


def main(folder: Path, language: str) -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    processor = transformers.AutoProcessor.from_pretrained(MODEL)
    # Without the processor's help, bfloat16 is many times slower.
    dtype = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
    model = transformers.WhisperForConditionalGeneration.from_pretrained(MODEL).to(dtype)
    paths = sorted(folder.glob("*.wav"))
    clips = [librosa.load(path, sr=RATE_HZ)[0] for path in paths]
    features = processor(clips, sampling_rate=RATE_HZ, return_tensors="pt").input_features
    tokens = model.generate(features.to(dtype), language=language, max_new_tokens=100)
    heard = [plain(text) for text in processor.batch_decode(tokens, skip_special_tokens=True)]
    said = [plain(path.with_suffix(".txt").read_text("utf-8")) for path in paths]
    print(100 * jiwer.wer(said, heard), 100 * jiwer.cer(said, heard))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
