import numpy as np
import pytest

import ruledsl
from ruledsl.api import learning
from ruledsl.ontology.evidence.clues import lemmas_of
from ruledsl.ontology.evidence.lexicon import _similar
from tests.ontology.sentences import by, does, is_a
from tests.parses import conllu
from tests.random_rules import corpus_of

ROLES = """
:Person a owl:Class ; rdfs:subClassOf :Object .
:makes rdfs:label "make" ; rdfs:domain :Company ; rdfs:range :Hardware .
:boss a owl:FunctionalProperty ; rdfs:label "boss", "obey" ; rdfs:domain :Department ; rdfs:range :Person .
:toner rdfs:label "toner" ; rdfs:domain :Printer ; rdfs:range xsd:string .
:Ann a :Person . :Bob a :Person .
"""
CONSTRUCTIONS = [
    ("APPOSITION", "Printer", "the/2/det/DET printer/0/ROOT/NOUN Zork/2/appos/PROPN"),
    ("APPOSITION", "Printer", "Zork/0/ROOT/PROPN ,/1/punct a/4/det/DET printer/1/appos/NOUN"),
    ("APPOSITION", "Printer", "printer/2/compound/NOUN Zork/0/ROOT/PROPN"),
    (
        "EXEMPLIFICATION",
        "Printer",
        "printers/0/ROOT/NOUN/printer such/3/amod/ADJ as/1/prep/ADP it/3/pobj/PRON Zork/4/conj/PROPN",
    ),
    ("EXEMPLIFICATION", "Printer", "Zork/0/ROOT/PROPN other/3/amod/ADJ printers/1/conj/NOUN/printer"),
    ("COMPOUND", "Printer", "the/3/det/DET Zork/3/compound/PROPN printer/0/ROOT/NOUN"),
    ("COPULA", "Printer", is_a("Zork", "printer")),
    ("COPULA", "Printer", "Zork/4/nsubj/PROPN is/4/cop/AUX/be a/4/det/DET printer/0/root/NOUN"),
    ("CASE-FRAME", "Company", does("Zork", "make", "ASI-168")),
    (
        "CASE-FRAME",
        "Company",
        "it/2/nsubjpass/PRON made/0/ROOT/VERB/make by/2/agent/ADP Zork/3/pobj/PROPN",
    ),
    (
        "CASE-FRAME",
        "Company",
        "it/2/nsubj:pass/PRON made/0/root/VERB/make by/4/case/ADP Zork/2/obl:agent/PROPN",
    ),
    ("CASE-FRAME", "Company", "Zork/0/ROOT/PROPN which/3/nsubj/PRON makes/1/relcl/VERB/make it/3/dobj/PRON"),
    ("GENITIVE", "Printer", "Zork/3/poss/PROPN 's/1/case/PART toner/0/ROOT/NOUN"),
    ("GENITIVE", "Department", "boss/0/ROOT/NOUN of/1/prep/ADP Zork/2/pobj/PROPN"),
    ("GENITIVE", "Printer", "Zork/2/nsubj/PROPN has/0/ROOT/VERB/have toner/2/dobj/NOUN"),
    ("PP-ATTACHMENT", "Company", by("ASI-168", "Zork")),
]


@pytest.mark.parametrize(("label", "name", "sentence"), CONSTRUCTIONS)
def test_each_construction(learn, turtle, label, name, sentence):
    found = learn([sentence], "--known", turtle(ROLES))["Zork"]
    assert found["name"] == name
    assert label in {clue["label"] for clue in found["evidence"]}


@pytest.mark.parametrize(
    "sentence",
    [
        "Zork/2/nsubj/PROPN is/0/ROOT/AUX/be not/2/neg/PART a/5/det/DET printer/2/attr/NOUN",
        "Zork/2/nsubj/PROPN is/0/ROOT/AUX/be no/4/det/DET printer/2/attr/NOUN",
        "Zork/5/nsubj/PROPN is/5/cop/AUX/be not/5/advmod/PART a/5/det/DET printer/0/root/NOUN",
        "Is/0/ROOT/AUX/be Zork/1/nsubj/PROPN a/4/det/DET printer/1/attr/NOUN ?/1/punct/PUNCT",
        "Zork/2/nsubj/PROPN sleeps/0/ROOT/VERB/sleep",
        # ASI-168 is a computer, and a product is by a company.
        "Zork/0/ROOT/PROPN by/1/prep/ADP ASI-168/2/pobj/PROPN",
    ],
)
def test_no_evidence(learn, sentence):
    found = learn([sentence])["Zork"]
    assert (found["name"], found["status"], found["probability"]) == ("Thing", "no evidence", None)
    assert found["hypotheses"] == found["evidence"] == []


def labels(term, name):
    return next(each["labels"] for each in term["hypotheses"] if each["class"].endswith(name))


def test_a_second_filler_of_a_functional_property(learn, turtle):
    known = "--known", turtle(ROLES), "--setting", "credibility"
    same = learn([does("Zork", "obey", "Ann")] * 2, *known)["Zork"]
    other = learn([does("Zork", "obey", "Ann"), does("Zork", "obey", "Bob")], *known)["Zork"]
    assert [labels(each, "Department")["ADD-FILLER"] for each in (same, other)] == [0, 1]
    assert [fact["filler"] for fact in other["facts"]] == ["Ann"]


def test_a_link_both_ways(learn, turtle):
    known = "--known", turtle(ROLES), "--setting", "credibility"
    one = learn([by("Zork", "Aquarius")], *known)["Zork"]
    both = learn([by("Zork", "Aquarius"), does("Aquarius", "make", "Zork")], *known)["Zork"]
    assert [labels(each, "Hardware")["C-SUPPORTED"] for each in (one, both)] == [0, 2]


def test_the_next_cycle_knows_what_the_last_learned(learn):
    text = [is_a("Zork", "printer"), by("Zork", "Nordia"), by("Blip", "Nordia")]
    found = [learn(text, "--setting", "credibility", "--cycles", n)["Blip"]["name"] for n in (1, 2)]
    assert found == ["Hardware", "Printer"]


def test_coordinated_terms_share_a_class(learn):
    text = [is_a("Zork", "printer"), "Zork/0/ROOT/PROPN and/1/cc/CCONJ Blip/1/conj/PROPN"]
    assert learn(text)["Blip"]["name"] == "Printer"


def test_a_term_hides_the_instance_of_its_name(learn, write):
    found = learn(["ASI-168/0/ROOT/PROPN"], "--terms", write("terms.txt", "ASI-168\n"))
    assert found["ASI-168"]["status"] == "no evidence"


def test_the_head_of_a_name_can_be_switched_off(learn, write):
    text, terms = ["Zork/2/compound/PROPN Printer/0/ROOT/PROPN 9/2/nummod/NUM"], write("t", "Zork Printer 9")
    found = [
        learn(text, "--terms", terms, "--setting", "threshold", *more)["Zork Printer 9"]["name"]
        for more in ([], ["--without", "name_head"])
    ]
    assert found == ["Printer", "Thing"]


def test_the_longest_name_wins_and_only_whole_words_count(learn, write):
    text = [
        "Zoë/2/compound/PROPN Max/3/nsubj/PROPN is/0/ROOT/AUX/be printer/3/attr/NOUN",
        is_a("Zoë", "company"),
        is_a("Zoëlla", "department"),
        is_a("zoë", "department"),
    ]
    found = learn(text, "--terms", write("terms.txt", "Zoë\nZoë Max\n"))
    assert {term: (each["name"], each["sentences"]) for term, each in found.items()} == {
        "Zoë": ("Company", 1),
        "Zoë Max": ("Printer", 1),
    }


def test_rules_of_ones_own(learn, write):
    rules = write(
        "own.rules", 'rule r quality SLOGAN: x <nsubj _[lemma=rule] >dobj n -> extract (x, "is a", n)'
    )
    text = ["Zork/2/nsubj/PROPN rules/0/ROOT/VERB/rule printers/2/dobj/NOUN/printer"]
    found = learn(text, "--rules", rules, "--setting", "threshold")["Zork"]
    assert (found["name"], found["evidence"][0]["label"]) == ("Printer", "SLOGAN")


def test_vectors_reach_a_similar_label(megaline, write, monkeypatch):
    corpus = write("text.conllu", conllu(is_a("Zork", "firm")))
    assert ruledsl.learn(corpus, megaline / "ontology.ttl").terms["clues"][0] == 0
    table = {"firm": [1, 0.2], "company": [1, 0], "printer": [0, 1]}

    def vectors(words):
        return np.array([table.get(word, [0, 0]) for word in words], float).reshape(-1, 2)

    monkeypatch.setattr(learning, "_vectors", lambda _model: vectors)
    (clue, *_) = ruledsl.learn(corpus, megaline / "ontology.ttl").evidence.iter_rows(named=True)
    assert clue["weak"]
    assert "http://example.org/it#Company" in clue["readings"]


def test_two_classes_meet_in_their_common_subclass(learn, turtle):
    known = "--known", turtle(":Copier rdfs:subClassOf :Printer, :Computer .")
    found = learn([is_a("Zork", "printer"), is_a("Zork", "computer"), is_a("Blip", "printer")], *known)
    assert [found[term]["name"] for term in ("Zork", "Blip")] == ["Copier", "Printer"]


def test_a_statement_is_believed_in_a_large_taxonomy(learn, turtle):
    known = "--known", turtle("".join(f":C{i} rdfs:subClassOf :C{i // 10} ." for i in range(1, 5000)))
    assert learn([is_a("Zork", "c4321")], *known)["Zork"]["name"] == "C4321"


def test_a_part_of_a_value_fills_no_role(learn, turtle):
    has = "Zork/2/nsubj/PROPN has/0/ROOT/VERB/have toner/2/dobj/NOUN of/3/prep/ADP 12/4/pobj/NUM"
    found = learn([has, has.replace("12", "15") + " to/5/prep/ADP 20/6/pobj/NUM"], "--known", turtle(ROLES))
    assert [(fact["filler"], fact["filler_iri"]) for fact in found["Zork"]["facts"]] == [("12", None)]


def test_a_tie_between_lemmas_does_not_depend_on_their_order():
    trees = [
        [{"form": "axes", "lemma": each, "pos": "X", "feats": "_", "head": -1, "dep": "ROOT"}]
        for each in ("axis", "axe")
    ]
    assert lemmas_of(corpus_of(trees)) == lemmas_of(corpus_of(trees[::-1])) == {"axes": "axe"}
    assert lemmas_of(corpus_of([*trees, trees[0]])) == {"axes": "axis"}


def test_a_names_vector_chooses_between_two_nouns(megaline, write, monkeypatch):
    rules = ruledsl.loads(
        "rule r quality COPULA: x <nsubj _\n"
        '-> extract (x, "is a", "printer/computer", unless_like="firm", instead="company")'
    )
    table = {"printer": [1, 0], "firm": [0, 1], "Zork": [1, 0.5], "Blip": [0.5, 1]}

    def vectors(words):
        return np.array([table.get(word, [0, 0]) for word in words], float).reshape(-1, 2)

    monkeypatch.setattr(learning, "_vectors", lambda _model: vectors)
    corpus = write("text.conllu", conllu(*(is_a(name, "thing") for name in ("Zork", "Blip", "Nix"))))
    found = ruledsl.learn(corpus, megaline / "ontology.ttl", rules=rules).evidence
    assert dict(found.select("term", "words").rows()) == {
        "Zork": "printer/computer",
        "Blip": "company",
        "Nix": "printer/computer",
    }


def test_labels_with_one_vector_are_equally_near_wherever_they_stand():
    rng = np.random.default_rng(0)
    keys = rng.normal(size=(501, 300)).astype(np.float32)
    keys[::10] = keys[0]
    near = _similar(keys[0] + rng.normal(scale=0.5, size=(37, 300)).astype(np.float32), keys).toarray()
    assert (near[:, ::10] == near[:, :1]).all() and near[:, 0].all()
