"""hmmvc evaluate"""

from pathlib import Path

from pipeline.config import Controls, Settings
from pipeline.corpus.provenance import corpus_digest, corpus_inputs
from pipeline.corpus.reading import read_corpus
from pipeline.evaluation import evaluate
from pipeline.outputs import OutputFolder, digest, digest_file
from pipeline.reports.evaluation import describe_evaluation, evaluation_files
from pipeline.voice import Voice


def run(
    voice_path: Path,
    src: Path,
    trg: Path,
    folder: Path,
    settings: Settings,
    controls: Controls,
    overwrite: bool,
) -> None:
    voice = Voice.load(voice_path)
    source, target = read_corpus(src, settings.source), read_corpus(trg, settings.target)
    recipe = digest(
        digest_file(voice_path),
        corpus_digest(source, settings.source),
        corpus_digest(target, settings.target),
        settings.same_names_same_text,
        controls,
    )
    inputs = [
        voice_path,
        *corpus_inputs(src, settings.source),
        *corpus_inputs(trg, settings.target),
    ]
    output = OutputFolder(folder, overwrite)
    output.check(dict.fromkeys(["metrics.json", "index.html"], recipe), inputs)

    evaluation = evaluate(voice, source, target, settings, controls)
    output.write(evaluation_files(evaluation), recipe, inputs)

    print(describe_evaluation(evaluation))
    print(f"Report: {folder / 'index.html'}")
