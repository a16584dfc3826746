"""Actions that don't go with their premise."""

from __future__ import annotations

from collections.abc import Iterator

from ruledsl.compiler.parts import Parts, Survey
from ruledsl.syntax import ast
from ruledsl.syntax.source import Diagnostic


def check_actions(survey: Survey) -> Iterator[Diagnostic]:
    for parts in survey.rules:
        premise, action = parts.rule.premise, parts.rule.action
        if isinstance(premise, ast.Path):
            yield from _on_path(parts, action)
        elif isinstance(action, ast.Extract) and not action.slots:
            slots = ", ".join(premise.names) if len(premise.names) == 3 else "SUBJECT, RELATION, OBJECT"
            message = "only a `path` can have a bare `extract`"
            yield Diagnostic("bad-action", message, action.span, f"give the slots: `extract ({slots})`")
        if isinstance(action, ast.Link):
            yield from _link(action)


def _on_path(parts: Parts, action: ast.Action) -> Iterator[Diagnostic]:
    if name := next(iter(parts.used), None):
        hint = "use a bare `extract` or `merge`, or write a chain of named nodes: `s <nsubj v >dobj o`"
        yield Diagnostic(
            "bad-action", f"a `path` names no nodes, so there is no `{name.text}`", name.span, hint
        )
    elif isinstance(action, ast.Merge):
        for edge in parts.edges:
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


def check_phrases(survey: Survey) -> Iterator[Diagnostic]:
    for phrase in (phrase for parts in survey.rules for phrase in parts.phrases):
        for label in (*phrase.route, *(phrase.keep or ()), *phrase.omit):
            if isinstance(label, ast.Word) and label.text == ast.NEXT:
                message = f"a phrase never follows `{ast.NEXT}`"
                hint = f"name the next word in the premise, `n >{ast.NEXT} m`, and put `n m` in the slot"
                yield Diagnostic("next-in-phrase", message, label.span, hint, "warning")
