"""Rules that don't suit the corpus they are about to run on."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import compress, islice

from ruledsl import limits
from ruledsl.authoring.fit.annotation import Annotations, annotations_in
from ruledsl.compiler.checker import in_file_order
from ruledsl.compiler.checks.values import CLOSED, Lexicon
from ruledsl.compiler.ir import Values
from ruledsl.compiler.parts import Parts
from ruledsl.compiler.program import Program
from ruledsl.compiler.silencing import Silences
from ruledsl.corpus.corpus import Corpus
from ruledsl.errors import abridged
from ruledsl.syntax import ast
from ruledsl.syntax.labels import spellings
from ruledsl.syntax.schemes import SPACY, UD, named_schemes, schemes_of
from ruledsl.syntax.source import Diagnostic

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
FEW_SENTENCES = 50
Value = ast.Word | ast.Regex | ast.Ref
COLUMN_NAMES = {
    "pos": "parts of speech",
    "tag": "tags",
    "lemma": "lemmas",
    "ent": "entities",
    "feats": "features",
}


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


def lacks(corpus: Corpus, column: str) -> bool:
    """Whether the input left a column out. A few tagged sentences may well have no entity or feature."""
    if any(corpus.column(column).vocabulary.strings):
        return False
    return not (column in ("ent", "feats") and len(corpus) < FEW_SENTENCES and _from_model(corpus))


class Fit:
    """What rules ask of a corpus. It is worked out once, since a corpus may be a single sentence."""

    def __init__(self, program: Program, rules: Sequence[ast.Rule]) -> None:
        self.program, self.rules = program, rules
        self.lexicon, self.silences = Lexicon(program), Silences(program)
        self.unknown: list[tuple[str, ast.Word]] = []
        self.labels: set[str] = set()
        self.readers: dict[str, list[tuple[ast.Rule, ast.Syntax]]] = {}
        self.attributes: set[str] = set()
        for rule in rules:
            self._note_values(rule)
            self._note_columns(rule)
        self.labels -= self.lexicon.linked
        self._foreign: dict[tuple[str, ...], set[str]] = {}

    def _note_values(self, rule: ast.Rule) -> None:
        for attribute, choice in Parts(rule).choices:
            for word in choice if attribute in CLOSED else ():
                if not isinstance(word, ast.Word):
                    continue
                if attribute == "dep":
                    self.labels.add(word.text)
                known = self.lexicon.knows(attribute, word.text)
                if not known and not self.silences.covers(CLOSED[attribute][0], word.span):
                    self.unknown.append((attribute, word))

    def _note_columns(self, rule: ast.Rule) -> None:
        for part in ast.find((rule.premise, rule.action), ast.Syntax, values=False):
            if isinstance(part, ast.ValueTest):
                name = part.attribute.text
            elif isinstance(part, ast.Capture) and part.lemma:
                name = "lemma"
            else:
                continue
            self.attributes.add(name)
            column = ast.stored_column(name)
            if isinstance(part, ast.ValueTest) and ast.Word(part.span, "") in part.values:
                continue  # The rule allows for a missing value.
            if column in COLUMN_NAMES and not self._silenced("missing-column", rule, part):
                self.readers.setdefault(column, []).append((rule, part))

    def _silenced(self, code: str, rule: ast.Rule, part: ast.Syntax) -> bool:
        return self.silences.covers(code, rule.span) or self.silences.covers(code, part.span)

    def misfits(self, corpus: Corpus, known: Annotations | None = None) -> list[Diagnostic]:
        """Errors for values that neither `check` nor the corpus has; warnings for tests that can't hold."""
        if not len(corpus):
            return []
        found = [
            *islice(self._unknown_values(corpus), limits.DIAGNOSTICS),
            *self._wrong_scheme(corpus, known or annotations_in(corpus)),
            *self._missing_columns(corpus),
        ]
        return in_file_order(self.program, found)

    def _unknown_values(self, corpus: Corpus) -> Iterator[Diagnostic]:
        present = {attribute: values_in(corpus, attribute) for attribute in dict(self.unknown)}
        for attribute, word in self.unknown:
            if word.text not in present[attribute]:
                error = self.lexicon.unknown(attribute, word, present[attribute])
                yield replace(error, message=f"{error.message}, which the corpus does not have either")

    def _wrong_scheme(self, corpus: Corpus, known: Annotations) -> Iterator[Diagnostic]:
        schemes = tuple(dict.fromkeys(scheme for each in known for scheme in each.schemes))
        if not schemes:
            return
        if schemes not in self._foreign:
            theirs = ((label, schemes_of(label)) for label in self.labels)
            self._foreign[schemes] = {label for label, its in theirs if its and set(its).isdisjoint(schemes)}
        if not (foreign := self._foreign[schemes] and self._foreign[schemes] - values_in(corpus, "dep")):
            return

        def is_foreign(value: Value) -> bool:
            if isinstance(value, ast.Regex):
                return not corpus.column("dep").vocabulary.mask(Values(frozenset(), (value.pattern,))).any()
            return isinstance(value, ast.Word) and value.text in foreign

        found = [(rule, word) for rule in self.rules if (word := _stranger(rule.premise, is_foreign))]
        found = [(rule, word) for rule, word in found if not self._silenced("wrong-scheme", rule, word)]
        if found:
            word = found[0][1]
            message = (
                f"`{word.text}` is a label of {named_schemes(schemes_of(word.text))}, "
                f"but the corpus has {named_schemes(schemes)} labels"
                f"{affected([rule for rule, _ in found])}"
            )
            advice = (TO_UD if schemes[0] == UD else FROM_UD if schemes[0] == SPACY else {}).get(
                spellings(word.text.partition(":")[0])[0]
            )
            hint = advice or "use the corpus's labels, or a choice that covers both schemes"
            yield Diagnostic("wrong-scheme", message, word.span, hint, "warning")

    def _missing_columns(self, corpus: Corpus) -> Iterator[Diagnostic]:
        for column, uses in self.readers.items():
            if lacks(corpus, column):
                message = f"the corpus has no {COLUMN_NAMES[column]}{affected([rule for rule, _ in uses])}"
                hint = "every token has the empty value; test another attribute, or parse the text again"
                yield Diagnostic("missing-column", message, uses[0][1].span, hint, "warning")


def _from_model(corpus: Corpus) -> bool:
    return corpus.parser is not None or corpus.sentences["source"][0] == "<doc>"


def _stranger(part: object, is_foreign: Callable[[Value], bool]) -> ast.Word | None:
    """A foreign label that leaves a step, or a part of a premise, no way to match."""
    if isinstance(part, ast.Group):
        words = [_stranger(branch, is_foreign) for branch in part.branches]
        return words[0] if all(words) else None
    if isinstance(part, ast.Step) and not part.least:
        return None
    if isinstance(part, ast.Edge | ast.ValueTest):
        tested = isinstance(part, ast.ValueTest) and part.attribute.text == "dep" and not part.negated
        labels = part.labels if isinstance(part, ast.Edge) else part.values if tested else None
        named = [label for label in labels or () if isinstance(label, ast.Word)]
        return named[0] if named and all(map(is_foreign, labels or ())) else None
    children = (
        part if isinstance(part, tuple) else vars(part).values() if isinstance(part, ast.Syntax) else ()
    )
    return next(filter(None, (_stranger(child, is_foreign) for child in children)), None)


def affected(rules: list[ast.Rule]) -> str:
    """The end of a message that stands for several rules."""
    names = list(dict.fromkeys(f"`{rule.name.text}`" for rule in rules))
    return f"; this affects {', '.join(abridged(names, 5))}" if len(names) > 1 else ""
