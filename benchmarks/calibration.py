"""Do the paired test and the intervals keep their promises? A simulation in which the truth is known.

Sentences are drawn from a population of a million, in which the other rules have an F1 of about 0.55 and
the tested rule fires in some share of the sentences. The true delta is the population's.
"""

import argparse

import numpy as np
from harness import show

from ruledsl.ablation.datasets import score
from ruledsl.ablation.effects import measure

POPULATION = 1_000_000
ALPHA = 0.1
# The share of sentences in which a rule fires, for each size of corpus.
SHARES = {50: {"common": 0.5, "rare": 0.1}, 500: {"common": 0.3, "rare": 0.015}}


def population(rng, share, kind, quality):
    """The counts of each sentence with the rule and without. `quality` is its chance to be right."""
    gold = rng.poisson(1.6, POPULATION)
    found, wrong = rng.binomial(gold, 0.5), rng.poisson(0.5, POPULATION)
    fires = rng.random(POPULATION) < share
    # A rule may fire several times in a sentence, and is then right or wrong in all of them.
    times = fires * (1 + rng.poisson(0.3, POPULATION))
    right = rng.random(POPULATION) < quality
    good, bad = times * right, times * ~right
    gold, extracted = gold + good, found + wrong
    if kind == "extract":
        sides = (gold, extracted + times, found + good), (gold, extracted, found)
    elif kind == "merge":
        sides = (gold + bad, extracted + times, found + good), (gold + bad, extracted + times, found + bad)
    else:
        sides = (gold - good + bad, extracted, found), (gold - good + bad, extracted + times, found + bad)
    return [np.stack([*side, side[2]], axis=1).astype(float) for side in sides]


def break_even(rng, share):
    """An extract rule that leaves F1 as it is: one whose precision is half of that F1."""
    quality = 0.27
    for _ in range(3):
        present, absent = population(rng, share, "extract", quality)
        quality = float(score(absent.sum(axis=0), "f1")) / 2
    return present, absent


def percentile_bootstrap(rng, present, absent):
    weights = rng.multinomial(len(present), np.full(len(present), 1 / len(present)), 400)
    return np.quantile(score(weights @ present, "f1") - score(weights @ absent, "f1"), [0.025, 0.975])


def simulate(rng, present, absent, sentences, runs):
    """The share of runs that reject, and the intervals: how many, how often ours and plain ones cover."""
    truth = score(present.sum(axis=0), "f1") - score(absent.sum(axis=0), "f1")
    rejected, covered = 0, []
    for run in range(runs):
        rows = rng.integers(POPULATION, size=sentences)
        (change,) = measure(present[rows], absent[None, rows], "f1", 999, run)
        rejected += change.p <= ALPHA
        if change.interval:
            plain = percentile_bootstrap(rng, present[rows], absent[rows])
            covered.append([low <= truth <= high for low, high in (change.interval, plain)])
    return f"{truth:+.3f}", f"{rejected / runs:.3f}", len(covered), *(f"{x:.3f}" for x in np.mean(covered, 0))


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--runs", type=int, default=500, help="corpora for each row")
    runs = arguments.parse_args().runs
    rng = np.random.default_rng(0)
    rows = [("rule", "sentences", "fires", "delta", "rejects", "intervals", "covers", "percentile covers")]
    for sentences, shares in SHARES.items():
        for name, share in shares.items():
            cases = {
                "null merge": population(rng, share, "merge", 0.5),
                "break-even extract": break_even(rng, share),
                "good extract": population(rng, share, "extract", 0.8),
                "junk extract": population(rng, share, "extract", 0.1),
                "good drop": population(rng, share, "drop", 0.9),
            }
            rows += [
                (case, sentences, name, *simulate(rng, *sides, sentences, runs))
                for case, sides in cases.items()
            ]
    show(f"The paired test at alpha {ALPHA}, and 95% intervals; {runs:,} corpora a row", rows)


if __name__ == "__main__":
    main()
