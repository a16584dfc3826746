"""Random rule sets with copies, covers and junk, and labelled sentences of the population that they suit."""

import warnings

import numpy as np
import polars as pl

import ruledsl
from ruledsl.ablation.design import every_subset
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.evaluation.subsets import SubsetScorer
from tests.random_rules import corpus_of

KINDS = 12
SVO = "s <nsubj v[lemma={}] >dobj o -> extract (s, v, o)"


class Population:
    """A sentence has a verb of one kind, which decides how likely it is to state its triple."""

    def __init__(self, seed, size):
        self.rng = rng = np.random.default_rng(seed)
        self.share = rng.dirichlet(np.full(KINDS, 1.5))
        self.truth = rng.choice([0.0, 0.1, 0.3, 0.5, 0.9, 1.0], KINDS)
        self.truth[:2] = 0.95
        bodies = [SVO.format("v0 | v1"), "o >compound c -> merge"]
        while len(bodies) < size:
            kinds = " | ".join(f"v{kind}" for kind in rng.choice(KINDS, rng.integers(1, 5), replace=False))
            bodies.append(
                rng.choice(
                    [
                        rng.choice(bodies),
                        SVO.format(kinds),
                        SVO.format(kinds),
                        f"s <nsubj v[lemma={kinds}] >_ o -> extract (s, v, o)",
                        f"s <_ v[lemma={kinds}] >_ o -> extract (s, v, o)",
                        f"v[lemma={kinds}] >dobj _ -> drop v",
                    ]
                )
            )
        self.rules = ruledsl.loads(
            "\n".join(f"rule r{n}: {body}" for n, body in enumerate(rng.permutation(bodies)))
        )

    def sample(self, size):
        trees, labels = [], []
        for number, kind in enumerate(self.rng.choice(KINDS, size, p=self.share)):
            words = [(f"s{number}", 1, "nsubj"), (f"v{kind}", -1, "ROOT"), ("acid", 1, "dobj")]
            if compound := self.rng.random() < 0.4:
                words.insert(2, ("folic", 3, "compound"))
            if self.rng.random() < 0.5:
                words.append(("fast", 1, "advmod"))
            trees.append(
                [{"form": w, "lemma": w, "pos": "X", "feats": "_", "head": h, "dep": d} for w, h, d in words]
            )
            if self.rng.random() < self.truth[kind]:
                labels.append((number, f"s{number}", f"v{kind}", "folic acid" if compound else "acid"))
        schema = ["sentence_index", "subject", "relation", "object"]
        return Gold("sample", corpus_of(trees), pl.DataFrame(labels, schema, orient="row"))


def follow_advice(seed, sentences=500):
    """F1 on the labels before and after the advice, then on fresh sentences: before, after and best."""
    population = Population(seed, 6 + seed % 11)
    rules, labelled, fresh = population.rules, population.sample(sentences), population.sample(3000)
    advice = ruledsl.significance(rules, labelled).advice
    given = [ruledsl.evaluate(each, labelled).f1 for each in (rules, rules.choose(None, advice.remove))]
    assert np.allclose(given, [advice.score_before, advice.score_after])
    subsets = every_subset(len(rules))
    scores = SubsetScorer(rules.ruleset, fresh, None, subsets).totals(subsets).metric("f1")
    advised = sum(2**bit for bit, name in enumerate(rules.names) if name not in advice.remove)
    return *given, scores[-1], scores[advised], scores.max()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for sentences in (500, 50):
        runs = np.array([follow_advice(seed, sentences) for seed in range(1000, 1200)])
        before, after, everything, advised, best = runs.T
        print(
            f"{sentences} sentences, {len(runs)} runs: lower on the labels {(after < before).mean():.1%}, "
            f"lower on fresh sentences {(advised < everything).mean():.1%}, "
            f"within .02 of the best {(best - advised <= 0.02).mean():.1%}"
        )
