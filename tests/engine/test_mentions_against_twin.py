"""Random rules with mentions, distances and comparisons give what brute force gives."""

import random
from collections import Counter
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import polars as pl
import pytest

import ruledsl
from ruledsl.corpus.spans import SPAN_SCHEMA, SpanLayers
from ruledsl.engine.matching import joins
from ruledsl.engine.subsets.provenance import trace
from tests.parses import conllu

LABELS, TYPES = ["amod", "conj"], ["A", "B"]


class Node(NamedTuple):
    """A word, or with a type a mention."""

    first: int
    last: int
    head: int
    type: str = ""
    id: str = ""

    @property
    def words(self):
        return range(self.first, self.last + 1)


class World:
    """Some random documents, as a corpus and as plain lists."""

    def __init__(self, rng, folder):
        self.heads, self.labels, self.pos, self.sentence, self.document = [], [], [], [], []
        self.mentions, texts = set(), []
        for number in range(10):
            start, size = len(self.heads), rng.randint(2, 5)
            order = rng.sample(range(size), size)
            heads = {word: rng.choice(order[:at]) if at else -1 for at, word in enumerate(order)}
            rows = [
                (heads[word], rng.choice(LABELS), rng.choice(["NOUN", "VERB", "_"])) for word in range(size)
            ]
            texts.append(" ".join(f"w{start + i}/{h + 1}/{d}/{p}" for i, (h, d, p) in enumerate(rows)))
            for head, label, pos in rows:
                self.heads.append(head + start if head >= 0 else -1)
                self.labels.append(label)
                self.pos.append(pos.strip("_"))
            self.sentence += [number] * size
            self.document += [number // 3] * size
            for _ in range(3):
                first = start + rng.randrange(size)
                last = min(first + rng.choice([0, 1, 1, 2]), start + size - 1)
                head = min(range(first, last + 1), key=self.depth)
                self.mentions.add(Node(first, last, head, rng.choice(TYPES), rng.choice("xy")))
        self.words = [Node(word, word, word) for word in range(len(self.heads))]
        (folder / "a.conllu").write_text(conllu(*texts))
        self.corpus = corpus = ruledsl.read(folder / "a.conllu")
        corpus.sentences = corpus.sentences.with_columns(doc_id=(pl.int_range(pl.len()) // 3).cast(pl.String))
        vars(corpus).pop("document", None), vars(corpus).pop("document_starts", None)
        spans = [(m.first, m.last, "entity", m.type, m.id) for m in sorted(self.mentions)]
        corpus.spans = SpanLayers.of(pl.DataFrame(spans, SPAN_SCHEMA, orient="row"))

    def depth(self, word):
        return 0 if self.heads[word] < 0 else 1 + self.depth(self.heads[word])

    def nodes(self, kind):
        return [m for m in self.mentions if m.type == kind] if kind else self.words

    def joined(self, a, b, sign, label):
        upper, lower = (a, b) if sign == ">" else (b, a)
        return any(
            self.heads[word] in upper.words
            and self.labels[word] == label
            and word not in upper.words
            and self.heads[word] not in lower.words
            for word in lower.words
        )

    def leads(self, a, steps, b):
        """Whether the steps lead from one node to another, or with None to any. Between steps are words."""
        for taken in product(*([[s], []] if s[2] == "?" else [[s]] for s in steps)):
            taken = [step for each in taken for step in each]
            if not taken and (b is None or a == b or (a.head == b.head and not (a.type and b.type))):
                return True
            here = {a}
            for at, (sign, label, _, kind) in enumerate(taken, 1):
                there = self.nodes(kind or (b.type if b and at == len(taken) else ""))
                here = {y for x in here for y in there if self.joined(x, y, sign, label)}
            if taken and any(b is None or each == b or (not b.type and each.head == b.head) for each in here):
                return True
        return False

    def near(self, a, b, unit, most):
        sentences = abs(self.sentence[a.head] - self.sentence[b.head])
        if unit == "words":
            return not sentences and min(abs(x - y) for x in a.words for y in b.words) <= most
        return self.document[a.head] == self.document[b.head] and (unit == "document" or sentences <= most)

    def rank(self, mention):
        rivals = (m for m in self.nodes(mention.type) if self.document[m.head] == self.document[mention.head])
        counts = Counter(m.id for m in rivals)
        return 1 + sum(count > counts[mention.id] for count in counts.values())


def coincide(a, b):
    return a[:2] == b[:2] if a.type and b.type else bool(set(a.words) & set(b.words))


def random_steps(rng):
    """Only a first step is optional, so that the last says what the path arrives at."""

    def step(repeat):
        return (
            rng.choice("<>"),
            rng.choice(LABELS),
            repeat,
            "" if repeat else rng.choice(["", "", "", *TYPES]),
        )

    return [step("")] if rng.random() < 0.5 else [step(rng.choice(["", "", "?"])), step("")]


def written(steps):
    return " ".join(
        f"{sign}{label}{f'[is {kind}]' * bool(kind)}{repeat}" for sign, label, repeat, kind in steps
    )


def random_rule(rng, world):
    """A premise over `a` and `b`, the types of these, and the same premise as a function."""
    kinds = rng.choice([("A", "B"), ("A", "A"), ("A", ""), ("", "B"), ("", "")])
    tests, clauses, checks = [[f"is {kind}"] * bool(kind) for kind in kinds], [], []
    steps, extra = random_steps(rng), random_steps(rng)
    unit, most = rng.choice([("words", 1), ("words", 2), ("sentences", 0), ("sentences", 1), ("document", 0)])
    within = f"within {unit if unit == 'document' else f'{most} {unit}'} of"
    if linked := rng.random() < 0.6:
        checks.append(lambda a, b: world.leads(a, steps, b))
    if not linked or rng.random() < 0.2:
        clauses.append(f"where a {within} b")
        checks.append(lambda a, b: world.near(a, b, unit, most))
    match rng.randrange(9):
        case 0:
            clauses.append(f"unless a {written(extra)} _")
            checks.append(lambda a, b: not world.leads(a, extra, None))
        case 1:
            tests[1].append(f"has {written(extra)}")
            checks.append(lambda a, b: world.leads(b, extra, None))
        case 2:
            clauses.append("where a.pos != b.pos")
            checks.append(lambda a, b: len({world.pos[a.head], world.pos[b.head]} - {""}) == 2)
        case 3 if kinds[0]:
            tests[0].append("rank=1")
            checks.append(lambda a, b: world.rank(a) == 1)
        case 4 if all(kinds):
            clauses.append("where a.id = b.id")
            checks.append(lambda a, b: a.id == b.id)
        case 5:
            clauses.append(f"unless (c[is B, pos=NOUN] where c {within} a)")
            nouns = [m for m in world.nodes("B") if world.pos[m.head] == "NOUN"]
            checks.append(lambda a, b: not any(world.near(a, c, unit, most) for c in nouns))
        case 6:
            clauses.append(f"unless b {written(extra)} a")
            checks.append(lambda a, b: not world.leads(b, extra, a))
        case 7 if not kinds[1]:
            tests[1].append("not is A")
            checks.append(lambda a, b: not any(b.head in m.words for m in world.nodes("A")))
        case 8:
            clauses.append("where a before b")
            checks.append(lambda a, b: a.head < b.head)
    a, b = (name + f"[{', '.join(own)}]" * bool(own) for name, own in zip("ab", tests, strict=True))
    premise = f"{a} {written(steps) if linked else 'and'} {b} {' '.join(clauses)}"
    return premise, kinds, lambda a, b: not coincide(a, b) and all(check(a, b) for check in checks)


def shown(node):
    return " ".join(f"w{word}" for word in node.words), node.id or None


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("steps", [joins.STEPS_PER_ROW, 0], ids=["from each row", "pooled"])
def test_triples_equal_the_twins(seed, steps, tmp_path, monkeypatch):
    monkeypatch.setattr(joins, "STEPS_PER_ROW", steps)
    rng, compared = random.Random(f"{seed} {steps}"), 0
    world = World(rng, tmp_path)
    for _ in range(40):
        premise, kinds, holds = random_rule(rng, world)
        rules = ruledsl.loads(f'rule r: {premise} -> extract (a, "r", b)')
        rows = rules.ruleset.extract(world.corpus).frame.to_dicts()
        found = [tuple((row[slot], row.get(f"{slot}_id")) for slot in ("subject", "object")) for row in rows]
        pairs = product(*map(world.nodes, kinds))
        expected = {(shown(a), shown(b)) for a, b in pairs if holds(a, b)}
        assert sorted(found, key=str) == sorted(expected, key=str), premise
        compared += len(expected)
        # Explaining agrees on whether there is a match, and says why not.
        first = ruledsl.explain(rules, world.corpus, "1")["r"]
        assert bool(first.matches) != bool(first.miss), premise
    assert compared > 200


EDITS = [
    "rule m: x[is B, pos=NOUN] -> merge",
    "rule d: x[pos=VERB] <amod _ -> drop x",
    "rule l: x >conj >_ y -> link x >amod y",
]


@pytest.mark.parametrize("seed", range(3))
def test_subsets_give_what_running_each_gives(seed, tmp_path):
    rng = random.Random(seed)
    world, columns = World(rng, tmp_path), ["sentence_index", "subject", "object", "subject_id", "object_id"]
    texts = [f'rule r{i}: {random_rule(rng, world)[0]} -> extract (a, "r", phrase(b))' for i in range(2)]
    texts.append(
        'rule far: a[is A] <amod _ and b[is B] >_ _ where a within document of b -> extract (a, "r", b)'
    )
    rules = ruledsl.loads("\n".join([*EDITS, *texts]))
    chosen = [{*edits, 3, 4, 5} for size in range(4) for edits in combinations(range(3), size)]
    subsets = np.array([[rule in each for rule in range(6)] for each in chosen])
    provenance, results = trace(rules.ruleset, world.corpus, subsets, fields=columns[3:]), set()
    for subset in subsets:
        on = ((provenance.cubes == 0) | ((provenance.cubes > 0) == subset)).all(axis=1)
        alone = rules.choose([name for name, kept in zip(rules.names, subset, strict=True) if kept])
        expected = frozenset(alone.ruleset.extract(world.corpus).frame[columns].rows())
        assert set(provenance.triples[provenance.triple[on]][columns].rows()) == expected
        results.add(expected)
    assert len(results) > 1
