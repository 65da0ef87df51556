"""Train and convert with sprocket's default recipe, and print the cost of each as JSON.

    python run_sprocket.py SOURCE TARGET TEST OUT

Runs in sprocket's own environment. SOURCE and TARGET hold the same sentences under the same names.
The steps that its full recipe adds (an aperiodicity model, a second waveform) are left out, which
favours sprocket.
"""

import json
import resource
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import soundfile

sys.modules["dtw_c"] = SimpleNamespace(dtw_c=None)

from sprocket.model import GV, F0statistics, GMMConvertor, GMMTrainer  # noqa: E402
from sprocket.speech import FeatureExtractor, Synthesizer  # noqa: E402
from sprocket.util import align_data, estimate_twf, extfrm, static_delta  # noqa: E402

RATE_HZ = 16_000
FULL_SCALE = 32_768  # sprocket works on the scale of 16-bit samples
ORDER, COMPONENTS, ITERATIONS, WARPING_ROUNDS = 24, 32, 100, 3
MALE_HZ, FEMALE_HZ = (60, 240), (110, 340)  # sprocket asks its user for each pitch range


def analyse(path, pitch_range_hz):
    floor_hz, ceiling_hz = pitch_range_hz
    extractor = FeatureExtractor(fs=RATE_HZ, minf0=floor_hz, maxf0=ceiling_hz)
    f0_hz, _, aperiodicity = extractor.analyze(soundfile.read(path)[0] * FULL_SCALE)
    return SimpleNamespace(
        f0_hz=f0_hz,
        cepstra=extractor.mcep(ORDER),
        power=extractor.npow(),
        coded_aperiodicity=extractor.codeap(),
        aperiodicity=aperiodicity,
    )


def analyse_for_training(path, pitch_range_hz):
    sentence = analyse(path, pitch_range_hz)
    del sentence.aperiodicity  # sprocket keeps only the coded form
    return sentence


def joint_vectors(source, target, converter):
    """Warp one sentence to the other, through the last round's conversion if there is one."""
    moving = static_delta(source.cepstra[:, 1:])
    guide = static_delta(converter.convert(moving)) if converter else moving
    wanted = extfrm(static_delta(target.cepstra[:, 1:]), target.power)
    warp = estimate_twf(extfrm(guide, source.power), wanted)
    return align_data(extfrm(moving, source.power), wanted, warp)


def train(source_paths, target_paths):
    sources = [analyse_for_training(path, MALE_HZ) for path in source_paths]
    targets = [analyse_for_training(path, FEMALE_HZ) for path in target_paths]
    converter = None
    for _ in range(WARPING_ROUNDS):
        pairs = zip(sources, targets, strict=True)
        trainer = GMMTrainer(COMPONENTS, ITERATIONS, "full")
        trainer.train(np.vstack([joint_vectors(*pair, converter) for pair in pairs]))
        converter = GMMConvertor(COMPONENTS, "full")
        converter.open_from_param(trainer.param)
    return SimpleNamespace(
        converter=converter,
        variance=GV().estimate([target.cepstra for target in targets]),
        source_pitch=F0statistics().estimate([source.f0_hz for source in sources]),
        target_pitch=F0statistics().estimate([target.f0_hz for target in targets]),
    )


def convert(model, path, folder):
    speech = analyse(path, MALE_HZ)
    shape = model.converter.convert(static_delta(speech.cepstra[:, 1:]))
    cepstra = GV().postfilter(np.column_stack([speech.cepstra[:, 0], shape]), model.variance)
    f0_hz = F0statistics().convert(speech.f0_hz, model.source_pitch, model.target_pitch)
    samples = Synthesizer(RATE_HZ).synthesis(f0_hz, cepstra, speech.aperiodicity, speech.cepstra)
    soundfile.write(folder / f"{path.stem}.wav", np.clip(samples / FULL_SCALE, -1, 1), RATE_HZ)


def measured(work):
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    result = work()
    return result, {
        "wall_s": time.perf_counter() - wall_s,
        "cpu_s": time.process_time() - cpu_s,
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


def main():
    *corpora, out = map(Path, sys.argv[1:])
    sources, targets, tests = (sorted(folder.rglob("*.flac")) for folder in corpora)
    if [path.name for path in sources] != [path.name for path in targets]:
        sys.exit("sprocket needs the same sentences from both speakers")
    out.mkdir(parents=True, exist_ok=True)
    np.random.seed(0)  # noqa: NPY002 (sprocket draws from the global generator)
    model, training = measured(lambda: train(sources, targets))
    _, conversion = measured(lambda: [convert(model, path, out) for path in tests])
    print(json.dumps({"train": training, "convert": conversion}))


if __name__ == "__main__":
    main()
