"""hmmvc export"""

from pathlib import Path

import numpy as np

from pipeline.commands.common import show_guesses
from pipeline.config import Settings
from pipeline.corpus.reading import read_corpus
from pipeline.corpus.records import Corpus
from pipeline.export import ARRAY_FILES, RECORD_NAME, export_record, exported_arrays
from pipeline.outputs import OutputFolder
from pipeline.reports.formats import counted, json_bytes, some_of
from pipeline.training import run_training
from pipeline.training.provenance import training_inputs, training_recipe


def run(src: Path, trg: Path, folder: Path, settings: Settings, overwrite: bool) -> None:
    source, target = read_corpus(src, settings.source), read_corpus(trg, settings.target)
    recipe, inputs = training_recipe(source, target, settings), training_inputs(src, trg, settings)
    output = OutputFolder(folder, overwrite)
    recipes = dict.fromkeys([*ARRAY_FILES, RECORD_NAME], recipe)
    output.check(recipes, inputs)

    training = run_training(source, target, settings, on_words=show_guesses)
    files = exported_arrays(training)
    record = export_record(training, files)
    output.check(recipes, inputs)  # something may have come in the way meanwhile
    for name, arrays in files.items():
        with output.writing(name, recipe) as temporary, temporary.open("wb") as file:
            np.savez(file, **arrays)  # type: ignore[arg-type]
    output.write({RECORD_NAME: json_bytes(record)}, recipe, inputs)

    show_dropped(*(training.frames[who].speaker.corpus for who in ("source", "target")))
    print(record["route"])
    print(f"Exported {counted(len(files['joint.npz']['source']), 'joint vector')}.")
    print(f"Arrays: {', '.join(ARRAY_FILES)}, in {folder}")
    print(f"Record: {folder / RECORD_NAME}")


def show_dropped(*corpora: Corpus) -> None:
    """For commands that write no training report."""
    for corpus in corpora:
        if dropped := [f"{each.name} ({each.reason})" for each in corpus.dropped]:
            print(f"Left out of {corpus.root}: {some_of(dropped, 3)}.")
