import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.corpus.tables import Row, parse_list

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)
TEXTS = {"a1": "Well, it rained; we left.", "a2": "No", "a3": "One, two, three"}


def parse(content):
    return parse_list(content, lambda name: name.removesuffix(".wav") in TEXTS)


@pytest.mark.parametrize("delimiter", ["|", ",", ";", "\t", " ", " | ", ", "])
@pytest.mark.parametrize("quote", ["", '"'])
@pytest.mark.parametrize("above", ["", "file{0}text\n", "My corpus, take 2\n\nDatei{0}Satz\n"])
def test_every_form_gives_the_same_corpus(folder, delimiter, quote, above):
    rows = [f"{name}{delimiter}{quote}{text}{quote}" for name, text in TEXTS.items()]
    rows[0] = rows[0].replace("a1", "a1.wav")
    for name in TEXTS:
        folder.audio(f"wavs/{name}.wav", seconds=0.1)
    folder.file("metadata.csv", above.format(delimiter) + f"\r\n{delimiter}\r\n".join(rows))
    corpus = folder.read()
    assert [one.text for one in corpus.utterances] == list(TEXTS.values())
    assert corpus.texts_without_audio == ()


def test_lj_speech_gives_its_spelt_out_column_and_may_leave_quotes_open():
    content = 'a1|"It was 1984|"It was nineteen eighty-four\na2|at last"|at last"\n'
    assert [row.text for row in parse(content)] == ['"It was nineteen eighty-four', 'at last"']


def test_festvox_escapes():
    assert parse('( a1 "He said \\"no\\"." )\n(a2 "Yes")') == [
        Row("a1", 'He said "no".'),
        Row("a2", "Yes"),
    ]


def test_a_table_without_text_gives_none():
    assert parse("clip\tduration[ms]\na1.wav\t4100\na2.wav\t3900") == []
    assert parse("file,speaker\na1,ann\na2,ann") == parse("file,mood\na1,sad\na2,sad") == []


words = st.text("abcé'я", min_size=2, max_size=6).filter(lambda word: "'" not in word[0] + word[-1])
gaps = st.sampled_from([" ", ", ", "; ", ' "', '" ', "|", "\n", ",", "\t"])
sentences = st.builds(
    lambda parts, last: "".join(map("".join, parts)) + last,
    st.lists(st.tuples(words, gaps), max_size=6),
    words,
)


@seeded
@given(
    st.lists(sentences, min_size=3, max_size=3),
    st.sampled_from("|,;\t"),
    st.permutations(["path", "sentence", "speaker", "seconds"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_the_csv_module_writes_reads_back(texts, delimiter, columns, quoting):
    rows = [Row(name, text, "ann") for name, text in zip(TEXTS, texts, strict=True)]
    stream = io.StringIO()
    writer = csv.DictWriter(
        stream, columns, delimiter=delimiter, quoting=quoting, lineterminator="\n"
    )
    writer.writeheader()
    for name, text, speaker in rows:
        writer.writerow({"path": name, "sentence": text, "speaker": speaker, "seconds": 1.5})
    assert parse(stream.getvalue()) == rows


@seeded
@given(st.lists(st.sampled_from([*'|,;\t\n "()#', "a1", "a2", "id", "text", "speaker", "word"])))
def test_any_text_gives_rows_made_of_that_text(pieces):
    content = "".join(pieces)
    for row in parse(content):
        assert set(row.name + row.text) <= set(content)
