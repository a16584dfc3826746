"""A rule set that is ready to run."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import fields, replace
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from os import PathLike
from pathlib import Path
from typing import Unpack

import polars as pl

from ruledsl.api.agreement import agreed
from ruledsl.api.options import Reading, read_options
from ruledsl.api.reading import Inputs, Readable, Texts, batches, items
from ruledsl.api.tables import TripleTable
from ruledsl.authoring.fit.annotation import Annotations, annotations_in, setting_of
from ruledsl.authoring.fit.misfits import Fit
from ruledsl.authoring.fit.refusals import Refusals
from ruledsl.authoring.fit.reporting import Reporter, RunReport
from ruledsl.compiler import ir
from ruledsl.compiler.checker import blocking
from ruledsl.compiler.loading import Setting, read_source
from ruledsl.compiler.prefilter import Prefilter
from ruledsl.compiler.program import Program, load_program
from ruledsl.compiler.survey import Survey
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.formats.stored.candidates import candidate_sentences
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.skipping import Invalid
from ruledsl.engine.ruleset import MutedRule, RuleSet
from ruledsl.engine.triples import Triples
from ruledsl.errors import RuledslError, RuledslWarning
from ruledsl.files import StrPath
from ruledsl.render.files.columns import triple_schema
from ruledsl.syntax.source import Diagnostic, RuleError, Source
from ruledsl.syntax.spelling import nearest

Names = str | Iterable[str] | None


class Rules:
    """Checked and compiled rules. Get them from `load` or `loads`."""

    # The codes that a run keeps to itself.
    unreported: tuple[str, ...] = ()

    def __init__(self, program: Program, chosen: Sequence[ir.Rule] | None = None) -> None:
        if chosen is None and (errors := blocking(program)):
            raise RuleError(errors)
        self.program = program
        self.ruleset = RuleSet(program.rules if chosen is None else chosen)
        self._variants: dict[Setting, Rules] = {}

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<Rules from {self.program.files[-1].source.name}: {', '.join(self.names)}>"

    @property
    def names(self) -> tuple[str, ...]:
        return self.ruleset.names

    @cached_property
    def schema(self) -> pl.Schema:
        """The columns of these rules' triples."""
        return triple_schema(self.ruleset)

    def find(self, names: Names) -> list[int]:
        """The positions of rules named in one or more comma-separated lists."""
        lists = [names] if isinstance(names, str) else names or ()
        wanted = [name for each in lists for name in each.replace(",", " ").split()]
        for name in wanted:
            if name not in self.names:
                close = nearest(name, self.names)
                hint = f"did you mean `{close}`?" if close else f"the rules are {', '.join(self.names)}"
                raise RuledslError(
                    f"no rule is named `{name}`", self.program.files[-1].source.name, hint=hint
                )
        return [self.names.index(name) for name in dict.fromkeys(wanted)]

    def choose(self, only: Names = None, without: Names = None, min_confidence: float | None = None) -> Rules:
        """Some of these rules, as if the file had no others, giving only triples of some confidence."""
        kept = set(range(len(self)) if only is None else self.find(only)) - set(self.find(without))
        if len(kept) == len(self) and not min_confidence:
            return self
        rules = [rule for i, rule in enumerate(self.ruleset.rules) if i in kept]
        return Rules(self.program, self._muted(rules, min_confidence) if min_confidence else rules)

    def _setting(self, corpus: Corpus, known: Annotations | None = None) -> Setting:
        return setting_of(corpus, known or annotations_in(corpus, self.program.declared_labels))

    def suited(self, corpus: Corpus, known: Annotations | None = None) -> Rules:
        """These rules, with the variants of their `use "…*"` lines that suit a corpus."""
        if not self.program.loaded.has_variants or not len(corpus):
            return self
        if (setting := self._setting(corpus, known)) not in self._variants:
            program = self.program.suited(setting)
            self._variants[setting] = self if program is self.program else self._like(Rules(program))
        return self._variants[setting]

    def _like(self, other: Rules) -> Rules:
        """Those of another variant's rules that were chosen here, muted as they are here."""
        if odd := {rule.name.text for rule in self.program.rules}.symmetric_difference(other.names):
            message = f"the rule `{min(odd)}` is in only some of the files that a `*` chooses among"
            hint = "keep the rules in the file that uses them, and only names in the variants"
            raise RuledslError(message, self.program.files[-1].source.name, hint=hint)
        rules = (rule for rule in other.ruleset.rules if rule.name.text in self.names)
        like = Rules(other.program, [_mute(r) if r.name.text in self.ruleset.muted else r for r in rules])
        like.unreported = self.unreported
        return like

    def _muted(self, rules: Sequence[ir.Rule], least: float) -> list[ir.Rule]:
        """The rules, with those muted whose confidence is below `least` or missing."""
        if not 0 <= least <= 1:
            raise RuledslError(f"--min-confidence is a share from 0 to 1, not {least:g}")
        source, hint = self.program.files[-1].source.name, "`ruledsl calibrate RULES GOLD` rates them"
        rated = {rule.name.text: rule.confidence for rule in rules if isinstance(rule.action, ir.Extract)}
        unrated = [name for name, confidence in rated.items() if confidence is None]
        if len(unrated) == len(rated):
            raise RuledslError("--min-confidence needs rules that have a `confidence`", source, hint=hint)
        if unrated:
            message = f"--min-confidence leaves out the rules that have no `confidence`: {', '.join(unrated)}"
            warnings.warn(message, RuledslWarning, stacklevel=3)
        low = {name for name, confidence in rated.items() if (confidence or 0) < least}
        return [_mute(rule) if rule.name.text in low else rule for rule in rules]

    def reading(self, options: ReadOptions) -> ReadOptions:
        """`options`, narrowed to the attributes that these rules read and any that it names."""
        # Another variant may read what this one does not.
        spare = ("lemma", "pos", "tag", "feats") if self.program.loaded.has_variants else ()
        return replace(options, attributes=self.ruleset.attributes.union(options.attributes or (), spare))

    @cached_property
    def _refusals(self) -> Refusals:
        return Refusals(Survey(self.program, self.ruleset.rules))

    @cached_property
    def _fit(self) -> Fit:
        return Fit(self._refusals.survey)

    @cached_property
    def _reporter(self) -> Reporter:
        return Reporter(self.program, self.ruleset.rules, self.unreported)

    def admit(self, corpus: Corpus, known: Annotations | None = None) -> Corpus:
        """Refuse a corpus of another scheme or language, or one whose negation these rules can't see."""
        if errors := self._refusals.of(corpus, known):
            raise RuleError(errors)
        return corpus

    def vet(self, corpus: Corpus, known: Annotations | None = None, labels: Collection[str] = ()) -> None:
        """As `admit`. Also refuse values that nothing knows, and warn of those that don't suit the corpus.

        `labels` are those that the corpus's parser can give, which count as present.
        """
        known = known or annotations_in(corpus, self._refusals.declared)
        found = self._fit.misfits(self.admit(corpus, known), known)
        if errors := [e for e in found if e.severity == "error" and e.span.text.strip('"') not in labels]:
            raise RuleError(errors)
        self._refusals.require_negation(corpus)
        self.warn(each for each in found if each.severity == "warning")

    def warn(self, diagnostics: Iterable[Diagnostic]) -> None:
        """Give the warnings that these rules have not given yet."""
        self._reporter.warn(diagnostics)

    def watch(self) -> RunReport:
        """Start a run that reports what `check --corpus` would."""
        return RunReport(self._reporter)

    def corpora(
        self, corpus: Readable, options: ReadOptions, watch: RunReport, whole: bool = False
    ) -> Iterator[Corpus]:
        """The batches of an input, each admitted and the first of each source vetted.

        Of a stored corpus, they may lack sentences that can't match, unless all is wanted `whole`.
        """
        sources: set[str] = set()
        tests = [(attribute, choice.values) for attribute, choice in self._reporter.survey.comparisons]
        prefilter = Prefilter(self.ruleset.rules, self.ruleset.reads_documents, tests)
        options = options if whole else replace(self.reading(options), prefilter=prefilter)
        for batch in batches(corpus, options):
            if len(batch) and (source := batch.sentences["source"][0]) not in sources:
                sources.add(source)
                self.vet(batch)
            else:
                self.admit(batch)
            self.warn(watch.see(batch))
            yield candidate_sentences(prefilter, batch) if prefilter.indexed else batch
        watch.count_unread(prefilter.skipped)

    def _suited_file(self, item: object, options: ReadOptions) -> Rules | None:
        """The variant that suits all of a stored corpus, if its first part tells."""
        if (
            not isinstance(item, str | PathLike)
            or Path(item).suffix != ".parquet"
            or not Path(item).is_file()
        ):
            return None
        first = next(batches(item, replace(options, prefilter=Prefilter((), False, ()))), None)
        # A language that only a source's name gives may not be that of the other sources.
        if first is None or self._setting(first).language != first.language:
            return None
        return self.suited(first)

    def runs(self, corpus: Readable, options: ReadOptions) -> Iterator[tuple[Rules, Readable]]:
        """An input in runs, each with the variant that suits it. A stored corpus is left for its index."""
        if not self.program.loaded.has_variants:
            yield self, corpus
            return

        def pieces() -> Iterator[tuple[Rules, Readable]]:
            for rules, run in groupby(items(corpus), lambda item: self._suited_file(item, options)):
                if rules is None:
                    yield from ((self.suited(batch), batch) for batch in batches(run, options))
                else:
                    yield rules, list(run)

        for rules, run in groupby(pieces(), itemgetter(0)):
            yield rules, map(itemgetter(1), run)

    def stream(self, corpus: Readable, options: ReadOptions) -> Iterator[Triples]:
        """The triples of an input, a batch at a time."""
        for rules, run in self.runs(corpus, self.reading(options)):
            yield from rules._stream(run, options)

    def _stream(self, corpus: Readable, options: ReadOptions) -> Iterator[Triples]:
        watch = self.watch()
        fired: set[str] = set()
        corpora = self.corpora(corpus, options, watch)
        for triples in self.ruleset.extract_all(corpora, Invalid(options.skip_invalid)):
            fired.update(*triples.rule_sets)
            yield triples
        watch.end(not fired, fired)

    def extract(
        self,
        corpus: Readable | None = None,
        *,
        text: Texts | None = None,
        min_confidence: float | None = None,
        agree: str | None = None,
        **options: Unpack[Reading],
    ) -> TripleTable:
        """The triples of a corpus, of text, or of anything else that `read` takes."""
        given, chosen = Inputs(corpus, text), self.choose(min_confidence=min_confidence)
        found = chosen.stream(given, read_options(options))
        found = found if agree is None else agreed(chosen, found, agree)
        return TripleTable(list(found), given.paths, self.schema)


def _mute(rule: ir.Rule) -> MutedRule:
    return MutedRule(**{each.name: getattr(rule, each.name) for each in fields(rule)})


def load(rules: StrPath | Rules) -> Rules:
    """Load a `.rules` file, or a bundled rule set such as `std:paper`."""
    return rules if isinstance(rules, Rules) else Rules(load_program(read_source(rules)))


def loads(text: str) -> Rules:
    """Load rules from a string. A `use` in it is relative to the working directory."""
    return Rules(load_program(Source("<rules>", text)))
