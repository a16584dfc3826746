"""The class hierarchy, with subsumption as sparse matrices. A class is an index, and the top is 0."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Any, TypeAlias
from urllib.parse import unquote

import numpy as np
from scipy.sparse import csr_array

from ruledsl import limits
from ruledsl.arrays import Bools, Ints, offsets
from ruledsl.errors import LimitError, RuledslError

TOP = 0
THING = "http://www.w3.org/2002/07/owl#Thing"

if TYPE_CHECKING:
    Sparse: TypeAlias = csr_array[Any, Any]
else:
    Sparse = csr_array


def local_name(iri: str) -> str:
    """The last part of an IRI.

    >>> local_name("http://example.org/it#Laser%20printer")
    'Laser printer'
    """
    return unquote(re.split(r"[#/:]", iri.rstrip("#/"))[-1])


def sparse(rows: Any, columns: Any, values: Any, shape: tuple[int, int]) -> Sparse:
    """A matrix from its entries. Those in one place add up."""
    data = np.broadcast_to(np.asarray(values, np.float64), len(rows))
    return csr_array((data, (np.asarray(rows, np.int32), np.asarray(columns, np.int32))), shape)


class Hierarchy:
    """The subclass graph. `parents` has every class's IRI, and a class with none hangs under the top."""

    def __init__(self, parents: Mapping[str, Collection[str]], file: object = None) -> None:
        self.iris = [THING, *sorted(parents.keys() - {THING})]
        self.index = {iri: i for i, iri in enumerate(self.iris)}
        self.parents: list[list[int]] = [[]]
        for iri in self.iris[1:]:
            # Ontology editors often list owl:Thing beside the real parents. That must not lower the depth.
            self.parents.append(sorted({self.index[p] for p in parents[iri] if p != iri} - {TOP}) or [TOP])
        # For each class, the fewest edges up to each class that it lies in, itself included.
        self.distances: list[dict[int, int]] = [{} for _ in self.iris]
        pairs = 0
        for each in self._top_down(file):
            found = self.distances[each]
            for parent in self.parents[each]:
                for ancestor, distance in self.distances[parent].items():
                    found[ancestor] = min(distance + 1, found.get(ancestor, distance + 1))
            found[each] = 0
            if (pairs := pairs + len(found)) > limits.ANCESTORS:
                raise LimitError(f"the classes have more than {limits.ANCESTORS:,} ancestors in all", file)
        self.depth: Ints = np.array([found[TOP] + 1 for found in self.distances])
        # The parent on a shortest path to the top.
        self.parent: Ints = np.array(
            [min(each, key=self.depth.__getitem__, default=TOP) for each in self.parents]
        )
        starts = offsets(np.array([len(found) for found in self.distances]))
        ancestors = np.array([each for found in self.distances for each in sorted(found)])
        # above[a, b] is 1 if a is b or a subclass of it.
        self.above: Sparse = csr_array((np.ones(pairs), ancestors, starts), (len(self), len(self)))
        self.below: Sparse = self.above.T.tocsr()

    def __len__(self) -> int:
        return len(self.iris)

    def _top_down(self, file: object) -> list[int]:
        try:
            return list(TopologicalSorter(dict(enumerate(self.parents))).static_order())
        except CycleError as error:
            cycle = [local_name(self.iris[each]) for each in reversed(error.args[1])]
            shown = " -> ".join(cycle if len(cycle) < 12 else [*cycle[:10], "...", cycle[-1]])
            hint = "remove one of these rdfs:subClassOf statements, or use owl:equivalentClass"
            raise RuledslError(f"the class hierarchy has a cycle: {shown}", file, hint=hint) from None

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
