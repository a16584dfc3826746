"""The parts of a rule, gathered in one walk that all passes share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ruledsl.compiler.program import Program
from ruledsl.syntax import ast


class Parts:
    """A rule's parts by kind, each before those inside it."""

    def __init__(self, rule: ast.Rule) -> None:
        self.rule = rule
        self.patterns: list[ast.Pattern] = []
        self.nodes: list[ast.Node] = []
        self.steps: list[ast.Step] = []
        self.edges: list[ast.Edge] = []
        self.tests: list[ast.ValueTest] = []
        self.phrases: list[ast.Phrase] = []
        # Each choice of values with the attribute that it is compared with. Labels are `dep`.
        self.choices: list[tuple[str, ast.Choice]] = []
        # The names in the action, in the order written.
        self.used: list[ast.Name] = []
        if isinstance(rule.premise, ast.Path):
            self._items(rule.premise.steps)
        else:
            self._pattern(rule.premise)
        self._action(rule.action)

    def _pattern(self, pattern: ast.Pattern) -> None:
        self.patterns.append(pattern)
        for chain in pattern.chains:
            self._items(chain.items)
        for clause in pattern.maybes + pattern.unlesses:
            self._pattern(clause)

    def _items(self, items: Iterable[ast.Node | ast.Step]) -> None:
        for item in items:
            if isinstance(item, ast.Node):
                self.nodes.append(item)
            else:
                self.steps.append(item)
                if isinstance(item.move, ast.Edge):
                    self.edges.append(item.move)
                    self.choices.append(("dep", item.move.labels or ()))
                else:
                    for branch in item.move.branches:
                        self._items(branch)
            for test in (test for test in item.tests if isinstance(test, ast.ValueTest)):
                self.tests.append(test)
                self.choices.append((test.attribute.text, test.values))

    def _action(self, action: ast.Action) -> None:
        if isinstance(action, ast.Merge):
            self.used += action.names
        elif isinstance(action, ast.Link):
            self.used += action.head, action.dependent
        elif isinstance(action, ast.Drop):
            self.used.append(action.name)
        else:
            for item in (item for slot in action.slots for item in slot):
                if isinstance(item, ast.Capture):
                    self.used.append(item.name)
                elif isinstance(item, ast.Phrase):
                    self.used += item.name, *item.cut
                    self.choices += ("dep", item.keep or ()), ("dep", item.omit), ("dep", item.route)
                    self.phrases.append(item)


class Survey:
    """A program with the parts of the rules that are to be checked, which by default are all."""

    def __init__(self, program: Program, rules: Iterable[ast.Rule] | None = None) -> None:
        self.program = program
        self.rules = [Parts(rule) for rule in (program.written if rules is None else rules)]

    def choices(self) -> Iterable[tuple[str, ast.Choice]]:
        """Each choice once, although many rules share the one that a `$name` stands for."""
        return {(each[0], id(each[1])): each for parts in self.rules for each in parts.choices}.values()


def required_choices(part: ast.Syntax) -> Iterator[tuple[str, ast.Choice]]:
    """The choices of which every match of a premise has a value, each with its attribute."""
    inner: Iterable[ast.Syntax] = ()
    if isinstance(part, ast.Pattern):
        inner = (item for chain in part.chains for item in chain.items)
    elif isinstance(part, ast.Path):
        inner = part.steps
    elif isinstance(part, ast.Node):
        inner = part.tests
    elif isinstance(part, ast.Step) and part.least:
        inner = (part.move, *part.tests)
    elif isinstance(part, ast.Group) and len(part.branches) == 1:
        inner = part.branches[0]
    elif isinstance(part, ast.Edge) and part.labels:
        yield "dep", part.labels
    elif isinstance(part, ast.ValueTest) and not part.negated:
        yield part.attribute.text, part.values
    for each in inner:
        yield from required_choices(each)
