"""Syntax trees as text that parses to equal trees. Breaking long lines is left to the formatter."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import assert_never

from ruledsl.errors import RuledslError
from ruledsl.syntax import ast
from ruledsl.syntax.builder import QUANTIFIERS, quote, written
from ruledsl.syntax.formatter import format_source
from ruledsl.syntax.keywords import keywords
from ruledsl.syntax.source import Source

Value = ast.Word | ast.Regex | ast.Ref
_SIGNS = {(1, 1): "", **{bounds: sign for sign, bounds in QUANTIFIERS.items()}}
# The keywords that can stand beside a value, so that a bare one would be taken for them.
_QUOTED = keywords("statement", "modifier", "path", "conjunction", "clause", "filter")
# What a regex can't hold as it stands between slashes.
_REGEX_ESCAPES = {"/": r"\/", "\n": r"\n", "\r": r"\r"}


def print_file(parts: Iterable[ast.Statement | str]) -> str:
    """Statements in the standard layout. A string is a comment, and an empty one is a blank line."""
    lines = (_comment(part) if isinstance(part, str) else print_statement(part) for part in parts)
    return format_source(Source("<printed>", "\n".join(lines)))


def _comment(text: str) -> str:
    return "\n".join(f"# {line}" for line in text.splitlines())


def print_statement(statement: ast.Statement) -> str:
    """A statement on one line. Raises RuledslError if it has a string with a line break."""
    line = _spaced(_statement(statement))
    if broken := re.search(r"(.{0,30})[\r\n]", line):
        raise RuledslError(f"a string in a rule can't have a line break, as after `{broken[1]}`")
    return line


def _spaced(pieces: Iterable[str]) -> str:
    return " ".join(filter(None, pieces))


def _names(names: Iterable[ast.Name], separator: str = ", ") -> str:
    return separator.join(name.text for name in names)


def _statement(statement: ast.Statement) -> Iterator[str]:
    if not isinstance(statement, ast.Use | ast.Scope | ast.Labels | ast.Entities) and statement.private:
        yield "private"
    match statement:
        case ast.Use():
            yield f"use {quote(statement.target.text)}"
            yield f"as {statement.alias.text}" if statement.alias else ""
        case ast.Scope():
            yield f"{statement.kind} {print_choice(statement.values)}"
        case ast.Labels():
            yield f"labels {{{', '.join(map(_value, statement.labels))}}}"
        case ast.Entities():
            yield f"entities {statement.type.text} from {quote(statement.file.text)}"
        case ast.Let():
            yield f"let {statement.name.text} = {print_choice(statement.values)}"
        case ast.Definition():
            yield f"def {statement.name.text}({_names(statement.parameters)}): {_pattern(statement.pattern)}"
            yield from map(_example, statement.examples)
        case ast.SlotDefinition():
            yield f"def {statement.name.text}({_names(statement.parameters)}) = {_slot(statement.slot)}"
        case ast.Rule():
            yield f"rule {_spaced([statement.name.text, *_options(statement)])}:"
            yield f"{print_premise(statement.premise)} -> {_action(statement.action)}"
            yield from map(_example, statement.examples)
        case _:
            assert_never(statement)


def _options(rule: ast.Rule) -> Iterator[str]:
    for keyword, value in rule.options().items():
        if isinstance(value, float):
            value = format(Decimal(repr(value)), "f")  # never with an exponent
        names = (value,) if isinstance(value, ast.Name) else value
        yield (
            keyword if value is True else f"{keyword} {_names(names) if isinstance(names, tuple) else value}"
        )


def _example(example: ast.Example) -> str:
    triples = ", ".join(f"({', '.join(map(quote, triple))})" for triple in example.gives)
    return f"example {quote(example.sentence)} gives {triples or 'nothing'}"


# Values and labels


def print_choice(choice: ast.Choice) -> str:
    """The values of a node test or a `let`."""
    return " | ".join(map(_value, choice))


def _value(value: Value) -> str:
    match value:
        case ast.Word():
            return _word(value.text)
        case ast.Regex():
            return _regex(value.pattern)
        case ast.Ref():
            return value.name
        case _:
            assert_never(value)


def _word(text: str) -> str:
    return quote(text) if text in _QUOTED else written(text)


def _regex(pattern: str) -> str:
    body = pattern.removeprefix("(?i)") or pattern
    escaped = re.sub(r"\\.|[/\n\r]", lambda found: _REGEX_ESCAPES.get(found[0], found[0]), body)
    return f"/{escaped or '(?:)'}/{'i' * (body != pattern)}"


def _label(label: Value) -> str:
    """As a value, but a name with a prefix, such as `en.subject`, needs no quotes."""
    if isinstance(label, ast.Word) and all(
        part.isidentifier() and _word(part) == part for part in label.text.split(".")
    ):
        return label.text
    return _value(label)


def _labels(labels: ast.Choice) -> str:
    return " | ".join(map(_label, labels))


# Premises


def print_premise(premise: ast.Premise) -> str:
    match premise:
        case ast.Pattern():
            return _pattern(premise)
        case ast.Path():
            within = "" if premise.within is None else f"within {premise.within}"
            return _spaced(["path", _path_steps(premise), within])
        case _:
            assert_never(premise)


def _path_steps(path: ast.Path) -> str:
    match path.form:
        case "sequence":
            return _items(path.steps)
        case "with":
            return f"with {_items(path.steps)}"
        case "only":
            return f"only {{{', '.join(map(_item, path.steps))}}}"
        case _:
            assert_never(path.form)


def _pattern(pattern: ast.Pattern) -> str:
    return _spaced(
        [
            " and ".join(_items(chain.items) for chain in pattern.chains),
            *(f"maybe {_clause(body)}" for body in pattern.maybes),
            *(f"where {_condition(each)}" for each in pattern.conditions),
            *(f"unless {_clause(body)}" for body in pattern.unlesses),
        ]
    )


def _clause(body: ast.Pattern) -> str:
    one_chain = body == ast.Pattern(body.span, body.chains[:1])
    return _pattern(body) if one_chain else f"({_pattern(body)})"


def _condition(condition: ast.Condition) -> str:
    first, second = condition.first.text, condition.second.text
    match condition:
        case ast.Order():
            # Only the places of the names tell `y after x` from `x before y`.
            turned = condition.second.span.start < condition.first.span.start
            return f"{second} after {first}" if turned else f"{first} before {second}"
        case ast.Distance(unit="document"):
            return f"{first} within document of {second}"
        case ast.Distance():
            return (
                f"{first} within {condition.most} {condition.unit}{'s' * (condition.most != 1)} of {second}"
            )
        case ast.Comparison():
            one, other = condition.attributes
            return f"{first}.{one.text} {'!' * condition.negated}= {second}.{other.text}"
        case ast.Crossing():
            return f"{first} crosses {second}"
        case ast.Identity():
            return f"{first} {condition.sign} {second}"
        case _:
            assert_never(condition)


def _items(items: Iterable[ast.Node | ast.Step]) -> str:
    return " ".join(map(_item, items))


def _item(item: ast.Node | ast.Step) -> str:
    tests = f"[{', '.join(map(_test, item.tests))}]" if item.tests else ""
    match item:
        case ast.Node():
            return (item.name.text if item.name else "_") + tests
        case ast.Step():
            return _move(item.move) + tests + _repeat(item.least, item.most)
        case _:
            assert_never(item)


def _move(move: ast.Edge | ast.Group) -> str:
    match move:
        case ast.Edge():
            if move.labels is None:
                return f"{move.direction}_"
            labels = _labels(move.labels)
            return move.direction + (f"({labels})" if len(move.labels) > 1 else labels)
        case ast.Group():
            return f"({' | '.join(map(_items, move.branches))})"
        case _:
            assert_never(move)


def _repeat(least: int, most: int | None) -> str:
    if (least, most) in _SIGNS:
        return _SIGNS[least, most]
    return f"{{{least}}}" if least == most else f"{{{least},{'' if most is None else most}}}"


def _test(test: ast.Test) -> str:
    match test:
        case ast.ValueTest():
            return f"{test.attribute.text}{'!' * test.negated}={print_choice(test.values)}"
        case ast.Is():
            return f"{'not ' * test.negated}is {_names(test.names, ' | ')}"
        case ast.Has():
            return f"{'not ' * test.negated}has {_items(test.items)}"
        case ast.Either():
            lists = ((", ".join(map(_test, branch)), len(branch)) for branch in test.branches)
            return " or ".join(f"({text})" if count > 1 else text for text, count in lists)
        case _:
            assert_never(test)


# Actions


def _action(action: ast.Action) -> str:
    match action:
        case ast.Extract():
            slots = [*map(_slot, action.slots), *(f"{f.name.text}={_slot(f.slot)}" for f in action.fields)]
            return f"extract ({', '.join(slots)})" if slots else "extract"
        case ast.Merge():
            return f"merge ({_names(action.names)})" if action.names else "merge"
        case ast.Link():
            return f"link {action.head.text} >{_label(action.label)} {action.dependent.text}"
        case ast.Drop():
            return f"drop {action.name.text}"
        case ast.Attach():
            return f"attach {', '.join(map(_attachment, action.attachments))}"
        case ast.Set():
            return f"set {', '.join(map(_assignment, action.assignments))}"
        case _:
            assert_never(action)


def _attachment(arc: ast.Attachment) -> str:
    head, label = arc.head.text if arc.head else "_", _label(arc.label) if arc.label else "_"
    return f"{head} >{label} {arc.dependent.text}"


def _assignment(each: ast.Assignment) -> str:
    value = _value(each.value) if isinstance(each.value, ast.Word) else ".".join(n.text for n in each.value)
    return f"{each.name.text}.{each.attribute.text} = {value}"


def _slot(slot: ast.Slot) -> str:
    return " ".join(map(_slot_item, slot))


def _slot_item(item: ast.Capture | ast.Text | ast.Phrase | ast.SlotCall) -> str:
    match item:
        case ast.Capture():
            return item.name.text + ".lemma" * item.lemma
        case ast.Text():
            return quote(item.text)
        case ast.Phrase():
            filters = {"along": item.route, "with": item.keep, "without": item.omit}
            pieces = [f"{keyword} {_labels(labels)}" for keyword, labels in filters.items() if labels]
            cut = f"except {_names(item.cut)}" if item.cut else ""
            return f"phrase({_spaced([item.name.text, *pieces, cut])})"
        case ast.SlotCall():
            return f"{item.name.text}({_names(item.arguments)})"
        case _:
            assert_never(item)
