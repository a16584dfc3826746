import polars as pl
import pytest
from spacy.tokens import DocBin

from ruledsl import RuledslError, RuledslWarning, evaluate, parse, read, read_gold
from ruledsl.evaluation.gold import reading
from ruledsl.evaluation.modes import judge
from tests.corpus.annotated import FACTS, SAMPLES, TEXT
from tests.parses import conllu

TWO = SAMPLES["d1.pubtator"] + SAMPLES["d1.pubtator"].replace("d1", "d2")


def facts_at(*sentences):
    return [(sentence, *fact, *fact[::2], "") for sentence in sentences for fact in FACTS]


@pytest.mark.model
@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_is_gold(write, name):
    write("d1.txt", TEXT)
    gold = read_gold(write(name, SAMPLES[name]))
    assert (gold.mode, len(gold.corpus), gold.triples.rows()) == ("ids", 2, facts_at(0))


@pytest.mark.model
def test_a_frame_of_records_is_gold(write):
    assert read_gold(pl.read_ndjson(write("a.jsonl", SAMPLES["d1.jsonl"]))).triples.rows() == facts_at(0)


@pytest.mark.model
def test_a_folder_of_brat_files_is_one_corpus(write, tmp_path):
    for name in "ab":
        write(f"{name}.txt", TEXT)
        write(f"{name}.ann", SAMPLES["d1.ann"])
    assert reading.gold_files(tmp_path) == [str(tmp_path)]
    assert read_gold(tmp_path).triples.rows() == facts_at(0, 2)


@pytest.mark.model
def test_a_stored_corpus_keeps_its_labels_by_id(cli, write, tmp_path):
    assert cli("parse", write("a.txt", TWO), "-o", tmp_path / "a.parquet").status == 0
    assert read_gold(tmp_path / "a.parquet").triples.rows() == facts_at(0, 2)


def test_a_stored_corpus_scores_as_its_conllu(cli, examples, tmp_path):
    assert cli("parse", examples / "health.conllu", "-o", tmp_path / "a.parquet").status == 0
    stored, given = read_gold(tmp_path / "a.parquet"), read_gold(examples / "health.conllu")
    assert (stored.mode, stored.triples.rows()) == ("exact", given.triples.rows())


def test_what_holds_no_labels_says_so(cli, write, tmp_path):
    assert cli("parse", write("a.conllu", conllu("Hi/0/root")), "-o", tmp_path / "a.parquet").status == 0
    for path, cause in [
        (tmp_path / "a.parquet", "has no labelled triples"),
        (write("a.spacy", DocBin().to_bytes()), "this file has no labelled triples"),
        (write("a.csv", "doc_id,subject_id,relation,object_id\nd,a,r,b\n"), "table of ids has no sentences"),
        (write("a.tsv", b"%PDF-1.4\n\xff"), "a PDF file"),
    ]:
        with pytest.raises(RuledslError, match=cause):
            read_gold(path)


@pytest.mark.model
def test_a_table_of_ids_labels_the_corpus_beside_it(write):
    corpus = read(write("a.txt", TWO))

    def rows(body):
        path = write("a.csv", f"Labels\n\nRelation;Doc ID;Subject ID;Object ID\n{body}")
        return read_gold(path, corpus=corpus).triples.rows()

    assert rows("CID;d2;C1;D1|D2\n;;;\n;d1;;\nCID;d2;C1;D1\n") == facts_at(2)
    with pytest.raises(RuledslError, match=r"a\.csv:4: the corpus has no documents with the id `d3`"):
        rows("CID;d3;C1;D1\n")
    with pytest.raises(RuledslError, match=r"a\.csv:4: this row has no `object_id`"):
        rows("CID;d1;C1;\n")
    with pytest.warns(RuledslWarning, match=r"1 relation.*a\.csv:4: `D9`"):
        assert rows("CID;d1;C1;D9\n") == [(0, "C1", "CID", "D9", "C1", "D9", "")]


@pytest.mark.model
def test_each_documents_distinct_facts_are_scored(write):
    gold = read_gold(write("a.txt", TWO + SAMPLES["d1.pubtator"].replace("d1", "d3").split("d3\tCID")[0]))
    pair = "x[is Chemical] and y[is Disease] where x within 0 sentences of y"
    rules = f"""
rule pairs: {pair} -> extract (x, "cid", y)
rule again: {pair} -> extract (x, "CID", y)
"""
    result = evaluate(write("a.rules", rules), gold)
    # Each document gives two facts of its abstract and one of its title, and the third has no labels.
    assert (result.gold, result.extracted, result.correct) == (4, 9, 4)
    assert result.corpora[0].errors["error"].to_list() == ["wrong"] * 5
    with pytest.raises(RuledslError, match="the triples have no ids"):
        evaluate("std:paper", gold)


@pytest.mark.model
def test_a_fact_counts_once_wherever_its_document_has_it(write):
    gold = read_gold(write("a.txt", TWO))
    rows = [(0, "C1", "D1"), (1, "C1", "D1"), (3, "C1", "D1"), (1, "D2", "C1"), (1, None, "D2")]
    triples = pl.DataFrame(rows, ["sentence_index", "subject_id", "object_id"], orient="row")
    key, hit = judge(
        triples.with_columns(subject=pl.lit("C1"), relation=pl.lit("CID"), object=pl.lit("")), gold
    )
    assert (hit.tolist(), key[0] == key[1], len(set(key))) == ([0, 0, 2, -1, -1], True, 4)


def test_the_mode_needs_labels_by_id(examples):
    with pytest.raises(RuledslError, match="these labels have no ids"):
        evaluate("std:paper", examples / "health.conllu", "ids")


@pytest.mark.model
@pytest.mark.parametrize("suffix", ["parquet", "conllu", "spacy"])
def test_labels_by_id_outlast_storing(examples, tmp_path, suffix):
    abstracts, stored = examples / "chemicals/abstracts.pubtator", tmp_path / f"a.{suffix}"
    parse(abstracts, stored)
    before, after = (read_gold(each) for each in (abstracts, stored))
    assert len(before.triples) == 11 and after.triples.equals(before.triples)
