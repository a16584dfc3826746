"""Corpora on which rules would give wrong triples, and so must not run."""

from __future__ import annotations

import warnings
from collections.abc import Iterator

from ruledsl.authoring.fit.annotation import Annotation, Annotations, annotations_in
from ruledsl.authoring.fit.misfits import affected
from ruledsl.authoring.fit.negation import blind_guards
from ruledsl.compiler.loading import is_bundled
from ruledsl.compiler.silencing import Silences
from ruledsl.compiler.survey import Survey
from ruledsl.corpus.corpus import Corpus
from ruledsl.errors import RuledslError, RuledslWarning
from ruledsl.syntax import ast
from ruledsl.syntax.schemes import NEGATION, SCHEME_NAMES, SPACY, TIGER, UD, named_schemes
from ruledsl.syntax.source import Diagnostic, Span

MODELS = {SPACY: "en_core_web_sm", TIGER: "de_core_news_sm"}
# What the bundled sets use for a language that has no word list.
NO_WORDS = "std:words-other"
# So many sentences would have a negation, if their features marked it.
ENOUGH_SENTENCES = 100


class Refusals:
    """The `scheme` and `language` statements and the negation guards of the rules that run.

    A file's statements hold unless none of its rules, definitions and named slots takes part.
    """

    def __init__(self, survey: Survey) -> None:
        self.survey, self.program, self.declared = survey, survey.program, survey.program.declared_labels
        # A named slot's items keep their own spans.
        running = {part.span.source.name for part in survey.all_parts}
        optional = {
            symbol.file
            for symbol in self.program.names.symbols.values()
            if symbol.kind == "rule" or (symbol.kind != "let" and symbol.file != self.program.names.main)
        }
        # The main file comes first, since it is the one that the user named.
        self.scopes = [
            statement
            for file in reversed(self.program.files)
            if file.source.name in running or file.source.name not in optional
            for statement in file.statements
            if isinstance(statement, ast.Scope)
        ]
        self._verdicts: dict[tuple[Annotation, str | None], bool] = {}

    def of(self, corpus: Corpus, known: Annotations | None = None) -> list[Diagnostic]:
        """The error for the first source that is refused, if any. `known` saves telling the annotations."""
        language = corpus.language
        for annotation, row in (known or annotations_in(corpus, self.declared)).items():
            if not self._verdicts.get((annotation, language)):
                source = corpus.sentences["source"][row]
                name = "the corpus" if source.startswith("<") else source
                if error := next(self._errors(annotation, language, name), None):
                    return [error]
                self._verdicts[annotation, language] = True
        return []

    def require_negation(self, corpus: Corpus) -> None:
        """With no word list, the bundled sets know a negation by its features alone, so refuse their lack."""
        if NO_WORDS not in self.program.loaded.imports or not len(corpus):
            return
        features, source = corpus.column("feats").vocabulary.strings, corpus.sentences["source"][0]
        marked = any("Polarity=Neg" in each or "PronType=Neg" in each for each in features)
        if not marked and (len(corpus) >= ENOUGH_SENTENCES or not any(features)):
            cause = f"`{corpus.language}` has no word list" if corpus.language else "its language is unknown"
            hint = "add those features, or a list like std:words-en" if corpus.language else "give --language"
            message = f"negation can't be seen here: no word has Polarity=Neg or PronType=Neg, and {cause}"
            raise RuledslError(message, source, hint=hint)
        if not corpus.language:
            message = f"{source}: with no word list, only main clauses give triples; give --language"
            warnings.warn(message, RuledslWarning, stacklevel=1)

    def _errors(self, annotation: Annotation, language: str | None, name: str) -> Iterator[Diagnostic]:
        for scope in sorted(self.scopes, key=lambda scope: scope.kind != "language"):
            stated = [word.text for word in scope.values]
            edit = "" if is_bundled(scope.span) else f"; if these rules suit it, add it to `{scope.kind}`"
            if scope.kind == "language" and language and language not in stated:
                message = f"these rules are for `{' | '.join(stated)}`, but {name} was parsed as `{language}`"
                hint = f"use rules for that language, or give --model a model for `{stated[0]}`{edit}"
                yield Diagnostic("out-of-scope", message, scope.span, hint)
            elif scope.kind == "scheme":
                schemes = [SCHEME_NAMES[word] for word in stated]
                if set(schemes).isdisjoint(annotation.schemes):
                    theirs = named_schemes(annotation.schemes) or "unknown"
                    message = (
                        f"these rules read {named_schemes(schemes)} labels, but {name} has {theirs} labels"
                    )
                    models = (MODELS.get(each, "") for each in schemes)
                    model = next(
                        (each for each in models if each and each.startswith(language or "")),
                        "a parser that has them",
                    )
                    hint = f"parse the plain text with {model}, or use rules for the corpus's labels{edit}"
                    yield Diagnostic("out-of-scope", message, scope.span, hint)
        if annotation.schemes and not all(is_bundled(rule.span) for rule in self.survey.rules):
            yield from self._blind(annotation, name)

    def _blind(self, annotation: Annotation, name: str) -> Iterator[Diagnostic]:
        silences = Silences(self.program)

        # A bundled file states its scheme instead.
        def excused(span: Span, word: ast.Word) -> bool:
            return is_bundled(span) or any(
                silences.covers("unseen-negation", each) for each in (span, word.span)
            )

        found = [
            each
            for each in blind_guards(self.survey, annotation, excused)
            if not excused(each[0].span, each[1])
        ]
        if found:
            rule, word = found[0]
            label = NEGATION[annotation.schemes[0]]
            message = (
                f"`{rule.name.text}` looks for negation under `{word.text}`, but {name} has "
                f"{named_schemes(annotation.schemes)} labels, so a denial would pass for a claim"
                f"{affected(rule for rule, _ in found)}"
            )
            step = f">{label} _[lemma=not | never]" if label == NEGATION[UD] else f">{label} _"
            hint = f"look for `{step}` as well, or write `# ruledsl: ignore[unseen-negation]` above the rule"
            place = word.span if not is_bundled(word.span) else rule.name.span
            yield Diagnostic("unseen-negation", message, place, hint)
