"""Premises that nothing can match: tests that contradict each other, and shapes that no tree has."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise, product

from ruledsl.compiler import ir
from ruledsl.compiler.lints.context import LintContext, Staged, Subpattern, short, warning
from ruledsl.compiler.lints.graphs import Homomorphisms, Key, QueryGraph, StepArc
from ruledsl.compiler.lints.paths import disjoint, edge_of, has_labels, narrower, shortest
from ruledsl.syntax.ast import Name
from ruledsl.syntax.attributes import ATTRIBUTES
from ruledsl.syntax.builder import written
from ruledsl.syntax.labels import spellings
from ruledsl.syntax.source import Diagnostic, Span

NO_TREE = "`>` goes from head to dependent; for edges beyond the tree, add a `link` or give --enhanced"
ROOT = ir.Values(frozenset(spellings("ROOT")))
_Statement = Staged[ir.Rule | ir.Clause]


def check_possible(context: LintContext) -> Iterator[Diagnostic]:
    """One reason for each rule or `def`, since the others mostly follow from it."""
    for each in (each for each in context.statements if not each.has_mentions):
        reasons = (
            _shown_in(pattern, reason)
            for pattern in each.subpatterns
            for check in (_clashes, _cycles)
            for reason in check(context, each, pattern)
        )
        own = _too_short(each.graph, each.graph.path) if each.graph.path else _always_rejected(context, each)
        if reason := next(reasons, None) or next(own, None):
            yield reason


def _shown_in(pattern: Subpattern, reason: Diagnostic) -> Diagnostic:
    """A reason shown in the clause that it speaks of, even if the test to blame stands outside."""
    span = pattern.graph.premise.span
    return reason if span.holds(reason.span) else replace(reason, span=span)


def check_lower(context: LintContext) -> Iterator[Diagnostic]:
    for attribute, choice in context.survey.comparisons:
        for word in choice.words if attribute == "lower" else ():
            # A list that has both cases may serve `form` as well.
            if (lower := word.text.lower()) not in choice.values.words:
                message = f"`lower` is never `{word.text}`, which has a capital"
                hint = f"write `{written(lower)}`, or test `form`"
                yield warning("not-lower-case", message, word.span, hint, written(lower))


def check_root(context: LintContext) -> Iterator[Diagnostic]:
    """Steps along the root's label, which no edge has."""
    if "ROOT" in context.linked:
        return
    for statement in context.survey.statements:
        for edge in (each for whole in context.survey.find(ir.Edge, statement) for each in whole.written):
            if edge.values == ROOT and not edge.partial and statement.premise.span.holds(edge.span):
                message = f"the root has no head, so no edge fits `{short(edge.span)}`"
                yield warning("root-edge", message, edge.span, "test the node instead: `x[dep=root]`")


def _clashes(context: LintContext, each: _Statement, pattern: Subpattern) -> Iterator[Diagnostic]:
    scopes, graph = pattern.scopes, pattern.graph
    for key, own in graph.tests.items():
        # It takes two demands to clash, one of them the clause's own.
        demands = len(own) + len(graph.heads.get(key, ()))
        if demands < 2 and not (demands and any(key in scope.names for scope in scopes[:-1])):
            continue
        tests = [test for scope in scopes for test in scope.tests.get(key, ())]
        values = [test for test in tests if isinstance(test, ir.ValueTest)]
        if span := _no_value_left(values) or _denied(tests, each.edits >= context.first_hidden):
            message = f"no word passes `{short(span)}` and its other tests, {pattern.outcome}"
            hint = "all tests must hold; a choice is `pos=NOUN | PROPN`"
            yield warning("contradiction", message, span, hint)
        heads = [arc for scope in scopes for arc in scope.heads.get(key, ())]
        heads = [arc for arc in heads if context.in_tree(arc.step, each.edits)]
        labels = [
            ir.ValueTest(step.span, Name(step.span, "dep"), False, edge.labels)
            for _, _, step in heads
            if (edge := edge_of(step)) and edge.labels
        ]
        if len(heads) > 1 and (span := _no_value_left(labels) or _second_head(context, each, pattern, heads)):
            node = f"`{key}`" if isinstance(key, str) and not graph.path else "a node"
            yield warning("not-a-tree", f"this gives {node} two heads, {pattern.outcome}", span, NO_TREE)
        if span := _no_value_left(labels + [test for test in values if test.attribute.text == "dep"]):
            message = f"`{short(span)}` contradicts the edge from the node's head, {pattern.outcome}"
            hint = "`dep` is the label of that edge, unless a `link` or --enhanced adds it"
            yield warning("contradiction", message, span, hint)


def _no_value_left(tests: list[ir.ValueTest]) -> Span | None:
    """The test that leaves a node no value for some attribute."""
    if len(tests) < 2:
        return None
    # What each attribute may still be, by each of its tests or by all of them together.
    left: dict[str, list[ir.Values]] = {}
    for test in sorted(tests, key=lambda test: test.negated):
        attribute, (words, regexes) = test.attribute.text, test.choice.values
        sets = left.setdefault(attribute, [])
        if test.negated:
            sets[:] = [ir.Values(s.words - words, tuple(set(s.regexes).difference(regexes))) for s in sets]
        elif regexes or attribute not in ATTRIBUTES:
            # A regex may overlap with anything, and a feature may have several values at once.
            sets.append(test.choice.values)
        elif sets and not sets[0].regexes:
            sets[0] = ir.Values(sets[0].words & words)
        else:
            sets.insert(0, test.choice.values)
        if not all(map(any, sets)):
            return test.span
        if attribute in ("form", "lower") and left.get("form") and left.get("lower"):
            forms = left["form"][0]
            if disjoint(left["lower"][0], forms._replace(words=frozenset(map(str.lower, forms.words)))):
                return test.span
    return None


def _denied(tests: list[ir.Test], hidden: bool) -> Span | None:
    """The `not is` or `not has` that forbids what another test asks for."""
    tests = [test for test in tests if not isinstance(test, ir.ValueTest)]
    for asked, forbidden in product(tests, [test for test in tests if test.negated]):
        if not asked.negated and narrower(asked, forbidden) and _same_when_negated(forbidden, hidden):
            return forbidden.span
    return None


def _same_when_negated(part: ir.Part, hidden: bool) -> bool:
    """Whether a negation finds all that is found outside it. Among `hidden` nodes, a definition may not."""
    return not hidden or not any(map(ir.called, ir.walk(part)))


def _second_head(
    context: LintContext, each: _Statement, pattern: Subpattern, heads: list[StepArc]
) -> Span | None:
    """The step from a second head that is surely another node than the first."""
    if pattern.graph.path:
        return heads[1].step.span
    # An `unless` may call a definition, and there a merged node and its tokens are all heads.
    if pattern.in_unless or (isinstance(each.statement, ir.Clause) and each.edits >= context.first_hidden):
        return None
    # The names of an earlier `maybe` have ties of their own.
    graphs = [other.graph for other in each.subpatterns if not other.in_unless]
    tied = {name for graph in graphs for tie in graph.ties for name in tie}
    named = {
        source: step.span
        for source, _, step in heads
        if isinstance(step, ir.Edge) and isinstance(source, str) and source not in tied
    }
    return [*named.values()][1] if len(named) > 1 else None


def _cycles(context: LintContext, each: _Statement, pattern: Subpattern) -> Iterator[Diagnostic]:
    graph, scopes = pattern.graph, pattern.scopes
    # Nearly always a clause hangs from one node and closes no ring.
    new = set(graph.tests).difference(*[scope.names for scope in scopes[:-1]])
    if len(graph.arcs) > len(new) - (len(scopes) == 1):
        down = (arc for scope in scopes for arcs in scope.heads.values() for arc in arcs)
        if span := _ring((a, b, step.span) for a, b, step in down if context.in_tree(step, each.edits)):
            yield warning("not-a-tree", f"this puts a node below itself, {pattern.outcome}", span, NO_TREE)
    if graph.orders:
        # A condition on a name that may be empty is skipped then.
        bound: set[Key] = set()
        orders: list[tuple[Key, Key, Span]] = []
        for scope in scopes:
            bound.update(scope.names)
            pairs = ((order.first.text, order.second.text, order.span) for order in scope.orders)
            orders += [pair for pair in pairs if bound.issuperset(pair[:2])]
        if span := _ring(orders):
            message = f"this puts a word before itself, {pattern.outcome}"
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


def _too_short(graph: QueryGraph, path: ir.SimplePath) -> Iterator[Diagnostic]:
    needed = sum(shortest(arc.step) for arc in graph.arcs)
    if path.form == "only":
        choices = [step.values for step in graph.steps if isinstance(step, ir.Edge) and step.values]
        labels = {
            frozenset(spellings(word)[0] for word in each.words) for each in choices if not each.regexes
        }
        needed = sum(len(each) == 1 for each in labels)
    if needed > graph.longest:
        message = f"this path needs {needed} edges and may have {graph.longest}, so this rule never matches"
        yield warning("contradiction", message, path.span, f"write `within {needed}`")


def _always_rejected(context: LintContext, each: _Statement) -> Iterator[Diagnostic]:
    graph = each.graph
    if not graph.unlesses:
        return
    edges = _required_edges(graph)
    optional = set(graph.premise.variables).difference(graph.names)
    orders = {(order.first.text, order.second.text) for order in graph.orders}
    for unless in graph.unlesses:
        pairs = [(order.first.text, order.second.text) for order in unless.orders]
        if (
            unless.maybes
            or unless.unlesses
            or len(unless.premise.conditions) > len(pairs)
            # This quick test saves most searches.
            or not all(any(has_labels(need, edge) for edge in edges) for need in _required_edges(unless))
            or not optional.isdisjoint([*unless.names, *(name for pair in pairs for name in pair)])
            or not _same_when_negated(unless.premise, each.edits >= context.first_hidden)
        ):
            continue
        shared: dict[Key, Key] = {name: name for name in unless.names if name in graph.tests}
        for place in Homomorphisms(unless).into(graph, shared):
            if all((place.get(first, first), place.get(second, second)) in orders for first, second in pairs):
                message = f"every match has what this `unless` forbids, {each.subpatterns[0].outcome}"
                hint = (
                    "a node in an `unless` may be one of the named ones; tell them apart by a test or `where`"
                )
                yield warning("contradiction", message, unless.premise.span, hint)
                return


def _required_edges(graph: QueryGraph) -> list[ir.Edge]:
    return [need for arc in graph.arcs for need in ir.requirements(arc.step) if isinstance(need, ir.Edge)]
