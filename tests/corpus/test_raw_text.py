import json
import random
from unicodedata import normalize

import pytest

from ruledsl import RuledslError, RuledslWarning, read
from ruledsl.corpus import streams
from ruledsl.corpus.corpus import COLUMNS
from ruledsl.corpus.options import DEFAULT_MODEL, ReadOptions
from ruledsl.corpus.text.models import load_model
from ruledsl.corpus.text.parsing import parse_sentences
from ruledsl.corpus.text.passages import PIECE_WORDS, text_passages
from ruledsl.errors import LimitError

CLEAN = "IL-6 worsens type 2 diabetes. Doctors in Paris don't prescribe zinc."
MESSY = (
    "\r\n  IL-6  worsens\ttype\u00a02\r\ndiabetes.\nDoctors in \u2009Paris don't\r\n   prescribe zinc. \r\n"
)


def values(corpus, name):
    return corpus.column(name).strings().to_list()


def texts(corpus):
    return corpus.sentences["sentence"].to_list()


def rows(corpus):
    return corpus.sentences.drop("doc_id").rows()


def spans(corpus, text):
    return [text[begin:end] for begin, end in zip(corpus.begin, corpus.end, strict=True)]


def parse(corpus):
    return texts(corpus), corpus.head.tolist(), [values(corpus, name) for name in COLUMNS]


@pytest.mark.model
@pytest.mark.parametrize("block", [16, 10**6])
def test_messy_text_parses_as_clean_text_with_offsets_into_the_original(write, monkeypatch, block):
    monkeypatch.setattr(streams, "BLOCK_BYTES", block)
    corpus = read(write("a.txt", "\ufeff" + MESSY))
    assert parse(corpus) == parse(read(text=CLEAN))
    assert texts(corpus) == ["IL-6 worsens type 2 diabetes.", "Doctors in Paris don't prescribe zinc."]
    assert spans(corpus, MESSY) == values(corpus, "form")
    assert corpus.sentences["sentence_start"].to_list() == [MESSY.index("IL-6"), MESSY.index("Doctors")]
    assert corpus.parser.startswith("en_core_web_sm 3.")


@pytest.mark.model
def test_decomposed_accents_parse_as_composed_ones():
    composed = "The café in Málaga sells 한국 tea."
    text = normalize("NFD", composed)
    corpus = read(text=text)
    assert parse(corpus) == parse(read(text=composed))
    assert spans(corpus, text) == [normalize("NFD", form) for form in values(corpus, "form")]


@pytest.mark.model
def test_a_blank_line_ends_a_sentence():
    corpus = read(text="Zinc heals\r\n \r\nsmall wounds")
    assert rows(corpus) == [("<text>", "1", "Zinc heals", 0), ("<text>", "2", "small wounds", 15)]


@pytest.mark.model
def test_lines_and_given_tokens():
    text = "Zinc heals. Rest helps.\n\nIt is well-known\rdon't ."
    assert texts(read(text=text, lines=True)) == ["Zinc heals. Rest helps.", "It is well-known", "don't ."]
    corpus = read(text=text, pretokenized=True)
    assert (len(corpus), values(corpus, "form")) == (3, text.split())
    assert spans(corpus, text) == text.split()


@pytest.mark.model
def test_each_given_string_is_one_sentence():
    corpus = parse_sentences([" Zinc heals.\n\nRest helps.", "?"], ReadOptions(), "table")
    assert rows(corpus) == [("table", "1", "Zinc heals. Rest helps.", 0), ("table", "2", "?", 0)]
    with pytest.raises(RuledslError, match="table: sentence 2 is empty"):
        parse_sentences(["a", " "], ReadOptions(), "table")


@pytest.mark.model
def test_a_paragraph_past_the_models_length_limit_is_read_in_pieces(write, monkeypatch):
    monkeypatch.setattr(load_model(DEFAULT_MODEL), "max_length", 20_000)
    text = "The new drug lowers blood pressure in adults. " * 500
    corpus = read(write("a.txt", text), attributes=frozenset())
    assert texts(corpus) == ["The new drug lowers blood pressure in adults."] * 500
    assert corpus.sentences["sentence_id"].n_unique() == 500
    assert spans(corpus, text) == values(corpus, "form")


@pytest.mark.parametrize("words", [["ab", "Abc.", "The", "of"], ["ab", "k."], ["ab"]])
def test_pieces_depend_on_neither_white_space_nor_blocks(words):
    rng = random.Random(0)
    chosen = rng.choices(words, k=3 * PIECE_WORDS + 5)
    gaps = (rng.choice([" ", "  ", "\u00a0"]) if at % 30 else "\r\n" for at in range(1, len(chosen) + 1))
    messy = "".join(word + gap for word, gap in zip(chosen, gaps, strict=True))
    clean = [passage.text.split() for passage in text_passages([" ".join(chosen)], "a", ReadOptions())]
    lines = messy.splitlines(keepends=True)
    pieces = list(
        text_passages(("".join(lines[i : i + 50]) for i in range(0, len(lines), 50)), "a", ReadOptions())
    )
    assert [piece.text.split() for piece in pieces] == clean
    assert [word for piece in clean for word in piece] == chosen
    assert max(map(len, clean)) <= PIECE_WORDS
    assert all(messy.startswith(piece.text, piece.start) for piece in pieces)
    assert [piece.line for piece in pieces] == [messy.count("\n", 0, piece.start) + 1 for piece in pieces]


@pytest.mark.model
@pytest.mark.parametrize("attribute", ["form", "lemma", "pos", "tag", "Number", "ent"])
def test_only_the_needed_components_run(attribute):
    full, lean = read(text=CLEAN), read(text=CLEAN, attributes=frozenset([attribute]))
    assert lean.head.tolist() == full.head.tolist()
    assert (values(lean, "dep"), values(lean, attribute)) == (values(full, "dep"), values(full, attribute))
    assert all(values(lean, "lemma")) == (attribute == "lemma")
    assert any(values(lean, "ent")) == (attribute == "ent")
    assert any(values(lean, "tag")) == (attribute not in ("form", "ent"))


@pytest.mark.parametrize("name", ["xx_absent_sm", "json"])
def test_a_missing_model_gives_both_install_commands(name):
    with pytest.raises(RuledslError, match=f"(?s)spacy download {name}.*conda-forge spacy-model-{name}"):
        read(text="Zinc heals.", model=name)


def test_a_model_needs_a_parser(tmp_path):
    import spacy

    spacy.blank("en").to_disk(tmp_path)
    with pytest.raises(RuledslError, match="has no dependency parser"):
        read(text="Zinc heals.", model=str(tmp_path))


@pytest.mark.model
@pytest.mark.parametrize(
    ("line", "cause"), [("a " * 10_001, "10,000 words"), ("(" * 5001, "5,000 characters")]
)
def test_a_line_past_a_limit_is_refused_or_skipped(write, line, cause):
    path = write("a.txt", f"Zinc heals.\n\n{line}\nRest helps.")
    with pytest.raises(LimitError, match=rf"a\.txt:3: .* {cause}"):
        read(path, lines=True)
    with pytest.warns(RuledslWarning, match="skipped 1 invalid sentence"):
        assert texts(read(path, lines=True, skip_invalid=True)) == ["Zinc heals.", "Rest helps."]


@pytest.mark.model
def test_json_lines(write):
    records = [
        {"id": "a", "text": "Zinc heals wounds.\n\nRest helps."},
        {"ID": 7, "Sentence": " Zinc heals. Rest helps.", "year": 2020},
        {"text": "No\u2028id"},
        {"text": None},
        {"id": 7, "sentence": "Again"},
        {"id": "a-1", "sentence": "Taken"},
    ]
    corpus = read(write("a.jsonl", "\r\n".join(json.dumps(r, ensure_ascii=False) for r in records) + "\n\n"))
    assert corpus.sentences.drop("source", "doc_id").rows() == [
        ("a-1", "Zinc heals wounds.", 0),
        ("a-2", "Rest helps.", 20),
        ("7", "Zinc heals. Rest helps.", 1),
        ("3-1", "No id", 0),
        ("7-2", "Again", 0),
        ("a-1-2", "Taken", 0),
    ]


@pytest.mark.model
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "a"', "not JSON"),
        ('{"a":' * 100_000, "not JSON"),
        ("[", "a JSON array"),
        ('"a"', "not a JSON object"),
        ('{"body": "a"}', "no `text` or `sentence` field"),
        ('{"text": ["a"]}', "not a string"),
        ('{"text": 1.5}', "not a string"),
        ('{"text": "a \\ud800"}', "U.D800 is not a character"),
    ],
    ids=range(8),
)
def test_a_bad_record_is_located_or_skipped(write, line, cause):
    path = write("a.jsonl", f'{{"text": "Hi"}}\n{line}\n')
    with pytest.raises(RuledslError, match=rf"a\.jsonl:2: .*{cause}"):
        read(path)
    with pytest.warns(RuledslWarning, match="skipped 1 invalid"):
        assert texts(read(path, skip_invalid=True)) == ["Hi"]


@pytest.mark.model
@pytest.mark.filterwarnings("ignore:.*this text seems to be")
@pytest.mark.parametrize("options", [{}, {"lines": True}, {"pretokenized": True}])
def test_any_characters_keep_their_offsets(options):
    alphabet = [*"ab.('-#_\"é😀\u0301\u200b\ufeff\x01\x1c\x85\u2028\u2029\u3000\u3001 \t\r\n", "\n\n", "n't"]
    text = "".join(random.Random(0).choices(alphabet, k=2000))
    corpus = read(text=text, attributes=frozenset(), **options)
    for span, form in zip(spans(corpus, text), values(corpus, "form"), strict=True):
        written = iter(normalize("NFD", span))
        assert all(character in written for character in normalize("NFD", form))
    letters = [character for character in "".join(values(corpus, "form")) if character in "bnt😀"]
    assert letters == [character for character in text if character in "bnt😀"]
    assert all(sentence == " ".join(sentence.split()) for sentence in texts(corpus))
