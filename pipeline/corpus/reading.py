"""A folder or a file becomes one speaker's corpus."""

import dataclasses
from functools import partial
from pathlib import Path

import numpy as np

from pipeline.audio.channels import ChannelSurvey, only
from pipeline.audio.files import cut, open_recording, read_channels
from pipeline.audio.records import UnusableAudio
from pipeline.config import Reading
from pipeline.corpus.discovery import list_files, name_audio, normalised, recordings_among
from pipeline.corpus.grids import check_chosen_tiers
from pipeline.corpus.index import AudioIndex
from pipeline.corpus.kaldi import listed_audio
from pipeline.corpus.layouts import Texts, find_texts, typed_text
from pipeline.corpus.locales import is_english_code, language_code
from pipeline.corpus.marks import Marks, apply_marks
from pipeline.corpus.records import SECOND_MICROPHONE, UNMARKED, Corpus, Dropped, Utterance
from pipeline.corpus.speakers import choose_speaker, find_speakers
from pipeline.corpus.textfiles import find_encoding
from pipeline.errors import InputError
from pipeline.outputs import LEDGER_NAME, OutputFolder
from pipeline.parallel import parallel_map

MIN_UTTERANCE_S = 0.1
OWN_CHANNEL_RISE = 4  # in power, over the channel that rises least
_SILENT_PEAK = 1e-4  # dither: three steps of 16-bit audio


def read_corpus(path: Path | str, reading: Reading, text: str | None = None) -> Corpus:
    """Every second of the speaker's audio ends up in an utterance or in `dropped`.

    `text` is what a single recording says, in place of any transcript beside it.
    """
    path = Path(path)
    find_encoding(reading.encoding)
    root, language = normalised(path), language_code(reading.language)
    if reading.phones == "arpabet" and not is_english_code(language):
        raise InputError(f"ARPAbet is for English, not '{language}'; use --phones x-sampa or ipa")
    files, ours = _without_our_outputs(root, list_files(root))
    audio = name_audio(root, list_audio(root, files, reading))
    if text is None:
        texts = find_texts(root, files, list(audio.values()), reading, ours)
    elif root.is_file():
        texts = typed_text(root, text, reading, ours)
    else:
        raise InputError(f"{path}: is a folder, and --text is for one recording; name that file")
    check_chosen_tiers(root, texts.grids.values(), reading)
    speakers = find_speakers(list(audio.values()), texts)
    chosen = choose_speaker(root, speakers, reading.speaker)
    is_declared = any(speakers.values())
    wanted = [
        (f, name) for name, f in audio.items() if f in chosen or (is_declared and not speakers[f])
    ]

    found: list[Utterance | Dropped] = []
    for (file, name), recording in zip(
        wanted, parallel_map(partial(_open, reading.channel), wanted, "Reading"), strict=True
    ):
        if isinstance(recording, Dropped):
            found.append(recording)
        elif file not in chosen:
            found.append(Dropped(name, recording.duration_s, "no list says who speaks in it"))
        elif file.stem.endswith("_mic2") and file.with_stem(f"{file.stem[:-1]}1") in chosen:
            found.append(Dropped(name, recording.duration_s, SECOND_MICROPHONE))
        else:
            found += _utterances_of(recording, texts, chosen[file])
    utterances = tuple(one for one in found if isinstance(one, Utterance))
    dropped = tuple(one for one in found if isinstance(one, Dropped))
    if not utterances:
        reasons = "".join(f"\n  {one.name}: {one.reason}" for one in dropped[:5])
        raise InputError(f"{path}: holds no usable audio{reasons}")
    return Corpus(
        root,
        language,
        utterances,
        dropped,
        tuple(dict.fromkeys(texts.without_audio)),
        _text_sources(texts, list(chosen)),
        {file: grid for file, grid in texts.grids.items() if file in chosen},
        tuple(name for file, name in wanted if _is_overruled(file, texts)),
    )


def list_audio(root: Path, files: list[Path], reading: Reading) -> list[Path]:
    """The recordings in the corpus, and those that its lists name elsewhere."""
    own, listed = recordings_among(root, files), listed_audio(files, reading.encoding)
    if not listed:
        return own
    index = AudioIndex(own)
    return own + list(dict.fromkeys(normalised(file) for file in listed if not index.at(file)))


def open_utterance(path: Path, name: str, channel: int | None = None) -> Utterance:
    return Utterance(**vars(open_recording(path, channel)), name=name)


def _without_our_outputs(root: Path, files: list[Path]) -> tuple[list[Path], set[Path]]:
    """What we wrote into a subfolder is not training data, unless the user has edited it.

    What we wrote into the corpus's own folder may be, so that is returned as a set of its own.
    """
    parents = {file.parent for file in files}
    folders = {above for parent in parents for above in (parent, *parent.parents)}
    within = {file for folder in folders if root in folder.parents for file in our_files(folder)}
    here = our_files(root.parent if root.is_file() else root)
    return [file for file in files if file not in within], here


def our_files(folder: Path) -> set[Path]:
    """Those that we wrote with this as the output folder, and that nobody has edited."""
    return OutputFolder(folder).own_files() if (folder / LEDGER_NAME).is_file() else set()


def _is_overruled(file: Path, texts: Texts) -> bool:
    text = texts.written_for(file)
    return any(marks.contradict(text) for marks in texts.marks.get(file, {}).values())


def _open(channel: int | None, item: tuple[Path, str]) -> Utterance | Dropped:
    file, name = item
    try:
        return open_utterance(file, name, channel)
    except UnusableAudio as error:
        return Dropped(name, 0.0, error.reason)


def _utterances_of(
    recording: Utterance, texts: Texts, speakers: set[str]
) -> list[Utterance | Dropped]:
    if recording.peak < _SILENT_PEAK:
        return [Dropped(recording.name, recording.duration_s, "is digital silence")]
    recording = dataclasses.replace(recording, text=texts.text_of(recording.path))
    spans = []
    tiers = texts.marks.get(recording.path, {})
    may_have_own_channels = len(tiers) > 1 and np.count_nonzero(recording.channel_gains) > 1
    for speaker, marks in tiers.items():
        if speaker is None or speaker in speakers:
            name = f"{recording.name}#{speaker}" if len(speakers) > 1 else recording.name
            own = dataclasses.replace(recording, name=name)
            if may_have_own_channels:
                own = _on_own_channel(own, marks, list(tiers.values()))
            spans += apply_marks(own, marks)
    spans = spans or [recording]
    found = [
        span
        if span.duration_s >= MIN_UTTERANCE_S
        else Dropped(span.name, span.duration_s, f"is shorter than {MIN_UTTERANCE_S} s")
        for span in spans
    ]
    unmarked = recording.sample_count - sum(span.sample_count for span in spans)
    if unmarked > 0:
        found.append(
            Dropped(f"{recording.name} (the rest)", unmarked / recording.rate_hz, UNMARKED)
        )
    return found


def _on_own_channel(recording: Utterance, own: Marks, everyone: list[Marks]) -> Utterance:
    """On the channel that rises most when this speaker talks, if one clearly does."""

    def powers(marks: list[Marks]) -> np.ndarray:
        survey = ChannelSurvey(len(recording.channel_gains))
        for span in sorted(span for each in marks for span in each.sentences):
            for block in read_channels(
                cut(recording, span.start_s, min(span.end_s, recording.duration_s))
            ):
                survey.add(block)
        return survey.powers + 1e-12

    rises = powers([own]) / powers([each for each in everyone if each is not own])
    rises[np.array(recording.channel_gains) == 0] = np.nan
    if not np.nanmax(rises) > OWN_CHANNEL_RISE * np.nanmin(rises):
        return recording
    return dataclasses.replace(recording, channel_gains=only(int(np.nanargmax(rises)), len(rises)))


def _text_sources(texts: Texts, recordings: list[Path]) -> tuple[str, ...]:
    sources = [f"{texts.own[f].origin.suffix} files" for f in recordings if f in texts.own]
    sources += [texts.listed[f].origin.name for f in recordings if f in texts.listed]
    for file in recordings:
        sources += [
            f"timed {m.origin.suffix or m.origin.name} files"
            for m in texts.marks.get(file, {}).values()
        ]
    return tuple(dict.fromkeys(sources))
