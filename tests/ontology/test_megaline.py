import json

import pytest

import ruledsl
from ruledsl.ontology.learner import SETTINGS
from ruledsl.ontology.measures import accuracy

IT = "http://example.org/it#"


def run(megaline, *texts, **settings):
    corpus = [megaline / f"{text}.conllu" for text in texts]
    return ruledsl.learn(corpus, megaline / "ontology.ttl", gold=megaline / "gold.tsv", **settings)


def winners(step):
    return [each["class"].removeprefix(IT) for each in step["hypotheses"] if each["selected"]]


@pytest.mark.parametrize(
    ("setting", "last"),
    [
        ("none", (["Computer", "Hardware"], 0.875, 3)),
        ("threshold", (["Computer", "Hardware"], 0.875, 3)),
        ("credibility", (["Computer"], 1, 1)),
    ],
)
def test_the_steps(megaline, setting, last):
    steps = run(megaline, "text", setting=setting).explain("Megaline")["steps"]
    found = [(winners(step), step["strict"], step["rate"]) for step in steps]
    assert found == [([], 0.25, 7), (["Department", "Hardware"], 0.625, 4), last]
    assert [clue["label"] for step in steps for clue in step["clues"]] == ["COMPOUND", "PP-ATTACHMENT"]


def test_the_keys(megaline):
    rows = run(megaline, "text", setting="credibility").hypotheses
    assert rows.select("class", "tier 1", "tier 2", "tier 3", "M-DEDUCED", "SUPPORTED").rows() == [
        (IT + "Computer", 1, 0, 1, 1, 1),
        (IT + "Hardware", 1, 0, 1, 1, 0),
        (IT + "Department", 1, 0, 0, 0, 0),
    ]


@pytest.mark.parametrize("setting", SETTINGS)
def test_a_further_sentence_changes_the_winner(megaline, setting):
    result = run(megaline, "text", "later", setting=setting)
    assert result.terms["class"].to_list() == [IT + "Printer"]
    assert result.scores.select("strict", "rate").row(0) == (0.6, 1)


def test_accuracy_against_computer(megaline):
    tree = ruledsl.load_ontology(megaline / "ontology.ttl").hierarchy
    found = {name: accuracy(tree, i, tree.index[IT + "Computer"]) for i, name in enumerate(tree.names)}
    strict = {"Thing": 0.25, "Object": 0.5, "Hardware": 0.75, "Computer": 1, "Printer": 0.6, "Company": 0.5}
    assert {name: found[name].strict for name in strict} == strict
    assert [found[name].jaccard for name in ("Hardware", "Printer", "Company")] == [0.75, 0.6, 0.4]


def test_the_default_finds_the_term_its_class_and_its_maker(cli, megaline):
    result = cli(
        "learn", megaline / "text.conllu", "--ontology", megaline / "ontology.ttl", "--format", "json"
    )
    (term,) = json.loads(result.out)["terms"]
    assert (term["term"], term["class"], result.err) == ("Megaline", IT + "Computer", "")
    assert [(fact["property"], fact["filler_iri"]) for fact in term["facts"]] == [
        (IT + "productOf", IT + "Aquarius")
    ]
    assert {clue["sentence"] for clue in term["evidence"]} == {"The Megaline unit by Aquarius is fast."}


def test_curves_count_sentences_and_carry_the_last_value_on(megaline):
    gold = {"Megaline": "Computer", "Aquarius": "Company"}
    texts = [megaline / "text.conllu", megaline / "later.conllu"]
    steps = ruledsl.learn(texts, megaline / "ontology.ttl", gold=gold).measures["threshold"]["steps"]
    # Aquarius is a term here, so nothing is known to be its product.
    assert [step["strict"] for step in steps] == pytest.approx([(1 / 4 + 1 / 3) / 2, 1.75 / 2, 1.6 / 2])


@pytest.mark.parametrize(("instances", "expected"), [(0, "Plotter"), (20, "Printer")])
def test_a_named_class_wins_unless_known_instances_pass_it_over(learn, turtle, instances, expected):
    lines = [":Plotter rdfs:subClassOf :Printer .", *(f":p{i} a :Printer ." for i in range(instances))]
    lines += [f":has{i} rdfs:domain :Printer ." for i in range(5)]
    lines += [f":Other{i} a owl:Class ." for i in range(700)]
    sentence = "Zeta/2/nsubj/PROPN is/0/ROOT/AUX/be a/4/det/DET plotter/2/attr/NOUN"
    assert learn([sentence], "--known", turtle("\n".join(lines)))["Zeta"]["name"] == expected


@pytest.mark.model
def test_from_raw_text(megaline):
    corpus = ruledsl.read(text="The Megaline unit by Aquarius is fast.")
    assert ruledsl.learn(corpus, megaline / "ontology.ttl").terms.select("term", "class").rows() == [
        ("Megaline", IT + "Computer")
    ]


@pytest.mark.model("de_core_news_sm")
def test_german(examples):
    folder = examples / "megaline-de"
    result = ruledsl.learn(
        folder / "text.txt",
        folder / "ontology.ttl",
        gold=folder / "gold.tsv",
        rules="std:concepts-de",
        model="de_core_news_sm",
        lines=True,
    )
    assert result.scores["exact"].to_list() == [1] * 7
    assert set(result.evidence["label"]) >= {"APPOSITION", "COMPOUND", "COPULA", "CASE-FRAME", "GENITIVE"}
