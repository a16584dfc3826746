"""Definitions as an author asks about them: by name, and by what they hold of."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ruledsl.authoring.effects import unprefixed
from ruledsl.compiler import ir
from ruledsl.compiler.program import Program
from ruledsl.compiler.resolution import Resolver
from ruledsl.syntax import ast
from ruledsl.syntax.source import Span


def places(definition: ir.Definition) -> int:
    return len(definition.clauses[0].parameters)


def definition_names(program: Program) -> dict[ir.Definition, str]:
    """Each definition's name as the main file would write it, or else with its file's name in front."""
    names, main = program.names, Span(program.loaded.files[-1].source, 0, 0)
    written = {
        symbol: name
        for kind in ("test", "step")
        for name in sorted(names.visible(kind, main), key=len, reverse=True)
        for symbol in names.lookup(kind, name, main)
    }
    return {
        program.definitions[names.key(symbol)]: written.get(symbol)
        or f"{names.stems[symbol.file]}.{symbol.name}"
        for symbol in names.symbols.values()
        if symbol.kind in ("test", "step")
    }


def calls(part: ir.Part, complete: bool = False) -> Iterator[tuple[ir.Predicate, bool]]:
    """The definitions that a part names, each with whether it is computed on the complete view."""
    complete |= isinstance(part, ir.Not | ir.Phrase) or (isinstance(part, ir.Is | ir.Has) and part.negated)
    yield from ((predicate, complete) for predicate in ir.called(part))
    for child in ir.children(part):
        yield from calls(child, complete)


def as_rules(program: Program, definitions: Iterable[ir.Definition]) -> list[ir.Rule]:
    """For each definition, a rule with its examples that extracts, after all edits, what its name holds of.

    The name is read in the definition's file, so it takes in any namesakes that the file sees.
    """
    resolver = Resolver(program.names, lambda name: True, ir.Entities())
    resolver.definitions.by_key.update(program.definitions)
    last = min((rule.priority for rule in program.rules), default=0)
    rules = []
    for definition in definitions:
        name = definition.clauses[0].name
        span = name.span
        a, b = ast.Name(span, "a"), ast.Name(span, "b")
        if places(definition) == 1:
            test = ir.NodeTest(span, a, ir.Is(span, False, tuple(resolver.tests(name))))
            premise = ir.Conjunction(span, (test,), (a,))
        else:
            steps = ir.Alternation(span, resolver.steps((ast.Word(span, name.text),), ">", span))
            premise = ir.Conjunction(span, (ir.RegularPath(span, a, steps, b),), (a, b))
        second = ir.Text(span, "") if places(definition) == 1 else ir.Capture(span, b)
        slots = (ir.Capture(span, a),), (ir.Text(span, unprefixed(name.text)),), (second,)
        examples = tuple(example for clause in definition.clauses for example in clause.examples)
        rules.append(ir.Rule(span, name, premise, ir.Extract(span, slots), examples, priority=last))
    return rules
