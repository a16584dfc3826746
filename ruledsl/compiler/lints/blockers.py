"""What keeps a premise from matching, given the edges and values that a graph lacks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator

from ruledsl.compiler import ir

Leaf = ir.Edge | ir.ValueTest


class Blockers:
    """`lacking` tells the edges and positive value tests that nothing passes.

    `empty` has those of `definitions` that then hold of nothing. Any other is taken to hold of something.
    """

    def __init__(self, lacking: Callable[[Leaf], bool], definitions: Collection[ir.Definition] = ()) -> None:
        self._lacking, self.empty = lacking, set(definitions)
        pending = [(definition, clause) for definition in definitions for clause in definition.clauses]
        # The least fixed point. A clause is tried again once a definition that blocked it holds.
        waiting: dict[ir.Definition, dict[int, tuple[ir.Definition, ir.Clause]]] = defaultdict(dict)
        for definition, clause in (each for each in pending if each[0] in self.empty):
            if found := self.of(clause.premise):
                for predicate in (each for part in found for each in ir.called(part)):
                    waiting[predicate.definition][id(clause)] = definition, clause
            else:
                self.empty.remove(definition)
                pending += waiting.pop(definition, {}).values()

    def of(self, part: ir.Part) -> list[Leaf | ir.Call | ir.Is]:
        """The steps and tests that leave a premise or a path no way to match."""
        found: list[Leaf | ir.Call | ir.Is] = []
        for need in ir.requirements(part):
            if isinstance(need, ir.Alternation):
                branches = list(map(self.of, need.branches))
                found += (each for branch in branches for each in branch) if all(branches) else ()
            elif isinstance(need, ir.Mention) or (isinstance(need, ir.Test) and need.negated):
                continue
            elif isinstance(need, ir.Has):
                found += self.of(need.path)
            elif isinstance(need, Leaf):
                found += [need] * self._lacking(need)
            elif all(each.definition in self.empty for each in ir.called(need)):
                found.append(need)
        return found

    def causes(self, *parts: ir.Part) -> Iterator[Leaf]:
        """As `of`, with the causes inside each empty definition in place of its call."""
        pending, seen = list(parts), set[ir.Definition]()
        for blocker in (each for part in pending for each in self.of(part)):
            if isinstance(blocker, Leaf):
                yield blocker
            for definition in (each.definition for each in ir.called(blocker) if each.definition not in seen):
                seen.add(definition)
                pending += (clause.premise for clause in definition.clauses)
