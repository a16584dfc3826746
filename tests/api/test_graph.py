import csv
import json
import random
from collections import defaultdict

import polars as pl
import pytest
import rdflib

import ruledsl
from ruledsl import RuledslError, RuledslWarning
from ruledsl.api.graph import graph
from ruledsl.render import facts
from tests.parses import conllu

RULES = """
entities Drug from "drugs.tsv"
rule known confidence 0.8: s[is Drug] <nsubj v >dobj o maybe v >neg n maybe v >aux h maybe v >advmod d
    -> extract (s, v.lemma, o, negated=n, hedge=h, dose=d)
rule named confidence 0.9: s[is Drug, form=ASA] <nsubj v >dobj o -> extract (s, v.lemma, o)
"""
DRUGS = "term\tid\naspirin\tMESH:D1 a\nASA\tMESH:D1 a\nzinc\thttp://x.test/Zn\n"
CORPUS = conllu(
    "# newdoc id = a\nAspirin/2/nsubj eases/0/root/VERB/ease pain/2/dobj",
    "ASA/2/nsubj eased/0/root/VERB/ease Pain/2/dobj",
    "# newdoc id = b\nAspirin/2/nsubj eases/0/root/VERB/ease pain/2/dobj",
    "Aspirin/3/nsubj daily/3/advmod eases/0/root/VERB/ease pain/3/dobj",
    "Zinc/3/nsubj never/3/neg eases/0/root/VERB/ease pain/3/dobj",
    "Zinc/3/nsubj may/3/aux ease/0/root/VERB/ease pain/3/dobj",
)
SVO = "rule svo: s <nsubj v >dobj o maybe v >dep r -> extract (s, v, o, subject_referent=r)"


@pytest.fixture
def inputs(write):
    write("drugs.tsv", DRUGS)
    return write("a.rules", RULES), write("a.conllu", CORPUS)


def rows(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def test_an_edge_for_each_distinct_fact(inputs):
    edges = graph(*inputs).to_polars()
    assert edges.select("subject", "object", "status", "dose", "documents", "confidence", "rules").rows() == [
        ("Aspirin", "pain", "asserted", None, 2, 0.9, ["known", "named"]),
        ("Aspirin", "pain", "asserted", "daily", 1, 0.8, ["known"]),
        ("Zinc", "pain", "negated", None, 1, 0.8, ["known"]),
        ("Zinc", "pain", "hedged", None, 1, 0.8, ["known"]),
    ]
    assert [each["sentence_id"] for each in edges["evidence"][0]] == ["2", "1", "3"]
    assert len(graph(*inputs, min_confidence=0.85)) == 1


def test_sparql_finds_only_asserted_facts_as_plain_triples(cli, inputs, tmp_path):
    assert cli("graph", *inputs, "-o", tmp_path / "g.ttl", "--base", "https://kg.test/x").status == 0
    rdf = rdflib.Graph().parse(tmp_path / "g.ttl")

    def ask(query):
        return sorted(tuple(each.toPython() for each in row) for row in rdf.query(query))

    assert ask("SELECT ?s ?name { ?s rel:ease ?o ; a type:Drug ; rdfs:label ?name }") == [
        ("https://kg.test/x/entity/MESH%3AD1%20a", "Aspirin")
    ]
    assert ask(
        "SELECT ?s ?text { [] rdf:subject ?s ; field:negated [] ; rd:evidence/rd:sentence ?text }"
    ) == [("http://x.test/Zn", "Zinc never eases pain")]
    assert ask("SELECT ?n { [] rd:documents ?n ; rd:confidence ?c FILTER (?c > 0.85) }") == [(2,)]


@pytest.mark.parametrize(
    ("output", "nodes", "edges"),
    [("g.csv", "g.nodes.csv", "g.csv"), ("g", "g/nodes.csv", "g/relationships.csv")],
)
def test_neo4j_files(cli, inputs, tmp_path, output, nodes, edges):
    assert cli("graph", *inputs, "-o", tmp_path / output).status == 0
    nodes, edges = rows(tmp_path / nodes), rows(tmp_path / edges)
    assert [each[":LABEL"] for each in nodes] == ["Entity;Drug", "Entity", "Entity;Drug"]
    assert [each[":TYPE"] for each in edges] == ["ease", "ease", "NEGATED_ease", "HEDGED_ease"]
    assert {each[end] for each in edges for end in (":START_ID", ":END_ID")} == {n["key:ID"] for n in nodes}
    assert (edges[0]["documents:int"], edges[0]["rules:string[]"]) == ("2", "known;named")
    assert len(json.loads(edges[0]["evidence"])) == 3


def test_both_files_appear_or_neither(inputs, tmp_path, monkeypatch):
    result = graph(*inputs)
    (tmp_path / "out" / "relationships.csv").mkdir(parents=True)
    with pytest.raises(RuledslError):
        result.write(tmp_path / "out")
    assert not (tmp_path / "out" / "nodes.csv").exists()
    monkeypatch.setattr("ruledsl.api.graph.write_neo4j", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        result.write(tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_text_stays_text(write, tmp_path):
    words = ['a">.<b', "x\\", "=1;2,'", "..", "é%zz{}", "#"]
    corpus = write("a.conllu", conllu(*(f"{w}/2/nsubj {w}/0/root {w}/2/dobj" for w in words)))
    result = graph(ruledsl.loads(SVO), corpus)
    rdf = rdflib.Graph().parse(*result.write(tmp_path / "g.ttl"))
    found = rdf.query("SELECT ?name { ?s ?p ?s ; rdfs:label ?name }")
    assert sorted(str(row.name) for row in found) == sorted(words)
    nodes, edges = map(rows, result.write(tmp_path / "g.csv"))
    assert [each["name"] for each in nodes] == [each[":TYPE"] for each in edges] == words
    assert pl.read_parquet(*result.write(tmp_path / "g.parquet"))["subject"].to_list() == words


def test_a_pronoun_gives_way_to_its_referent_or_is_counted(write):
    corpus = conllu(
        "She/2/nsubj/PRON likes/0/root tea/2/dobj Ann/2/dep",
        "Ann/2/nsubj/PROPN likes/0/root tea/2/dobj",
        "Elle/2/nsubj/PRON likes/0/root tea/2/dobj",
        "They/2/nsubj/_ like/0/root tea/2/dobj",
        "Bob/2/nsubj/PROPN likes/0/root it/2/dobj/PRON",
        "He/2/nsubj/NOUN fills/0/root balloons/2/dobj",
    )
    with pytest.warns(RuledslWarning, match="leaves out 3 triples with an unresolved pronoun"):
        result = graph(ruledsl.loads(SVO), write("a.conllu", corpus))
    assert (result.edges["subject"], result.left_out) == (["Ann", "He"], {"pronoun": 3})


def test_no_facts_make_an_empty_graph(cli, write, tmp_path):
    given = write("a.rules", SVO), write("a.conllu", conllu("Hi/0/root"))
    assert len(rdflib.Graph().parse(data=cli("graph", *given).out)) == 0
    assert cli("graph", *given, "-o", tmp_path / "g.csv").status == 0
    assert rows(tmp_path / "g.csv") == []


def test_bad_outputs_are_refused(cli, inputs, tmp_path):
    for arguments, cause in [
        (["-o", tmp_path / "g.xlsx"], "can't be written as `xlsx`"),
        (["-o", tmp_path / "no" / "g.ttl"], "no such folder"),
        (["--format", "csv"], "needs a file"),
        (["--base", "my graph"], "is not an IRI"),
        (["-o", inputs[0], "--format", "ttl"], "also an input"),
    ]:
        outcome = cli("graph", *inputs, *arguments)
        assert (outcome.status, cause in outcome.err) == (2, True)


@pytest.mark.parametrize("seed", range(3))
def test_batches_that_split_documents_agree_with_a_plain_count(write, monkeypatch, seed):
    monkeypatch.setattr(facts, "_MERGED_ROWS", 3)
    pick = random.Random(seed).choice
    said = [(number // 9, pick("abAB"), pick("cd")) for number in range(45)]
    trees = [
        f"# newdoc id = {d}\n" * (i % 9 == 0) + f"{s}/2/nsubj v/0/root {o}/2/dobj"
        for i, (d, s, o) in enumerate(said)
    ]
    corpus, expected = ruledsl.read(write("a.conllu", conllu(*trees))), defaultdict(list)
    for document, subject, target in said:
        expected[subject.lower(), target].append(document)
    collector = facts.FactCollector((rules := ruledsl.loads(SVO)).schema)
    for part in pl.int_range(45, eager=True).to_numpy().reshape(-1, 5):
        collector.add(rules.ruleset.extract(corpus.take(part)))
    found = collector.edges(collector.nodes()).select("subject", "object", "documents", "evidence").rows()
    assert {(s.lower(), o): (n, len(evidence)) for s, o, n, evidence in found} == {
        fact: (len(set(each)), min(len(each), facts.MOST_EVIDENCE)) for fact, each in expected.items()
    }


@pytest.mark.model
@pytest.mark.parametrize(
    ("ids", "edges"),
    [(("e1", "e2"), 2), (("T1", "T2"), 2), (("0", "1"), 2), (("Q1", "Q2"), 1), (("71", "72"), 1)],
)
def test_ids_that_number_mentions_join_no_documents(write, ids, edges):
    spans = [
        {"start": 0, "end": 4, "type": "X", "id": ids[0]},
        {"start": 9, "end": 13, "type": "X", "id": ids[1]},
    ]
    records = (json.dumps({"text": text, "entities": spans}) for text in ("Owls eat mice.", "Cats eat fish."))
    rules = ruledsl.loads('rule r: a[is X] >@next{2} b[is X] -> extract (a, "eat", b)')
    assert len(ruledsl.graph(rules, write("a.jsonl", "\n".join(records)))) == edges


EATS = 'rule r: a[is X] >@next{2} b[is X] -> extract (a, "eat", b)'


def node_ids(corpus):
    return ruledsl.graph(ruledsl.loads(EATS), corpus).nodes["id"]


@pytest.mark.model
@pytest.mark.parametrize("stored", [None, "parquet", "conllu", "spacy"])
def test_the_readers_say_which_ids_number_mentions(cli, write, tmp_path, stored):
    write("in/a.txt", "Owls eat mice.")
    write("in/a.ann", "T1500\tX 0 4\tOwls\nT7\tX 9 13\tmice\nN1\tReference T7 T2\tmouse\n")
    write("in/b.pubtator", "b|t|Cats eat fish.\nb|a|\nb\t0\t4\tCats\tX\t1\nb\t9\t13\tfish\tX\t2\n")
    marks = [
        {"id": own, "infons": {"type": "X", **linked}, "locations": [{"offset": start, "length": 4}]}
        for own, start, linked in (("first", 0, {}), ("0", 9, {"identifier": "3"}))
    ]
    passage = {"offset": 0, "text": "Bats eat ants.", "annotations": marks}
    write("in/c.json", json.dumps({"documents": [{"id": "c", "passages": [passage]}]}))
    corpus = [tmp_path / "in" / name for name in ("a.ann", "b.pubtator", "c.json")]
    if stored:
        assert cli("parse", *corpus, "-o", corpus := tmp_path / f"all.{stored}").status == 0
    assert set(node_ids(corpus)) == {None, "T2", "1", "2", "3"}


@pytest.mark.model
def test_numbers_go_on_through_the_records_of_a_document():
    def record(document, first):
        spans = [{"start": 9 * i, "end": 9 * i + 4, "type": "X", "id": f"T{first + i}"} for i in (0, 1)]
        return {"doc_id": document, "id": str(first), "sentence": "Owls eat mice.", "entities": spans}

    records = pl.DataFrame([record("a", 1), record("a", 3), record("b", 50)])
    assert set(node_ids(records)) == {None, "T50", "T51"}


def test_the_numbers_of_coreference_chains_are_no_ids(write):
    rows = (
        "1 Owls _ _ _ _ 2 nsubj _ Entity=(e7-X)",
        "2 eat _ _ _ _ 0 root _ _",
        "3 mice _ _ _ _ 2 dobj _ Entity=(e8-X)",
    )
    text = "# global.Entity = eid-etype\n" + "\n".join(rows).replace(" ", "\t") + "\n\n"
    assert list(node_ids(write("a.conllu", text))) == [None, None]


@pytest.mark.model
def test_the_marked_entities_can_be_ignored(cli, write):
    write("x.tsv", "term\tid\nowls\tO\nmice\tM\n")
    rules = write("a.rules", f'entities X from "x.tsv"\n{EATS}')
    corpus = write("a.pubtator", "a|t|Owls eat mice.\na|a|\na\t0\t4\tOwls\tX\tGIVEN\n")
    assert "ent:GIVEN rel:eat ent:M ." in cli("graph", rules, corpus).out
    assert "ent:O rel:eat ent:M ." in cli("graph", rules, corpus, "--ignore-entities").out
    assert list(graph(rules, ruledsl.read(corpus), ignore_entities=True).edges["subject_id"]) == ["O"]


def test_a_fact_from_two_sentences_has_both_as_evidence(write):
    rules = "rule r confidence 0.5: s <nsubj _ and _ >dobj o where s within document of o"
    rules += ' -> extract (s, "r", o)'
    trees = "# newdoc\nZinc/2/nsubj eases/0/root pain/2/dobj", "Wait/0/root", "Expect/0/root rash/1/dobj"
    edges = graph(ruledsl.loads(rules), write("a.conllu", conllu(*trees))).to_polars()
    assert [[(each["sentence"], each["confidence"]) for each in found] for found in edges["evidence"]] == [
        [("Zinc eases pain", 0.5)],
        [("Zinc eases pain", 0.5), ("Expect rash", 0.5)],
    ]
