"""The statements that a check looks at, walked once for all the checks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

from ruledsl.compiler import ir
from ruledsl.compiler.loading import is_bundled
from ruledsl.compiler.program import Program
from ruledsl.syntax import ast
from ruledsl.syntax.attributes import OF_MENTIONS

T = TypeVar("T")
Statement = ir.Rule | ir.Clause | ir.NamedSlot
# A choice of values, with the attribute that it is compared with. Labels are `dep`.
Comparison = tuple[str, ir.Choice]


class Survey:
    """A whole program, or else some `roots` and the definitions that they call, `bundled` ones or not."""

    def __init__(
        self, program: Program, roots: Sequence[ir.Rule | ir.Clause] | None = None, bundled: bool = True
    ) -> None:
        self.program, self.whole = program, roots is None
        if roots is None:
            # A bundled file's definitions mean the same in every program, and are checked with that file.
            clauses = (each for whole in program.definitions.values() for each in whole.clauses)
            roots, bundled = [*program.rules, *(c for c in clauses if not program.is_library(c.span))], False
        self.roots = roots
        # Those that a rule uses are also filled into the rule.
        self.slots = [each for each in program.slots if self.whole and not program.is_library(each.span)]
        self.definitions: dict[ir.Definition, None] = {}
        self._parts: dict[int, list[ir.Part]] = {}
        self._by_kind: dict[tuple[int, type], list[Any]] = defaultdict(list)
        self.statements: list[ir.Rule | ir.Clause] = []
        pending = list(roots)
        for statement in (each for each in pending if id(each) not in self._parts):
            self.statements.append(statement)
            for definition in self.callees(statement):
                if definition not in self.definitions and (
                    bundled or not is_bundled(definition.clauses[0].span)
                ):
                    self.definitions[definition] = None
                    pending += definition.clauses
        self.rules = [each for each in self.statements if isinstance(each, ir.Rule)]

    def parts(self, statement: Statement) -> list[ir.Part]:
        """`ir.walk`, remembered."""
        if id(statement) not in self._parts:
            self._parts[id(statement)] = parts = list(ir.walk(statement))
            for part in parts:
                self._by_kind[id(statement), type(part)].append(part)
        return self._parts[id(statement)]

    @cached_property
    def all_parts(self) -> list[ir.Part]:
        return [part for each in (*self.statements, *self.slots) for part in self.parts(each)]

    def find(self, kind: type[T], statement: Statement | None = None) -> list[T]:
        """The parts of one class in a statement, or by default in all."""
        if statement is None:
            return [part for each in (*self.statements, *self.slots) for part in self.find(kind, each)]
        self.parts(statement)
        return self._by_kind.get((id(statement), kind), [])

    def callees(self, statement: Statement) -> list[ir.Definition]:
        """The definitions that a statement itself names."""
        calls: list[ir.Part] = [*self.find(ir.Call, statement), *self.find(ir.Is, statement)]
        return [each.definition for call in calls for each in ir.called(call)]

    @cached_property
    def attributes(self) -> list[ast.Name]:
        """Each attribute that is tested, compared, copied or set."""
        read = (name for part in self.all_parts for name in ir.attributes(part))
        return [*read, *(each.attribute for each in self.find(ir.Assignment))]

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return comparisons(self.all_parts)

    @cached_property
    def required_comparisons(self) -> list[Comparison]:
        """Those for which no definition or `_` in the same choice can do instead."""
        return comparisons(self.all_parts, partial=False)


def comparisons(parts: Iterable[ir.Part], partial: bool = True) -> list[Comparison]:
    """The choices of words' values and labels in some parts: each once,
    although many rules share the one that a `$name` stands for.

    Without `partial`, labels are left out where a definition or `_` in the same choice can do instead.
    """
    found: dict[tuple[str, int], Comparison] = {}
    for part in parts:
        if isinstance(part, ir.ValueTest) and part.attribute.text not in OF_MENTIONS:
            found[part.attribute.text, id(part.choice)] = part.attribute.text, part.choice
        elif isinstance(part, ir.Edge):
            for edge in part.written:
                if edge.labels and (partial or not edge.partial):
                    found["dep", id(edge.labels)] = "dep", edge.labels
    return list(found.values())


def given_values(rules: Iterable[ir.Rule]) -> Iterator[tuple[str, ast.Word | None]]:
    """Each attribute that a `set` or an `attach` changes, with the value if the rule states one."""
    for part in (part for rule in rules for part in ir.children(rule.action)):
        if isinstance(part, ir.Attachment) and part.label:
            yield "dep", part.label
        elif isinstance(part, ir.Assignment):
            yield part.attribute.text, part.value if isinstance(part.value, ast.Word) else None


def labels_of(part: ir.Edge | ir.ValueTest) -> ir.Choice | None:
    """The labels that an edge or a `dep` test names."""
    if isinstance(part, ir.Edge):
        return part.labels
    return part.choice if part.attribute.text == "dep" else None


def crossed(part: ir.Part) -> Iterator[ir.Edge | ir.Call]:
    """The steps in a part, as written, without those in its `has` tests."""
    if isinstance(part, ir.Edge):
        yield from part.written
    elif isinstance(part, ir.Call):
        yield part
    elif not isinstance(part, ir.Has):
        for child in ir.children(part):
            yield from crossed(child)


def used_names(statement: Statement) -> list[ast.Name]:
    """The nodes that an action or a named slot reads, in the order written, or a definition's places."""
    if isinstance(statement, ir.Clause):
        return list(statement.parameters)
    names: list[ast.Name] = []
    for part in ir.walk(statement.action if isinstance(statement, ir.Rule) else statement):
        match part:
            case ir.Merge():
                names += part.variables
            case ir.Link():
                names += part.head, part.dependent
            case ir.Attachment():
                names += filter(None, (part.head, part.dependent))
            case ir.Assignment():
                names += [part.variable] + ([] if isinstance(part.value, ast.Word) else [part.value.variable])
            case ir.Drop() | ir.Capture():
                names.append(part.variable)
            case ir.Phrase():
                names += part.variable, *part.cut
    return names
