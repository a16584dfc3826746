"""Named fields, `confidence` and `doc_id`, in every output."""

import csv
import json

import polars as pl
import pytest
import rdflib

import ruledsl
from tests.parses import conllu

RULES = """
rule svo confidence 0.6:
    s <nsubj v >dobj o
    maybe v >prep >pobj x
    -> extract (s, v, o, dose=phrase(x), kind="effect")
rule zinc confidence .9: s[form=Zinc] <nsubj v >dobj o unless v >prep _ -> extract (s, v, o, kind="effect")
rule unrated: v >prep p >pobj x -> extract (v, p, x)
"""
TEXT = conllu(
    "Zinc/2/nsubj heals/0/ROOT wounds/2/dobj",
    'Iron/2/nsubj harms/0/ROOT cells/2/dobj at/2/prep =high/6/amod "doses/4/pobj in/2/prep bulk/7/pobj',
)
EXPECTED = [
    ("Zinc", "svo,zinc", None, "effect", 0.9),
    ("Iron", "svo", '=high "doses', "effect", 0.6),
    ("Iron", "svo", "bulk", "effect", 0.6),
    ("harms", "unrated", None, None, None),
    ("harms", "unrated", None, None, None),
]


@pytest.fixture
def table(write):
    return ruledsl.loads(RULES).extract(write("a.conllu", TEXT))


def test_fields_are_columns_after_the_others(table):
    assert table.columns[-4:] == ["doc_id", "dose", "kind", "confidence"]
    found = [(row.subject, ",".join(row.rules), row.dose, row.kind, row.confidence) for row in table]
    assert sorted(found, key=str) == sorted(EXPECTED, key=str)
    assert set(table["doc_id"]) == {"a.conllu"}


def test_an_empty_input_still_has_the_columns(write, table):
    assert ruledsl.loads(RULES).extract(write("b.conllu", "")).columns == table.columns


@pytest.mark.parametrize("suffix", ["tsv", "csv", "jsonl", "parquet", "ttl"])
def test_the_command_and_python_write_the_same(write, cli, table, tmp_path, suffix):
    ours, theirs = tmp_path / f"1.{suffix}", tmp_path / f"2.{suffix}"
    cli("extract", write("a.rules", RULES), tmp_path / "a.conllu", "-o", ours)
    table.write(theirs)
    assert ours.read_bytes() == theirs.read_bytes()
    if suffix == "ttl":
        graph = rdflib.Graph().parse(ours)
        doses = [str(dose) for dose in graph.objects(None, rdflib.URIRef("urn:ruledsl:extract#dose"))]
    elif suffix in ("tsv", "csv"):
        rows = csv.DictReader(ours.read_text("utf-8-sig").splitlines(), delimiter=",\t"[suffix == "tsv"])
        doses = [row["dose"].removeprefix("'" * (suffix == "csv")) for row in rows]
    elif suffix == "jsonl":
        doses = [json.loads(line)["dose"] for line in ours.read_text().splitlines()]
    else:
        doses = pl.read_parquet(ours)["dose"].to_list()
    assert sorted(filter(None, doses)) == ['=high "doses', "bulk"]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("r: s >a o -> extract (s, s, o, source=o)", "`source` is already a column"),
        ("r: s >a o -> extract (s, s, o, k=o, k=s)", "the field `k` is given twice"),
        ("r: s >a o -> extract (s, s, o, a:b=o)", "can't name a field"),
        ("r: s >a o -> extract (s, s, o, k=x)", "unknown node `x`"),
        ("r confidence 80: s >a o -> extract (s, s, o)", "from 0 to 1"),
        ("r confidence 0.8: s >a o -> drop o", "gives no triples"),
    ],
)
def test_mistakes(rule, message):
    with pytest.raises(ruledsl.RuledslError, match=message):
        ruledsl.loads(f"rule {rule}")


def test_the_component_has_fields_that_outlast_saving():
    import spacy
    from spacy.tokens import Doc, DocBin

    nlp = spacy.blank("en")
    words = ["Iron", "harms", "cells", "at", "high", "doses"]
    labels = ["nsubj", "ROOT", "dobj", "prep", "amod", "pobj"]
    doc = Doc(nlp.vocab, words, heads=[1, 1, 1, 1, 5, 3], deps=labels)
    doc = nlp.add_pipe("ruledsl", config={"rules": RULES})(doc)
    [again] = DocBin().from_bytes(DocBin(docs=[doc], store_user_data=True).to_bytes()).get_docs(nlp.vocab)
    first, second = ruledsl.triples_of(again)
    assert (first.fields, first.confidence) == ({"dose": "high doses", "kind": "effect"}, 0.6)
    assert [token.i for token in first.fields["dose"].tokens] == [4, 5]
    assert (second.fields, second.confidence) == ({}, None)
