import os
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import espeakng_loader
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline import espeak
from pipeline.config import Reading
from pipeline.corpus.locales import language_code
from pipeline.corpus.records import Corpus, Utterance
from pipeline.errors import InputError
from pipeline.text.articulation import phone_distances
from pipeline.text.lexicon import read_lexicon
from pipeline.text.pronouncing import pronounce, sentence_key

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)


def words(text, language="en-us", lexicon=None):
    corpus = Corpus(Path("c"), language, (Utterance(Path("a.wav"), "", 1, 1, name="a", text=text),))
    return pronounce(corpus, Reading(lexicon=lexicon and str(lexicon)))[0]


def spoken(text, language="en-us"):
    return [" ".join(word.pronunciations[0]) for word in words(text, language)]


def test_each_written_word_is_one_word():
    found = words("Out of the well-known house—for a while,then [cough] <i>“home”</i>.")
    assert (
        " ".join(word.text for word in found) == "Out of the well-known house for a while then home"
    )
    assert [word.text for word in found if word.break_after] == ["house", "while", "then", "home"]


def test_the_form_in_the_sentence_comes_before_the_citation_form():
    the, _, _, a, _ = words("the end of a day")
    assert the.pronunciations == (("ð", "ɪ"), ("ð", "ə"))
    assert a.pronunciations == (("ə",), ("eɪ",))


@pytest.mark.parametrize(
    ("language", "text", "phones"),
    [
        ("en-us", "car, bottle, fire, church", ["k ɑː ɹ", "b ɑː ɾ ə l", "f aɪ ɚ", "tʃ ɜː tʃ"]),
        ("ru", "царь, люди, в доме", ["ts ɑ rʲ", "lʲ u dʲ ɪ", "v", "d o mʲ i"]),
        ("de", "Pfau, Team", ["pf aʊ", "t iː m"]),
        ("fr", "les amis", ["l e z", "a m i"]),
        ("hi", "दुनिया", ["d ʊ n ɪ j aː"]),
        ("ja", "く", ["k ɯᵝ"]),
        ("cmn", "你吃", ["n i", "tʂʰ ɨ"]),
    ],
)
def test_phones_are_single_sounds(language, text, phones):
    assert spoken(text, language) == phones


@pytest.mark.parametrize(
    ("language", "plain", "typed"),
    [
        ("en", "Don't give it to us.", "\ufeffDon’t give\r\nit  to us.\r\n".encode()),
        ("EN", "Don't give it to us.", "DON'T GIVE IT TO US.".encode("utf-16")),
        ("ru", "Её волос", "Её вол+ос".encode()),
        ("ru_RU", "Её волос", unicodedata.normalize("NFD", "ЕЁ воло\u0301с").encode()),
    ],
)
def test_text_forms_give_the_same_phones(folder, language, plain, typed):
    for name, content in {"a": plain, "b": typed}.items():
        folder.audio(f"{name}.wav")
        folder.file(f"{name}.txt", content)
    corpus = folder.read(language=language)
    first, second = pronounce(corpus, Reading())
    assert [word.pronunciations for word in first] == [word.pronunciations for word in second]
    assert sentence_key(plain) == sentence_key(corpus.utterances[1].text) != sentence_key("Other")


def test_numbers_acronyms_and_unknown_words_are_guessed():
    found = words("Room 12, AJ paid $5 in 1984; the zorblax ran")
    guesses = {word.text: " ".join(word.pronunciations[0]) for word in found if word.guessed}
    assert guesses == {
        "12": "t w ɛ l v",
        "AJ": "eɪ dʒ eɪ",
        "$5": " ".join(spoken("five dollars")),
        "1984": " ".join(spoken("nineteen eighty four")),
        "zorblax": "z ɔː ɹ b l æ k s",
    }


@pytest.mark.parametrize(
    "content",
    [
        "zorblax z ɜː b l ə k s",
        ";;; CMUdict style\nZORBLAX  Z ER1 B L AH0 K S # a name",
        "<unk>\tspn\nZorblax\t0.99\t0.2\tz er b l ax k s\n",
        "My words\nWord;IPA\nzorblax;/ˈzɜːbləks/\n;\n",
        '"zorblax","z ˈɝ b l ə k s"',
    ],
)
def test_a_lexicon_overrides_a_guess(folder, content):
    _, word = words("the zorblax", lexicon=folder.file("lexicon.txt", content))
    assert (word.pronunciations, word.guessed) == ((("z", "ɜː", "b", "l", "ə", "k", "s"),), False)


def test_arpabet_gives_the_phones_that_espeak_gives(folder):
    entries = "judge JH AH1 JH\nfather F AA1 DH ER0\nhappy HH AE1 P IY0\nboy B OY1\nboy(2) B AY1"
    found = words("judge, father, happy, boy", lexicon=folder.file("cmu.dict", entries))
    assert [" ".join(word.pronunciations[0]) for word in found] == spoken(
        "judge, father, happy, boy"
    )
    assert len(found[-1].pronunciations) == 2


@pytest.mark.parametrize(
    "line", ["zorblax", "zorblax Z AO1 R BB", "dog,d ɔ ɡ,noun", "New York n uː j ɔː k", "кот к о т"]
)
def test_a_bad_lexicon_line_is_named(folder, line):
    with pytest.raises(InputError, match=r"my\.dict, line 2"):
        words("cat", lexicon=folder.file("my.dict", f"cat k æ t\n{line}"))


@seeded
@given(st.text(st.sampled_from('abKAE1ʃːˈ \t\n,;"#(2)/.')))
def test_any_lexicon_is_read_or_refused(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "any.dict"
    path.write_text(content, encoding="utf-8")
    try:
        lexicon = read_lexicon(path, "utf-8")
    except InputError as error:
        assert "any.dict" in str(error)
    else:
        assert all(entry.labels for entries in lexicon.entries.values() for entry in entries)


@seeded
@given(st.text(), st.sampled_from(["en-us", "de"]))
def test_any_text_gives_words_with_phones(text, language):
    for word in words(f"{text} hand" + " hand" * len(text), language):
        assert word.pronunciations and all(word.pronunciations)
        assert all(phone[0].isalpha() for variant in word.pronunciations for phone in variant)


def test_roman_numerals_are_numbers():
    def readings(text, place, language="en-us"):
        return [" ".join(each) for each in words(text, language)[place].pronunciations]

    assert readings("World War II began", 2)[:2] == [*spoken("two"), " ".join(spoken("the second"))]
    assert readings("WORLD WAR II", 2)[0] == spoken("two")[0]
    assert " ".join(spoken("the fifth")) in readings("Old King Henry V spoke", 3)
    assert readings("Then I spoke", 1) == readings("then i spoke", 1)
    assert readings("Kapitel XIV", 1, "de")[0] == spoken("14", "de")[0]
    assert readings("vi", 0, "it") == ["v i"]


@pytest.mark.parametrize(("language", "text"), [("cmn", "来年"), ("yue", "试"), ("vi", "má tiếng")])
def test_a_tone_is_no_phone(language, text):
    assert "ɜ" not in " ".join(spoken(text, language))


@pytest.mark.parametrize(
    ("typed", "code"),
    [
        *[("zh-CN", "cmn"), ("zh-Hant-HK", "yue"), ("sv-SE", "sv"), ("ja_JP", "ja")],
        *[("en_AU", "en-gb"), ("en_GB.UTF-8", "en-gb"), ("EN", "en-us"), ("de_DE", "de")],
        *[("pt_BR", "pt-br"), ("es-AR", "es-419"), ("es_ES", "es"), ("xx-YY", "xx-yy")],
    ],
)
def test_a_locale_gives_the_nearest_language(typed, code):
    assert language_code(typed) == code


def test_sounds_in_parentheses_are_no_words_and_asides_are():
    said = words("He (coughs) left *laughs softly* (CLEARS THROAT) early (as it were).")
    assert [word.text for word in said] == ["He", "left", "early", "as", "it", "were"]


def test_text_without_words_is_no_transcript():
    assert words("... [music]") is None


def test_wrong_or_unknown_languages_are_refused(demo):
    with pytest.raises(InputError, match=r"Cyrillic.*--language.*such as ru"):
        words("Она читала книгу")
    with pytest.raises(InputError, match="look like English, not 'de'"):
        words((demo.parent / "sentences/both.txt").read_text(), "de")
    with pytest.raises(InputError, match="unknown language 'russian'"):
        words(None, "russian")


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_a_deep_installation_works(tmp_path):
    deep = tmp_path / ("deep" * 50)
    deep.mkdir()
    (deep / "espeakng_loader").symlink_to(Path(espeakng_loader.__file__).parent)
    code = "from pipeline.espeak import *; print(len(transcribe('cat', 'en').words[0]))"
    environment = os.environ | {"PYTHONPATH": str(deep)}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).strip() == b"3"


def test_threads_do_not_mix_languages():
    jobs = [("eine kleine Nachtmusik", "de"), ("a little night music", "en-us")] * 50
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda job: espeak.transcribe(*job), jobs))
    assert results == [espeak.transcribe(*job) for job in jobs[:2]] * 50


def test_distances_are_symmetric_and_zero_only_for_equal_phones():
    phones = ["p", "b", "t", "tʲ", "tʃ", "ɑ", "ɑː", "aɪ", "ɔ̃", "ɚ", "ç", "?", ""]
    distances = phone_distances(phones, phones)
    np.testing.assert_array_equal(distances, distances.T)
    np.testing.assert_array_equal(distances == 0, np.eye(len(phones), dtype=bool))
    assert distances[0, 5] > 0.9 and distances.max() == 1
    assert phone_distances([], phones).shape == (0, len(phones))


def test_the_nearest_russian_phone_is_the_one_an_accent_would_use():
    russian = "a e i o u p t d k s z ʃ ʒ ts tɕ x m n r ɫ j v f".split()  # noqa: SIM905
    accent = {"θ": "s", "ð": "z", "ŋ": "n", "ɹ": "r", "h": "x", "tʃ": "tɕ", "æ": "a", "iː": "i"}
    nearest = phone_distances(list(accent), russian).argmin(axis=1)
    assert [russian[index] for index in nearest] == list(accent.values())
