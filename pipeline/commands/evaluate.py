"""hmmvc evaluate"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import asdict

from pipeline.config import Controls, Settings
from pipeline.corpus.provenance import corpus_digest, corpus_inputs
from pipeline.corpus.reading import read_corpus
from pipeline.errors import InputError
from pipeline.evaluation import evaluate
from pipeline.outputs import OutputFolder, digest, digest_file
from pipeline.reports.evaluation import describe_evaluation, evaluation_files
from pipeline.reports.folder import write_report
from pipeline.reports.records import HEEDED_SETTINGS, RESYNTHESIS, SOURCE, TARGET
from pipeline.voice import Voice


def run(
    voice_paths: Sequence[Path],
    src: Path,
    trg: Path,
    folder: Path,
    settings: Settings,
    controls: Controls,
    overwrite: bool,
    preset: bool = False,
) -> None:
    """`preset` says that the user chose the settings by a preset's name."""
    paths = _named(voice_paths)
    voices = {name: Voice.load(path) for name, path in paths.items()}
    for name, voice in voices.items():
        _check_trained_so(voice, paths[name], settings, preset)
    source, target = read_corpus(src, settings.source), read_corpus(trg, settings.target)
    if settings.same_names_same_text and not (
        {each.name for each in source.utterances} & {each.name for each in target.utterances}
    ):
        raise InputError(
            f"same_names_same_text would do nothing: no file in {src} has the name of one in "
            f"{trg}. Give the same sentence the same path in both, or leave the setting out."
        )
    recipe = digest(
        *map(digest_file, voice_paths),
        corpus_digest(source, settings.source),
        corpus_digest(target, settings.target),
        settings.same_names_same_text,
        controls,
    )
    inputs = [
        *voice_paths,
        *corpus_inputs(src, settings.source),
        *corpus_inputs(trg, settings.target),
    ]
    output = OutputFolder(folder, overwrite)
    output.check(dict.fromkeys(["metrics.json", "index.html"], recipe), inputs)

    evaluation = evaluate(voices, source, target, settings, controls)
    write_report(output, evaluation_files(evaluation), recipe, inputs)

    print(describe_evaluation(evaluation))
    print(f"Report: {folder / 'index.html'}")


def _named(paths: Sequence[Path]) -> dict[str, Path]:
    """By their file names, after their folders' where those are needed to tell them apart."""
    names = [path.name.removesuffix(".voice") for path in paths]
    named: dict[str, Path] = {}
    for name, path in zip(names, paths, strict=True):
        if names.count(name) > 1 or name in (SOURCE, TARGET, RESYNTHESIS):
            name = f"{path.resolve().parent.name}/{name}"
        if name in named:
            raise InputError(f"Two voices are called {name}. Give each once, or rename one.")
        named[name] = path
    return named


def _check_trained_so(voice: Voice, path: Path, settings: Settings, preset: bool) -> None:
    """The settings that trained a voice may be given again. Any others would do nothing."""
    usual, asked = _for_training(Settings()), _for_training(settings)
    trained = _for_training(voice.origin.settings) if voice.origin.settings else usual
    fault = "was not trained so" if voice.origin.settings else "does not record its settings"
    for name, value in asked.items():
        if value != trained[name] and (preset or value != usual[name]):
            raise InputError(
                f"--config sets {name} to {value}, which would do nothing: evaluate trains no "
                f"voice, and {path} {fault}. Train a voice with this "
                "--config and evaluate that, or leave the option out."
            )


def _for_training(settings: Settings) -> Mapping[str, object]:
    values = {name: each for name, each in asdict(settings).items() if name not in HEEDED_SETTINGS}
    values |= {f"phones.{name}": each for name, each in asdict(values.pop("phones")).items()}
    # A voice records only the name of an encoder's folder.
    return values | {"encoder": settings.encoder and Path(settings.encoder).name}
