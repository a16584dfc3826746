"""Would a set of rules help on new sentences? Its effect on one corpus, and the verdict."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ruledsl.ablation.classes import DIGITS
from ruledsl.ablation.datasets import Redundancy, Unit, score
from ruledsl.ablation.intervals import Interval, intervals
from ruledsl.ablation.paired import differences, permutation_p
from ruledsl.arrays import Floats

EffectVerdict = Literal["never fires", "shadowed", "redundant", "helps", "hurts", "too little evidence"]


@dataclass(frozen=True)
class PairedTest:
    """The score with a set of rules T and without it, and its p before any correction."""

    score_with: float
    score_without: float
    delta: float
    interval: Interval | None
    p: float
    exact: bool  # whether p counts every way to swap, or a sample
    differing: int  # the units in which T changes a count that the metric reads
    p_is_bound: bool  # no sampled swap was as extreme, so the true p is below this one


@dataclass(frozen=True)
class Effect(PairedTest):
    """A paired test with its corrected p, the Shapley value, and the verdict."""

    p_holm: float
    shapley: float
    shapley_error: float | None  # the standard error; None where the value is exact
    verdict: EffectVerdict
    because_of: tuple[str, ...]  # the rules that shadow or cover T


def measure(
    present: Floats, absent: Floats, metric: str, shuffles: int, seed: int, unit: Unit = "sentence"
) -> list[PairedTest]:
    """Compare the full set's [unit, count] with each test's, in [test, unit, count]."""
    changes = [differences(present, each, metric) for each in absent]
    total = present.sum(axis=0)
    found = []
    for rest, change, interval in zip(
        absent.sum(axis=1), changes, intervals(present, absent, changes, metric, seed, unit), strict=True
    ):
        high, low = float(score(total, metric)), float(score(rest, metric))
        p, exact = permutation_p(total, rest, change, metric, shuffles, seed)
        bound = not exact and p <= 1 / (shuffles + 1)
        found.append(
            PairedTest(tidy(high), tidy(low), tidy(high - low), interval, p, exact, len(change), bound)
        )
    return found


def judged(
    paired: PairedTest,
    p_holm: float,
    alpha: float,
    shapley: tuple[float, float | None],
    redundancy: Redundancy | None,
    names: Sequence[str],
) -> Effect:
    verdict: EffectVerdict = "too little evidence"
    if redundancy:
        verdict = redundancy.verdict
    elif p_holm <= alpha:
        verdict = "helps" if paired.delta > 0 else "hurts"
    value, error = shapley
    because_of = tuple(names[rule] for rule in redundancy.because_of) if redundancy else ()
    return Effect(
        **vars(paired),
        p_holm=p_holm,
        shapley=tidy(value),
        shapley_error=error and tidy(error),
        verdict=verdict,
        because_of=because_of,
    )


def tidy(value: float) -> float:
    """Without rounding noise or a negative zero."""
    return round(float(value), DIGITS) + 0.0
