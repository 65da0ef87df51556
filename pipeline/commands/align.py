"""hmmvc align"""

from dataclasses import dataclass
from pathlib import Path

from pipeline.checking import describe_unused
from pipeline.commands.common import show_guesses
from pipeline.config import PhoneSettings, Reading
from pipeline.corpus.provenance import corpus_digest, corpus_inputs
from pipeline.corpus.reading import read_corpus
from pipeline.corpus.records import Corpus
from pipeline.errors import InputError
from pipeline.outputs import OutputFolder, digest, digest_file
from pipeline.phones.aligner import prepare_speaker
from pipeline.phones.models import PhoneModels
from pipeline.phonetics.measuring import measure
from pipeline.reports.alignment import alignment_files, alignment_names, describe_alignment
from pipeline.reports.folder import write_report
from pipeline.reports.tables import UNLISTED, VOWELS, unlisted_file
from pipeline.text.pronouncing import pronounce

MODELS_NAME = "phones.model"


@dataclass(frozen=True)
class Request:
    corpus: Path
    reading: Reading = Reading()
    text: str | None = None  # of a single recording
    models: Path | None = None
    settings: PhoneSettings = PhoneSettings()  # for training models, where none are given
    formant_ceiling_hz: float | None = None


def run(request: Request, folder: Path, overwrite: bool) -> None:
    reading = request.reading
    models = PhoneModels.load(request.models) if request.models else None
    corpus = read_corpus(request.corpus, reading, request.text)
    _require_transcripts(request.corpus, corpus)
    method = digest_file(request.models) if request.models else request.settings
    recipe = digest(corpus_digest(corpus, reading), method, request.formant_ceiling_hz)
    inputs = corpus_inputs(request.corpus, reading) + ([request.models] if request.models else [])
    names = [*alignment_names(corpus), VOWELS]
    names += [MODELS_NAME] * (not models) + [UNLISTED] * bool(reading.lexicon)
    output = OutputFolder(folder, overwrite)
    output.check(dict.fromkeys(names, recipe), inputs)

    if unused := describe_unused(corpus):
        print(f"{unused}\n")
    show_guesses(words := pronounce(corpus, reading))
    speaker = prepare_speaker(corpus, words, models, request.settings)
    settings = {
        "reading": reading,
        "phones": None if models else request.settings,
        "model": request.models and request.models.name,
        "formant_ceiling_hz": request.formant_ceiling_hz,
    }
    files = alignment_files(speaker, measure(speaker, request.formant_ceiling_hz), settings)
    if not models and speaker.models:
        files[MODELS_NAME] = speaker.models.to_bytes()
    if reading.lexicon:
        files[UNLISTED] = unlisted_file(speaker)
    write_report(output, files, recipe, inputs)

    print(describe_alignment(speaker))
    print(f"Report: {folder / 'index.html'}")
    if files.get(UNLISTED):
        print(f"Words:  {folder / UNLISTED} (those that the lexicon lacks, to mend and add to it)")
    if MODELS_NAME in files:
        print(f"Models: {folder / MODELS_NAME} (for --model, to align more without training)")


def _require_transcripts(path: Path, corpus: Corpus) -> None:
    if any(utterance.text or utterance.given_phones for utterance in corpus.utterances):
        return
    remedy = 'Give its words with --text "...", or put' if path.is_file() else "Put"
    message = f"{path} has no transcripts to align. {remedy} a .txt beside each recording."
    raise InputError("\n".join(filter(None, [message, describe_unused(corpus)])))
