"""`select`: the front, the search, the estimate and the file that it writes."""

import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl
import pytest

import ruledsl
from ruledsl.ablation import selection
from ruledsl.ablation.datasets import Dataset
from ruledsl.ablation.evaluator import Evaluator
from ruledsl.ablation.evidence import deal
from ruledsl.ablation.pareto import front
from ruledsl.ablation.selection import Selector
from ruledsl.compiler.excerpt import excerpt
from ruledsl.evaluation.tally import Tally
from ruledsl.evaluation.units import units_of


@pytest.fixture(scope="module")
def golds(examples):
    return [ruledsl.read_gold(examples / name) for name in ("health.conllu", "exercise.conllu")]


@pytest.mark.parametrize("corpora", [1, 2, 3])
def test_the_front_is_that_of_comparing_all_pairs(corpora):
    rng = np.random.default_rng(corpora)
    sizes = rng.integers(6, size=300)
    scores = rng.integers(4 + sizes, size=(corpora, 300)) / 16
    points = np.vstack([scores, -sizes]).T
    beaten = ((points[:, None] <= points).all(axis=2) & (points[:, None] < points).any(axis=2)).any(axis=1)
    assert sorted(map(tuple, points[front(scores, sizes)])) == sorted(set(map(tuple, points[~beaten])))


def test_the_choice_is_the_best_by_evaluate(golds):
    rules = ruledsl.load("std:paper").choose("r0,r1,r3,r4,r6")
    subsets = [subset for size in range(1, 6) for subset in combinations(rules.names, size)]
    scores = {s: [c.f1 for c in ruledsl.evaluate(rules.choose(s), golds).corpora] for s in subsets}
    result = ruledsl.select(rules, golds)
    assert result.exact
    assert result.recommended.rules == max(scores, key=lambda subset: sum(scores[subset]))
    for candidate in (*result.front, result.everything):
        assert candidate.scores == pytest.approx(scores[candidate.rules])


@pytest.mark.parametrize("matched_once", [12, 0])
def test_the_search_finds_the_exact_answer_on_the_papers_rules(golds, monkeypatch, matched_once):
    exact = ruledsl.select("std:paper", golds, folds=2)
    monkeypatch.setattr(selection, "EXACT_RULES", 0)
    monkeypatch.setattr(selection, "MATCHED_ONCE", matched_once)
    found = ruledsl.select("std:paper", golds, folds=2)
    assert not found.exact
    assert (found.front, found.everything, found.estimate) == (exact.front, exact.everything, exact.estimate)


class Coins:
    """Each rule flips the answer on a random half of the sentences, so no set is better than another."""

    def __init__(self, flips):
        self.flips = flips

    def by_sentence(self, subsets):
        right = (subsets @ self.flips % 2).astype(int)
        return Tally.of(np.ones(right.shape[1], int), np.ones_like(right), right)

    def totals(self, subsets, sentences):
        sentences = np.ones(self.flips.shape[1], bool) if sentences is None else sentences
        right = self.by_sentence(subsets).correct[:, sentences].sum(axis=1)
        return Tally.of(sentences.sum(), sentences.sum(), right)


@pytest.mark.parametrize("exact_rules", [20, 0])
def test_the_estimate_does_not_share_the_luck_of_the_choice(monkeypatch, exact_rules):
    monkeypatch.setattr(selection, "EXACT_RULES", exact_rules)
    rules, chosen, estimated = 10, [], []
    for seed in range(4):
        coins = Coins(np.random.default_rng(seed).integers(2, size=(rules, 60)).astype(np.float32))
        dataset = Dataset("coins", lambda subsets, progress, coins=coins: coins)
        evaluator = Evaluator(list(map(str, range(rules))), [dataset], "f1")
        choice = Selector(None, evaluator, [np.arange(60)], 3, seed).select()
        chosen.append(choice.recommended.mean)
        estimated.append(choice.estimate.mean)
    assert np.mean(chosen) > 0.66
    assert np.mean(estimated) == pytest.approx(0.5, abs=0.08)


def test_equal_sentences_share_a_fold():
    first, second = deal(units_of([pl.Series(list("abcdefab")), pl.Series(list("bghi"))]), 3, 0)
    assert first[0] == first[6] and first[1] == first[7] == second[0]
    assert np.bincount(first[:6]).tolist() == [2, 2, 2]


def test_beyond_twenty_rules_one_of_many_copies_is_kept(cli, write, examples):
    copies = "".join(f"rule copy{n}: path <nsubj >dobj -> extract\n" for n in range(14))
    arguments = "select", write("a.rules", f'use "std:paper"\n{copies}'), examples / "health.conllu"
    outcome = cli(*arguments, "--format", "json")
    result = json.loads(outcome.out)
    assert result["method"] == "search"
    assert result["recommended"]["rules"] == ["r0", "r1", "r4", "r6", "r7", "r8", "r9"]
    assert outcome == cli(*arguments, "--format", "json")
    assert "By search" in cli(*arguments).out


def test_the_written_file_stands_alone(cli, write, examples, tmp_path):
    write("in/paper.rules", 'use "std:paper"\nlet $subject = nsubj  # for the main file\n')
    rules = write("in/main.rules", 'use "paper.rules"\nrule odd overrides r3: path $subject -> extract\n')
    gold, output = examples / "health.conllu", tmp_path / "best.rules"
    chosen = json.loads(cli("select", rules, gold, "-o", output, "--format", "json").out)["recommended"][
        "rules"
    ]
    assert cli("check", output).status == 0
    assert cli("extract", output, gold).out == cli("extract", rules, gold, "--only", ",".join(chosen)).out
    assert (
        '# Subject, verb, object.\nrule r1: path <nsubj >dobj -> extract\n    example "' in output.read_text()
    )
    for used in (rules, rules.with_name("paper.rules")):
        assert "also an input" in cli("select", rules, gold, "-o", used).err


TEXT = """# The head of the file.
rule a: path nsubj -> extract  # about a

labels {sb}
let $x = nsubj | sb  # a choice

# About b,
# at length.
rule b priority 2: v >$x s -> link v >mine s
rule c: path dobj -> extract rule d: path mine -> extract
    example "It works." gives nothing  # stays with d

# About e.
rule e overrides a, # not this
    c,d priority 1: path $x dobj -> extract
rule f priority 1 overrides c, a, d: path $x prep -> extract
"""


def test_an_excerpt_keeps_only_the_lets_that_it_needs():
    lets = "let $inner = nsubj\nlet $outer = $inner | csubj\n"
    kept = "rule a: path $outer dobj -> extract\n"
    rules = ruledsl.loads(f"{lets}# Spare.\nlet $spare = amod\n{kept}rule b: path $spare -> merge\n")
    assert excerpt(rules.program, ["a"]) == lets + kept


def test_every_excerpt_loads_as_its_rules():
    rules = ruledsl.loads(TEXT)
    for kept in (subset for size in range(1, 7) for subset in combinations(rules.names, size)):
        text = excerpt(rules.program, kept)
        loaded = ruledsl.loads(text)
        assert loaded.names == kept
        for new, old in zip(loaded.ruleset.rules, rules.choose(kept).ruleset.rules, strict=True):
            assert new == replace(old, overrides=tuple(name for name in old.overrides if name.text in kept))
        comments = {
            "a": "# about a",
            "b": "# About b,\n# at length.",
            "d": "# stays with d",
            "e": "# not this",
        }
        assert {name for name, comment in comments.items() if comment in text} == comments.keys() & set(kept)
        assert "# The head of the file." in text
        assert ("let $x = nsubj | sb  # a choice" in text) == bool({"b", "e", "f"} & set(kept))
        assert ("labels {mine}" in text) == ("d" in kept and "b" not in kept)
    assert "rule f priority 1: path" in excerpt(rules.program, ["f"])
    assert "rule f priority 1 overrides a: path" in excerpt(rules.program, ["a", "f"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--folds", "1"], "--folds must be from 2"),
        (["--seed", "-1"], "--seed must be"),
        (["--metric", "recal"], "unknown metric"),
        (["--only", "r0"], "nothing to choose"),
    ],
)
def test_bad_usage(cli, examples, arguments, cause):
    outcome = cli("select", "std:paper", examples / "health.conllu", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err
