"""`hmmvc export` writes the very arrays that training used."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from pipeline import InputError, Settings, Voice, __version__
from pipeline.cli.export import export
from pipeline.export import exported_arrays
from pipeline.training import fitting, joint, run_training
from pipeline.training.clustering import group_means

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/method.md").read_text(encoding="utf-8")


def loaded(folder):
    return {path.stem: dict(np.load(path, allow_pickle=False)) for path in folder.glob("*.npz")}


@pytest.fixture(scope="module")
def folder(small_pair, invoke, tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("export"), tmp_path_factory.mktemp("source")
    shutil.copytree(small_pair[0], source, dirs_exist_ok=True)
    (source / "broken.wav").write_text("no sound")
    assert "broken" in invoke(export, source, small_pair[1], "-o", folder)
    return folder


@pytest.fixture(scope="module")
def files(folder):
    return loaded(folder)


def test_the_clusters_are_the_voices_and_the_means_of_their_members(files, small_voice):
    clusters, codebook = files["clusters"], Voice.load(small_voice).model.mapping
    for name in ("keys", "values"):
        np.testing.assert_array_equal(clusters[name], getattr(codebook, name))
        means = group_means(clusters[f"member_{name}"], clusters["member_clusters"])
        np.testing.assert_array_equal(means, clusters[name])


def test_the_joint_vectors_lead_back_to_frames_of_one_state(files, small_voice):
    source, target, vectors = (files[name] for name in ("source", "target", "joint"))
    i, j = vectors["source_frames"], vectors["target_frames"]
    np.testing.assert_array_equal(vectors["source"], source["content"][i])
    keys = Voice.load(small_voice).model.key.projection(target["content"][j])
    np.testing.assert_allclose(vectors["target"], keys, atol=1e-4)
    assert list(source["phone_names"]) == list(target["phone_names"])
    for name in ("phones", "states"):  # all but the phones that the target lacks
        assert np.mean(source[name][i] == target[name][j]) > 0.9


def test_the_segments_agree_with_the_frames(files, corpora):
    source = files["source"]
    assert list(source["utterances"]) == [each.name for each in corpora[0].utterances]
    for name in ("observations", "content", "f0_hz", "audible", "trusted", "phones", "states"):
        assert len(source[name]) == source["starts"][-1]
    middles = np.rint(100 * source["segment_times_s"].mean(axis=1)).astype(int)
    there = source["phones"][source["starts"][source["segment_utterances"]] + middles]
    assert np.mean(there == source["segment_phones"]) > 0.9


def test_the_record_and_the_manual_name_every_array(folder, files):
    record = json.loads((folder / "export.json").read_text())
    assert (record["version"], record["seed"]) == (__version__, 0)
    assert record["settings"]["method"] == "retrieval"
    assert [each["name"] for each in record["dropped"]["source"]] == ["broken"]
    for stem, arrays in files.items():
        assert record["shapes"][f"{stem}.npz"] == {k: list(v.shape) for k, v in arrays.items()}
        assert [name for name in arrays if f"`{name}`" not in MANUAL] == []


@pytest.mark.parametrize(("preset", "module"), [("gmm", fitting), ("joint", joint)])
def test_a_mixture_is_exported_with_the_vectors_that_it_was_fitted_to(
    preset, module, short_pair, invoke, tmp_path, monkeypatch
):
    fit_gmm, calls = module.fit_gmm, []

    def watched(keys, values, *rest):
        calls.append((keys, values, fit_gmm(keys, values, *rest)))
        return calls[-1][-1]

    monkeypatch.setattr(module, "fit_gmm", watched)
    invoke(export, *short_pair, "-o", tmp_path / "export", "--config", preset, "--seed", 3)
    [(keys, values, mixture)], files = calls, loaded(tmp_path / "export")
    np.testing.assert_array_equal(files["joint"]["source"], keys)
    np.testing.assert_array_equal(files["joint"]["target"], values)
    np.testing.assert_equal(files["clusters"], vars(mixture))
    assert json.loads((tmp_path / "export/export.json").read_text())["seed"] == 3

    monkeypatch.chdir(tmp_path)  # the manual's own few lines convert as the voice does
    example = {}
    exec(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1], example)
    np.testing.assert_allclose(example["predicted"], mixture(keys[:1_000]), atol=5e-3)


def test_a_neural_voices_features_are_exported_with_the_encoders(corpora, files):
    pytest.importorskip("transformers", reason="needs the extra 'neural'")
    training = run_training(
        *corpora, Settings(encoder=str(ROOT / "tests/released/0.1.0/tiny-wav2vec2"))
    )
    neural = exported_arrays(training)
    assert neural["joint.npz"]["source"].shape[1] > files["joint"]["source"].shape[1]
    np.testing.assert_array_equal(neural["clusters.npz"]["keys"], training.voice.model.mapping.keys)


def test_without_transcripts_the_units_are_exported(corpora):
    source, target = corpora
    bare = replace(source, utterances=tuple(replace(u, text=None) for u in source.utterances))
    files = exported_arrays(run_training(bare, target))
    ours, theirs, vectors = (files[f"{name}.npz"] for name in ("source", "target", "joint"))
    assert ours["segment_times_s"].shape == (0, 2)
    assert (ours["phones"] == -1).all()
    same = ours["units"][vectors["source_frames"]] == theirs["units"][vectors["target_frames"]]
    assert same.mean() > 0.9


def test_another_result_is_not_replaced(folder, small_pair, invoke):
    before = (folder / "joint.npz").read_bytes()
    with pytest.raises(InputError, match="other inputs or settings"):
        invoke(export, *small_pair, "-o", folder, "--set", "phones.states=2")
    assert (folder / "joint.npz").read_bytes() == before
