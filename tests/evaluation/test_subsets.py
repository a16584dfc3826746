"""Every subset's score equals a run of that subset from scratch."""

import random
from itertools import product

import numpy as np
import polars as pl
import pytest

from ruledsl.engine.ruleset import RuleSet
from ruledsl.engine.subsets import conditions, variants
from ruledsl.engine.subsets.conditions import Formulas
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.evaluation.modes import judge
from ruledsl.evaluation.subsets import SubsetScorer
from tests.random_rules import Writer, corpus_of, tree


def run_alone(ruleset, subset, corpus):
    return RuleSet([rule for rule, on in zip(ruleset.rules, subset, strict=True) if on]).extract(corpus).frame


def compare(seed, count, choose):
    rng = random.Random(seed)
    corpus = corpus_of([tree(rng) for _ in range(20)])
    ruleset = Writer(rng, adjacent=seed % 3 == 0).rules(count).ruleset
    subsets = choose(np.array(list(product([False, True], repeat=count))))
    runs = [run_alone(ruleset, subset, corpus) for subset in subsets]
    labelled = pl.concat(runs).drop("rules").unique(maintain_order=True)[::3]
    gold = Gold("random", corpus, labelled)
    mode = ["exact", "arguments"][seed % 2]

    scorer = SubsetScorer(ruleset, gold, mode, subsets)
    totals, split = scorer.totals(subsets), scorer.by_sentence(subsets)
    for i, frame in enumerate(runs):
        judged = judge(frame, gold, mode)
        _, first = np.unique(judged.key, return_index=True)
        sentence = frame["sentence_index"].to_numpy()[first]
        extracted = np.bincount(sentence, minlength=len(corpus))
        correct = np.bincount(sentence[judged.hit[first] >= 0], minlength=len(corpus))
        assert (totals.extracted[i], totals.correct[i]) == (extracted.sum(), correct.sum())
        assert (split.extracted[i] == extracted).all() and (split.correct[i] == correct).all()
    odd = np.arange(len(corpus)) % 2 == 1
    assert (scorer.totals(subsets, odd).correct == split.correct[:, odd].sum(axis=1)).all()


@pytest.mark.parametrize("seed", range(12))
def test_all_subsets(seed):
    compare(seed, 5, lambda subsets: subsets)


@pytest.mark.parametrize("seed", range(12, 24))
def test_a_few_subsets_in_small_pieces(seed, monkeypatch):
    monkeypatch.setattr(variants, "WORDS_PER_GRAPH", 150)
    monkeypatch.setattr(conditions, "WORDS_AT_ONCE", 200)
    compare(seed, 8, lambda subsets: np.random.default_rng(seed).choice(subsets, 10))


def test_formulas_count_as_plain_evaluation_does():
    rng = np.random.default_rng(0)
    cubes = rng.choice(np.array([-1, 0, 0, 0, 1], np.int8), (600, 70)) * (rng.random((600, 70)) < 0.1)
    cubes[np.arange(600), rng.integers(70, size=600)] = 1
    item, weights, subsets = np.arange(600) % 250, rng.integers(40, size=250), rng.random((131, 70)) < 0.5
    fits = (cubes[:, None] * np.where(subsets, 1, -1) >= 0).all(axis=2)
    expected = sum(weight * fits[item == i].any(axis=0) for i, weight in enumerate(weights))
    assert (Formulas(item, cubes, 250).count(subsets, weights)[0] == expected).all()
