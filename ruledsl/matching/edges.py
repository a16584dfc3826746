"""Labelled edges, and the indexes that follow them from many nodes at once."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ruledsl.arrays import Bools, Ints, changes, offsets, positions, ranges
from ruledsl.corpus.columns import Values, Vocabulary
from ruledsl.language.ast import NEXT

# None stands for `_`.
Labels = Values | None


class Adjacency:
    """Pairs of nodes, sorted by source. `edge` is each pair's position before sorting."""

    def __init__(self, source: Ints, target: Ints, size: int) -> None:
        self.edge = source.argsort(kind="stable")
        self.source = source.take(self.edge)
        self.target = target.take(self.edge)
        self.size = size

    @cached_property
    def _starts(self) -> Ints:
        return offsets(np.bincount(self.source, minlength=self.size))

    @cached_property
    def _runs(self) -> tuple[Ints, Ints, Ints]:
        first = changes(self.source).nonzero()[0]
        return self.source.take(first), first, np.diff(first, append=len(self.source))

    def find(self, nodes: Ints) -> tuple[Ints, Ints, Ints]:
        """For the nodes that are sources: their rows, their first pairs and their numbers of pairs."""
        if 4 * len(self.source) > self.size:
            first, end = self._starts.take(nodes), self._starts[1:].take(nodes)
        elif len(nodes) < 200 + self.size // 200:
            first, end = self.source.searchsorted(nodes), self.source.searchsorted(nodes, "right")
        else:
            return self._find_many(nodes)
        rows = (end > first).nonzero()[0]
        first = first.take(rows)
        return rows, first, end.take(rows) - first

    def _find_many(self, nodes: Ints) -> tuple[Ints, Ints, Ints]:
        """A throw-away table over all tokens beats binary search, and keeping one per label is too dear."""
        sources, first, count = self._runs
        table = np.zeros(self.size, np.int32)
        table[sources] = np.arange(1, len(sources) + 1, dtype=np.int32)
        found = table.take(nodes)
        rows = (found > 0).nonzero()[0]
        run = found.take(rows).astype(np.intp) - 1
        return rows, first.take(run), count.take(run)

    def follow(self, nodes: Ints) -> tuple[Ints, Ints]:
        """Every (row of `nodes`, pair) whose pair starts at that node."""
        return unroll(*self.find(nodes))


def unroll(rows: Ints, first: Ints, count: Ints) -> tuple[Ints, Ints]:
    if count.sum() == len(count):
        return rows, first
    found, pairs = ranges(first, count)
    return rows.take(found), pairs


@dataclass(eq=False)
class Edges:
    """Edges among `size` tokens, with no loops. In a `tree`, no two routes lead down to one node."""

    head: Ints
    dependent: Ints
    label: Ints
    labels: Vocabulary
    size: int
    tree: bool
    # Where links are all that keeps these edges from being a tree, those links.
    links: Edges | None = None
    _counts: dict[Labels, int] = field(default_factory=dict, init=False)
    _selections: dict[Labels, tuple[Ints, Ints, Ints]] = field(default_factory=dict, init=False)
    _adjacencies: dict[tuple[Labels, bool], Adjacency] = field(default_factory=dict, init=False)

    def with_edges(self, head: Ints, dependent: Ints, label: Ints, tree: bool = False) -> Edges:
        return Edges(head, dependent, label, self.labels, self.size, tree)

    def mask(self, labels: Labels) -> Bools:
        """Which label codes are meant. Only its own name selects the word-order edge."""
        mask = np.ones(len(self.labels), bool) if labels is None else self.labels.mask(labels)
        if NEXT in self.labels.codes and (labels is None or (labels.regexes and NEXT not in labels.words)):
            mask = mask.copy()
            mask[self.labels.codes[NEXT]] = False
        return mask

    @cached_property
    def _label_counts(self) -> Ints:
        return np.bincount(self.label, minlength=len(self.labels))

    def count(self, labels: Labels) -> int:
        if labels not in self._counts:
            self._counts[labels] = int(self._label_counts.dot(self.mask(labels)))
        return self._counts[labels]

    def form_tree(self, labels: Labels) -> bool:
        """Whether the edges with these labels are known to form a tree."""
        return self.tree or (self.links is not None and not self.links.count(labels))

    def select(self, labels: Labels) -> tuple[Ints, Ints, Ints]:
        """The heads, dependents and label codes of the edges with these labels."""
        if self.count(labels) == len(self.label):
            return self.head, self.dependent, self.label
        if labels not in self._selections:
            chosen = positions(self.label, self.mask(labels))
            self._selections[labels] = (
                self.head.take(chosen),
                self.dependent.take(chosen),
                self.label.take(chosen),
            )
        return self._selections[labels]

    def adjacency(self, labels: Labels, down: bool) -> Adjacency:
        """An index of `select(labels)` by head if `down`, and otherwise by dependent."""
        if (labels, down) not in self._adjacencies:
            head, dependent, _ = self.select(labels)
            pairs = (head, dependent) if down else (dependent, head)
            self._adjacencies[labels, down] = Adjacency(*pairs, self.size)
        return self._adjacencies[labels, down]
