import subprocess
import sys

import numpy as np
import pytest
import soundfile

from pipeline import archive
from pipeline.features import mfcc, phone_encoder
from pipeline.features.encoder_input import LEVEL_LAGS, SILENCE, band_powers, encoder_input
from pipeline.features.phone_encoder import CAUSAL_DILATIONS, CENTRED_DILATIONS, PhoneEncoder
from pipeline.streaming import joined


@pytest.fixture
def bands(demo):
    return band_powers(mfcc.power_spectra(soundfile.read(demo / "john/test/both_01.flac")[0]))


def network_input(bands):
    margins = (LEVEL_LAGS[-1], phone_encoder.DELAY_FRAMES), (0, 0)
    return encoder_input(np.pad(bands, margins, constant_values=SILENCE))


def plain_content(bands, early):
    """The network written out frame by frame, in double precision."""
    layers = phone_encoder.weights().layers

    def convolve(rows, name, offsets):
        def tap(t):
            return rows[t] if 0 <= t < len(rows) else np.zeros(rows.shape[1])

        stacked = [np.concatenate([*(tap(t + k) for k in offsets), [1]]) for t in range(len(rows))]
        return np.array(stacked) @ layers[name]

    def residual(hidden, name, offsets):
        def activated(rows):
            centred = rows - rows.mean(axis=1, keepdims=True)
            return np.maximum(centred / np.sqrt(centred.var(axis=1, keepdims=True) + 1e-5), 0)

        return convolve(activated(hidden), name, offsets)

    hidden = convolve(network_input(bands).astype(float), "entry", (-2, -1, 0))
    reaches = [(-2 * d, -d, 0) for d in CAUSAL_DILATIONS]
    for k, offsets in enumerate(reaches + [(-d, 0, d) for d in CENTRED_DILATIONS] * (not early)):
        hidden = hidden + residual(hidden, f"layer{k}", offsets)
    outline = residual(hidden, "exit", [0])[:, : phone_encoder.OUTLINE_WIDTH]
    for k, d in enumerate(phone_encoder.DETAIL_DILATIONS * (not early)):
        hidden = hidden + residual(hidden, f"detail_layer{k}", (-2 * d, -d, 0))
    detail = residual(hidden, "early_detail" if early else "late_detail", [0])
    return np.hstack([outline, detail])[phone_encoder.DELAY_FRAMES :]


@pytest.mark.parametrize("early", [True, False])
@pytest.mark.parametrize("size", [1, 7, 10_000])
def test_blocks_of_any_size_equal_the_plain_network(bands, early, size):
    encoder, blocks = PhoneEncoder(early), np.split(bands, np.arange(size, len(bands), size))
    parts = [encoder(block, block is blocks[-1]) for block in blocks]
    if size == 1:
        assert [part is None for part in parts].index(False) == encoder.look_ahead
    ours = joined(*filter(None, parts)).content
    np.testing.assert_allclose(ours, plain_content(bands, early), atol=2e-3)


def test_leaving_the_detail_out_changes_nothing_else(bands):
    whole, outline = (PhoneEncoder(detail=d)(bands, last=True).content for d in (True, False))
    np.testing.assert_array_equal(outline, whole[:, : phone_encoder.OUTLINE_WIDTH])


def test_it_hears_the_same_at_any_gain(bands):
    loud, quiet = (PhoneEncoder()(gain * bands, last=True).content for gain in (1, 1e-3))
    assert (loud - quiet)[100:-20].std() < 0.02 * loud.std()


def test_the_weights_are_small_and_carry_their_credit():
    meta = archive.unpack(phone_encoder.WEIGHTS, phone_encoder.KIND, 1)[0]
    assert phone_encoder.WEIGHTS.stat().st_size < 10_000_000
    names = "LibriSpeech", "speechocean762", "CC BY 4.0", "wav2vec 2.0"
    assert all(name in meta["credit"] for name in names)


def test_the_recipe_resumes_and_its_network_is_the_one_that_runs(
    request, small_pair, bands, tmp_path
):
    torch = pytest.importorskip("torch", reason="needs the extra 'encoder'")
    transformers = pytest.importorskip("transformers", reason="needs the extra 'encoder'")
    from recipes.encoder.network import Network

    shape = transformers.Wav2Vec2Config(
        hidden_size=64, num_hidden_layers=4, num_attention_heads=2, intermediate_size=32,
        conv_dim=[64] * 7,
    )  # fmt: skip
    transformers.Wav2Vec2Model(shape).save_pretrained(tmp_path / "teacher")

    def recipe(steps, *corpora):
        options = ["--work", tmp_path, "--variety", "2", "--steps", str(steps)]
        options += ["--teacher", tmp_path / "teacher"]
        command = [sys.executable, "-m", "recipes.encoder", *options, *corpora]
        return subprocess.run(command, cwd=request.config.rootpath, capture_output=True, text=True)

    assert "Labelling" in recipe(1, *small_pair).stdout
    resumed = recipe(2, *small_pair)
    assert resumed.stdout.startswith("2/2"), resumed.stderr
    assert "other recordings" in recipe(2, small_pair[0]).stderr

    state = torch.load(tmp_path / "checkpoint.pt")[1]
    network = Network(len(state["classes.bias"]) // 5)
    network.load_state_dict(state)
    outputs, details = network(torch.tensor(network_input(bands)[None]))
    theirs = torch.cat([outputs[..., : phone_encoder.OUTLINE_WIDTH], details], -1).detach()[:, 0]
    arrays = archive.unpack(tmp_path / phone_encoder.WEIGHTS.name, phone_encoder.KIND, 1)[1]
    layers = {name: array.astype(np.float32) for name, array in arrays.items()}
    for early, answer in zip((True, False), theirs[:, phone_encoder.DELAY_FRAMES :], strict=True):
        ours = PhoneEncoder(early, layers)(bands, last=True).content
        np.testing.assert_allclose(ours, answer, atol=5e-3)
