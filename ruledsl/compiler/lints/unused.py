"""Names, `let`s, definitions and named slots that nothing uses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ruledsl.compiler import ir
from ruledsl.compiler.lints.context import LintContext, warning
from ruledsl.compiler.lints.graphs import QueryGraph
from ruledsl.compiler.lints.paths import disjoint, edge_of
from ruledsl.compiler.survey import Statement, Survey, crossed, used_names
from ruledsl.syntax.ast import Name
from ruledsl.syntax.source import Diagnostic


def check_names(context: LintContext) -> Iterator[Diagnostic]:
    for each in (each for each in context.statements if not each.graph.path):
        statement, main = each.statement, each.graph
        count = Counter([name.text for name in used_names(statement)])
        for graph in (pattern.graph for pattern in each.subpatterns):
            ordered = (name for each in graph.premise.conditions for name in (each.first, each.second))
            count.update([name.text for name in (*graph.premise.mentions, *ordered)])
        use = "make it a place of the definition"
        if isinstance(statement, ir.Rule):
            use = "use it in the action"
            if isinstance(statement.action, ir.Merge) and not statement.action.variables:
                count.update(statement.premise.variables)
            if statement.overrides or statement.name.text in context.overridden:
                count.update(main.names)
        if 1 not in count.values():
            continue
        visible = [pattern.graph for pattern in each.subpatterns if not pattern.in_unless]
        for pattern in each.subpatterns:
            premise = pattern.graph.premise
            for name in (name for name in _ends(premise) if count[name.text] == 1):
                if pattern.in_unless:
                    hint = "write `_`; a name that is new in an `unless` exists only there"
                elif len(main.names) + len(main.maybes) == 1 or _sets_apart(
                    name.text, pattern.graph, visible
                ):
                    continue
                elif pattern.keyword == "maybe":
                    hint = f"{use}; a `maybe` rejects no match"
                elif any(test.variable == name for test in premise.of_kind(ir.NodeTest)):
                    continue  # It is there as a condition, and its name says what the tests look for.
                else:
                    hint = f"{use}, or write `_` if the node only has to be there"
                yield warning("unused-name", f"`{name.text}` is never used", name.span, hint)
    for slot in context.survey.slots:
        used = used_names(slot)
        # A slot of fixed text can't do without one parameter.
        for name in (name for name in slot.parameters[not used :] if name not in used):
            hint = "use it in the slot's items, or remove the parameter"
            yield warning("unused-name", f"`{name.text}` is never used", name.span, hint)


def _ends(premise: ir.Conjunction) -> Iterator[Name]:
    """The names at the ends of chains. In the middle of one, a name helps the reader."""
    paths = premise.of_kind(ir.RegularPath)
    middle = {each.source for each in paths} & {each.target for each in paths}
    return (name for name in premise.mentions if name not in middle)


def _sets_apart(name: str, own: QueryGraph, graphs: list[QueryGraph]) -> bool:
    """Whether the node could be one of the other named nodes, were it not for its name."""
    steps = [arc.step for arc in own.arcs if name in arc[:2]]
    others = [
        each for graph in graphs for arc in graph.arcs if name not in arc[:2] for each in crossed(arc.step)
    ]
    # A group or a definition may lead anywhere, even back to where it began.
    return any(edge is None or any(_overlap(edge, each) for each in others) for edge in map(edge_of, steps))


def _overlap(edge: ir.Edge, other: ir.Edge | ir.Call) -> bool:
    if isinstance(other, ir.Call) or edge.in_word_order or other.in_word_order:
        return True
    return not (edge.values and other.values and disjoint(edge.values, other.values))


def check_declarations(context: LintContext) -> Iterator[Diagnostic]:
    """A used file, a library and a file with no rules of its own define their public names for others."""
    program = context.program
    closed = not context.library and any(context.in_main_file(rule.span) for rule in program.rules)
    suspects = [
        symbol
        for symbol in program.names.symbols.values()
        if symbol.kind not in ("rule", "link")
        and not program.is_library(symbol.statements[0].span)
        and (symbol.private or (closed and context.in_main_file(symbol.statements[0].span)))
    ]
    if not suspects:
        return
    named = {symbol for reference in program.references.values() for symbol in reference.symbols}
    called = _called(context.survey if context.survey.whole else Survey(program))
    for symbol in suspects:
        name = symbol.statements[0].name
        if not (program.names.key(symbol) in called if symbol.kind in ("test", "step") else symbol in named):
            code = "unused-let" if symbol.kind == "let" else "unused-def"
            yield warning(code, f"`{name.text}` is never used", name.span, "use it in a rule, or remove it")


def _called(survey: Survey) -> set[str]:
    """The keys of the definitions that something outside their own recursion calls."""

    def calls(*statements: Statement) -> set[str]:
        return {each.key for statement in statements for each in survey.callees(statement)}

    program = survey.program
    table = {
        key: each for key, each in program.definitions.items() if not program.is_library(each.clauses[0].span)
    }
    found = calls(*survey.rules, *survey.slots)
    for keys in {(own := each.component or (each.key,))[0]: own for each in table.values()}.values():
        found |= calls(*(clause for key in keys for clause in table[key].clauses)).difference(keys)
    # To call one definition of a recursion is to use them all.
    return found.union(
        *{table[key].component[:1]: table[key].component for key in found & table.keys()}.values()
    )
