import openpyxl
import pytest
from rdflib import Graph

import ruledsl
from ruledsl import RuledslError, limits
from ruledsl.corpus.knowledge.axioms import LITERAL
from ruledsl.ontology.terms import read_classes, read_terms
from tests.ontology.sentences import is_a

pytestmark = pytest.mark.usefixtures("no_network")

XML = """<?xml version="1.0"?>
{}
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:owl="http://www.w3.org/2002/07/owl#">
  <owl:Class rdf:about="&e;Printer"/>
</rdf:RDF>"""


def test_rdf_xml_gives_what_turtle_does(megaline, write):
    original = megaline / "ontology.ttl"
    xml = write("it.owl", Graph().parse(data=original.read_text()).serialize(format="pretty-xml"))
    first, second = (ruledsl.learn(megaline / "text.conllu", each).to_json() for each in (original, xml))
    assert first["terms"] == second["terms"]


def test_an_address_is_a_path():
    with pytest.raises(RuledslError, match="no such file"):
        ruledsl.load_ontology("http://example.org/it.ttl")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (XML.format('<!DOCTYPE r [<!ENTITY e SYSTEM "other.txt">]>'), "is external"),
        (XML.format('<!DOCTYPE r SYSTEM "other.dtd">'), "external DTD"),
        (XML.format('<!DOCTYPE r [<!ENTITY a "x"><!ENTITY e "&a;&a;">]>'), "not expanded"),
        (XML.format(f'<!DOCTYPE r [<!ENTITY e "{"x" * 5000}">]>'), "not expanded"),
        (XML.format(f'<!DOCTYPE r [<!ENTITY e "{"x" * 200}">]>').replace("&e;", "&e;" * 999), "ten times"),
        (XML.format(""), ":4: this is not valid XML: undefined entity"),
        ('<Ontology xmlns="http://www.w3.org/2002/07/owl#"/>', "OWL/XML"),
        ('{"@context": "http://example.org/context"}', "external @context"),
        ('{"@context": [{"a": {"@context": [["other.jsonld"]]}}]}', "external @context"),
        ('{"@context": {"@import": "other.jsonld"}}', "external @context"),
        ('{"@context": ', "not valid JSON-LD"),
        ("format-version: 1.2\n\n[Term]\nid: A:1\nname\n", ":5: this is not valid OBO"),
        ("[Term]\nname: pain\n", ":2: this is not valid OBO: a stanza must start with its `id`"),
        ('<a> <b> "\\uD800" .', "surrogate"),
        ("<a> <b> <c> .\n<a> x:b <c> .", ':2: this is not valid Turtle: Prefix "x:" not bound'),
        ("<a> <b> <c", "not valid Turtle"),
        ('<a> <b> "c', "not valid Turtle"),
        (b"<a> <b> '\xe9' .", "not UTF-8"),
        ("", "has no classes"),
    ],
)
def test_refused_ontologies(write, content, message):
    with pytest.raises(RuledslError, match=message):
        ruledsl.load_ontology(write("broken.owl", content))


def test_an_editors_abbreviations_are_read(write):
    path = write("it.owl", XML.format('<!DOCTYPE r [<!ENTITY e "http://example.org/it#">]>'))
    assert ruledsl.load_ontology(path).hierarchy.iris[1:] == ["http://example.org/it#Printer"]


def test_a_cycle_is_one_class(turtle):
    with pytest.warns(UserWarning, match="has a cycle, whose classes count as one: A = B"):
        found = ruledsl.load_ontology(turtle(":A rdfs:subClassOf :B, :C . :B rdfs:subClassOf :A ."))
    assert (found.hierarchy.names, found.hierarchy.parents) == (["Thing", "A", "C"], [[], [2], [0]])


def test_limits(turtle, monkeypatch):
    path = turtle("".join(f":C{i + 1} rdfs:subClassOf :C{i} ." for i in range(20)))
    for limit in "ANCESTORS", "ONTOLOGY_BYTES":
        monkeypatch.setattr(limits, limit, 100)
        with pytest.raises(RuledslError, match="100 " + ("ancestors" if limit == "ANCESTORS" else "bytes")):
            ruledsl.load_ontology(path)


def test_owl(turtle):
    knowledge = ruledsl.load_ontology(
        turtle("""
        :A a owl:Class ; rdfs:subClassOf :A . :B a owl:Class ; owl:equivalentClass :Bee .
        :LaserPrinter rdfs:subClassOf owl:Thing, :A, [ a owl:Restriction ] .
        :D owl:equivalentClass [ owl:intersectionOf (:A :Bee) ] .
        :p rdfs:domain [ owl:unionOf (:A :B) ] ; rdfs:range :D .
        :q a owl:ObjectProperty ; owl:inverseOf :p .
        :r a owl:DatatypeProperty ; rdfs:subPropertyOf :q .
        """)
    )
    tree = knowledge.hierarchy
    assert (tree.names, tree.parents) == (
        ["Thing", "A", "B", "D", "LaserPrinter"],
        [[], [0], [0], [1, 2], [1]],
    )
    assert {("bee", 2), ("laser printer", 4)} <= set(knowledge.class_labels.rows())
    ends = {(iri[-1], domain, range_) for iri, domain, range_, _ in knowledge.properties.rows()}
    assert ends == {("p", 1, 3), ("p", 2, 3), ("q", 3, 1), ("q", 3, 2), ("r", 3, LITERAL)}


@pytest.mark.parametrize(
    "content",
    [
        "Zork\nAlbany, Georgia\n",
        "\ufeffZork \r\n\r\nAlbany,  Georgia",
        "Term\nZork\nAlbany, Georgia\n",
        "terms\nZork\nAlbany, Georgia\n",
        "# my terms\nZork\nAlbany, Georgia\n",
        'Zork\n"Albany, Georgia"\n',
        '{"term": "Zork"}\n{"term": "Albany, Georgia"}\n',
    ],
)
def test_term_lists(write, content):
    assert read_terms(write("terms.txt", content)) == ["Zork", "Albany, Georgia"]


@pytest.mark.parametrize(
    "content",
    [
        "Zork\turn:a\nAlbany, Georgia\turn:b\n",
        'Zork,urn:a\n"Albany, Georgia",urn:b\n',
        "Zork;urn:a\nAlbany, Georgia;urn:b\n;\n",
        "My terms\n\nClass;Term\nurn:a;Zork\nurn:b;Albany, Georgia\n",
        'term,class,note\nZork,urn:a,"a\tb"\n"Albany,\nGeorgia",urn:b,\n',
        "name\ttype\nZork\turn:a\nAlbany, Georgia\turn:b\n",
    ],
)
def test_gold_tables(write, content):
    path = write("gold.csv", content)
    assert [row[:2] for row in read_classes(path)] == [("Zork", "urn:a"), ("Albany, Georgia", "urn:b")]
    assert read_terms(path) == ["Zork", "Albany, Georgia"]


@pytest.mark.parametrize(
    "terms", [["Zork", "Term", "Blip"], ["Zork", "Term, Long", "Blip"], ["Zork", "{x}"], ["Zork", "term"]]
)
def test_an_entry_is_not_taken_for_a_header(write, terms):
    assert read_terms(write("terms.txt", "\n".join(terms))) == terms
    assert read_terms(write("headed.txt", "\n".join(["# mine", "Term", *terms]))) == terms
    rows = read_classes(write("gold.tsv", "".join(f"{term}\tWord\n" for term in terms)))
    assert [row[0] for row in rows] == terms
    book = openpyxl.Workbook()
    for term in terms:
        book.active.append([None, term])
    book.save(path := write("terms.xlsx", ""))
    assert read_terms(path) == terms


def test_what_may_be_a_title_and_a_header_is_kept_with_a_warning(write):
    with pytest.warns(UserWarning, match="terms.txt:3: `Term` is read as a term"):
        assert read_terms(write("terms.txt", "Zork\n\nTerm\nBlip\n")) == ["Zork", "Term", "Blip"]


def test_the_best_of_several_gold_classes_counts(learn, write):
    found = learn([is_a("Zork", "printer")], "--gold", write("gold", "Zork\tcompany\nZork\tit:Hardware\n"))[
        "Zork"
    ]
    assert (found["strict"], found["lenient"], found["jaccard"], found["exact"]) == (0.6, 1, 0.75, 0)


@pytest.mark.parametrize(
    ("option", "content", "message"),
    [
        ("--gold", "Megaline\tComputer\nZork\tComputr", "list:2: the ontology has no class `Computr`"),
        ("--gold", "Megaline\tunit", "names several classes"),
        ("--gold", "Megaline", "has no class"),
        ("--terms", "\n", "lists no terms"),
        ("--rules", "rule r: path nsubj -> extract", "no rule has a quality label"),
    ],
)
def test_mistakes(cli, megaline, write, option, content, message):
    result = cli(
        "learn",
        megaline / "text.conllu",
        "--ontology",
        megaline / "ontology.ttl",
        option,
        write("list", content),
    )
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_nothing_to_learn_from(cli, megaline, write):
    command = "learn", write("empty.conllu", ""), "--ontology", megaline / "ontology.ttl"
    assert "no unknown names" in cli(*command, "-o", write("kb.ttl", "")).out
    result = cli(*command, "--gold", megaline / "gold.tsv")
    assert "(no evidence)" in result.out
    assert "not found in the text, where case counts: Megaline" in result.err
    assert (
        "step 0: no evidence" in cli(*command, "--gold", megaline / "gold.tsv", "--explain", "Megaline").out
    )
