"""Names and `let`s that nothing uses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ruledsl.compiler.lints.moves import Move
from ruledsl.compiler.lints.shapes import Shape
from ruledsl.compiler.lints.study import Study, warning
from ruledsl.compiler.parts import Parts
from ruledsl.syntax import ast
from ruledsl.syntax.source import Diagnostic


def check_names(study: Study) -> Iterator[Diagnostic]:
    for rule, parts, shape, _ in study.rules:
        if isinstance(rule.premise, ast.Path):
            continue
        ordered = [name for each in parts.patterns for o in each.orders for name in (o.first, o.second)]
        count = Counter([name.text for name in (*parts.used, *ordered)])
        count.update([node.name.text for node in parts.nodes if node.name])
        if isinstance(rule.action, ast.Merge) and not rule.action.names:
            count.update(rule.premise.names)
        if rule.overrides or rule.name.text in study.overridden:
            count.update(shape.names)
        if 1 not in count.values():
            continue
        found = study.clauses(shape)
        visible = [clause.shape for clause in found if not clause.in_unless]
        for clause in found:
            assert isinstance(clause.shape.premise, ast.Pattern)
            # In the middle of a chain a name helps the reader.
            for node in (end for c in clause.shape.premise.chains for end in (c.items[0], c.items[-1])):
                if not isinstance(node, ast.Node) or not node.name or count[node.name.text] > 1:
                    continue
                name = node.name.text
                if clause.in_unless:
                    hint = "write `_`; a name that is new in an `unless` exists only there"
                elif len(shape.names) + len(shape.maybes) == 1 or _sets_apart(name, clause.shape, visible):
                    continue
                elif clause.keyword:
                    hint = "use it in the action; a `maybe` rejects no match"
                elif node.tests:
                    continue  # It is there as a condition, and its name says what the tests look for.
                else:
                    hint = "use it in the action, or write `_` if the node only has to be there"
                yield warning("unused-name", f"`{name}` is never used", node.name.span, hint)


def _sets_apart(name: str, own: Shape, shapes: list[Shape]) -> bool:
    """Whether the node could be one of the other named nodes, were it not for its name."""
    steps = [arc for arc in own.arcs if name in arc[:2]]
    others = [arc.move for shape in shapes for arc in shape.arcs if name not in arc[:2]]
    # A group may lead back to where it began.
    return any(step.move.branches or any(_overlap(step.move, other) for other in others) for step in steps)


def _overlap(one: Move, other: Move) -> bool:
    if other.branches:
        one, other = other, one
    if one.branches:
        return any(_overlap(m, other) for branch in one.branches for m in branch if isinstance(m, Move))
    if one.in_word_order or other.in_word_order:
        return True
    return not (one.labels and other.labels and one.labels.apart(other.labels))


def check_lets(study: Study) -> Iterator[Diagnostic]:
    """A library, or a file with no rules of its own, defines its `let`s for others."""
    files = study.program.files
    unused = {each.name.text: each.name for each in files[-1].statements if isinstance(each, ast.Let)}
    if study.library or not any(isinstance(each, ast.Rule) for each in files[-1].statements):
        return
    for statement in (each for file in files for each in file.statements):
        if not unused or "$" not in statement.span.text:
            continue
        if isinstance(statement, ast.Rule):
            values = [value for _, choice in Parts(statement).choices for value in choice]
        else:
            values = list(statement.values) if isinstance(statement, ast.Let) else []
        for value in values:
            if isinstance(value, ast.Ref):
                unused.pop(value.name, None)
    for name in unused.values():
        yield warning(
            "unused-let", f"`{name.text}` is never used", name.span, "use it in a rule, or remove it"
        )
