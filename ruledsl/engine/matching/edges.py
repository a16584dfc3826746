"""Labelled edges, and the indexes that follow them from many nodes at once."""

from __future__ import annotations

import numpy as np

from ruledsl.arrays import Bools, Ints, increasing, positions
from ruledsl.compiler.ir import Values
from ruledsl.corpus.columns import Vocabulary
from ruledsl.corpus.heads import crossed
from ruledsl.engine.matching.adjacency import Adjacency, Reserve
from ruledsl.lazy import lazy
from ruledsl.syntax.ast import NEXT

# None stands for `_`.
Labels = Values | None


class Edges:
    """Edges among `size` tokens, with no loops. In a `tree`, no two routes lead down to one node."""

    # Edges that these are the union of. A step takes the one that has all of its labels, if there is one.
    parts: tuple[Edges, ...] = ()

    def __init__(
        self, head: Ints, dependent: Ints, label: Ints, labels: Vocabulary, size: int, tree: bool
    ) -> None:
        self.head, self.dependent, self.label = head, dependent, label
        self._set_up(labels, size, tree)

    def _set_up(self, labels: Vocabulary, size: int, tree: bool) -> None:
        self.labels, self.size, self.tree = labels, size, tree
        self._counts: dict[Labels, int] = {}
        self._drifts: dict[Labels, frozenset[bool]] = {}
        self._subsets: dict[Labels, Edges] = {}

    def __len__(self) -> int:
        return len(self.head)

    def with_edges(self, head: Ints, dependent: Ints, label: Ints, tree: bool = False) -> Edges:
        return Edges(head, dependent, label, self.labels, self.size, tree)

    def mask(self, labels: Labels) -> Bools:
        """Which label codes are meant. Only its own name selects the word-order edge."""
        mask = np.ones(len(self.labels), bool) if labels is None else self.labels.mask(labels)
        if (labels is None or (labels.regexes and NEXT not in labels.words)) and NEXT in self.labels.codes:
            mask = mask.copy()
            mask[self.labels.codes[NEXT]] = False
        return mask

    @lazy
    def _label_counts(self) -> list[int]:
        counts: list[int] = np.bincount(self.label, minlength=len(self.labels)).tolist()
        return counts

    @lazy
    def heads(self) -> Ints:
        """In a tree, each token's head, or -1."""
        heads = np.full(self.size, -1)
        heads[self.dependent] = self.head
        return heads

    @lazy
    def _narrow_heads(self) -> Ints:
        """Gathering from these reads half as much memory."""
        return self.heads.astype(np.int32) if self.size < 2**31 else self.heads

    @lazy
    def crossed(self) -> Bools:
        """In a tree, whether the edge from each token's head crosses another."""
        return crossed(self.heads)

    def count(self, labels: Labels) -> int:
        count = self._counts.get(labels)
        if count is None and self.parts:
            count = self._counts[labels] = sum(part.count(labels) for part in self.parts)
        elif count is None:
            plain = labels and not labels.regexes
            codes = self.labels.find(labels) if labels and plain else self.mask(labels).nonzero()[0].tolist()
            count = self._counts[labels] = sum(map(self._label_counts.__getitem__, codes))
        return count

    def drift(self, labels: Labels) -> frozenset[bool]:
        """The ways in which these edges run: True for a dependent after its head, False for one before."""
        if labels not in self._drifts:
            head, dependent = self.among(labels).head, self.among(labels).dependent
            found = {True: (head <= dependent).any(), False: (head >= dependent).any()}
            self._drifts[labels] = frozenset(way for way in found if found[way])
        return self._drifts[labels]

    def _holder(self, labels: Labels) -> Edges:
        return next((part for part in self.parts if part.count(labels) == self.count(labels)), self)

    def form_tree(self, labels: Labels) -> bool:
        """Whether the edges with these labels are known to form a tree."""
        return self.tree or self._holder(labels).tree

    @lazy
    def form_forward_tree(self) -> bool:
        """Whether each dependent is listed once, in order, and after its head."""
        return increasing(self.dependent) and bool((self.head < self.dependent).all())

    @lazy
    def _narrow_label(self) -> Ints:
        return self.label.astype(_narrow(self.labels), copy=False)

    @lazy
    def _own_labels(self) -> Ints:
        """In a tree, the label of the edge to each token. With no such edge, it is one past the codes."""
        own = np.full(self.size, len(self.labels), _narrow(self.labels))
        own[self.dependent] = self.label
        return own

    def select(self, labels: Labels) -> Ints:
        """Which edges have these labels."""
        return positions(self._narrow_label, self.mask(labels))

    def _take(self, rows: Ints) -> Edges:
        return self.with_edges(self.head.take(rows), self.dependent.take(rows), self.label.take(rows))

    def among(self, labels: Labels) -> Edges:
        """The edges with these labels, in arrays of their own, which fit the processor's cache."""
        if labels not in self._subsets:
            if (holder := self._holder(labels)) is not self:
                return holder.among(labels)
            if self.count(labels) == len(self):
                return self
            self._subsets[labels] = _OfTree(self, labels) if self.tree else self._take(self.select(labels))
        return self._subsets[labels]

    @lazy
    def _leaving(self) -> dict[bool, Adjacency]:
        rows = np.arange(len(self.head))
        return {
            True: Adjacency(self.head, rows, self.size),
            False: Adjacency(self.dependent, rows, self.size),
        }

    def follow(self, down: bool, nodes: Ints, reserve: Reserve = None) -> tuple[Ints, Ints]:
        """Every (row of `nodes`, edge that leaves that node), by row and then by edge."""
        return self._leaving[down].follow(nodes, reserve)

    @lazy
    def _neighbours(self) -> dict[bool, Adjacency]:
        ends = self.head, self.dependent
        return {True: Adjacency(*ends, self.size), False: Adjacency(*ends[::-1], self.size)}

    def neighbours(self, labels: Labels, down: bool, nodes: Ints, reserve: Reserve) -> tuple[Ints, Ints]:
        """Every (row of `nodes`, node at the other end of an edge with these labels), by row."""
        if down or not (tree := self._holder(labels)).tree:
            return self.among(labels)._neighbours[down].follow(nodes, reserve)
        rows = np.append(tree.mask(labels), False).take(tree._own_labels.take(nodes)).nonzero()[0]
        return rows, tree.heads.take(nodes.take(rows))


class _OfTree(Edges):
    """Those edges of a tree that have some labels. Few steps ask which of them an edge has."""

    def __init__(self, tree: Edges, labels: Labels) -> None:
        self._set_up(tree.labels, tree.size, False)
        self._of_tokens = tree._own_labels
        self.dependent = positions(self._of_tokens, np.append(tree.mask(labels), False))
        self.head = tree._narrow_heads.take(self.dependent).astype(np.intp)

    @lazy
    def label(self) -> Ints:  # type: ignore[override]
        return self._of_tokens.take(self.dependent)


class ParseEdges(Edges):
    """A tree that is given by each token's head, or -1, and label. Most steps need no list of its edges."""

    def __init__(self, heads: Ints, label: Ints, labels: Vocabulary) -> None:
        self._set_up(labels, len(heads), True)
        self.heads, self._own_labels = heads.astype(np.intp, copy=False), label.astype(_narrow(labels))
        self._own_labels[heads < 0] = len(labels)

    def __len__(self) -> int:
        return sum(self._label_counts)

    @lazy
    def dependent(self) -> Ints:  # type: ignore[override]
        return (self.heads >= 0).nonzero()[0]

    @lazy
    def head(self) -> Ints:  # type: ignore[override]
        return self.heads.take(self.dependent)

    @lazy
    def label(self) -> Ints:  # type: ignore[override]
        return self._own_labels.take(self.dependent)

    @lazy
    def _label_counts(self) -> list[int]:
        counts: list[int] = np.bincount(self._own_labels, minlength=len(self.labels) + 1).tolist()
        return counts[:-1]


def _narrow(labels: Vocabulary) -> type[np.int8 | np.int32]:
    """A type for label codes and one more. A scan of bytes is several times quicker."""
    return np.int8 if len(labels) < 128 else np.int32
