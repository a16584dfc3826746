"""What trying rules on a corpus shows: values that no token has, and rules that never fire."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import accumulate

import numpy as np
import polars as pl

from ruledsl import limits
from ruledsl.authoring.fit.misfits import Fit, lacks, values_in
from ruledsl.authoring.fit.refusals import Refusals
from ruledsl.compiler import ir
from ruledsl.compiler.checker import capped, in_file_order
from ruledsl.compiler.checks.values import TEXTUAL, KnownValues
from ruledsl.compiler.codes import CLEARED_BY_CORPUS
from ruledsl.compiler.program import Program
from ruledsl.compiler.silencing import Silences
from ruledsl.compiler.survey import Survey, given_values
from ruledsl.corpus.columns import Vocabulary
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.ruleset import RuleSet
from ruledsl.syntax import ast
from ruledsl.syntax.attributes import stored_column
from ruledsl.syntax.builder import written
from ruledsl.syntax.source import Diagnostic

EXPLAIN = "`ruledsl explain` shows the step at which it fails on a sentence that should match"
# A longer list is a lexicon, of which any corpus lacks some words.
SHORT_LIST = 3
# The most tokens that a value is thought to be split into.
PIECES = 8


def check_on_corpus(program: Program, corpus: Corpus, static: list[Diagnostic]) -> list[Diagnostic]:
    """The `static` diagnostics of a program that can run, as a corpus corrects and extends them."""
    survey, silences = Survey(program, [*program.rules, *_uncalled(program)]), Silences(program)
    values = CorpusValues(Survey(program), corpus)
    kept = values.uncleared(static)
    if refusals := Refusals(survey).of(corpus):
        return in_file_order(program, [*kept, *refusals])
    unfit = [each for each in Fit(survey).misfits(corpus) if each.severity == "warning"]
    # A wrong scheme has a warning of its own.
    labels = all(each.code != "wrong-scheme" for each in unfit)
    choices = (each for each in survey.required_comparisons if labels or each[0] != "dep")
    reported = {each.span for each in kept}
    absent = (each for choice in choices for each in values.absent(*choice) if each.span not in reported)
    found = (each for check in (absent, _idle(program, corpus)) for each in capped(silences.apply(check)))
    return in_file_order(program, [*kept, *unfit, *found])


def _uncalled(program: Program) -> Iterator[ir.Clause]:
    """The main file's definitions that no rule calls. Those of a used file have no bearing on a corpus."""
    called = Survey(program, program.rules).definitions
    for definition in (each for each in program.definitions.values() if each not in called):
        yield from (each for each in definition.clauses if each.span.source is program.files[-1].source)


def _idle(program: Program, corpus: Corpus) -> Iterator[Diagnostic]:
    for outcome in RuleSet(program.rules).run(corpus):
        name = outcome.rule.name
        if not len(outcome.matches):
            sentences = "the one sentence" if len(corpus) == 1 else f"{len(corpus):,} sentences"
            message = f"`{name.text}` has no match in {sentences}"
            yield Diagnostic("never-fires", message, name.span, EXPLAIN, "warning")
        elif not len(outcome.survivors()):
            others = [program.rules[i].name.text for i, lost in outcome.suppressed.items() if lost.any()]
            message = f"every match of `{name.text}` is overridden"
            hint = f"remove it, or narrow {', '.join(f'`{other}`' for other in others[:5])}"
            yield Diagnostic("never-fires", message, name.span, hint, "warning")


class CorpusValues:
    """Compares the values in rules with a corpus's."""

    def __init__(self, survey: Survey, corpus: Corpus) -> None:
        self.survey, self.corpus = survey, corpus
        self.known = partial(values_in, corpus)
        self._searches = 0

    @cached_property
    def _usable(self) -> KnownValues:
        return KnownValues(self.survey.program)

    @cached_property
    def _given(self) -> list[tuple[str, ast.Word | None]]:
        return [*given_values(self.survey.program.rules)]

    def uncleared(self, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
        """The diagnostics less those that doubt a value or a feature which the corpus has."""
        doubted = {each.span for each in diagnostics if each.code in CLEARED_BY_CORPUS}
        if not doubted:
            return diagnostics
        names = self.survey.attributes
        words = [(attribute, word) for attribute, choice in self.survey.comparisons for word in choice.words]
        present = {name.span for name in names if name.span in doubted and self.known(name.text)} | {
            word.span
            for attribute, word in (*words, *self._given)
            if word and word.span in doubted and word.text in self.known(attribute)
        }
        return [
            each for each in diagnostics if each.code not in CLEARED_BY_CORPUS or each.span not in present
        ]

    def has_any(self, attribute: str, choice: ir.Choice) -> bool:
        return any(self._occurs(attribute, value) for value in choice.items)

    def absent(self, attribute: str, choice: ir.Choice) -> Iterator[Diagnostic]:
        # An empty column has a warning of its own.
        if lacks(self.corpus, stored_column(attribute)):
            return
        missing = [value for value in choice.items if not self._occurs(attribute, value)]
        hopeless = len(missing) == len(choice.items)
        # A choice of labels or tags often covers several schemes.
        if not hopeless and attribute not in TEXTUAL:
            return
        short = len(choice.items) <= SHORT_LIST
        slips = {id(word): slip for word in missing if (slip := self._slip(attribute, word, short))}
        yield from slips.values()
        if short:
            yield from (self._plain(attribute, word) for word in missing if id(word) not in slips)
        elif hopeless and not slips:
            message = f"no token has any of these {len(choice.items):,} values as its `{attribute}`"
            yield replace(self._plain(attribute, choice.items[0]), message=message)

    def _occurs(self, attribute: str, value: ast.Word | ast.Regex) -> bool:
        column = self.corpus.column(attribute)
        if isinstance(value, ast.Regex):
            # The engine works this mask out anyway, and it nearly always settles the matter.
            regex = ir.Values(frozenset(), (value.pattern,))
            if column.counts.dot(column.vocabulary.mask(regex)):
                return True
        elif (code := column.vocabulary.codes.get(value.text)) is not None and column.counts[code]:
            return True
        linked = self._usable.linked if attribute == "dep" else ()
        if any(
            name in (attribute, stored_column(attribute))
            for name, word in self._given
            if not word or name == "feats" or isinstance(value, ast.Regex) or word.text == value.text
        ):
            return True  # An edit may give it.
        if isinstance(value, ast.Regex):
            return bool(Vocabulary([*self.known(attribute), *linked]).mask(regex).any())
        if not value.text or value.text in self.known(attribute) or value.text in linked:
            return True
        return attribute == "dep" and (
            value.text == ast.NEXT or bool(self._usable.names.label(value).symbols)
        )

    def _plain(self, attribute: str, value: ast.Word | ast.Regex) -> Diagnostic:
        word = value.text if isinstance(value, ast.Word) else None
        if word and attribute in TEXTUAL and word in self.known("surface") - self.known("form"):
            return _absent(attribute, value, f"it is a multiword token: write `surface={written(word)}`")
        if word and attribute == "dep" and any(f":{word}|" in f"{each}|" for each in self.known("deps")):
            return _absent(attribute, value, "the DEPS column has it, which --enhanced reads")
        close = word and self._usable.guess(attribute, word, self.known(attribute), cutoff=0.75)
        if close:
            return _absent(attribute, value, f"the nearest is `{close}`")
        return _absent(attribute, value, "nothing in the corpus is close to it")

    def _slip(self, attribute: str, word: ast.Word | ast.Regex, short: bool) -> Diagnostic | None:
        """For a word that is in the text, but not as the value of one token."""
        if attribute not in TEXTUAL or not isinstance(word, ast.Word):
            return None
        lower = word.text.lower()
        code = self.corpus.column("lower").vocabulary.codes.get(lower)
        # A part of a corpus keeps the vocabulary of the whole.
        if code is not None and self.corpus.column("lower").counts[code]:
            column = self.corpus.column(attribute)
            counts = np.bincount(column.codes[self.corpus.column("lower").codes == code])
            usual = column.vocabulary.strings[counts.argmax()]
            return _absent(
                attribute, word, f"the nearest is `{usual}`, the `{attribute}` of this word", usual
            )
        # Each search reads the whole text, and a long list's plain words are seldom split.
        if (lower.isalpha() and not short) or self._searches >= limits.DIAGNOSTICS:
            return None
        self._searches += 1
        if not (tokens := self._pieces(lower)):
            return None
        values = self.corpus.column(attribute).strings(np.array(tokens)).to_list()
        steps = f" >{ast.NEXT} ".join(f"_[{attribute}={written(value)}]" for value in values)
        return _absent(attribute, word, f"the tokeniser splits it; the nearest is `{steps}`")

    @cached_property
    def _text(self) -> pl.Series:
        return self.corpus.sentences["sentence"].str.to_lowercase()

    def _pieces(self, text: str) -> list[int]:
        """Some adjacent tokens that spell a text in lower case."""
        wanted = "".join(text.split())
        for sentence in self._text.str.contains(text, literal=True).arg_true()[:5]:
            first, end = self.corpus.starts[sentence : sentence + 2].tolist()
            forms = self.corpus.column("lower").strings(slice(first, end)).to_list()
            for start in range(len(forms)):
                joined = list(accumulate(forms[start : start + PIECES]))
                if wanted in joined:
                    return list(range(first + start, first + start + joined.index(wanted) + 1))
        return []


def _absent(attribute: str, value: ast.Syntax, hint: str, close: str | None = None) -> Diagnostic:
    message = f"no token has `{attribute}={value.span.text}`"
    return Diagnostic("absent-value", message, value.span, hint, "warning", close and written(close))
