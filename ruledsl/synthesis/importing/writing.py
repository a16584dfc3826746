"""The rule for a pattern, and the comments on it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise, starmap

from ruledsl.syntax import ast
from ruledsl.syntax.labels import spellings
from ruledsl.syntax.printer import print_choice
from ruledsl.synthesis import trees
from ruledsl.synthesis.importing.naming import FreshNames
from ruledsl.synthesis.importing.patterns import ANY, PatternNode, may_coincide
from ruledsl.synthesis.importing.slots import extract_action
from ruledsl.synthesis.importing.tokens import NEVER
from ruledsl.synthesis.trees import BUILT

_INLINE_CHARACTERS = 60
_NAMED_PAIRS = 6
_NEXT = trees.words([ast.NEXT])
_INFERRED = {
    **dict.fromkeys(
        ("is_stop", "like_num"), "Stop words and number words are English if a corpus names no spaCy model."
    ),
    "iob": "Outside the spaCy component, touching entities of one type count as one.",
    "norm": "Outside the spaCy component, `norm` is worked out from the words and may rarely differ.",
}


class RuleBuilder:
    """Builds the rules of one file. A long choice becomes a `let`, which later rules share."""

    def __init__(self) -> None:
        self._refs: dict[ast.Choice, ast.Ref] = {}
        self._names = FreshNames("words")
        self._lets: dict[ast.Let, str | None] = {}

    def build(
        self, name: str, relation: str, nodes: Sequence[PatternNode]
    ) -> tuple[dict[ast.Let, str | None], ast.Rule]:
        """The new `let`s that a rule needs, each with its comment, and the rule."""
        self._lets = {}
        rule = ast.Rule(BUILT, trees.name(name), self._premise(nodes), extract_action(nodes, relation))
        return self._lets, rule

    def _premise(self, nodes: Sequence[PatternNode]) -> ast.Pattern:
        tests = {node: list(node.tests) for node in nodes}
        steps = {node: self._steps(node.left, node, tests) for node in nodes if node.left}

        def tested(node: PatternNode) -> ast.Node:
            return trees.node(node.name, *(replace(t, values=self._choice(node, t)) for t in tests[node]))

        chains: list[list[ast.Node | ast.Step]] = [[tested(nodes[0])]]
        adjacent, orders = [], []
        for last, node in pairwise(nodes):
            assert node.left
            if node.left is not last:
                chains.append([trees.node(node.left.name)])
            chains[-1] += *steps[node], tested(node)
            tree, (least, most) = node.operator
            if tree and (least, most) != ANY:
                first, second = (node.left.name, node.name)[:: 1 if least > 0 else -1]
                if least == most:
                    adjacent.append(
                        trees.chain(trees.node(first), trees.step(">", _NEXT), trees.node(second))
                    )
                else:
                    orders.append(trees.before(first, second))
        return ast.Pattern(BUILT, (*starmap(trees.chain, chains), *adjacent), conditions=tuple(orders))

    def _steps(
        self, left: PatternNode, node: PatternNode, tests: dict[PatternNode, list[ast.ValueTest]]
    ) -> list[ast.Step]:
        """The steps from `left` to `node`. The test of a dependent's label moves from `tests` to the edge."""
        tree, (least, most) = node.operator
        if not tree:
            return [trees.step(">" if least > 0 else "<", _NEXT, most=1 if least == most else None)]
        if tree in (">>", "<<"):
            return [trees.step(">" if tree == ">>" else "<", None, most=None)]

        def edge(direction: ast.Direction, dependent: PatternNode) -> ast.Step:
            for test in dependent.tests:
                if test.attribute.text == "dep" and not test.negated:
                    tests[dependent] = [each for each in tests[dependent] if each is not test]
                    return trees.step(direction, self._choice(dependent, test))
            return trees.step(direction, None)

        if tree != "$":
            return [edge(">", node) if tree == ">" else edge("<", left)]
        if _has_head(left):
            return [edge("<", left), edge(">", node)]
        down, root = edge(">", node), trees.node(None, trees.value_test("dep", trees.words(["ROOT"])))
        return [trees.group((trees.step("<", None), down), (root, down))]

    def _choice(self, node: PatternNode, test: ast.ValueTest) -> ast.Choice:
        if len(print_choice(test.values)) <= _INLINE_CHARACTERS and not node.tests[test]:
            return test.values
        if test.values not in self._refs:
            name = "$" + self._names.add(f"{node.name.rstrip('_')}_{test.attribute.text}")
            self._refs[test.values] = ast.Ref(BUILT, name)
            self._lets[ast.Let(BUILT, trees.name(name), test.values)] = node.tests[test]
        return (self._refs[test.values],)


def _has_head(node: PatternNode) -> bool:
    if node.left and node.operator.tree in (">", ">>", "$"):
        return True
    return bool(node.labels) and node.labels.isdisjoint(spellings("ROOT"))


def distinctness(nodes: Sequence[PatternNode]) -> str | None:
    """A note for a rule that matches less than its pattern, because its nodes are distinct."""
    pairs = [f"{one.name} and {other.name}" for one, other in islice(may_coincide(nodes), _NAMED_PAIRS + 1)]
    if not pairs:
        return None
    listed = "; ".join(pairs[:_NAMED_PAIRS]) + "; and others" * (len(pairs) > _NAMED_PAIRS)
    return f"Distinct nodes: spaCy also matches where one word is both {listed}. This rule does not."


def remarks(nodes: Sequence[PatternNode]) -> Iterator[str]:
    """What else a reader should know of a rule."""
    for node in nodes:
        if node.left and node.operator.tree == "$" and not _has_head(node.left):
            yield "To spaCy, the children of a root are also its siblings."
        for test in node.tests:
            if test == NEVER:
                yield f"No word passes the tests of {node.name}, in spaCy or here."
            elif test.attribute.text in _INFERRED:
                yield _INFERRED[test.attribute.text]
            labels = trees.texts(test.values) if test.attribute.text == "dep" else ()
            for label in labels:
                if (usual := spellings(label)[0]) not in labels:
                    yield f"Here `{label}` and `{usual}` are one label."
