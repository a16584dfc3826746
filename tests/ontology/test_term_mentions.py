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


def test_a_small_letter_may_be_a_capital_at_the_start_of_a_sentence(learn, write):
    text = [is_a("Zorker", "printer"), by("box", "Zorker"), is_a("Blip", "company"), is_a("blip", "printer")]
    found = learn(text, "--terms", write("t.txt", "zorker\nblip\nBlip\n"))
    assert classes(found) == {"zorker": "Printer", "blip": "Printer", "Blip": "Company"}
    assert found["zorker"]["sentences"] == 1


def test_an_abbreviation_has_the_head_of_its_long_form(learn, write):
    text = (
        "Zork/2/compound/PROPN Printer/0/ROOT/PROPN of/2/prep/ADP Oslo/3/pobj/PROPN "
        "(/6/punct {}/4/appos/PROPN )/6/punct"
    )
    found = learn([text.format("ZPO"), text.format("QT")], "--terms", write("t.txt", "ZPO\nQT\n"))
    assert classes(found) == {"ZPO": "Printer", "QT": "Thing"}


@pytest.mark.parametrize(("label", "name"), [("PERSON", "Printer"), ("ORG", "Thing")])
def test_he_stands_only_for_a_person(megaline, write, label, name):
    he_is = IT_IS.replace("It/2/nsubj/PRON", "He/2/nsubj/PRON/he/Gender=Masc")
    text = write("a.conllu", marked(f"# newdoc id = a\n{CAME}", Zork=f"NE=B-{label}") + conllu(he_is))
    found = ruledsl.learn(text, megaline / "ontology.ttl", without="organisation")
    assert found.terms["class"][0].partition("#")[2] == name


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("term", ["x[is Term]", "x[pos=PROPN, NameLength=Long]"])
def test_a_users_rule_takes_a_whole_name_that_the_parser_split(megaline, write, term):
    text = "Zork/3/dep/VERB Max/3/nsubj/NOUN is/0/ROOT/AUX/be printer/3/attr/NOUN"
    rules = ruledsl.loads(
        f'rule r quality COPULA: {term} <nsubj >attr n[ClassNoun=Yes] -> extract (x, "is a", n)'
        "\n# ruledsl: ignore-file[missing-column]\nlabels {NameLength, ClassNoun}"
    )
    found = ruledsl.learn(
        write("a.conllu", conllu(text)), megaline / "ontology.ttl", terms=["Zork Max"], rules=rules
    )
    assert found.terms["class"].to_list() == [IT + "Printer"]
