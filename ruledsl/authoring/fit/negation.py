"""Rules that look for negation under a label that a corpus doesn't give it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ruledsl.authoring.fit.annotation import NEGATING, Annotation
from ruledsl.compiler.ir import Values
from ruledsl.compiler.parts import Parts, required_choices
from ruledsl.corpus.columns import Vocabulary
from ruledsl.syntax import ast
from ruledsl.syntax.schemes import NEGATION, NOT, UD, schemes_of

Tests = tuple[ast.ValueTest, ...]
# What a word such as "not" has as each attribute.
_VALUES = {
    **dict.fromkeys(("form", "lower", "lemma", "norm"), NOT),
    "Polarity": frozenset({"Neg"}),
    "pos": frozenset({"PART", "ADV"}),
}


class Probe(NamedTuple):
    """A place where a rule looks at a word: the word's labels (None for any), and its tests.

    `role` is `unless`, `maybe`, or else the rule's kind of action.
    """

    role: str
    labels: ast.Choice | None
    tests: Tests

    def names_negator(self) -> bool:
        """Whether the tests ask for "not" by name or by feature."""
        return any(
            isinstance(word, ast.Word) and word.text in _VALUES.get(test.attribute.text, ())
            for test in self.tests
            if not test.negated and test.attribute.text != "pos"
            for word in test.values
        )

    def aim(self) -> ast.Word | None:
        """The label under which this looks for negation, if it does."""
        words = (word for word in self.labels or () if isinstance(word, ast.Word))
        return next(
            (w for w in words if w.text in NEGATING or (w.text == NEGATION[UD] and self.names_negator())),
            None,
        )

    def finds(self, labels: frozenset[str]) -> bool:
        """Whether this finds a "not" that has one of these labels."""
        if self.labels is not None and not _among(labels, self.labels):
            return False
        return all(
            _among(values, test.values) != test.negated
            for test in self.tests
            if (values := labels if test.attribute.text == "dep" else _VALUES.get(test.attribute.text))
        )


def blind_guards(rules: Sequence[ast.Rule], annotation: Annotation) -> Iterator[tuple[ast.Rule, ast.Word]]:
    """Each rule that would take a denial for a claim, with the label that it looks for in vain."""
    labels = annotation.negations
    probes = [list(_probes(rule)) for rule in rules]
    # A file may have one edit for each scheme, or a link that gives "not" the label that the others expect.
    helpers = [
        rule
        for rule, own in zip(rules, probes, strict=True)
        if not isinstance(rule.action, ast.Extract)
        and any(p.role != "unless" and (p.aim() or p.names_negator()) and p.finds(labels) for p in own)
    ]
    for rule, own in zip(rules, probes, strict=True):
        required = [choice for attribute, choice in required_choices(rule.premise) if attribute == "dep"]
        if isinstance(rule.action, ast.Extract) and any(_foreign(each, annotation) for each in required):
            continue  # It matches nothing here, so it asserts nothing.
        if isinstance(rule.action, ast.Link) and rule.action.label.text in labels & set(NEGATING):
            continue  # It gives other schemes the label that this corpus has already.
        for probe in own:
            word = probe.aim()
            if word is None or (probe.role == "extract" and any(probe.labels is each for each in required)):
                continue
            rivals = (other for other in own if other.role == probe.role or other.names_negator())
            if not (
                word.text in labels
                or any(other.finds(labels) for other in rivals if other.labels or other.names_negator())
                or any(_stands_in(helper, rule, probe, word) for helper in helpers)
            ):
                yield rule, word
                break


def _stands_in(helper: ast.Rule, rule: ast.Rule, probe: Probe, word: ast.Word) -> bool:
    """Whether an edit that finds the corpus's negation makes up for a probe that doesn't."""
    if isinstance(helper.action, ast.Link) and helper.action.label.text == word.text:
        parse_only = isinstance(rule.premise, ast.Path) and isinstance(rule.action, ast.Merge)
        return helper is rule or (helper.stage < rule.stage and not parse_only)
    return probe.role == _role(helper)


def _role(rule: ast.Rule) -> str:
    return type(rule.action).__name__.lower()


def _among(values: frozenset[str], choice: ast.Choice) -> bool:
    return bool(Vocabulary(list(values)).find(values_of(choice)))


def _foreign(choice: ast.Choice, annotation: Annotation) -> bool:
    theirs = [schemes_of(word.text) if isinstance(word, ast.Word) else () for word in choice]
    return all(its and set(its).isdisjoint(annotation.schemes) for its in theirs)


def _probes(rule: ast.Rule) -> Iterator[Probe]:
    if isinstance(rule.premise, ast.Path):
        yield from _in_items(rule.premise.steps, _role(rule))
    else:
        yield from _in_pattern(rule.premise, _role(rule))
    for phrase in Parts(rule).phrases:
        yield from (Probe("phrase", choice, ()) for choice in (phrase.keep, phrase.route) if choice)


def _in_pattern(pattern: ast.Pattern, role: str) -> Iterator[Probe]:
    for chain in pattern.chains:
        yield from _in_items(chain.items, role)
    for keyword, clauses in (("maybe", pattern.maybes), ("unless", pattern.unlesses)):
        for clause in clauses:
            yield from _in_pattern(clause, role if role == "unless" else keyword)


def _in_items(
    items: Sequence[ast.Node | ast.Step], role: str, before: Tests = (), after: Tests = ()
) -> Iterator[Probe]:
    """`before` and `after` are the tests that the chain around a group puts on its two ends."""
    for at, item in enumerate(items):
        for test in (
            test for test in item.tests if isinstance(test, ast.ValueTest) and test.attribute.text == "dep"
        ):
            others = tuple(other for other in item.tests if other is not test)
            yield Probe("unless" if test.negated else role, test.values, others)
        if isinstance(item, ast.Node):
            continue
        start = items[at - 1].tests if at else before
        following = items[at + 1] if at + 1 < len(items) else None
        end = item.tests + (
            following.tests if isinstance(following, ast.Node) else () if following else after
        )
        if isinstance(item.move, ast.Group):
            for branch in item.move.branches:
                yield from _in_items(branch, role, start, end)
        elif any(isinstance(word, ast.Word) and word.text == ast.NEXT for word in item.move.labels or ()):
            yield from (Probe(role, None, tests) for tests in (start, end))
        else:
            yield Probe(role, item.move.labels, start if item.move.direction == "<" else end)


def values_of(choice: ast.Choice) -> Values:  # TEMPORARY
    words = frozenset(value.text for value in choice if isinstance(value, ast.Word))
    return Values(words, tuple(sorted(value.pattern for value in choice if isinstance(value, ast.Regex))))
