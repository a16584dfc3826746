"""Pearson's chi-square test of independence on a table with two rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ruledsl.arrays import Floats, Ints

# Below this expected count the chi-square distribution is a poor guide to p.
THIN = 5
BATCH = 100_000


@dataclass(frozen=True)
class ChiSquare:
    """A table and its test. The figures are None if a row is empty, or one class has nearly everything."""

    table: list[list[int]]
    expected: list[list[float]]
    chi2: float | None = None
    df: int | None = None
    p: float | None = None
    p_exact: float | None = None  # by resampling, for thin tables only
    significant: bool = False
    p_is_bound: bool = False  # no random table was as extreme, so the true p is below `p_exact`

    @property
    def deciding_p(self) -> float | None:
        return self.p if self.p_exact is None else self.p_exact


def untested(table: Ints) -> ChiSquare:
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / max(table.sum(), 1)
    return ChiSquare(table.tolist(), expected.tolist())


def chi_square(table: Ints, alpha: float, seed: int) -> ChiSquare:
    """Test a table without continuity correction, leaving out its empty columns.

    >>> test = chi_square(np.array([[8, 5, 7, 9], [8, 7, 12, 10]]), alpha=0.1, seed=0)
    >>> round(test.chi2, 3), test.df, round(test.p, 3)
    (0.743, 3, 0.863)
    """
    result, used = untested(table), table.sum(axis=0) > 0
    expected, df = np.array(result.expected), int(used.sum()) - 1
    if df < 1 or not table.sum(axis=1).all():
        return result
    from scipy.special import chdtrc

    chi2 = float(((table - expected)[:, used] ** 2 / expected[:, used]).sum())
    p = float(chdtrc(df, chi2))
    p_exact, bound = None, False
    if expected[:, used].min() < THIN:
        # Every table is at least as uneven as an even one, so that case needs no resampling.
        p_exact, bound = _resampled_p(table[:, used], alpha, seed) if chi2 else (1.0, False)
    significant = (p if p_exact is None else p_exact) <= alpha
    return ChiSquare(table.tolist(), expected.tolist(), chi2, df, p, p_exact, significant, bound)


def _resampled_p(table: Ints, alpha: float, seed: int) -> tuple[float, bool]:
    """The share of random tables with the same totals and at least this chi-square, and whether none had."""
    # The least p that n tables can give is 1 / (n + 1), so a strict alpha needs more of them.
    tables = round(min(max(100 / alpha, 10_000), 1_000_000)) - 1
    columns, size = table.sum(axis=0), table[0].sum()
    expected = columns * size / columns.sum()

    def unevenness(rows: Ints) -> Floats:
        """With the totals fixed, chi-square is a multiple of this sum over the first row."""
        sums: Floats = ((rows - expected) ** 2 / columns).sum(axis=-1)
        return sums

    # scipy.stats samples the same distribution, but takes longer to import than a whole run's tests take.
    rng, bound = np.random.default_rng(seed), unevenness(table[0]) * (1 - 1e-12)
    extreme = 0
    for done in range(0, tables, BATCH):
        rows = rng.multivariate_hypergeometric(columns, size, min(BATCH, tables - done))
        extreme += int((unevenness(rows) >= bound).sum())
    return (extreme + 1) / (tables + 1), not extreme
