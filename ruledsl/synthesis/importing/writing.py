"""The text of the rules."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from textwrap import wrap

from ruledsl.syntax.labels import spellings
from ruledsl.synthesis.importing.patterns import ANY, Node, may_coincide
from ruledsl.synthesis.importing.slots import extract_action
from ruledsl.synthesis.importing.spelling import Names
from ruledsl.synthesis.importing.tokens import NEVER, Test

_INLINE_CHARACTERS = 60
_NAMED_PAIRS = 6
_INFERRED = {
    **dict.fromkeys(
        ("is_stop", "like_num"), "Stop words and number words are English if a corpus names no spaCy model."
    ),
    "iob": "Outside the spaCy component, touching entities of one type count as one.",
    "norm": "Outside the spaCy component, `norm` is worked out from the words and may rarely differ.",
}


def comment(text: str) -> str:
    return "".join(f"# {line}\n" for line in wrap(text, 98, break_long_words=False, break_on_hyphens=False))


class Writer:
    """Writes rules. A long choice becomes a `let`, which stands before the first rule that has it."""

    def __init__(self) -> None:
        self._lets: dict[tuple[str, ...], str] = {}
        self._names = Names("words")
        self._pending: list[str] = []

    def rule(self, name: str, relation: str, nodes: Sequence[Node], notes: Sequence[str]) -> str:
        self._pending = []
        premise = self._premise(nodes)
        rule = f"rule {name}: {premise} -> {extract_action(nodes, relation)}\n"
        return "\n".join([*self._pending, "".join(map(comment, notes)) + rule])

    def _premise(self, nodes: Sequence[Node]) -> str:
        tests = {node: list(node.tests) for node in nodes}
        steps = {node: self._step(node.left, node, tests) for node in nodes if node.left}

        def described(node: Node) -> str:
            written = (f"{t.attribute}{'!' * t.negated}={self._choice(node, t)}" for t in tests[node])
            return f"{node.name}[{', '.join(written)}]" if tests[node] else node.name

        text, last, beside, orders = described(nodes[0]), nodes[0], "", []
        for node in nodes[1:]:
            assert node.left
            text += "" if node.left is last else f" and {node.left.name}"
            text, last = f"{text} {steps[node]} {described(node)}", node
            tree, (least, most) = node.operator
            if tree and (least, most) != ANY:
                first, second = (node.left.name, node.name)[:: 1 if least > 0 else -1]
                if least == most:
                    beside += f" and {first} >@next {second}"
                else:
                    orders.append(f" where {first} before {second}")
        return text + beside + "".join(orders)

    def _step(self, left: Node, node: Node, tests: dict[Node, list[Test]]) -> str:
        """The test of a dependent's label moves from `tests` to the edge."""
        tree, (least, most) = node.operator
        if not tree:
            return f"{'>' if least > 0 else '<'}@next{'+' * (least != most)}"
        if tree in (">>", "<<"):
            return f"{tree[0]}_+"

        def label(dependent: Node) -> str:
            for test in dependent.tests:
                if test.attribute == "dep" and not test.negated:
                    tests[dependent] = [each for each in tests[dependent] if each is not test]
                    choice = self._choice(dependent, test)
                    return f"({choice})" if len(test.values) > 1 and choice[0] != "$" else choice
            return "_"

        if tree != "$":
            return tree + label(node if tree == ">" else left)
        if _has_head(left):
            return f"<{label(left)} >{label(node)}"
        below = label(node)
        return f"(<_ >{below} | _[dep=ROOT] >{below})"

    def _choice(self, node: Node, test: Test) -> str:
        choice = " | ".join(test.values)
        if len(choice) <= _INLINE_CHARACTERS and not test.about:
            return choice
        if test.values not in self._lets:
            name = self._lets[test.values] = "$" + self._names.add(
                f"{node.name.rstrip('_')}_{test.attribute}"
            )
            self._pending.append(f"{comment(test.about or '')}let {name} = {choice}\n")
        return self._lets[test.values]


def _has_head(node: Node) -> bool:
    if node.left and node.operator.tree in (">", ">>", "$"):
        return True
    return bool(node.labels) and node.labels.isdisjoint(spellings("ROOT"))


def distinctness(nodes: Sequence[Node]) -> str | None:
    pairs = [f"{one.name} and {other.name}" for one, other in islice(may_coincide(nodes), _NAMED_PAIRS + 1)]
    if not pairs:
        return None
    listed = "; ".join(pairs[:_NAMED_PAIRS]) + "; and others" * (len(pairs) > _NAMED_PAIRS)
    return f"Distinct nodes: spaCy also matches where one word is both {listed}. This rule does not."


def remarks(nodes: Sequence[Node]) -> Iterator[str]:
    """What else a reader should know of a rule."""
    for node in nodes:
        if node.left and node.operator.tree == "$" and not _has_head(node.left):
            yield "To spaCy, the children of a root are also its siblings."
        for test in node.tests:
            if test == NEVER:
                yield f"No word passes the tests of {node.name}, in spaCy or here."
            elif test.attribute in _INFERRED:
                yield _INFERRED[test.attribute]
            for label in test.values if test.attribute == "dep" else ():
                if (usual := spellings(label)[0]) not in test.values:
                    yield f"Here `{label}` and `{usual}` are one label."
