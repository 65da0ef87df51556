"""The options that several commands take, and the records that they make."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from pipeline.config import Controls, Reading, Settings, assigned, changed, load_settings

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

READING_HELP = {
    "language": (
        "CODE",
        f"An espeak-ng language, such as de or ru. [default: {Reading().language}]",
    ),
    "speaker": ("ID", "The speaker to take from a corpus of several."),
    "lexicon": ("FILE", "Words and their phones, which override the guessed ones."),
    "encoding": ("NAME", f"Of the transcripts, such as cp1251. [default: {Reading().encoding}]"),
    "channel": ("N", "The one channel to use, from 1. By default all that hold sound."),
    "phones": ("ALPHABET", "Write phones in ipa, arpabet or x-sampa. By default, as yours are."),
    "phone_tier": ("NAME", "The TextGrid tier that holds your phones."),
    "word_tier": ("NAME", "The tier that holds your words."),
    "sentence_tier": ("NAME", "The tier that holds your sentences."),
}
_SIDES = {"src": "source", "trg": "target"}


def as_path(text: str) -> Path:
    if not text:  # an unset shell variable must not come to mean the current folder
        raise ValueError("the path is empty")
    return Path(os.path.expanduser(text))  # noqa: PTH111 (leaves an unknown ~name as it is)


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def output_options(metavar: str, meaning: str) -> Decorator:
    return together(
        click.option("-o", "--output", type=as_path, required=True, metavar=metavar, help=meaning),
        click.option("--overwrite", is_flag=True, help="Replace files that are in the way."),
        click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster."),
    )


def reading_option(name: str, prefix: str = "", meaning: str = "") -> Decorator:
    metavar, usual = READING_HELP[name]
    kind = {"channel": click.IntRange(min=1), "phones": str.lower}.get(name, str)
    flag = f"--{prefix}{name.replace('_', '-')}"
    return click.option(flag, type=kind, metavar=metavar, help=meaning or usual)


set_option = click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="NAME=VALUE",
    help="Change any setting, such as phones.training=baum-welch. It may be repeated.",
)
seed_option = click.option("--seed", type=int, help="The same input and seed give the same voice.")
reading_options = together(*map(reading_option, READING_HELP))
pair_options = together(
    click.option(
        "--config",
        default="default",
        metavar="PRESET_OR_FILE",
        help="default, joint, gmm, neural, or a TOML file.",
    ),
    reading_options,
    *(
        reading_option(name, f"{prefix}-", f"The {side}'s {name.replace('_', ' ')} alone.")
        for name in READING_HELP
        for prefix, side in _SIDES.items()
    ),
    click.option(
        "--same-names-same-text",
        is_flag=True,
        help="Files of the same name hold the same sentence.",
    ),
)
live_control_options = together(
    click.option(
        "--pitch-shift",
        type=float,
        metavar="SEMITONES",
        help="Move the converted pitch up or down.",
    ),
    click.option(
        "--strength",
        type=float,
        metavar="0..1",
        help=f"From the source's voice to the target's. [default: {Controls().strength:g}]",
    ),
    click.option(
        "--intonation",
        type=float,
        metavar="0..1",
        help=f"From the source's melody to the target's. [default: {Controls().intonation:g}]",
    ),
    click.option("--keep-pitch", is_flag=True, help="Keep the input's own pitch, as for singing."),
)
control_options = together(
    live_control_options,
    click.option(
        "--target-rate",
        is_flag=True,
        help="Speak at the target's rate. By default the input's timing is kept.",
    ),
)


def reading_from(reading: Reading, options: dict[str, Any], prefix: str = "") -> Reading:
    chosen = {name: options.get(f"{prefix}_{name}") or options[name] for name in READING_HELP}
    return changed(reading, **chosen)


def settings_from(options: dict[str, Any]) -> Settings:
    """A speaker's own option beats the plain one, which beats --set and then the file."""
    settings = assigned(load_settings(options["config"]), options.get("assignments", ()))
    return changed(
        settings,
        source=reading_from(settings.source, options, "src"),
        target=reading_from(settings.target, options, "trg"),
        same_names_same_text=options["same_names_same_text"] or None,
        seed=options.get("seed"),
    )


def controls_from(options: dict[str, Any]) -> Controls:
    if options["keep_pitch"] and options["intonation"] is not None:
        raise click.UsageError("--keep-pitch keeps the melody too, so leave --intonation out.")
    return changed(
        Controls(),
        pitch_shift_semitones=options["pitch_shift"],
        strength=options["strength"],
        target_rate=options.get("target_rate"),
        intonation=options["intonation"],
        keep_pitch=options["keep_pitch"],
    )
