"""Extraction rules and labelled corpora, in the form that the ablation package takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import cast

from ruledsl.ablation.datasets import Dataset, Scorer
from ruledsl.ablation.guards import RuleEvaluator
from ruledsl.ablation.redundancy import RuleRedundancy
from ruledsl.activity import Progress
from ruledsl.api.evaluation import DRAWN, scored_golds
from ruledsl.api.examples import parse_examples
from ruledsl.api.labels import Golds, gold_inputs, input_paths
from ruledsl.api.overwriting import check_report, files_of
from ruledsl.api.rules import Rules, load
from ruledsl.arrays import Bools
from ruledsl.authoring.definitions import as_rules
from ruledsl.compiler import ir
from ruledsl.compiler.program import Program
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.options import ReadOptions
from ruledsl.engine.ruleset import RuleSet
from ruledsl.errors import RuledslError
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.evaluation.modes import mode_for
from ruledsl.evaluation.options import EvaluateOptions
from ruledsl.evaluation.subsets import SubsetScorer, widened
from ruledsl.files import StrPath


class Experiment:
    """The rules of a `significance` or `select` run, checked before any corpus is parsed.

    `names` are the rules that vary between subsets: all but the fixed ones that `tested` doesn't name.
    """

    def __init__(self, rules: Rules | StrPath, options: EvaluateOptions, tested: Sequence[str] = ()) -> None:
        self.rules = load(rules).choose(options.only, options.without, options.min_confidence)
        self.options = options
        if not self.rules.names:
            raise RuledslError("there are no rules to test")
        self.rules.find(tested)
        program = self.rules.program
        self.fixed = [
            rule.name.text
            for rule in self.rules.ruleset.rules
            if rule.fixed or (_is_library_edit(rule, program) and rule.name.text not in tested)
        ]
        self.all_fixed = all(
            rule.fixed or _is_library_edit(rule, program) for rule in self.rules.ruleset.rules
        )
        constant = set(self.fixed) - set(tested)
        self.names = tuple(name for name in self.rules.names if name not in constant)
        if not self.names:
            hint = "add a rule that is not fixed, or name one with `ruledsl significance --test`"
            raise RuledslError("every rule is fixed, so there is nothing to test or choose", hint=hint)

    def read(self, golds: Golds, report: StrPath | None) -> list[Gold]:
        """The labelled corpora, with what a `report` needs of them."""
        given = gold_inputs(golds, self.options)
        check_report(report, [*files_of(self.rules.program), *input_paths(given)])
        rules = Rules(self.rules.program, self.rules.ruleset.rules)
        # These lints say which of two rules to remove, which is for the scores to say here.
        rules.unreported = ("repeated-rule", "subsumed-rule")
        return scored_golds(rules, given, self.options, DRAWN if report else ())

    def evaluator(self, golds: Sequence[Gold], metric: str) -> RuleEvaluator:
        self.rules = self.rules.suited(golds[0].corpus)
        # The subsets' columns are the first rules.
        self._ruleset = RuleSet(sorted(self.rules.ruleset.rules, key=lambda r: r.name.text not in self.names))
        datasets, corpora = list(map(self._dataset, golds)), [gold.corpus for gold in golds]
        return RuleEvaluator(
            self._ruleset,
            len(self.names),
            self.fixed,
            self.rules.names,
            datasets,
            corpora,
            metric,
            self._parse_examples,
            self._definitions_with_examples(),
        )

    def _definitions_with_examples(self) -> list[ir.Rule]:
        """As rules named `def NAME`. Those of a bundled file that is only used are its own concern."""
        program = self.rules.program
        own = (
            definition
            for definition in program.definitions.values()
            if any(c.examples and not program.is_library(c.span) for c in definition.clauses)
        )
        return [replace(r, name=replace(r.name, text=f"def {r.name.text}")) for r in as_rules(program, own)]

    def _parse_examples(self, sentences: list[str]) -> Corpus | None:
        """None if the model is missing or is for another language: labels that come parsed need none."""
        options = self.rules.reading(replace(self.options.reading, pretokenized=False))
        try:
            return _parsed(tuple(sentences), options, self._ruleset.crosses_sentences)
        except RuledslError:
            return None

    def _dataset(self, gold: Gold) -> Dataset:
        ruleset, mode = self._ruleset, mode_for(gold, self.options.match)

        def scorer(subsets: Bools, progress: Progress) -> Scorer:
            return SubsetScorer(ruleset, gold, mode, subsets, progress)

        def redundancy_test(scorer: Scorer, subsets: Bools) -> RuleRedundancy:
            fired = cast(SubsetScorer, scorer).provenance.fired
            return RuleRedundancy(ruleset, gold, mode, fired, widened(subsets, len(ruleset.rules)))

        return Dataset(
            gold.name, scorer, mode, redundancy_test, gold.corpus.sentences["sentence"], gold.documents
        )


@lru_cache(1)
def _parsed(sentences: tuple[str, ...], options: ReadOptions, crosses: bool) -> Corpus:
    """On a small corpus, parsing the same examples again would take a third of each run."""
    return parse_examples(sentences, options, "<examples>", crosses)


def _is_library_edit(rule: ir.Rule, program: Program) -> bool:
    """Whether a rule is a link, drop or merge that came in through `use "std:…"`."""
    return program.is_library(rule.span) and not isinstance(rule.action, ir.Extract)
