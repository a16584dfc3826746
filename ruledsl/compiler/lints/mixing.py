"""Rules that need the labels of two schemes at once."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from ruledsl.compiler.lints.moves import Move
from ruledsl.compiler.lints.study import Study, short, warning
from ruledsl.syntax.labels import spellings
from ruledsl.syntax.schemes import SCHEMES, named_schemes, schemes_of
from ruledsl.syntax.source import Diagnostic, Span

ALL = frozenset(SCHEMES)


def check_schemes(study: Study) -> Iterator[Diagnostic]:
    """A file may have rules for several schemes, and a choice may cover several, but a match has one."""
    own = {spellings(label)[0] for label in study.program.declared_labels} | study.linked.keys()

    @cache
    def schemes(move: Move) -> frozenset[str]:
        """The schemes in which the move can be taken."""
        if move.least and move.branches:
            return frozenset().union(
                *(ALL.intersection(*(schemes(m) for m in b if isinstance(m, Move))) for b in move.branches)
            )
        if not move.least or not move.labels or move.labels.regexes or not own.isdisjoint(move.labels.words):
            return ALL
        return frozenset().union(*(schemes_of(label) or ALL for label in move.labels.words))

    for rule, _, shape, _ in study.rules:
        # What each clause leaves possible, with the step that last narrowed it.
        left: dict[int, tuple[frozenset[str], Span]] = {}
        for clause in study.clauses(shape):
            possible, cause = left[id(clause.scopes[-2])] if clause.keyword else (ALL, rule.span)
            for move, span in study.steps(clause.shape):
                if not (here := schemes(move)):
                    message = f"no scheme has all the labels of this group, {clause.outcome}"
                elif not here & possible:
                    message = (
                        f"`{short(span)}` belongs to {named_schemes(here)}, "
                        f"but `{short(cause)}` to {named_schemes(possible)}, {clause.outcome}"
                    )
                else:
                    possible, cause = possible & here, cause if possible <= here else span
                    continue
                hint = "a parse has one scheme; if yours has both labels, declare them with `labels {…}`"
                yield warning("mixed-schemes", message, span, hint)
                break
            left[id(clause.shape)] = possible, cause
