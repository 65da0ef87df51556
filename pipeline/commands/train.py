"""hmmvc train"""

from pathlib import Path

import msgspec

from pipeline.commands.common import command_line, show_guesses
from pipeline.config import Reading, Settings
from pipeline.corpus.provenance import corpus_digest, corpus_inputs
from pipeline.corpus.reading import read_corpus
from pipeline.errors import InputError
from pipeline.outputs import OutputFolder, digest
from pipeline.reports.folder import write_report
from pipeline.reports.training import TrainingReport
from pipeline.training import run_training


def run(src: Path | None, trg: Path, voice_path: Path, settings: Settings, overwrite: bool) -> None:
    if voice_path.is_dir():
        raise InputError(f"{voice_path} is a folder. Name a file: -o {voice_path / 'my.voice'}")
    source = read_corpus(src, settings.source) if src else None
    target = read_corpus(trg, settings.target)
    recipe = digest(
        source and corpus_digest(source, settings.source),
        corpus_digest(target, settings.target),
        msgspec.structs.replace(settings, source=Reading(), target=Reading()),
    )
    inputs = corpus_inputs(trg, settings.target) + (
        corpus_inputs(src, settings.source) if src else []
    )
    report = voice_path.with_name(f"{voice_path.name.removesuffix('.voice')}.report")
    output, voice_name = OutputFolder(report, overwrite), f"../{voice_path.name}"
    earlier = [name for name in output.names() if not name.startswith("../")]
    output.check(dict.fromkeys([voice_name, "index.html", *earlier], recipe), inputs)

    training = run_training(source, target, settings, on_words=show_guesses)
    output.write({voice_name: training.voice.to_bytes()}, recipe, inputs)
    findings = TrainingReport(training, voice_path.name, settings)
    write_report(output, findings.files(), recipe, inputs)

    converted = report.with_suffix(".converted")
    print(findings.text())
    print(f"Voice:  {voice_path}")
    print(f"Report: {report / 'index.html'}")
    print("Next:  ", command_line("convert", voice_path, src or "SPEECH", "-o", converted))
