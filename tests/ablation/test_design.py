from collections import Counter

import numpy as np
import pytest

from ruledsl.ablation.classes import PAPER_BOUNDS, choose_classes, classify
from ruledsl.ablation.design import DEFAULT_SIZE, choose_design
from ruledsl.ablation.options import SignificanceOptions
from ruledsl.ablation.shift import shifts
from ruledsl.errors import LimitError, RuledslError

SETTINGS = SignificanceOptions(classes=PAPER_BOUNDS)


def singles(rules):
    return [(rule,) for rule in range(rules)]


def halves(design, tested):
    return np.split(design.subsets[design.rows[tested]], 2)


def distinct(subsets):
    return len(np.unique(subsets, axis=0))


@pytest.mark.parametrize(("rules", "size"), [(1, DEFAULT_SIZE), (10, DEFAULT_SIZE), (12, "all"), (4, 16)])
def test_a_census_has_every_subset_once(rules, size):
    design = choose_design(rules, singles(rules), size, 0)
    assert design.kind == "all"
    assert distinct(design.subsets) == len(design.subsets) == design.size == 2**rules


@pytest.mark.parametrize("rules", [11, 12, 64, 70])
def test_pairs_are_distinct_and_differ_only_in_t(rules):
    tests = [(0,), (rules - 1,), (2, 5), (1, 3, 4)]
    design = choose_design(rules, tests, DEFAULT_SIZE, 0)
    assert distinct(design.subsets) == len(design.subsets)
    for tested in tests:
        present, absent = halves(design, tested)
        others = np.delete(present, tested, axis=1)
        assert distinct(others) == len(others) == min(512, 2 ** (rules - len(tested)))
        assert (others == np.delete(absent, tested, axis=1)).all()
        assert present[:, tested].all()
        assert not absent[:, tested].all(axis=1).any()


def test_a_set_of_all_the_rules_has_one_pair():
    tested = tuple(range(12))
    assert choose_design(12, [tested], DEFAULT_SIZE, 0).size == 2


def test_proper_parts_are_equally_likely():
    _, absent = halves(choose_design(30, [(2, 5)], 6000, 0), (2, 5))
    parts = Counter(map(tuple, absent[:, [2, 5]].tolist()))
    assert len(parts) == 3
    assert all(900 < count < 1100 for count in parts.values())


def test_tests_share_their_draws():
    design = choose_design(40, singles(40), DEFAULT_SIZE, 0)
    assert len(design.subsets) == 512 * 41


def test_a_test_depends_on_the_seed_and_not_on_the_other_tests():
    alone = halves(choose_design(12, [(3,)], DEFAULT_SIZE, 7), (3,))
    assert np.array_equal(alone, halves(choose_design(12, singles(12), DEFAULT_SIZE, 7), (3,)))
    assert not np.array_equal(alone, halves(choose_design(12, [(3,)], DEFAULT_SIZE, 8), (3,)))


def test_designs_out_of_range_are_refused():
    with pytest.raises(LimitError, match=r"2\^23"):
        choose_design(23, singles(23), "all", 0)
    with pytest.raises(LimitError, match="each of 60 tests"):
        choose_design(60, singles(60), 1_000_000, 0)
    with pytest.raises(RuledslError, match="at least 2"):
        choose_design(5, singles(5), 1, 0)


@pytest.mark.parametrize(("rules", "size"), [(10, DEFAULT_SIZE), (18, DEFAULT_SIZE), (10, 100)])
@pytest.mark.parametrize("seed", range(5))
def test_good_harmful_and_dead_rules_are_told_apart(rules, size, seed):
    gains = np.r_[0, 0.3, -0.3, np.random.default_rng(seed).dirichlet(np.ones(rules - 3)) * 0.4]
    design = choose_design(rules, singles(3), size, seed)
    dead, good, harmful = shifts(0.3 + design.subsets @ gains, design, singles(3), SETTINGS).values()
    assert (dead.test.chi2, dead.test.significant, dead.direction) == (0, False, "none")
    assert (good.test.significant, good.direction) == (True, "up")
    assert (harmful.test.significant, harmful.direction) == (True, "down")
    assert good.mean_with - good.mean_without == pytest.approx(0.3)


@pytest.mark.parametrize("size", ["all", 40])
def test_tables_equal_counting_by_hand(size):
    tests = [(0,), (1, 4), (2, 3, 6)]
    design = choose_design(7, tests, size, 0)
    correct = np.random.default_rng(0).integers(0, 91, len(design.subsets))
    for tested, shift in shifts(correct / 90, design, tests, SETTINGS).items():
        table = [[0] * 4, [0] * 4]
        for row in design.rows.get(tested, range(len(correct))):
            absent = not all(design.subsets[row, rule] for rule in tested)
            table[absent][sum(int(correct[row]) >= bound for bound in (18, 45, 72))] += 1
        assert shift.test.table == table


def test_a_score_on_a_bound_is_in_the_class_above():
    scores = np.array([0, 19 / 100, 20 / 100, 18 / 90, 0.3 - 0.1, 45 / 90, 0.7 + 0.1, 1])
    assert classify(scores, PAPER_BOUNDS)[0].tolist() == [0, 0, 1, 1, 1, 2, 3, 3]
    assert classify(np.array([30 / 90]), choose_classes("1/3"))[0].tolist() == [1]


@pytest.mark.parametrize(
    ("scores", "sizes"),
    [(range(8), [2, 2, 2, 2]), ([0] * 7 + [1], [7, 1]), ([0] + [1] * 7, [1, 7]), ([3] * 4, [4])],
)
def test_quartiles_keep_ties_together_and_leave_no_class_empty(scores, sizes):
    classes, bounds = classify(np.array(scores) / 100, "quartiles")
    assert np.bincount(classes, minlength=len(bounds) + 1).tolist() == sizes


@pytest.mark.parametrize("given", ["0.1,0.3", "0, .1, .3, 1", "10%,30 %", "0,1; 0,3", "0.1 0.3", [0.1, 0.3]])
def test_ways_to_write_bounds(given):
    assert choose_classes(given) == (0.1, 0.3)


@pytest.mark.parametrize("given", ["", "0,1", "0,5", "0.5,0.2", "0.2,0.2", "20,50", "nan", "quartile", []])
def test_bad_bounds_are_refused(given):
    with pytest.raises(RuledslError, match="--classes"):
        choose_classes(given)
