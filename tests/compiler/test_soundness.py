"""What `check` claims about random rules holds when the engine runs them on random trees."""

import random
import re
from collections import Counter
from dataclasses import replace

import pytest

from ruledsl.compiler import ir
from ruledsl.compiler.checker import blocking, check_program
from ruledsl.engine.matching.matcher import Matcher
from ruledsl.engine.ruleset import RuleSet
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

    def preamble(self):
        return ""

    def program(self):
        kinds = ["extract", self.rng.choice(["extract", "merge", "link", "drop"])]
        lines = []
        for kind in kinds + self.rng.sample(["merge", "link", "drop"], self.rng.randint(0, 2)):
            body, priority = self.body(kind), self.rng.choice([0, 0, 1])
            lines += [(priority, body), (priority, self.variant(body))][: self.rng.randint(1, 2)]
        if self.chance(0.3):
            lines.append((self.rng.randint(0, 2), f"path {self.step(True)} -> merge"))
        text = self.preamble()
        for n, (priority, body) in enumerate(lines):
            overrides = f" overrides r{n - 1}" if n and self.chance(0.1) else ""
            text += f"rule r{n} priority {priority}{overrides}: {body}\n"
        return program(text)


class Defining(Dense):
    """Also writes definitions, calls of them, `has` tests and `@dep`. None is recursive."""

    def __init__(self, rng, adjacent):
        super().__init__(rng, adjacent)
        self.one_place, self.two_places, self.text = [], [], ""
        for name in "tfug":
            for _ in range(rng.randint(1, 2)):
                if name in "tu":
                    self.text += f"def {name}(x): {self.pattern(['x'])[0]}\n"
                else:
                    self.text += f"def {name}(a, b): a{self.tests()} {self.steps(False)} b{self.tests()}\n"
            (self.one_place if name in "tu" else self.two_places).append(name)

    def preamble(self):
        return self.text

    def tests(self, share=0.15):
        if not self.one_place or not self.chance(share):
            return super().tests(share)
        choices = [f"is {self.rng.choice(self.one_place)}", f"has >{self.rng.choice([*LABELS, '_'])}"]
        tests = self.rng.choices(choices, k=self.rng.randint(1, 2))
        return f"[{', '.join('not ' * self.chance(0.4) + test for test in tests)}]"

    def label(self):
        if not self.two_places or self.chance(0.4):
            return super().label()
        name = self.rng.choice(self.two_places)
        return self.rng.choice([name, name, f"({name} | amod)", "@dep"])


def inside(span, part):
    return part.span.start <= span.start and span.end <= part.span.end


def without_unless(pattern, span):
    """The pattern less the innermost `unless` around a place."""
    atoms = []
    for atom in pattern.atoms:
        if isinstance(atom, ir.Optional | ir.Not) and inside(span, atom):
            body = without_unless(atom.body, span)
            if isinstance(atom, ir.Not) and body == atom.body:
                continue
            atom = replace(atom, body=body)
        atoms.append(atom)
    return replace(pattern, atoms=tuple(atoms))


def effect(rules, corpus):
    return set(RuleSet(rules).extract(corpus).frame.drop("rules").iter_rows())


def rows(rules, rule, corpus):
    [matches] = [each.matches for each in RuleSet(rules).run(corpus) if each.rule.name == rule.name]
    return matches


@pytest.mark.parametrize("writer", [Dense, Defining])
def test_every_claim_holds(corpus, writer):
    proved = Counter()
    for seed in range(150):
        loaded = writer(random.Random(seed), adjacent=seed % 4 == 0).program()
        if blocking(loaded):
            continue
        rules = loaded.rules
        for claim in (each for each in check_program(loaded) if each.code in EMPTY + NEEDLESS):
            why = f"{claim}\n{claim.span.source.text}"
            rule = next((rule for rule in rules if inside(claim.span, rule)), None)
            if rule is None:
                proved["def"] += check_definition(loaded, claim, corpus, why)
                continue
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
    assert min(proved[code] for code in EMPTY + NEEDLESS + ("def",) * (writer is Defining)) >= 8, proved


def check_definition(loaded, claim, corpus, why):
    """A `def` that never matches has no match in the graph of any rule, not even inside an `unless`."""
    if not claim.message.endswith("this `def` never matches"):
        return False
    [clause] = [c for each in loaded.definitions.values() for c in each.clauses if inside(claim.span, c)]
    matcher = Matcher(clause.premise, "def")
    for outcome in RuleSet(loaded.rules).run(corpus):
        assert not any(len(matcher(outcome.graph, complete)) for complete in (False, True)), why
    return True


def check_empty_maybe(rule, span, matches, why):
    patterns = list(ir.find(rule.premise, ir.Conjunction))
    *_, maybe = (each for each in patterns if inside(span, each))
    for name in set(maybe.required) & set(rule.premise.variables):
        first = next(each for each in patterns if name in each.required)
        assert first is not maybe or (matches[name] < 0).all(), why


def test_an_unused_name_can_be_left_out(corpus):
    tried = 0
    for seed in range(150):
        text = f"rule r: {Dense(random.Random(seed)).body('extract')}"
        for claim in (each for each in check_program(program(text)) if each.code == "unused-name"):
            unnamed = program(f"{text[: claim.span.start]}_{text[claim.span.end :]}")
            assert effect(unnamed.rules, corpus) == effect(program(text).rules, corpus), str(claim)
            tried += 1
    assert tried >= 20
