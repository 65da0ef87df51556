"""Loading pretrained encoders: the right features, or a refusal that names the cause."""

import json

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from pipeline.errors import InputError
from pipeline.features import wav2vec2
from pipeline.features.wav2vec2 import Wav2Vec2

torch = pytest.importorskip("torch", reason="needs the extra 'neural'")
transformers = pytest.importorskip("transformers", reason="needs the extra 'neural'")

TINY = {
    "hidden_size": 16,
    "num_hidden_layers": 6,
    "num_attention_heads": 2,
    "intermediate_size": 16,
}


def saved(folder, kind="wav2vec2", **changes):
    config = transformers.AutoConfig.for_model(kind, **TINY | changes)
    config.conv_dim = [8] * len(config.conv_dim)
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(config).eval()
    model.save_pretrained(folder)
    return model


@pytest.mark.parametrize("stable", [False, True])
@pytest.mark.parametrize("kind", wav2vec2.MODEL_TYPES)
def test_the_features_are_the_whole_models_inner_layers(tmp_path, monkeypatch, kind, stable):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)  # no bfloat16, so no rounding
    whole = saved(tmp_path, kind, do_stable_layer_norm=stable)
    samples = np.random.default_rng(0).normal(size=wav2vec2.LENGTH_STEP).astype(np.float32)
    padding = wav2vec2.REACH, wav2vec2.REACH + wav2vec2.STRIDE
    heard = np.pad((samples - samples.mean()) / samples.std(), padding)
    with torch.inference_mode():
        layers = whole(torch.tensor(heard[None]), output_hidden_states=True).hidden_states
    expected = np.hstack([layers[number][0].numpy() for number in wav2vec2.LAYERS])
    found = Wav2Vec2.at(str(tmp_path))(samples)[::2]
    np.testing.assert_allclose(found, expected[: len(found)], atol=1e-4)


def drop_weights(folder, part):
    weights = load_file(folder / "model.safetensors")
    kept = {name: array for name, array in weights.items() if part not in name}
    assert len(kept) < len(weights)
    save_file(kept, folder / "model.safetensors", {"format": "pt"})


@pytest.mark.parametrize("part", ["layers.1.attention", "feature_projection", "pos_conv_embed"])
def test_missing_weights_are_refused(tmp_path, part):
    saved(tmp_path)
    drop_weights(tmp_path, part)
    with pytest.raises(InputError, match=rf"lacks \d+ of its weights, such as .*{part}"):
        Wav2Vec2.at(str(tmp_path))


@pytest.mark.parametrize("part", ["masked_spec_embed", "encoder.layers.5"])
def test_weights_that_are_never_used_may_be_missing(tmp_path, part):
    for name in ("whole", "cut"):
        saved(tmp_path / name)
    drop_weights(tmp_path / "cut", part)
    samples = np.random.default_rng(0).normal(size=4_000)
    features = (Wav2Vec2.at(str(tmp_path / name))(samples) for name in ("whole", "cut"))
    np.testing.assert_array_equal(*features)


def test_weights_of_another_size_are_refused(tmp_path):
    saved(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"intermediate_size": 32}))
    with pytest.raises(InputError, match=r"lacks \d+ of its weights, such as .*feed_forward"):
        Wav2Vec2.at(str(tmp_path))


@pytest.mark.parametrize("share", [0, 0.01, 0.9])
@pytest.mark.parametrize("name", ["model.safetensors", "pytorch_model.bin"])
def test_a_truncated_checkpoint_is_refused(tmp_path, name, share):
    model, path = saved(tmp_path), tmp_path / name
    if not path.exists():
        (tmp_path / "model.safetensors").unlink()
        torch.save(model.state_dict(), path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=r"Cannot load the encoder .*: \w.* the whole of it"):
        Wav2Vec2.at(str(tmp_path))


@pytest.mark.parametrize(
    ("kind", "changes", "message"),
    [
        ("sew", {}, "its type is sew, not one of wav2vec2, hubert"),
        ("wav2vec2-conformer", {}, "its type is wav2vec2-conformer"),
        ("wav2vec2", {"num_hidden_layers": 3}, "fewer than 4 layers"),
        ("wav2vec2", {"conv_stride": [5, 2, 2, 2, 2, 2, 1]}, "not 320 samples apart"),
    ],
)
def test_other_models_are_refused(tmp_path, kind, changes, message):
    saved(tmp_path, kind, **changes)
    with pytest.raises(InputError, match=message):
        Wav2Vec2.at(str(tmp_path))
