"""Probabilities, deciding clues and rivals, and the evidence from beyond a term's clause."""

import numpy as np
import polars as pl
import pytest

import ruledsl
from ruledsl.ontology.evidence import contexts
from tests.ontology.sentences import by, does, is_a
from tests.parses import conllu

ZORK_IS = "Zork/2/nsubj/PROPN is/0/ROOT/AUX/be"
THE_PRINTER = "The/2/det/DET printer/3/nsubj/NOUN/printer/Number=Sing hums/0/ROOT/VERB/hum"


def test_the_deciding_clue_leads_however_late_it_comes(learn):
    text = [*[by("Zork", "Aquarius")] * 12, is_a("Zork", "company"), *[is_a("Zork", "printer")] * 2]
    found = learn(text)["Zork"]
    first, last = found["deciding"]
    assert (found["name"], first["label"], first["words"], first["count"]) == (
        "Printer",
        "COPULA",
        "printer",
        2,
    )
    assert (last["words"], last["count"], last["weight"] < 0) == ("by", 12, True)
    assert found["rivals"][0]["class"].endswith("#Computer")
    assert sum(each["probability"] for each in found["rivals"]) + found["probability"] <= 1.001


def test_the_probability_follows_the_evidence(learn):
    text = [is_a("Zork", "printer"), is_a("Blip", "printer"), is_a("Blip", "company")]
    found = learn(text)
    assert found["Zork"]["probability"] > 0.9 > found["Blip"]["probability"]
    for term in found.values():
        assert [each["probability"] for each in term["hypotheses"] if each["selected"]] == [
            term["probability"]
        ]


def test_a_few_weak_clues_are_left_to_review(learn):
    found = learn([is_a("Zork", "printer"), "Zork/0/ROOT/PROPN and/1/cc/CCONJ Blip/1/conj/PROPN"])
    assert found["Blip"]["name"] == "Printer"
    assert found["Zork"]["probability"] > 0.9 > found["Blip"]["probability"]


KINDS = "".join(f":Kind{i} rdfs:subClassOf :Printer ." for i in range(400))
DESCRIBED = "".join(f":has{i} rdfs:domain :Printer ." for i in range(200))


@pytest.mark.parametrize(
    ("axioms", "seldom"),
    [
        (KINDS, False),
        (KINDS + DESCRIBED + ":own rdfs:domain :Kind7 .", True),
        (KINDS + DESCRIBED + ":Quux a :Kind7 .", False),
    ],
    ids=["bare taxonomy", "described parent", "known instance"],
)
def test_a_seldom_used_class_gives_its_probability_to_a_broader_one(learn, turtle, axioms, seldom):
    found = learn([is_a("Zork", "kind7")] * 4, "--known", turtle(axioms))["Zork"]
    assert (found["name"], found["seldom_used"], found["probability"] < 0.5) == ("Kind7", seldom, seldom)
    likely = [(each["class"][-7:], each["kind"]) for each in found["rivals"] if each["probability"] > 0.5]
    assert likely == [("Printer", "broader")] * seldom


def test_a_stated_class_keeps_the_members_of_its_subclasses(megaline, write, turtle):
    rare = (
        ":Plotter rdfs:subClassOf :Printer . :Cutter rdfs:subClassOf :Plotter . :pen rdfs:domain :Plotter ."
    )
    text, known = write("text.conllu", conllu(is_a("Zork", "plotter"))), turtle(KINDS + DESCRIBED + rare)
    cycle = ruledsl.learn(text, megaline / "ontology.ttl", known=known)._cycle
    cutter, plotter, printer = (
        np.array([cycle.hierarchy.names]) == name for name in ("Cutter", "Plotter", "Printer")
    )
    free, stated = (cycle.posterior._filed(cutter * 1.0, each) for each in (plotter & False, plotter))
    assert free[printer].item() > 0.1
    assert stated[cutter | plotter].sum() == pytest.approx(1) == stated.sum()


@pytest.mark.parametrize(("setting", "rival"), [("posterior", "Printer"), ("credibility", "Department")])
def test_an_explanation_opens_with_rivals_and_deciding_clues(cli, megaline, setting, rival):
    command = "learn", megaline / "text.conllu", "--ontology", megaline / "ontology.ttl", "--setting", setting
    opening = cli(*command, "--explain", "Megaline").out.partition("step 0")[0]
    assert opening.startswith("Megaline: Computer")
    assert rival in opening.splitlines()[1].partition("rivals:")[2]
    assert 'PP-ATTACHMENT "by" Aquarius: Computer' in opening


@pytest.mark.parametrize(
    "sentence",
    [
        "Zork/3/nsubj/PROPN may/3/aux/AUX be/0/ROOT/AUX printer/3/attr/NOUN",
        "Zork/4/nsubj/PROPN might/4/aux/AUX be/4/cop/AUX printer/0/root/NOUN",
        f"{ZORK_IS} perhaps/2/advmod/ADV printer/2/attr/NOUN",
        f"{ZORK_IS} n’t/2/punct/PART printer/2/attr/NOUN",
        f"{ZORK_IS} alleged/4/amod/ADJ printer/2/attr/NOUN",
        f"{ZORK_IS} no/4/neg/ADV longer/2/advmod/ADV printer/2/attr/NOUN",
        "Neither/2/preconj/CCONJ Zork/3/nsubj/PROPN is/0/ROOT/AUX/be printer/3/attr/NOUN",
        "They/2/nsubj/PRON deny/0/ROOT/VERB Zork/4/nsubj/PROPN is/2/ccomp/AUX/be printer/4/attr/NOUN",
        "no/2/det/DET sign/0/ROOT/NOUN Zork/4/nsubj/PROPN is/2/acl/AUX/be printer/4/attr/NOUN",
        "is/0/ROOT/AUX/be false/1/acomp/ADJ Zork/4/nsubj/PROPN is/1/ccomp/AUX/be printer/4/attr/NOUN",
        f"{ZORK_IS} printer/2/attr/NOUN if/5/mark/SCONJ prints/2/advcl/VERB",
    ],
)
def test_a_hedged_or_denied_clue_is_no_evidence(learn, sentence):
    assert learn([sentence])["Zork"]["status"] == "no evidence"


@pytest.mark.parametrize(
    "sentence",
    [
        "They/2/nsubj/PRON know/0/ROOT/VERB Zork/4/nsubj/PROPN is/2/ccomp/AUX/be printer/4/attr/NOUN",
        "Zork/4/nsubj/PROPN printer/1/appos/NOUN may/4/aux/AUX fail/0/ROOT/VERB",
    ],
)
def test_what_is_taken_for_granted_still_counts(learn, sentence):
    assert learn([sentence])["Zork"]["name"] == "Printer"


@pytest.mark.parametrize(("second", "expected"), [("", "Printer"), ("# newdoc id = b\n", "Thing")])
def test_a_document_goes_on_about_its_subject(megaline, write, second, expected):
    text = "# newdoc id = a\n" + conllu(does("Zork", "meet", "Ann")) + second + conllu(THE_PRINTER)
    found = ruledsl.learn(write("text.conllu", text), megaline / "ontology.ttl", terms=["Zork", "Ann"])
    assert [found.class_names[each] for each in found.terms["class"]] == [expected, "Thing"]


@pytest.mark.model
@pytest.mark.parametrize(("lines", "clues"), [(False, 1), (True, 0)])
def test_a_paragraph_goes_on_but_a_list_of_lines_does_not(megaline, write, tmp_path, lines, clues):
    path, base = (
        write("text.txt", "Zorbex is new." + " \n"[lines] + "The printer is fast."),
        tmp_path / "kb.ttl",
    )
    ruledsl.learn(path, megaline / "ontology.ttl", terms=["Zorbex"], lines=lines).save(base)
    again = ruledsl.learn(path, megaline / "ontology.ttl", terms=["Zorbex"], lines=lines, known=base)
    assert len(again.evidence.filter(label="ANAPHOR")) == clues


def test_the_terms_of_one_document_tend_to_share_a_class(megaline, write):
    def as_department(beside):
        text = ""
        for noun in "department", "hardware":
            names = [is_a(f"{noun.title()}{n}", noun) for n in range(6)]
            text += f"# newdoc id = {noun}\n" + conllu(*names, *[is_a("Nix", "unit")] * (noun == beside))
        # The reported probabilities have too few levels to show it.
        found = ruledsl.learn(write("text.conllu", text), megaline / "ontology.ttl")
        cycle, nix = found._cycle, np.flatnonzero(found.terms["term"] == "Nix")
        department = cycle.hierarchy.index["http://example.org/it#Department"]
        return cycle.posterior.probabilities(cycle.counts()[nix], nix)[0, department]

    assert as_department("department") > 2 * as_department("hardware")


@pytest.mark.parametrize("seed", range(5))
def test_neighbours_are_the_nearest_by_cosine(seed, monkeypatch):
    monkeypatch.setattr(contexts, "_BLOCK", 7)
    counts = np.random.default_rng(seed).poisson(0.4, (20, 30)) + np.eye(20, 30, dtype=int)
    term, word = (each.repeat(counts[counts > 0]) for each in counts.nonzero())
    around = pl.DataFrame({"term": term, "feature": word.astype(str)})
    clues = around.select("term", is_subject=True, lemmas="feature")
    vectors = np.sqrt(counts) * np.log(20 / np.maximum((counts > 0).sum(axis=0), 1))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    plain = np.sort(vectors @ vectors.T * (1 - np.eye(20)))[:, -contexts.NEIGHBOURS :]
    found = np.sort(contexts.neighbours(around, clues, 20).toarray())[:, -contexts.NEIGHBOURS :]
    assert found == pytest.approx(plain)
