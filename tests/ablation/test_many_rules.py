"""Scoring the subsets around others without listing them, against listing them."""

import numpy as np
import pytest

import ruledsl
from ruledsl.ablation import datasets, design, pareto, selection
from ruledsl.ablation.design import around
from ruledsl.ablation.options import SelectOptions
from ruledsl.api.experiment import Experiment
from ruledsl.engine.subsets.conditions import Formulas


@pytest.fixture(scope="module")
def golds(examples):
    return [ruledsl.read_gold(examples / name) for name in ("health.conllu", "exercise.conllu")]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("cubes", [0, 1, 200])
def test_counts_around_centres_are_those_of_the_listed_subsets(seed, cubes):
    rng = np.random.default_rng(seed)
    table = rng.choice(np.array([-1, 0, 1], np.int8), (cubes, 9), p=[0.1, 0.8, 0.1])
    table[np.arange(cubes), rng.integers(8, size=cubes)] = 1
    size = min(cubes, 60)
    formulas = Formulas(np.arange(cubes) % max(size, 1), table, size)
    centres, weight = rng.random((20, 9)) < 0.6, rng.integers(4, size=size)
    (found,), (listed,) = formulas.count_around(centres, weight), formulas.count(around(centres), weight)
    assert found.ravel().tolist() == listed.tolist()


@pytest.mark.parametrize("match", ["exact", "arguments", "carb"])
def test_scores_and_objections_around_centres_are_those_of_the_listed_subsets(golds, monkeypatch, match):
    monkeypatch.setattr(datasets, "MANY_RULES", 0)
    evaluator = Experiment("std:paper", SelectOptions(match=match)).evaluator(golds, "f1")
    centres = np.random.default_rng(0).random((6, 10)) < 0.7
    marks = [np.arange(len(gold.corpus)) % 3 > 0 for gold in golds]
    found = evaluator.scores_around(centres, marks)
    assert np.array_equal(found.reshape(2, -1), evaluator.scores(around(centres), marks))
    assert np.array_equal(evaluator.allowed_around(centres).ravel(), evaluator.allowed(around(centres)))


def test_significance_is_the_same_with_the_pairs_unlisted(golds, monkeypatch):
    copies = "".join(f"rule copy{n}: path <nsubj >prep >pobj -> extract\n" for n in range(20))
    rules, tests = ruledsl.loads(f'use "std:paper"\n{copies}'), ["r1", "r0", "r3,copy1"]
    listed = ruledsl.significance(rules, golds[0], tests, subsets=200)
    for module in design, datasets:
        monkeypatch.setattr(module, "MANY_RULES", 0)
    assert ruledsl.significance(rules, golds[0], tests, subsets=200).to_json() == listed.to_json()


def test_the_search_loses_nothing_by_keeping_only_contenders(golds, monkeypatch):
    monkeypatch.setattr(selection, "EXACT_RULES", 0)
    found = ruledsl.select("std:paper", golds, folds=2)
    monkeypatch.setattr(pareto, "_contenders", lambda centres, near: np.ones(near.shape[1:], bool))
    assert ruledsl.select("std:paper", golds, folds=2).to_json() == found.to_json()
