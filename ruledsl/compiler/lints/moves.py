"""Steps and tests in a normal form, in which spelling and the order of choices make no difference."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from ruledsl.syntax import ast
from ruledsl.syntax.labels import spellings

OPPOSITE = {">": "<", "<": ">", "": ""}
NOTHING: frozenset[Any] = frozenset()


class Options(NamedTuple):
    """A choice of values. Regexes are never run here, so they equal only themselves."""

    words: frozenset[str]
    regexes: frozenset[str]

    def within(self, other: Options) -> bool:
        return self is other or (self.words <= other.words and self.regexes <= other.regexes)

    def apart(self, other: Options) -> bool:
        return not self.regexes and not other.regexes and self.words.isdisjoint(other.words)


class Test(NamedTuple):
    attribute: str
    negated: bool
    options: Options

    def follows_from(self, tests: Iterable[Test]) -> bool:
        for test in tests:
            if test.attribute != self.attribute:
                continue
            if test.negated:
                if self.negated and self.options.within(test.options):
                    return True
            elif not self.negated:
                if test.options.within(self.options):
                    return True
            # A feature can have several values at once.
            elif self.attribute in ast.ATTRIBUTES and test.options.apart(self.options):
                return True
        return False


def follow(tests: Iterable[Test], given: Collection[Test]) -> bool:
    return all(test in given or test.follows_from(given) for test in tests)


class Move(NamedTuple):
    """An edge, or a group if it has `branches`. In a branch, a set of tests stands for a node."""

    direction: str
    labels: Options | None
    branches: frozenset[tuple[Move | frozenset[Test], ...]]
    tests: frozenset[Test]
    least: int
    most: int | None

    @property
    def once(self) -> bool:
        return self.least == self.most == 1

    @property
    def shortest(self) -> int:
        """The fewest edges that it takes."""
        if not self.branches:
            return self.least
        return self.least * min(
            sum(item.shortest for item in branch if isinstance(item, Move)) for branch in self.branches
        )

    @property
    def in_word_order(self) -> bool:
        return self.labels is not None and ast.NEXT in self.labels.words

    def reverse(self) -> Move | None:
        """The same move from its other end. There is none if it has tests, which skip the node it leaves."""
        if self.tests:
            return None
        branches = []
        for branch in self.branches:
            turned = [item.reverse() if isinstance(item, Move) else item for item in reversed(branch)]
            if None in turned:
                return None
            branches.append(tuple(item for item in turned if item is not None))
        return Move(
            OPPOSITE[self.direction], self.labels, frozenset(branches), self.tests, self.least, self.most
        )

    def within(self, other: Move) -> bool:
        """Whether every route of this move is one of `other`."""
        if self.least < other.least or (other.most and (self.most is None or self.most > other.most)):
            return False
        if self.branches or other.branches:
            # A group taken once may visit a node twice, which a repeat may not.
            fits = bool(self.branches) and self.branches <= other.branches and self.once == other.once
        elif other.direction not in ("", self.direction):
            return False
        elif other.labels is None:
            fits = not self.in_word_order
        else:
            fits = self.labels is not None and self.labels.within(other.labels)
        return fits and follow(other.tests, self.tests)


class Normaliser:
    """Remembers each choice, since a `$name` may stand for many words in many rules."""

    def __init__(self) -> None:
        self._options: dict[tuple[int | str, bool], Options] = {}

    def options(self, choice: ast.Choice, labels: bool = True) -> Options:
        # Most choices are one word, and the same few labels come again and again.
        first = choice[0] if len(choice) == 1 else None
        key = first.text if isinstance(first, ast.Word) else id(choice), labels
        if key not in self._options:
            words = [value.text for value in choice if isinstance(value, ast.Word)]
            self._options[key] = Options(
                frozenset([spellings(word)[0] for word in words] if labels else words),
                frozenset([value.pattern for value in choice if isinstance(value, ast.Regex)]),
            )
        return self._options[key]

    def test(self, test: ast.ValueTest) -> Test:
        attribute = test.attribute.text
        return Test(attribute, test.negated, self.options(test.values, attribute == "dep"))

    def tests(self, item: ast.Node | ast.Step) -> frozenset[Test]:
        return frozenset(map(self.test, item.tests)) if item.tests else NOTHING

    def move(self, step: ast.Step) -> Move:
        if isinstance(step.move, ast.Edge):
            labels = None if step.move.labels is None else self.options(step.move.labels)
            return Move(step.move.direction, labels, NOTHING, self.tests(step), step.least, step.most)
        branches = frozenset(
            tuple(self.move(item) if isinstance(item, ast.Step) else self.tests(item) for item in branch)
            for branch in step.move.branches
        )
        return _plain(Move("", None, branches, self.tests(step), step.least, step.most))


def _plain(group: Move) -> Move:
    """`(>a | >b)` as `>(a | b)`, and any other group as it is."""
    directions, labels = set(), []
    for edge, *rest in group.branches:
        if rest or not isinstance(edge, Move) or not edge.once or edge.tests or edge.labels is None:
            return group
        directions.add(edge.direction)
        labels.append(edge.labels)
    if len(directions) > 1:
        return group
    words, regexes = (frozenset().union(*sets) for sets in zip(*labels, strict=True))
    return group._replace(direction=directions.pop(), labels=Options(words, regexes), branches=frozenset())
