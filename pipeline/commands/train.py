"""hmmvc train"""

from pathlib import Path

import msgspec

from pipeline.commands.common import command_line, corpus_digest, corpus_inputs, show_guesses
from pipeline.config import Reading, Settings
from pipeline.corpus.reading import read_corpus
from pipeline.errors import InputError
from pipeline.outputs import OutputFolder, digest
from pipeline.reports.training import describe_training, training_files
from pipeline.text.pronouncing import pronounce
from pipeline.training import run_training


def run(src: Path, trg: Path, voice_path: Path, settings: Settings, overwrite: bool) -> None:
    if voice_path.is_dir():
        raise InputError(f"{voice_path} is a folder. Name a file: -o {voice_path / 'my.voice'}")
    source, target = read_corpus(src, settings.source), read_corpus(trg, settings.target)
    recipe = digest(
        corpus_digest(source, settings.source),
        corpus_digest(target, settings.target),
        msgspec.structs.replace(settings, source=Reading(), target=Reading()),
    )
    inputs = corpus_inputs(src, settings.source) + corpus_inputs(trg, settings.target)
    report = voice_path.with_name(f"{voice_path.name.removesuffix('.voice')}.report")
    output, voice_name = OutputFolder(report, overwrite), f"../{voice_path.name}"
    earlier = [name for name in output.names() if not name.startswith("../")]
    output.check(dict.fromkeys([voice_name, "index.html", *earlier], recipe), inputs)

    show_guesses(pronounce(source, settings.source) + pronounce(target, settings.target))
    training = run_training(source, target, settings)
    output.write({voice_name: training.voice.to_bytes()}, recipe, inputs)
    output.write(training_files(training), recipe, inputs)

    converted = report.with_suffix(".converted")
    print(describe_training(training))
    print(f"Voice:  {voice_path}")
    print(f"Report: {report / 'index.html'}")
    print("Next:  ", command_line("convert", voice_path, src, "-o", converted))
