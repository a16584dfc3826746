"""Which rules match nothing in the full set, whether some subset lets them, and what is in their way."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ruledsl.ablation.design import combinations
from ruledsl.arrays import NO_INTS, Bools, Ints
from ruledsl.compiler import ir
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.planning import compile_path
from ruledsl.engine.matching.walks import View, Walks
from ruledsl.engine.ruleset import Outcome, RuleSet
from ruledsl.engine.subsets.variants import Explorer, shaping_rules
from ruledsl.syntax.ast import NEXT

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
    """Which rules fire on a corpus. `fired` marks those known to match under some row of `subsets`.

    `idle` has each rule with no surviving match in the full set, and the rules that shadow it, or None if it
    fires in no subset.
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
        sentences = np.any([possible[rule] for rule in silent], axis=0).nonzero()[0]
        corpus = self.corpus.take(ruleset.context(self.corpus, sentences))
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
        """The sentences with every label and kind of word that the rule needs, unless edits make them."""
        links = (each.action for each in self.ruleset.rules if isinstance(each.action, ir.Link))
        made = {NEXT, *(link.label for link in links)}
        view, possible = View.of(Graph.of(self.corpus)), np.ones(len(self.corpus), bool)
        rewritten = any(isinstance(each.action, ir.Set | ir.Attach) for each in self.ruleset.rules)
        for need in (
            ()
            if rewritten or self.ruleset.spans_documents
            else ir.requirements(self.ruleset.rules[rule].premise)
        ):
            labels = need.labels.values if isinstance(need, ir.Edge) and need.labels else None
            if isinstance(need, ir.ValueTest) or (
                labels and not labels.regexes and made.isdisjoint(labels.words)
            ):
                nodes = compile_path(need).start(view, Walks(NO_INTS, NO_INTS)).node
                possible &= np.bincount(self.corpus.sentence.take(nodes), minlength=len(self.corpus)) > 0
        return possible

    def _shadows(self, rule: int, edits: list[int]) -> set[int]:
        """Add the other edits to those that let the rule fire, and name each that costs it a sentence."""
        alive = sentences_of(self.run([rule, *edits], self.corpus)[rule])[:SAMPLE]
        corpus, shadows = self.corpus.take(self.ruleset.context(self.corpus, alive)), set()
        for other in (other for other in self._earlier(rule) if other not in edits):
            if len(sentences_of(self.run([rule, other, *edits], corpus)[rule])) < len(alive):
                shadows.add(other)
            else:
                edits = [*edits, other]
        return shadows
