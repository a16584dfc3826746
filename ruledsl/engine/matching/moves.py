"""Steps, compiled to moves that each take a whole table of walks one stretch further."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np

from ruledsl.arrays import Bools, Ints
from ruledsl.engine.matching.edges import Labels
from ruledsl.engine.matching.node_tests import NodeTest, labels_of
from ruledsl.engine.matching.walks import View, Walks, stack
from ruledsl.lazy import lazy
from ruledsl.syntax import ast


class Move(ABC):
    """Given walks with no trail and distinct rows, a move returns each (row, node) once."""

    shortest: int  # the fewest edges that it takes
    longest: float
    directions: frozenset[bool]  # True for down

    @abstractmethod
    def walk(self, view: View, walks: Walks) -> Walks: ...

    @abstractmethod
    def _reverse(self) -> Move: ...

    @abstractmethod
    def possible(self, view: View) -> bool:
        """False if the graph lacks a label or a value that the move needs."""

    @lazy
    def reverse(self) -> Move:
        return self._reverse()

    @abstractmethod
    def in_tree(self, view: View) -> bool:
        """Whether the move keeps to edges that form a tree."""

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
        return self.walk(view, _set_out(view.graph.live(np.arange(view.graph.size)), blank))

    def stays(self, view: View, nodes: Ints) -> Bools:
        """At which nodes the move can be made with no edge at all."""
        stays = np.zeros(len(nodes), bool)
        stays[self.walk(view._replace(within=0), Walks.at(nodes)._replace(trail=(nodes,))).row] = True
        return stays


def _set_out(nodes: Ints, blank: Walks) -> Walks:
    return Walks(nodes, nodes, (nodes,) if blank.trail else (), blank.labels)


class Check(Move):
    """Stay at a node that passes a test."""

    shortest, longest, directions = 0, 0, frozenset[bool]()

    def __init__(self, test: NodeTest) -> None:
        self.test = test

    def walk(self, view: View, walks: Walks) -> Walks:
        return walks.take(self.test.holds(view.graph, walks.node).nonzero()[0])

    def _reverse(self) -> Move:
        return self

    def possible(self, view: View) -> bool:
        return self.test.possible(view.graph.corpus)

    def in_tree(self, view: View) -> bool:
        return True

    def cost(self, view: View) -> float:
        # The second term is the scan, which a label's index doesn't need.
        return (self.test.share(view.graph.corpus) + 0.01) * view.graph.size

    def start(self, view: View, blank: Walks) -> Walks:
        return _set_out(view.graph.live(self.test.tokens(view.graph)), blank)


class Cross(Move):
    """Cross one edge."""

    shortest, longest = 1, 1

    def __init__(self, labels: Labels, directions: Iterable[bool]) -> None:
        self.labels = labels
        self.directions = frozenset(directions)

    def walk(self, view: View, walks: Walks) -> Walks:
        if view.within is not None and len(walks.trail) > view.within:
            walks = walks.take((walks.lengths() < view.within).nonzero()[0])
        if not walks.size or not view.edges.count(self.labels):
            return walks.none()
        crossed = stack([self._cross(view, walks, down) for down in self.directions])
        return crossed if crossed.size < 2 or self.in_tree(view) else crossed.distinct(view)

    def _cross(self, view: View, walks: Walks, down: bool) -> Walks:
        edges, width = view.edges, len(walks.trail)
        rows, edge = edges.follow(
            self.labels, down, walks.node, lambda at, count: view.afford(at, count, width)
        )
        node = (edges.dependent if down else edges.head).take(edge)
        if not width:
            return Walks(walks.row.take(rows), node)
        unseen = np.ones(len(node), bool)
        for column in walks.trail:
            unseen &= column.take(rows) != node
        kept = unseen.nonzero()[0]
        label = None if walks.labels is None else edges.label.take(edge.take(kept))
        return _arrive(walks.take(rows.take(kept)), node.take(kept), label, down)

    def _reverse(self) -> Move:
        return Cross(self.labels, (not down for down in self.directions))

    def possible(self, view: View) -> bool:
        return view.edges.count(self.labels) > 0

    def in_tree(self, view: View) -> bool:
        return view.edges.form_tree(self.labels)

    def drift(self, view: View) -> frozenset[bool]:
        return frozenset(way == down for way in view.edges.drift(self.labels) for down in self.directions)

    def cost(self, view: View) -> float:
        return view.edges.count(self.labels) * len(self.directions)

    def start(self, view: View, blank: Walks) -> Walks:
        edges, chosen = view.edges, view.edges.select(self.labels)
        head, dependent = edges.head.take(chosen), edges.dependent.take(chosen)
        label = None if blank.labels is None else edges.label.take(chosen)
        ends = {True: (head, dependent), False: (dependent, head)}
        crossed = stack([_arrive(_set_out(ends[d][0], blank), ends[d][1], label, d) for d in self.directions])
        return crossed if self.in_tree(view) else crossed.distinct(view)


def _arrive(walks: Walks, node: Ints, label: Ints | None, down: bool) -> Walks:
    labels = None if walks.labels is None or label is None else (*walks.labels, 2 * label + (not down))
    return Walks(walks.row, node, (*walks.trail, node) if walks.trail else (), labels)


class Series(Move):
    def __init__(self, parts: Iterable[Move]) -> None:
        self.parts = tuple(parts)
        self.shortest = sum(part.shortest for part in self.parts)
        self.longest = sum(part.longest for part in self.parts)
        self.directions = frozenset(down for part in self.parts for down in part.directions)

    def walk(self, view: View, walks: Walks) -> Walks:
        return self._onward(view, self.parts[0].walk(view, walks)) if self.parts else walks

    def _onward(self, view: View, walks: Walks) -> Walks:
        branched = self.parts[0].longest > 0
        for part in self.parts[1:]:
            if not walks.size:
                break
            walks = part.walk(view, walks)
            if branched and part.longest:
                walks = walks.distinct(view)
            branched |= part.longest > 0
        return walks

    def _reverse(self) -> Move:
        return Series(part.reverse for part in reversed(self.parts))

    def possible(self, view: View) -> bool:
        return all(part.possible(view) for part in self.parts)

    def in_tree(self, view: View) -> bool:
        return all(part.in_tree(view) for part in self.parts)

    def drift(self, view: View) -> frozenset[bool]:
        return frozenset(way for part in self.parts for way in part.drift(view))

    def pools(self, view: View) -> bool:
        return all(part.pools(view) for part in self.parts)

    def cost(self, view: View) -> float:
        return self.parts[0].cost(view) if self.parts else super().cost(view)

    def start(self, view: View, blank: Walks) -> Walks:
        return (
            self._onward(view, self.parts[0].start(view, blank)) if self.parts else super().start(view, blank)
        )


class Either(Move):
    def __init__(self, branches: Iterable[Move]) -> None:
        self.branches = tuple(branches)
        self.shortest = min(branch.shortest for branch in self.branches)
        self.longest = max(branch.longest for branch in self.branches)
        self.directions = frozenset(down for branch in self.branches for down in branch.directions)

    def walk(self, view: View, walks: Walks) -> Walks:
        found = [branch.walk(view, walks) for branch in self.branches if branch.possible(view)]
        walks = stack(found).distinct(view) if found else walks.none()
        view.afford(walks.node, 1, len(walks.trail))
        return walks

    def _reverse(self) -> Move:
        return Either(branch.reverse for branch in self.branches)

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
        return stack([branch.start(view, blank) for branch in branches]).distinct(view)


class Repeat(Move):
    """Make a move several times, visiting no node twice."""

    def __init__(self, body: Move, least: int, most: int | None) -> None:
        self.body, self.least, self.most = body, least, most
        self.shortest = body.shortest * least
        self.longest = body.longest * (most or float("inf"))
        self.directions = body.directions

    def walk(self, view: View, walks: Walks) -> Walks:
        if walks.trail:
            return self._rounds(view, walks)
        if not self.least and not self.body.possible(view):
            return walks.distinct(view)
        fresh = Walks.at(walks.node)
        in_tree = self._through_tree(view)
        # In a tree, the walks from one start that take equal steps never meet.
        apart = in_tree and self.body.shortest == self.body.longest and (walks.row[1:] > walks.row[:-1]).all()
        if not apart and self._needs_no_trail(view):
            walks = walks.distinct(view)
            # With `+`, one of a row's starts may be reached from another.
            walks = self._once(view, walks, must_move=False) if self.least else walks
            return self._onward._rounds(view, walks, seen=np.sort(walks.keys(view)))
        if in_tree:
            found = self._rounds(view, fresh)  # One way through a tree never comes back.
        elif self.body.shortest == self.body.longest == 1 and self.least <= 1:
            # The shortest route to a node repeats none, so it is enough to reach each node once.
            found = self._rounds(view, fresh, seen=fresh.keys(view))
        else:
            found = self._rounds(view, fresh._replace(trail=(walks.node,)))
        return Walks(walks.row.take(found.row), found.node).distinct(view)

    @lazy
    def _onward(self) -> Repeat:
        """The rounds after those that must be made."""
        return Repeat(self.body, 0, None if self.most is None else self.most - self.least)

    def _through_tree(self, view: View) -> bool:
        return len(self.directions) == 1 and self.body.shortest > 0 and self.body.in_tree(view)

    def _needs_no_trail(self, view: View) -> bool:
        """Whether the move ends at just the nodes that a breadth-first search finds."""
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

    def _rounds(self, view: View, walks: Walks, seen: Ints | None = None) -> Walks:
        done = [walks.none() if self.least else walks]
        times = size = checked = 0
        while walks.size and times != self.most:
            times += 1
            walks = self._once(view, walks, must_move=times > self.least)
            if seen is not None:
                keys = walks.keys(view)
                new = (seen.take(seen.searchsorted(keys), mode="clip") != keys).nonzero()[0]
                walks, seen = walks.take(new), np.sort(np.concatenate([seen, keys.take(new)]), kind="stable")
            if times >= self.least:
                done.append(walks)
                size += walks.size * (1 + len(walks.trail))
            view.spend(size)
            if size > 2 * checked + 10_000:
                checked = size
                view.afford(np.concatenate([part.node for part in done]), 1, len(walks.trail))
        return stack(done)

    def _once(self, view: View, walks: Walks, must_move: bool) -> Walks:
        if self.body.shortest or not must_move:
            return self.body.walk(view, walks).distinct(view)
        # A round that takes no edge finds nothing new, and would go on for ever.
        moved = self.body.walk(view, walks._replace(row=np.arange(walks.size)))
        moved = moved.take((moved.node != walks.node.take(moved.row)).nonzero()[0])
        return moved._replace(row=walks.row.take(moved.row))

    def _reverse(self) -> Move:
        return Repeat(self.body.reverse, self.least, self.most)

    def possible(self, view: View) -> bool:
        return not self.least or self.body.possible(view)


def checks(tests: Iterable[ast.Test]) -> list[Move]:
    return [Check(NodeTest.of(test)) for test in tests]


def series(parts: Iterable[Move]) -> Move:
    flat = [inner for part in parts for inner in (part.parts if isinstance(part, Series) else [part])]
    return flat[0] if len(flat) == 1 else Series(flat)


def either(branches: list[Move]) -> Move:
    """A choice, as one edge where it is only a choice of labels."""
    plain = [branch.labels for branch in branches if isinstance(branch, Cross) and branch.labels]
    if len(plain) == len(branches) and len({branch.directions for branch in branches}) == 1:
        words = frozenset(word for labels in plain for word in labels.words)
        regexes = tuple(sorted({regex for labels in plain for regex in labels.regexes}))
        return Cross(plain[0]._replace(words=words, regexes=regexes), branches[0].directions)
    return branches[0] if len(branches) == 1 else Either(branches)


def cross(edge: ast.Edge) -> Cross:
    labels = None if edge.labels is None else labels_of(edge.labels)
    return Cross(labels, [edge.direction == ">"] if edge.direction else [True, False])


def compile_move(item: ast.Step | ast.Node) -> Move:
    """The move for a step, or for the tests of an unnamed node."""
    if isinstance(item, ast.Node):
        return series(checks(item.tests))
    if isinstance(item.move, ast.Edge):
        move: Move = cross(item.move)
    else:
        move = either([series(map(compile_move, branch)) for branch in item.move.branches])
    move = series([move, *checks(item.tests)])
    return move if (item.least, item.most) == (1, 1) else Repeat(move, item.least, item.most)
