"""The .voice file: its header, and the names and shapes of its arrays."""

import os
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta

from pipeline import archive
from pipeline.config import Settings
from pipeline.conversion import cues
from pipeline.conversion.cepstral_keys import KEY_WIDTH, CepstralKey
from pipeline.conversion.codebook import Codebook
from pipeline.conversion.contour import USUAL_STYLE, PitchStyle
from pipeline.conversion.gmm import JointGmm
from pipeline.conversion.keys import EncoderKey
from pipeline.conversion.mfcc_keys import CONTEXT, MfccKey
from pipeline.conversion.model import Model
from pipeline.conversion.postfilter import BROAD, FORMANTS, SPEED_LIMITS_FRAMES, Postfilter
from pipeline.conversion.prosody import Intonation
from pipeline.conversion.residual import Carrying
from pipeline.conversion.trajectory import VALUE_WIDTH
from pipeline.errors import InputError
from pipeline.features import cepstra, mfcc, phone_encoder
from pipeline.features.excitation import BREATH_HZ
from pipeline.features.linear import Affine
from pipeline.features.pitch import WIDEST, SpeakerPitch
from pipeline.features.wav2vec2 import Wav2Vec2, Wav2Vec2Features
from pipeline.voice_migrations import migrated

KIND, FORMAT_VERSION = "voice", 7
_LARGEST = 1e4
_C, _VALUES = cepstra.COEFFICIENTS, VALUE_WIDTH

# Each part's arrays in the order of its fields, with their shapes. A word in a shape is a size that
# all must agree on. A map has its bias as one more row.
SHAPES: dict[str, dict[str, tuple[int | str, ...]]] = {
    "key": {"projection": ("content + 1", "key"), "cue_weights": (cues.COUNT,)},
    "source_key": {"projection": ("content + 1", "key")},
    "mfcc_key": {
        "band_means": (mfcc.BANDS,),
        "band_covariance": (mfcc.BANDS, mfcc.BANDS),
        "to_cepstra": (mfcc.BANDS + 1, mfcc.COEFFICIENTS),
        "hidden": ("context + 1", "hidden"),
        "projection": ("context + hidden + 1", "key"),
        "source_residual": (mfcc.COEFFICIENTS, _C),
    },
    "wav2vec2": {"reduction": ("layers + 1", "reduced")},
    "codebook": {
        "keys": ("entries", "query"),
        "values": ("entries", _VALUES),
        "handicaps": ("entries",),
    },
    "gmm": {
        "log_scales": ("components",),
        "key_means": ("components", "read"),
        "whiteners": ("components", "read", "read"),
        "value_means": ("components", _VALUES),
        "slopes": ("components", "read", _VALUES),
    },
    "postfilter": {
        "scales": (len(SPEED_LIMITS_FRAMES) + 1, _C),
        "offsets": (_C,),
        "ripple": (BROAD, _C),
        "change": (1,),
        "withheld": (FORMANTS.stop - FORMANTS.start, _C),
        "levels_db": ("percentiles",),
        "target_levels_db": ("percentiles",),
    },
    "vocoder": {"high_band": (_C + 1, "bands"), "breath": (_C + 1, len(BREATH_HZ))},
    "style": {name: array.shape for name, array in vars(USUAL_STYLE).items()},
    "intonation": {"bend": (_C,)},
}
SHAPES |= {"live_postfilter": SHAPES["postfilter"], "source_style": SHAPES["style"]}
Arrays = dict[str, np.ndarray]


class Origin(msgspec.Struct, frozen=True):
    """What made a voice. Format 1 did not record the parts that may be None."""

    version: str  # of hmmvc
    settings: Settings | None = None  # without folders or speakers' names
    target_s: float | None = None  # of recordings
    source_s: float | None = None


class _Header(msgspec.Struct, frozen=True):
    origin: Origin
    target_pitch: SpeakerPitch
    source_pitch: SpeakerPitch | None
    phone_encoder: str | None  # the fingerprint of the one whose output the keys are made of
    wav2vec2: Wav2Vec2 | None
    step_weight: Annotated[float, Meta(ge=0, le=100)]
    carrying: Carrying
    attack: Annotated[float, Meta(ge=0, le=1)]
    neighbours: Annotated[int, Meta(ge=0, le=64)]  # of a codebook
    mfcc_bands: Annotated[int, Meta(ge=0, le=mfcc.BANDS)] = 0
    cepstral_key: bool = False


def pack(model: Model, origin: Origin) -> bytes:
    key, mapping, wav2vec2 = model.key, model.mapping, model.wav2vec2
    parts: dict[str, list[Any]] = {
        "codebook" if isinstance(mapping, Codebook) else "gmm": _fields(mapping),
        "postfilter": _fields(model.postfilter),
        "vocoder": [model.high_band, model.breath],
        "wav2vec2": [wav2vec2 and wav2vec2.reduction],
    }
    if model.live_postfilter:
        parts["live_postfilter"] = _fields(model.live_postfilter)
    if intonation := model.intonation:
        parts |= {"style": _fields(intonation.target), "intonation": [intonation.bend]}
        if intonation.source:
            parts["source_style"] = _fields(intonation.source)
    if isinstance(key, EncoderKey):
        parts |= {"key": [key.projection, key.cue_weights], "source_key": [key.source_projection]}
    elif isinstance(key, MfccKey):
        parts["mfcc_key"] = _fields(key)
    arrays = {
        f"{part}.{name}": each.matrix if isinstance(each, Affine) else each
        for part, values in parts.items()
        for name, each in zip(SHAPES[part], values, strict=True)
        if each is not None
    }
    header = _Header(
        origin,
        model.target_pitch,
        model.source_pitch,
        phone_encoder.weights().fingerprint if isinstance(key, EncoderKey) else None,
        wav2vec2.encoder.anonymous() if wav2vec2 else None,
        model.step_weight,
        model.carrying,
        model.attack,
        mapping.neighbours if isinstance(mapping, Codebook) else 0,
        key.band_count if isinstance(key, MfccKey) else 0,
        isinstance(key, CepstralKey),
    )
    single = {name: array.astype(np.float32) for name, array in arrays.items()}
    return archive.pack(KIND, FORMAT_VERSION, msgspec.to_builtins(header), single)


def unpack(path: str | os.PathLike[str]) -> tuple[Model, Origin]:
    """A bad file fails here, and not in use."""
    version, meta, arrays = archive.unpack_any(path, KIND, range(1, FORMAT_VERSION + 1))
    try:
        meta, arrays = migrated(version, (meta, arrays))
        header = msgspec.convert(meta, _Header)
        _check_pitch(header.target_pitch)
        _check_pitch(header.source_pitch or header.target_pitch)
        _check_arrays(arrays, header)
        model = _model(header, {name: array.astype(np.float32) for name, array in arrays.items()})
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a usable voice. Copy or make it again.") from error
    if header.phone_encoder not in (None, phone_encoder.weights().fingerprint):
        raise InputError(
            f"{path} needs the phone encoder {header.phone_encoder}, which this hmmvc lacks. "
            f"Use the hmmvc that made it ({header.origin.version}), or train it again."
        )
    return model, header.origin


def _fields(record: Any) -> list[Any]:
    """Its arrays and maps. Whole numbers go in the header."""
    values = (getattr(record, name) for name in record.__dataclass_fields__)
    return [each for each in values if not isinstance(each, int)]


def _model(header: _Header, arrays: Arrays) -> Model:
    def part(name: str) -> list[np.ndarray]:
        return [arrays[f"{name}.{field}"] for field in SHAPES[name]]

    def maps(name: str) -> list[Affine]:
        return [Affine.of(matrix) for matrix in part(name)]

    key: EncoderKey | CepstralKey | MfccKey
    if header.cepstral_key and header.source_pitch:
        key = CepstralKey()
    elif header.phone_encoder:
        refined = maps("source_key")[0] if "source_key.projection" in arrays else None
        matrix, cue_weights = part("key")
        key = EncoderKey(Affine.of(matrix), refined, cue_weights)
    else:
        means, covariance, *layers, residual = part("mfcc_key")
        to_cepstra, hidden, projection = map(Affine.of, layers)
        key = MfccKey(
            means, covariance, header.mfcc_bands, to_cepstra, hidden, projection, residual
        )
    high_band, breath = maps("vocoder")
    intonation = None
    if "intonation.bend" in arrays:
        source = PitchStyle(*part("source_style")) if header.source_pitch else None
        intonation = Intonation(PitchStyle(*part("style")), source, arrays["intonation.bend"])
    mapping: Codebook | JointGmm
    if "codebook.keys" in arrays:
        keys, values, handicaps = part("codebook")
        mapping = Codebook(keys, values, handicaps, header.neighbours)
    else:
        mapping = JointGmm(*part("gmm"))
    return Model(
        header.target_pitch,
        header.source_pitch,
        Wav2Vec2Features(header.wav2vec2, maps("wav2vec2")[0]) if header.wav2vec2 else None,
        key,
        mapping,
        header.step_weight,
        header.carrying,
        header.attack,
        Postfilter(*part("postfilter")),
        Postfilter(*part("live_postfilter")) if not isinstance(key, MfccKey) else None,
        high_band,
        breath,
        intonation,
    )


def _check_pitch(pitch: SpeakerPitch) -> None:
    if (
        not WIDEST.floor_hz
        <= pitch.floor_hz
        <= pitch.median_hz
        <= pitch.ceiling_hz
        <= WIDEST.ceiling_hz
    ):
        raise ValueError("impossible pitch range")
    if pitch.floor_hz == pitch.ceiling_hz or not 0 <= pitch.spread_octaves < 5:
        raise ValueError("impossible pitch spread")


def _check_arrays(arrays: Arrays, header: _Header) -> None:
    reduced = arrays["wav2vec2.reduction"].shape[1] if header.wav2vec2 else 0
    context = len(CONTEXT) * mfcc.COEFFICIENTS + reduced
    hidden = arrays["mfcc_key.hidden"].shape[1] if "mfcc_key.hidden" in arrays else 0
    sizes: dict[int | str, int] = {
        "content + 1": phone_encoder.CONTENT_WIDTH + reduced + 1,
        "context + 1": context + 1,
        "context + hidden + 1": context + hidden + 1,
    }
    for name, array in arrays.items():
        part, field = name.split(".")
        for wanted, size in zip(SHAPES[part][field], array.shape, strict=True):
            if size != (sizes.setdefault(wanted, size) if isinstance(wanted, str) else wanted):
                raise ValueError(f"{name} has the wrong shape")
        if array.dtype.kind != "f" or not (np.abs(array) < _LARGEST).all():
            raise ValueError(f"{name} does not hold plausible numbers")
    query = KEY_WIDTH if header.cepstral_key else sizes["key"]
    query += cues.COUNT * bool(header.phone_encoder)
    if sizes.get("read", 1) > query or sizes.get("query", query) != query:
        raise ValueError("the mapping does not fit the key")
    if 0 in map(sizes.get, ("entries", "components", "percentiles")) or (
        "entries" in sizes and not header.neighbours
    ):
        raise ValueError("the voice is empty")
