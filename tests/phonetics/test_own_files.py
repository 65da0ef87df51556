"""A phonetician's files go through `align`, and come back as they were written."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.corpus import trigraphs
from pipeline.corpus.textgrids import parse_textgrid
from pipeline.errors import InputError

# "my uncle keeps", with its stress where the alphabet shows it.
ALPHABETS = {
    "mfa": ("m aj", "ʌ ŋ k ə l", "k iː p s"),
    "ipa": ("m ˈaɪ", "ˈʌ ŋ k ə l", "ˈk iː p s"),
    "arpabet": ("M AY1", "AH1 NG K AH0 L", "K IY1 P S"),
    "timit": ("m ay", "ah ng k ax l", "k iy p s"),
    "sampa": ('m "aI', '"V N k @ l', 'k "i: p s'),
    "praat": (r"m a\ic", r"\vt \ng k \sw l", r"k i\:f p s"),
}
IN_OUR_IPA = ["m", "aɪ", "ʌ", "ŋ", "k", "ə", "l", "k", "iː", "p", "s"]
STRESSED = {"ipa", "arpabet", "sampa"}
STOVE = {
    **{"mfa": "s t ow v", "ipa": "s t oʊ v", "arpabet": "S T OW1 V", "timit": "s t ow v"},
    **{"sampa": "s t oU v", "praat": r"s t o\hs v"},
}


def by_hand(intervals, labels=None):
    """Moved off the frame clock, with all the digits that a click in Praat gives."""
    labels = labels or [label for _, _, label in intervals]
    moved = [(start_s + 0.001994 / 3, end_s + 0.001994 / 3) for start_s, end_s, _ in intervals]
    return [(*times_s, label) for times_s, label in zip(moved, labels, strict=False)]


def check_first_phones(take, alphabet):
    written = " ".join(ALPHABETS[alphabet]).split()
    rows = take.table("phones.csv")[: len(written)]
    assert take.labels("phones").split()[: len(written)] == written
    assert [row["phone"] for row in rows] == written
    assert [row["ipa"] for row in rows] == IN_OUR_IPA
    assert "".join(row["stress"] for row in rows) == ("1101" if alphabet in STRESSED else "")


@pytest.mark.parametrize("alphabet", ALPHABETS)
def test_a_lexicons_labels_come_back_as_written(take, alphabet):
    entries = zip(["my", "UNCLE", "keeps"], ALPHABETS[alphabet], strict=True)
    lexicon = take.file("my.dict", "".join(f"{word}\t{phones}\n" for word, phones in entries))
    take.file("take.txt", take.text)
    take.align("--lexicon", lexicon)
    check_first_phones(take, alphabet)
    assert take.labels("phones").endswith(STOVE[alphabet])  # which it lacks, in the same alphabet


@pytest.mark.parametrize("alphabet", ALPHABETS)
def test_a_textgrids_labels_and_times_come_back_as_written(take, aligned, alphabet):
    phones = by_hand(aligned.tier("phones"), " ".join(ALPHABETS[alphabet]).split())
    take.textgrid([("phones", phones)])
    take.align()
    assert take.tiers() == [("phones", take.tiled(phones))]
    check_first_phones(take, alphabet)
    starts_s = [float(row["start_s"]) for row in take.table("phones.csv")]
    assert starts_s == pytest.approx([start_s for start_s, _, _ in phones], abs=1e-6)


@pytest.mark.parametrize("timed", [[], [(1.0, 2.0, "a jar,"), (3.0, 4.0, "his stove.")]])
def test_the_words_that_a_lexicon_lacks_are_listed(take, hmmvc, timed):
    take.textgrid([("words", timed)])
    known = take.text.lower().replace("jar ", "").replace("stove.", "").split()
    lexicon = take.file("my.dict", "".join(f"{word} M AY1\n" for word in known))
    take.file("take.txt", take.text)
    for console in (
        take.align("--lexicon", lexicon),
        hmmvc("check", take.folder, "--lexicon", lexicon),
    ):
        assert "the lexicon lacks, read by espeak-ng (2):\n  jar, stove\n" in console
    missing = (take.out / "lexicon-missing.txt").read_text()
    assert missing == "jar\tJH AA1 R\nstove\tS T OW1 V\n"


def test_english_is_written_in_arpabet_with_stress(take, aligned):
    take.file("take.txt", take.text)
    take.align("--phones", "ARPAbet")
    assert take.labels("phones").startswith("M AY1 AH1 NG K AH0 L K IY1 P S")
    assert [one[:2] for one in take.tier("phones")] == [one[:2] for one in aligned.tier("phones")]
    with pytest.raises(InputError, match="ARPAbet is for English"):
        take.align("--phones", "arpabet", "--language", "de")


def test_another_alphabet_is_a_tier_beside_the_users(take, aligned):
    phones = by_hand(aligned.tier("phones"), ["m", "ˈaɪ", "ˈʌ", "ŋ"])
    take.textgrid([("phones", phones)])
    take.align("--phones", "arpabet")
    assert take.tier("phones") == phones
    assert take.tier("phones-aligned") == by_hand(aligned.tier("phones"), ["M", "AY1", "AH1", "NG"])


@pytest.mark.parametrize("emptied", [[], [("phones", [])]], ids=["deleted", "emptied"])
def test_corrected_words_bound_their_phones(take, aligned, emptied):
    words = by_hand(aligned.tier("words"))
    boundary_s = words[1][1] + 0.04
    words[1:3] = [(words[1][0], boundary_s, "aunt"), (boundary_s, words[2][1], "keeps")]
    words[3:5] = [(words[3][0], words[4][1], "a jar")]
    words[-1] = (*words[-1][:2], "<noise>")
    take.textgrid([("words", words), *emptied])
    take.file("take.txt", take.text)
    assert "differ from their timed words, which win (1):\n  take" in take.align()
    assert [name for name, _ in take.tiers()] == ["words", "phones"]
    assert take.tier("words") == words
    phones = take.tier("phones")
    assert {t for word in words[:-1] for t in word[:2]} <= {t for one in phones for t in one[:2]}
    assert [one.label for one in phones if words[1][0] <= one.start_s < boundary_s] == list("ænt")
    assert phones[-1].end_s == words[-2][1]


def test_other_tiers_are_kept_and_are_nobodys_speech(take, aligned, praat):
    words, phones = by_hand(aligned.tier("words")), by_hand(aligned.tier("phones"))
    tiers = [
        ("tones", [(0.5, "H*"), (1.25, 'L-L% "low"')]),
        ("words", words),
        ("words", [(0.1, 0.2, "second of that name")]),
        ("target words", words[2:3]),
        ("focus", [(words[1][0], words[2][1], "uncle keeps")]),
        ("misc", [(5e-05, 2.0, " creaky voice,\në̞ "), (2.0, 2.5, "")]),
        ("phones", phones),
    ]
    take.textgrid(tiers)
    assert "1 utterance: 1 aligned" in take.align()
    expected = [(name, e if name == "tones" else take.tiled(e)) for name, e in tiers]
    assert take.tiers() == expected

    saved = take.out / "by-praat.TextGrid"
    praat(f'Read from file: "{take.out}/take.TextGrid"\nSave as text file: "{saved}"')
    by_praat = parse_textgrid(saved.read_text(encoding="utf-16"), saved).tiers
    assert [(tier.name, list(tier.points or tier.intervals)) for tier in by_praat] == expected


def test_praat_finds_our_words_and_phones(aligned, praat):
    script = f'Read from file: "{aligned.out}/take.TextGrid"\n'
    for tier, name in enumerate(["words", "phones"], 1):
        for start_s, end_s, _ in aligned.tier(name):
            script += f"n = Get interval at time: {tier}, {(start_s + end_s) / 2}\n"
            script += f"label$ = Get label of interval: {tier}, n\nappendInfoLine: label$\n"
    assert " ".join(praat(script)) == f"{aligned.labels('words')} {aligned.labels('phones')}"


def test_our_trigraphs_are_praats(praat):
    names = [name.replace('"', '""') for name in trigraphs.CHARACTERS]
    script = "".join(f'appendInfoLine: backslashTrigraphsToUnicode$("\\{n}")\n' for n in names)
    greek = str.maketrans("ε", "ɛ")  # which people type for the vowel
    assert [line.translate(greek) for line in praat(script)] == [*trigraphs.CHARACTERS.values()]


def test_webmaus_tiers_are_words_and_phones(take, aligned):
    words = by_hand(aligned.tier("words"))[:3]
    canonical = by_hand(aligned.tier("words"), ALPHABETS["sampa"])
    phones = by_hand(aligned.tier("phones"), " ".join(ALPHABETS["sampa"]).split())
    tiers = [
        ("ORT-MAU", words),
        ("KAN-MAU", canonical),
        ("MAU", [(0, phones[0][0], "<p:>"), *phones]),
    ]
    take.textgrid(tiers)
    take.align()
    assert take.tiers() == [(name, take.tiled(entries)) for name, entries in tiers]
    rows = take.table("words.csv")
    assert [(row["word"], row["phones"]) for row in rows] == [
        (word[2], said[2]) for word, said in zip(words, canonical, strict=True)
    ]


def test_an_option_names_any_other_tier(take, aligned):
    phones = by_hand(aligned.tier("phones"), ["M", "AY1", "AH1", "NG"])
    take.textgrid([("Segmente", phones), ("phones", aligned.tier("phones"))])
    assert "--phone-tier, --word-tier or --sentence-tier uses one (1):\n  Segmente" in take.align()
    take.align("--phone-tier", "segmente", "--overwrite")
    assert [row["phone"] for row in take.table("phones.csv")] == ["M", "AY1", "AH1", "NG"]
    with pytest.raises(InputError, match=r"no interval tier is named 'seg'.*'Segmente', 'phones'"):
        take.align("--phone-tier", "seg")


def test_xlabel_files_are_alignments(take, aligned):
    phones = by_hand(aligned.tier("phones"), " ".join(ALPHABETS["timit"]).split())
    rows = [(0, phones[0][0], "pau"), *phones]
    take.file("take.lab", "#\n" + "".join(f"{end_s} 125 {label}\n" for _, end_s, label in rows))
    take.file("take.txt", "My uncle keeps")
    take.align()
    assert take.tier("phones") == rows
    assert take.labels("words") == "My uncle keeps"
    assert [row["ipa"] for row in take.table("phones.csv")] == IN_OUR_IPA


@pytest.mark.parametrize("single", [False, True], ids=["folder", "file"])
def test_a_mended_text_beats_our_old_textgrid(take, single):
    take.out, corpus = take.folder, take.audio if single else take.folder
    take.file("take.txt", take.text.replace("uncle", "ankle"))
    for _ in range(2):
        take.align(corpus=corpus)
    take.file("take.txt", take.text)
    take.align("--overwrite", corpus=corpus)
    assert take.labels("words") == take.text.rstrip(".")

    grid = take.out / "take.TextGrid"  # once it is edited, it is the user's
    grid.write_text(edited := grid.read_text().replace('"jar"', '"jug"'))
    with pytest.raises(InputError, match="among the inputs"):
        take.align("--overwrite", corpus=corpus)
    assert grid.read_text() == edited


DURATION_S = 3.5  # the take is longer
times = st.floats(0, DURATION_S) | st.integers(0, 350).map(lambda frame: frame / 100)
pieces = ['"', " ", "\n", "é", "e\u0301", "!", "12", "\\sw", "item [1]:", "я", "<b>", "xmin = 3"]
remarks = st.lists(st.sampled_from(pieces), max_size=3).map("".join)
phone_sets = [" ".join(words).split() for words in ALPHABETS.values()] + [["ll", "ъ", "?", "*"]]


@st.composite
def intervals(draw, labels):
    edges = sorted(draw(st.sets(times, min_size=2, max_size=12)))
    return [(start_s, end_s, draw(labels)) for start_s, end_s in pairwise(edges)]


points = st.dictionaries(times, remarks, min_size=1, max_size=4).map(lambda d: sorted(d.items()))
other_tiers = st.tuples(st.sampled_from(["misc", "", 'a "b"', "ä"]), intervals(remarks) | points)
word_labels = st.sampled_from(["", "sp", "My", "uncle", "a jar", " keeps ", "...", "<unk>"])
phone_labels = st.sampled_from(phone_sets).map(lambda s: st.sampled_from([*s, "", "sil"]))
speech_tiers = st.tuples(st.just("words"), intervals(word_labels)) | st.tuples(
    st.just("phones"), phone_labels.flatmap(intervals)
)


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.lists(speech_tiers | other_tiers, min_size=1, max_size=5))
def test_any_textgrid_comes_back_unchanged(new_take, tiers):
    take = new_take()
    take.textgrid(tiers)
    take.file("take.txt", take.text)
    take.align()
    if take.table("utterances.csv")[0]["status"] != "aligned":
        said = [label for name, tier in tiers if name == "words" for *_, label in tier]
        assert {"...", "<unk>"} & set(said)  # words with nothing to say
        return
    found = take.tiers()
    assert [name for name, _ in found[: len(tiers)]] == [name for name, _ in tiers]
    for (name, entries), (_, back) in zip(tiers, found, strict=False):
        entries = entries if len(entries[0]) == 2 else take.tiled(entries)
        if name in ("words", "phones") and not any(label for *_, label in entries):
            assert {one[0] for one in entries} <= {one[0] for one in back}  # we fill an empty tier
        else:
            assert back == entries
