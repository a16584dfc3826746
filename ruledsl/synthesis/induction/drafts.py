"""A rule in the making, and its text. Candidates are compiled from that text, like any other rule."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from ruledsl.compiler.program import load_program
from ruledsl.syntax import ast
from ruledsl.syntax.builder import quote, written
from ruledsl.syntax.source import Source
from ruledsl.synthesis.induction.carriers import Carriers
from ruledsl.synthesis.induction.seeds import Item, Skeleton, Step
from ruledsl.synthesis.induction.shapes import Shape
from ruledsl.synthesis.induction.vocabulary import Vocabulary

Slots = tuple[tuple[tuple[Item, Shape], ...], ...]

# Words that mean something else where a value is expected.
_KEYWORDS = frozenset({"with", "without", "except", "along", "and", "or", "where", "unless", "maybe"})


class Test(NamedTuple):
    """A test of a node. At either end of the path, it is a test of the slot's own node."""

    node: int
    attribute: str
    values: tuple[str, ...]
    negated: bool = False


class Spread(IntEnum):
    """How far an argument may be from its end of the path."""

    NONE = 0
    CONJUNCTS = 1
    CARRIERS = 2  # and conjuncts


@dataclass(frozen=True)
class Draft:
    skeleton: Skeleton
    slots: Slots
    tests: tuple[Test, ...] = ()
    spread: tuple[Spread, Spread] = (Spread.CARRIERS, Spread.CARRIERS)
    barring: tuple[bool, bool] = (False, False)  # whether subject and object avoid the barred words
    named: bool = False  # whether both must be among the known names
    subject_first: bool | None = None
    guarded: bool = False

    def plain_names(self) -> list[str]:
        names = [f"n{i}" for i in range(len(self.skeleton.steps) + 1)]
        names[0], names[self.skeleton.length] = "s", "o"
        return names

    def premise(
        self, names: Sequence[str], vocabulary: Vocabulary, lets: Mapping[tuple[str, ...], str] = {}
    ) -> str:
        """The premise less its guard. `lets` names the word lists."""
        steps, length = self.skeleton.steps, self.skeleton.length

        def node(i: int) -> str:
            own = [test for test in self.tests if test.node == i]
            if i in (0, length) and self.barring[i > 0]:
                own.insert(0, Test(i, vocabulary.attribute, vocabulary.barred[i > 0], negated=True))
            if i in (0, length) and self.named:
                own.insert(0, Test(i, vocabulary.attribute, vocabulary.names))
            tests = ", ".join(
                f"{t.attribute}{'!=' if t.negated else '='}{_listed(t.values, lets)}" for t in own
            )
            return f"{names[i]}[{tests}]" if tests else names[i]

        first, last = (approach(end, self.spread[end], vocabulary, lets) for end in (0, 1))
        pieces = [
            node(0),
            first,
            *(f"{_edge(step)} {node(i)}" for i, step in enumerate(steps[: length - 1], 1)),
        ]
        pieces += [_edge(steps[length - 1]), last, node(length)]
        for i, step in enumerate(steps[length:], length + 1):
            pieces.append(f"and {names[step.source]} {_edge(step)} {node(i)}")
        if self.subject_first is not None:
            pieces.append(f"where s {'before' if self.subject_first else 'after'} o")
        return " ".join(filter(None, pieces))

    def slot_texts(self, names: Sequence[str]) -> list[str]:
        return [" ".join(self._item(*each, names) for each in slot) or '""' for slot in self.slots]

    def action(self) -> ast.Extract:
        """With the plain names."""
        slots = tuple(map(_parsed_slot, self.slot_texts(self.plain_names())))
        return ast.Extract(slots[0][0].span, slots)

    def _item(self, item: Item, shape: Shape, names: Sequence[str]) -> str:
        if item.node < 0:
            return quote(item.text)
        name, cut = names[item.node], self.skeleton.cut(item.node)
        if item.lemma or shape == Shape():
            return f"{name}.lemma" if item.lemma else name
        kinds = f" {'without' if shape.without else 'with'} {choice(sorted(shape.labels))}"
        return (
            f"phrase({name}{kinds if shape.labels else ''}{'' if cut is None else f' except {names[cut]}'})"
        )

    def labels(self) -> set[str]:
        shapes = (shape.labels for slot in self.slots for _, shape in slot)
        return set().union(*shapes, *(step.labels for step in self.skeleton.steps))


def approach(
    end: int, spread: Spread, vocabulary: Vocabulary, lets: Mapping[tuple[str, ...], str] = {}
) -> str:
    """The steps from the subject to the path's start `s1`, or from its end `o1` to the object."""
    if spread is Spread.NONE:
        return ""
    moves, words = vocabulary.carriers[end] if spread is Spread.CARRIERS else Carriers()
    test = f"[{vocabulary.attribute}={_listed(words, lets)}]"
    if end == 0:
        ways = " | ".join(" ".join(f"<{choice([label])}" for label in move) for move in moves)
        return f"<conj* ({ways}){test}* s1" if moves else "<conj* s1"
    ways = " | ".join(" ".join(f">{choice([label])}" for label in reversed(move)) for move in moves)
    return f"o1 (_{test} ({ways}))* >conj*" if moves else "o1 >conj*"


def _listed(values: tuple[str, ...], lets: Mapping[tuple[str, ...], str]) -> str:
    return lets.get(values) or choice(values)


def choice(values: Iterable[str]) -> str:
    return " | ".join(quote(value) if value in _KEYWORDS else written(value) for value in values)


def parsed(text: str) -> tuple[ast.Rule, ...]:
    program = load_program(Source("<suggestion>", text))
    assert not program.diagnostics, program.diagnostics[0]
    return program.rules


def premises(drafts: Sequence[Draft], vocabulary: Vocabulary, clauses: str = "") -> list[ast.Pattern]:
    """With the plain names, and these `clauses`.

    The word lists and the approaches are most of each text, so they are parsed once and spliced in.
    """
    lets = {vocabulary.names: "$names"} if any(draft.named for draft in drafts) and vocabulary.names else {}
    lines = [f"let {name} = {choice(words)}" for words, name in lets.items()]
    for i, draft in enumerate(drafts):
        bare = replace(draft, spread=(Spread.NONE, Spread.NONE))
        lines.append(f"rule r{i}: {bare.premise(draft.plain_names(), vocabulary, lets)} {clauses} -> merge")
    patterns = []
    for draft, pattern in zip(drafts, _patterns("\n".join(lines)), strict=True):
        path, *branches = pattern.chains
        subject, *between, object_ = path.items
        first, last = (_approach_items(end, draft.spread[end], vocabulary) for end in (0, 1))
        path = replace(path, items=(subject, *first, *between, *last, object_))
        patterns.append(replace(pattern, chains=(path, *branches)))
    return patterns


def _patterns(text: str) -> list[ast.Pattern]:
    return [rule.premise for rule in parsed(text) if isinstance(rule.premise, ast.Pattern)]


@lru_cache(maxsize=32)
def approach_pattern(end: int, spread: Spread, vocabulary: Vocabulary) -> ast.Pattern:
    """An approach with its argument, as a premise of its own."""
    steps = approach(end, spread, vocabulary)
    return _patterns(f"rule r: {f'{steps} o' if end else f's {steps}'} -> merge")[0]


def _approach_items(end: int, spread: Spread, vocabulary: Vocabulary) -> tuple[ast.Node | ast.Step, ...]:
    items = approach_pattern(end, spread, vocabulary).chains[0].items
    return items[:-1] if end else items[1:]


@lru_cache(maxsize=1024)
def _parsed_slot(text: str) -> ast.Slot:
    action = parsed(f'rule r: s -> extract ({text}, "", "")')[0].action
    assert isinstance(action, ast.Extract)
    return action.slots[0]


def _edge(step: Step) -> str:
    labels = choice(step.labels)
    return (">" if step.down else "<") + (f"({labels})" if len(step.labels) > 1 else labels)
