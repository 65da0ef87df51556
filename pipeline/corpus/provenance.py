"""What a corpus is made from: a digest of it, and the files that must not be written over."""

from pathlib import Path

from pipeline.config import Reading
from pipeline.corpus.reading import our_files
from pipeline.corpus.records import Corpus
from pipeline.outputs import digest, digest_file


def corpus_digest(corpus: Corpus, reading: Reading) -> str:
    """Equal for the same speech, text and labels, wherever they lie."""
    sounds = [(u.name, u.digest, u.first_sample, u.sample_count) for u in corpus.utterances]
    said = [(u.text, u.given_words, u.given_phones, u.roles) for u in corpus.utterances]
    grids = [(grid.tiers, grid.domain_s) for grid in corpus.grids.values()]
    lexicon = reading.lexicon and digest_file(Path(reading.lexicon))
    return digest(corpus.language, lexicon, reading.channel, reading.phones, sounds, said, grids)


def corpus_inputs(path: Path, reading: Reading) -> list[Path]:
    """The files and folders that reading this corpus may have opened."""
    lexicon = [Path(reading.lexicon)] if reading.lexicon else []
    if path.is_dir():
        return [path, *lexicon]
    beside = {file for file in path.parent.iterdir() if file.stem == path.stem}
    return [path, *(beside - our_files(path.parent)), *lexicon]
