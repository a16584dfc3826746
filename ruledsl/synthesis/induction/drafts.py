"""The choices that make up a candidate rule, and the syntax tree that they give."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache

from ruledsl.compiler import ir
from ruledsl.compiler.program import compile_file
from ruledsl.engine.matching.matcher import Matcher
from ruledsl.syntax import ast
from ruledsl.synthesis import trees
from ruledsl.synthesis.induction.seeds import Item, Skeleton
from ruledsl.synthesis.induction.shapes import PhraseShape
from ruledsl.synthesis.induction.word_lists import TransparentNouns, WordLists
from ruledsl.synthesis.trees import BUILT

Slots = tuple[tuple[tuple[Item, PhraseShape], ...], ...]
# How a list of words is written: in full, or by a `$name`.
Listing = Callable[[tuple[str, ...]], ast.Choice]

_CONJUNCT = trees.words(["conj"])


class Distance(IntEnum):
    """How far an argument may be from its end of the path."""

    NONE = 0
    CONJUNCTS = 1
    TRANSPARENT = 2  # transparent nouns, and conjuncts


@dataclass(frozen=True)
class Draft:
    """A candidate rule. Its nodes go by their numbers in the skeleton."""

    skeleton: Skeleton
    slots: Slots
    tests: tuple[tuple[int, ast.ValueTest], ...] = ()  # at either end of the path, they test the argument
    distance: tuple[Distance, Distance] = (Distance.TRANSPARENT, Distance.TRANSPARENT)
    barring: tuple[bool, bool] = (False, False)  # whether subject and object avoid the barred words
    named: bool = False  # whether both must be of the known types, or among the known names
    subject_first: bool | None = None
    guarded: bool = False

    def plain_names(self) -> list[str]:
        names = [f"n{i}" for i in range(len(self.skeleton.edges) + 1)]
        names[0], names[self.skeleton.length] = "s", "o"
        return names

    def premise(
        self,
        names: Sequence[str],
        lists: WordLists,
        listed: Listing = trees.words,
        typed: Mapping[int, str] = {},
    ) -> ast.Pattern:
        """The premise less its guard. `typed` has the test that replaces the known names at either end."""
        length = self.skeleton.length
        steps = [ast.Step(BUILT, edge) for edge in self.skeleton.edges]

        def node(i: int) -> ast.Node:
            tests: list[ast.Test] = []
            if i in (0, length) and (i > 0) in typed:
                tests.append(trees.is_test(typed[i > 0]))
            elif i in (0, length) and self.named:
                tests.append(trees.value_test(lists.attribute, listed(lists.names)))
            if i in (0, length) and self.barring[i > 0]:
                tests.append(trees.value_test(lists.attribute, listed(lists.barred[i > 0]), negated=True))
            tests += (replace(t, values=listed(trees.texts(t.values))) for own, t in self.tests if own == i)
            return trees.node(names[i], *tests)

        first, last = (approach(end, self.distance[end], lists, listed) for end in (0, 1))
        inner = (item for i in range(1, length) for item in (node(i), steps[i]))
        chains = [trees.chain(node(0), *first, steps[0], *inner, *last, node(length))]
        for i, source in enumerate(self.skeleton.sources[length:], length):
            chains.append(trees.chain(trees.node(names[source]), steps[i], node(i + 1)))
        order = trees.before if self.subject_first else trees.after
        return ast.Pattern(
            BUILT, tuple(chains), conditions=() if self.subject_first is None else (order("s", "o"),)
        )

    def action(self, names: Sequence[str]) -> ast.Extract:
        slots = (tuple(self._item(*each, names) for each in slot) for slot in self.slots)
        return ast.Extract(BUILT, tuple(slot or (ast.Text(BUILT, ""),) for slot in slots))

    def _item(
        self, item: Item, shape: PhraseShape, names: Sequence[str]
    ) -> ast.Text | ast.Capture | ast.Phrase:
        if item.node < 0:
            return ast.Text(BUILT, item.text)
        name, cut = trees.name(names[item.node]), self.skeleton.cut(item.node)
        if item.lemma or shape == PhraseShape():
            return ast.Capture(BUILT, name, item.lemma)
        labels = trees.words(sorted(shape.labels))
        keep, omit = (None, labels) if shape.without else (labels, ())
        return ast.Phrase(BUILT, name, keep, omit, () if cut is None else (trees.name(names[cut]),))


def approach(
    end: int, distance: Distance, lists: WordLists, listed: Listing = trees.words
) -> tuple[ast.Node | ast.Step, ...]:
    """The steps from the subject to the path's start `s1`, or from its end `o1` to the object."""
    if distance is Distance.NONE:
        return ()
    way: ast.Direction = ">" if end else "<"
    inward: list[ast.Node | ast.Step] = [trees.step(way, _CONJUNCT, 0, None)]
    attachments, nouns = lists.transparent[end] if distance is Distance.TRANSPARENT else TransparentNouns()
    if attachments:
        ordered = (labels[::-1] if end else labels for labels in attachments)
        ways = trees.group(*(tuple(trees.step(way, trees.words([x])) for x in labels) for labels in ordered))
        test = trees.value_test(lists.attribute, listed(nouns))
        once = trees.group((trees.node(None, test), ways)) if end else replace(ways, tests=(test,))
        inward.append(replace(once, least=0, most=None))
    return (trees.node("o1"), *reversed(inward)) if end else (*inward, trees.node("s1"))


def compiled(premise: ast.Premise, action: ast.Action, priority: int = 0) -> ir.Rule:
    """A rule compiled alone, so that each label means the graph's edges of that name."""
    rule = ast.Rule(BUILT, trees.name("a candidate rule"), premise, action, priority=priority)
    return compile_file(trees.file([rule])).rules[0]


def matcher_of(premise: ast.Pattern) -> Matcher:
    rule = compiled(premise, ast.Extract(BUILT, ()))
    return Matcher(rule.premise, rule.name.text)


def path_of(skeleton: Skeleton, lists: WordLists) -> ast.Pattern:
    """The widest premise of any draft on this skeleton, with the plain names."""
    draft = Draft(skeleton, ())
    return draft.premise(draft.plain_names(), lists)


def action_of(draft: Draft) -> ir.Extract:
    """With the plain names."""
    return ir.Extract(BUILT, tuple(map(_compiled_slot, draft.action(draft.plain_names()).slots)))


@lru_cache(maxsize=1024)
def _compiled_slot(slot: ast.Slot) -> ir.Slot:
    action = compiled(ast.Pattern(BUILT, ()), ast.Extract(BUILT, (slot,))).action
    assert isinstance(action, ir.Extract)
    return action.slots[0]
