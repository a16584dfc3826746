"""What trying rules on a corpus shows: values that no token has, and rules that never fire."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import accumulate

import numpy as np
import polars as pl

from ruledsl import limits
from ruledsl.checking.checker import capped, in_file_order
from ruledsl.checking.fit import Fit, values_in
from ruledsl.checking.parts import Survey
from ruledsl.checking.silencing import Silences
from ruledsl.checking.values import Lexicon
from ruledsl.corpus.columns import Vocabulary
from ruledsl.corpus.corpus import Corpus
from ruledsl.extraction.ruleset import RuleSet
from ruledsl.language import ast
from ruledsl.language.builder import written
from ruledsl.language.program import Program
from ruledsl.language.source import Diagnostic, Span
from ruledsl.matching.node_tests import values_of

TEXTUAL = ("form", "lower", "lemma")
# A longer list is a lexicon, of which any corpus lacks some words.
SHORT_LIST = 3
# The most tokens that a value is thought to be split into.
PIECES = 8


def check_on_corpus(program: Program, corpus: Corpus, static: list[Diagnostic]) -> list[Diagnostic]:
    """The `static` diagnostics of a program that can run, as a corpus corrects and extends them."""
    survey, silences = Survey(program), Silences(program)
    unfit = [each for each in Fit(program, program.rules).misfits(corpus) if each.severity == "warning"]
    values = _Values(survey, corpus, labels=all(each.code != "wrong-scheme" for each in unfit))
    present = values.present()
    kept = [each for each in static if not (each.code.startswith("unknown-") and each.span in present)]
    reported = {each.span for each in kept}
    absent = (each for each in values.absent() if each.span not in reported)
    found = (each for check in (absent, _idle(program, corpus)) for each in capped(silences.apply(check)))
    return in_file_order(program, [*kept, *unfit, *found])


def _idle(program: Program, corpus: Corpus) -> Iterator[Diagnostic]:
    for outcome in RuleSet(program.rules).run(corpus):
        name = outcome.rule.name
        if not len(outcome.matches):
            sentences = "the one sentence" if len(corpus) == 1 else f"{len(corpus):,} sentences"
            hint = "`ruledsl explain` shows the step at which it fails on a sentence that should match"
            message = f"`{name.text}` has no match in {sentences}"
            yield Diagnostic("never-fires", message, name.span, hint, "warning")
        elif not len(outcome.survivors()):
            others = [program.rules[i].name.text for i, lost in outcome.suppressed.items() if lost.any()]
            message = f"every match of `{name.text}` is overridden"
            hint = f"remove it, or narrow {', '.join(f'`{other}`' for other in others[:5])}"
            yield Diagnostic("never-fires", message, name.span, hint, "warning")


class _Values:
    """Compares the values in rules with a corpus's. Without `labels`, absent labels go unreported."""

    def __init__(self, survey: Survey, corpus: Corpus, labels: bool) -> None:
        self.survey, self.corpus, self.labels = survey, corpus, labels
        self.lexicon = Lexicon(survey.program)
        self.known = cache(partial(values_in, corpus))
        self._searches = 0

    def present(self) -> set[Span]:
        """The places of the labels, tags and features that the corpus has."""
        tests = (test for parts in self.survey.rules for test in parts.tests)
        return {test.attribute.span for test in tests if self.known(test.attribute.text)} | {
            word.span
            for attribute, choice in self.survey.choices()
            for word in (choice if attribute not in TEXTUAL else ())
            if isinstance(word, ast.Word) and word.text in self.known(attribute)
        }

    def absent(self) -> Iterator[Diagnostic]:
        for attribute, choice in self.survey.choices():
            known = self.known(attribute)
            # An empty column and a wrong scheme have warnings of their own.
            if not choice or (not known and attribute in ast.ATTRIBUTES):
                continue
            if attribute == "dep" and not self.labels:
                continue
            if not known and not any(self.corpus.column("feats").vocabulary.strings):
                continue
            missing = [value for value in choice if not self._occurs(attribute, value)]
            hopeless = len(missing) == len(choice)
            # A choice of labels or tags often covers several schemes.
            if not hopeless and attribute not in TEXTUAL:
                continue
            short = len(choice) <= SHORT_LIST
            slips = {id(word): slip for word in missing if (slip := self._slip(attribute, word, short))}
            yield from slips.values()
            if short:
                yield from (self._plain(attribute, word) for word in missing if id(word) not in slips)
            elif hopeless and not slips:
                message = f"no token has any of these {len(choice):,} values as its `{attribute}`"
                yield replace(self._plain(attribute, choice[0]), message=message)

    def _occurs(self, attribute: str, value: ast.Word | ast.Regex | ast.Ref) -> bool:
        if isinstance(value, ast.Word):
            made = attribute == "dep" and (value.text in self.lexicon.linked or value.text == ast.NEXT)
            return made or not value.text or value.text in self.known(attribute)
        extra = self.lexicon.linked if attribute == "dep" else ()
        return bool(Vocabulary([*self.known(attribute), *extra]).mask(values_of((value,))).any())

    def _plain(self, attribute: str, value: ast.Word | ast.Regex | ast.Ref) -> Diagnostic:
        word = value.text if isinstance(value, ast.Word) else None
        close = word and self.lexicon.guess(attribute, word, self.known(attribute), cutoff=0.75)
        if close:
            return _absent(attribute, value, f"the nearest is `{close}`")
        return _absent(attribute, value, "nothing in the corpus is close to it")

    def _slip(self, attribute: str, word: ast.Word | ast.Regex | ast.Ref, short: bool) -> Diagnostic | None:
        """For a word that is in the text, but not as the value of one token."""
        if attribute not in TEXTUAL or not isinstance(word, ast.Word):
            return None
        lower = word.text.lower()
        code = self.corpus.column("lower").vocabulary.codes.get(lower)
        if code is not None:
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
