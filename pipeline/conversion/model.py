"""All that a voice has learnt."""

from dataclasses import dataclass

from pipeline.conversion.cepstral_keys import CepstralKey
from pipeline.conversion.codebook import Codebook
from pipeline.conversion.gmm import JointGmm
from pipeline.conversion.keys import EncoderKey
from pipeline.conversion.mfcc_keys import MfccKey
from pipeline.conversion.postfilter import Postfilter
from pipeline.conversion.prosody import Intonation
from pipeline.conversion.residual import Carrying
from pipeline.features.linear import Affine
from pipeline.features.pitch import SpeakerPitch
from pipeline.features.wav2vec2 import Wav2Vec2Features


@dataclass(frozen=True)
class Model:
    target_pitch: SpeakerPitch
    source_pitch: SpeakerPitch | None  # of the source that it was trained with, if any
    wav2vec2: Wav2Vec2Features | None
    key: EncoderKey | CepstralKey | MfccKey
    mapping: Codebook | JointGmm  # keys -> values, as trajectory.values_of lays them out
    step_weight: float  # of the trajectory that the postfilters were calibrated on
    carrying: Carrying
    attack: float  # by which the postfilter steepens steps in level
    postfilter: Postfilter
    live_postfilter: Postfilter | None  # for the rougher trajectory that live sound has
    high_band: Affine  # of cepstra
    breath: Affine  # of cepstra
    intonation: Intonation | None  # formats 1 and 2 learnt none
