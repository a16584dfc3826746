"""The class hierarchy, with subsumption as sparse matrices. A class is an index, and the top is 0."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from functools import cached_property
from graphlib import TopologicalSorter
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from ruledsl import limits
from ruledsl.arrays import Bools, Ints, offsets
from ruledsl.corpus.knowledge.vocabularies import OWL, local_name
from ruledsl.errors import LimitError

TOP = 0
THING = OWL.Thing

if TYPE_CHECKING:
    Sparse: TypeAlias = csr_array[Any, Any]
else:
    Sparse = csr_array


def sparse(rows: Any, columns: Any, values: Any, shape: tuple[int, int]) -> Sparse:
    """A matrix from its entries. Those in one place add up."""
    data = np.broadcast_to(np.asarray(values, np.float64), len(rows))
    return csr_array((data, (np.asarray(rows, np.int32), np.asarray(columns, np.int32))), shape)


def ancestry(parents: Mapping[str, Collection[str]], file: object = None) -> tuple[list[str], pl.DataFrame]:
    """The classes' IRIs, and for each `class` each `ancestor`, itself included, with the fewest `steps` up.

    `parents` has every class's IRI and no cycle. A class with none hangs under the top.
    """
    iris = [THING, *sorted(parents.keys() - {THING})]
    index = {iri: i for i, iri in enumerate(iris)}
    # Ontology editors often list owl:Thing beside the real parents. That must not lower the depth.
    above = {index[iri]: {index[p] for p in parents[iri]} - {TOP, index[iri]} or {TOP} for iri in iris[1:]}
    distances: list[dict[int, int]] = [{} for _ in iris]
    pairs = 0
    for each in TopologicalSorter({TOP: set(), **above}).static_order():
        found = distances[each]
        for parent in above.get(each, ()):
            for ancestor, distance in distances[parent].items():
                if distance < found.get(ancestor, len(iris)):
                    found[ancestor] = distance + 1
        found[each] = 0
        if (pairs := pairs + len(found)) > limits.ANCESTORS:
            raise LimitError(f"the classes have more than {limits.ANCESTORS:,} ancestors in all", file)
    columns = {
        "class": np.arange(len(iris), dtype=np.int32).repeat([*map(len, distances)]),
        "ancestor": np.fromiter(chain.from_iterable(distances), np.int32),
        "steps": np.fromiter(chain.from_iterable(map(dict.values, distances)), np.int32),
    }
    return iris, pl.DataFrame(columns).sort("class", "ancestor")


class Hierarchy:
    """The subclass graph, from what `ancestry` gives."""

    def __init__(self, iris: list[str], ancestors: pl.DataFrame) -> None:
        self.iris = iris
        # `steps` has the distance for each entry of `above`.
        lower, upper, self.steps = (each.to_numpy().astype(np.intp) for each in ancestors)
        # above[a, b] is 1 if a is b or a subclass of it.
        self.above: Sparse = csr_array((np.ones(len(lower)), upper, offsets(np.bincount(lower))))
        self.below: Sparse = self.above.T.tocsr()
        self.depth: Ints = self.steps[upper == TOP] + 1
        # Each class beside each of its parents.
        self.edges: tuple[Ints, Ints] = lower[self.steps == 1], upper[self.steps == 1]
        child, parent = self.edges
        shortest = self.depth.take(parent) < self.depth.take(child)
        # The first parent on a shortest path to the top.
        self.parent: Ints = np.full(len(self), TOP)
        self.parent[child[shortest][::-1]] = parent[shortest][::-1]

    def __len__(self) -> int:
        return len(self.iris)

    def distances(self, start: int) -> dict[int, int]:
        """The fewest edges up to each class that one lies in, itself included."""
        row = slice(*self.above.indptr[start : start + 2])
        return dict(zip(self.above.indices[row].tolist(), self.steps[row].tolist(), strict=True))

    @cached_property
    def index(self) -> dict[str, int]:
        return {iri: i for i, iri in enumerate(self.iris)}

    @cached_property
    def parents(self) -> list[list[int]]:
        child, parent = self.edges
        starts, flat = child.searchsorted(np.arange(len(self) + 1)).tolist(), parent.tolist()
        return [flat[start:end] for start, end in pairwise(starts)]

    @cached_property
    def names(self) -> list[str]:
        """Local names, and whole IRIs where those would be ambiguous."""
        names = [local_name(iri) for iri in self.iris]
        count = Counter(names)
        return [name if count[name] == 1 else iri for name, iri in zip(names, self.iris, strict=True)]

    def within(self, classes: Ints, others: Ints) -> Bools:
        """Whether each class is the other one or lies below it."""
        if not len(classes):
            return np.empty(0, bool)
        return np.asarray(self.above[classes, others] > 0)

    def compatible(self, classes: Ints, others: Ints) -> Bools:
        """Whether some class lies in both."""
        pairs, inverse = np.unique(classes.astype(np.int64) * len(self) + others, return_inverse=True)
        shared = self.below[pairs // len(self)].multiply(self.below[pairs % len(self)])
        return np.asarray(shared.sum(axis=1) > 0).take(inverse)

    def common_ancestor(self, chosen: Sparse) -> Ints:
        """For each row of classes, the lowest class that they all lie in."""
        shared = (chosen @ self.above).tocoo()
        row, ancestor = shared.coords
        full = shared.data == np.diff(chosen.indptr).take(row)
        rank = np.diff(self.above.indptr).astype(np.int64) * len(self) + np.arange(len(self))[::-1]
        best = np.zeros(chosen.shape[0], np.int64)
        np.maximum.at(best, row[full], rank.take(ancestor[full]))
        return np.asarray(len(self) - 1 - best % len(self))

    def extent(self, chosen: Sparse) -> Ints:
        """For each row of classes, how many classes lie in one of them."""
        return np.diff((chosen @ self.below).tocsr().indptr)
