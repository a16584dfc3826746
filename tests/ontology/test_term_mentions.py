"""What counts as a mention of a term, beside its name."""

import json

import pytest

import ruledsl
from tests.ontology.sentences import by, is_a
from tests.parses import conllu

IT = "http://example.org/it#"
DEFINED = "Zork/2/compound/PROPN Max/6/nsubj/PROPN (/4/punct ZM/2/appos/PROPN )/4/punct came/0/ROOT/VERB"
CAME = "Zork/2/nsubj/PROPN came/0/ROOT/VERB"
IT_IS = is_a("It", "printer").replace("PROPN", "PRON")


def document(name, first, *others):
    return [f"# newdoc id = {name}\n{first}", *others]


def classes(found):
    return {term: each["name"] for term, each in found.items()}


def test_an_abbreviation_is_a_mention_in_its_document(learn, write):
    text = document("a", DEFINED, is_a("ZM", "printer"))
    assert classes(learn(text)) == {"Zork Max": "Printer"}
    found = learn([*text, *document("b", is_a("ZM", "company"))], "--terms", write("t.txt", "Zork Max\n"))
    assert (classes(found), found["Zork Max"]["sentences"]) == ({"Zork Max": "Printer"}, 2)


def test_an_abbreviation_that_is_listed_stays_a_term(learn, write):
    found = learn([DEFINED, is_a("ZM", "printer")], "--terms", write("t.txt", "Zork Max\nZM\n"))
    assert found["ZM"]["name"] == "Printer"


def test_a_pronoun_carries_its_clues_to_the_term(learn):
    found = learn(document("a", CAME, IT_IS, by("It", "Aquarius").replace("PROPN", "PRON", 1)))["Zork"]
    assert (found["name"], [fact["filler"] for fact in found["facts"]]) == ("Printer", ["Aquarius"])


@pytest.mark.parametrize(
    "text",
    [
        [CAME, IT_IS],
        [*document("a", CAME), *document("b", IT_IS)],
        document("a", "box/2/nsubj/NOUN left/0/ROOT/VERB Zork/2/dobj/PROPN", IT_IS),
    ],
    ids=["unrelated lines", "another document", "another noun"],
)
def test_a_pronoun_for_something_else(learn, text):
    assert learn(text)["Zork"]["name"] == "Thing"


def marked(sentence, **misc):
    """CoNLL-U whose MISC column is filled for some words."""
    rows = (row.split("\t") for row in conllu(sentence).split("\n"))
    return "\n".join("\t".join([*row[:9], misc.get(row[1], "_")] if row[1:] else row) for row in rows)


def test_a_coreference_chain_counts_within_a_sentence(write, megaline):
    sentence = f"{CAME} it/4/nsubj/PRON is/2/conj/AUX/be printer/4/attr/NOUN"
    texts = conllu(sentence), marked(sentence, Zork="Entity=(e1-object)", it="Entity=(e1-object)")
    found = [ruledsl.learn(write("a.conllu", text), megaline / "ontology.ttl") for text in texts]
    assert [each.terms["class"][0].partition("#")[2] == "Printer" for each in found] == [False, True]
    assert found[1].terms["term"].to_list() == ["Zork"]


@pytest.mark.model
def test_marked_entities_are_mentions(write, megaline):
    def record(text, *entities):
        places = ((text.index(name), name, id_) for name, id_ in entities)
        spans = [{"start": at, "end": at + len(name), "type": "X", "id": id_} for at, name, id_ in places]
        return json.dumps({"text": text, "entities": spans})

    records = [
        record("We bought the blue jet.", ("blue jet", "Q1")),
        record("The old beast is a printer.", ("old beast", "Q1")),
        record("The blue jet by AQ is fast.", ("blue jet", "Q1"), ("AQ", IT + "Aquarius")),
    ]
    for terms in None, ["blue jet"]:
        found = ruledsl.learn(write("a.jsonl", "\n".join(records)), megaline / "ontology.ttl", terms=terms)
        assert found.terms.select("term", "class", "sentences").rows() == [("blue jet", IT + "Printer", 3)]
        assert found.facts["filler"].to_list() == ["Aquarius"]
