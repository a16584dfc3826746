"""Premises that nothing can match: tests that contradict each other, and shapes that no tree has."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from ruledsl.compiler.lints.moves import Options, Test
from ruledsl.compiler.lints.shapes import Arc, Key, Search, Shape, path_limit
from ruledsl.compiler.lints.study import Clause, Study, short, warning
from ruledsl.syntax import ast
from ruledsl.syntax.builder import written
from ruledsl.syntax.source import Diagnostic, Span

NO_TREE = "`>` goes from head to dependent; for edges beyond the tree, add a `link` or give --enhanced"


def check_possible(study: Study) -> Iterator[Diagnostic]:
    """One reason for each rule, since the others mostly follow from it."""
    for rule, _, shape, graph in study.rules:
        reasons = (
            _in(clause, each) for clause in study.clauses(shape) for each in _reasons(study, clause, graph)
        )
        if isinstance(rule.premise, ast.Path):
            own = _too_short(study, rule.premise, shape)
        else:
            own = _always_rejected(rule.premise, shape)
        if reason := next(reasons, None) or next(own, None):
            yield reason


def _in(clause: Clause, reason: Diagnostic) -> Diagnostic:
    """A reason shown in the clause that it speaks of, even if the test to blame stands outside."""
    span = clause.shape.premise.span
    return reason if span.start <= reason.span.start < span.end else replace(reason, span=span)


def check_lower(study: Study) -> Iterator[Diagnostic]:
    for attribute, choice in study.survey.choices():
        words = study.normal.options(choice, False).words if attribute == "lower" else frozenset()
        for word in choice if words else ():
            # A list that has both cases may serve `form` as well.
            if isinstance(word, ast.Word) and (lower := word.text.lower()) not in words:
                message = f"`lower` is never `{word.text}`, which has a capital"
                hint = f"write `{written(lower)}`, or test `form`"
                yield warning("not-lower-case", message, word.span, hint, written(lower))


def check_root(study: Study) -> Iterator[Diagnostic]:
    """Steps along the root's label, which no edge has."""
    for _, parts, _, _ in study.rules if "ROOT" not in study.linked else ():
        for edge in parts.edges:
            if edge.labels and study.normal.options(edge.labels) == (frozenset({"ROOT"}), frozenset()):
                message = f"the root has no head, so no edge fits `{short(edge.span)}`"
                yield warning("root-edge", message, edge.span, "test the node instead: `x[dep=root]`")


def _reasons(study: Study, clause: Clause, graph: int) -> Iterator[Diagnostic]:
    scopes = clause.scopes
    shape = clause.shape
    for key, own in shape.tests.items():
        # It takes two demands to clash, one of them the clause's own.
        demands = len(own) + len(shape.heads.get(key, ()))
        if demands < 2 and not (demands and any(key in scope.tests for scope in scopes[:-1])):
            continue
        tests = [each for scope in scopes if key in scope.tests for each in scope.tests[key].items()]
        heads = [arc for scope in scopes if key in scope.heads for arc in scope.heads[key]]
        if span := _clash(tests):
            message = f"no word passes `{short(span)}` and its other tests, {clause.outcome}"
            yield warning(
                "contradiction", message, span, "all tests must hold; a choice is `pos=NOUN | PROPN`"
            )
        heads = [arc for arc in heads if study.in_tree(arc.move, graph)]
        labels = [(Test("dep", False, arc.move.labels), arc.span) for arc in heads if arc.move.labels]
        if len(heads) > 1 and (span := _clash(labels) or _second_head(study, clause, heads)):
            node = f"`{key}`" if isinstance(key, str) and _is_pattern(clause) else "a node"
            yield warning("not-a-tree", f"this gives {node} two heads, {clause.outcome}", span, NO_TREE)
        if span := _clash(labels + [each for each in tests if each[0].attribute == "dep"]):
            message = f"`{short(span)}` contradicts the edge from the node's head, {clause.outcome}"
            hint = "`dep` is the label of that edge, unless a `link` or --enhanced adds it"
            yield warning("contradiction", message, span, hint)
    yield from _cycles(study, clause, graph)


def _is_pattern(clause: Clause) -> bool:
    return isinstance(clause.shape.premise, ast.Pattern)


def _clash(tests: list[tuple[Test, Span]]) -> Span | None:
    """The test that leaves a node no value for some attribute."""
    if len(tests) < 2:
        return None
    # What each attribute may still be, by each of its tests or by all of them together.
    left: dict[str, list[Options]] = {}
    for (attribute, negated, options), span in sorted(tests, key=lambda each: each[0].negated):
        sets = left.setdefault(attribute, [])
        if negated:
            sets[:] = [Options(each.words - options.words, each.regexes - options.regexes) for each in sets]
        elif options.regexes or attribute not in ast.ATTRIBUTES:
            # A regex may overlap with anything, and a feature may have several values at once.
            sets.append(options)
        elif sets and not sets[0].regexes:
            sets[0] = options._replace(words=sets[0].words & options.words)
        else:
            sets.insert(0, options)
        if not all(map(any, sets)):
            return span
        if attribute in ("form", "lower") and left.get("form") and left.get("lower"):
            forms = left["form"][0]
            if left["lower"][0].apart(forms._replace(words=frozenset(map(str.lower, forms.words)))):
                return span
    return None


def _second_head(study: Study, clause: Clause, heads: list[Arc]) -> Span | None:
    """The step from a second head that is surely another node than the first."""
    if not _is_pattern(clause):
        return heads[1].span
    if clause.in_unless:
        return None
    # The names of an earlier `maybe` have ties of their own.
    shapes = [each.shape for each in study.clauses(clause.scopes[0]) if not each.in_unless]
    tied = {name for shape in shapes for tie in shape.ties for name in tie}
    named = {
        arc.source: arc.span
        for arc in heads
        if arc.move.once and isinstance(arc.source, str) and arc.source not in tied
    }
    return [*named.values()][1] if len(named) > 1 else None


def _cycles(study: Study, clause: Clause, graph: int) -> Iterator[Diagnostic]:
    shape, scopes = clause.shape, clause.scopes
    # Nearly always a clause hangs from one node and closes no ring.
    new = set(shape.tests).difference(*[scope.names for scope in scopes[:-1]])
    if len(shape.arcs) > len(new) - (len(scopes) == 1):
        down = (arc for scope in scopes for arcs in scope.heads.values() for arc in arcs)
        if span := _ring(
            (arc.source, arc.target, arc.span) for arc in down if study.in_tree(arc.move, graph)
        ):
            yield warning("not-a-tree", f"this puts a node below itself, {clause.outcome}", span, NO_TREE)
    if shape.orders:
        # A condition on a name that may be empty is skipped then.
        bound: set[Key] = set()
        orders: list[tuple[Key, Key, Span]] = []
        for scope in scopes:
            bound.update(scope.names)
            pairs = ((order.first.text, order.second.text, order.span) for order in scope.orders)
            orders += [pair for pair in pairs if bound.issuperset(pair[:2])]
        if span := _ring(orders):
            message = f"this puts a word before itself, {clause.outcome}"
            yield warning("contradiction", message, span, "turn one of the `where` conditions round")


def _ring(pairs: Iterable[tuple[Key, Key, Span]]) -> Span | None:
    """The last pair in the file of some that form a cycle."""
    sorter: TopologicalSorter[Key] = TopologicalSorter()
    spans = {}
    for first, second, span in pairs:
        sorter.add(second, first)
        spans[first, second] = span
    try:
        sorter.prepare()
    except CycleError as error:
        ring = error.args[1]
        return max((spans[pair] for pair in pairwise(ring)), key=lambda span: span.start)
    return None


def _too_short(study: Study, path: ast.Path, shape: Shape) -> Iterator[Diagnostic]:
    needed = sum(arc.move.shortest for arc in shape.arcs)
    if path.form == "only":
        choices = [move.labels for move, _ in study.steps(shape)]
        needed = len({each.words for each in choices if each and not each.regexes and len(each.words) == 1})
    if needed > (most := path_limit(path)):
        message = f"this path needs {needed} edges and may have {most}, so this rule never matches"
        yield warning("contradiction", message, path.span, f"write `within {needed}`")


def _always_rejected(pattern: ast.Pattern, shape: Shape) -> Iterator[Diagnostic]:
    unlesses = [unless for unless in shape.unlesses if shape.may_hold(unless)]
    if not unlesses:
        return
    optional = set(pattern.names[len(shape.names) :]) if shape.maybes else set()
    orders = {(order.first.text, order.second.text) for order in shape.orders}
    for unless in unlesses:
        mentioned = [*unless.names, *(name.text for o in unless.orders for name in (o.first, o.second))]
        if unless.maybes or unless.unlesses or not optional.isdisjoint(mentioned):
            continue
        for place in Search(unless).places(
            shape, {name: name for name in unless.names if name in shape.tests}
        ):
            pairs = ((order.first.text, order.second.text) for order in unless.orders)
            if all((place.get(first, first), place.get(second, second)) in orders for first, second in pairs):
                message = "every match has what this `unless` forbids, so this rule never matches"
                hint = (
                    "a node in an `unless` may be one of the named ones; tell them apart by a test or `where`"
                )
                yield warning("contradiction", message, unless.premise.span, hint)
                return
