from itertools import product
from math import comb, prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from ruledsl.ablation.chi_square import chi_square


def run(table, alpha=0.1, seed=0):
    return chi_square(np.array(table), alpha, seed)


def exact_p(table):
    """Add up the chances of every table with the same totals that is at least as uneven."""
    table = np.array(table)
    columns, size = table.sum(axis=0), table[0].sum()
    observed = chi2_contingency(table, correction=False).statistic
    ways = sum(
        prod(map(comb, columns, row))
        for row in product(*(range(total + 1) for total in columns))
        if sum(row) == size
        and chi2_contingency([row, columns - row], correction=False).statistic >= observed - 1e-9
    )
    return ways / comb(columns.sum(), size)


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(1, 300), st.integers(1, 300)), min_size=2, max_size=6))
def test_figures_equal_scipys(columns):
    table = np.array(columns).T
    ours, theirs = run(table), chi2_contingency(table, correction=False)
    assert (ours.chi2, ours.df, ours.p) == pytest.approx((theirs.statistic, theirs.dof, theirs.pvalue))
    assert np.allclose(ours.expected, theirs.expected_freq)
    assert (ours.p_exact is not None) == (theirs.expected_freq.min() < 5)


@pytest.mark.parametrize(
    "table", [[[2, 2, 2, 1], [8, 7, 3, 0]], [[3, 0], [0, 3]], [[1, 1, 1], [1, 1, 1]], [[510, 2], [505, 7]]]
)
def test_resampled_p_is_near_the_exact_one(table):
    assert run(table).p_exact == pytest.approx(exact_p(table), abs=0.015)


def test_empty_columns_are_shown_but_not_tested():
    padded, plain = run([[0, 20, 0, 10], [0, 10, 0, 20]]), run([[20, 10], [10, 20]])
    assert (padded.chi2, padded.df, padded.p, padded.p_exact) == (plain.chi2, 1, plain.p, None)
    assert padded.expected == [[0, 15, 0, 15], [0, 15, 0, 15]]


@pytest.mark.parametrize("table", [[[9, 0, 0, 0], [7, 0, 0, 0]], [[0, 0], [4, 6]]])
def test_one_column_or_one_row_has_no_test(table):
    test = run(table)
    assert (test.chi2, test.df, test.p, test.p_exact, test.significant) == (None, None, None, None, False)


def test_the_resampled_p_decides():
    test = run([[2, 0], [0, 2]])
    assert test.p < 0.1 < test.p_exact
    assert not test.significant


def test_an_expected_count_of_five_is_not_thin():
    assert run([[7, 3], [3, 7]]).p_exact is None


def test_p_equal_to_alpha_is_significant():
    table = [[20, 10], [10, 20]]
    assert run(table, alpha=run(table).p).significant


def test_a_thin_table_can_pass_a_strict_alpha():
    assert run([[40, 0, 1], [0, 40, 0]], alpha=0.00005).significant


def test_the_seed_fixes_the_resampling():
    table = [[2, 2, 2, 1], [8, 7, 3, 0]]
    assert run(table, seed=1) == run(table, seed=1) != run(table, seed=2)
