"""hmmvc align"""

from pathlib import Path

from pipeline.commands.common import corpus_digest, corpus_inputs, show_guesses
from pipeline.config import Reading
from pipeline.corpus.reading import read_corpus
from pipeline.errors import InputError
from pipeline.outputs import OutputFolder, digest, digest_file
from pipeline.phones.aligner import prepare_speaker
from pipeline.phones.models import PhoneModels
from pipeline.reports.alignment import alignment_files, alignment_names, describe_alignment
from pipeline.text.pronouncing import pronounce

MODELS_NAME = "phones.model"


def run(
    path: Path, folder: Path, reading: Reading, models_path: Path | None, overwrite: bool
) -> None:
    models = PhoneModels.load(models_path) if models_path else None
    corpus = read_corpus(path, reading)
    if not any(utterance.text or utterance.given_phones for utterance in corpus.utterances):
        raise InputError(f"{path} has no transcripts to align. Put a .txt beside each recording.")
    recipe = digest(corpus_digest(corpus, reading), models_path and digest_file(models_path))
    inputs = corpus_inputs(path, reading) + ([models_path] if models_path else [])
    names = alignment_names(corpus) + ([] if models else [MODELS_NAME])
    output = OutputFolder(folder, overwrite)
    output.check(dict.fromkeys(names, recipe), inputs)

    show_guesses(words := pronounce(corpus, reading))
    speaker = prepare_speaker(corpus, words, models)
    files = alignment_files(speaker)
    if not models and speaker.models:
        files[MODELS_NAME] = speaker.models.to_bytes()
    output.write(files, recipe, inputs)

    print(describe_alignment(speaker))
    print(f"Report: {folder / 'index.html'}")
    if MODELS_NAME in files:
        print(f"Models: {folder / MODELS_NAME} (for --model, to align more without training)")
