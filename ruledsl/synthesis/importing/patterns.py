"""One pattern as a tree of nodes, and what its operators mean."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from math import inf
from typing import NamedTuple

from ruledsl import limits
from ruledsl.syntax import ast
from ruledsl.syntax.attributes import ATTRIBUTES
from ruledsl.synthesis.importing.naming import FreshNames, Refusal, shown
from ruledsl.synthesis.importing.tokens import Tests, tests_of
from ruledsl.synthesis.trees import texts

Range = tuple[float, float]
ANY: Range = -inf, inf


class RelationOperator(NamedTuple):
    """How the right node stands to the left one: in the tree, and by how many words it is later."""

    tree: str  # ">", "<", ">>", "<<", "$", or empty
    shift: Range


_SIDES: dict[str, Range] = {"+": (1, 1), "-": (-1, -1), "++": (1, inf), "--": (-inf, -1)}
OPERATORS = {
    **{tree: RelationOperator(tree, ANY) for tree in ("<", ">", "<<", ">>")},
    **{
        sign: RelationOperator("", _SIDES[side])
        for sign, side in zip((".", ";", ".*", ";*"), _SIDES, strict=True)
    },
    **{tree + side: RelationOperator(tree, shift) for tree in "$><" for side, shift in _SIDES.items()},
}
# How much deeper the right node is. To spaCy, a root's children are its siblings.
_DEPTHS: dict[str, Range] = {
    ">": (1, 1),
    "<": (-1, -1),
    ">>": (1, inf),
    "<<": (-inf, -1),
    "$": (0, 1),
    "": ANY,
}


@dataclass(eq=False)
class PatternNode:
    """A node of a pattern. Every one but the first is tied to an earlier one, `left`."""

    name: str
    tests: Tests
    left: PatternNode | None = None
    operator: RelationOperator = OPERATORS[">"]

    @property
    def lineage(self) -> list[PatternNode]:
        """The nodes from the first one to this."""
        return [*(self.left.lineage if self.left else ()), self]

    @property
    def labels(self) -> frozenset[str]:
        """The labels that its `dep` must be among. Empty if it may have any."""
        listed = (_words(test) for test in self.tests if test.attribute.text == "dep" and not test.negated)
        return next(filter(None, listed), frozenset())


def _words(test: ast.ValueTest) -> frozenset[str]:
    """Empty for a test by regexes."""
    return frozenset(texts(test.values))


def route(start: PatternNode, end: PatternNode) -> tuple[list[PatternNode], PatternNode, list[PatternNode]]:
    """The way between two nodes of a pattern: those passed going back, the turn, and those after it."""
    back, on = start.lineage, end.lineage
    shared = sum(a is b for a, b in zip(back, on, strict=False))
    return back[shared:][::-1], back[shared - 1], on[shared:]


def read_pattern(pattern: object) -> list[PatternNode]:
    if not isinstance(pattern, list | tuple) or not pattern:
        raise Refusal(f"a pattern is a list of one or more nodes, not {shown(pattern)}")
    if len(pattern) > limits.STEPS_PER_RULE:
        raise Refusal(f"a pattern may have at most {limits.STEPS_PER_RULE} nodes")
    nodes: dict[object, PatternNode] = {}
    names = FreshNames("node")
    for number, given in enumerate(pattern, 1):
        if not isinstance(given, Mapping) or not isinstance(given.get("RIGHT_ID"), str | int):
            hint = "only the DependencyMatcher's patterns can be imported"
            raise Refusal(f"node {number} has no RIGHT_ID: {shown(given)}; {hint}")
        try:
            nodes[given["RIGHT_ID"]] = _node(given, nodes, names)
        except Refusal as refusal:
            raise Refusal(f"node {shown(given['RIGHT_ID'])}: {refusal.message}") from None
    return list(nodes.values())


def _node(given: Mapping[str, object], earlier: dict[object, PatternNode], names: FreshNames) -> PatternNode:
    if given["RIGHT_ID"] in earlier:
        raise Refusal("an earlier node has the same RIGHT_ID")
    for key in ("RIGHT_ATTRS", "LEFT_ID", "REL_OP") if earlier else ("RIGHT_ATTRS",):
        if key not in given:
            raise Refusal(f"{key} is missing")
    node = PatternNode(names.add(given["RIGHT_ID"]), tests_of(given["RIGHT_ATTRS"]))
    if not earlier:
        if "LEFT_ID" in given or "REL_OP" in given:
            raise Refusal("the first node can have no LEFT_ID or REL_OP")
        return node
    left, sign = given["LEFT_ID"], given["REL_OP"]
    if not isinstance(left, str | int) or left not in earlier:
        raise Refusal(f"LEFT_ID {shown(left)} is not an earlier node")
    if not isinstance(sign, str) or sign not in OPERATORS:
        raise Refusal(f"unknown REL_OP {shown(sign)}; spaCy has {' '.join(OPERATORS)}")
    node.left, node.operator = earlier[left], OPERATORS[sign]
    return node


def may_coincide(nodes: Sequence[PatternNode]) -> Iterator[tuple[PatternNode, PatternNode]]:
    """Every pair that spaCy might give one word, and perhaps a few more."""
    for one, other in combinations(nodes, 2):
        if other.left is not one and not _apart(one.tests, other.tests):
            back, _, on = route(one, other)
            measures = (lambda node: node.operator.shift), (lambda node: _DEPTHS[node.operator.tree])
            if all(_may_cancel([*map(of, back)], [*map(of, on)]) for of in measures):
                yield one, other


def _may_cancel(back: list[Range], on: list[Range]) -> bool:
    least = sum(low for low, _ in on) - sum(high for _, high in back)
    most = sum(high for _, high in on) - sum(low for low, _ in back)
    return least <= 0 <= most


def _apart(ones: Tests, others: Tests) -> bool:
    """Whether no token passes both. A feature can have several values at once, so it proves nothing."""
    for one, other in product(ones, others):
        wanted, second = (other, one) if one.negated else (one, other)
        if wanted.negated or one.attribute != other.attribute or one.attribute.text not in ATTRIBUTES:
            continue
        allowed, listed = _words(wanted), _words(second)
        if allowed and listed and (allowed <= listed if second.negated else allowed.isdisjoint(listed)):
            return True
    return False
