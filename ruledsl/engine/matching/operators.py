"""The operators of a plan. An operator takes a whole table of walks one stretch further."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from ruledsl.arrays import Bools, Ints, increasing, sorted_set
from ruledsl.engine.matching.edges import Edges, Labels
from ruledsl.engine.matching.walks import View, Walks, stack
from ruledsl.lazy import lazy

# In a smaller graph, choosing where to start a series takes longer than it saves.
PLANNED_TOKENS = 2000
# To start at a later part, a series is walked back and then forth.
_DETOUR = 2


class Operator(ABC):
    """Given walks with no trail and distinct rows, an operator returns each (row, node) once."""

    shortest: int  # the fewest edges that it takes
    longest: float
    directions: frozenset[bool]  # True for down
    evaluates = False  # whether it calls a definition, which makes even `possible` costly
    among_words = True  # False if it may pass through mentions, which `start` does not list

    @abstractmethod
    def walk(self, view: View, walks: Walks) -> Walks: ...

    @abstractmethod
    def _reverse(self) -> Operator: ...

    @abstractmethod
    def possible(self, view: View) -> bool:
        """False if the graph lacks a label or a value that the operator needs."""

    @lazy
    def reverse(self) -> Operator:
        return self._reverse()

    @abstractmethod
    def in_tree(self, view: View) -> bool:
        """Whether the operator keeps to edges of the parse, while that is a tree."""

    def in_some_tree(self, view: View) -> bool:
        """As `in_tree`, but the tree may be another, such as that of word order."""
        return self.in_tree(view)

    def drift(self, view: View) -> frozenset[bool]:
        """The ways in which its edges run in the sentence: True for towards the end."""
        return frozenset()

    def pools(self, view: View) -> bool:
        """Whether walks of one row that meet go on as one, so that many starts cost no more than one."""
        return True

    def cost(self, view: View) -> float:
        """About how many rows `start` has to handle."""
        return view.graph.size

    def start(self, view: View, blank: Walks) -> Walks:
        """Walk from every node, which becomes the walk's `row`. `blank` shows what is to be tracked."""
        return self.walk(view, set_out(view.nodes(), blank))

    def stays(self, view: View, nodes: Ints) -> Bools:
        """At which nodes the operator can be applied with no edge at all."""
        stays = np.zeros(len(nodes), bool)
        stays[self.walk(view._replace(within=0), Walks.at(nodes)._replace(trail=(nodes,))).row] = True
        return stays


def set_out(nodes: Ints, blank: Walks) -> Walks:
    return Walks(nodes, nodes, (nodes,) if blank.trail else (), blank.labels)


class Traverse(Operator):
    """Cross one edge: one of the view's, or of those that `source` gives for the view."""

    shortest, longest = 1, 1

    def __init__(
        self,
        labels: Labels,
        directions: Iterable[bool],
        source: Callable[[View], Edges] | None = None,
        evaluates: bool = False,
    ) -> None:
        self.labels, self.directions = labels, frozenset(directions)
        self.source, self.evaluates = source, evaluates

    def edges(self, view: View) -> Edges:
        return self.source(view) if self.source else view.edges

    def walk(self, view: View, walks: Walks) -> Walks:
        if view.within is not None and len(walks.trail) > view.within:
            walks = walks.take((walks.lengths() < view.within).nonzero()[0])
        if not walks.size or not self.edges(view).count(self.labels):
            return walks.none()
        crossed = stack([self._cross(view, walks, down) for down in self.directions])
        return crossed if crossed.size < 2 or self.in_some_tree(view) else crossed.distinct()

    def _cross(self, view: View, walks: Walks, down: bool) -> Walks:
        edges, width, label = self.edges(view), len(walks.trail), None
        reserve = partial(view.reserve, width=width)
        if walks.labels is None:
            rows, node = edges.neighbours(self.labels, down, walks.node, reserve)
        else:
            edges = edges.among(self.labels)
            rows, edge = edges.follow(down, walks.node, reserve)
            node, label = (edges.dependent if down else edges.head).take(edge), edges.label.take(edge)
        if not width:
            return Walks(walks.row.take(rows), node)
        unseen = np.ones(len(node), bool)
        for column in walks.trail:
            unseen &= column.take(rows) != node
        kept = unseen.nonzero()[0]
        label = None if label is None else label.take(kept)
        return _arrive(walks.take(rows.take(kept)), node.take(kept), label, down)

    def _reverse(self) -> Operator:
        return Traverse(self.labels, (not down for down in self.directions), self.source, self.evaluates)

    def possible(self, view: View) -> bool:
        return self.edges(view).count(self.labels) > 0

    def in_tree(self, view: View) -> bool:
        return self.edges(view).form_tree(self.labels)

    def in_some_tree(self, view: View) -> bool:
        return self.in_tree(view) or self.edges(view).among(self.labels).form_forward_tree

    def drift(self, view: View) -> frozenset[bool]:
        return frozenset(
            way == down for way in self.edges(view).drift(self.labels) for down in self.directions
        )

    def cost(self, view: View) -> float:
        return self.edges(view).count(self.labels) * len(self.directions)

    def start(self, view: View, blank: Walks) -> Walks:
        edges = self.edges(view).among(self.labels)
        label = None if blank.labels is None else edges.label
        ends = {True: (edges.head, edges.dependent), False: (edges.dependent, edges.head)}
        crossed = stack([_arrive(set_out(ends[d][0], blank), ends[d][1], label, d) for d in self.directions])
        return crossed if self.in_tree(view) else crossed.distinct()


def _arrive(walks: Walks, node: Ints, label: Ints | None, down: bool) -> Walks:
    labels = walks.labels
    if labels is not None and label is not None:
        labels = (*labels, 2 * label.astype(np.int32) + (not down))
    return Walks(walks.row, node, (*walks.trail, node) if walks.trail else (), labels)


class Series(Operator):
    def __init__(self, parts: Iterable[Operator]) -> None:
        self.parts = tuple(parts)
        self.shortest = sum(part.shortest for part in self.parts)
        self.longest = sum(part.longest for part in self.parts)
        self.directions = frozenset(down for part in self.parts for down in part.directions)
        self.evaluates = any(part.evaluates for part in self.parts)
        self.among_words = all(part.among_words for part in self.parts)
        self._cheap_first = cheap_first(self.parts)

    def walk(self, view: View, walks: Walks) -> Walks:
        return self._onward(view, self.parts[0].walk(view, walks)) if self.parts else walks

    def _onward(self, view: View, walks: Walks) -> Walks:
        branched = self.parts[0].longest > 0
        for part in self.parts[1:]:
            if not walks.size:
                break
            walks = part.walk(view, walks)
            if branched and part.longest:
                walks = walks.distinct()
            branched |= part.longest > 0
        return walks

    def _reverse(self) -> Operator:
        return Series(part.reverse for part in reversed(self.parts))

    def possible(self, view: View) -> bool:
        return all(part.possible(view) for part in self._cheap_first)

    def in_tree(self, view: View) -> bool:
        return all(part.in_tree(view) for part in self.parts)

    def in_some_tree(self, view: View) -> bool:
        moving = [part for part in self.parts if part.longest]
        return moving[0].in_some_tree(view) if len(moving) == 1 and self.among_words else self.in_tree(view)

    def drift(self, view: View) -> frozenset[bool]:
        return frozenset(way for part in self.parts for way in part.drift(view))

    def pools(self, view: View) -> bool:
        return all(part.pools(view) for part in self.parts)

    def _rarest(self, view: View) -> tuple[float, int]:
        """The cost of the best part to start at, and its index."""
        if view.graph.size < PLANNED_TOKENS or not self.among_words:
            return self.parts[0].cost(view), 0
        return min((part.cost(view) * (_DETOUR if i else 1), i) for i, part in enumerate(self.parts))

    def cost(self, view: View) -> float:
        return self._rarest(view)[0] if self.parts else super().cost(view)

    def start(self, view: View, blank: Walks) -> Walks:
        if not self.parts:
            return super().start(view, blank)
        # A `path` chooses its own start.
        if blank.trail or not (rarest := self._rarest(view)[1]):
            return self._onward(view, self.parts[0].start(view, blank))
        anchors = sorted_set(self.parts[rarest].start(view, blank).row)
        starts = series(self.parts[:rarest]).reverse.walk(view, Walks.at(anchors)).node
        return self.walk(view, set_out(sorted_set(starts), blank))


class Union(Operator):
    def __init__(self, branches: Iterable[Operator]) -> None:
        self.branches = tuple(branches)
        self.shortest = min(branch.shortest for branch in self.branches)
        self.longest = max(branch.longest for branch in self.branches)
        self.directions = frozenset(down for branch in self.branches for down in branch.directions)
        self.evaluates = any(branch.evaluates for branch in self.branches)

    def walk(self, view: View, walks: Walks) -> Walks:
        found = [branch.walk(view, walks) for branch in self.branches if branch.possible(view)]
        walks = stack(found).distinct() if found else walks.none()
        view.reserve(walks.node, 1, len(walks.trail))
        return walks

    def _reverse(self) -> Operator:
        return Union(branch.reverse for branch in self.branches)

    def possible(self, view: View) -> bool:
        return any(branch.possible(view) for branch in self.branches)

    def in_tree(self, view: View) -> bool:
        return all(branch.in_tree(view) for branch in self.branches)

    def drift(self, view: View) -> frozenset[bool]:
        return frozenset(way for branch in self.branches for way in branch.drift(view))

    def pools(self, view: View) -> bool:
        return all(branch.pools(view) for branch in self.branches)

    def cost(self, view: View) -> float:
        return sum(branch.cost(view) for branch in self.branches)

    def start(self, view: View, blank: Walks) -> Walks:
        branches = [branch for branch in self.branches if branch.possible(view)] or self.branches[:1]
        return stack([branch.start(view, blank) for branch in branches]).distinct()


class Closure(Operator):
    """Apply an operator several times, visiting no node twice."""

    def __init__(self, body: Operator, least: int, most: int | None) -> None:
        self.body, self.least, self.most = body, least, most
        self.shortest = body.shortest * least
        self.longest = body.longest * (most or float("inf"))
        self.directions, self.evaluates = body.directions, body.evaluates

    def walk(self, view: View, walks: Walks) -> Walks:
        if walks.trail:
            return self._rounds(view, walks)
        if not self.least and not self.body.possible(view):
            return walks.distinct()
        in_tree = self._through_tree(view)
        # In a tree, the walks from one start that take equal steps never meet.
        if in_tree and self.body.shortest == self.body.longest and increasing(walks.row):
            return self._rounds(view, walks, apart=True)
        if self._needs_no_trail(view):
            walks = walks.distinct()
            # With `+`, one of a row's starts may be reached from another.
            walks = self._once(view, walks, must_move=False) if self.least else walks
            return self._onward._rounds(view, walks, seen=np.sort(walks.keys()))
        fresh = Walks.at(walks.node)
        if in_tree:
            found = self._rounds(view, fresh)  # One way through a tree never comes back.
        elif self.body.shortest == self.body.longest == 1 and self.least <= 1:
            # The shortest route to a node repeats none, so it is enough to reach each node once.
            found = self._rounds(view, fresh, seen=fresh.keys())
        else:
            found = self._rounds(view, fresh._replace(trail=(walks.node,)))
        return Walks(walks.row.take(found.row), found.node).distinct()

    @lazy
    def _onward(self) -> Closure:
        """The rounds after those that must be made."""
        return Closure(self.body, 0, None if self.most is None else self.most - self.least)

    def _through_tree(self, view: View) -> bool:
        return len(self.directions) == 1 and self.body.shortest > 0 and self.body.in_some_tree(view)

    def _needs_no_trail(self, view: View) -> bool:
        """Whether the operator ends at just the nodes that a breadth-first search finds."""
        if self.least > 1 or not self.body.shortest:
            return False
        by_shortest_route = not self.least and self.body.longest == 1
        return by_shortest_route or self._through_tree(view) or len(self.drift(view)) < 2

    def in_tree(self, view: View) -> bool:
        return self.body.in_tree(view)

    def cost(self, view: View) -> float:
        # An open repeat from every node pairs all the items of a list, so almost any other start is better.
        return view.graph.size * (4 if self.most is None else 1)

    def drift(self, view: View) -> frozenset[bool]:
        return self.body.drift(view)

    def pools(self, view: View) -> bool:
        return self.body.pools(view) and (self.most is not None or self._needs_no_trail(view))

    def _rounds(self, view: View, walks: Walks, seen: Ints | None = None, apart: bool = False) -> Walks:
        done = [walks.none() if self.least else walks]
        times = size = checked = 0
        while walks.size and times != self.most:
            times += 1
            walks = self.body.walk(view, walks) if apart else self._once(view, walks, times > self.least)
            if seen is not None:
                keys = walks.keys()
                new = (seen.take(seen.searchsorted(keys), mode="clip") != keys).nonzero()[0]
                walks, seen = walks.take(new), np.sort(np.concatenate([seen, keys.take(new)]), kind="stable")
            if times >= self.least:
                done.append(walks)
                size += walks.size * (1 + len(walks.trail))
            view.spend(size)
            if size > 2 * checked + 10_000:
                checked = size
                view.reserve(np.concatenate([part.node for part in done]), 1, len(walks.trail))
        return stack(done)

    def _once(self, view: View, walks: Walks, must_move: bool) -> Walks:
        if self.body.shortest or not must_move:
            return self.body.walk(view, walks).distinct()
        # A round that takes no edge finds nothing new, and would go on for ever.
        moved = self.body.walk(view, walks._replace(row=np.arange(walks.size)))
        moved = moved.take((moved.node != walks.node.take(moved.row)).nonzero()[0])
        return moved._replace(row=walks.row.take(moved.row))

    def _reverse(self) -> Operator:
        return Closure(self.body.reverse, self.least, self.most)

    def possible(self, view: View) -> bool:
        return not self.least or self.body.possible(view)


def cheap_first(operators: Iterable[Operator]) -> list[Operator]:
    """In the order in which to ask whether they are possible."""
    return sorted(operators, key=lambda operator: operator.evaluates)


def series(parts: Iterable[Operator]) -> Operator:
    flat = [inner for part in parts for inner in (part.parts if isinstance(part, Series) else [part])]
    return flat[0] if len(flat) == 1 else Series(flat)
