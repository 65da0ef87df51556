import pytest

from pipeline.config import Reading
from pipeline.corpus import alphabets, arpabet
from pipeline.corpus.records import Label
from pipeline.text.pronouncing import pronounce


def said(folder, lexicon, text="change", **settings):
    folder.audio("a.wav")
    folder.file("a.txt", text)
    reading = Reading(lexicon=lexicon and str(folder.file("my.dict", lexicon)), **settings)
    return pronounce(folder.read(**settings), reading)[0]


@pytest.mark.parametrize(
    ("line", "written", "stress"),
    [
        ("change\t0.99\t0.1\t1\t1.2\ttʃ ej n dʒ", "tʃ ej n dʒ", None),
        ("change /ˈtʃeɪn.dʒ/", "ˈtʃ eɪ n dʒ", 1),
        ("change ˌ t͡ʃ eɪ . n d͡ʒ", "ˌt͡ʃ eɪ n d͡ʒ", 2),
        ("change ch ey1 n jh", "ch ey1 n jh", 1),
        ("change CH EY N JH", "CH EY N JH", None),
        ('change "tSeIndZ', '"tS eI n dZ', 1),
        ('"change","tS ""eI n dZ"', 'tS "eI n dZ', 1),
        ('notes,IPA,Word\n"a verb, too",tʃ ˈeɪ n dʒ,change', "tʃ ˈeɪ n dʒ", 1),
        ('word\tsampa\tclass\nchange\t"tS eI n dZ\tnoun', '"tS eI n dZ', 1),
        ("change;tS 'eI n dZ", "tS 'eI n dZ", 1),
        (r"change \'1t\she\icnd\zh", r"\'1t\sh e\ic n d\zh", 1),
    ],
)
def test_one_word_in_many_hands(folder, line, written, stress):
    (word,) = said(folder, line)
    assert word.pronunciations == (("tʃ", "eɪ", "n", "dʒ"),)
    assert (" ".join(word.written()), word.labels[0][1].stress) == (written, stress)


def test_transcriptions_in_slashes_are_variants(folder):
    (word,) = said(folder, "the\t/ðə/, /ði/", "the")
    assert [word.written(0), word.written(1)] == [("ð", "ə"), ("ð", "i")]


def test_a_space_parts_phones(folder):
    words = said(folder, "I aj\nmy m aj\nyak a j\nbutton b ɐ ʔ n̩\ncar k ɑɹ", "I my yak button car")
    assert [word.pronunciations[0] for word in words] == [
        *[("aɪ",), ("m", "aɪ"), ("a", "j"), ("b", "ə", "t", "n"), ("k", "ɑːɹ")]
    ]


def test_a_line_that_could_be_arpabet_is_in_the_lexicons_sampa(folder):
    lexicon = "schön S 2: n\nscheu S OY\nWasser v a s 6"
    words = said(folder, lexicon, "schön scheu Wasser", language="de")
    assert [" ".join(word.pronunciations[0]) for word in words] == ["ʃ øː n", "ʃ ɔʏ", "v a s ɐ"]


@pytest.mark.parametrize(
    ("alphabet", "written"),
    [("ipa", "tʃ eɪ n dʒ"), ("arpabet", "CH EY1 N JH"), ("x-sampa", "tS eI n dZ")],
)
def test_phones_are_written_in_the_alphabet_asked_for(folder, alphabet, written):
    for lexicon in (None, "change tʃ ˈej n dʒ"):
        assert " ".join(said(folder, lexicon, phones=alphabet)[0].written()) == written


def test_stress_is_the_dictionarys(folder):
    words = said(folder, None, "he had understood the photograph", phones="arpabet")
    assert [" ".join(word.written()) for word in words] == [
        *["HH IY1", "HH AE1 D", "AH2 N D ER0 S T UH1 D", "DH AH0", "F OW1 T AH0 G R AE2 F"]
    ]


@pytest.mark.parametrize("alphabet", ["arpabet", "timit", "x-sampa", "praat", "mfa"])
def test_english_phones_read_back_from_any_alphabet(alphabet):
    phones = list(arpabet.CMUDICT.values())
    labels = [alphabets.written(Label(phone), alphabet).text for phone in phones]
    assert alphabets.recognise(labels) == alphabet
    assert [phone for phone, _ in alphabets.read_labels(labels, alphabet, "en-us", None)] == phones
