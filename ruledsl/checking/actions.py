"""Actions that don't go with their premise."""

from __future__ import annotations

from collections.abc import Iterator

from ruledsl.language import ast
from ruledsl.language.program import Program
from ruledsl.language.source import Diagnostic


def check_actions(program: Program) -> Iterator[Diagnostic]:
    for rule in program.rules:
        premise, action = rule.premise, rule.action
        if isinstance(premise, ast.Path):
            yield from _on_path(premise, action)
        elif isinstance(action, ast.Extract) and not action.slots:
            slots = ", ".join(premise.names) if len(premise.names) == 3 else "SUBJECT, RELATION, OBJECT"
            message = "only a `path` can have a bare `extract`"
            yield Diagnostic("bad-action", message, action.span, f"give the slots: `extract ({slots})`")
        if isinstance(action, ast.Link):
            yield from _link(action)


def _on_path(path: ast.Path, action: ast.Action) -> Iterator[Diagnostic]:
    if name := next(ast.find(action, ast.Name), None):
        hint = "use a bare `extract` or `merge`, or write a chain of named nodes: `s <nsubj v >dobj o`"
        yield Diagnostic(
            "bad-action", f"a `path` names no nodes, so there is no `{name.text}`", name.span, hint
        )
    elif isinstance(action, ast.Merge):
        for edge in ast.find(path, ast.Edge, values=False):
            if any(isinstance(label, ast.Word) and label.text == ast.NEXT for label in edge.labels or ()):
                message = f"a `path` merge follows the parse's edges, and `{ast.NEXT}` is not one"
                yield Diagnostic(
                    "bad-action", message, edge.span, f"name the nodes: `a >{ast.NEXT} b -> merge`"
                )


def _link(link: ast.Link) -> Iterator[Diagnostic]:
    if link.head == link.dependent:
        message = f"this links `{link.head.text}` to itself"
        yield Diagnostic("bad-link", message, link.span, "a link joins two different nodes")
    if link.label.text.strip() in ("", "_", ast.NEXT):
        message = f"a link cannot have the label `{link.label.span.text}`"
        yield Diagnostic(
            "bad-link", message, link.label.span, "give it a label such as `nsubj`, or a new one"
        )
