"""Rules that don't suit the corpus they are about to run on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import compress, islice

from ruledsl import limits
from ruledsl.authoring.fit.annotation import Annotations, annotations_in, per_corpus
from ruledsl.compiler import ir
from ruledsl.compiler.checker import in_file_order
from ruledsl.compiler.checks.values import CLOSED, NEAR_MISS, KnownValues
from ruledsl.compiler.lints.blockers import Blockers, Leaf
from ruledsl.compiler.loading import is_bundled
from ruledsl.compiler.silencing import Silences
from ruledsl.compiler.survey import Survey, given_values, labels_of
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.entities import given
from ruledsl.engine.matching.entity_types import dictionaries
from ruledsl.errors import abridged
from ruledsl.syntax import ast
from ruledsl.syntax.attributes import is_attribute, stored_column
from ruledsl.syntax.labels import spellings
from ruledsl.syntax.schemes import ENTITIES, SPACY, UD, named_schemes, schemes_of
from ruledsl.syntax.source import Diagnostic, Span
from ruledsl.syntax.spelling import nearest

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
COLUMN_NAMES = {
    "pos": "parts of speech",
    "tag": "tags",
    "lemma": "lemmas",
    "ent": "entities",
    "feats": "features",
}


@per_corpus
def values_in(corpus: Corpus, attribute: str) -> frozenset[str]:
    """The values of an attribute that a test can find; for `dep`, the labels in every spelling."""
    column = corpus.column(attribute)
    values = set(compress(column.vocabulary.strings, column.counts.tolist()))
    if attribute == "dep":
        values.update(corpus.enhanced.label.vocabulary.strings)
        values = {spelling for label in values for spelling in spellings(label)}
    elif not is_attribute(attribute):
        values.update([part for value in values for part in value.split(",")])
    return frozenset(values - {""})


def lacks(corpus: Corpus, column: str) -> bool:
    """Whether the input left a column out. A few tagged sentences may well have no entity or feature."""
    if any(corpus.column(column).vocabulary.strings):
        return False
    return not (column in ("ent", "feats") and len(corpus) < FEW_SENTENCES and _from_model(corpus))


class Fit:
    """What rules ask of a corpus. It is worked out once, since a corpus may be a single sentence."""

    def __init__(self, survey: Survey) -> None:
        self.survey, self.program = survey, survey.program
        self.known, self.silences = KnownValues(self.program), Silences(self.program)
        words = [
            (name, word) for name, choice in survey.comparisons if name in CLOSED for word in choice.words
        ]
        self.unknown = [
            (attribute, word)
            for attribute, word in words
            if not self.known.knows(attribute, word)
            and (attribute, word.text) not in self.known.given
            and not self.silences.covers(CLOSED[attribute][0], word.span)
        ]
        self.labels = {word.text for attribute, word in words if attribute == "dep"} - self.known.linked
        self.readers: dict[str, list[tuple[ir.Rule | ir.Clause, Span]]] = {}
        for statement in self._unsilenced("missing-column").statements:
            for part in survey.parts(statement):
                column = _column(part)
                if column in COLUMN_NAMES and not self._silenced("missing-column", statement.span, part.span):
                    self.readers.setdefault(column, []).append((statement, part.span))
        for name, _ in given_values(survey.rules):
            self.readers.pop(stored_column(name), None)
        listed = {name.lower() for name in (*dict(self.program.loaded.dictionaries), *self.known.declared)}
        types = (name for test in survey.find(ir.Mention) for name in test.types)
        types = (name for name in types if not self._silenced("unknown-entity", name.span))
        self.types = [name for name in dict.fromkeys(types) if name.text.lower() not in listed]
        self._foreign: dict[tuple[str, ...], set[str]] = {}

    def _unsilenced(self, code: str) -> Survey:
        """A comment on a rule also covers the definitions that only such rules call."""
        roots = [each for each in self.survey.roots if not self._silenced(code, each.span)]
        return self.survey if len(roots) == len(self.survey.roots) else Survey(self.program, roots)

    def _silenced(self, code: str, *spans: Span) -> bool:
        return any(self.silences.covers(code, span) for span in spans)

    def misfits(self, corpus: Corpus, known: Annotations | None = None) -> list[Diagnostic]:
        """Errors for values that neither `check` nor the corpus has; warnings for tests that can't hold."""
        if not len(corpus):
            return []
        found = [
            *islice(self._unknown_values(corpus), limits.DIAGNOSTICS),
            *self._wrong_scheme(corpus, known or annotations_in(corpus, self.known.declared)),
            *self._missing_columns(corpus),
            *self._unknown_types(corpus),
        ]
        return in_file_order(self.program, found)

    def _unknown_values(self, corpus: Corpus) -> Iterator[Diagnostic]:
        present = {attribute: values_in(corpus, attribute) for attribute in dict(self.unknown)}
        for attribute, word in self.unknown:
            if word.text not in present[attribute]:
                error = self.known.unknown(attribute, word, present[attribute])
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

        def is_foreign(leaf: Leaf) -> bool:
            if not (labels := labels_of(leaf)) or not labels.words:
                return False
            return all(word.text in foreign for word in labels.words) and not (
                corpus.column("dep").vocabulary.mask(ir.Values(frozenset(), labels.values.regexes)).any()
            )

        if found := list(self._blocked(Blockers(is_foreign, self.survey.definitions))):
            word = found[0][1]
            message = (
                f"`{word.text}` is a label of {named_schemes(schemes_of(word.text))}, "
                f"but the corpus has {named_schemes(schemes)} labels"
                f"{affected(each for each, _ in found)}"
            )
            advice = (TO_UD if schemes[0] == UD else FROM_UD if schemes[0] == SPACY else {}).get(
                spellings(word.text.partition(":")[0])[0]
            )
            hint = advice or "use the corpus's labels, or a choice that covers both schemes"
            yield Diagnostic("wrong-scheme", message, word.span, hint, "warning")

    def _blocked(self, blockers: Blockers) -> Iterator[tuple[ir.Rule | ir.Clause, ast.Word]]:
        """The statements with a pattern that cannot match, each with the first label to blame."""
        survey = self._unsilenced("wrong-scheme")
        for statement in survey.statements:
            # One `def` may be for another scheme. If all are, the warning goes to their callers.
            if isinstance(statement, ir.Clause) and (
                is_bundled(statement.span) or blockers.of(statement.premise)
            ):
                continue
            patterns: list[ir.Part] = []
            for part in survey.parts(statement):
                if isinstance(part, ir.Conjunction):
                    patterns.append(part)
                elif isinstance(part, ir.Has | ir.Is) and part.negated:
                    patterns.append(replace(part, negated=False))
            leaf = next(blockers.causes(*patterns), None)
            word = labels.words[0] if leaf and (labels := labels_of(leaf)) else None
            if leaf and word and not self._silenced("wrong-scheme", statement.span, leaf.span, word.span):
                yield statement, word

    def _unknown_types(self, corpus: Corpus) -> Iterator[Diagnostic]:
        """A corpus may well lack a type, so only a near miss of one that it has is an error."""
        if not self.types:
            return
        present = values_in(corpus, "ent").union(given(corpus)["type"].unique())
        known = {name.lower() for name in (*present, *(ENTITIES if present or _from_model(corpus) else ()))}
        listed = dictionaries(next(iter(self.survey.find(ir.Mention))).entities)
        known.update(kind for each in listed if each.subtypes is not None for kind in each.subtypes["kind"])
        present = present.union(*(each.names for each in listed))
        for name in (name for name in self.types if name.text.lower() not in known):
            message = f"the corpus has no entity of the type `{name.text}`"
            if close := nearest(name.text, present, NEAR_MISS):
                yield Diagnostic("unknown-entity", message, name.span, f"did you mean `{close}`?", fix=close)
            else:
                others = f"it has {', '.join(abridged(sorted(present), 8))}; " * bool(present)
                hint = f'{others}for a dictionary, write `entities {name.text} from "terms.tsv"`'
                yield Diagnostic("unknown-entity", message, name.span, hint, "warning")

    def _missing_columns(self, corpus: Corpus) -> Iterator[Diagnostic]:
        for column, uses in self.readers.items():
            if lacks(corpus, column):
                message = f"the corpus has no {COLUMN_NAMES[column]}{affected(each for each, _ in uses)}"
                hint = "every token has the empty value; test another attribute, or parse the text again"
                yield Diagnostic("missing-column", message, uses[0][1], hint, "warning")


def _from_model(corpus: Corpus) -> bool:
    return corpus.parser is not None or corpus.sentences["source"][0] == "<doc>"


def _column(part: ir.Part) -> str | None:
    """The column that a part needs. A test that allows for a missing value needs none."""
    if isinstance(part, ir.ValueTest) and "" not in part.choice.values.words:
        return stored_column(part.attribute.text)
    return "lemma" if isinstance(part, ir.Capture) and part.lemma else None


def affected(statements: Iterable[ir.Rule | ir.Clause]) -> str:
    """The end of a message that stands for several rules or definitions."""
    names = list(dict.fromkeys(f"`{each.name.text}`" for each in statements))
    return f"; this affects {', '.join(abridged(names, 5))}" if len(names) > 1 else ""
