"""The warnings of `check --corpus`, gathered while rules run over a stream of batches."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from ruledsl.authoring.fit.misfits import FEW_SENTENCES, affected
from ruledsl.authoring.fit.sampling import EXPLAIN, CorpusValues
from ruledsl.compiler import ir
from ruledsl.compiler.checker import capped, in_file_order, lints
from ruledsl.compiler.codes import CLEARED_BY_CORPUS
from ruledsl.compiler.lints.blockers import Blockers, Leaf
from ruledsl.compiler.loading import is_bundled
from ruledsl.compiler.program import Program
from ruledsl.compiler.silencing import Silences
from ruledsl.compiler.survey import Comparison, Survey, comparisons, given_values
from ruledsl.corpus.corpus import Corpus
from ruledsl.errors import RuledslWarning
from ruledsl.syntax.source import Diagnostic, Span


class Reporter:
    """Warns of the user's own rules among `rules`, over many runs, and says each thing once."""

    def __init__(self, program: Program, rules: Sequence[ir.Rule], ignored: Collection[str] = ()) -> None:
        self.program, self.rules, self.ignored = program, tuple(rules), ignored
        self.own = [rule for rule in rules if not is_bundled(rule.span)]
        self.said: set[Diagnostic] = set()
        # Only a first run looks into a few sentences, so that a loop over sentences stays fast.
        self.first_run = True
        self._lints: dict[bool, list[Diagnostic]] = {}

    @cached_property
    def survey(self) -> Survey:
        return Survey(self.program, self.own, bundled=False)

    def warn(self, diagnostics: Iterable[Diagnostic]) -> None:
        for each in (each for each in diagnostics if each not in self.said):
            self.said.add(each)
            warnings.warn(str(each), RuledslWarning, stacklevel=4)

    def lints(self, enhanced: bool) -> list[Diagnostic]:
        """The warnings of `check` that hold whether or not the rules that were left out run."""
        if enhanced not in self._lints:
            found = lints(self.survey, enhanced)
            if found and len(self.rules) < len(self.program.rules):
                alone = lints(
                    Survey(replace(self.program, rules=self.rules), self.own, bundled=False), enhanced
                )
                found = [each for each in found if each in alone]
            # An edit may bring in a new label or tag, so one that nothing knows does not stop a run.
            given = {word.span for _, word in given_values(self.own) if word}
            found = [replace(each, severity="warning") if each.span in given else each for each in found]
            self._lints[enhanced] = [
                each
                for each in in_file_order(self.program, found)
                if each.severity == "warning" and each.code not in self.ignored and not is_bundled(each.span)
            ]
        return self._lints[enhanced]


class RunReport:
    """What one run has seen so far. A value is absent only if no batch had it."""

    def __init__(self, reporter: Reporter) -> None:
        self._reporter, self._first, reporter.first_run = reporter, reporter.first_run, False
        self._sentences = 0
        self._waiting: list[Corpus] = []
        self._sample: CorpusValues | None = None
        self._lints: list[Diagnostic] = []
        self._unseen: list[Comparison] = []

    def count_unread(self, sentences: int) -> None:
        """Count the sentences that an index left out, since no rule can match there."""
        self._sentences += sentences

    def see(self, batch: Corpus) -> list[Diagnostic]:
        """Take in a batch, and give the warnings that no later one can change."""
        self._sentences += len(batch)
        if not self._reporter.own or not len(batch):
            return []
        self._waiting.append(batch)
        if not self._first and self._sentences < FEW_SENTENCES:
            return []
        batches, self._waiting = self._waiting, []
        return [each for waiting in batches for each in self._look(waiting)]

    def _look(self, batch: Corpus) -> list[Diagnostic]:
        survey, certain = self._reporter.survey, []
        if self._sample is None:
            self._lints = self._reporter.lints(bool(len(batch.enhanced.head)))
            self._unseen = survey.required_comparisons
            certain = [each for each in self._lints if each.code not in CLEARED_BY_CORPUS]
        values = CorpusValues(survey, batch)
        self._lints = values.uncleared(self._lints)
        self._unseen = [each for each in self._unseen if not values.has_any(*each)]
        if self._sample is None or len(batch) > len(self._sample.corpus):
            self._sample = values
        return certain

    def end(self, empty: bool, fired: Collection[str] | None) -> None:
        """Give the remaining warnings. `fired` names the rules that gave triples, where that is known."""
        self._reporter.warn(self._remaining(empty, fired))
        if self._sentences >= FEW_SENTENCES:
            # This was no turn of a loop over sentences, so the next run is judged afresh.
            self._reporter.said, self._reporter.first_run = set(), True

    def _remaining(self, empty: bool, fired: Collection[str] | None) -> list[Diagnostic]:
        """A few sentences lack most words and constructions, so that is only said if they gave nothing."""
        if self._sample is None or not (self._lints or self._unseen or fired is not None):
            return []
        program, said = self._reporter.program, self._reporter.said
        found = [each for each in self._lints if each.code in CLEARED_BY_CORPUS]
        if empty or self._sentences >= FEW_SENTENCES:
            silences = Silences(program)
            labels = all(each.code != "wrong-scheme" for each in said)
            found += capped(silences.apply(self._absent(self._sample, labels)))
            if fired is not None and self._sentences > 1:
                found += self._idle(fired, {each.span for each in (*said, *found)}, silences)
        return in_file_order(program, found)

    def _absent(self, sample: CorpusValues, labels: bool) -> Iterator[Diagnostic]:
        """Choices that keep a rule from matching. Elsewhere, as in an `unless`, only slips of the pen."""
        survey, unseen = (
            self._reporter.survey,
            {(attribute, id(choice)) for attribute, choice in self._unseen},
        )

        def is_unseen(leaf: Leaf) -> bool:
            own = comparisons([leaf])
            return bool(own) and all((attribute, id(choice)) in unseen for attribute, choice in own)

        causes = Blockers(is_unseen, survey.definitions).causes(*(rule.premise for rule in survey.rules))
        required = {id(choice) for _, choice in comparisons(causes)}
        reported = {each.span for each in self._lints}
        doubted = [test for test in survey.find(ir.ValueTest) if test.attribute.span in reported]
        reported.update(item.span for test in doubted for item in test.choice.items)
        for attribute, choice in self._unseen:
            if (labels or attribute != "dep") and reported.isdisjoint(item.span for item in choice.items):
                found = (each for each in sample.absent(attribute, choice) if not is_bundled(each.span))
                yield from (each for each in found if id(choice) in required or each.fix)

    def _idle(self, fired: Collection[str], warned: set[Span], silences: Silences) -> Iterator[Diagnostic]:
        def has_warning(rule: ir.Rule) -> bool:
            own = Survey(self._reporter.program, [rule], bundled=False)
            items = (item.span for _, choice in own.comparisons for item in choice.items)
            inside = (statement.span.holds(span) for statement in own.statements for span in warned)
            return any(inside) or not warned.isdisjoint(items)

        idle = [
            rule
            for rule in self._reporter.own
            if isinstance(rule.action, ir.Extract)
            and rule.name.text not in fired
            and not silences.covers("never-fires", rule.span)
            and not (warned and has_warning(rule))
        ]
        if idle:
            name = idle[0].name
            message = f"`{name.text}` gives no triple in {self._sentences:,} sentences{affected(idle)}"
            yield Diagnostic("never-fires", message, name.span, EXPLAIN, "warning")
