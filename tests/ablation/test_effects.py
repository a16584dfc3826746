"""The paired test, the intervals and the Shapley values, each beside a plain twin."""

from itertools import permutations, product

import numpy as np
import pytest
from scipy.stats import bootstrap

import ruledsl
from ruledsl.ablation import paired, shapley
from ruledsl.ablation.datasets import score
from ruledsl.ablation.design import every_subset
from ruledsl.ablation.effects import measure
from ruledsl.evaluation.tally import Tally


def sentences(rng, count, partial=False):
    """Counts with a rule and without it."""
    gold = rng.integers(1, 4, count)
    sides = []
    for _ in range(2):
        correct = rng.binomial(gold, 0.5)
        credit = correct * (rng.random((2, count)) if partial else np.ones((2, 1)))
        sides.append(np.stack([gold, correct + rng.integers(2, size=count), *credit], axis=1))
    return sides


@pytest.mark.parametrize("metric", ["ratio", "precision", "f1"])
@pytest.mark.parametrize("seed", range(4))
def test_the_exact_p_is_that_of_trying_every_swap(metric, seed):
    present, absent = sentences(np.random.default_rng(seed), 10, partial=seed % 2)
    swaps = np.array(list(product([0, 1], repeat=10)))
    moved = swaps @ (present - absent)
    deltas = abs(score(present.sum(0) - moved, metric) - score(absent.sum(0) + moved, metric))
    (change,) = measure(present, absent[None], metric, 999, 0)
    assert change.exact
    assert change.p == pytest.approx((deltas >= deltas[0] - 1e-12).mean())


def test_the_sampled_p_is_near_the_exact_one(monkeypatch):
    absent = np.tile([1.0, 1, 1, 1], (300, 1))
    present = absent.copy()
    present[:150] += [0, 1, 0, 0]
    present[150:280] += [0, 0, -1, -1]
    present[200:], absent[200:] = absent[200:].copy(), present[200:].copy()
    (exact,) = measure(present, absent[None], "f1", 19999, 0)
    monkeypatch.setattr(paired, "OUTCOMES", 2**20)
    (listed,) = measure(present, absent[None], "f1", 19999, 0)
    assert (exact.exact, listed.exact) == (False, True)
    assert 0.001 < listed.p < 0.9
    assert exact.p == pytest.approx(listed.p, abs=0.01)


def test_on_many_sentences_the_interval_is_scipys():
    present, absent = sentences(np.random.default_rng(1), 600)

    def delta(rows):
        return score(present[rows].sum(0), "f1") - score(absent[rows].sum(0), "f1")

    plain = bootstrap([np.arange(600)], delta, n_resamples=2000, method="percentile", rng=0)
    (change,) = measure(present, absent[None], "f1", 999, 0)
    assert change.interval == pytest.approx(tuple(plain.confidence_interval), abs=0.004)


@pytest.mark.parametrize(("differing", "has_interval"), [(0, False), (4, False), (5, True)])
def test_an_interval_takes_five_differing_sentences(differing, has_interval):
    absent = np.tile([2.0, 1, 1, 1], (30, 1))
    present = absent + np.outer(np.arange(30) < differing, [0, 1, 1, 1])
    (change,) = measure(present, absent[None], "f1", 999, 0)
    assert (change.differing, change.interval is not None) == (differing, has_interval)
    assert change.p == min(2 / 2**differing, 1)


def test_exact_shapley_values_are_the_mean_over_all_orders():
    scores = np.random.default_rng(0).random(32)
    gains = np.zeros(5)
    for order in permutations(range(5)):
        subset = 0
        for rule in order:
            gains[rule] += (scores[subset | 1 << rule] - scores[subset]) / 120
            subset |= 1 << rule
    assert shapley.exact(scores).draws[0] == pytest.approx(gains)
    assert gains.sum() == pytest.approx(scores[-1] - scores[0])


def test_sampled_shapley_values_add_up_and_know_their_error():
    weights = np.random.default_rng(0).random(14)

    def value(subsets):
        return np.tanh(subsets @ weights / 3) * (1 + subsets[:, 0] * subsets[:, 1] * subsets[:, 9])

    truth = shapley.exact(value(every_subset(14))).draws[0]
    orders = shapley.Orders(np.arange(14) < 5, 0)
    estimate = orders.estimate(value)
    values, errors = np.array([estimate.of((rule,)) for rule in range(14)]).T
    assert values.sum() == pytest.approx(truth.sum())
    assert 0.3 < np.sqrt(np.mean(((values - truth) / errors) ** 2)) < 2
    assert len(np.unique(orders.subsets[:, :5], axis=0)) <= 32


class Votes:
    """A unit gets the best credit that a rule of the subset gives it."""

    def __init__(self, credit):
        self.credit = credit

    def by_sentence(self, subsets):
        credit = (subsets[:, :, None] * self.credit).max(axis=1)
        return Tally(np.ones(self.credit.shape[1]), np.ones_like(credit), credit, credit)

    def totals(self, subsets, sentences=None):
        credit = self.by_sentence(subsets).correct.sum(axis=1)
        return Tally(*[np.asarray(self.credit.shape[1])] * 2, credit, credit)


def test_any_scorer_can_be_tested():
    credit = np.zeros((4, 30))
    credit[0, :12], credit[1:3, 12:20] = np.linspace(0.3, 1, 12), 0.5
    dataset = ruledsl.Dataset("terms", lambda subsets, progress: Votes(credit))
    result = ruledsl.significance_of_scorers(["good", "twin", "copy", "dead"], [dataset])
    effects = [test.corpora[0].effect for test in result.tests]
    assert [(effect.verdict, effect.because_of) for effect in effects] == [
        ("helps", ()),
        ("redundant", ("copy",)),
        ("redundant", ("twin",)),
        ("never fires", ()),
    ]
    assert effects[0].delta == pytest.approx(credit[0].mean())
    assert result.removable == result.advice.remove == ("copy",)
