"""Which rules match nothing in the full set, whether some subset lets them, and what is in their way."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from ruledsl.ablation.design import combinations
from ruledsl.arrays import Bools, Ints
from ruledsl.compiler.checks.values import linked_labels
from ruledsl.compiler.program import Program
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.matcher import Matcher
from ruledsl.engine.ruleset import Outcome, RuleSet
from ruledsl.engine.subsets.variants import Explorer, shaping_rules
from ruledsl.syntax import ast

# The search for a subset in which a silent rule fires tries every combination of this many edit rules,
# and gives up after this many words of sentences' variants.
COMBINED_RULES = 20
SEARCHED_WORDS = 4_000_000
# Shadowing rules are sought in this many of the sentences where the shadowed rule can fire.
SAMPLE = 200


def sentences_of(outcome: Outcome) -> Ints:
    """The sentences in which a rule matches, whether or not it is overridden there."""
    return np.unique(outcome.graph.sentence.take(outcome.matches.columns[0]))


class Firing:
    """`idle` has each rule with no surviving match in the full set, and the rules that shadow it.

    These are None if it fires in no subset. `fired` marks rules that match under some row of `subsets`.
    """

    def __init__(self, ruleset: RuleSet, corpus: Corpus, fired: Bools, subsets: Bools) -> None:
        self.ruleset, self.corpus = ruleset, corpus
        self.branching = sorted(shaping_rules(ruleset))
        self.outcomes = self._by_rule(ruleset.run(corpus))
        self.idle: dict[int, set[int] | None] = {}
        for rule, outcome in self.outcomes.items():
            if not len(outcome.survivors()):
                self.idle[rule] = {other for other, hit in outcome.suppressed.items() if hit.any()} or None
        silent = [rule for rule, shadows in self.idle.items() if shadows is None]
        tried = self._witnesses([rule for rule in silent if fired[rule]], subsets, np.inf)
        untried = [rule for rule in silent if rule not in tried]
        # Sampled subsets may all have missed the few in which a rule fires.
        if untried and len(subsets) < 2 ** len(ruleset.rules):
            tried |= self._witnesses(untried, None, SEARCHED_WORDS)
        for rule, edits in tried.items():
            self.idle[rule] = self._shadows(rule, edits)

    def run(self, rules: Iterable[int], corpus: Corpus) -> dict[int, Outcome]:
        """The outcomes of some of the rules, run without the others."""
        return self._by_rule(RuleSet([self.ruleset.rules[rule] for rule in sorted(set(rules))]).run(corpus))

    def _by_rule(self, outcomes: Iterable[Outcome]) -> dict[int, Outcome]:
        return {self.ruleset.names.index(outcome.rule.name.text): outcome for outcome in outcomes}

    def _earlier(self, rule: int) -> list[int]:
        """The rules that shape the graph which this one sees."""
        rules = self.ruleset.rules
        return [other for other in self.branching if rules[other].stage < rules[rule].stage]

    def _witnesses(self, silent: list[int], subsets: Bools | None, words: float) -> dict[int, list[int]]:
        """For each rule that matches under some row of `subsets`, or any at all, the edits that let it."""
        possible = {rule: self._possible(rule) for rule in silent}
        silent = [rule for rule in silent if possible[rule].any()]
        if not silent:
            return {}
        edits = sorted({other for rule in silent for other in self._earlier(rule)})
        columns = sorted({*edits, *silent})
        if subsets is not None:
            subsets = subsets[:, columns]
        elif len(edits) <= COMBINED_RULES:
            subsets = combinations(len(columns), [columns.index(rule) for rule in edits])
        else:
            # A rule may need nearly all of the edits, or nearly none.
            rng = np.random.default_rng(0)
            subsets = rng.random((4096, len(columns))) < rng.random((4096, 1))
        ruleset = RuleSet([self.ruleset.rules[rule] for rule in columns])
        explorer = Explorer(ruleset, subsets, [columns.index(rule) for rule in silent])
        always = subsets.all(axis=0)
        corpus = self.corpus.take(np.any([possible[rule] for rule in silent], axis=0).nonzero()[0])
        found: dict[int, list[int]] = {}
        for variants in explorer.explore(corpus):
            for rule in (rule for rule in silent if rule not in found):
                hits = variants.graph.sentence.take(variants.found[columns.index(rule)].columns[0])
                if len(hits):
                    on = (variants.cubes[hits.min()] > 0) | always
                    found[rule] = [other for other in self._earlier(rule) if on[columns.index(other)]]
            words -= variants.graph.size
            if len(found) == len(silent) or words < 0:
                break
        return found

    def _possible(self, rule: int) -> Bools:
        """The sentences with every label and kind of word that the rule needs, since edits make no others."""
        linked = linked_labels(Program((), self.ruleset.rules, ()))
        possible = np.ones(len(self.corpus), bool)
        for chain in _needs(self.ruleset.rules[rule].premise, linked):
            matcher = Matcher(ast.Pattern(chain.span, (chain,)), self.ruleset.names[rule])
            nodes = matcher(Graph.of(self.corpus)).columns[0]
            possible &= np.bincount(self.corpus.sentence.take(nodes), minlength=len(self.corpus)) > 0
        return possible

    def _shadows(self, rule: int, edits: list[int]) -> set[int]:
        """Add the other edits to those that let the rule fire, and name each that costs it a sentence."""
        alive = sentences_of(self.run([rule, *edits], self.corpus)[rule])[:SAMPLE]
        corpus, shadows = self.corpus.take(alive), set()
        for other in (other for other in self._earlier(rule) if other not in edits):
            if len(sentences_of(self.run([rule, other, *edits], corpus)[rule])) < len(alive):
                shadows.add(other)
            else:
                edits = [*edits, other]
        return shadows


def _needs(premise: ast.Premise, linked: frozenset[str]) -> Iterator[ast.Chain]:
    """Chains of one node or one edge that the parse of a sentence must hold if the premise is to match."""
    span = premise.span
    first, second = (ast.Node(span, ast.Name(span, name), ()) for name in "ab")
    items = premise.steps if isinstance(premise, ast.Path) else [i for c in premise.chains for i in c.items]
    for item in items:
        if isinstance(item, ast.Step) and not item.least:
            continue
        if item.tests:
            yield ast.Chain(span, (ast.Node(span, first.name, item.tests),))
        labels = item.move.labels if isinstance(item, ast.Step) and isinstance(item.move, ast.Edge) else None
        if labels and all(isinstance(x, ast.Word) and x.text not in linked | {ast.NEXT} for x in labels):
            yield ast.Chain(span, (first, ast.Step(span, ast.Edge(span, ">", labels)), second))
