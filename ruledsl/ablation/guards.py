"""What keeps a rule that the scores would let go: examples, unseen wording, and work as a guard."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import cast

import numpy as np

from ruledsl.ablation.datasets import Dataset
from ruledsl.ablation.design import around, combinations
from ruledsl.ablation.evaluator import Evaluator, Reason
from ruledsl.ablation.redundancy import edits_of
from ruledsl.arrays import Bools
from ruledsl.authoring.effects import Triple, effects_by_sentence
from ruledsl.authoring.examples import expected
from ruledsl.compiler import ir
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.ruleset import Outcome, RuleSet
from ruledsl.engine.subsets.conditions import Cubes, Formulas
from ruledsl.engine.subsets.variants import Explorer, Variants, shaping_rules
from ruledsl.evaluation.modes import PARTIAL_MODES
from ruledsl.evaluation.subsets import SubsetScorer, widened
from ruledsl.lazy import lazy

# Parses each example as a document, or gives None if no model is there to do it.
Parser = Callable[[list[str]], Corpus | None]
# For deciding whether to match every combination of the edit rules.
MOST_COMBINATIONS, SAMPLED_SENTENCES = 2**16, 500


class ExampleGuard:
    """Finds the subsets in which a rule is present and an example of it fails.

    The first `varied` rules can be absent. An example that fails in the full set counts against no subset.
    """

    def __init__(self, ruleset: RuleSet, varied: int, parse: Parser) -> None:
        self.ruleset, self._parse = ruleset, parse
        rules, shaping = ruleset.rules, shaping_rules(ruleset)
        # For each rule with examples, the rules whose absence could change what it does.
        self._needs: dict[int, list[int]] = {}
        for rule in (rule for rule in range(len(rules)) if rules[rule].examples):
            mates = self._together(rule)
            rivals = {*mates}.union(*(ruleset.overriders[mate] for mate in mates))
            last = max(rules[other].stage for other in rivals)
            earlier = {other for other in shaping if rules[other].stage < last}
            earlier.update(*(ruleset.overriders[other] for other in list(earlier)))
            if needs := sorted(other for other in earlier.union(rivals) - {rule} if other < varied):
                self._needs[rule] = needs
        self._deciding = sorted(rule for rule in shaping.union(*self._needs.values()) if rule < varied)
        self.involved = {*self._needs, *self._deciding} if self._needs else set()
        examples = (example for rule in self._needs for example in rules[rule].examples)
        self._sentences = list(dict.fromkeys(each.sentence for each in examples if each.sentence.strip()))

    def _together(self, rule: int) -> list[int]:
        """A rule, with any others whose edits are made or refused with its own."""
        if not isinstance(self.ruleset.rules[rule].action, ir.Attach | ir.Set):
            return [rule]
        return next(stage for stage in self.ruleset.stages if rule in stage)

    def _outcomes(self, variants: Variants) -> dict[int, Outcome]:
        """The outcomes of the rules with examples, among others."""
        ruleset, found = self.ruleset, dict[int, Outcome]()
        for rule in (rule for rule in self._needs if rule not in found):
            graph, mates = variants.seen[rule], self._together(rule)
            if isinstance(ruleset.rules[rule].action, ir.Attach | ir.Set):
                found.update(zip(mates, ruleset.edit(mates, graph, variants.found)[1], strict=True))
            else:
                found[rule] = ruleset.outcome(rule, graph, variants.found)
        return found

    def at_risk(self, subsets: Bools) -> bool:
        """Whether any example has to be run for these subsets."""
        return any((subsets[:, r] & ~subsets[:, needs].all(axis=1)).any() for r, needs in self._needs.items())

    @lazy
    def corpus(self) -> Corpus | None:
        return self._parse(self._sentences) if self._sentences else None

    def failures(self, subsets: Bools) -> list[tuple[int, Cubes]]:
        """Rules, each with a cube of subsets in which it fails, or may fail if there is no parser."""
        return self._failures(subsets) if self._everywhere is None else self._everywhere

    @lazy
    def _everywhere(self) -> list[tuple[int, Cubes]] | None:
        """The failures in all subsets, if few rules decide them, so that a search runs the examples once."""
        if 2 ** len(self._deciding) > MOST_COMBINATIONS:
            return None
        return self._failures(combinations(len(self.ruleset.rules), self._deciding))

    def _failures(self, subsets: Bools) -> list[tuple[int, Cubes]]:
        if self.corpus is None:
            found = [(rule, self._without(need)) for rule, needs in self._needs.items() for need in needs]
        else:
            failed = list(self._failed(self.corpus, subsets))
            always_failing = {(rule, sentence) for rule, sentence, cube in failed if cube.min() >= 0}
            found = [
                (rule, cube) for rule, sentence, cube in failed if (rule, sentence) not in always_failing
            ]
        for rule, cube in found:
            cube[rule] = 1
        return found

    def _without(self, rule: int) -> Cubes:
        cube = np.zeros(len(self.ruleset.rules), np.int8)
        cube[rule] = -1
        return cube

    def _failed(self, corpus: Corpus, subsets: Bools) -> Iterator[tuple[int, int, Cubes]]:
        place = {sentence: number for number, sentence in enumerate(self._sentences)}
        watched = {mate for rule in self._needs for mate in self._together(rule)}
        for variants in Explorer(self.ruleset, subsets, watched).explore(corpus):
            graph, outcomes = variants.graph, self._outcomes(variants)
            origin = corpus.document.take(corpus.sentence.take(graph.in_corpus(graph.starts[:-1])))
            for rule in self._needs:
                outcome = outcomes[rule]
                given: dict[int, set[Triple]] = effects_by_sentence(outcome)
                for example in (each for each in outcome.rule.examples if each.sentence in place):
                    sentence, wanted = place[example.sentence], set(expected(example))
                    for variant in ((origin == sentence) & (variants.cubes[:, rule] >= 0)).nonzero()[0]:
                        if given.get(variant, set()) != wanted:
                            yield rule, sentence, variants.cubes[variant].copy()


class RuleEvaluator(Evaluator):
    """An evaluator of extraction rules. `ruleset` has the first `varied` rules as the subsets' columns.

    `probes` are further rules, always on and never scored, whose examples must keep holding too.
    """

    def __init__(
        self,
        ruleset: RuleSet,
        varied: int,
        fixed: Sequence[str],
        order: Sequence[str],
        datasets: Sequence[Dataset],
        corpora: Sequence[Corpus],
        metric: str,
        parse: Parser,
        probes: Sequence[ir.Rule] = (),
    ) -> None:
        costly = np.isin(np.arange(varied), list(shaping_rules(ruleset)))
        super().__init__(ruleset.names[:varied], datasets, metric, costly, fixed, order)
        self.ruleset, self._corpora = ruleset, corpora
        self._partial = any(dataset.match in PARTIAL_MODES for dataset in datasets)
        self._examples = ExampleGuard(
            RuleSet([*ruleset.rules, *probes]) if probes else ruleset, varied, parse
        )

    def may_match_all(self, wanted: int) -> bool:
        """A sentence is matched once for each combination of the edits that fire in it, up to `wanted`."""
        if not wanted < 2 ** int(self.costly.sum()) <= MOST_COMBINATIONS:
            return False
        costly, variants = {self.names[rule] for rule in self.costly.nonzero()[0]}, []
        for corpus in self._corpora:
            sample = corpus.take(np.arange(0, len(corpus), len(corpus) // SAMPLED_SENTENCES + 1))
            variants.append(np.ones(len(sample)))
            for outcome in (each for each in self.ruleset.run(sample) if each.rule.name.text in costly):
                variants[-1][sample.sentence.take(outcome.matches.columns[0])] *= 2
        counts = np.concatenate(variants)
        return bool(counts.sum() <= 1.5 * np.minimum(counts, wanted).sum())

    def _scorers(self, subsets: Bools) -> list[SubsetScorer]:
        return cast(list[SubsetScorer], self.match(subsets).scorers)

    def _widened(self, subsets: Bools) -> Bools:
        return widened(subsets, len(self._examples.ruleset.rules))

    def _failures(self, subsets: Bools) -> tuple[list[int], Formulas | None]:
        """The rules whose examples fail in some subset, and where each does."""
        subsets = self._widened(subsets)
        if not self._examples.at_risk(subsets):
            return [], None
        found = self._examples.failures(np.vstack([subsets, np.ones_like(subsets[0])]))
        if not found:
            return [], None
        rules, item = np.unique([rule for rule, _ in found], return_inverse=True)
        return rules.tolist(), Formulas(item, np.array([cube for _, cube in found]), len(rules))

    def objections(self, subsets: Bools) -> dict[Reason, Bools]:
        found = self._objections_to_rules(subsets)
        if "wording" in found:
            found["wording"] |= self._rewords(subsets)
        return found

    def allowed_around(self, centres: Bools) -> Bools:
        # Switching any other rule leaves a centre's objections as they are, but for its wording.
        involved = self.is_fixed | np.isin(np.arange(len(self.names)), list(self._examples.involved))
        involved |= self._wording_rules
        barred = reduce(np.logical_or, self._objections_to_rules(around(centres, involved)).values())
        barred = barred.reshape(len(centres), -1)[:, np.r_[0, involved.cumsum() * involved]]
        for scorer in self._scorers(around(centres, self.costly)):
            barred |= scorer.rewords_around(centres)
        return ~barred

    def _objections_to_rules(self, subsets: Bools) -> dict[Reason, Bools]:
        found = super().objections(subsets)
        rules, formulas = self._failures(subsets)
        if formulas:
            failing = formulas.count(self._widened(subsets), np.ones(len(rules), np.intp))
            found["unchecked example" if self._examples.corpus is None else "example"] = failing[0] > 0
        if self._partial:
            found["wording"] = ~np.logical_and.reduce(subsets[:, self._wording_rules], axis=1)
        return found

    def _rewords(self, subsets: Bools) -> Bools:
        return reduce(np.logical_or, (scorer.rewords(subsets) for scorer in self._scorers(subsets)))

    @lazy
    def _wording_rules(self) -> Bools:
        """The rules without which the full set words a triple otherwise. Smaller sets would do so too."""
        return self._rewords(~np.eye(len(self.names), dtype=bool)) if self._partial else ~self.everything

    def failing_rules(self, subset: Bools) -> tuple[str, ...]:
        rules, formulas = self._failures(subset[None])
        if not formulas:
            return ()
        fails = formulas.bits(self._widened(subset[None]))[:, 0]
        return tuple(
            self._examples.ruleset.names[r] for r, f in zip(rules, formulas.of_item, strict=True) if fails[f]
        )

    def same_output(self, subsets: Bools) -> Bools:
        return reduce(np.logical_and, (scorer.same_triples(subsets) for scorer in self._scorers(subsets)))

    def may_guard(self, rule: int, others: Bools) -> bool:
        own, present = self.ruleset.rules[rule], widened(others[None], len(self.ruleset.rules))[0]
        rest = [each for i, each in enumerate(self.ruleset.rules) if present[i] and i != rule]
        if any(each.name in own.overrides for each in rest):
            return True
        if isinstance(own.action, ir.Extract):
            return False
        if isinstance(own.action, ir.Link) and not any(_follows(each, own.action) for each in rest):
            return False
        return not self._repeats(own, rest)

    def _repeats(self, edit: ir.Rule, rest: Sequence[ir.Rule]) -> bool:
        """Whether a link, drop or merge fires, and others make all its edits no later than it does."""
        ruleset, fires = RuleSet([edit, *(each for each in rest if each.stage <= edit.stage)]), False
        for corpus in self._corpora:
            done = {
                # A refusal at the rule's own stage strikes it and its copies alike.
                outcome.rule.name.text: edits_of(
                    outcome._replace(refused=()) if outcome.rule.stage == edit.stage else outcome
                )
                for outcome in ruleset.run(corpus)
                if type(outcome.rule.action) is type(edit.action)
            }
            own = done.pop(edit.name.text)
            if not np.isin(own, np.concatenate([own[:0], *done.values()])).all():
                return False
            fires |= bool(len(own))
        return fires


def _follows(rule: ir.Rule, link: ir.Link) -> bool:
    """Whether a rule has a step or a phrase that may follow a link's edges."""
    edges = (part for part in ir.reachable(rule) if isinstance(part, ir.Edge) and not part.parse_only)
    open_path = rule.premise.simple_path and rule.premise.simple_path.form == "with"
    return bool(open_path) or any(
        not edge.labels or edge.labels.values.regexes or link.label in edge.labels.values.words
        for edge in edges
    )
