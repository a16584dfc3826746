"""The warnings of `check --corpus`, gathered while rules run over a stream of batches."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from ruledsl.authoring.fit.misfits import FEW_SENTENCES, affected
from ruledsl.authoring.fit.trial import EXPLAIN, ValueCheck
from ruledsl.compiler.checker import capped, in_file_order, lints
from ruledsl.compiler.codes import CLEARED_BY_CORPUS
from ruledsl.compiler.loading import is_bundled
from ruledsl.compiler.parts import Survey, required_choices
from ruledsl.compiler.program import Program
from ruledsl.compiler.silencing import Silences
from ruledsl.corpus.corpus import Corpus
from ruledsl.syntax import ast
from ruledsl.syntax.source import Diagnostic, Span


class Suspects:
    """What a run may have to report of the user's own rules among `rules`. It serves many runs."""

    def __init__(self, program: Program, rules: Sequence[ast.Rule], ignored: Collection[str] = ()) -> None:
        self.program, self.rules, self.ignored = program, tuple(rules), ignored
        self.own = [rule for rule in rules if not is_bundled(rule.span)]
        self._lints: dict[bool, list[Diagnostic]] = {}

    @cached_property
    def survey(self) -> Survey:
        return Survey(self.program, self.own)

    def lints(self, enhanced: bool) -> list[Diagnostic]:
        """The warnings of `check` that hold whether or not the rules that were left out run."""
        if self.own and enhanced not in self._lints:
            found = lints(self.survey, enhanced)
            if found and len(self.rules) < len(self.program.rules):
                alone = lints(
                    Survey(
                        replace(
                            self.program, rules=tuple(r for r in self.program.rules if r.syntax in self.rules)
                        ),
                        self.own,
                    ),
                    enhanced,
                )
                found = [each for each in found if each in alone]
            self._lints[enhanced] = [
                each
                for each in in_file_order(self.program, found)
                if each.severity == "warning" and each.code not in self.ignored and not is_bundled(each.span)
            ]
        return self._lints.get(enhanced, [])


class Watch:
    """One run. A value is absent only if no batch had it."""

    def __init__(self, suspects: Suspects, first: bool) -> None:
        """Only the `first` run of some rules looks into a few sentences, so that a loop stays fast."""
        self.suspects, self.first = suspects, first
        self.sentences = 0
        self._waiting: list[Corpus] = []
        self._sample: ValueCheck | None = None
        self._lints: list[Diagnostic] = []
        self._unseen: list[tuple[str, ast.Choice]] = []

    def see(self, batch: Corpus) -> list[Diagnostic]:
        """Take in a batch, and give the warnings that no later one can change."""
        self.sentences += len(batch)
        if not self.suspects.own or not len(batch):
            return []
        self._waiting.append(batch)
        if not self.first and self.sentences < FEW_SENTENCES:
            return []
        batches, self._waiting = self._waiting, []
        return [each for waiting in batches for each in self._look(waiting)]

    def _look(self, batch: Corpus) -> list[Diagnostic]:
        certain = []
        if self._sample is None:
            self._lints = self.suspects.lints(bool(len(batch.enhanced.head)))
            self._unseen = [each for each in self.suspects.survey.choices() if each[1]]
            certain = [each for each in self._lints if each.code not in CLEARED_BY_CORPUS]
        values = ValueCheck(self.suspects.survey, batch)
        self._lints = values.uncleared(self._lints)
        self._unseen = [each for each in self._unseen if not values.has_any(*each)]
        if self._sample is None or len(batch) > len(self._sample.corpus):
            self._sample = values
        return certain

    def end(
        self, said: Collection[Diagnostic], empty: bool, fired: Collection[str] | None
    ) -> list[Diagnostic]:
        """The remaining warnings. `fired` names the rules that gave triples, where that is known.

        A few sentences lack most words and constructions, so that is only said if the result is `empty`.
        """
        if self._sample is None:
            return []
        found = [each for each in self._lints if each.code in CLEARED_BY_CORPUS]
        if empty or self.sentences >= FEW_SENTENCES:
            silences = Silences(self.suspects.program)
            labels = all(each.code != "wrong-scheme" for each in said)
            found += capped(silences.apply(self._absent(self._sample, labels)))
            if fired is not None and self.sentences > 1:
                found += self._idle(fired, [each.span for each in (*said, *found)], silences)
        return in_file_order(self.suspects.program, found)

    def _absent(self, sample: ValueCheck, labels: bool) -> Iterator[Diagnostic]:
        """Choices that keep a rule from matching. Elsewhere, as in an `unless`, only slips of the pen."""
        required = {id(choice) for rule in self.suspects.own for _, choice in required_choices(rule.premise)}
        reported = {each.span for each in self._lints}
        tests = (test for parts in self.suspects.survey.rules for test in parts.tests)
        reported.update([word.span for t in tests if t.attribute.span in reported for word in t.values])
        for attribute, choice in self._unseen:
            if (labels or attribute != "dep") and reported.isdisjoint(word.span for word in choice):
                found = (each for each in sample.absent(attribute, choice) if not is_bundled(each.span))
                yield from (each for each in found if id(choice) in required or each.fix)

    def _idle(
        self, fired: Collection[str], explained: list[Span], silences: Silences
    ) -> Iterator[Diagnostic]:
        idle = [
            rule
            for rule in self.suspects.own
            if isinstance(rule.action, ast.Extract)
            and rule.name.text not in fired
            and not silences.covers("never-fires", rule.span)
            and {part.span for part in ast.find(rule, ast.Syntax)}.isdisjoint(explained)
        ]
        if idle:
            name = idle[0].name
            message = f"`{name.text}` gives no triple in {self.sentences:,} sentences{affected(idle)}"
            yield Diagnostic("never-fires", message, name.span, EXPLAIN, "warning")
