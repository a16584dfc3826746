"""Ontologies and knowledge bases in `entities` lines."""

import shutil
import subprocess
import sys

import pytest
import rdflib

import ruledsl
from tests.ontology.sentences import does, is_a
from tests.parses import conllu

IT = "http://example.org/it#"
TEXT = does("Zork", "replace", "ASI-168"), does("Aquarius", "sell", "Zork"), is_a("Blip", "printer")
SVO = "rule r: s[is {}] <nsubj v >dobj o[is {}] -> extract (s, v.lemma, o)"
OBO = """format-version: 1.2

[Term]
id: S:1
name: symptom

[Term]
id: S:2
name: airway symptom
is_a: S:1

[Term]
id: S:3
name: cough
synonym: "tussis" EXACT []
synonym: "noise" BROAD []
is_a: S:2

[Term]
id: S:4
name: rash
is_a: S:1
"""


@pytest.fixture
def base(megaline, write, tmp_path):
    """A knowledge base in which Zork is a printer, in another folder than its ontology."""
    ontology = write("our ontology/it.ttl", (megaline / "ontology.ttl").read_bytes())
    ruledsl.learn(write("old.conllu", conllu(is_a("Zork", "printer"))), ontology).save(tmp_path / "kb.ttl")
    return tmp_path / "kb.ttl"


@pytest.fixture
def search(write):
    def run(lines, premise, *sentences):
        corpus, rules = write("a.conllu", conllu(*sentences or TEXT)), ruledsl.load(write("a.rules", lines))
        return ruledsl.count_by(premise, corpus, "x x.id x.type", rules=rules).rows()

    return lambda *arguments: sorted(row[:3] for row in run(*arguments))


def test_a_class_has_its_instances_and_learned_terms(base, search, no_network):
    line = 'entities Hardware from "kb.ttl"'
    known, learned = ("ASI-168", IT + "ASI-168", "Computer"), ("Zork", "urn:ruledsl:term:Zork", "Printer")
    assert search(line, "x[is Hardware]") == [known, learned]
    assert search(line, "x[is Printer]") == search(line, "x[is Hardware, type=Printer]") == [learned]
    assert search(line, "x[is Hardware, not is Printer]") == [known]
    assert search(line, "x[is Printer | Computer]") == [known, learned]


def test_a_class_without_instances_has_its_subclasses(write, search):
    write("s.obo", OBO)
    text = "symptom/0/ROOT Tussis/1/dep noise/1/dep rash/1/dep"
    cough = "Tussis", "http://purl.obolibrary.org/obo/S_3", "cough"
    assert [row[0] for row in search('entities Symptom from "s.obo"', "x[is Symptom]", text)] == [
        "Tussis",
        "rash",
    ]
    for name in "AirwaySymptom", "Airway_symptom", "S_2", "Cough":
        assert search('entities S_1 from "s.obo"', f"x[is {name}]", text) == [cough]


def test_homonyms_abbreviations_and_the_most_specific_class(turtle, search):
    turtle(
        """:Printer rdfs:subClassOf :Device . :Phone rdfs:subClassOf :Device .
        :a a :Device, :Printer, owl:NamedIndividual ; rdfs:label "Big Jet" .
        :b a :Phone ; rdfs:label "big jet" ."""
    )
    text = "Big/2/compound Jet/0/ROOT (/4/punct BJ/2/appos )/4/punct"
    assert search('entities Device from "extra.ttl"', "x[is Device]", text) == [
        (name, IT + id_, kind)
        for name in ("BJ", "Big Jet")
        for id_, kind in (("a", "Printer"), ("b", "Phone"))
    ]


def test_tables_and_marked_entities_join_a_class(base, write):
    write("more.tsv", "term\tid\nBlip\tB1\n")
    rules = ruledsl.load(
        write("a.rules", 'entities Hardware from "kb.ttl"\nentities Hardware from "more.tsv"')
    )
    marked = "1\tQuux\tquux\tNOUN\t_\t_\t0\troot\t_\tNER=B-Computer\n\n"
    corpus = write("a.conllu", conllu(is_a("Blip", "printer")) + marked)
    found = ruledsl.count_by("x[is Hardware]", corpus, "x x.type", rules=rules)
    assert sorted(found.rows()) == [("Blip", "Hardware", 1), ("Quux", "Computer", 1)]


def test_labels_are_in_the_rules_language(turtle, search):
    turtle(':Bread rdfs:subClassOf :Food ; rdfs:label "bread"@en, "pain"@fr .')
    for scope, word in ("", "bread"), ("language fr\n", "pain"):
        found = search(scope + 'entities Food from "extra.ttl"', "x[is Food]", "pain/0/ROOT bread/1/dep")
        assert found == [(word, IT + "Bread", "Bread")]


def test_unknown_classes_are_located(base, search):
    with pytest.raises(
        ruledsl.RuledslError, match=r"(?s)a.rules:2:10: .*no class `Hardwear`.*mean `Hardware`"
    ):
        search('\nentities Hardwear from "kb.ttl"', "x[is Hardwear]")
    with pytest.raises(ruledsl.RuledslError, match=r"(?s)`Printr`.*did you mean `Printer`"):
        search('entities Hardware from "kb.ttl"', "x[is Printr]")
    with pytest.warns(ruledsl.RuledslWarning, match="a.rules:1: the class `Department` has no instance"):
        assert search('entities Department from "kb.ttl"', "x[is Department]") == []


def test_a_knowledge_base_that_lost_its_ontology(base, search, write, megaline):
    shutil.rmtree(base.parent / "our ontology")
    with pytest.warns(ruledsl.RuledslWarning, match="it.ttl> is missing"):
        assert len(search('entities Printer from "kb.ttl"', "x[is Printer]")) == 1
    write("it.ttl", (megaline / "ontology.ttl").read_bytes())
    assert len(search('entities Hardware from "kb.ttl"', "x[is Hardware]")) == 2


def test_the_graph_has_the_iris(base, write, cli, tmp_path):
    rules = write("a.rules", 'entities Object from "kb.ttl"\n' + SVO.format("Company", "Hardware"))
    command = "graph", rules, write("a.conllu", conllu(*TEXT)), "-o"
    assert cli(*command, tmp_path / "graph.ttl").status == 0
    graph = rdflib.Graph().parse(tmp_path / "graph.ttl")
    query = f"SELECT ?s ?o {{ ?s a <{IT}Company> ; rel:sell ?o . ?o a <{IT}Printer> }}"
    assert [tuple(map(str, row)) for row in graph.query(query)] == [
        (IT + "Aquarius", "urn:ruledsl:term:Zork")
    ]
    assert "also an input" in cli(*command, base).err


def test_check_reads_no_ontology(write):
    write("kb.ttl", "not Turtle")
    rules = write("a.rules", 'entities Device from "kb.ttl"\n' + SVO.format("Device", "Printer"))
    code = "import sys, ruledsl; print([*ruledsl.check(sys.argv[1])], {'polars', 'rdflib'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code, rules], text=True) == "[] set()\n"


def test_a_saved_pipeline_keeps_its_dictionaries(base, write, tmp_path):
    import spacy
    from spacy.tokens import Doc

    table = write("firms.tsv", "term\nNordia\n")
    lines = 'entities Hardware from "kb.ttl"\nentities Firm from "firms.tsv"\n'
    nlp = spacy.blank("en")
    nlp.add_pipe("ruledsl", config={"rules": str(write("a.rules", lines + SVO.format("Firm", "Hardware")))})
    nlp.to_disk(tmp_path / "once")
    base.unlink()
    table.unlink()
    shutil.rmtree(tmp_path / "our ontology")
    for target in "once", "twice":
        spacy.load(tmp_path / "once").to_disk(tmp_path / target)
    shutil.rmtree(tmp_path / "once")
    nlp = spacy.load((tmp_path / "twice").rename(tmp_path / "moved"))
    words = ["Nordia", "sells", "Zork"]
    [triple] = nlp(
        Doc(nlp.vocab, words, heads=[1] * 3, deps=["nsubj", "ROOT", "dobj"], lemmas=words)
    )._.triples
    assert triple.fields["object_type"] == "Printer"
