"""Patterns whose matches grow with a high power of the sentence's length."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ruledsl.compiler.lints.moves import Move, Test
from ruledsl.compiler.lints.shapes import Shape, path_limit
from ruledsl.compiler.lints.study import Study, warning
from ruledsl.syntax import ast
from ruledsl.syntax.source import Diagnostic

# This many edges lead from a word to most others of its sentence.
FAR = 8
HINT = "name the labels, bound the repeats as in `{1,3}`, or test the words that they reach"


def check_growth(study: Study) -> Iterator[Diagnostic]:
    for rule, _, shape, _ in study.rules:
        premise = rule.premise
        if path_limit(premise) < FAR:
            continue
        if isinstance(premise, ast.Path) and premise.form == "with":
            message = f"within {premise.within} edges, this path can start and end at nearly any word"
            yield warning("may-explode", message, premise.span, f"keep `within` under {FAR}")
            continue
        total = 0.0
        for clause in study.clauses(shape):
            own = _power(clause.shape)
            # An `unless` adds no matches, so it counts alone.
            total += 0 if clause.in_unless else own
            if max(own, total) >= 2:
                message = "these steps can reach nearly any words, so a long sentence has very many matches"
                yield warning("may-explode", message, clause.shape.premise.span, HINT)
                break


def _power(shape: Shape) -> float:
    """A rough exponent: 2 stands for every pair of a sentence's words."""
    return sum(
        freedom
        for arc in shape.arcs
        if (freedom := _freedom(arc.move)) and not _pinned(shape.tests[arc.target])
    )


def _pinned(tests: Iterable[Test]) -> bool:
    return any(test.attribute in ("form", "lower", "lemma") and not test.negated for test in tests)


def _freedom(move: Move) -> float:
    if (move.labels and not move.labels.regexes and not move.in_word_order) or _pinned(move.tests):
        return 0
    ways = _open_ways(move)
    if ways and (move.most is None or move.most >= FAR):
        return len(ways)
    inner = [sum(_freedom(m) for m in branch if isinstance(m, Move)) for branch in move.branches]
    # Some five dependents of any kind, each with a name, are as bad as two repeats.
    return max(inner) if inner else 0.4 * (">" in ways and not move.in_word_order)


def _open_ways(move: Move) -> set[str]:
    """The directions in which a move can leave any word."""
    if _pinned(move.tests):
        return set()
    if move.branches:
        steps = [[m for m in branch if isinstance(m, Move)] for branch in move.branches]
        ways = [[_open_ways(step) for step in branch] for branch in steps]
        return {way for branch in ways if all(branch) for each in branch for way in each}
    if move.labels is None or move.in_word_order or move.labels.regexes & {".*", ".+"}:
        return set(move.direction or "<>")
    return set()
