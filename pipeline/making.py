"""Train a voice from folders, and write it with its report."""

from collections.abc import Callable
from pathlib import Path

from pipeline.config import Settings
from pipeline.corpus.reading import read_corpus
from pipeline.errors import InputError
from pipeline.outputs import OutputFolder
from pipeline.reports.folder import write_report
from pipeline.reports.training import TrainingReport
from pipeline.text.records import Sentences
from pipeline.training import run_training
from pipeline.training.provenance import training_inputs, training_recipe


def make_voice(
    src: Path | None,
    trg: Path,
    voice_path: Path,
    settings: Settings,
    overwrite: bool,
    on_words: Callable[[Sentences], None] = lambda words: None,
) -> TrainingReport:
    """`on_words` is shown how the transcripts will be read, before the work starts."""
    if voice_path.is_dir():
        raise InputError(f"{voice_path} is a folder. Name a file: -o {voice_path / 'my.voice'}")
    source = read_corpus(src, settings.source) if src else None
    target = read_corpus(trg, settings.target)
    recipe, inputs = training_recipe(source, target, settings), training_inputs(src, trg, settings)
    output, voice_name = OutputFolder(report_folder(voice_path), overwrite), f"../{voice_path.name}"
    earlier = [name for name in output.names() if not name.startswith("../")]
    output.check(dict.fromkeys([voice_name, "index.html", *earlier], recipe), inputs)

    training = run_training(source, target, settings, on_words=on_words)
    output.write({voice_name: training.voice.to_bytes()}, recipe, inputs)
    report = TrainingReport(training, voice_path.name, settings)
    write_report(output, report.files(), recipe, inputs)
    return report


def report_folder(voice_path: Path) -> Path:
    return voice_path.with_name(f"{voice_path.name.removesuffix('.voice')}.report")
