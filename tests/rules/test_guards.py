"""No bundled style asserts what a sentence denies, and each still finds what it says."""

import re
from functools import cache
from pathlib import Path

import pytest

import ruledsl
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.text.parsing import parse_sentences

STYLES = ["std:facts", "std:clauses", "std:causal"]
TOKEN = re.compile(r"\w+(?=n['’]t)|n['’]t|['’]s\b|\w+(?:-\w+)*|\S")
AUXILIARY_AND_NOT = r"\b(is|are|was|were|do|does|did|has|have|had|could|would) not\b"
NEGATION = {"not", "n't", "no", "never"}
# What a user may merge before the bundled rules run.
MERGES = {
    "nouns": "rule nouns priority 10: path (det | amod | compound) -> merge",
    "verbs": "rule verbs priority 10: path (aux | auxpass | neg) -> merge",
}
MERGES["both"] = "\n".join(MERGES.values())

pytestmark = [
    pytest.mark.model,
    pytest.mark.parametrize("style", STYLES),
    pytest.mark.parametrize("pretokenized", [False, True], ids=["raw", "pretokenized"]),
]


def cases(name):
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [[part.strip() for part in line.split("|")] for line in lines if line and line[0] != "#"]


@cache
def parsed(name, pretokenized):
    sentences = [" ".join(TOKEN.findall(case[0])) if pretokenized else case[0] for case in cases(name)]
    return parse_sentences(sentences, ReadOptions(pretokenized=pretokenized), name)


def triples_by_case(style, name, pretokenized, merges=""):
    corpus = parsed(name, pretokenized)
    found = {number: [] for number in corpus.sentences["sentence_id"]}
    for row in ruledsl.loads(f'use "{style}"\n{merges}').extract(corpus):
        found[row.sentence_id].append((row.subject, row.relation, row.object))
    return zip(cases(name), found.values(), strict=True)


def words(triple):
    return set(re.findall(r"\w+(?=n['’]t)|n['’]t|\w+", " ".join(triple).lower()))


def states(triple, fact):
    return all(any(word.startswith(stem) for word in words(triple)) for stem in fact.split())


@pytest.mark.parametrize("merges", ["", *MERGES.values()], ids=["unmerged", *MERGES])
def test_no_triple_states_a_denied_fact(style, pretokenized, merges):
    asserted = [
        (sentence, triple)
        for (sentence, fact, cues), triples in triples_by_case(style, "denials.txt", pretokenized, merges)
        for triple in triples
        if states(triple, fact) and words(triple).isdisjoint(cues.split())
    ]
    assert asserted == []


@pytest.mark.parametrize("apostrophe", "’‘´`ʼ")
def test_a_contracted_negation_is_kept_however_it_is_typed(style, pretokenized, apostrophe):
    plain = [case for case in cases("denials.txt") if "not" in case[2].split() and " not " in case[0]]
    typed = [(re.sub(AUXILIARY_AND_NOT, r"\1n't", sentence), fact) for sentence, fact, _ in plain]
    typed = [(sentence, fact) for sentence, fact in typed if "n't" in sentence]
    sentences = [" ".join(TOKEN.findall(text)) if pretokenized else text for text, _ in typed]
    sentences = [text.replace("'", apostrophe) for text in sentences]
    corpus = parse_sentences(sentences, ReadOptions(pretokenized=pretokenized), "typed")
    facts = dict(zip(corpus.sentences["sentence_id"], (fact for _, fact in typed), strict=True))
    found = [
        (row.sentence_id, (row.subject, row.relation, row.object))
        for row in ruledsl.load(style).extract(corpus)
    ]
    asserted = [
        triple
        for sentence, triple in found
        if states(triple, facts[sentence]) and f"n{apostrophe}t" not in " ".join(triple)
    ]
    assert len(typed) > 30
    assert asserted == []


@pytest.mark.parametrize("merges", ["", *MERGES.values()], ids=["unmerged", *MERGES])
def test_plain_sentences_give_their_triples(style, pretokenized, merges):
    missed = [
        (sentence, triples)
        for (sentence, *fact), triples in triples_by_case(style, "assertions.txt", pretokenized, merges)
        if not any(
            states(triple, " ".join(fact)) and words(triple[1:2]).isdisjoint(NEGATION) for triple in triples
        )
    ]
    assert missed == []
