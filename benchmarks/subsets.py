"""Scoring all 1,024 subsets of the paper's rules at once, beside running each of them."""

from itertools import product

import numpy as np
from harness import ROOT, agree, parser, show, timed

import ruledsl
from ruledsl.extraction.ruleset import RuleSet
from ruledsl.scoring.modes import judge
from ruledsl.scoring.subsets import SubsetScorer


def at_once(ruleset, gold, mode, subsets):
    tally = SubsetScorer(ruleset, gold, mode, subsets).totals(subsets)
    return list(zip(tally.extracted.tolist(), tally.correct.tolist(), strict=True))


def one_by_one(rulesets, gold, mode):
    judgements = (judge(ruleset.extract(gold.corpus).frame, gold, mode) for ruleset in rulesets)
    return [(len(np.unique(each.key)), len(np.unique(each.key[each.hit >= 0]))) for each in judgements]


def main():
    data = parser(__doc__).parse_args().data
    ruleset = ruledsl.load("std:paper").ruleset
    subsets = np.array(list(product([False, True], repeat=len(ruleset.rules))))
    rulesets = [RuleSet([rule for rule, on in zip(ruleset.rules, row, strict=True) if on]) for row in subsets]
    rows = [("corpus", "words", "at once ms", "one by one ms", "ratio")]
    for path, mode in (
        (ROOT / "examples/health.conllu", "exact"),
        (data / "domains/phee-dev.tsv", "arguments"),
    ):
        gold = ruledsl.read_gold(path)
        ours, scores = timed(at_once, ruleset, gold, mode, subsets, runs=5)
        plain, expected = timed(one_by_one, rulesets, gold, mode, runs=1)
        agree(path.name, scores, expected)
        rows.append(
            (
                path.name,
                len(gold.corpus.head),
                f"{ours * 1000:.0f}",
                f"{plain * 1000:.0f}",
                f"{plain / ours:.0f}x",
            )
        )
    show("All subsets of std:paper", rows)


if __name__ == "__main__":
    main()
