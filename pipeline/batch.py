"""Converting files and folders: streamed, resumable, and past any bad file."""

import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pipeline.audio import files as audio
from pipeline.config import Controls, validated
from pipeline.corpus import discovery
from pipeline.errors import InputError
from pipeline.outputs import DISK_FULL, OutputFolder, digest, digest_file
from pipeline.parallel import parallel_map
from pipeline.voice import Voice

NOTE = "Synthetic speech: a recording converted to another voice by hmmvc."


@dataclass(frozen=True)
class Outcome:
    name: str  # within the output folder
    duration_s: float = 0.0
    passed_s: float = 0.0  # that held no speech, and were left as they are
    already_done: bool = False
    failure: str | None = None


def convert_files(
    voice_path: Path,
    inputs: Sequence[Path],
    folder: Path,
    controls: Controls = Controls(),
    overwrite: bool = False,
) -> list[Outcome]:
    """Convert each recording to folder/<its path within its input>.wav.

    Files that an earlier run finished are kept, unless `overwrite` asks for all of them anew.
    """
    controls = validated(controls)
    if folder.suffix.lower() == ".wav" and not folder.is_dir():
        raise InputError(f"-o takes a folder, not a file such as {folder}. Files keep their names.")
    if not voice_path.is_file():
        raise InputError(f"There is no voice file at {voice_path}. Check the path.")
    voice_digest = digest_file(voice_path)
    _load_voice(voice_path.absolute(), voice_digest)  # a bad voice is one error, not one a file

    output = OutputFolder(folder.absolute(), overwrite)
    sources = _name_outputs(inputs, output)
    contents = parallel_map(_digest_if_readable, list(sources.values()))
    recipes = {
        name: digest(voice_digest, controls, content)
        for name, content in zip(sources, contents, strict=True)
    }
    output.check(recipes, [voice_path, *sources.values()])

    done = {name for name in sources if not overwrite and output.holds(name, recipes[name])}
    jobs = [(name, path, recipes[name]) for name, path in sources.items() if name not in done]
    convert = functools.partial(
        _convert, voice_path.absolute(), voice_digest, controls, output.path
    )
    kept = [Outcome(name, already_done=True) for name in sources if name in done]
    return kept + parallel_map(convert, jobs, "Converting")


def _name_outputs(inputs: Sequence[Path], output: OutputFolder) -> dict[str, Path]:
    """Each recording under its output's name."""
    found = {
        path: name
        for given in inputs
        for name, path in _find_recordings(discovery.normalised(given), output).items()
    }
    if len(set(map(discovery.fold, found.values()))) < len(found):
        # Two inputs hold the same name, so all are named from the folder that holds them both.
        root = Path(os.path.commonpath(list(found)))
        renamed = {path: name for name, path in discovery.name_audio(root, found).items()}
        found = {path: renamed.get(path, path.relative_to(root).as_posix()) for path in found}
    return {f"{name}.wav": path for path, name in found.items()}


def _find_recordings(given: Path, output: OutputFolder) -> dict[str, Path]:
    files = discovery.list_files(given)
    if output.path.resolve() == given.resolve():
        raise InputError(f"{given} is both input and output. Choose another output with -o.")
    if output.path.resolve().is_relative_to(given.resolve()):  # never convert our own output again
        ours = {file.resolve() for file in output.own_files()}
        files = [file for file in files if file.resolve() not in ours]
    return discovery.name_audio(given, files)


def _digest_if_readable(path: Path) -> str | None:
    try:
        return digest_file(path)
    except OSError:
        return None  # converting it will say why


@functools.lru_cache(maxsize=1)
def _load_voice(path: Path, content_digest: str) -> Voice:
    """Each process of a cluster reads the voice once, and again if the file changes."""
    return Voice.load(path)


def _convert(
    voice_path: Path,
    voice_digest: str,
    controls: Controls,
    folder: Path,
    job: tuple[str, Path, str],
) -> Outcome:
    name, path, recipe = job
    voice = _load_voice(voice_path, voice_digest)
    try:
        recording = audio.open_recording(path)
        with OutputFolder(folder).writing(name, recipe) as temporary:
            blocks = voice.convert_blocks(audio.read_blocks(recording), recording.rate_hz, controls)
            audio.write_converted(temporary, blocks, recording, NOTE)
    except audio.UnusableAudio as error:
        return Outcome(name, failure=str(error))
    except InputError:  # of the voice, such as its missing encoder
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in DISK_FULL:
            raise  # a full disk would fail every file that is left
        return Outcome(name, failure=f"{path}: {type(error).__name__}: {error}")
    return Outcome(name, recording.duration_s, blocks.passed_s)
