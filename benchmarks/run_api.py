"""One job through the Python API, as a user's script would do it: run_api JOB PATH..."""

import sys
from pathlib import Path

import pipeline


def main(job: str, *paths: Path) -> None:
    if job == "train":
        source, target, out = paths
        pipeline.train(source, target).save(out)
    elif job == "convert":
        from pipeline.batch import convert_files

        voice, speech, out = paths
        convert_files(voice, [speech], out)
    elif job == "align":
        pipeline.load_speaker(paths[0], pipeline.Reading())
    elif job == "check":
        from pipeline.checking import check

        check(paths[0], pipeline.Reading())
    else:
        from pipeline.evaluation import evaluate

        corpora = [pipeline.read_corpus(path, pipeline.Reading()) for path in paths[1:3]]
        evaluate(pipeline.Voice.load(paths[0]), *corpora)


if __name__ == "__main__":
    main(sys.argv[1], *map(Path, sys.argv[2:]))
