"""Older formats of the .voice file, each turned into the next."""

from typing import Any

import numpy as np

from pipeline.conversion import cues
from pipeline.conversion.postfilter import BROAD, FORMANTS
from pipeline.features.cepstra import COEFFICIENTS
from pipeline.features.linear import Affine
from pipeline.features.phone_encoder import DETAIL_WIDTH, OUTLINE_WIDTH

Saved = tuple[dict[str, Any], dict[str, np.ndarray]]  # the header and the arrays

_FORMAT_1_MAPPINGS = {
    "Codebook": ("codebook", ("keys", "values")),
    "JointGmm": ("gmm", ("log_scales", "key_means", "whiteners", "value_means", "slopes")),
}
_FORMAT_1_NAMES = {
    "postfilter.scales": "restoration/scales",
    "postfilter.offsets": "restoration/offsets",
    "postfilter.levels_db": "restoration/levels_db",
    "postfilter.target_levels_db": "restoration/target_levels_db",
    "vocoder.high_band": "high_band",
    "vocoder.breathiness": "breathiness",
    "mfcc_key.band_means": "front/band_means",
    "mfcc_key.band_covariance": "front/band_covariance",
    "mfcc_key.to_cepstra": "front/to_cepstra",
    "mfcc_key.hidden": "projection/hidden",
    "mfcc_key.projection": "projection/to_key",
    "mfcc_key.source_residual": "articulation",
}
# Format 2 predicted one reading of D4C's, which moved a fixed curve of breath by band.
_USUAL_READING_DB = -5.0
_USUAL_BREATH_DB = np.array([-40, -36.25, -32.5, -25, -18.5, -12, -6, -3])
_BREATH_BY_READING = np.array([1 / 2, 7 / 12, 2 / 3, 5 / 6, 1, 0.8, 0.4, 0])
_RESIDUAL_EXPANSION = 2  # format 2 added its residual before the postfilter, which expanded it
_FORMAT_3_STEP_WEIGHT = 3.0


def migrated(version: int, saved: Saved) -> Saved:
    steps = (
        _from_format_1,
        _from_format_2,
        _from_format_3,
        _from_format_4,
        _from_format_5,
        _from_format_6,
    )
    for step in steps[version - 1 :]:
        saved = step(*saved)
    return saved


def _from_format_1(meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Saved:
    """Its arrays were named after the fields of nested records, and its keys came from MFCCs."""
    function = meta["function"]
    mapping, fields = _FORMAT_1_MAPPINGS[function["mapping"]["type"]]
    old_names = _FORMAT_1_NAMES | {f"{mapping}.{name}": f"mapping/{name}" for name in fields}
    if function["encoder"]:
        old_names["wav2vec2.reduction"] = "reduction"

    def array(name: str) -> np.ndarray:
        if name in arrays:
            return arrays[name]
        return Affine(arrays[f"{name}/weights"], arrays[f"{name}/bias"]).matrix

    header = meta | {
        "origin": {"version": "0.1.0"},
        "phone_encoder": None,
        "wav2vec2": function["encoder"],
        "residual_share": 0,
        "mfcc_bands": function["front"]["band_count"],
    }
    return header, {new: array(f"/function/{old}") for new, old in old_names.items()}


def _from_format_2(meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Saved:
    """It knew no intonation, lengths, handicaps or evening: zeros stand for each."""
    arrays = dict(arrays)
    for name in arrays.keys() & {"codebook.values", "gmm.value_means", "gmm.slopes"}:
        arrays[name] = np.insert(arrays[name], [arrays[name].shape[-1]] * 3, 0, axis=-1)
    if "codebook.keys" in arrays:
        arrays["codebook.handicaps"] = np.zeros(len(arrays["codebook.keys"]))
    arrays |= _postfilter_zeros(arrays, "change", 1)
    breath = arrays.pop("vocoder.breathiness") * _BREATH_BY_READING
    breath[-1] += _USUAL_BREATH_DB - _USUAL_READING_DB * _BREATH_BY_READING
    share = _RESIDUAL_EXPANSION * meta["residual_share"]
    return meta | {"neighbours": 4, "residual_share": share}, arrays | {"vocoder.breath": breath}


def _from_format_3(meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Saved:
    """Its keys had no cues beside them, and every trajectory was equally smooth."""
    arrays = dict(arrays)
    if "key.projection" in arrays:
        arrays["key.cue_weights"] = np.zeros(cues.COUNT)
        if "codebook.keys" in arrays:
            arrays["codebook.keys"] = np.pad(arrays["codebook.keys"], ((0, 0), (0, cues.COUNT)))
    return meta | {"step_weight": _FORMAT_3_STEP_WEIGHT}, arrays


def _from_format_4(meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Saved:
    """Its keys read none of the encoder's detail, and it left steps in level as predicted."""
    arrays = dict(arrays)
    for name in arrays.keys() & {"key.projection", "source_key.projection"}:
        arrays[name] = np.insert(arrays[name], [OUTLINE_WIDTH] * DETAIL_WIDTH, 0, axis=0)
    return meta | {"attack": 0}, arrays


def _from_format_5(meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Saved:
    """Its postfilters took no ripple out."""
    return meta, arrays | _postfilter_zeros(arrays, "ripple", BROAD, COEFFICIENTS)


def _from_format_6(meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Saved:
    """It carried its residual over the whole band, and no level. It withheld nothing."""
    meta = meta | {"carrying": {"share": meta["residual_share"], "top_hz": 8_000, "level_share": 0}}
    shape = FORMANTS.stop - FORMANTS.start, COEFFICIENTS
    return meta, arrays | _postfilter_zeros(arrays, "withheld", *shape)


def _postfilter_zeros(
    arrays: dict[str, np.ndarray], field: str, *shape: int
) -> dict[str, np.ndarray]:
    """A new array for each postfilter that the voice has."""
    parts = [part for part in ("postfilter", "live_postfilter") if f"{part}.scales" in arrays]
    return {f"{part}.{field}": np.zeros(shape) for part in parts}
