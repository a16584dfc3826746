"""Patterns whose matches grow with a high power of the sentence's length."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ruledsl.compiler import ir
from ruledsl.compiler.checks.values import TEXTUAL
from ruledsl.compiler.lints.context import LintContext, warning
from ruledsl.compiler.lints.paths import split
from ruledsl.syntax.source import Diagnostic

# This many edges lead from a word to most others of its sentence.
FAR = 8
HINT = "name the labels, bound the repeats as in `{1,3}`, or test the words that they reach"


def check_growth(context: LintContext) -> Iterator[Diagnostic]:
    for each in (each for each in context.statements if each.graph.longest >= FAR):
        if (path := each.graph.path) and path.form == "with":
            message = f"within {path.within} edges, this path can start and end at nearly any word"
            yield warning("may-explode", message, path.span, f"keep `within` under {FAR}")
            continue
        total = 0.0
        for pattern in each.subpatterns:
            graph = pattern.graph
            own = sum(
                power for _, end, step in graph.arcs if (power := _power(step)) and _open(graph.tests[end])
            )
            # An `unless` adds no matches, so it counts alone.
            total += 0 if pattern.in_unless else own
            if max(own, total) >= 2:
                message = "these steps can reach nearly any words, so a long sentence has very many matches"
                yield warning("may-explode", message, graph.premise.span, HINT)
                break


def _open(tests: Iterable[ir.Test]) -> bool:
    """Whether many words may pass. A given word is rare, and a definition is taken to be."""
    return not any(
        isinstance(test, ir.Is | ir.Mention)
        or (isinstance(test, ir.ValueTest) and test.attribute.text in TEXTUAL)
        for test in tests
        if not test.negated
    )


def _power(path: ir.Path) -> float:
    """A rough exponent: 2 stands for every pair of a sentence's words."""
    match path:
        case ir.Edge():
            # Some five dependents of any kind, each with a name, are as bad as two repeats.
            return 0.4 * (">" in _open_ways(path) and not path.in_word_order)
        case ir.Repeat():
            far = path.most is None or path.most >= FAR
            return len(ways) if far and (ways := _open_ways(path.body)) else _power(path.body)
        case ir.Alternation():
            return max(map(_power, path.branches))
        case ir.Concatenation():
            steps, tests = split(path)
            return sum(_power(step) for step, after in zip(steps, tests[1:], strict=True) if _open(after))
    return 0


def _open_ways(path: ir.Path) -> set[str]:
    """The directions in which a path can leave any word."""
    match path:
        case ir.Edge() if path.values is None or path.in_word_order or ".+" in path.values.regexes:
            return set(path.direction or "<>")
        case ir.Repeat():
            return _open_ways(path.body)
        case ir.Alternation():
            return set().union(*map(_open_ways, path.branches))
        case ir.Concatenation():
            steps, tests = split(path)
            ways = list(map(_open_ways, steps))
            return set().union(*ways) if all(ways) and all(map(_open, tests[1:])) else set()
    return set()
