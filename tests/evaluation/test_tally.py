from fractions import Fraction

import numpy as np
import pytest

from ruledsl.errors import RuledslError
from ruledsl.evaluation.tally import Tally


def test_figures_equal_hand_arithmetic():
    assert Tally.of(10, 4, 3).figures() == {"ratio": 3 / 10, "precision": 3 / 4, "f1": 6 / 14}


def test_partial_credit_keeps_precision_and_recall_apart():
    precision, recall = Fraction(3, 8), Fraction(5, 20)
    figures = Tally(*map(np.asarray, (10, 4, 1.5, 2.5))).figures()
    assert figures == {"ratio": recall, "precision": precision, "f1": float(Fraction(3, 10))}


@pytest.mark.parametrize(
    ("counts", "figures"),
    [((4, 0, 0), [0, None, 0]), ((0, 4, 0), [None, 0, 0]), ((0, 0, 0), [None, None, None])],
)
def test_an_undefined_figure_is_none_in_reports_and_zero_in_statistics(counts, figures):
    tally = Tally.of(*counts)
    assert list(tally.figures().values()) == figures
    assert [tally.metric(name) for name in tally.figures()] == [0, 0, 0]


def test_counts_broadcast_and_small_integers_do_not_overflow():
    tally = Tally.of(np.uint8(200), np.array([[200], [0]], np.uint8), np.array([[100], [0]], np.uint8))
    assert tally.metric("f1").tolist() == tally.metric("ratio").tolist() == [[0.5], [0]]


def test_unknown_metric():
    with pytest.raises(RuledslError, match="ratio, precision, f1"):
        Tally.of(1, 1, 1).metric("accuracy")


def test_recall_is_the_ratio():
    assert Tally.of(4, 2, 1).metric("Recall") == 0.25
