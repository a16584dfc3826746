"""What hover and completion say about a word, as Markdown."""

from __future__ import annotations

import re
from collections.abc import Sequence
from textwrap import wrap
from typing import assert_never

from ruledsl.compiler.names import Declaration, Names
from ruledsl.syntax import ast, schemes
from ruledsl.syntax.builder import written
from ruledsl.syntax.labels import spellings
from ruledsl.syntax.source import Span

SHOWN_VALUES = 60
SHOWN_CHARACTERS = 3_000

SHOWN_STATEMENTS = 3

Origin = Declaration | ast.Labels | ast.Entities | ast.File
BUILT_IN_LABELS = {
    "_": "any edge, links included",
    ast.DEP: "any edge of the parse, and no link",
    ast.NEXT: "from a word to the next in its sentence",
}
ATTRIBUTES = {
    "form": "the word as written",
    "lower": "the word in lower case",
    "lemma": "the word's dictionary form",
    "pos": "the universal part of speech",
    "tag": "the fine-grained tag",
    "dep": "the label of the word's edge in the parse",
    "ent": "the type of the word's named entity",
    "section": "the kind of block that the word is in, such as title, heading, list or body",
    "token_id": "the word's number in its sentence, from 1",
    "surface": 'the multiword token that the word is in, as "zum", or else its form',
    "projective": "`yes` if the word's head is above all the words between the two",
    "id": "a mention's id",
    "type": "a mention's entity type",
    "mentions": "how often a mention's id occurs in its document",
    "rank": "1 for the most mentioned id of a type in the document",
}
PARTS_OF_SPEECH = {
    "ADJ": "an adjective",
    "ADP": "a preposition or postposition",
    "ADV": "an adverb",
    "AUX": 'a helping verb, or "be" before a predicate',
    "CCONJ": "a coordinating conjunction",
    "DET": "a determiner",
    "INTJ": "an interjection",
    "NOUN": "a common noun",
    "NUM": "a numeral",
    "PART": 'a particle, such as "not" or the "to" of an infinitive',
    "PRON": "a pronoun",
    "PROPN": "a proper noun",
    "PUNCT": "a punctuation mark",
    "SCONJ": "a subordinating conjunction",
    "SPACE": "white space that spaCy keeps as a token",
    "SYM": "a symbol",
    "VERB": "a main verb",
    "X": "a word of no other class",
}


def of_attribute(name: str) -> str | None:
    if values := schemes.FEATURES.get(name.partition("[")[0]):
        return f"a morphological feature, usually one of {', '.join(sorted(values))}"
    return ATTRIBUTES.get(name)


def of_label(label: str) -> str | None:
    """A label of the known schemes, with each meaning that it has in them."""
    if label in BUILT_IN_LABELS:
        return BUILT_IN_LABELS[label]
    senses: dict[str | None, list[str]] = {}
    for scheme in schemes.schemes_of(label):
        sense = schemes.SCHEMES[scheme].get(spellings(label)[0]) or schemes.meaning(label)
        senses.setdefault(sense, []).append(scheme)
    paragraphs = [f"{sense}\n\nIn {', '.join(names)}." for sense, names in senses.items()]
    if others := [f"`{other}`" for other in spellings(label) if other != label]:
        paragraphs.append(f"Also spelled {', '.join(others)}.")
    return "\n\n".join(paragraphs) or None


def of_origins(names: Names, origins: Sequence[Origin]) -> str:
    """The first few statements that define a name, each with its comment and without its examples."""
    parts = [_of_origin(names, each) for each in origins[:SHOWN_STATEMENTS]]
    if len(origins) > SHOWN_STATEMENTS:
        parts.append(f"And {len(origins) - SHOWN_STATEMENTS:,} more.")
    return "\n\n".join(parts)


def _of_origin(names: Names, origin: Origin) -> str:
    match origin:
        case ast.File():
            return _of_file(origin)
        case ast.Let():
            return _of_let(names, origin)
        case ast.Rule():
            end = origin.action.span.end
        case ast.Definition():
            end = origin.pattern.span.end
        case ast.SlotDefinition() | ast.Labels() | ast.Entities():
            end = origin.span.end
        case _:
            assert_never(origin)
    return _code(_comment_above(origin.span) + origin.span.source.text[origin.span.start : end])


def _of_let(names: Names, let: ast.Let) -> str:
    """Its comment, and its values with every `$name` filled in."""
    seen, values = {let.span}, []
    pending = list(reversed(let.values))
    while pending:
        value = pending.pop()
        symbols = names.lookup("let", value.name, value.span) if isinstance(value, ast.Ref) else ()
        if not symbols:
            values.append(written(value.text) if isinstance(value, ast.Word) else value.span.text)
        elif isinstance(inner := symbols[0].statements[0], ast.Let) and inner.span not in seen:
            seen.add(inner.span)
            pending += reversed(inner.values)
    values = list(dict.fromkeys(values))
    listed = "\n    ".join(
        wrap(" | ".join(values[:SHOWN_VALUES]), 80, break_long_words=False, break_on_hyphens=False)
    )
    more = f"\n    # and {len(values) - SHOWN_VALUES:,} more" * (len(values) > SHOWN_VALUES)
    return _code(f"{_comment_above(let.span)}{'private ' * let.private}let {let.name.text} = {listed}{more}")


def _of_file(file: ast.File) -> str:
    """The comment that opens it."""
    opening = re.match(r"\s*+((?:#.*\n?)*)", file.source.text)
    rules = sum(isinstance(each, ast.Rule) for each in file.statements)
    count = f"{rules:,} {'rule' if rules == 1 else 'rules'}"
    return f"{_code(opening[1])}\n\n{count}" if opening and opening[1] else count


def _comment_above(span: Span) -> str:
    text, starts = span.source.text, span.source.line_starts
    first = last = span.line - 1
    while first and text[starts[first - 1] : starts[first]].lstrip().startswith("#"):
        first -= 1
    return text[starts[first] : starts[last]]


def _code(text: str) -> str:
    """A fenced block that nothing in the text can close, so that an author's words stay text."""
    text = text.rstrip() if len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS]}…"
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}ruledsl\n{text}\n{fence}"
