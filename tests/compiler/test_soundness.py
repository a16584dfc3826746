"""What `check` claims about random rules holds when the engine runs them on random trees."""

import random
import re
from collections import Counter
from dataclasses import replace

import pytest

from ruledsl.compiler.checker import blocking, check_program
from ruledsl.engine.ruleset import RuleSet
from ruledsl.syntax import ast
from tests.compiler.helpers import program
from tests.random_rules import LABELS, TESTS, Writer, corpus_of, tree

EMPTY = ("contradiction", "not-a-tree", "merged-edge")
NEEDLESS = ("repeated-rule", "subsumed-rule", "unseen-edit")


@pytest.fixture(scope="module")
def corpus():
    rng = random.Random(0)
    return corpus_of([tree(rng) for _ in range(250)])


class Dense(Writer):
    """Writes short rules with plain steps and many tests, about which there is more to prove."""

    def tests(self, share=0.15):
        more = ["pos=VERB", "lemma=a", "lemma=c", "dep!=nsubj", "dep=amod", "PronType=Int", "PronType=Rel"]
        return f"[{self.rng.choice(TESTS + more)}]" if self.chance(1.5 * share) else ""

    def step(self, bare, depth=0):
        if self.chance(0.3):
            return super().step(bare, depth)
        return self.rng.choice([">", ">", "<", *[""] * (2 * bare)]) + self.rng.choice(LABELS)

    def steps(self, bare, depth=0):
        return self.step(bare, depth) if self.chance(0.7) else super().steps(bare, depth)

    def pattern(self, names, prefix="x", depth=0):
        return super().pattern(names, prefix, depth + self.chance(0.3))

    def variant(self, body):
        """A rule with one or two small changes, which may or may not keep its meaning."""
        changes = [
            (r"\[[^][]*(\[[^]]*\])?[^][]*\]", lambda _: self.tests(0.3)),
            (r"nsubj|d?obj|amod", lambda _: self.label()),
            (r"[<>](?=\w)", lambda _: self.rng.choice([">", "<", ""])),
            (r"(nsubj|dobj|amod)[?*+]?", lambda found: found[1] + self.rng.choice(["", "?", "*", "+"])),
            (
                r"(?= ->)",
                lambda _: f" {self.rng.choice(['and', 'unless', 'maybe'])} {self.chain(['x'], ['y'])}",
            ),
            (r"\bx[12]?\b", lambda _: self.rng.choice(["x", "x1", "_"])),
            (r"before|after", lambda _: "before"),
            (r"within \d", lambda _: "within 2"),
        ]
        for pattern, change in self.rng.sample(changes, 2):
            if places := list(re.finditer(pattern, body)):
                found = self.rng.choice(places)
                body = body[: found.start()] + change(found) + body[found.end() :]
        return re.sub(r"\bx", "z", body)

    def program(self):
        kinds = ["extract", self.rng.choice(["extract", "merge", "link", "drop"])]
        lines = []
        for kind in kinds + self.rng.sample(["merge", "link", "drop"], self.rng.randint(0, 2)):
            body, priority = self.body(kind), self.rng.choice([0, 0, 1])
            lines += [(priority, body), (priority, self.variant(body))][: self.rng.randint(1, 2)]
        if self.chance(0.3):
            lines.append((self.rng.randint(0, 2), f"path {self.step(True)} -> merge"))
        text = ""
        for n, (priority, body) in enumerate(lines):
            overrides = f" overrides r{n - 1}" if n and self.chance(0.1) else ""
            text += f"rule r{n} priority {priority}{overrides}: {body}\n"
        return program(text)


def inside(span, part):
    return part.span.start <= span.start and span.end <= part.span.end


def without_unless(pattern, span):
    """The pattern less the innermost `unless` around a place."""

    def inner(clause):
        return without_unless(clause, span)

    kept = [u for u in pattern.unlesses if not inside(span, u) or inner(u) != u]
    return replace(pattern, maybes=tuple(map(inner, pattern.maybes)), unlesses=tuple(map(inner, kept)))


def effect(rules, corpus):
    return set(RuleSet(rules).extract(corpus).frame.drop("rules").iter_rows())


def rows(rules, rule, corpus):
    [matches] = [each.matches for each in RuleSet(rules).run(corpus) if each.rule.name == rule.name]
    return matches


def test_every_claim_holds(corpus):
    proved = Counter()
    for seed in range(150):
        loaded = Dense(random.Random(seed), adjacent=seed % 4 == 0).program()
        if blocking(loaded):
            continue
        rules = loaded.rules
        for claim in (each for each in check_program(loaded) if each.code in EMPTY + NEEDLESS):
            [rule] = [rule for rule in rules if inside(claim.span, rule)]
            why = f"{claim}\n{claim.span.source.text}"
            if claim.code in NEEDLESS:
                assert effect([r for r in rules if r is not rule], corpus) == effect(rules, corpus), why
            elif claim.message.endswith("this rule never matches"):
                assert not len(rows(rules, rule, corpus)), why
            elif claim.message.endswith("never applies"):
                shorter = replace(rule, premise=without_unless(rule.premise, claim.span))
                others = [shorter if r is rule else r for r in rules]
                assert len(rows(others, rule, corpus)) == len(rows(rules, rule, corpus)), why
            else:
                check_empty_maybe(rule, claim.span, rows(rules, rule, corpus), why)
            proved[claim.code] += 1
    assert min(proved[code] for code in EMPTY + NEEDLESS) >= 8, proved


def check_empty_maybe(rule, span, matches, why):
    *_, maybe = (each for each in ast.find(rule.premise, ast.Pattern) if inside(span, each))
    for name in set(maybe.required) & set(rule.premise.names):
        first = next(
            node for node in ast.find(rule.premise, ast.Node) if node.name and node.name.text == name
        )
        assert not inside(first.span, maybe) or (matches[name] < 0).all(), why


def test_an_unused_name_can_be_left_out(corpus):
    tried = 0
    for seed in range(150):
        text = f"rule r: {Dense(random.Random(seed)).body('extract')}"
        for claim in (each for each in check_program(program(text)) if each.code == "unused-name"):
            unnamed = program(f"{text[: claim.span.start]}_{text[claim.span.end :]}")
            assert effect(unnamed.rules, corpus) == effect(program(text).rules, corpus), str(claim)
            tried += 1
    assert tried >= 20
