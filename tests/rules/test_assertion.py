"""Only what is shown to be asserted gives a triple, and the fields say how it is asserted."""

import pytest

import ruledsl
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.text.parsing import parse_sentences

pytestmark = pytest.mark.model

# No list has the word that takes each of these back. It must stay in the triple, or there must be none.
UNLISTED = {
    "The mayor fantasized that the river caused the flood.": "fantasized",
    "The river caused the flood, the mayor fibbed.": "fibbed",
    "The mayor sarcastically said that the river caused the flood.": "sarcastically",
    "The river notionally caused the flood.": "notionally",
    "The fiction that the river caused the flood spread quickly.": "fiction",
    "There is bogus evidence that the river caused the flood.": "bogus",
    "It is implausible that the river caused the flood.": "implausible",
    "The mayor neglected to show that the river caused the flood.": "neglected",
    "They invented a river that caused the flood.": "invented",
    "Prove that the river caused the flood.": "prove",
}
FACTS = {
    "The ferry does not carry cars in winter.": {("The ferry", "does not carry cars in", "winter")},
    "No guest ordered fish on Friday.": {("No guest", "ordered fish on", "Friday")},
    "She declined to sell the farm to Bob.": {("She", "declined to sell the farm to", "Bob")},
    "This is the only road that reaches the coast.": {("This", "is", "the only road that reaches the coast")},
    "Everest is the highest mountain in Asia.": {
        ("Everest", "is", "the highest mountain in Asia"),
        ("Everest", "is the highest mountain in", "Asia"),
    },
    "We need a drug that cures colds.": {("We", "need", "a drug that cures colds")},
    "The gains were not statistically significant.": {("The gains", "were not", "statistically significant")},
    "There was a storm in the bay on Monday.": {
        ("There", "was", "a storm"),
        ("There", "was a storm in", "the bay"),
        ("There", "was a storm on", "Monday"),
    },
    "Frost is less likely the cause.": {("Frost", "is less likely", "the cause")},
    "Tom and Eva's father owns a mill.": {("Tom and Eva's father", "owns", "a mill")},
    "The tenant has a dog: no": set(),
}
# The fields negated, hedge and attributed_to.
STANCES = {
    "The cream relieves the pain.": (None, None, None),
    "The cream does not relieve the pain.": ("not", None, None),
    "The cream relieved no pain.": ("no", None, None),
    "The cream may possibly relieve the pain.": (None, "may possibly", None),
    "The cream seems to relieve the pain.": (None, "seems", None),
    "It appears that the cream relieves the pain.": (None, "appears", None),
    "According to the maker, the cream relieves the pain.": (None, None, "the maker"),
    "The maker says that the cream may not relieve the pain.": ("not", "may", "The maker"),
    "We found that the cream relieves the pain.": (None, None, None),
}
DIRECTIONS = {
    "Frost causes cracks.": ("Frost", "cracks", "causes"),
    "Salt raises blood pressure.": ("Salt", "blood pressure", "raises"),
    "Shade reduces evaporation.": ("Shade", "evaporation", "lowers"),
    "Decay is prevented by fluoride.": ("fluoride", "Decay", "prevents"),
    "The risk of falls decreased after vitamin therapy.": ("vitamin", "The risk of falls", "lowers"),
}


def rows(style, sentences):
    """The rows of each sentence."""
    corpus = parse_sentences(list(sentences), ReadOptions(), "test")
    found = ruledsl.load(style).extract(corpus).to_polars().to_dicts()
    names = corpus.sentences["sentence_id"]
    return {
        sentence: [row for row in found if row["sentence_id"] == name]
        for sentence, name in zip(sentences, names, strict=True)
    }


def slots(row):
    return row["subject"], row["relation"], row["object"]


@pytest.mark.parametrize("style", ["std:facts", "std:clauses", "std:causal"])
def test_an_unlisted_word_makes_no_false_triple(style):
    texts = [
        (sentence, " ".join(slots(row)).lower())
        for sentence, found in rows(style, UNLISTED).items()
        for row in found
    ]
    assert [text for sentence, text in texts if "flood" in text and UNLISTED[sentence] not in text] == []


def test_a_fact_keeps_what_restricts_it():
    assert {text: set(map(slots, found)) for text, found in rows("std:facts", FACTS).items()} == FACTS


@pytest.mark.parametrize("style", ["std:facts", "std:clauses"])
def test_the_fields_say_how_a_fact_is_asserted(style):
    found = {
        text: [
            (row["negated"], row["hedge"], row["attributed_to"])
            for row in each
            if "relieve" in row["relation"]
        ]
        for text, each in rows(style, STANCES).items()
    }
    assert found == {text: [stance] for text, stance in STANCES.items()}


def test_a_cause_has_a_direction():
    found = {
        text: [(row["subject"], row["object"], row["direction"]) for row in each]
        for text, each in rows("std:causal", DIRECTIONS).items()
    }
    assert found == {text: [cause] for text, cause in DIRECTIONS.items()}


def test_a_cause_has_its_hedge_and_source():
    [[row]] = rows("std:causal", ["Doctors say that stress may cause ulcers."]).values()
    assert (row["negated"], row["hedge"], row["attributed_to"]) == (None, "may", "Doctors")


def test_nothing_is_implied_of_what_is_not_asserted():
    texts = ["Is Acme's founder in Paris, France?", "If the pianist Anna Berg comes, we stay."]
    assert not any(rows("std:implied", texts).values())
