"""Learned rules as statements that can be added to the user's own file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ruledsl.compiler.program import Program
from ruledsl.corpus.corpus import Corpus
from ruledsl.syntax import ast
from ruledsl.syntax.parser import parse_premise
from ruledsl.syntax.printer import print_choice
from ruledsl.syntax.source import Source
from ruledsl.synthesis import trees
from ruledsl.synthesis.induction.entity_types import type_names
from ruledsl.synthesis.induction.guards import Guard
from ruledsl.synthesis.induction.writing import Additions, identifier
from ruledsl.synthesis.relations.features import ROLES, VALUE, PairFeature
from ruledsl.synthesis.relations.learning import GRADES, LearnedRule, ListedFeature
from ruledsl.synthesis.relations.pairs import MentionPairs
from ruledsl.synthesis.trees import BUILT


class RelationAdditions(Additions):
    """The additions for a decision list. With `guarded`, no rule takes a mention that is denied."""

    def __init__(
        self, program: Program, corpus: Corpus, pairs: MentionPairs, guard: Guard, guarded: bool
    ) -> None:
        super().__init__(program, corpus, guard)
        self._pairs, self._guarded = pairs, guarded
        self._stems = [identifier(relation) for relation in pairs.relations]
        self._stems = [stem if stem[:1].isalpha() else f"relation_{stem}".strip("_") for stem in self._stems]

    def add_all(self, rules: Sequence[LearnedRule], priority: int) -> list[ast.Rule]:
        lists = {test for rule in rules for test, _ in rule.tests if isinstance(test, ListedFeature)}
        surer: dict[tuple[int, str], tuple[str, ...]] = {}
        for feature, relation, grade, words in sorted(
            lists, key=lambda e: (e.relation, e.feature, -GRADES[e.grade])
        ):
            comment = (
                f"{ROLES[feature.role]}: {' '.join(self._pairs.relations[relation].split())} is {grade}."
            )
            base = surer.get((relation, feature.role), ())
            self._define(f"{self._stems[relation]}_{feature.role}_{grade}", words, comment, base)
            surer[relation, feature.role] = words
        names, counts = [], Counter[str]()
        for stem in (self._stems[rule.relation] for rule in rules):
            counts[stem] += 1
            while f"{stem}_{counts[stem]}" in self._taken:
                counts[stem] += 1
            names.append(trees.name(self._fresh(f"{stem}_{counts[stem]}")))
        s, o = (ast.Capture(BUILT, trees.name(node), False) for node in "so")
        for name, rule in zip(names, rules, strict=True):
            action = ast.Extract(
                BUILT, ((s,), (ast.Text(BUILT, self._pairs.relations[rule.relation]),), (o,))
            )
            overrides = tuple(names[i] for i in rule.overrides)
            self._rules.append(
                ast.Rule(
                    BUILT,
                    name,
                    self._premise(rule),
                    action,
                    priority=priority,
                    overrides=overrides,
                    confidence=rule.confidence,
                )
            )
        return self._rules

    def _premise(self, rule: LearnedRule) -> ast.Premise:
        """Only `s` and `o` have names, so that `overrides` compares pairs."""
        types = (
            " | ".join(type_names(self._pairs.mentions, kinds)) for kinds in self._pairs.types[rule.relation]
        )
        parts = {"s": [f"is {next(types)}"], "o": [f"is {next(types)}"], "steps": [], "where": []}
        unlesses = []
        for test, negated in rule.tests:
            place, text = self._written(test)
            if negated and place == "steps":
                unlesses.append(f"unless s {text} o")
            elif negated:
                parts[place].append(f"not {text}" if text.startswith("has ") else text.replace("=", "!=", 1))
            else:
                parts[place].append(text)
        if self._guarded:
            self._define_guard()
            pattern = self._guard.denial("x", None, self._listed)
            denied = self._define_test("denied", pattern, "A word of which the sentence asserts nothing.")
            for node in "so":
                parts[node].append(f"not is {denied}")
        steps, conditions, window = parts["steps"], parts["where"], self._pairs.window
        # Steps stay in a sentence, and a learned distance is within the window.
        if window.words or not (steps or any(" within " in each for each in conditions)):
            conditions.append(str(window))
        s, o = (f"{node}[{', '.join(parts[node])}]" for node in "so")
        first, *others = sorted(steps, key=lambda each: "@" in each) or ["and"]
        clauses = [
            f"{s} {first} {o}",
            *(f"and s {each} o" for each in others),
            *(f"where {each}" for each in conditions),
        ]
        return parse_premise(Source("<suggested>", " ".join(clauses + unlesses)))

    def _written(self, test: PairFeature | ListedFeature) -> tuple[str, str]:
        feature, words = (
            (test.feature, test.words) if isinstance(test, ListedFeature) else (test, (test.value,))
        )
        return feature.place, feature.text.replace(VALUE, print_choice(self._listed(words)))
