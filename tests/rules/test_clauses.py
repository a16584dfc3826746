"""std:clauses on raw text. test_guards.py has the denials that all styles share."""

import pytest

import ruledsl

pytestmark = pytest.mark.model

RAW_TEXT = {
    "Marie Curie, who was born in Warsaw in 1867, won two prizes and founded an institute in Paris.": {
        ("Marie Curie", "was born in", "Warsaw in 1867"),
        ("Marie Curie", "won", "two prizes"),
        ("Marie Curie", "founded", "an institute in Paris"),
    },
    "The museum, founded by Lord Grey in 1850, holds paintings, coins, and maps.": {
        ("The museum", "be founded by", "Lord Grey in 1850"),
        ("The museum", "holds", "paintings"),
        ("The museum", "holds", "coins"),
        ("The museum", "holds", "maps"),
    },
    "She met a man familiar with the case.": {
        ("She", "met", "a man familiar with the case"),
        ("a man", "be familiar with", "the case"),
    },
    "She is proud of her son.": {("She", "is proud of", "her son")},
    'She likes "new wave" films.': {("She", "likes", '"new wave" films')},
    "Insulin is a hormone that regulates blood sugar.": {
        ("Insulin", "is", "a hormone that regulates blood sugar"),
        ("Insulin", "regulates", "blood sugar"),
    },
    "I read the book that she wrote in 1990.": {
        ("I", "read", "the book that she wrote in 1990"),
        ("she", "wrote", "the book in 1990"),
    },
    "The company buys and sells used cars in Austin, Texas.": {
        ("The company", "buys", "used cars"),
        ("The company", "sells", "used cars in Austin, Texas"),
    },
    "He not only sings ballads but also plays the piano.": {
        ("He", "sings", "ballads"),
        ("He", "also plays", "the piano"),
    },
    "There are three bridges over the river.": {("There", "are", "three bridges over the river")},
    "The trains run between Leeds and York.": {("The trains", "run between", "Leeds and York")},
}

# Full arguments and the implied "be" open further ways to say too much.
DENIALS = {
    "She did not mix bleach and ammonia.": {("She", "did not mix", "bleach and ammonia")},
    "He lives in Paris or in Rome.": {("He", "lives", "in Paris or in Rome")},
    "The rash was caused neither by food nor by drugs.": {
        ("The rash", "was caused", "neither by food nor by drugs")
    },
    "The drug causes bleeding unless it is taken with food.": {
        ("The drug", "causes", "bleeding unless it is taken with food")
    },
    "The drug is safe when it is taken with food.": {("The drug", "is", "safe when it is taken with food")},
    "The drug causes cancer, the company argued.": {("the company", "argued", "The drug causes cancer")},
    "Anyone who drinks the water gets cholera.": {("Anyone who drinks the water", "gets", "cholera")},
    "A student who fails the exam repeats the year.": {
        ("A student who fails the exam", "repeats", "the year")
    },
    "He is not the man who stole the painting.": {
        ("He", "is not", "the man who stole the painting"),
        ("the man", "stole", "the painting"),
    },
    "The suspect, allegedly a spy, fled the country.": {("The suspect", "fled", "the country")},
    "Bob, not Ann, broke the window.": {("Bob", "broke", "the window")},
    "The drug causes bleeding, but only if it is injected.": set(),
    "The drug causes bleeding, or so they say.": set(),
    "Ann and Bob won gold and silver, respectively.": {("Ann", "won", "gold"), ("Bob", "won", "silver")},
}


def triples(text):
    return set(ruledsl.load("std:clauses").extract(ruledsl.read(text=text)).tuples())


def test_every_rule_has_an_example():
    assert all(rule.examples for rule in ruledsl.load("std:clauses").ruleset.rules)


@pytest.mark.parametrize("text", RAW_TEXT)
def test_raw_text(text):
    assert triples(text) == RAW_TEXT[text]


@pytest.mark.parametrize("text", DENIALS)
def test_no_more_than_the_text_says(text):
    assert triples(text) == DENIALS[text]
