"""Node tests, compiled. A test of a value is decided once for each string of a vocabulary."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from functools import reduce

import numpy as np

from ruledsl.arrays import FEW_CODES, Bools, Ints, positions
from ruledsl.compiler import ir
from ruledsl.corpus.columns import encode
from ruledsl.engine.matching.definitions import Relation, relation
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.joins import from_everywhere, leading_anywhere
from ruledsl.engine.matching.operators import Operator, set_out
from ruledsl.engine.matching.walks import View, Walks
from ruledsl.syntax.attributes import is_attribute


class Filter(Operator):
    """Stay at a node that passes a test."""

    shortest, longest, directions = 0, 0, frozenset[bool]()

    @abstractmethod
    def holds(self, view: View, nodes: Ints) -> Bools: ...

    def tokens(self, view: View) -> Ints:
        """All the graph's tokens that pass."""
        return self.holds(view, np.arange(view.graph.size)).nonzero()[0]

    def walk(self, view: View, walks: Walks) -> Walks:
        if not len(walks.node):
            return walks
        passed = self.holds(view, walks.node).nonzero()[0]
        return walks if len(passed) == len(walks.node) else walks.take(passed)

    def _reverse(self) -> Operator:
        return self

    def in_tree(self, view: View) -> bool:
        return True

    def start(self, view: View, blank: Walks) -> Walks:
        return set_out(view.nodes(self.tokens(view)), blank)


class ValueFilter(Filter):
    def __init__(self, test: ir.ValueTest) -> None:
        self.attribute, self.values, self.negated = test.attribute.text, test.choice.values, test.negated

    def _mask(self, graph: Graph) -> Bools:
        """Which strings of the attribute's vocabulary pass."""
        vocabulary = graph.column(self.attribute).vocabulary
        mask = vocabulary.mask(self.values)
        if not is_attribute(self.attribute):
            # A feature such as `PronType=Int,Rel` has each of its values.
            owners = [code for code, string in enumerate(vocabulary.strings) for _ in string.split(",")]
            codes, parts = encode(part for string in vocabulary.strings for part in string.split(","))
            mask = mask.copy()
            mask[np.array(owners, np.intp)[parts.mask(self.values).take(codes)]] = True
        return ~mask if self.negated else mask

    def cost(self, view: View) -> float:
        column, mask = view.graph.column(self.attribute), self._mask(view.graph)
        share = int(column.counts.dot(mask)) / max(len(column.codes), 1)
        # The second term is the scan, which a label's index doesn't need.
        return (share + (0.01 if np.count_nonzero(mask) <= FEW_CODES else 0.1)) * view.graph.size

    def possible(self, view: View) -> bool:
        if self.negated or not is_attribute(self.attribute):
            return True  # These are not worth the look.
        vocabulary = view.graph.column(self.attribute).vocabulary
        if self.values.regexes:
            return bool(vocabulary.mask(self.values).any())
        return not vocabulary.codes.keys().isdisjoint(self.values.words)

    def holds(self, view: View, nodes: Ints) -> Bools:
        return self._mask(view.graph).take(view.graph.codes(self.attribute, nodes))

    def tokens(self, view: View) -> Ints:
        graph = view.graph
        if graph.origin is None:
            return graph.column(self.attribute).tokens(self._mask(graph))
        return positions(graph.codes(self.attribute), self._mask(graph))


class DefinitionFilter(Filter):
    """One of some definitions holds of the node alone, or of the node and itself."""

    evaluates = True

    def __init__(self, predicates: Sequence[ir.Predicate], negated: bool = False) -> None:
        self.predicates, self.negated = predicates, negated

    def _relations(self, view: View) -> list[Relation]:
        view = View.of(view.graph, True) if self.negated else view
        return [relation(predicate, view) for predicate in self.predicates]

    def possible(self, view: View) -> bool:
        return self.negated or any(len(each.nodes) for each in self._relations(view))

    def cost(self, view: View) -> float:
        return view.graph.size if self.negated else sum(len(each.nodes) for each in self._relations(view))

    def holds(self, view: View, nodes: Ints) -> Bools:
        masks = [each.mask.take(nodes) for each in self._relations(view) if len(each.pairs)]
        found = reduce(np.logical_or, masks) if masks else np.zeros(len(nodes), bool)
        return ~found if self.negated else found

    def tokens(self, view: View) -> Ints:
        if self.negated or len(self.predicates) != 1:
            return super().tokens(view)
        return self._relations(view)[0].nodes


class PathFilter(Filter):
    """An operator can be applied from the node."""

    def __init__(self, operator: Operator, negated: bool) -> None:
        self.operator, self.negated, self.evaluates = operator, negated, operator.evaluates

    def _view(self, view: View) -> View:
        """The operator is no part of the walk around it, so that walk's bounds don't apply."""
        return View.of(view.graph, view.complete or self.negated)

    def possible(self, view: View) -> bool:
        return self.negated or self.operator.possible(self._view(view))

    def holds(self, view: View, nodes: Ints) -> Bools:
        found = np.zeros(len(nodes), bool)
        if self.operator.possible(view := self._view(view)):
            found[leading_anywhere(view, self.operator, nodes)] = True
        return ~found if self.negated else found

    def tokens(self, view: View) -> Ints:
        """Where the operator takes at most one edge, listing its walks beats trying it from each node."""
        if self.operator.longest not in (0, 1) or not self.operator.pools(view):
            return super().tokens(view)
        found = np.full(view.graph.size, self.negated)
        if self.operator.possible(view := self._view(view)):
            found[from_everywhere(view, self.operator, lambda nodes: nodes).row] = not self.negated
        return found.nonzero()[0]
