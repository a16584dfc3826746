"""Matching named chains, by extending a table of bindings one hop at a time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain, combinations
from typing import NamedTuple, assert_never, get_args

import numpy as np

from ruledsl.arrays import NO_INTS, Bools, Ints, sorted_set
from ruledsl.compiler import ir
from ruledsl.engine.matching.conditions import Conditions
from ruledsl.engine.matching.joins import Wanted, destinations, from_everywhere, leading_anywhere, leading_to
from ruledsl.engine.matching.matches import Matches
from ruledsl.engine.matching.mentions import Accept, MentionNodes
from ruledsl.engine.matching.operators import Operator, cheap_first, series
from ruledsl.engine.matching.planning import compile_hop, compile_test
from ruledsl.engine.matching.tracing import Observer, Traced, TraceEvent
from ruledsl.engine.matching.walks import View, Walks, head_nodes
from ruledsl.syntax import ast

# A column of nodes for each name.
Table = dict[str, Ints]
# In a `maybe` or `unless`, the column that leads back to the row of the outer table.
ROW = "#row"


class Hop(NamedTuple):
    """All the steps from one named node to the next. An end is None where the chain ends in `_`."""

    source: str | None
    operator: Operator
    target: str | None

    def turned(self) -> Hop:
        return Hop(self.target, self.operator.reverse, self.source)


def rows_of(table: Table, rows: Ints) -> Table:
    return {name: column.take(rows) for name, column in table.items()}


def row_count(table: Table) -> int:
    return len(next(iter(table.values())))


def _where(table: Table, keep: Bools) -> Table:
    return table if keep.all() else rows_of(table, keep.nonzero()[0])


def observed_rows(
    view: View, table: Table, keep: Bools, part: Traced, observe: Observer | None, found: Table | None = None
) -> Table:
    """`_where`, told to an observer if there is one. The nodes at hand are those bound last."""
    if observe and len(keep):
        before = Walks.at(next(reversed(table.values())))
        observe(TraceEvent(part, view, table, before, before.take(keep.nonzero()[0]), found=found))
    return _where(table, keep)


class PatternMatcher:
    """`outer` are the names bound outside. Each that takes mentions comes with the test of its type.

    `sharing` has the pairs of names that the patterns around a `maybe` let take one node.
    """

    def __init__(
        self,
        pattern: ir.Conjunction,
        outer: Mapping[str, ir.Mention | None] = {},
        sharing: Sequence[tuple[str, str]] = (),
    ) -> None:
        sharing = (*sharing, *pattern.sharing)
        self.names, self.required, self.outer = pattern.variables, pattern.required, tuple(outer)
        self.pattern = pattern
        self.distinct: ir.Distinct | None = None
        self.tests: dict[str, list[Operator]] = {name: [] for name in self.required}
        self.hops: list[Hop] = []
        self.maybes: list[PatternMatcher] = []
        self.unlesses: list[tuple[ir.Not, PatternMatcher]] = []
        self.types = types = {name: pattern.mention_variables.get(name) for name in self.names} | dict(outer)
        self.entities = next((test.entities for test in types.values() if test), None)
        scope = {name: types[name] for name in (*outer, *self.required)}
        self.sharing = [pair for pair in sharing if scope.keys() >= set(pair)]
        for atom in pattern.atoms:
            match atom:
                case ir.NodeTest():
                    self.tests[atom.variable.text].append(compile_test(atom.test, types[atom.variable.text]))
                case ir.RegularPath():
                    source, target = (end.text if end else None for end in (atom.source, atom.target))
                    self.hops.append(Hop(source, self._operator(atom), target))
                case ir.Distinct():
                    self.distinct = atom
                case ir.Order() | ir.Distance() | ir.Comparison() | ir.Identity():
                    pass
                case ir.Optional():
                    self.maybes.append(PatternMatcher(atom.body, scope, sharing))
                    scope = scope | {name: types[name] for name in atom.body.variables}
                case ir.Not():
                    bound = {name: types[name] for name in (*outer, *self.names)}
                    self.unlesses.append((atom, PatternMatcher(atom.body, bound)))
                case ir.SimplePath():
                    raise ValueError("a path has a matcher of its own")
                case _:
                    assert_never(atom)
        self.operators = cheap_first([*chain(*self.tests.values()), *(hop.operator for hop in self.hops)])
        # Two names may share a node only through hops that can take no edge, or by a condition.
        self.nullable = [hop for hop in self.hops if not hop.operator.shortest and hop.source and hop.target]
        self.may_coincide = {name for hop in self.nullable for name in (hop.source, hop.target) if name}
        self.may_coincide.update(*self.sharing)
        if not self.may_coincide.isdisjoint(outer):
            self.may_coincide.update(outer)

        mentioned = {
            *self.required,
            *(name.text for each in pattern.conditions for name in (each.first, each.second)),
            *(name for maybe in self.maybes for name in maybe.reads),
            *(name for _, unless in self.unlesses for name in unless.reads),
        }
        self.reads: list[str] = [name for name in outer if self.distinct or name in mentioned]

    def match(self, view: View) -> Matches:
        table = self._finish(view, *self._seed(view)) if self._possible(view) else None
        columns = tuple(table[name] if table else NO_INTS for name in self.names)
        if not (table and (mentions := self._mentions(view))):
            return Matches(columns, len(self.required), self.names)
        rows = {name: mentions.rows(table[name]) for name in self.names if self.types[name]}
        heads = tuple(head_nodes(view, column) for column in columns)
        return Matches(heads, len(self.required), self.names, None, rows, mentions.table)

    def _operator(self, path: ir.RegularPath) -> Operator:
        return compile_hop(
            path.path, *(self.types[end.text] if end else None for end in (path.source, path.target))
        )

    def _mentions(self, view: View) -> MentionNodes | None:
        return MentionNodes.of(view.graph, self.entities) if self.entities else None

    def _every(self, view: View, name: str) -> Ints:
        """All the nodes that a name could take, before its other tests."""
        test = self.types[name]
        return Accept(test).nodes(view) if test else view.nodes()

    def _candidates(self, view: View, name: str) -> Ints:
        """As `_every`, narrowed by the rarest of the name's tests."""
        if self.types[name] or not self.tests[name]:
            return self._every(view, name)
        test = min(self.tests[name], key=lambda each: each.cost(view))
        return from_everywhere(view, test, lambda nodes: nodes).node

    def _same(self, view: View, one: Ints, other: Ints) -> Bools:
        return Conditions(view, self._mentions(view)).same(one, other)

    def _possible(self, view: View) -> bool:
        return all(operator.possible(view) for operator in self.operators)

    def _seed(self, view: View) -> tuple[Table, list[Hop]]:
        """The first bindings, from the rarest label or value, and the hops that are left."""
        if typed := [name for name in self.required if self.types[name]]:
            tables = (self._admit(view, {name: self._every(view, name)}, name, []) for name in typed)
            return min(tables, key=row_count), self.hops
        starts = [(hop, way) for hop in self.hops for way in (hop, hop.turned()) if way.source or way.target]
        tests = [Hop(None, test, name) for name, tests in self.tests.items() for test in tests]
        starts += [(test, test) for test in tests or [Hop(None, series([]), self.required[0])]]
        used, (source, operator, target) = min(starts, key=lambda start: start[1].operator.cost(view))
        hops = [hop for hop in self.hops if hop is not used]
        walks = from_everywhere(view, operator, self._wanted(view, target, hops))
        if source and target and source != target:
            table = {source: walks.row, target: walks.node}
        else:
            nodes = walks.node if target else walks.row
            nodes = nodes[walks.row == walks.node] if source == target else nodes
            table = {source or target or "": sorted_set(nodes) if operator.longest else nodes}
        for name in list(table):
            table = self._admit(view, table, name, list(table)[: list(table).index(name)], operator)
        return table, hops

    def extend(self, view: View, outer: Table) -> Table | None:
        """Every way to find this pattern around the rows of an outer table."""
        if not self._possible(view):
            return None
        table = {name: outer[name] for name in self.reads} | {ROW: np.arange(row_count(outer))}
        for name in self.required:
            if name in table:
                table = self._admit(view, _where(table, table[name] >= 0), name, [])
        if self.distinct:
            # A row that the outer names alone rule out need not be joined to all its candidates first.
            table = self._reject(view, table, self._decided_by(table))
        return self._finish(view, table, self.hops)

    def _decided_by(self, table: Table) -> list[tuple[ir.Not, PatternMatcher]]:
        """The `unless` clauses that read no name beyond a table's."""
        return [(atom, unless) for atom, unless in self.unlesses if table.keys() >= set(unless.reads)]

    def _admit(
        self, view: View, table: Table, name: str, others: Sequence[str], passed: Operator | None = None
    ) -> Table:
        """Keep the rows in which a name's node passes its tests and differs from the others'."""
        for test in (each for each in self.tests[name] if each is not passed):
            table = rows_of(table, test.walk(view, Walks.at(table[name])).row)
        return self._apart(view, table, name, others) if others and self.distinct else table

    def _apart(self, view: View, table: Table, name: str, others: Sequence[str]) -> Table:
        for other in others:
            if other != ROW and not {name, other} <= self.may_coincide:
                table = _where(table, ~self._same(view, table[name], table[other]))
        return table

    def _finish(self, view: View, table: Table, hops: list[Hop]) -> Table | None:
        """Bind the remaining names and apply the clauses. None stands for no rows."""
        hops = list(hops)
        while row_count(table) and (hops or not table.keys() >= set(self.required)):
            ways = [
                (i, way) for i, hop in enumerate(hops) for way in (hop, hop.turned()) if way.source in table
            ]
            if not ways:
                distance, known, new = self._bridge(table)
                candidates = self._wanted(view, new.text, hops)(self._candidates(view, new.text))
                row, node = self._near(view, table, distance, known.text, candidates)
                table = self._admit(view, rows_of(table, row) | {new.text: node}, new.text, list(table))
                continue
            index, hop = ways[0] if len(ways) == 1 else min(ways, key=lambda w: self._cost(view, table, w[1]))
            del hops[index]
            table = self._follow(view, table, hop, hops)
        return self._conclude(view, table) if row_count(table) else None

    def _bridge(self, table: Table) -> tuple[ir.Distance, ast.Name, ast.Name]:
        """The shortest distance from a bound name to one that no hop leads to, and those two names."""
        bridges = [
            (each, known, new)
            for each in self.pattern.of_kind(ir.Distance)
            for known, new in [(each.first, each.second), (each.second, each.first)]
            if known.text in table and new.text in self.required and new.text not in table
        ]
        crossings = [each for each in bridges if isinstance(each[0], ir.Crossing)]
        return min(crossings or bridges, key=lambda b: (get_args(ast.Unit).index(b[0].unit), b[0].most))

    def _near(
        self, view: View, table: Table, distance: ir.Distance, name: str, candidates: Ints
    ) -> tuple[Ints, Ints]:
        return Conditions(view, self._mentions(view)).near(distance, table[name], candidates)

    def _conclude(self, view: View, table: Table, observe: Observer | None = None) -> Table:
        """Apply the clauses to a table that binds all the required names."""
        if self.may_coincide and self.distinct:
            table = observed_rows(view, table, self._rightly_shared(view, table), self.distinct, observe)
        for maybe in self.maybes:
            table = maybe._left_join(view, table)
        for each in self.pattern.conditions:
            nodes = table[each.first.text], table[each.second.text]
            table = observed_rows(
                view, table, Conditions(view, self._mentions(view)).hold(each, *nodes), each, observe
            )
        return self._reject(view, table, self.unlesses, observe)

    def _reject(
        self,
        view: View,
        table: Table,
        unlesses: Sequence[tuple[ir.Not, PatternMatcher]],
        observe: Observer | None = None,
    ) -> Table:
        """Keep the rows around which none of these patterns can be found."""
        for atom, unless in unlesses:
            if not row_count(table):
                break
            if found := unless.extend(View.of(view.graph, True), table):
                table = observed_rows(
                    view, table, _absent(found[ROW], row_count(table)), atom, observe, found
                )
        return table

    def _cost(self, view: View, table: Table, hop: Hop) -> tuple[bool, float]:
        """Hops that only filter come first, going up if they can; then the rarest."""
        if hop.target is None or hop.target in table:
            return False, True in hop.operator.directions
        return True, min(operator.cost(view) for operator in [hop.operator, *self.tests[hop.target]])

    def _wanted(self, view: View, name: str | None, hops: Sequence[Hop]) -> Wanted:
        """A filter for the nodes that pass a name's tests and clauses, and can take its other hops."""

        def wanted(nodes: Ints) -> Ints:
            if name is None:
                return nodes
            onward = [way.operator for hop in hops for way in (hop, hop.turned()) if way.source == name]
            for operator in [*self.tests[name], *onward]:
                nodes = nodes.take(leading_anywhere(view, operator, nodes))
            table = {name: nodes}
            return self._reject(view, table, self._decided_by(table))[name]

        return wanted

    def _follow(self, view: View, table: Table, hop: Hop, later: Sequence[Hop]) -> Table:
        sources = table[hop.source or ""]
        if hop.target is None:
            return rows_of(table, leading_anywhere(view, hop.operator, sources))
        if hop.target in table:
            return rows_of(table, leading_to(view, hop.operator, sources, table[hop.target]))
        walks = destinations(view, hop.operator, sources, self._wanted(view, hop.target, later))
        return self._admit(
            view, rows_of(table, walks.row) | {hop.target: walks.node}, hop.target, list(table)
        )

    def _rightly_shared(self, view: View, table: Table) -> Bools:
        """The rows in which names share a node only across hops that took no edge, or by a condition."""
        names = sorted(self.may_coincide)
        # The outer names were checked among themselves, so they count as tied.
        tie = {
            name: np.full(row_count(table), 0 if name in self.outer else i) for i, name in enumerate(names, 1)
        }
        empty = [
            (
                source,
                target,
                self._same(view, table[source], table[target]) & operator.stays(view, table[source]),
            )
            for source, operator, target in self.nullable
            if source and target
        ]
        empty += ((a, b, self._same(view, table[a], table[b])) for a, b in self.sharing)
        for source, target, taken in empty * len(empty):
            lowest = np.minimum(tie[source], tie[target])
            tie[source], tie[target] = (
                np.where(taken, lowest, tie[source]),
                np.where(taken, lowest, tie[target]),
            )
        keep = np.ones(row_count(table), bool)
        for a, b in combinations(names, 2):
            keep &= ~self._same(view, table[a], table[b]) | (tie[a] == tie[b])
        return keep

    def _left_join(self, view: View, outer: Table) -> Table:
        new = [name for name in self.names if name not in outer]
        if not new:
            return outer
        found = self.extend(view, outer)
        if not found:
            return outer | dict.fromkeys(new, np.full(row_count(outer), -1))
        missing = _absent(found[ROW], row_count(outer)).nonzero()[0]
        empty = np.full(len(missing), -1)
        table = rows_of(outer, np.concatenate([found[ROW], missing]))
        return table | {name: np.concatenate([found[name], empty]) for name in new}


def _absent(rows: Ints, size: int) -> Bools:
    absent = np.ones(size, bool)
    absent[rows] = False
    return absent
