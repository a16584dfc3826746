"""Premises that need the labels of two schemes at once."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from ruledsl.compiler import ir
from ruledsl.compiler.lints.context import LintContext, short, warning
from ruledsl.compiler.lints.graphs import QueryGraph
from ruledsl.syntax.labels import spellings
from ruledsl.syntax.schemes import SCHEMES, named_schemes, schemes_of
from ruledsl.syntax.source import Diagnostic, Span

ALL = frozenset(SCHEMES)


def check_schemes(context: LintContext) -> Iterator[Diagnostic]:
    """A file may have rules for several schemes, and a choice may cover several, but a match has one."""
    own = {each for label in context.program.declared_labels for each in spellings(label)}.union(
        context.linked
    )

    @cache
    def having(labels: ir.Values) -> frozenset[str]:
        if labels.regexes or not own.isdisjoint(labels.words):
            return ALL
        return frozenset().union(*(schemes_of(label) or ALL for label in labels.words))

    def schemes(path: ir.Path) -> frozenset[str]:
        """The schemes in which a path can be taken."""
        found = ALL
        for need in ir.requirements(path):
            if isinstance(need, ir.Edge) and need.labels:
                found &= having(need.labels.values)
            elif isinstance(need, ir.Alternation):
                found &= frozenset().union(*map(schemes, need.branches))
        return found

    for each in context.statements:
        # What each clause leaves possible, with the step that last narrowed it.
        left: dict[QueryGraph, tuple[frozenset[str], Span]] = {}
        for pattern in each.subpatterns:
            possible, cause = left[pattern.scopes[-2]] if left else (ALL, each.statement.span)
            for step in pattern.graph.needs:
                if not (here := schemes(step)):
                    message = f"no scheme has all the labels of this group, {pattern.outcome}"
                elif not here & possible:
                    message = (
                        f"`{short(step.span)}` belongs to {named_schemes(here)}, "
                        f"but `{short(cause)}` to {named_schemes(possible)}, {pattern.outcome}"
                    )
                else:
                    possible, cause = possible & here, cause if possible <= here else step.span
                    continue
                hint = "a parse has one scheme; if yours has both labels, declare them with `labels {…}`"
                yield warning("mixed-schemes", message, step.span, hint)
                break
            left[pattern.graph] = possible, cause
