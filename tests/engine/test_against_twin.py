"""Random rules over random trees give what the brute-force twin gives."""

import random

import pytest

from ruledsl.engine.matching import definitions, joins, operators
from tests import twin
from tests.random_rules import ModuleWriter, Writer, corpus_of, tree


@pytest.fixture(autouse=True)
def planned(request, monkeypatch):
    """With some seeds, small graphs are planned as large ones are."""
    if getattr(request.node, "callspec", None) and request.node.callspec.params["seed"] >= 2:
        monkeypatch.setattr(operators, "PLANNED_TOKENS", 0)


@pytest.fixture(scope="module")
def forest():
    rng = random.Random(0)
    trees = [tree(rng, longest=6) for _ in range(20)]
    return trees, corpus_of(trees)


def by_sentence(triples, count):
    found = [[] for _ in range(count)]
    for sentence, *slots, names in triples.frame.iter_rows():
        found[sentence].append((*slots, tuple(names)))
    return [sorted(each) for each in found]


@pytest.mark.parametrize("count", [1, 2, 4])
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("steps", [joins.STEPS_PER_ROW, 0], ids=["from each row", "pooled"])
def test_triples_equal_the_twins(forest, seed, count, steps, monkeypatch):
    monkeypatch.setattr(joins, "STEPS_PER_ROW", steps)
    trees, corpus = forest
    rng = random.Random(f"{seed} {count}")
    compared = 0
    for _ in range(40 // count):
        rules = Writer(rng, adjacent=seed % 2).rules(count)
        expected = [twin.extract(words, rules.program) for words in trees]
        found = by_sentence(rules.ruleset.extract(corpus), len(trees))
        for words, ours, theirs in zip(trees, found, expected, strict=True):
            assert ours == theirs, f"{rules.program.files[-1].source.text}\n{words}"
        compared += sum(map(len, expected))
    assert compared > 100


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("nested", [definitions.NESTED, 1], ids=["nested", "restarted"])
def test_definitions_and_modules_mean_what_the_twin_says(forest, seed, nested, tmp_path, monkeypatch):
    monkeypatch.setattr(definitions, "NESTED", nested)
    trees, corpus = forest
    rng = random.Random(f"{seed} {nested}")
    compared = recursive = 0
    for _ in range(12):
        rules = ModuleWriter(rng, adjacent=seed % 2).program(tmp_path)
        expected = [twin.extract(words, rules.program) for words in trees]
        found = by_sentence(rules.ruleset.extract(corpus), len(trees))
        for words, ours, theirs in zip(trees, found, expected, strict=True):
            assert ours == theirs, "\n\n".join(
                [*(file.source.text for file in rules.program.files), str(words)]
            )
        compared += sum(map(len, expected))
        recursive += any(each.component for each in rules.program.definitions.values())
    assert compared > 100 and recursive > 1


def test_a_large_corpus_gives_what_its_parts_give(forest):
    """Large tables are joined in another way, and their rarest label may be another."""
    trees, corpus = forest
    large = corpus_of(trees * 60)
    writer = Writer(random.Random(1))
    for _ in range(30):
        ruleset = writer.rules(3).ruleset
        assert ruleset.extract(large).texts() == ruleset.extract(corpus).texts() * 60
