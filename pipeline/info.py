"""What a saved voice or phone model is."""

from pathlib import Path
from typing import Any

import msgspec

from pipeline import archive
from pipeline.clock import FRAMES_PER_S
from pipeline.errors import InputError

Facts = dict[str, Any]


def facts_of(path: Path) -> Facts:
    """In plain values. None stands for what the file's format did not record."""
    if not path.is_file():
        raise InputError(f"There is no file at {path}. Name a voice or phone models.")
    kind = archive.kind_of(path)
    if kind not in ("voice", "phone models", archive.DAMAGED_KIND):
        raise InputError(
            f"{path} is neither a voice nor phone models. For recordings, use `hmmvc check`."
        )
    facts = _phone_models(path) if kind == "phone models" else _voice(path)
    return {"kind": kind, "format": archive.unpack_any(path, str(kind), range(2**31))[0], **facts}


def describe(facts: Facts) -> str:
    rows = _voice_rows(facts) if facts["kind"] == "voice" else _phone_model_rows(facts)
    title = f"{facts['kind'].capitalize()}, format {facts['format']}"
    return "\n".join([title, *(f"  {name:10}{value}" for name, value in rows.items())])


def _voice(path: Path) -> Facts:
    from pipeline.conversion.cepstral_keys import CepstralKey
    from pipeline.conversion.codebook import Codebook
    from pipeline.conversion.keys import EncoderKey
    from pipeline.features.phone_encoder import weights
    from pipeline.features.pitch import rounded_hz
    from pipeline.voice import Voice

    voice = Voice.load(path)
    model, origin, settings = voice.model, voice.origin, voice.origin.settings
    sides = {
        "target": (model.target_pitch, origin.target_s, settings and settings.target),
        "source": (model.source_pitch, origin.source_s, settings and settings.source),
    }
    speakers = {
        who: pitch
        and {
            "recordings_s": seconds,
            "language": reading.language if reading else None,
            "pitch_hz": rounded_hz(pitch),
        }
        for who, (pitch, seconds, reading) in sides.items()
    }
    mixture = "joint" if isinstance(model.key, CepstralKey) else "gmm"
    return {
        "made_by": origin.version,
        **speakers,
        "method": "retrieval" if isinstance(model.mapping, Codebook) else mixture,
        "phone_encoder": weights().fingerprint if isinstance(model.key, EncoderKey) else None,
        "neural_encoder": model.wav2vec2 and model.wav2vec2.encoder.location,
        "settings": msgspec.to_builtins(settings),
    }


def _voice_rows(facts: Facts) -> dict[str, str]:
    def speaker(own: Facts) -> str:
        pitch = "pitch {floor} to {ceiling} Hz, median {median} Hz".format_map(own["pitch_hz"])
        if own["recordings_s"] is None:
            return pitch
        minutes = own["recordings_s"] / 60
        return f"{minutes:.1f} minutes of recordings, read as {own['language']}; {pitch}"

    keys = (
        f"the phone encoder {facts['phone_encoder']}"
        if facts["phone_encoder"]
        else f"the source's {'mel-cepstra' if facts['method'] == 'joint' else 'MFCCs'}"
    )
    keys += f" and {facts['neural_encoder']}" if facts["neural_encoder"] else ""
    settings = facts["settings"]
    return {
        "Target": speaker(facts["target"]),
        "Source": speaker(facts["source"])
        if facts["source"]
        else "none: trained on the target alone",
        "Method": f"{facts['method']}, with keys from {keys}",
        "Settings": ", ".join(_settings(settings)) if settings else "not recorded in this format",
        "Made by": f"hmmvc {facts['made_by']}",
    }


def _settings(settings: Facts, prefix: str = "") -> list[str]:
    return [
        line
        for name, value in settings.items()
        if value is not None
        for line in (
            _settings(value, f"{name}.") if isinstance(value, dict) else [f"{prefix}{name}={value}"]
        )
    ]


def _phone_models(path: Path) -> Facts:
    from pipeline.phones.models import PhoneModels

    models = PhoneModels.load(path)
    states, gaussians = models.moments.counts.shape
    return {
        "language": models.language,
        "recordings_s": round(float(models.frame_counts.sum()) / FRAMES_PER_S, 1),
        "phones": list(models.phones[1:]),
        "states_a_phone": states // len(models.phones),
        "most_gaussians_a_state": gaussians,
    }


def _phone_model_rows(facts: Facts) -> dict[str, str]:
    return {
        "Language": facts["language"],
        "Speech": f"{facts['recordings_s'] / 60:.1f} minutes, with its pauses",
        "Models": f"{facts['states_a_phone']} states a phone, "
        f"of up to {facts['most_gaussians_a_state']} Gaussians",
        "Phones": f"{len(facts['phones'])}: {' '.join(facts['phones'])}",
    }
