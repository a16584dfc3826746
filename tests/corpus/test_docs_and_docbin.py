import random
import zlib

import pytest
from spacy.tokens import Doc, DocBin, Span
from spacy.vocab import Vocab

from ruledsl import RuledslError, read
from ruledsl.corpus.corpus import COLUMNS
from ruledsl.corpus.formats import docbin


def parsed():
    return Doc(
        Vocab(),
        words=["Zinc", "\n ", "heals", ".", "Rest", "helps"],
        spaces=[False, False, False, True, True, False],
        heads=[1, 2, 2, 2, 5, 5],
        deps=["nsubj", "dep", "ROOT", "punct", "nsubj", "ROOT"],
        lemmas=["zinc", " ", "heal", ".", "rest", "help"],
        pos=["NOUN", "SPACE", "VERB", "PUNCT", "NOUN", "VERB"],
        morphs=["Number=Sing", "", "Person=3|Tense=Pres", "", "", ""],
        ents=["B-DRUG", "O", "O", "O", "O", "O"],
    )


def linked():
    doc = parsed()
    doc.ents = [
        Span(doc, 0, 2, "DRUG", kb_id="Q1"),
        Span(doc, 4, 5, "ACT"),
        Span(doc, 5, 6, "ACT", span_id="h"),
    ]
    doc.spans["sc"] = [Span(doc, 1, 6, "CLAIM"), Span(doc, 1, 2, "SPACE")]
    doc.spans["coref_clusters_1"] = [doc[0:1], doc[4:5]]
    doc.user_data["id"] = "mine"
    return doc


def columns(corpus):
    return {name: corpus.column(name).strings().to_list() for name in COLUMNS}


def test_a_doc_loses_its_white_space_tokens():
    corpus = read(parsed())
    assert corpus.sentences.rows() == [
        ("<doc>", "1", "Zinc heals.", 0, "1"),
        ("<doc>", "2", "Rest helps", 13, "1"),
    ]
    assert corpus.head.tolist() == [1, -1, 1, 4, -1]
    assert [parsed().text[b:e] for b, e in zip(corpus.begin, corpus.end, strict=True)] == columns(corpus)[
        "form"
    ]
    assert {name: values[:3] for name, values in columns(corpus).items()} == {
        "form": ["Zinc", "heals", "."],
        "lemma": ["zinc", "heal", "."],
        "pos": ["NOUN", "VERB", "PUNCT"],
        "tag": ["", "", ""],
        "dep": ["nsubj", "ROOT", "punct"],
        "feats": ["Number=Sing", "Person=3|Tense=Pres", ""],
        "ent": ["DRUG", "", ""],
    }


def test_docs_may_be_empty_or_have_vocabularies_of_their_own():
    corpus = read(doc for doc in [Doc(Vocab()), parsed(), Doc(Vocab(), [" "]), parsed()])
    assert corpus.sentences["sentence_id"].to_list() == ["1", "2", "3", "4"]
    assert len(read(Doc(Vocab()))) == 0


def test_unparsed_docs_are_refused(write):
    bare = Doc(Vocab(), ["Zinc", "heals"])
    packed = [DocBin(docs=[parsed(), bare]), DocBin(["LEMMA", "DEP"], docs=[parsed()])]
    for given in [bare, *(write(f"{i}.spacy", docs.to_bytes()) for i, docs in enumerate(packed))]:
        with pytest.raises(RuledslError, match="no dependency parse"):
            read(given)


@pytest.mark.parametrize("batch", [4, 1000])
def test_a_docbin_equals_its_docs(write, monkeypatch, batch):
    monkeypatch.setattr(docbin, "BATCH_WORDS", batch)
    docs = [parsed(), Doc(Vocab()), parsed(), parsed()]
    stored, direct = read(write("a.spacy", DocBin(docs=docs).to_bytes())), read(docs)
    assert stored.sentences.drop("source").equals(direct.sentences.drop("source"))
    assert (stored.head.tolist(), columns(stored)) == (direct.head.tolist(), columns(direct))
    assert len(read(write("b.spacy", DocBin().to_bytes()))) == 0


@pytest.mark.parametrize("packed", [False, True])
def test_docs_keep_their_ids_entities_and_spans(write, packed):
    docs = [parsed(), linked(), parsed()]
    corpus = read(write("a.spacy", DocBin(docs=docs, store_user_data=True).to_bytes()) if packed else docs)
    assert corpus.sentences["doc_id"].to_list() == ["1", "1", "mine", "mine", "3", "3"]
    assert "".join(corpus.column("iob").strings()) == "BOOOO" + "BOOBB" + "BOOOO"
    assert corpus.spans.frame.rows() == [
        (5, 5, "entity", "DRUG", "Q1"),
        (5, 5, "coreference", "", "coref_clusters_1"),
        (6, 7, "entity", "CLAIM", ""),
        (8, 8, "coreference", "", "coref_clusters_1"),
        (9, 9, "entity", "ACT", "h"),
    ]


def test_a_damaged_docbin_gives_a_corpus_or_an_error_that_names_it(write):
    rng = random.Random(0)
    message = zlib.decompress(DocBin(docs=[parsed(), linked()], store_user_data=True).to_bytes())
    refused = 0
    for _ in range(300):
        data = bytearray(message)
        data[rng.randrange(len(data))] = rng.choice([0, 1, 2, 10, 255, rng.randrange(256)])
        try:
            corpus = read(write("a.spacy", zlib.compress(data)))
            assert len(columns(corpus)["form"]) == len(corpus.depth)
            assert (corpus.spans.frame["last"] < len(corpus.depth)).all()
        except RuledslError as error:
            refused += 1
            assert error.file.endswith("a.spacy")
    assert 0 < refused < 300
