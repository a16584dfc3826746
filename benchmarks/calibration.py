"""Do the paired test and the intervals keep their promises? A simulation in which the truth is known.

Sentences are drawn from a population of a million, in which the other rules have an F1 of about 0.55 and
the tested rule fires in some share of the sentences. The true delta is the population's.
"""

import argparse

import numpy as np
from harness import show

from ruledsl.ablation.datasets import score
from ruledsl.ablation.effects import measure
from ruledsl.ablation.evidence import pooled

POPULATION = 1_000_000
ALPHA = 0.1
# The share of sentences in which a rule fires, for each size of corpus.
SHARES = {50: {"common": 0.5, "rare": 0.1}, 500: {"common": 0.3, "rare": 0.015}}
DOCUMENT = 10  # sentences
FIGURES = "delta", "rejects", "intervals", "covers", "percentile covers"


def population(rng, share, kind, quality, clustered=False):
    """The counts of each sentence with the rule and without. `quality` is its chance to be right.

    If `clustered`, each document has a chance of its own, and results within it correlate by a third.
    """
    if clustered:
        quality = rng.beta(2 * quality, 2 * (1 - quality), POPULATION // DOCUMENT).repeat(DOCUMENT)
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


def break_even(rng, share, clustered):
    """An extract rule that leaves F1 as it is: one whose precision is half of that F1."""
    quality = 0.27
    for _ in range(3):
        present, absent = population(rng, share, "extract", quality, clustered)
        quality = float(score(absent.sum(axis=0), "f1")) / 2
    return present, absent


def percentile_bootstrap(rng, present, absent):
    weights = rng.multinomial(len(present), np.full(len(present), 1 / len(present)), 400)
    return np.quantile(score(weights @ present, "f1") - score(weights @ absent, "f1"), [0.025, 0.975])


def cases(rng, share, clustered=False):
    yield "null merge", population(rng, share, "merge", 0.5, clustered)
    yield "break-even extract", break_even(rng, share, clustered)
    yield "good extract", population(rng, share, "extract", 0.8, clustered)
    yield "junk extract", population(rng, share, "extract", 0.1, clustered)
    yield "good drop", population(rng, share, "drop", 0.9, clustered)


def simulate(rng, present, absent, sentences, runs, drawn=1, unit=1):
    """The share of runs that reject, and the intervals: how many, how often ours and plain ones cover.

    Sentences are `drawn` so many in a row, and a `unit` of evidence has so many.
    """
    truth = score(present.sum(axis=0), "f1") - score(absent.sum(axis=0), "f1")
    rejected, covered = 0, []
    for run in range(runs):
        rows = drawn * rng.integers(POPULATION // drawn, size=(sentences // drawn, 1)) + np.arange(drawn)
        counts = pooled(np.array([present[rows.ravel()], absent[rows.ravel()]]), np.arange(sentences) // unit)
        (change,) = measure(counts[0], counts[1:], "f1", 999, run, "document" if unit > 1 else "sentence")
        rejected += change.p <= ALPHA
        if change.interval:
            plain = percentile_bootstrap(rng, *counts)
            covered.append([low <= truth <= high for low, high in (change.interval, plain)])
    return f"{truth:+.3f}", f"{rejected / runs:.3f}", len(covered), *(f"{x:.3f}" for x in np.mean(covered, 0))


def by_sentence(runs):
    rng, rows = np.random.default_rng(0), [("rule", "sentences", "fires", *FIGURES)]
    for sentences, shares in SHARES.items():
        for name, share in shares.items():
            found = list(cases(rng, share))
            rows += [
                (case, sentences, name, *simulate(rng, *sides, sentences, runs)) for case, sides in found
            ]
    show(f"The paired test at alpha {ALPHA}, and 95% intervals; {runs:,} corpora a row", rows)


def by_document(runs):
    rng, rows = np.random.default_rng(1), [("rule", "unit", *FIGURES)]
    for case, sides in cases(rng, 0.5, clustered=True):
        for name, unit in ("sentence", 1), ("document", DOCUMENT):
            rows.append((case, name, *simulate(rng, *sides, 20 * DOCUMENT, runs, DOCUMENT, unit)))
    show(f"The same on 20 documents of {DOCUMENT} sentences with correlated results", rows)


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--runs", type=int, default=500, help="corpora for each row")
    runs = arguments.parse_args().runs
    by_sentence(runs)
    by_document(runs)


if __name__ == "__main__":
    main()
