"""Where each recording's text is, in every layout that we know."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from pipeline import limits
from pipeline.config import Reading
from pipeline.corpus import kaldi
from pipeline.corpus.grids import TimedFiles
from pipeline.corpus.index import AudioIndex
from pipeline.corpus.label_files import TIMIT_KINDS, parse_label_file
from pipeline.corpus.labels import split_label, without_labels
from pipeline.corpus.marks import Marks
from pipeline.corpus.records import Grid, Transcript
from pipeline.corpus.subtitles import parse_subtitles
from pipeline.corpus.tables import parse_list
from pipeline.corpus.textfiles import composed, read_text, read_verbatim
from pipeline.corpus.textgrids import read_textgrid
from pipeline.errors import InputError

_OWN_TEXT_SUFFIXES = {".txt", ".lab", ".textgrid", ".srt", ".vtt", *TIMIT_KINDS}
_SUBTITLE_SUFFIXES = {".srt", ".vtt"}
_LANGUAGE_TAG = re.compile(r"\.[a-z]{2,3}(?:[-_][A-Za-z]{2,4})?$")
_TIMIT_SAMPLES = re.compile(r"\A\s*0 \d{4,} (?=\D)")  # the first and the last, before the sentence
_LIST_SUFFIXES = {".txt", ".csv", ".tsv", ".psv", ".data", ".list"}
_KNOWN_LIST = re.compile(
    r"txt\.done\.data|.*\.trans\.txt|text|validated\.tsv|(metadata|transcripts?)\.(.sv|txt)", re.I
)
_NO_TRANSCRIPT = re.compile(
    r"(read.?me|licen[cs]e|copying|credits|notes?|changelog|lexicon|dict(ionary)?|speaker.info)\b.*"
    r"|.*\.original\.txt|(utterances|words|phones|vowels|excluded)\.csv",
    re.IGNORECASE,
)
_AUDIO_FOLDER = re.compile(r"(wavs?|clips|flacs?|audios?|mp3s?)(\d.*)?", re.IGNORECASE)


@dataclass
class Texts:
    """All that a corpus's text files say, by recording."""

    own: dict[Path, Transcript] = field(default_factory=dict)  # from a file of the same name
    listed: dict[Path, Transcript] = field(default_factory=dict)
    marks: dict[Path, dict[str | None, Marks]] = field(default_factory=dict)  # by speaker
    timed: dict[Path, TimedFiles] = field(default_factory=lambda: defaultdict(TimedFiles))
    grids: dict[Path, Grid] = field(default_factory=dict)
    doubts: dict[Path, str] = field(default_factory=dict)  # why a text may or may not be its
    without_audio: list[str] = field(default_factory=list)

    def written_for(self, recording: Path) -> str | None:
        found = (
            source[recording].text for source in (self.own, self.listed) if recording in source
        )
        return next(filter(None, found), None)

    def text_of(self, recording: Path) -> str | None:
        text = self.written_for(recording)
        if text is None and recording in self.doubts and recording not in self.marks:
            raise InputError(self.doubts[recording])
        return text


def find_texts(
    root: Path, files: list[Path], audio: list[Path], reading: Reading, ours: Collection[Path] = ()
) -> Texts:
    """Read the transcripts among a corpus's files, and those that its layout keeps outside it.

    `ours` are files that we wrote there, and that nobody has edited.
    """
    index, texts = AudioIndex(audio), Texts()
    lexicon = Path(reading.lexicon).expanduser().resolve() if reading.lexicon else None
    inside = set(files)
    candidates, is_audio = [*files, *files_outside(root)], set(audio)
    kaldi_folders = set(
        filter(kaldi.is_kaldi, {f.parent for f in candidates if f.name in kaldi.FILE_NAMES})
    )
    for folder in sorted(kaldi_folders):
        data = kaldi.read_kaldi(folder, index, reading.encoding)
        for recording, transcript in data.transcripts.items():
            texts.listed[recording] = _merge(
                texts.listed.get(recording), transcript, recording.stem
            )
        texts.marks |= data.marks
        texts.without_audio += data.without_audio * folder.is_relative_to(root)
    for file in candidates:
        suffix = file.suffix.lower()
        if file in is_audio or (file.parent in kaldi_folders and file.name in kaldi.FILE_NAMES):
            continue
        if lexicon and file.name == lexicon.name and file.resolve() == lexicon:
            continue
        if file in ours and suffix != ".textgrid":
            continue
        missing = []
        if suffix in _OWN_TEXT_SUFFIXES and (recordings := index.find(_stem(file), file)):
            _read_own_text(file, _unambiguous(recordings, file.stem, file, texts), reading, texts)
        elif _NO_TRANSCRIPT.fullmatch(file.name) or not (file in inside or _is_known_list(file)):
            continue
        elif (absent := _read_list(file, index, reading, texts)) is not None:
            missing = absent
        elif suffix in _OWN_TEXT_SUFFIXES:
            missing = [file.relative_to(root).as_posix()]
        if file in inside:
            texts.without_audio += missing
    _mark_recordings(texts, reading, ours)
    return texts


def typed_text(recording: Path, text: str, reading: Reading, ours: Collection[Path]) -> Texts:
    """A transcript that takes the place of any other. A TextGrid is only kept, to be given back."""
    texts = Texts(own={recording: Transcript(Path("--text"), _plain(composed(text), recording))})
    for file in recording.parent.iterdir():
        if file.stem == recording.stem and file.suffix.lower() == ".textgrid" and file not in ours:
            texts.grids[recording] = read_textgrid(file, reading.encoding)
    return texts


def _mark_recordings(texts: Texts, reading: Reading, ours: Collection[Path]) -> None:
    """A TextGrid of ours only repeats what it was made from, which may since have been mended."""
    for recording, timed in texts.timed.items():
        text = texts.written_for(recording)
        has_source = text or timed.labels or texts.marks.get(recording)
        if timed.textgrid and timed.textgrid.origin in ours and has_source:
            timed.textgrid = None
        if timed.textgrid or timed.labels:
            texts.grids[recording], marks = timed.choose(text, reading)
            if marks:
                texts.marks[recording] = marks


def _stem(file: Path) -> str:
    """Subtitles may name their language: film.en.srt. Other names are taken whole."""
    is_subtitles = file.suffix.lower() in _SUBTITLE_SUFFIXES
    return _LANGUAGE_TAG.sub("", file.stem) if is_subtitles else file.stem


def _is_known_list(file: Path) -> bool:
    return bool(_KNOWN_LIST.fullmatch(file.name))


def files_outside(root: Path) -> list[Path]:
    """People point at one file, or at wavs/, clips/ or VCTK's wav48/p225, with the text above."""
    folder = root.parent if root.is_file() else root
    folders = [folder] if root.is_file() else []
    if _AUDIO_FOLDER.fullmatch(folder.name):
        folders += [folder.parent, *(folder.parent / name for name in ("etc", "txt", "lab"))]
    elif _AUDIO_FOLDER.fullmatch(folder.parent.name):
        folders.append(folder.parent.parent / "txt" / folder.name)
    return [file for one in folders for file in sorted(one.glob("[!.]*")) if file.is_file()]


def _read_own_text(file: Path, recordings: list[Path], reading: Reading, texts: Texts) -> None:
    if file.suffix.lower() == ".textgrid":
        grid = read_textgrid(file, reading.encoding)
        for recording in recordings:
            texts.timed[recording].textgrid = grid
        return
    verbatim = read_verbatim(file, reading.encoding)
    content = composed(verbatim)
    if file.suffix.lower() in _SUBTITLE_SUFFIXES:
        cues = parse_subtitles(content, file)
        for recording in recordings:
            _choose_subtitles(recording, cues, texts, reading)
    elif tier := parse_label_file(verbatim, file):
        for recording in recordings:
            texts.timed[recording].add_labels(tier, file, recording)
    else:
        if re.search(r"[\d_]", file.stem):  # a line copied from a list starts with the name
            content = re.sub(rf"^\W*{re.escape(file.stem)}(\.\w+)?[\s|:,;]+(?=\S)", "", content)
        content, speakers = without_labels(_TIMIT_SAMPLES.sub("", content))
        transcript = Transcript(
            file, _plain(content, file), min(speakers) if len(speakers) == 1 else None
        )
        for recording in recordings:
            earlier = texts.own.get(recording)
            if earlier is None or _rank(transcript, recording) > _rank(earlier, recording):
                texts.own[recording] = transcript


def _choose_subtitles(
    recording: Path, cues: dict[str | None, Marks], texts: Texts, reading: Reading
) -> None:
    """Kaldi's segments come first. Of several subtitles, those in the corpus's language do."""

    def rank(marks: dict[str | None, Marks]) -> int:
        origin = next(iter(marks.values())).origin
        if origin.suffix.lower() not in _SUBTITLE_SUFFIXES:
            return 3
        tag = origin.stem.removeprefix(recording.stem).lstrip(".").lower()
        return 2 if tag[:2] == reading.language[:2].lower() else int(not tag)

    if not texts.marks.get(recording) or rank(cues) > rank(texts.marks[recording]):
        texts.marks[recording] = cues


def _rank(transcript: Transcript, recording: Path) -> tuple[bool, ...]:
    origin = transcript.origin
    return bool(transcript.text), origin.parent == recording.parent, origin.suffix.lower() == ".txt"


def _read_list(file: Path, index: AudioIndex, reading: Reading, texts: Texts) -> list[str] | None:
    """Note a list's rows, and return the names that have no audio. None if it is no list."""
    is_known = _is_known_list(file)
    if not is_known and file.suffix.lower() not in _LIST_SUFFIXES:
        return None
    if not is_known:  # a stray file must not stop the run, whatever it holds
        if not file.exists() or file.stat().st_size > limits.MAX_TEXT_FILE_BYTES:
            return None
        rows = parse_list(read_text(file, reading.encoding, "backslashreplace"), index.knows)
        named = sum(index.knows(row.name) for row in rows)
        if named < (2 if file.suffix.lower() == ".txt" and index.size > 1 else 1):
            return None
    missing = []
    for row in parse_list(read_text(file, reading.encoding), index.knows):
        recordings = index.find(row.name, file)
        if not recordings:
            missing.append(row.name)
        # Common Voice's listeners found that these clips do not say their sentence.
        text = None if file.name == "invalidated.tsv" else _plain(split_label(row.text)[1], file)
        for recording in _unambiguous(recordings, row.name, file, texts):
            transcript = Transcript(file, text, row.speaker)
            texts.listed[recording] = _merge(texts.listed.get(recording), transcript, row.name)
    return missing


def _merge(earlier: Transcript | None, later: Transcript, name: str) -> Transcript:
    """Two rows for one recording must agree, unless just one is in the layout's own list."""
    if earlier is None:
        return later
    first, second = sorted((earlier, later), key=lambda t: not _is_known_list(t.origin))
    is_tie = _is_known_list(first.origin) == _is_known_list(second.origin)
    letters = {re.sub(r"\W", "", one.text).casefold() for one in (first, second) if one.text}
    if is_tie and len(letters) > 1:
        places = " and ".join(dict.fromkeys(map(str, (first.origin, second.origin))))
        raise InputError(f"{places}: '{name}' has two different transcripts; remove one of them")
    return Transcript(first.origin, first.text or second.text, first.speaker or second.speaker)


def _unambiguous(recordings: list[Path], name: str, origin: Path, texts: Texts) -> list[Path]:
    folders = list(dict.fromkeys(recording.parent for recording in recordings))
    if len(folders) < 2:
        return recordings
    message = (
        f"{origin}: '{name}' could be the recording in {folders[0]} or in {folders[1]}; "
        "put the folder in its name, or keep each transcript beside its audio"
    )
    texts.doubts |= dict.fromkeys(recordings, message)
    return []


def _plain(text: str, origin: Path) -> str | None:
    if len(text) > limits.MAX_TRANSCRIPT_CHARACTERS:
        raise InputError(
            f"{origin}: has a transcript of over {limits.MAX_TRANSCRIPT_CHARACTERS:,} characters; "
            "split the recording and its text"
        )
    return " ".join(text.split()) or None
