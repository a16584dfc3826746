"""Actions that don't go with their premise, and labels that mean nothing where they stand."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ruledsl.compiler import ir
from ruledsl.compiler.survey import Survey, crossed, used_names
from ruledsl.syntax import ast
from ruledsl.syntax.ast import DEP, NEXT
from ruledsl.syntax.attributes import OF_MENTIONS, is_attribute
from ruledsl.syntax.labels import spellings
from ruledsl.syntax.source import Diagnostic

# For some attributes, a regex for the values that an edit may give, and a hint.
_WRITABLE = {
    "dep": (r"[^\s|@]+", "give a label such as `nsubj`"),
    "lemma": (r"(\S+( \S+)*)?", 'write words with single spaces between them; "" removes it'),
    "tag": (r"\S*", 'write it without spaces; "" removes it'),
    "feats": (r"([^\s|=]+=[^\s|=]+(\|[^\s|=]+=[^\s|=]+)*)?", 'write "Number=Sing|Person=3", or "" for none'),
}


def check_actions(survey: Survey) -> Iterator[Diagnostic]:
    for rule in survey.rules:
        action, names = rule.action, rule.premise.variables
        if rule.premise.simple_path:
            yield from _on_path(rule)
        elif isinstance(action, ir.Extract) and not action.slots:
            slots = ", ".join(names) if len(names) == 3 else "SUBJECT, RELATION, OBJECT"
            message = "only a `path` can have a bare `extract`"
            yield Diagnostic("bad-action", message, action.span, f"give the slots: `extract ({slots})`")
        if isinstance(action, ir.Link):
            yield from _link(action)
        for part in ir.children(action):
            if isinstance(part, ir.Attachment):
                yield from _attachment(part)
            elif isinstance(part, ir.Assignment):
                yield from _assignment(part)
        if isinstance(action, ir.Extract):
            yield from _fields(action)
        elif rule.confidence is not None:
            message = f"a `{rule.kind}` rule gives no triples, so it has no `confidence`"
            yield Diagnostic("bad-action", message, rule.name.span, "remove the option")


def _fields(action: ir.Extract) -> Iterator[Diagnostic]:
    seen: set[str] = set()
    for name, _ in action.fields:
        if name.text in seen:
            yield Diagnostic("bad-action", f"the field `{name.text}` is given twice", name.span, "keep one")
        elif name.text in (*ir.SLOTS, *ir.COLUMNS):
            message = f"`{name.text}` is already a column of the output"
            yield Diagnostic("bad-action", message, name.span, "give the field another name")
        elif not re.fullmatch(r"[^\W\d_]\w*", name.text):
            hint = "start with a letter, and use letters, digits and `_`"
            yield Diagnostic("bad-action", f"`{name.text}` can't name a field", name.span, hint)
        seen.add(name.text)


def _on_path(rule: ir.Rule) -> Iterator[Diagnostic]:
    if name := next(iter(used_names(rule)), None):
        hint = "use a bare `extract` or `merge`, or write a chain of named nodes: `s <nsubj v >dobj o`"
        message = f"a `path` names no nodes, so there is no `{name.text}`"
        yield Diagnostic("bad-action", message, name.span, hint)
    elif isinstance(rule.action, ir.Merge):
        for edge in crossed(rule.premise):
            if isinstance(edge, ir.Edge) and edge.in_word_order:
                message = f"a `path` merge follows the parse's edges, and `{NEXT}` is not one"
                yield Diagnostic("bad-action", message, edge.span, f"name the nodes: `a >{NEXT} b -> merge`")


def _link(link: ir.Link) -> Iterator[Diagnostic]:
    if link.head == link.dependent:
        message = f"this links `{link.head.text}` to itself"
        yield Diagnostic("bad-link", message, link.span, "a link joins two different nodes")
    if link.written.text.strip() in ("", "_", NEXT, DEP):
        span, hint = link.written.span, "give it a label such as `nsubj`, or a new one"
        yield Diagnostic("bad-link", f"a link cannot have the label `{span.text}`", span, hint)


def _attachment(arc: ir.Attachment) -> Iterator[Diagnostic]:
    if arc.head == arc.dependent:
        message = f"this attaches `{arc.dependent.text}` to itself"
        yield Diagnostic("bad-action", message, arc.span, "a word's head is another word")
    if arc.label and arc.head and arc.label.text in spellings("ROOT"):
        hint = f"to make it the root, write `attach _ >root {arc.dependent.text}`"
        yield Diagnostic("bad-action", "a word with a head is no root", arc.label.span, hint)
    elif arc.label:
        yield from _unwritable("dep", arc.label)


def _assignment(assignment: ir.Assignment) -> Iterator[Diagnostic]:
    name, value = assignment.attribute, assignment.value
    # The text decides the spacing, and entities are layers of spans.
    keyed = name.text.startswith("misc.") and name.text.lower() not in ("misc.spaceafter", "misc.ner")
    if is_attribute(name.text) and not keyed and name.text not in ir.WHOLE_FIELDS:
        hint = f"it changes {', '.join(ir.WHOLE_FIELDS)}, a feature such as Tense, or misc.KEY"
        yield Diagnostic("bad-action", f"`set` can't change `{name.text}`", name.span, hint)
    elif isinstance(value, ast.Word):
        yield from _unwritable(name.text, value)
    elif value.attribute.text in OF_MENTIONS or (name.text == "feats" != value.attribute.text):
        message = f"`set` can't copy `{value.attribute.text}` into `{name.text}`"
        yield Diagnostic("bad-action", message, value.attribute.span, "copy another attribute of the word")


def _unwritable(attribute: str, value: ast.Word) -> Iterator[Diagnostic]:
    """A value that CoNLL-U could not hold."""
    pattern, hint = _WRITABLE.get(attribute, (r"[^\s|]*", 'write it without spaces or `|`; "" removes it'))
    if not re.fullmatch(pattern, value.text) or (value.text == "_" and attribute in ir.WHOLE_FIELDS):
        yield Diagnostic("bad-action", f"`{attribute}` can't be `{value.span.text}`", value.span, hint)


def check_label_places(survey: Survey) -> Iterator[Diagnostic]:
    for path in (path for path in survey.find(ir.SimplePath) if path.form == "only"):
        for edge in crossed(path):
            if isinstance(edge, ir.Edge) and edge.parse_only:
                message = f"`path only` tells its edges apart by their labels, and `{DEP}` is not one"
                yield Diagnostic("bad-label", message, edge.span, "list the labels, or write `_`")
    for test in survey.find(ir.ValueTest):
        if test.attribute.text == "dep" and DEP in test.choice.values.words:
            message = f"`{DEP}` is a step, and no value of `dep`"
            yield Diagnostic("bad-label", message, test.span, f"for a node with a head, write `has <{DEP}`")
    for phrase in survey.find(ir.Phrase):
        if any(
            isinstance(kind, ir.Edge) and kind.parse_only for kind in (*(phrase.keep or ()), *phrase.omit)
        ):
            message = f"`with` and `without` tell edges apart by their labels, and `{DEP}` is not one"
            yield Diagnostic("bad-label", message, phrase.span, "list the labels")
    for phrase in (phrase for phrase in survey.find(ir.Phrase) if phrase.route is None):
        for call in ir.find(phrase, ir.Call):
            name = call.predicate.definition.name
            message = f"`{name}` is a definition, and a phrase with no `along` follows only the parse"
            hint = f"name labels of the parse, or give the phrase a route: `along {DEP} | {name}`"
            yield Diagnostic("bad-label", message, phrase.span, hint)


def check_phrases(survey: Survey) -> Iterator[Diagnostic]:
    for edge in (edge for phrase in survey.find(ir.Phrase) for edge in ir.find(phrase, ir.Edge)):
        for word in edge.labels.words if edge.labels and edge.in_word_order else ():
            if word.text == NEXT:
                hint = f"name the next word in the premise, `n >{NEXT} m`, and put `n m` in the slot"
                message = f"a phrase never follows `{NEXT}`"
                yield Diagnostic("next-in-phrase", message, word.span, hint, "warning")
