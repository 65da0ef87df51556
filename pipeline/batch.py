"""Converting files and folders: streamed, resumable, and past any bad file."""

import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pipeline.audio import pcm
from pipeline.audio.files import open_recording, read_blocks
from pipeline.audio.formats import FORMATS
from pipeline.audio.records import UnusableAudio
from pipeline.audio.writing import write_converted
from pipeline.config import Controls, validated
from pipeline.corpus import discovery
from pipeline.errors import InputError
from pipeline.outputs import DISK_FULL, OutputFolder, digest, digest_file
from pipeline.parallel import parallel_map
from pipeline.voice import Voice


@dataclass(frozen=True)
class Outcome:
    path: Path  # of the output
    duration_s: float = 0.0
    passed_s: float = 0.0  # that held no speech, and were left as they are
    left_out: tuple[str, ...] = ()  # of a video
    already_done: bool = False
    failure: str | None = None


@dataclass(frozen=True)
class _Run:
    """What every job needs. It may travel to another machine."""

    voice_path: Path
    voice_digest: str
    controls: Controls
    channel: int | None
    folder: Path


def convert_files(
    voice_path: Path,
    inputs: Sequence[Path],
    output_path: Path,
    controls: Controls = Controls(),
    overwrite: bool = False,
    suffix: str | None = None,
    channel: int | None = None,
) -> list[Outcome]:
    """Convert one recording to a named file, or each to folder/<its path within its input>.

    Files that an earlier run finished are kept, unless `overwrite` asks for all of them anew.
    """
    controls = validated(controls)
    if not voice_path.is_file():
        raise InputError(f"There is no voice file at {voice_path}. Check the path.")
    voice_digest = digest_file(voice_path)
    _load_voice(voice_path.absolute(), voice_digest)  # a bad voice is one error, not one a file

    is_one_file = _names_a_file(output_path, inputs, suffix)
    folder = output_path.parent if is_one_file else output_path
    output = OutputFolder(folder.absolute(), overwrite)
    sources = (
        {output_path.name: inputs[0]} if is_one_file else _name_outputs(inputs, output, suffix)
    )
    contents = parallel_map(_digest_if_readable, list(sources.values()))
    recipes = {
        name: digest(voice_digest, controls, channel, content)
        for name, content in zip(sources, contents, strict=True)
    }
    run = _Run(voice_path.absolute(), voice_digest, controls, channel, output.path)
    with output.reserving(recipes):
        output.check(recipes, [voice_path, *sources.values()])
        done = {name for name in sources if not overwrite and output.holds(name, recipes[name])}
        jobs = [
            (folder / name, name, path.absolute(), recipes[name])
            for name, path in sources.items()
            if name not in done
        ]
        kept = [Outcome(folder / name, already_done=True) for name in sources if name in done]
        return kept + parallel_map(functools.partial(_convert, run), jobs, "Converting")


def _suffix_of(path: Path | str) -> str:
    return Path(path).suffix.lower().removeprefix(".")


def _names_a_file(output: Path, inputs: Sequence[Path], suffix: str | None) -> bool:
    own = _suffix_of(output)
    if output.is_dir() or not own:
        return False
    if own not in FORMATS:
        from pipeline.audio.decoding import media_suffixes

        if f".{own}" in media_suffixes():
            raise InputError(
                f"Cannot write {output}. End its name in one of: {', '.join(FORMATS)}."
            )
        return False
    if not inputs[0].exists():
        raise InputError(f"{inputs[0]}: no such file or folder; check the path")
    if len(inputs) > 1 or not inputs[0].is_file():
        raise InputError(
            f"{output} names one file, so it takes one recording. For several, give -o a folder "
            f"and add --format {own}."
        )
    if suffix not in (None, own):
        raise InputError(f"{output} is not of --format {suffix}. Leave --format out.")
    return True


def _name_outputs(
    inputs: Sequence[Path], output: OutputFolder, suffix: str | None
) -> dict[str, Path]:
    """Each recording under its output's name."""
    found = {
        path: name
        for given in inputs
        for name, path in _find_recordings(discovery.normalised(given), output).items()
    }
    if len(set(map(discovery.fold, found.values()))) < len(found):
        # Two inputs hold the same name, so all are named from the folder that holds them both.
        root = Path(os.path.commonpath(list(found)))
        found = {path: name for name, path in discovery.name_audio(root, found).items()}
    return {f"{name}.{suffix or _usual_suffix(path)}": path for path, name in found.items()}


def _usual_suffix(path: Path) -> str:
    """A video comes back as a video: of its own kind, or of the one that holds any picture."""
    if not _has_picture(path):
        return "wav"
    own = _suffix_of(path)
    return own if own in FORMATS and FORMATS[own].holds_picture else "mkv"


def _has_picture(path: Path) -> bool:
    if not os.access(path, os.R_OK) or pcm.is_pcm(path):
        return False
    from pipeline.audio.encoding import has_picture

    return has_picture(path)


def _find_recordings(given: Path, output: OutputFolder) -> dict[str, Path]:
    files = discovery.list_files(given)
    if output.path.resolve() == given.resolve():
        raise InputError(f"{given} is both input and output. Choose another output with -o.")
    if output.path.resolve().is_relative_to(given.resolve()):  # never convert our own output again
        ours = {file.resolve() for file in output.own_files()}
        files = [file for file in files if file.resolve() not in ours]
    return discovery.name_audio(given, discovery.recordings_among(given, files))


def _digest_if_readable(path: Path) -> str | None:
    try:
        return digest_file(path)
    except OSError:
        return None  # converting it will say why


@functools.lru_cache(maxsize=1)
def _load_voice(path: Path, content_digest: str) -> Voice:
    """Each process of a cluster reads the voice once, and again if the file changes."""
    return Voice.load(path)


def _convert(run: _Run, job: tuple[Path, str, Path, str]) -> Outcome:
    shown, name, path, recipe = job
    voice, suffix = _load_voice(run.voice_path, run.voice_digest), _suffix_of(name)
    try:
        if run.controls.target_rate and FORMATS[suffix].holds_picture and _has_picture(path):
            reason = (
                "would fall out of step at the target's rate; ask for its sound with --format wav"
            )
            raise UnusableAudio(path, reason)
        recording = open_recording(path, run.channel)
        with OutputFolder(run.folder).writing(name, recipe) as temporary:
            blocks = voice.convert_blocks(read_blocks(recording), recording.rate_hz, run.controls)
            left_out = write_converted(temporary, blocks, recording, suffix)
    except UnusableAudio as error:
        return Outcome(shown, failure=str(error))
    except InputError:  # of the voice, such as its missing encoder
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in DISK_FULL:
            raise  # a full disk would fail every file that is left
        return Outcome(shown, failure=f"{path}: {type(error).__name__}: {error}")
    return Outcome(shown, recording.duration_s, blocks.passed_s, tuple(left_out))
