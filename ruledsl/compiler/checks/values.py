"""Labels, tags and features that no known scheme has."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from ruledsl import limits
from ruledsl.compiler import ir
from ruledsl.compiler.checks.attributes import is_feature
from ruledsl.compiler.program import Program
from ruledsl.compiler.survey import Survey, given_values
from ruledsl.syntax import ast, schemes
from ruledsl.syntax.builder import written
from ruledsl.syntax.labels import spellings
from ruledsl.syntax.source import Diagnostic
from ruledsl.syntax.spelling import nearest, unknown

LABELS = frozenset(
    spelling for labels in schemes.SCHEMES.values() for label in labels for spelling in spellings(label)
)
# For each closed attribute: its diagnostic's code, what its values are called, and the known ones.
CLOSED = {
    "dep": ("unknown-label", "label", LABELS),
    "pos": ("unknown-pos", "part of speech", schemes.POS),
    "tag": ("unknown-tag", "tag", schemes.PENN | schemes.STTS),
}
TEXTUAL = ("form", "lower", "lemma")
# Stricter than for other words, because an open list has many values that are only new to us.
NEAR_MISS = 0.8


def linked_labels(program: Program) -> frozenset[str]:
    """The labels that edits make, as written and in every other spelling."""
    words = [rule.action.written for rule in program.rules if isinstance(rule.action, ir.Link)]
    words += (word for name, word in given_values(program.rules) if word and name == "dep")
    return frozenset(spelling for word in words for spelling in spellings(word.text))


class KnownValues:
    """The values that a program may use."""

    def __init__(self, program: Program) -> None:
        self.names, self.declared, self.linked = (
            program.names,
            program.declared_labels,
            linked_labels(program),
        )
        # The values that `set` and `attach` give. A typo in one is reported where it is given.
        self.given = {(name, word.text) for name, word in given_values(program.rules) if word}
        self._guesses: dict[tuple[str, str], str | None] = {}

    def knows(self, attribute: str, word: ast.Word) -> bool:
        """Whether a value of one of the CLOSED attributes is known. The empty one is a missing value."""
        value = word.text
        if not value or value in self.declared or value in CLOSED[attribute][2]:
            return True
        return attribute == "dep" and (
            value in (ast.NEXT, ast.DEP)
            or bool(self.names.lookup("link", value, word.span) or schemes.schemes_of(value))
        )

    def guess(self, attribute: str, value: str, *known: Iterable[str], cutoff: float = 0.6) -> str | None:
        """The nearest known value. Only the first typos get a guess, since guessing is slow."""
        if (attribute, value) not in self._guesses and len(self._guesses) < limits.DIAGNOSTICS:
            self._guesses[attribute, value] = nearest(value, chain(*known), cutoff)
        return self._guesses.get((attribute, value))

    def unknown(self, attribute: str, word: ast.Word, present: Iterable[str] = ()) -> Diagnostic:
        """The error for a value that `knows` refuses. `present` has a corpus's values."""
        code, what, known = CLOSED[attribute]
        message = f"unknown {what} `{word.text}`"
        for other in CLOSED:
            if word.text in CLOSED[other][2] and word.text.upper() not in known and attribute != "dep":
                hint = f"this is a {CLOSED[other][1]}: write `{other}={word.span.text}`"
                return Diagnostic(code, message, word.span, hint)
        if attribute == "dep" and (advice := self._other_meaning(word)):
            return Diagnostic(code, message, word.span, advice[0], fix=advice[1])
        own = (
            chain(self.declared, [ast.NEXT, ast.DEP], self._visible(word))
            if attribute == "dep"
            else self.declared
        )
        base, colon, subtype = word.text.partition(":")
        if attribute == "dep" and word.text.lower() in ("with", "within", "only"):
            fix: str | None = word.text.lower()
        elif colon and (close := self.guess(attribute, base, schemes.SCHEMES[schemes.UD].keys() | {"obj"})):
            fix = f"{close}:{subtype}"
        else:
            fix = self.guess(attribute, word.text, present, known, own)
        if fix is None or fix == word.text:
            hint = f"if your corpus has it, declare it: `labels {{{word.span.text}}}`"
            return Diagnostic(code, message, word.span, hint)
        plain = attribute == "dep" and all(written(each) == each for each in fix.split("."))
        return Diagnostic(
            code, message, word.span, f"did you mean `{fix}`?", fix=fix if plain else written(fix)
        )

    def _visible(self, word: ast.Word) -> Iterator[str]:
        """The links and two-place definitions that could be named in a word's place."""
        return chain(self.names.visible("link", word.span), self.names.visible("step", word.span))

    def _other_meaning(self, word: ast.Word) -> tuple[str, str | None] | None:
        """The hint and the fix for a label that names something which cannot be used where it stands."""
        name = word.text
        if self.names.lookup("step", name, word.span):
            return f"`{name}` is a definition, and `dep` is the parse's label; write `has <{name}`", None
        if self.names.lookup("test", name, word.span):
            return f"`{name}` has one place, so it is a node test; write `[is {name}]`", None
        if not (symbol := self.names.hidden("step", name) or self.names.hidden("link", name)):
            return None
        if fix := next((each for each in self._visible(word) if each.split(".")[-1] == symbol.name), None):
            return f"did you mean `{fix}`?", fix
        if symbol.private:
            return f"it is private to {symbol.file}", None
        return f"it belongs to {symbol.file}, whose names this file does not see", None


def check_values(survey: Survey) -> Iterator[Diagnostic]:
    loaded, known = survey.program.loaded, KnownValues(survey.program)
    # Rules share the words that a `$name` stands for.
    words = {
        (attribute, id(word)): word
        for attribute, choice in survey.comparisons
        if attribute not in (*TEXTUAL, "Form")
        for word in choice.words
        if word.text not in loaded.broken and (attribute, word.text) not in known.given
    }
    words |= {(name, id(word)): word for name, word in given_values(survey.rules) if word}
    for (attribute, _), word in words.items():
        for found in _value(known, attribute, word):
            # A file that could not be read may declare it, so only a likely typo is reported then.
            if found.fix or not loaded.may_lack(word.text):
                yield found


def check_features(survey: Survey) -> Iterator[Diagnostic]:
    known = KnownValues(survey.program)
    for name in survey.attributes:
        base = name.text.partition("[")[0]
        if is_feature(name.text) and base not in schemes.FEATURES and base not in known.declared:
            close = known.guess("", base, schemes.FEATURES, cutoff=0.7)
            hint = (
                f"did you mean `{close}`?"
                if close
                else f"if your corpus has it, declare it: `labels {{{base}}}`"
            )
            fix = close and name.text.replace(base, close, 1)
            yield Diagnostic("unknown-feature", f"unknown feature `{base}`", name.span, hint, "warning", fix)


def check_spaces(survey: Survey) -> Iterator[Diagnostic]:
    """Tests that compare one token with several words."""
    for attribute, choice in survey.comparisons:
        for word in choice.words if attribute in (*TEXTUAL, "norm") else ():
            if len(pieces := word.text.split()) > 1:
                message = f"`{attribute}` is that of one token, and `{word.span.text}` has several words"
                steps = f" >{ast.NEXT} ".join(f"_[{attribute}={written(piece)}]" for piece in pieces)
                hint = f"give each word a node: `{steps}`; a merged node has only its head's `{attribute}`"
                yield Diagnostic("several-words", message, word.span, hint, "warning")


def check_stated(survey: Survey) -> Iterator[Diagnostic]:
    """The values of `scheme` and `language` statements."""
    statements = (each for file in survey.program.files for each in file.statements)
    for scope in (each for each in statements if isinstance(each, ast.Scope)):
        for word in scope.values:
            if scope.kind == "scheme" and word.text not in schemes.SCHEME_NAMES:
                advice = f"the schemes are {', '.join(schemes.SCHEME_NAMES)}"
                yield unknown("bad-scope", "scheme", word.text, word.span, schemes.SCHEME_NAMES, advice)
            elif scope.kind == "language" and not re.fullmatch("[a-z]{2,3}", word.text):
                hint = "write the code that starts the names of spaCy's models, such as `en` or `de`"
                yield Diagnostic("bad-scope", f"`{word.text}` is not a language code", word.span, hint)


def _value(known: KnownValues, attribute: str, word: ast.Word) -> Iterator[Diagnostic]:
    if attribute in CLOSED and not known.knows(attribute, word):
        yield known.unknown(attribute, word)
    elif word.text in known.declared or word.text in known.linked or not word.text:
        return
    elif attribute == "dep" and ":" in word.text and word.text not in schemes.UD_SUBTYPES:
        base, _, subtype = word.text.partition(":")
        usual = [label.partition(":")[2] for label in schemes.UD_SUBTYPES if label.startswith(f"{base}:")]
        if close := known.guess(f"{base}:", subtype, usual, cutoff=NEAR_MISS):
            yield _slip("unknown-subtype", f"`{word.text}` is not a usual subtype", word, f"{base}:{close}")
    elif attribute == "ent" and word.text not in schemes.ENTITIES:
        if close := known.guess("ent", word.text, schemes.ENTITIES, cutoff=NEAR_MISS):
            yield _slip("unknown-entity", f"unknown entity type `{word.text}`", word, close)
    elif (values := schemes.FEATURES.get(attribute.partition("[")[0])) and not values.issuperset(
        word.text.split(",")
    ):
        # "Present" for `Pres`: the values are the first letters of their names.
        short = [value for value in values if word.text.lower().startswith(value.lower())]
        close = max(short, key=len) if short else known.guess(attribute, word.text, values)
        found = _slip("unknown-feature", f"unknown value `{word.text}` of `{attribute}`", word, close)
        yield found if close else replace(found, hint=f"the usual ones are {', '.join(sorted(values))}")


def _slip(code: str, message: str, word: ast.Word, fix: str | None) -> Diagnostic:
    return Diagnostic(code, message, word.span, f"did you mean `{fix}`?", "warning", fix)
