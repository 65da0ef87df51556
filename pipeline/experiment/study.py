"""The study itself: train a voice for each condition, and measure all on the same sentences."""

from pathlib import Path
from typing import NamedTuple

from pipeline import __version__
from pipeline.commands.export import show_dropped
from pipeline.config import Settings
from pipeline.corpus.reading import read_corpus
from pipeline.evaluation import evaluate
from pipeline.experiment import design, results
from pipeline.outputs import OutputFolder
from pipeline.reports.evaluation import evaluation_files
from pipeline.reports.folder import write_report
from pipeline.reports.formats import counted, json_bytes
from pipeline.reports.metrics import tabulate
from pipeline.reports.provenance import provenance
from pipeline.training import run_training
from pipeline.training.provenance import training_inputs, training_recipe
from pipeline.training.workflow import has_text
from pipeline.voice import Voice

RESULTS = "results.csv", "results.png", "study.json", "metrics.json", "index.html"


class Run(NamedTuple):
    """What is kept of one training."""

    voice: Voice
    route: str | None  # that matching took
    rounds: dict[str, tuple[float, ...]]  # each speaker's log-likelihoods


def run(src: Path, trg: Path, folder: Path, base: Settings, overwrite: bool) -> None:
    corpora = read_corpus(src, base.source), read_corpus(trg, base.target)
    recipe, inputs = training_recipe(*corpora, base), training_inputs(src, trg, base)
    source, target = design.hold_out(*corpora, base.same_names_same_text)
    transcribed = has_text(source.train, target.train)
    conditions = design.conditions(base, transcribed)
    output, names = OutputFolder(folder, overwrite), list(conditions)
    planned = [*RESULTS, *(f"{name}.voice" for name in names)]
    output.check(dict.fromkeys(planned, recipe), inputs)

    show_dropped(*corpora)
    if not transcribed:
        print("There are no transcripts, so no phone HMMs are trained: only the presets differ.")
    runs = {name: _train(name, source, target, each) for name, each in conditions.items()}
    voices = {name: each.voice for name, each in runs.items()}
    curves = {str(conditions[name].phones.training): each.rounds for name, each in runs.items()}
    print(f"Measuring them on {counted(len(source.test.utterances), 'held-out sentence')}\n")
    evaluation = evaluate(voices, source.test, target.test, base)
    metrics = tabulate(evaluation)

    footer = f"hmmvc {__version__}, seed {base.seed}; study.json has the settings"
    files = evaluation_files(evaluation) | {
        "results.csv": results.table_csv(metrics, names),
        "results.png": results.plot_png(metrics, names, curves, footer),
        "study.json": json_bytes(_record(runs, source, target)),
        **{f"{name}.voice": voice.to_bytes() for name, voice in voices.items()},
    }
    write_report(output, files, recipe, inputs)

    print(results.table_text(metrics, names))
    print(f"\nTable:  {folder / 'results.csv'}")
    print(f"Plot:   {folder / 'results.png'}")
    print(f"Listen: {folder / 'index.html'}")


def _train(name: str, source: design.Split, target: design.Split, settings: Settings) -> Run:
    print(f"Training {name}")
    training = run_training(source.train, target.train, settings)
    rounds = {who: each.speaker.log_likelihood_by_round for who, each in training.frames.items()}
    return Run(training.voice, training.matching.route if training.matching else None, rounds)


def _record(runs: dict[str, Run], source: design.Split, target: design.Split) -> dict[str, object]:
    conditions = {
        name: provenance(each.voice.origin.settings)
        | {"route": each.route, "log_likelihood_by_round": each.rounds}
        for name, each in runs.items()
    }
    held_out = {
        "source": [each.name for each in source.test.utterances],
        "target": [each.name for each in target.test.utterances],
    }
    return {"conditions": conditions, "held_out": held_out}
