"""The matrix code beside the definitions, on random hierarchies."""

import random

import numpy as np
import polars as pl
import pytest

from ruledsl.corpus.knowledge.hierarchy import Hierarchy, ancestry, sparse
from ruledsl.ontology.evidence.readings import Readings
from ruledsl.ontology.measures import accuracy
from ruledsl.ontology.selection.calculus import Calculus
from ruledsl.ontology.selection.posterior import Posterior

SIZE = 10


def hierarchy(rng, most_parents):
    names = [f"c{i}" for i in range(SIZE - 1)]
    return Hierarchy(
        *ancestry(
            {n: rng.sample(names[:i], min(i, rng.randint(0, most_parents))) for i, n in enumerate(names)}
        )
    )


def paths(tree, end):
    return [[*path, end] for parent in tree.parents[end] for path in paths(tree, parent)] or [[end]]


def lies_in(tree, one, other):
    return any(other in path for path in paths(tree, one))


def plain_accuracy(tree, predicted, gold):
    if through := [path for path in paths(tree, gold) if predicted in path]:
        path = min(through, key=len)
        return (path.index(predicted) + 1) / len(path)
    scores = []
    for right in paths(tree, gold):
        if len(right) == tree.depth[gold]:
            common, length = max(
                (
                    next(
                        (i for i, (a, b) in enumerate(zip(right, path, strict=False)) if a != b), len(right)
                    ),
                    -len(path),
                )
                for path in paths(tree, predicted)
            )
            scores.append(common / (-2 * length - common))
    return max(scores)


def readings(rng):
    cues = pl.DataFrame(
        [("L", "role", rng.randint(1, 3), 2.0, 1.0, 1.0, rng.random() < 0.3) for _ in range(6)],
        ["label", "kind", "tier", "odds", "strength", "growth", "crossed"],
        orient="row",
    )
    rows = pl.DataFrame(
        [
            (cue, reading, 0.5, True, rng.random() < 0.3, rng.random() < 0.3)
            for cue in range(len(cues))
            for reading in rng.sample(range(SIZE), rng.randint(1, 3))
        ],
        ["cue", "reading", "weight", "exact", "supported", "filled"],
        orient="row",
    )
    return Readings(np.arange(len(cues)), cues, rows, pl.DataFrame())


def plain_winners(tree, found, cues, setting):
    clues = [(found.cues.row(cue, named=True), found.rows.filter(cue=cue).to_dicts()) for cue in cues]

    def key(c):
        fitting = [(cue, [r for r in rows if lies_in(tree, c, r["reading"])]) for cue, rows in clues]
        explained = [(cue, rows) for cue, rows in fitting if rows]
        tiers = tuple(sum(cue["tier"] == tier for cue, _ in explained) for tier in (1, 2, 3))
        named = [r["reading"] for _, rows in explained for r in rows if r["reading"]]
        support = sum(r["supported"] and r["reading"] == c for _, rows in explained for r in rows)
        crossed = sum(cue["crossed"] for cue, _ in explained)
        filled = sum(all(r["filled"] for r in rows) for _, rows in explained)
        credibility = (*tiers, len(named) - len(set(named)), support + crossed, -filled)
        return {"none": sum(tiers), "threshold": tiers, "credibility": credibility}[setting]

    keys = {r["reading"]: key(r["reading"]) for _, rows in clues for r in rows}
    return sorted(c for c in keys if keys[c] == max(keys.values())) or [0]


@pytest.mark.parametrize("seed", range(25))
def test_accuracy_with_several_parents(seed):
    tree = hierarchy(random.Random(seed), 3)
    pairs = [(predicted, gold) for predicted in range(SIZE) for gold in range(SIZE)]
    assert [accuracy(tree, *pair).strict for pair in pairs] == pytest.approx(
        [plain_accuracy(tree, *pair) for pair in pairs]
    )


@pytest.mark.parametrize("seed", range(15))
def test_the_three_settings(seed):
    rng = random.Random(seed)
    tree, found = hierarchy(rng, 2), readings(rng)
    for size in range(6):
        cues = rng.choices(range(len(found.cues)), k=size)
        counts = sparse([0] * size, cues, 1, (1, len(found.cues)))
        for setting in "none", "threshold", "credibility":
            ours = Calculus(tree, found).winners(counts, setting)
            assert ours.indices.tolist() == plain_winners(tree, found, cues, setting)
            assert all(lies_in(tree, each, tree.common_ancestor(ours)[0]) for each in ours.indices)
            assert tree.extent(ours)[0] == sum(
                any(lies_in(tree, c, w) for w in ours.indices) for c in range(SIZE)
            )


@pytest.mark.parametrize("seed", range(10))
def test_expected_accuracy(seed):
    rng = random.Random(seed)
    tree, chance = hierarchy(rng, 1), np.random.default_rng(seed).dirichlet(np.ones(SIZE))
    expected = Posterior(tree, readings(rng), chance, chance, chance * 0).expected_accuracy(chance[None])[0]
    plain = [
        sum(chance[gold] * plain_accuracy(tree, answer, gold) for gold in range(SIZE))
        for answer in range(SIZE)
    ]
    assert expected == pytest.approx(plain)
