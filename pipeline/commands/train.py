"""hmmvc train"""

from pathlib import Path

import msgspec

from pipeline.commands.common import command_line, corpus_digest, corpus_inputs
from pipeline.config import Reading, Settings
from pipeline.corpus.reading import read_corpus
from pipeline.errors import InputError
from pipeline.outputs import LEDGER_NAME, OutputFolder, digest
from pipeline.reports.training import describe_training, training_files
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
    report = f"{voice_path.name.removesuffix('.voice')}.report"
    output = OutputFolder(voice_path.parent, overwrite, f"{report}/{LEDGER_NAME}")
    earlier = [name for name in output.names() if name.startswith(f"{report}/")]
    output.check(dict.fromkeys([voice_path.name, f"{report}/index.html", *earlier], recipe), inputs)

    training = run_training(source, target, settings)
    output.write({voice_path.name: training.voice.to_bytes()}, recipe, inputs)
    pages = {f"{report}/{name}": content for name, content in training_files(training).items()}
    output.write(pages, recipe, inputs)

    print(describe_training(training))
    print(f"Voice:  {voice_path}")
    print(f"Report: {output.path / report / 'index.html'}")
    print(f"Next:   {command_line('convert', voice_path, src, '-o', 'converted')}")
