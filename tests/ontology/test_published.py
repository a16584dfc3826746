"""Ontologies in the shapes in which people publish them."""

import json

import pytest
from rdflib import Graph

import ruledsl
from ruledsl.corpus.knowledge import axioms, rdf, table_cache
from ruledsl.corpus.knowledge.axioms import LITERAL
from tests.ontology.sentences import does, is_a
from tests.parses import conllu

pytestmark = pytest.mark.usefixtures("no_network")

IT = "http://example.org/it#"
OBO = """format-version: 1.2
ontology: ache
remark: a header ! with a comment

[Term]
id: ACHE:0001
name: symptom

[Term]
id: ACHE:0002
name: joint pain ! a comment
def: "It hurts." [url:http://example.org/a b]
synonym: "arthralgia" EXACT []
synonym: "symptom" RELATED []
synonym: "ouch ! ouch" RELATED [PMID:1]
synonym: "trouble" BROAD []
exact_synonym: "arthrodynia" []
is_a: ACHE:0001 {source="x"} ! symptom
relationship: felt_in ACHE:0004
[Term]
id: ACHE:0003
name: arthralgia
is_obsolete: true
replaced_by: ACHE:0002

[Term]
id: ACHE:0004
name: joint

[Typedef]
id: ACHE:0005
name: affects
domain: ACHE:0002
range: ACHE:0004

[Instance]
id: ACHE:0006
name: Knee
instance_of: ACHE:0004
"""
SCHEMA = """@prefix schema: <https://schema.org/> .
schema:Thing a rdfs:Class ; rdfs:label "Thing" .
schema:Text a rdfs:Class, schema:DataType . schema:URL a rdfs:Class ; rdfs:subClassOf schema:Text .
schema:LocalBusiness a rdfs:Class ; rdfs:label "LocalBusiness" ; rdfs:subClassOf schema:Thing .
schema:Person a rdfs:Class ; rdfs:label "Person" ; rdfs:subClassOf schema:Thing .
schema:Shop a rdfs:Class ; schema:supersededBy schema:LocalBusiness .
schema:employs schema:domainIncludes schema:LocalBusiness ; schema:rangeIncludes schema:Person, schema:URL .
"""


@pytest.fixture
def classify(write):
    """The name of the class that a sentence about Zork gives it."""

    def run(sentence, ontology, **keywords):
        result = ruledsl.learn(write("text.conllu", conllu(sentence)), ontology, terms=["Zork"], **keywords)
        return result.class_names[result.terms["class"][0]]

    return run


def is_a_long(first, second):
    return f"Zork/2/nsubj/PROPN is/0/ROOT/AUX/be {first}/4/compound/NOUN {second}/2/attr/NOUN"


def parents(path):
    tree = ruledsl.load_ontology(path).hierarchy
    found = zip(tree.names, tree.parents, strict=True)
    return {name: " ".join(tree.names[each] for each in above) for name, above in found if above}


@pytest.mark.parametrize("label", ['"CoberturaDeQueijo"@pt', '"CheeseTopping"@en', '"Cheese Topping"@en-GB'])
def test_a_class_is_found_whatever_its_label(classify, turtle, label):
    path = turtle(f":Pizza a owl:Class . :CheeseTopping a owl:Class ; rdfs:label {label} .")
    assert classify(is_a_long("cheese", "topping"), path) == "CheeseTopping"


def test_labels_are_those_of_the_texts_language(classify, turtle, write):
    path = turtle(':Bread a owl:Class ; rdfs:label "bread"@en, "pain"@fr . :Cake a owl:Class .')
    assert [classify(is_a("Zork", noun), path) for noun in ("bread", "pain")] == ["Bread", "Thing"]
    french = write(
        "fr.rules", 'language fr\nrule r quality COPULA: x <nsubj >attr n -> extract (x, "is a", n)'
    )
    found = [classify(is_a("Zork", noun), path, rules=french) for noun in ("bread", "pain")]
    assert found == ["Thing", "Bread"]


def test_a_name_in_another_language_is_still_a_name(turtle):
    found = ruledsl.load_ontology(turtle(':Q1 a :City ; rdfs:label "Lyon"@fr .'))
    assert found.instance_labels["name"].to_list() == ["Lyon"]


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_obo(classify, write, save):
    path = write("ache.obo", save(OBO))
    found = [
        classify(is_a("Zork", noun), path) for noun in ("arthralgia", "arthrodynia", "symptom", "trouble")
    ]
    assert found == ["joint pain", "joint pain", "symptom", "Thing"]
    assert classify(does("Zork", "affect", "Knee"), path, gold={"Zork": "ACHE:0002"}) == "joint pain"
    assert "ouch ! ouch" in ruledsl.load_ontology(path).class_labels["label"]


def test_a_label_that_is_split_into_words_counts_once(write):
    label = '<http://www.w3.org/2000/01/rdf-schema#label> "TinOpener"@en, "AbreLatas"@pt'
    path = write("tools.ttl", f"<urn:x:a> a <http://www.w3.org/2002/07/owl#Class> ; {label} .")
    summary = ruledsl.load_ontology(path).summary()
    assert (summary["read"]["labels"], summary["passed_over"]) == (1, {"labels in other languages": 1})


def test_what_was_read_and_passed_over_is_said(cli, write):
    text = write("text.conllu", conllu(does("Zork", "affect", "Knee")))
    result = cli("learn", text, "--ontology", write("ache.txt", OBO))
    assert result.err.splitlines() == [
        "ontology: read 3 classes, 9 labels, 1 property, 1 domain, 1 range, 1 instance",
        "ontology: passed over 1 obsolete class, 1 restriction, 1 broad synonym",
    ]
    assert ("joint pain" in result.out, "affects Knee" in result.out, "ACHE" in result.out) == (1, 1, 0)


def test_the_symptom_ontology(classify, data):
    ontology = ruledsl.load_ontology(data / "ontologies/symp.owl")
    assert [classify(is_a("Zork", noun), ontology) for noun in ("anaemia", "arthralgia")] == [
        "anemia",
        "joint pain",
    ]
    assert not [name for name in ontology.class_names.values() if name.startswith(("obsolete", "SYMP_"))]


def test_an_obsolete_class_leaves_its_subclasses_and_instances(turtle):
    path = turtle("""
        :Old rdfs:subClassOf :Top ; owl:deprecated true ; <http://purl.obolibrary.org/obo/IAO_0100001> :New .
        :New rdfs:subClassOf :Old ; owl:deprecated false . :thing a :Old .
    """)
    assert parents(path) == {"New": "Top", "Top": "Thing"}
    assert ruledsl.load_ontology(path).types.rows() == [(IT + "thing", 1)]


def test_skos(classify, turtle):
    path = turtle("""@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
        :scheme a skos:ConceptScheme ; skos:hasTopConcept :c1 .
        :c1 a skos:Concept ; skos:prefLabel "plant"@en ; skos:narrower :c2 .
        :c2 a skos:Concept ; xl:prefLabel [ xl:literalForm "cereal"@en ] .
        :c3 skos:broader :c2 ; skos:prefLabel "maize"@en ; skos:hiddenLabel "corn"@en .
    """)
    assert parents(path) == {"c1": "Thing", "c2": "c1", "c3": "c2"}
    assert [classify(is_a("Zork", noun), path) for noun in ("corn", "cereal")] == ["maize", "cereal"]


@pytest.mark.parametrize("syntax", ["turtle", "json-ld", "nt", "xml"])
def test_schema_org(classify, turtle, write, syntax):
    path = write("schema", Graph().parse(data=turtle(SCHEMA).read_text()).serialize(format=syntax))
    found = ruledsl.load_ontology(path)
    assert found.hierarchy.names[1:3] == ["LocalBusiness", "Person"]
    assert found.properties.select("domain", "range").rows() == [(1, LITERAL), (1, 2)]
    assert classify(is_a_long("local", "business"), found) == "LocalBusiness"
    assert classify(does("Zork", "employ", "Ann"), found) == "LocalBusiness"


@pytest.mark.parametrize(
    "axiom",
    [
        ":Device owl:equivalentClass [ owl:unionOf (:Printer :Scanner) ] .",
        "[ owl:unionOf (:Printer [ owl:unionOf (:Scanner) ]) ] owl:equivalentClass :Device .",
        ":Device owl:unionOf (:Printer :Scanner) .",
        ":Device owl:disjointUnionOf (:Printer :Scanner) .",
    ],
)
def test_a_union_lies_above_its_parts(turtle, axiom):
    assert parents(turtle(axiom)) == {"Device": "Thing", "Printer": "Device", "Scanner": "Device"}


def test_a_class_is_not_lost_to_a_parent_that_lies_deeper(classify, turtle):
    path = turtle("""
        :Cinema rdfs:subClassOf :Venue, :Arts . :Arts rdfs:subClassOf :Shop . :Shop rdfs:subClassOf :Firm .
    """)
    assert classify(is_a("Zork", "cinema"), path) == "Cinema"


def test_a_property_named_has_something(classify, turtle):
    path = turtle(":hasTopping rdfs:domain :Pizza ; rdfs:range :Food .")
    assert classify("Zork/2/nsubj/PROPN has/0/ROOT/VERB/have topping/2/dobj/NOUN", path) == "Pizza"


def test_imports_come_from_local_files(turtle, write):
    turtle(":B rdfs:subClassOf :A . :b owl:imports <http://example.org/main>, <sibling.ttl> .", "core.ttl")
    turtle(":C rdfs:subClassOf :B .", "sibling.ttl")
    turtle(":D rdfs:subClassOf :C .", "copy.ttl")
    write("catalog-v001.xml", '<catalog><uri name="http://example.org/listed" uri="copy.ttl"/></catalog>')
    path = turtle(":o owl:imports <http://example.org/v1/core#>, <http://example.org/listed> .", "main.ttl")
    assert parents(path) == {"A": "Thing", "B": "A", "C": "B", "D": "C"}


@pytest.mark.parametrize(("name", "why"), [("absent", "nothing is downloaded"), ("bad", "not valid Turtle")])
def test_a_missing_import_is_named(turtle, write, name, why):
    write("bad.ttl", "no Turtle")
    path = turtle(f":o owl:imports <http://example.org/{name}> . :A a owl:Class .")
    with pytest.warns(UserWarning, match=f"the import <http://example.org/{name}> is missing: .*{why}"):
        assert parents(path) == {"A": "Thing"}
    given = turtle(f"<http://example.org/{name}> a owl:Ontology .", "given.ttl")
    assert ruledsl.load_ontology([path, given]).summary()["missing_imports"] == []


def test_the_cache_goes_by_content(turtle, monkeypatch):
    monkeypatch.setattr(table_cache, "SMALL", 0)
    main, part = (
        ":o owl:imports <http://example.org/part> . :a a :A ; :p :b . :p rdfs:domain :A .",
        ":A rdfs:subClassOf :B .",
    )
    turtle(part, "part.ttl")
    first = ruledsl.load_ontology(turtle(main))
    with monkeypatch.context() as patch:
        patch.setattr(rdf, "read_rdf", None)
        patch.setattr(axioms.Axioms, "tables", None)
        second = ruledsl.load_ontology(turtle(main, "renamed.ttl"))
    assert all(rows.equals(second.tables[name]) for name, rows in first.tables.items())
    turtle(part.replace(":B", ":C"), "part.ttl")
    assert parents(turtle(main)) == {"A": "C", "C": "Thing"}
    for name in "one.ttl", "two.ttl":
        path = turtle("<#A> a owl:Class .", name)
        assert ruledsl.load_ontology(path).hierarchy.iris[1] == f"{path.as_uri()}#A"


def test_terms_that_the_text_lacks(cli, megaline, write):
    terms = write("terms.txt", "\n".join(["Absent", "Megaline", "Gone"]))
    command = "learn", megaline / "text.conllu", "--ontology", megaline / "ontology.ttl", "--terms", terms
    found = json.loads(cli(*command, "--format", "json").out)["terms"]
    assert [each["class_name"] for each in found] == ["Thing", "Computer", "Thing"]
