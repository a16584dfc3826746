"""Which subsets of the rules are scored, and which of them each test counts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ruledsl import limits
from ruledsl.arrays import Bools, Ints
from ruledsl.errors import LimitError, RuledslError

# A set of rules under test (the paper's T), as ascending columns of the subset matrix.
Tested = tuple[int, ...]
Kind = Literal["all", "pairs", "listed"]

# All the subsets of ten rules. Many more would make the slightest shift significant.
DEFAULT_SIZE = 1024
# With more rules than this, the subsets that differ from another in one rule are scored without being listed.
MANY_RULES = 100


@dataclass(frozen=True, eq=False)
class Design:
    """The subsets to score."""

    kind: Kind
    subsets: Bools  # [subset, rule]
    # For pairs, the subsets that each test counts, those with T first. Otherwise every test counts them all.
    rows: Mapping[Tested, Ints] = field(default_factory=dict)
    # Subsets that stand for all that are `around` them. In `rows`, those are numbered after `subsets`.
    centres: Bools | None = None

    @property
    def size(self) -> int:
        """The most subsets that one test counts."""
        return max(map(len, self.rows.values()), default=len(self.subsets))


def choose_design(rules: int, tests: Sequence[Tested], size: int | Literal["all"], seed: int) -> Design:
    """Every subset if there are at most `size`, and otherwise that many for each test, in pairs."""
    if size == "all" or size >= 2**rules:
        if 2**rules > limits.SUBSETS:
            raise LimitError(
                f"{rules} rules have 2^{rules} subsets, and the limit is {limits.SUBSETS:,}",
                hint=f"draw a sample, as in --subsets {DEFAULT_SIZE}, or choose rules with --only",
            )
        return Design("all", every_subset(rules))
    if size < 2:
        raise RuledslError(f"--subsets must be at least 2, not {size}")
    if size * len(tests) > limits.SUBSETS:
        raise LimitError(
            f"{size:,} subsets for each of {len(tests):,} tests are more than the limit of "
            f"{limits.SUBSETS:,} in all",
            hint="lower --subsets, or choose tests with --test",
        )
    singles = [tested for tested in tests if len(tested) == 1 and rules > MANY_RULES]
    listed = [tested for tested in tests if len(tested) > 1 or not singles]
    keys = [subset_keys(_pairs(rules, tested, size // 2, seed)) for tested in listed]
    # The tests share their draws, so about half of these subsets are repeats.
    unique, found = np.unique(np.concatenate([subset_keys(np.ones((0, rules), bool)), *keys]), False, True)
    rows = dict(zip(listed, np.split(found, np.cumsum([len(part) for part in keys])), strict=False))
    if not singles:
        return Design("pairs", _unpack(unique, rules), rows)
    centres = _distinct_draws(np.zeros(rules, bool), size // 2, seed)
    first = len(unique) + (1 + rules) * np.arange(len(centres))
    for (rule,) in singles:
        rows[rule,] = (first + (1 + rule) * np.array([~centres[:, rule], centres[:, rule]])).ravel()
    return Design("pairs", _unpack(unique, rules), rows, centres)


def _pairs(rules: int, tested: Tested, pairs: int, seed: int) -> Bools:
    """Distinct draws of the other rules: first each with all of T, then each with a proper part of T."""
    inside = np.zeros(rules, bool)
    inside[list(tested)] = True
    others = rules - len(tested)
    if 2**others <= pairs:
        draws = np.ones((2**others, rules), bool)
        draws[:, ~inside] = every_subset(others)
    else:
        draws = _distinct_draws(inside, pairs, seed)
    rng = np.random.default_rng([seed, 1])
    while (whole := np.flatnonzero(draws[:, inside].all(axis=1))).size:
        draws[np.ix_(whole, inside)] = rng.integers(2, size=(len(whole), len(tested)), dtype=bool)
    return np.concatenate([draws | inside, draws])


def _distinct_draws(inside: Bools, wanted: int, seed: int) -> Bools:
    """The first draws that differ outside T.

    Every test reads the same stream, so its subsets don't depend on which other tests are run.
    """
    rng = np.random.default_rng([seed, 0])
    draws = np.empty((0, len(inside)), bool)
    while len(draws) < wanted:
        draws = np.concatenate([draws, rng.integers(2, size=(wanted, len(inside)), dtype=bool)])
        draws = draws[np.sort(np.unique(subset_keys(draws | inside), return_index=True)[1])]
    return draws[:wanted]


def every_subset(rules: int) -> Bools:
    """Row i has the rules whose bits are set in i."""
    return _unpack(np.arange(2**rules, dtype="<u4"), rules)


def combinations(rules: int, varied: Sequence[int]) -> Bools:
    """Every choice of the `varied` rules, with all the others."""
    subsets = np.ones((2 ** len(varied), rules), bool)
    subsets[:, varied] = every_subset(len(varied))
    return subsets


def around(centres: Bools, rules: Bools | None = None) -> Bools:
    """Each centre, followed by the subsets that differ from it in one rule, or in one of the marked rules.

    >>> around(np.array([[True, False]])).astype(int).tolist()
    [[1, 0], [0, 0], [1, 1]]
    """
    switched = np.arange(centres.shape[1]) if rules is None else rules.nonzero()[0]
    subsets = centres[:, None].repeat(1 + len(switched), axis=1)
    subsets[:, 1 + np.arange(len(switched)), switched] ^= True
    return subsets.reshape(-1, centres.shape[1])


def sizes_of(subsets: Bools) -> Ints:
    """The number of rules in each subset."""
    sizes: Ints = np.bitwise_count(np.packbits(subsets, axis=1)).sum(axis=1, dtype=np.intp)
    return sizes


def in_order(subsets: Bools) -> Ints:
    """The row of each distinct subset, in the order of `every_subset`."""
    octets = np.ascontiguousarray(np.packbits(subsets, axis=1, bitorder="little")[:, ::-1])
    return np.unique(octets.view(f"V{octets.shape[1]}").ravel(), return_index=True)[1]


def subset_keys(subsets: Bools) -> NDArray[Any]:
    """One sortable value a subset. Up to 64 rules it is an integer, which sorts much faster than bytes."""
    packed = np.packbits(subsets, axis=1, bitorder="little")
    width = max(packed.shape[1], 8)
    padded = np.zeros((len(packed), width), np.uint8)
    padded[:, : packed.shape[1]] = packed
    return padded.view("<u8" if width == 8 else f"V{width}").ravel()


def _unpack(keys: NDArray[Any], rules: int) -> Bools:
    packed = keys.view(np.uint8).reshape(len(keys), keys.itemsize)
    return np.unpackbits(packed, axis=1, count=rules, bitorder="little").view(bool)
