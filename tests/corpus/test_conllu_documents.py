"""CoNLL-U's documents, fields and spans, and writing them back."""

import json
import random
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec
from itertools import pairwise

import pytest

import ruledsl
from ruledsl import limits
from ruledsl.corpus import streams
from ruledsl.corpus.columns import Column
from ruledsl.corpus.conllu import batches
from ruledsl.corpus.corpus import FIELDS
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.reading import read_batches
from tests.parses import conllu

WORD = "a/0/root"
FULL = """\
# newdoc id = d1
# global.Entity = eid-etype-head
# author = Ann
# meta::genre = news
# relations = [["e1", "sees", "e2"]]
# newpar
# sent_id = 1
# speaker = Bo
# section = title
# text = Oslo Bergen geht zum Arzt
# a remark
0.1\tda\t_\t_\t_\t_\t_\t_\t3:advmod\t_
1\tOslo\t_\tPROPN\t_\t_\t3\tnsubj\t3:nsubj\tner=S-GPE|Entity=(e1-place-1(e3-city)
2\tBergen\t_\tPROPN\t_\t_\t1\tflat\t1:flat\tEntity=e1)|NE=B-GPE
3\tgeht\tgehen\tVERB\t_\tTense=Pres\t0\troot\t0:root|3.1:conj\tGloss=goes
3.1\tgeht\t_\t_\t_\t_\t_\t_\t3:conj\t_
4-5\tzum\t_\t_\t_\t_\t_\t_\t_\tNote=x
4\tzu\t_\tADP\t_\t_\t6\tcase\t6:case\tNER=B-PER
5\tdem\t_\tDET\t_\t_\t6\tdet\t6:det\tNER=E-PER
6\tArzt\t_\tNOUN\t_\t_\t3\tobl\t3:obl:zu\tNER=I-PER|Entity=(e2)

# genre = sport
1\tJa\t_\t_\t_\t_\t0\troot\t_\t_

# newpar id = p2
1\tJa\t_\t_\t_\t_\t0\troot\t_\t_

# newdoc
1\tNein\t_\t_\t_\t_\t0\troot\t_\t_

"""


def values(corpus, name):
    return corpus.column(name).strings().to_list()


def fields(corpus):
    return {name: corpus.sentence_field(name).strings().to_list() for name in FIELDS}


def per_sentence(corpus, attribute):
    return corpus.column(attribute).strings(corpus.starts[:-1]).to_list()


@pytest.fixture
def converted(tmp_path):
    def convert(source, *suffixes):
        for number, suffix in enumerate(suffixes):
            ruledsl.parse(source, source := tmp_path / f"copy{number}.{suffix}")
        return source

    return convert


def test_documents_and_their_fields(write):
    corpus = ruledsl.read(write("a.conllu", FULL), write("b.conllu", conllu(WORD)))
    assert corpus.sentences["doc_id"].to_list() == ["d1", "d1", "d1", "a.conllu#2", "b.conllu"]
    assert per_sentence(corpus, "meta.author") == ["Ann", "Ann", "Ann", "", ""]
    assert per_sentence(corpus, "meta.genre") == ["news", "sport", "news", "", ""]
    assert per_sentence(corpus, "meta.speaker") == ["Bo", "", "", "", ""]
    assert per_sentence(corpus, "section") == ["title", "body", "body", "body", "body"]
    found = fields(corpus)
    assert [*map(found["block"].index, found["block"])] == [0, 0, 2, 3, 4]
    assert found["relations"] == ['[["e1", "sees", "e2"]]'] * 3 + [""] * 2
    assert found["comments"][1:] == ["# genre = sport", "# newpar id = p2", "# newdoc", ""]


def test_entities_and_coreference(write):
    corpus = ruledsl.read(write("a.conllu", FULL))
    assert values(corpus, "ent")[:6] == ["GPE", "GPE", "", "PER", "PER", "PER"]
    assert "".join(values(corpus, "iob")[:6]) == "BBOBIB"
    assert values(corpus, "misc.Gloss")[1:3] == ["", "goes"]
    assert sorted(corpus.spans.frame.rows()) == [
        (0, 0, "coreference", "city", "e3"),
        (0, 0, "entity", "city", "e3"),
        (0, 1, "coreference", "place", "e1"),
        (0, 1, "entity", "place", "e1"),
        (5, 5, "coreference", "", "e2"),
    ]


def test_joined_files_and_stray_comments(write):
    text = "\ufeff".join(
        ["", conllu(WORD), conllu(WORD), "# newdoc id = d\n# year = 1\n\n" + conllu(WORD, WORD)]
    )
    corpus = ruledsl.read(write("a.conllu", text + "# year = 2\n"), write("b.conllu", conllu(WORD)))
    assert corpus.sentences["doc_id"].to_list() == ["a.conllu", "a.conllu", "d", "d", "b.conllu"]
    assert per_sentence(corpus, "meta.year") == ["", "", "1", "1", ""]


def test_a_skipped_sentence_still_opens_its_document(write):
    text = conllu(WORD, "# newdoc id = d\n# year = 1\na/9/root", WORD)
    with pytest.warns(ruledsl.RuledslWarning):
        corpus = ruledsl.read(write("a.conllu", text), skip_invalid=True)
    assert (corpus.sentences["doc_id"][1], per_sentence(corpus, "meta.year")) == ("d", ["", "1"])


@pytest.mark.parametrize("seed", range(8))
def test_only_a_long_document_is_cut_and_it_keeps_its_fields(write, monkeypatch, seed):
    rng, sentences = random.Random(seed), []
    for number in range(12):
        sentences += [f"# newdoc{rng.choice(['', f' id = {number}'])}\n# year = {number}\n{WORD}"]
        sentences += rng.choices([WORD, f"# newpar\n{WORD}"], k=rng.choice([0, 3, 9, 60]))
    path = write("a.conllu", conllu(*sentences))
    whole = ruledsl.read(path)
    monkeypatch.setattr(streams, "BLOCK_BYTES", rng.randint(20, 200))
    monkeypatch.setattr(batches, "BATCH_BYTES", rng.randint(20, 300))
    monkeypatch.setattr(limits, "DOCUMENT_WORDS", 10)
    parts = list(read_batches([path], ReadOptions()))
    sizes, names = (
        dict(whole.sentences["doc_id"].value_counts().rows()),
        [p.sentences["doc_id"] for p in parts],
    )
    cut = [after[0] for before, after in pairwise(names) if before[-1] == after[0]]
    assert cut and all(sizes[name] > 10 for name in cut)
    joined = ruledsl.read(parts)
    assert (fields(joined), joined.sentences.rows()) == (fields(whole), whole.sentences.rows())


@pytest.mark.parametrize("suffixes", [["conllu"], ["parquet", "conllu"]])
@pytest.mark.parametrize("text", [FULL, conllu("a/0/ROOT", WORD)])
def test_the_same_bytes_come_back(write, converted, suffixes, text):
    assert converted(write("a.conllu", text), *suffixes).read_text("utf-8") == text


def test_public_files_come_back(data, converted):
    cases = [path for path in data.glob("conllu-cases/*.conllu") if not path.name.startswith("level1")]
    for path in [*data.glob("treebanks/*.conllu"), data / "faults/full.conllu", *cases]:
        assert converted(path, "parquet", "conllu").read_bytes() == path.read_bytes(), path.name


def test_lines_are_built_from_the_columns(write, converted):
    corpus = ruledsl.read(write("a.conllu", FULL))
    changes = {"dep": {"flat": "conj"}, "ent": {"GPE": "LOC"}}
    columns = {n: Column.of(corpus.columns[n].strings().replace(new)) for n, new in changes.items()}
    corpus.head[1] = 2
    text = converted(replace(corpus, columns=corpus.columns | columns), "conllu").read_text("utf-8")
    assert "2\tBergen\t_\tPROPN\t_\t_\t3\tconj\t1:flat\tNER=B-LOC|Entity=e1)\n" in text


def test_other_columns_are_written_as_the_standard_ones(write, converted):
    text = "# global.columns = ID HEAD FORM DEPREL\n1-2\t_\tzum\t_\n1\t0\tzu\troot\n2\t1\tdem\tdet\n"
    assert ruledsl.read(converted(write("a.conllu", text), "conllu")).sentences["sentence"][0] == "zum"


def test_each_of_several_files_stays_a_document(write, converted):
    copy = converted([write(name, conllu(WORD)) for name in ("a.conllu", "x/a.conllu", "b.conllu")], "conllu")
    assert ruledsl.read(copy).document.tolist() == [0, 1, 2]


@pytest.fixture
def raw(write, tmp_path):
    record = {
        "id": "doc 1/x",
        "text": "Folic acid prevents two defects in New York.\n\nIt can't hurt.",
        "year": "2020",
        "section": "a = b",
        "entities": [
            {"start": 0, "end": 10, "type": "Chemical", "id": "MESH:D1|D2"},
            {"start": 6, "end": 10, "type": "a kind, of acid"},
        ],
        "relations": [{"subject_id": "MESH:D1", "relation": "prevents", "object_id": "D2"}],
    }
    write("in/c.jsonl", json.dumps(record))
    write("in/a.md", "# Results\n\nZinc heals wounds. Rest helps.\n")
    write("in/b.txt", "Iron rusts. Tin does not")
    return tmp_path / "in"


@pytest.mark.model
@pytest.mark.parametrize("suffix", ["conllu", "parquet"])
def test_parsed_text_reads_back_the_same(raw, converted, suffix):
    def content(corpus):
        found = fields(corpus)
        blocks = list(zip(corpus.document, found["block"], strict=True))
        return (
            corpus.sentences.select("doc_id", "sentence").rows(),
            [found["section"], found["relations"], [*map(blocks.index, blocks)], corpus.head.tolist()],
            [values(corpus, name) for name in ("form", "lemma", "ent", "iob", "meta.year")],
            values(corpus, "meta.section")[-1],
            sorted(corpus.spans.frame.rows()),
        )

    parsed = content(ruledsl.read(raw))
    assert content(ruledsl.read(converted(raw, suffix))) == parsed
    assert len(parsed[-1]) == 2 and any(parsed[1][0]) and any(parsed[1][1])


@pytest.mark.model
def test_parsed_text_is_valid_conllu_but_for_its_labels(raw, converted):
    copy = converted(raw, "conllu")
    assert ruledsl.read(copy).sentences["sentence_id"].is_unique().all()
    if not find_spec("udtools"):
        pytest.skip("UD's validator is not installed")
    command = [sys.executable, "-m", "udtools.cli", "--lang", "en", "--level", "2", "--max-err", "0", copy]
    lines = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    errors = [line for line in lines if line.startswith("[")]
    assert errors and all("unknown-udeprel" in line for line in errors), lines


def test_a_docbin_has_a_doc_for_each_document(write, converted):
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    copy = converted(write("a.conllu", FULL), "spacy")
    first, second = DocBin().from_disk(copy).get_docs(Vocab())
    assert [len(sentence) for sentence in first.sents] == [6, 1, 1]
    assert [entity.text for entity in first.ents] == ["Oslo", "Bergen", "zu dem", "Arzt"]
    assert {(span.text, span.label_, span.kb_id_) for span in first.spans["entity"]} == {
        ("Oslo Bergen", "place", "e1"),
        ("Oslo", "city", "e3"),
    }
    data = first.user_data
    assert (data["doc_id"], data["meta"]["author"], data["relations"]) == (
        "d1",
        "Ann",
        (("e1", "sees", "e2"),),
    )
    assert second.user_data["doc_id"] == "a.conllu#2"
