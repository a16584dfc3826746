"""Lark's parse tree, turned into our syntax tree."""

from __future__ import annotations

import re
from typing import Any, NoReturn, cast

from lark import Token, Tree

from ruledsl.syntax import ast
from ruledsl.syntax.mistakes import NO_NODE, NOT_FIRST, SLOT_EXAMPLE
from ruledsl.syntax.source import Diagnostic, RuleError, Source, Span

Bounds = tuple[int, int | None]
# The terminals that carry more than punctuation.
MEANINGFUL = {
    *("WORD", "NAME", "REF", "NEXT", "STRING", "REGEX", "COUNT", "SIGNED", "DECIMAL"),
    *("DIRECTION", "QUANTIFIER", "EQUAL", "UNEQUAL", "BEFORE", "AFTER", "LEMMA", "SCHEME", "LANGUAGE"),
    *("DEP", "NOT", "PRIVATE", "WORDS", "ONE_WORD", "SENTENCES", "ONE_SENTENCE", "DOCUMENT"),
}
NEXT_PRIVATE = re.compile(r"^private[ \t]+\w", re.M)
QUANTIFIERS: dict[str, Bounds] = {"?": (0, 1), "*": (0, None), "+": (1, None)}


def unquote(string: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", string[1:-1])


def quote(text: str) -> str:
    """Write any one line of text as a string of the language."""
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def written(value: str) -> str:
    """A value as an author would write it: bare where it can be."""
    return value if re.fullmatch(r"@next|@dep|(?!_\Z)\w+(?:[-:]\w+)*\$?", value) else quote(value)


def _refuse(span: Span, message: str, hint: str) -> NoReturn:
    """Treat text that parses, but not as its author meant, like text that does not."""
    raise RuleError([Diagnostic("syntax", message, span, hint)])


class Builder:
    """Has one method for each rule of the grammar, which takes its span and its built children."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.diagnostics: list[Diagnostic] = []

    def build(self, tree: Tree[Token]) -> Any:
        return self._build(tree)[0]

    def _build(self, tree: Tree[Token]) -> tuple[Any, int, int]:
        """A tree's value, start and end. Lark can find the positions too, but takes a third longer."""
        children: list[object] = []
        start = end = -1
        for child in tree.children:
            if isinstance(child, Tree):
                value, first, end = self._build(child)
                children.append(value)
            elif child is None:
                children.append(None)
                continue
            else:
                first, end = child.start_pos or 0, child.end_pos or 0
                if child.type in MEANINGFUL:
                    children.append(child)
            if start < 0:
                start = first
        return getattr(self, tree.data)(Span(self.source, start, end), *children), start, end

    def _named(self, token: Token) -> ast.Name:
        return ast.Name(Span(self.source, token.start_pos or 0, token.end_pos or 0), str(token))

    def _all(self, span: Span, *children: object) -> tuple[object, ...]:
        return children

    file = search = path_steps = branch = tests = test_group = values = slot = slot_body = names = _all

    def choice(self, span: Span, values: ast.Choice) -> ast.Choice:
        return values

    # Statements

    def use(self, span: Span, target: Token, alias: Token | None, *_: None) -> ast.Use:
        name = self._named(alias) if alias else None
        return ast.Use(span, ast.Word(self._named(target).span, unquote(target)), name)

    def scope(self, span: Span, kind: Token, *words: ast.Word) -> ast.Scope:
        return ast.Scope(span, "scheme" if kind == "scheme" else "language", words)

    def labels(self, span: Span, *words: ast.Word | None) -> ast.Labels:
        return ast.Labels(span, tuple(word for word in words if word))

    def entities(self, span: Span, name: Token, file: Token) -> ast.Entities:
        return ast.Entities(span, self._named(name), ast.Word(self._named(file).span, unquote(file)))

    def let(
        self, span: Span, private: Token | None, name: Token, _sign: Token, values: ast.Choice
    ) -> ast.Let:
        return ast.Let(span, self._named(name), values, bool(private))

    def definition(
        self,
        span: Span,
        private: Token | None,
        name: Token,
        parameters: tuple[ast.Name, ...],
        pattern: ast.Pattern,
        *examples: ast.Example,
    ) -> ast.Definition:
        self._check_parameters(parameters)
        # A pattern that lacks its last node would take the next statement's `private` for it.
        if NEXT_PRIVATE.match(self.source.text, span.end - len("private")):
            _refuse(span, *NO_NODE)
        if len(parameters) > 2:
            message = f"a definition has one place or two, not {len(parameters)}"
            hint = "one place makes a node test, and two make a step"
            self.diagnostics.append(Diagnostic("syntax", message, parameters[2].span, hint))
        return ast.Definition(span, self._named(name), parameters, pattern, examples, bool(private))

    def slot_definition(
        self,
        span: Span,
        private: Token | None,
        name: Token,
        parameters: tuple[ast.Name, ...],
        _sign: Token,
        slot: ast.Slot,
    ) -> ast.SlotDefinition:
        self._check_parameters(parameters)
        for item in slot:
            # An example's words all parse as further items.
            if item.span.text == "example" and all(each.text != "example" for each in parameters):
                _refuse(item.span, *SLOT_EXAMPLE)
        return ast.SlotDefinition(span, self._named(name), parameters, slot, bool(private))

    def _check_parameters(self, parameters: tuple[ast.Name, ...]) -> None:
        seen = {"_"}
        for each in parameters:
            if each.text in seen:
                message = "each place of a definition needs a name of its own"
                self.diagnostics.append(Diagnostic("syntax", message, each.span, "rename this one"))
            seen.add(each.text)

    def rule(self, span: Span, private: Token | None, name: Token, *parts: Any) -> ast.Rule:
        options: dict[str, Any] = {}
        for key, value, place in (part for part in parts if isinstance(part, tuple)):
            if key in options:
                self.diagnostics.append(Diagnostic("syntax", f"`{key}` is given twice", place, "keep one"))
            options[key] = value
        premise, action, *examples = (part for part in parts if not isinstance(part, tuple))
        return ast.Rule(
            span,
            self._named(name),
            premise,
            action,
            examples=tuple(examples),
            private=bool(private),
            **options,
        )

    def option(self, span: Span, *values: Token) -> tuple[str, object, Span]:
        key, names = re.split(r"\W", span.text)[0], tuple(map(self._named, values))
        if not values:
            return key, True, span
        if values[0].type == "SIGNED":
            return key, int(values[0]), span
        if values[0].type == "DECIMAL":
            if float(values[0]) > 1:
                message, hint = f"`{key}` is a share, from 0 to 1", "write 0.8 for 80%"
                self.diagnostics.append(Diagnostic("syntax", message, names[0].span, hint))
            return key, float(values[0]), span
        return key, names if getattr(ast.RuleOptions, key) == () else names[0], span

    def example(self, span: Span, sentence: Token, *triples: tuple[str, str, str]) -> ast.Example:
        return ast.Example(span, unquote(sentence), triples)

    def triple(self, span: Span, *slots: Token) -> tuple[str, ...]:
        return tuple(map(unquote, slots))

    # Premises

    def sequence_path(self, span: Span, steps: tuple[ast.Step, ...], within: int | None) -> ast.Path:
        return ast.Path(span, "sequence", steps, within)

    def with_path(self, span: Span, steps: tuple[ast.Step, ...], within: int | None) -> ast.Path:
        return ast.Path(span, "with", steps, within)

    def only_path(self, span: Span, *parts: Any) -> ast.Path:
        return ast.Path(span, "only", parts[:-1], parts[-1])

    def within(self, span: Span, count: Token) -> int:
        return int(count)

    def pattern(self, span: Span, *clauses: Any) -> ast.Pattern:
        tagged = [clause for clause in clauses if isinstance(clause, tuple)]
        return ast.Pattern(
            span,
            tuple(clause for clause in clauses if isinstance(clause, ast.Chain)),
            tuple(body for keyword, body in tagged if keyword == "maybe"),
            tuple(body for keyword, body in tagged if keyword == "unless"),
            tuple(clause for clause in clauses if isinstance(clause, ast.Condition)),
        )

    def unless(self, span: Span, body: ast.Chain | ast.Pattern) -> tuple[str, ast.Pattern]:
        return "unless", body if isinstance(body, ast.Pattern) else ast.Pattern(body.span, (body,))

    def maybe(self, span: Span, body: ast.Chain | ast.Pattern) -> tuple[str, ast.Pattern]:
        return "maybe", self.unless(span, body)[1]

    def order(self, span: Span, left: ast.Name, word: Token, right: ast.Name) -> ast.Order:
        return ast.Order(span, left, right) if word == "before" else ast.Order(span, right, left)

    def distance(self, span: Span, first: ast.Name, *parts: Any) -> ast.Distance:
        *count, unit, second = parts
        return ast.Distance(span, first, second, unit.removesuffix("s"), int(*count))

    def comparison(
        self, span: Span, first: ast.Name, one: ast.Name, sign: Token, second: ast.Name, other: ast.Name
    ) -> ast.Comparison:
        return ast.Comparison(span, first, second, (one, other), sign == "!=")

    def crossing(self, span: Span, first: ast.Name, second: ast.Name) -> ast.Crossing:
        return ast.Crossing(span, first, second)

    def identity(self, span: Span, first: ast.Name, *parts: Any) -> ast.Identity:
        *sign, second = parts
        return ast.Identity(span, first, second, cast(ast.Sameness, "".join(sign) or "may be"))

    def chain(self, span: Span, *items: ast.Node | ast.Step) -> ast.Chain:
        return ast.Chain(span, items)

    def step(
        self,
        span: Span,
        move: ast.Edge | ast.Group,
        tests: tuple[ast.Test, ...] | None,
        bounds: Bounds | None = None,
    ) -> ast.Step:
        return ast.Step(span, move, tests or (), *(bounds or (1, 1)))

    only_step = step

    def group(self, span: Span, *branches: tuple[ast.Step | ast.Node, ...]) -> ast.Group:
        for branch in branches:
            self._refuse_names(branch, "a group", "give each branch a rule of its own")
        return ast.Group(span, branches)

    def _refuse_names(self, items: tuple[ast.Step | ast.Node, ...], where: str, advice: str) -> None:
        for name in (item.name for item in items if isinstance(item, ast.Node) and item.name):
            message = f"`{name.text}` names a node inside {where}"
            self.diagnostics.append(Diagnostic("syntax", message, name.span, f"write `_` here, or {advice}"))

    def edge(self, span: Span, direction: str, labels: ast.Choice) -> ast.Edge:
        way = cast(ast.Direction, str(direction))
        if len(labels) == 1 and labels[0].span.text == "_":
            return ast.Edge(span, way, None)
        # `_` covers neither `@next` nor a definition, so the rest of a choice has to stay.
        choice = tuple(
            ast.Regex(each.span, ast.ANYTHING) if each.span.text == "_" else each for each in labels
        )
        return ast.Edge(span, way, choice)

    def bare_edge(self, span: Span, labels: ast.Choice) -> ast.Edge:
        return self.edge(span, "", labels)

    def quantifier(self, span: Span, sign: Token) -> Bounds:
        return QUANTIFIERS[sign]

    def exactly(self, span: Span, count: Token) -> Bounds:
        return int(count), int(count)

    def between(self, span: Span, least: Token | None, most: Token | None) -> Bounds:
        return int(least or 0), int(most) if most else None

    def node(self, span: Span, name: ast.Name, tests: tuple[ast.Test, ...] | None) -> ast.Node:
        return ast.Node(span, None if name.text == "_" else name, tests or ())

    def value_test(self, span: Span, attribute: ast.Name, sign: Token, values: ast.Choice) -> ast.ValueTest:
        return ast.ValueTest(span, attribute, sign == "!=", values)

    def either(self, span: Span, *branches: tuple[ast.Test, ...]) -> ast.Either:
        return ast.Either(span, branches)

    def is_test(self, span: Span, negated: Token | None, *names: Token) -> ast.Is:
        return ast.Is(span, bool(negated), tuple(map(self._named, names)))

    def has_test(self, span: Span, negated: Token | None, items: tuple[ast.Step | ast.Node, ...]) -> ast.Has:
        if items[0].span.text == "not":
            _refuse(items[0].span, *NOT_FIRST)
        self._refuse_names(items, "a `has` test", "move the steps into a chain")
        return ast.Has(span, bool(negated), items)

    def attribute(self, span: Span, name: Token, layer: Token | None, *_: None) -> ast.Name:
        return ast.Name(span, f"{name}[{layer}]" if layer else str(name))

    def keyed_attribute(self, span: Span, holder: Token, key: Token) -> ast.Name:
        return ast.Name(span, f"{holder}.{key}")

    def word(self, span: Span, *parts: Token) -> ast.Word:
        return ast.Word(span, unquote(parts[0]) if parts[0].type == "STRING" else ".".join(parts))

    def regex(self, span: Span, token: Token) -> ast.Regex:
        pattern, _, flags = token[1:].rpartition("/")
        return ast.Regex(span, f"(?i){pattern}" if flags else pattern)

    def ref(self, span: Span, token: Token) -> ast.Ref:
        return ast.Ref(span, str(token))

    def name(self, span: Span, token: Token) -> ast.Name:
        return ast.Name(span, str(token))

    # Actions

    def extract(self, span: Span, *parts: ast.Slot | ast.Field | None) -> ast.Extract:
        slots = tuple(part for part in parts if isinstance(part, tuple))
        return ast.Extract(span, slots, tuple(part for part in parts if isinstance(part, ast.Field)))

    def field(self, span: Span, name: ast.Name, _sign: Token, slot: ast.Slot) -> ast.Field:
        return ast.Field(span, name, slot)

    def merge(self, span: Span, *names: ast.Name | None) -> ast.Merge:
        return ast.Merge(span, tuple(name for name in names if name))

    def link(self, span: Span, left: ast.Name, sign: Token, label: ast.Word, right: ast.Name) -> ast.Link:
        return ast.Link(span, left, label, right) if sign == ">" else ast.Link(span, right, label, left)

    def drop(self, span: Span, name: ast.Name) -> ast.Drop:
        return ast.Drop(span, name)

    def attach(self, span: Span, *attachments: ast.Attachment) -> ast.Attach:
        return ast.Attach(span, attachments)

    def attachment(self, span: Span, *parts: Any) -> ast.Attachment:
        arc = self.link(span, *parts)
        head, label = (None if each.span.text == "_" else each for each in (arc.head, arc.label))
        return ast.Attachment(span, cast(ast.Name | None, head), cast(ast.Word | None, label), arc.dependent)

    def set(self, span: Span, *assignments: ast.Assignment) -> ast.Set:
        return ast.Set(span, assignments)

    def assignment(
        self, span: Span, name: ast.Name, attribute: ast.Name, _sign: Token, *value: Any
    ) -> ast.Assignment:
        return ast.Assignment(span, name, attribute, value[0] if len(value) == 1 else value)

    def capture(self, span: Span, name: ast.Name, lemma: Token | None, *_: None) -> ast.Capture:
        return ast.Capture(span, name, lemma is not None)

    def slot_call(self, span: Span, first: ast.Name, *parts: Any) -> ast.SlotCall:
        *rest, arguments = parts
        place = Span(self.source, first.span.start, rest[-1].end_pos if rest else first.span.end)
        return ast.SlotCall(span, ast.Name(place, ".".join([first.text, *rest])), arguments)

    def literal(self, span: Span, string: Token) -> ast.Text:
        return ast.Text(span, unquote(string))

    def phrase(self, span: Span, name: ast.Name, *filters: tuple[str, tuple[Any, ...]]) -> ast.Phrase:
        keep, omit, cut, route = (
            tuple(item for keyword, items in filters if keyword == wanted for item in items)
            for wanted in ("with", "without", "except", "along")
        )
        return ast.Phrase(span, name, keep or None, omit, cut, route)

    def route(self, span: Span, labels: ast.Choice) -> tuple[str, ast.Choice]:
        return "along", labels

    def keep(self, span: Span, labels: ast.Choice) -> tuple[str, ast.Choice]:
        return "with", labels

    def omit(self, span: Span, labels: ast.Choice) -> tuple[str, ast.Choice]:
        return "without", labels

    def cut(self, span: Span, *names: ast.Name) -> tuple[str, tuple[ast.Name, ...]]:
        return "except", names
