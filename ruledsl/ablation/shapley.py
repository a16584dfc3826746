"""Shapley values: what a rule adds to the score, averaged over the orders in which rules can be added."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from math import comb

import numpy as np

from ruledsl.ablation.datasets import CELLS_AT_ONCE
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
    """Random orders of the rules, with `subsets` for the combinations of costly rules that they pass through.

    Within a draw the `costly` rules keep their order, since each new combination of them is matched anew.
    """

    def __init__(self, costly: Bools, seed: int) -> None:
        rules = len(costly)
        keys = np.random.default_rng([seed, 4]).random((DRAWS, ORDERS, rules))
        keys[:, :, costly] = keys[:, :1, costly]
        places = np.concatenate([keys, -keys], axis=1).argsort().argsort()
        self._places: Ints = places.reshape(-1, rules).astype(np.int32)
        both_ways = self._places[::ORDERS]
        self.subsets = _prefixes(both_ways, np.pad(both_ways[:, costly] + 1, ((0, 0), (1, 0))))

    def estimate(self, score: Callable[[Bools], Floats]) -> Shapley:
        """Every order's gains add up to the total, so the estimates do."""
        orders, rules = self._places.shape
        blocks = np.array_split(self._places, min(orders * rules**2 // CELLS_AT_ONCE + 1, orders))
        lengths = np.arange(rules + 1, dtype=np.int32)[None]
        scores = np.concatenate([score(_prefixes(block, lengths)) for block in blocks])
        gains = np.take_along_axis(np.diff(scores.reshape(orders, -1)), self._places, axis=1)
        return Shapley(gains.reshape(DRAWS, -1, rules).mean(axis=1))


def _prefixes(places: Ints, lengths: Ints) -> Bools:
    """The first so many rules of each order."""
    return (places[:, None] < lengths[:, :, None]).reshape(-1, places.shape[1])
