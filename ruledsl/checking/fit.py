"""Rules that don't suit the corpus they are about to run on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import compress, islice

from ruledsl import limits
from ruledsl.checking.checker import in_file_order
from ruledsl.checking.parts import Parts
from ruledsl.checking.silencing import Silences
from ruledsl.checking.values import CLOSED, Lexicon
from ruledsl.corpus.columns import Values
from ruledsl.corpus.corpus import COLUMNS, Corpus
from ruledsl.language import ast
from ruledsl.language.labels import spellings
from ruledsl.language.program import Program
from ruledsl.language.schemes import SCHEMES, SPACY, UD, named_schemes, schemes_of
from ruledsl.language.source import Diagnostic

# How the same thing is said on the other side, for the labels that most often meet the wrong corpus.
TO_UD = {
    "prep": "`>prep >pobj x` is `>obl x` or `>nmod x` there, with `x >case _`",
    "pobj": "`>prep >pobj x` is `>obl x` or `>nmod x` there, with `x >case _`",
    "agent": "`>agent >pobj x` is `>obl:agent x` there",
    "attr": "there the predicate is the head, with `>nsubj` and `>cop`",
    "acomp": "there the predicate is the head, with `>nsubj` and `>cop`",
    "neg": "`>neg _` is `>advmod _[lemma=not]` there",
    "dative": "`dative` is `iobj` there",
}
FROM_UD = {
    "obl": "`>obl x` is `>prep >pobj x` there",
    "cop": 'there "be" is the head, with `>attr` or `>acomp`',
}
COLUMN_NAMES = {
    "pos": "parts of speech",
    "tag": "tags",
    "lemma": "lemmas",
    "ent": "entities",
    "feats": "features",
}


def misfits(program: Program, rules: Sequence[ast.Rule], corpus: Corpus) -> list[Diagnostic]:
    """Errors for values that neither `check` nor the corpus knows, and warnings for tests that can't hold."""
    if not len(corpus):
        return []
    fit = _Fit(program, corpus)
    found = [
        *islice(fit.unknown_values(rules), limits.DIAGNOSTICS),
        *fit.wrong_scheme(rules),
        *fit.missing_columns(rules),
    ]
    return in_file_order(program, found)


def values_in(corpus: Corpus, attribute: str) -> frozenset[str]:
    """The values of an attribute that a test can find; for `dep`, the labels in every spelling."""
    column = corpus.column(attribute)
    values = set(compress(column.vocabulary.strings, column.counts.tolist()))
    if attribute == "dep":
        values.update(corpus.enhanced.label.vocabulary.strings)
        values = {spelling for label in values for spelling in spellings(label)}
    elif attribute not in ast.ATTRIBUTES:
        values.update([part for value in values for part in value.split(",")])
    return frozenset(values - {""})


class _Fit:
    def __init__(self, program: Program, corpus: Corpus) -> None:
        self.corpus = corpus
        self.lexicon = Lexicon(program)
        self.silences = Silences(program)
        self.present = cache(partial(values_in, corpus))

    def silenced(self, code: str, rule: ast.Rule, part: ast.Syntax) -> bool:
        return self.silences.covers(code, rule.span) or self.silences.covers(code, part.span)

    def unknown_values(self, rules: Sequence[ast.Rule]) -> Iterator[Diagnostic]:
        for rule in rules:
            for attribute, choice in Parts(rule).choices:
                for word in choice if attribute in CLOSED else ():
                    if (
                        isinstance(word, ast.Word)
                        and not self.lexicon.knows(attribute, word.text)
                        and word.text not in self.present(attribute)
                        and not self.silences.covers(CLOSED[attribute][0], word.span)
                    ):
                        error = self.lexicon.unknown(attribute, word, self.present(attribute))
                        yield replace(
                            error, message=f"{error.message}, which the corpus does not have either"
                        )

    @cached_property
    def schemes(self) -> tuple[str, ...]:
        """The schemes that cover most of the corpus's tokens. A tiny corpus fits several."""
        column = self.corpus.column("dep")
        cover = dict.fromkeys(SCHEMES, 0)
        for label, count in zip(column.vocabulary.strings, column.counts.tolist(), strict=True):
            for scheme in schemes_of(label):
                cover[scheme] += count
        best = max(cover.values())
        # Labels of no scheme that we know say that the corpus has another.
        if best < 0.8 * len(column.codes):
            return ()
        if cover[SPACY] == best and (self.corpus.parser or "").startswith("en_core_web"):
            return (SPACY,)
        return tuple(scheme for scheme in SCHEMES if cover[scheme] == best)

    def _foreign(self, value: ast.Word | ast.Regex | ast.Ref) -> bool:
        """Whether no corpus of this one's scheme could have the label."""
        if isinstance(value, ast.Regex):
            return not self.corpus.column("dep").vocabulary.mask(Values(frozenset(), (value.pattern,))).any()
        if not isinstance(value, ast.Word) or value.text in self.lexicon.linked:
            return False
        theirs = set(schemes_of(value.text))
        return bool(theirs) and theirs.isdisjoint(self.schemes) and value.text not in self.present("dep")

    def _stranger(self, part: object) -> ast.Word | None:
        """A foreign label that leaves a step, or a part of a premise, no way to match."""
        if isinstance(part, ast.Group):
            words = [self._stranger(branch) for branch in part.branches]
            return words[0] if all(words) else None
        if isinstance(part, ast.Step) and not part.least:
            return None
        if isinstance(part, ast.Edge | ast.Test):
            tested = isinstance(part, ast.Test) and part.attribute.text == "dep" and not part.negated
            labels = part.labels if isinstance(part, ast.Edge) else part.values if tested else None
            named = [label for label in labels or () if isinstance(label, ast.Word)]
            return named[0] if named and all(map(self._foreign, labels or ())) else None
        children = (
            part if isinstance(part, tuple) else vars(part).values() if isinstance(part, ast.Syntax) else ()
        )
        return next(filter(None, map(self._stranger, children)), None)

    def wrong_scheme(self, rules: Sequence[ast.Rule]) -> Iterator[Diagnostic]:
        if not self.schemes:
            return
        found = [(rule, word) for rule in rules if (word := self._stranger(rule.premise))]
        found = [(rule, word) for rule, word in found if not self.silenced("wrong-scheme", rule, word)]
        if found:
            word = found[0][1]
            message = (
                f"`{word.text}` is a label of {named_schemes(schemes_of(word.text))}, "
                f"but the corpus has {named_schemes(self.schemes)} labels"
                f"{_affected([rule for rule, _ in found])}"
            )
            advice = (TO_UD if self.schemes[0] == UD else FROM_UD if self.schemes[0] == SPACY else {}).get(
                spellings(word.text.partition(":")[0])[0]
            )
            hint = advice or "use the corpus's labels, or a choice that covers both schemes"
            yield Diagnostic("wrong-scheme", message, word.span, hint, "warning")

    def missing_columns(self, rules: Sequence[ast.Rule]) -> Iterator[Diagnostic]:
        readers: dict[str, list[tuple[ast.Rule, ast.Syntax]]] = {}
        for rule in rules:
            for part in ast.find((rule.premise, rule.action), ast.Syntax, values=False):
                if isinstance(part, ast.Test):
                    name = part.attribute.text
                elif isinstance(part, ast.Capture) and part.lemma:
                    name = "lemma"
                else:
                    continue
                column = name if name in (*COLUMNS, "lower") else "feats"
                if column in COLUMN_NAMES and not self.silenced("missing-column", rule, part):
                    readers.setdefault(column, []).append((rule, part))
        for column, uses in readers.items():
            if not any(self.corpus.column(column).vocabulary.strings):
                message = f"the corpus has no {COLUMN_NAMES[column]}{_affected([rule for rule, _ in uses])}"
                hint = "every token has the empty value; test another attribute, or parse the text again"
                yield Diagnostic("missing-column", message, uses[0][1].span, hint, "warning")


def _affected(rules: list[ast.Rule]) -> str:
    """The end of a message that stands for several rules."""
    names = list(dict.fromkeys(f"`{rule.name.text}`" for rule in rules))
    more = f" and {len(names) - 5} more" if len(names) > 5 else ""
    return f"; this affects {', '.join(names[:5])}{more}" if len(names) > 1 else ""
