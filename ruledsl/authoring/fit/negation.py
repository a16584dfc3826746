"""Rules that look for negation under a label that a corpus doesn't give it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Flag, auto
from functools import reduce
from operator import and_, or_
from typing import NamedTuple, assert_never

from ruledsl.authoring.fit.annotation import NEGATING, Annotation
from ruledsl.compiler import ir
from ruledsl.compiler.lints.blockers import Blockers, Leaf
from ruledsl.compiler.lints.edits import follows_links
from ruledsl.compiler.lints.paths import split
from ruledsl.compiler.strata import components
from ruledsl.compiler.survey import Survey, given_values, labels_of
from ruledsl.corpus.columns import Vocabulary
from ruledsl.syntax.ast import Word
from ruledsl.syntax.schemes import NEGATION, NOT, UD, schemes_of
from ruledsl.syntax.source import Span

# What a word such as "not" has as each attribute.
_VALUES = {
    **dict.fromkeys(("form", "lower", "lemma", "norm"), NOT),
    "Polarity": frozenset({"Neg"}),
    "pos": frozenset({"PART", "ADV"}),
}


class Tested(Flag):
    """What a node's tests say of a word such as "not"."""

    NOTHING = 0
    ASKED_FOR = auto()  # by name or by feature
    WRONG_WORD = auto()
    WRONG_LABEL = auto()


class GuardRole(NamedTuple):
    """Where a step stands: `name` is `unless`, `maybe`, `phrase`, or else the rule's kind of action."""

    name: str
    # Whether every match of the rule has to pass it.
    required: bool = False


class Probe(NamedTuple):
    """A place that finds the corpus's "not". It may do so by name, or under a label for negation."""

    role: str
    by_name: bool
    by_label: bool


class Guards(NamedTuple):
    """Where a pattern finds negation, and the labels that it tries in vain, by role and label."""

    probes: frozenset[Probe]
    blind: dict[tuple[str, str], Word]


class _Use(NamedTuple):
    """A call of a definition, with what the caller tests its places for."""

    definition: ir.Definition
    role: GuardRole
    places: tuple[Tested, ...]


class _Look(NamedTuple):
    """A step or a `dep` test that may meet a "not". `labels` is None for any."""

    span: Span
    role: GuardRole
    labels: ir.Choice | None
    tested: Tested
    # Whether it is an item in a choice of labels, which `_` alone is not.
    listed: bool = True


def blind_guards(
    survey: Survey, annotation: Annotation, excused: Callable[[Span, Word], bool] = lambda *_: False
) -> Iterator[tuple[ir.Rule, Word]]:
    """Each rule that would take a denial for a claim, with the label that it looks for in vain."""
    foreign = {*NEGATION.values()} - annotation.negations
    parts = (part for part in survey.all_parts if isinstance(part, ir.Edge | ir.ValueTest))
    words = (
        (part.span, word)
        for part in parts
        if (labels := labels_of(part)) and annotation.negations.isdisjoint(labels.values.words)
        for word in labels.words
    )
    if all(word.text not in foreign or excused(span, word) for span, word in words):
        return  # That is so of most rules, and tracing their definitions takes long.
    finder = _GuardFinder(survey, annotation, excused)
    guards = finder.of(survey.rules)
    # A file may have one edit for each scheme, or a link that gives "not" the label that the others expect.
    helpers = [
        rule
        for rule, own in zip(survey.rules, guards, strict=True)
        if not isinstance(rule.action, ir.Extract)
        and any(probe.role != "unless" and (probe.by_name or probe.by_label) for probe in own.probes)
    ]
    for rule, own in zip(survey.rules, guards, strict=True):
        if isinstance(rule.action, ir.Extract) and own.blind and finder.foreign.of(rule.premise):
            continue  # It matches nothing here, so it asserts nothing.
        if isinstance(rule.action, ir.Link) and rule.action.label in annotation.negations & set(NEGATING):
            continue  # It gives other schemes the label that this corpus has already.
        for (role, _), word in own.blind.items():
            if not any(_stands_in(helper, rule, role, word) for helper in helpers):
                yield rule, word
                break


def _stands_in(helper: ir.Rule, rule: ir.Rule, role: str, word: Word) -> bool:
    """Whether an edit that finds the corpus's negation makes up for a guard that doesn't."""
    if isinstance(helper.action, ir.Link) and helper.action.label == word.text:
        return helper is rule or (helper.stage < rule.stage and follows_links(rule))
    if ("dep", word) in given_values([helper]):
        return helper.stage < rule.stage
    return role == helper.kind


class _GuardFinder:
    """Definitions are summed up before their callers, once for each way in which they are used."""

    def __init__(self, survey: Survey, annotation: Annotation, excused: Callable[[Span, Word], bool]) -> None:
        self._labels, self._excused = annotation.negations, excused
        linked = {rule.action.label for rule in survey.rules if isinstance(rule.action, ir.Link)}
        linked |= {word.text for name, word in given_values(survey.rules) if word and name == "dep"}

        def is_foreign(leaf: Leaf) -> bool:
            labels = labels_of(leaf)
            if not labels or labels.values.regexes or not linked.isdisjoint(labels.values.words):
                return False
            theirs = map(schemes_of, labels.values.words)
            return all(its and set(its).isdisjoint(annotation.schemes) for its in theirs)

        self.foreign = Blockers(is_foreign, survey.definitions)
        self._tested: dict[ir.Definition, Tested] = {}
        calls = {
            each: [callee for clause in each.clauses for callee in survey.callees(clause)]
            for each in survey.definitions
        }
        for definition in (each for group in components(calls) for each in group):
            clauses = definition.clauses
            self._tested[definition] = _either(
                [self._nodes(c.premise, {})[c.parameters[0].text] for c in clauses]
            )

    def of(self, rules: Sequence[ir.Rule]) -> list[Guards]:
        own = [list(self._in_rule(rule)) for rule in rules]
        clauses: dict[_Use, list[list[_Look | _Use]]] = {}
        pending = list(own)
        for use in (
            each for found in pending for each in found if isinstance(each, _Use) and each not in clauses
        ):
            clauses[use] = list(self._in_definition(use))
            pending += clauses[use]
        calls = {
            use: [e for found in its for e in found if isinstance(e, _Use)] for use, its in clauses.items()
        }
        known: dict[_Use, Guards] = {}
        for group in components(calls):
            guards = [self._sum(found, known) for use in group for found in clauses[use]]
            known |= dict.fromkeys(group, _alternatives(guards, group[0].role))
        return [self._sum(found, known) for found in own]

    def _sum(self, found: Iterable[_Look | _Use], known: Mapping[_Use, Guards]) -> Guards:
        """The guards of one rule or `def`, in which a probe makes up for a blind guard of its role."""
        probes: set[Probe] = set()
        blind: dict[tuple[str, str], Word] = {}
        for each in found:
            if inner := self._judge(each) if isinstance(each, _Look) else known.get(each):
                probes |= inner.probes
                blind |= {key: word for key, word in inner.blind.items() if key not in blind}
        left = (key for key in blind if not any(probe.by_name or probe.role == key[0] for probe in probes))
        return Guards(frozenset(probes), {key: blind[key] for key in left})

    def _judge(self, look: _Look) -> Guards | None:
        span, role, labels, tested, listed = look
        by_name = Tested.ASKED_FOR in tested
        words = labels.words if labels else ()
        word = next((w for w in words if w.text in NEGATING or (w.text == NEGATION[UD] and by_name)), None)
        passes = not tested & (Tested.WRONG_WORD | Tested.WRONG_LABEL)
        if passes and (_among(self._labels, labels) if labels else listed or by_name):
            return Guards(frozenset({Probe(role.name, by_name, word is not None)}), {})
        # An `extract` rule that requires a denial finds less, and claims nothing false.
        if (
            not word
            or word.text in self._labels
            or role == GuardRole("extract", True)
            or self._excused(span, word)
        ):
            return None
        return Guards(frozenset(), {(role.name, word.text): word})

    # What tests say

    def _nodes(self, pattern: ir.Conjunction, outer: Mapping[str, Tested]) -> dict[str, Tested]:
        nodes = dict.fromkeys(pattern.required, Tested.NOTHING) | dict(outer)
        for atom in pattern.of_kind(ir.NodeTest):
            nodes[atom.variable.text] |= self._all([atom.test])
        return nodes

    def _all(self, tests: Iterable[ir.Test]) -> Tested:
        found = Tested.NOTHING
        for test in tests:
            if isinstance(test, ir.Is):
                inner = _either(
                    [self._tested.get(each.definition, Tested.NOTHING) for each in test.predicates]
                )
                if not test.negated:
                    found |= inner
                elif inner == Tested.ASKED_FOR:
                    found |= Tested.WRONG_WORD
            elif isinstance(test, ir.ValueTest):
                name = test.attribute.text
                values = self._labels if name == "dep" else _VALUES.get(name)
                if values and _among(values, test.choice) == test.negated:
                    found |= Tested.WRONG_LABEL if name == "dep" else Tested.WRONG_WORD
                if (
                    values
                    and name not in ("dep", "pos")
                    and not test.negated
                    and values & test.choice.values.words
                ):
                    found |= Tested.ASKED_FOR
        return found

    # Where patterns look

    def _in_rule(self, rule: ir.Rule) -> Iterator[_Look | _Use]:
        yield from self._in_pattern(rule.premise, GuardRole(rule.kind, True), {})
        for phrase in ir.find(rule.action, ir.Phrase):
            for kind in (*(phrase.keep or ()), *(phrase.route or ())):
                yield from self._in_path(kind, GuardRole("phrase"), Tested.NOTHING, Tested.NOTHING)

    def _in_definition(self, use: _Use) -> Iterator[list[_Look | _Use]]:
        for clause in use.definition.clauses:
            # A `def` for another scheme gives an `extract` rule no match, and so needs no guard.
            if use.role != GuardRole("extract", True) or not self.foreign.of(clause.premise):
                places = {name.text: each for name, each in zip(clause.parameters, use.places, strict=True)}
                yield list(self._in_pattern(clause.premise, use.role, places))

    def _in_pattern(
        self, pattern: ir.Conjunction, role: GuardRole, outer: Mapping[str, Tested]
    ) -> Iterator[_Look | _Use]:
        nodes, nothing = self._nodes(pattern, outer), Tested.NOTHING
        for atom in pattern.atoms:
            match atom:
                case ir.NodeTest():
                    yield from self._in_path(atom.test, role, *[nodes[atom.variable.text]] * 2)
                case ir.RegularPath():
                    ends = (nodes[end.text] if end else nothing for end in (atom.source, atom.target))
                    yield from self._in_path(atom.path, role, *ends)
                case ir.SimplePath():
                    yield from self._in_path(ir.Concatenation(atom.span, atom.steps), role, nothing, nothing)
                case ir.Optional() | ir.Not():
                    name = "unless" if isinstance(atom, ir.Not) or role.name == "unless" else "maybe"
                    yield from self._in_pattern(atom.body, GuardRole(name), nodes)
                case ir.Order() | ir.Distance() | ir.Comparison() | ir.Identity() | ir.Distinct():
                    pass
                case _:
                    assert_never(atom)

    def _in_path(self, path: ir.Path, role: GuardRole, start: Tested, end: Tested) -> Iterator[_Look | _Use]:
        """`start` and `end` are what the pattern around a path tests its two ends for."""
        if isinstance(path, ir.Test) and path.negated:
            role = GuardRole("unless")
        match path:
            case ir.ValueTest():
                if path.attribute.text == "dep":
                    yield _Look(path.span, role, path.choice, start & ~Tested.WRONG_LABEL)
            case ir.Is():
                yield from (
                    _Use(each.definition, role, (start & ~self._all([path]),)) for each in path.predicates
                )
            case ir.Mention():
                pass
            case ir.Has():
                yield from self._in_path(path.path, role, start, Tested.NOTHING)
            case ir.Edge() if path.in_word_order:
                yield from (_Look(path.span, role, None, each, listed=False) for each in (start, end))
            case ir.Edge():
                yield _Look(
                    path.span, role, path.labels, start if path.direction == "<" else end, path.partial
                )
            case ir.Call():
                yield _Use(
                    path.predicate.definition, role, (end, start) if path.direction == "<" else (start, end)
                )
            case ir.Repeat():
                yield from self._in_path(path.body, role if path.least else GuardRole(role.name), start, end)
            case ir.Alternation():
                # One choice of labels is required as a whole, whatever kinds of step it stands for.
                labels = all(branch.span == path.span for branch in path.branches)
                for branch in path.branches:
                    yield from self._in_path(branch, role if labels else GuardRole(role.name), start, end)
            case ir.Concatenation():
                steps, tests = split(path)
                nodes = list(map(self._all, tests))
                nodes[0] |= start
                nodes[-1] |= end
                for at, own in enumerate(tests):
                    for part in (*own, *steps[at : at + 1]):
                        yield from self._in_path(part, role, nodes[at], nodes[min(at + 1, len(steps))])
            case _:
                assert_never(path)


def _alternatives(clauses: Sequence[Guards], role: GuardRole) -> Guards:
    """The guards of a definition. One that a `def` has within itself does not protect the others."""
    probes = frozenset(
        probe
        for each in clauses
        for probe in each.probes
        if probe.role == role.name or all(probe in other.probes for other in clauses)
    )
    return Guards(probes, {key: word for each in reversed(clauses) for key, word in each.blind.items()})


def _either(choices: Sequence[Tested]) -> Tested:
    return reduce(and_, choices) | (reduce(or_, choices) & Tested.ASKED_FOR)


def _among(values: frozenset[str], choice: ir.Choice) -> bool:
    words, regexes = choice.values
    return not words.isdisjoint(values) or bool(regexes and Vocabulary(list(values)).find(choice.values))
