"""Matching named chains in their author's order, so that an observer can tell where a pattern fails."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ruledsl.compiler import ir
from ruledsl.engine.matching.mentions import Begin
from ruledsl.engine.matching.operators import Operator, Series
from ruledsl.engine.matching.patterns import ROW, PatternMatcher, Table, observed_rows, row_count, rows_of
from ruledsl.engine.matching.planning import compile_test
from ruledsl.engine.matching.tracing import Observer, Traced, TraceEvent, is_guard, trace_path
from ruledsl.engine.matching.walks import View, Walks, head_nodes
from ruledsl.syntax import ast


class PatternTracer(PatternMatcher):
    """A matcher that tells of each part as it applies it."""

    def trace(self, view: View, table: Table, observe: Observer) -> None:
        """Match from a table that binds one name, in the order written instead of the cheapest.

        A name's `not is` and `not has` wait for the chains, as `unless` does, and so reject real candidates.
        """
        atoms = self.pattern.of_kind(ir.NodeTest)
        guards = [atom for atom in atoms if is_guard(atom.test)]

        def whole(part: Traced, operator: Operator, table: Table, name: str) -> Walks:
            """Among mentions, a part is not taken apart, since its steps depend on each other."""
            before = Walks.at(table[name])
            observe(TraceEvent(part, view, table, before, after := operator.walk(view, before)))
            return after

        def check(table: Table, tests: Iterable[ir.NodeTest]) -> Table:
            for atom in (each for each in tests if row_count(table)):
                name = atom.variable.text
                if self.types[name] or any(ir.find(atom, ir.Mention)):
                    walks = whole(atom, compile_test(atom.test, self.types[name]), table, name)
                else:
                    walks = trace_path(view, atom.test, Walks.at(table[name]), False, table, observe)
                table = rows_of(table, walks.row)
            return table

        def admit(table: Table) -> Table:
            name = next(reversed(table))
            return check(table, (each for each in atoms if each.variable.text == name and each not in guards))

        def extended(table: Table, walks: Walks, name: ast.Name) -> Table:
            others, table = list(table), admit(rows_of(table, walks.row) | {name.text: walks.node})
            rows = np.arange(row_count(table))
            apart = self._apart(view, table | {ROW: rows}, name.text, others if self.distinct else ())
            return observed_rows(view, table, np.isin(rows, apart[ROW]), name, observe)

        [(first, nodes)] = table.items()
        if test := self.types[first]:
            mentions = self._every(view, first)
            mentions = mentions[np.isin(head_nodes(view, mentions), nodes)]
            if not len(mentions):
                atom = next(each for each in atoms if each.test is test)
                observe(TraceEvent(atom, view, table, Walks.at(nodes), Walks.at(mentions)))
            table = {first: mentions}
        table, paths = admit(table), self.pattern.of_kind(ir.RegularPath)
        while row_count(table) and (paths or table.keys() < set(self.required)):
            ways = (
                (each, source, target, backward)
                for each in paths
                for source, target, backward in [
                    (each.source, each.target, False),
                    (each.target, each.source, True),
                ]
                if source and source.text in table
            )
            if not (way := next(ways, None)):
                distance, known, new = self._bridge(table)
                near = Walks(*self._near(view, table, distance, known.text, self._every(view, new.text)))
                observe(TraceEvent(distance, view, table, Walks.at(table[known.text]), near))
                table = extended(table, near, new)
                continue
            path, source, target, backward = way
            paths.remove(path)
            if isinstance(operator := self._operator(path), Series) and isinstance(operator.parts[0], Begin):
                walks = whole(path, operator.reverse if backward else operator, table, source.text)
            else:
                walks = trace_path(view, path.path, Walks.at(table[source.text]), backward, table, observe)
            if target is None:
                table = rows_of(table, np.unique(walks.row))
            elif target.text in table:
                arrived = walks.take((walks.node == table[target.text].take(walks.row)).nonzero()[0])
                if walks.size:
                    observe(TraceEvent(target, view, table, walks, arrived))
                table = rows_of(table, arrived.row)
            else:
                table = extended(table, walks, target)
        if row_count(table := check(table, guards)):
            self._conclude(view, table, observe)
