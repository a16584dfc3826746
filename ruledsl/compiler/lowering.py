"""Syntax trees to the intermediate form. It never raises: a mistake is a diagnostic, and lowering goes on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import assert_never

from ruledsl import limits
from ruledsl.compiler import ir
from ruledsl.compiler.names import Symbol
from ruledsl.compiler.resolution import Resolver
from ruledsl.syntax import ast
from ruledsl.syntax.source import Diagnostic, Span


class Lowering:
    def __init__(self, resolver: Resolver) -> None:
        self.resolver = resolver
        self._expanding: list[Symbol] = []

    def rule(self, rule: ast.Rule, symbol: Symbol) -> ir.Rule:
        names = self.resolver.rule_names
        overridden = ((name, self.resolver.one("rule", name)) for name in rule.overrides)
        options = rule.options()
        options["overrides"] = tuple(replace(name, text=names[other]) for name, other in overridden if other)
        return ir.Rule(
            rule.span,
            replace(rule.name, text=names[symbol]),
            self.premise(rule.premise, follows_links=not isinstance(rule.action, ast.Merge)),
            self._action(rule.action),
            rule.examples,
            **options,
        )

    def clause(self, definition: ast.Definition) -> ir.Clause:
        premise = self.premise(definition.pattern)
        return ir.Clause(
            definition.span, definition.name, definition.parameters, premise, definition.examples
        )

    def named_slot(self, named: ast.SlotDefinition) -> ir.NamedSlot:
        return ir.NamedSlot(named.span, named.name, named.parameters, self.slot(named.slot, {}))

    # Premises

    def premise(self, premise: ast.Premise, follows_links: bool = True) -> ir.Conjunction:
        if isinstance(premise, ast.Pattern):
            return self._pattern(premise, distinct=True)
        within = premise.within
        if within is None and premise.form != "sequence":
            within = ast.DEFAULT_WITHIN
        steps = tuple(map(self._step, premise.steps))
        return ir.Conjunction(
            premise.span, (ir.SimplePath(premise.span, premise.form, steps, within, follows_links),)
        )

    def _pattern(self, pattern: ast.Pattern, distinct: bool) -> ir.Conjunction:
        atoms: list[ir.Atom] = [atom for chain in pattern.chains for atom in self._chain(chain)]
        atoms += [ir.Distinct(pattern.span)] * distinct
        atoms += (ir.Optional(each.span, self._pattern(each, distinct)) for each in pattern.maybes)
        atoms += map(_condition, pattern.conditions)
        atoms += (ir.Not(each.span, self._pattern(each, distinct=False)) for each in pattern.unlesses)
        nodes = (item for chain in pattern.chains for item in chain.items if isinstance(item, ast.Node))
        mentions = tuple(node.name for node in nodes if node.name)
        return ir.Conjunction(
            pattern.span, tuple(atoms), mentions, tuple(each.span for each in pattern.chains)
        )

    def _chain(self, chain: ast.Chain) -> Iterator[ir.Atom]:
        """A path from each named node to the next, and each named node's tests."""
        source: ast.Name | None = None
        between: list[ast.Node | ast.Step] = []
        for item in chain.items:
            if not (isinstance(item, ast.Node) and item.name):
                between.append(item)
                continue
            if between:
                yield self._regular_path(source, between, item.name)
            yield from (ir.NodeTest(test.span, item.name, test) for test in self._tests(item.tests))
            source, between = item.name, []
        if between:
            yield self._regular_path(source, between, None)

    def _regular_path(
        self, source: ast.Name | None, items: Sequence[ast.Node | ast.Step], target: ast.Name | None
    ) -> ir.RegularPath:
        span = _spanning((source or items[0]).span, (target or items[-1]).span)
        return ir.RegularPath(span, source, self._items(items), target)

    def _items(self, items: Sequence[ast.Node | ast.Step]) -> ir.Path:
        parts: list[ir.Path] = []
        for item in items:
            parts += self._tests(item.tests) if isinstance(item, ast.Node) else [self._step(item)]
        return _concatenation(_spanning(items[0].span, items[-1].span), parts)

    def _step(self, step: ast.Step) -> ir.Path:
        move = step.move
        if isinstance(move, ast.Group):
            path = alternation(move.span, [self._items(branch) for branch in move.branches])
        elif move.labels is None:
            path = ir.Edge(move.span, move.direction, None)
        else:
            path = alternation(move.span, self._kinds(move.labels, move.direction, move.span))
        if step.tests:
            path = _concatenation(step.span, [path, *self._tests(step.tests)])
        return (
            path if (step.least, step.most) == (1, 1) else ir.Repeat(step.span, path, step.least, step.most)
        )

    def _kinds(self, labels: ast.Choice, direction: ast.Direction, span: Span) -> ir.Route:
        kinds = self.resolver.steps(labels, direction, span)
        if len(kinds) == 1:
            return kinds
        return tuple(replace(kind, partial=True) if isinstance(kind, ir.Edge) else kind for kind in kinds)

    def _tests(self, tests: Iterable[ast.Test]) -> Iterator[ir.Test]:
        for test in tests:
            match test:
                case ast.ValueTest():
                    choice = self.resolver.choice(test.values, labels=test.attribute.text == "dep")
                    yield ir.ValueTest(test.span, test.attribute, test.negated, choice)
                case ast.Is():
                    yield from self._is(test)
                case ast.Has():
                    yield ir.Has(test.span, test.negated, self._items(test.items))
                case ast.Either():
                    yield self._either(test)
                case _:
                    assert_never(test)

    def _either(self, test: ast.Either) -> ir.Has:
        """A choice of paths that take no edge."""
        branches = [[*self._tests(branch)] or [ir.Is(test.span, False, ())] for branch in test.branches]
        for each in (each for branch in branches for each in branch):
            if isinstance(each, ir.Mention) and not each.negated:
                message = f"`{each.types[0].text}` makes this node a mention, which `or` can't leave open"
                hint = "write a choice of types as `is Gene | Protein`, or give each a rule of its own"
                self.resolver.report(Diagnostic("bad-def", message, each.span, hint))
        paths = (_concatenation(_spanning(each[0].span, each[-1].span), each) for each in branches)
        return ir.Has(test.span, False, ir.Alternation(test.span, tuple(paths)))

    def _is(self, test: ast.Is) -> Iterator[ir.Test]:
        types = tuple(dict.fromkeys(filter(self.resolver.is_entity_type, test.names)))
        if types:
            self.resolver.entities.types.update(name.text.lower() for name in types)
            yield ir.Mention(test.span, test.negated, types, self.resolver.entities)
        if others := [name for name in test.names if name not in types]:
            predicates = (each for name in others for each in self.resolver.tests(name))
            yield ir.Is(test.span, test.negated, tuple(dict.fromkeys(predicates)))
        if types and others and not test.negated:
            message = f"`{types[0].text}` makes this node a mention, and `{others[0].text}` tests a word"
            self.resolver.report(Diagnostic("bad-def", message, test.span, "give each a rule of its own"))

    # Actions

    def _action(self, action: ast.Action) -> ir.Action:
        match action:
            case ast.Extract():
                fields = tuple((each.name, self.slot(each.slot, {})) for each in action.fields)
                return ir.Extract(action.span, tuple(self.slot(slot, {}) for slot in action.slots), fields)
            case ast.Merge():
                return ir.Merge(action.span, action.names)
            case ast.Link():
                label = self.resolver.link_label(action.label)
                return ir.Link(action.span, action.head, label, action.dependent, action.label)
            case ast.Drop():
                return ir.Drop(action.span, action.name)
            case ast.Attach():
                return ir.Attach(action.span, tuple(ir.Attachment(**vars(a)) for a in action.attachments))
            case ast.Set():
                return ir.Set(action.span, tuple(map(_assignment, action.assignments)))
            case _:
                assert_never(action)

    def slot(self, slot: ast.Slot, arguments: Mapping[ast.Name, ast.Name]) -> ir.Slot:
        """`arguments` has the caller's node for each parameter, inside a named slot."""

        def node(name: ast.Name) -> ast.Name:
            return arguments.get(name, name)

        items: list[ir.Capture | ir.Text | ir.Phrase] = []
        for item in slot:
            match item:
                case ast.Capture():
                    items.append(ir.Capture(item.span, node(item.name), item.lemma))
                case ast.Text():
                    items.append(ir.Text(item.span, item.text))
                case ast.Phrase():
                    route, keep, omit = (
                        self._kinds(labels, ">", item.span) if labels else None
                        for labels in (item.route, item.keep, item.omit)
                    )
                    cut = tuple(map(node, item.cut))
                    items.append(ir.Phrase(item.span, node(item.name), route, keep, omit or (), cut))
                case ast.SlotCall():
                    items += self._filled_in(item, tuple(map(node, item.arguments)))
                case _:
                    assert_never(item)
            if len(items) > limits.STEPS_PER_RULE and isinstance(item, ast.SlotCall):
                message = f"named slots put more than {limits.STEPS_PER_RULE} items into this slot"
                self.resolver.report(Diagnostic("too-complex", message, item.span, "use fewer of them"))
                self.resolver.overgrown = True
                return ()
        return tuple(items)

    def _filled_in(self, call: ast.SlotCall, nodes: tuple[ast.Name, ...]) -> ir.Slot:
        name = call.name
        if (name.text, len(nodes)) == ("referent", 1) and not self.resolver.names.lookup(
            "slot", name.text, name.span
        ):
            return (ir.Referent(call.span, nodes[0]),)
        symbol = self.resolver.one("slot", name)
        if (
            not symbol
            or self.resolver.overgrown
            or not isinstance(named := symbol.statements[0], ast.SlotDefinition)
        ):
            return ()
        if len(nodes) != len(named.parameters):
            form = f"{call.name.text}({', '.join(each.text for each in named.parameters)})"
            message = f"`{call.name.text}` takes {len(named.parameters)} of the nodes, not {len(nodes)}"
            self.resolver.report(Diagnostic("bad-def", message, call.span, f"write `{form}`"))
            return ()
        if symbol in self._expanding or len(self._expanding) >= limits.NESTING:
            cause = "uses itself" if symbol in self._expanding else f"nests more than {limits.NESTING} deep"
            message = f"the named slot `{call.name.text}` {cause}"
            self.resolver.report(Diagnostic("bad-def", message, call.span, "write its items out"))
            self.resolver.overgrown = True
            return ()
        self._expanding.append(symbol)
        items = self.slot(named.slot, dict(zip(named.parameters, nodes, strict=True)))
        self._expanding.pop()
        return items


def _condition(written: ast.Condition) -> ir.Condition:
    match written:
        case ast.Order():
            return ir.Order(**vars(written))
        case ast.Distance():
            return ir.Distance(**vars(written))
        case ast.Comparison():
            return ir.Comparison(**vars(written))
        case ast.Crossing():
            return ir.Crossing(**vars(written), unit="sentence", most=0)
        case ast.Identity():
            return ir.Identity(**vars(written))
        case _:
            assert_never(written)


def _assignment(written: ast.Assignment) -> ir.Assignment:
    value = written.value if isinstance(written.value, ast.Word) else ir.NodeAttribute(*written.value)
    return ir.Assignment(written.span, written.name, written.attribute, value)


def _spanning(first: Span, last: Span) -> Span:
    return Span(first.source, first.start, last.end)


def _concatenation(span: Span, parts: Iterable[ir.Path]) -> ir.Path:
    flat = [
        inner for part in parts for inner in (part.parts if isinstance(part, ir.Concatenation) else [part])
    ]
    return flat[0] if len(flat) == 1 else ir.Concatenation(span, tuple(flat))


def alternation(span: Span, branches: Sequence[ir.Path]) -> ir.Path:
    """A choice, as one edge where it is only a choice of labels: `(>a | >b)` is `>(a | b)`."""
    if len(branches) == 1:
        return branches[0]
    edges = [each for each in branches if isinstance(each, ir.Edge) and each.labels]
    if len(edges) < len(branches) or len({edge.direction for edge in edges}) > 1:
        return ir.Alternation(span, tuple(branches))
    choices = [edge.labels for edge in edges if edge.labels]
    words = frozenset(word for choice in choices for word in choice.values.words)
    regexes = tuple(sorted({regex for choice in choices for regex in choice.values.regexes}))
    items = tuple(item for choice in choices for item in choice.items)
    written = tuple(each for edge in edges for each in edge.written)
    return ir.Edge(span, edges[0].direction, ir.Choice(ir.Values(words, regexes), items), branches=written)
