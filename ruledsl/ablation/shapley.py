"""Shapley values: what a rule adds to the score, averaged over the orders in which rules can be added."""

from __future__ import annotations

from dataclasses import dataclass
from math import comb

import numpy as np

from ruledsl.ablation.design import Tested
from ruledsl.arrays import Bools, Floats, Ints

EXACT_RULES = 12
# Independent draws, each of several orders and their reverses.
DRAWS = 32
ORDERS = 4


@dataclass(frozen=True, eq=False)
class Shapley:
    draws: Floats  # [draw, rule]; exact values are one draw

    def of(self, tested: Tested) -> tuple[float, float | None]:
        """The sum of these rules' values, and its standard error unless it is exact."""
        sums = self.draws[:, tested].sum(axis=1)
        error = float(sums.std(ddof=1) / len(sums) ** 0.5) if len(sums) > 1 else None
        return float(sums.mean()), error


def exact(scores: Floats) -> Shapley:
    """From the score of every subset, at the index whose bits are its rules.

    >>> exact(np.array([0, 0.5, 0.5, 0.5])).draws.tolist()
    [[0.25, 0.25]]
    """
    rules = len(scores).bit_length() - 1
    weights = np.array([1 / (rules * comb(rules - 1, size)) for size in range(rules)])
    weights = weights.take(np.bitwise_count(np.arange(len(scores) // 2, dtype=np.uint32)))
    halves = (scores.reshape(-1, 2, 2**rule) for rule in range(rules))
    return Shapley(np.array([[((half[:, 1] - half[:, 0]).ravel() * weights).sum() for half in halves]]))


class Orders:
    """Random orders of the rules, with the subsets that they pass through.

    Within a draw the `costly` rules keep their order, since each new combination of them is matched anew.
    """

    def __init__(self, costly: Bools, seed: int) -> None:
        rules = len(costly)
        keys = np.random.default_rng([seed, 4]).random((DRAWS, ORDERS, rules))
        keys[:, :, costly] = keys[:, :1, costly]
        self._places: Ints = np.concatenate([keys, -keys], axis=1).argsort().argsort()
        self.subsets: Bools = (self._places[:, :, None] < np.arange(rules + 1)[:, None]).reshape(-1, rules)

    def estimate(self, scores: Floats) -> Shapley:
        """From the scores of `subsets`. Every order's gains add up to the total, so the estimates do."""
        gains = np.diff(scores.reshape(DRAWS, 2 * ORDERS, -1))
        return Shapley(np.take_along_axis(gains, self._places, axis=2).mean(axis=1))
