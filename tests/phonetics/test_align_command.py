import shutil
import subprocess

import pytest

from pipeline.errors import InputError
from pipeline.phones.models import PhoneModels


def test_one_file_takes_its_text_from_the_command(take, aligned):
    take.file("take.txt", "Something else entirely")
    take.textgrid([("words", [(0.5, 1.0, "wrong")])])
    take.align("--text", take.text, corpus=take.audio)
    assert take.labels("words") == "wrong"
    assert take.tier("words-aligned") == aligned.tier("words")
    assert take.tier("phones") == aligned.tier("phones")
    with pytest.raises(InputError, match="other inputs or settings"):
        take.align("--text", "My uncle", corpus=take.audio)
    with pytest.raises(InputError, match="--text is for one recording"):
        take.align("--text", take.text)


def test_a_file_without_text_is_told_of_the_option(take):
    with pytest.raises(InputError, match=r"no transcripts.*--text"):
        take.align(corpus=take.audio)


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_text_passes_through_makes_options(request):
    command = ["make", "--dry-run", "align", "CORPUS=a.wav", "OUT=b", 'OPTIONS=--text "It\'s me."']
    recipe = subprocess.check_output(command, cwd=request.config.rootpath, text=True)
    assert """--text "It's me." -- """ in recipe


def test_settings_shape_the_models_and_are_part_of_the_recipe(take, hmmvc):
    take.file("take.txt", take.text)
    command = "align", take.folder, "-o", take.out, "--set", "phones.states=2"
    hmmvc(*command, "--set", "phones.training=baum-welch")
    assert PhoneModels.load(take.out / "phones.model").states == 2
    with pytest.raises(InputError, match="other inputs or settings"):
        hmmvc(*command)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--set", "phones.rounds=2", "--model", "a.model"], "does nothing with --model"),
        (["--set", "clusters=8"], "align takes phones.states"),
        (["--text", " "], "--text is empty"),
        (["--text", "Hello", "--word-tier", "ort"], "takes the place of every tier"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(hmmvc, options, complaint):
    assert complaint in hmmvc("align", "a.wav", "-o", "b", *options, status=2)
