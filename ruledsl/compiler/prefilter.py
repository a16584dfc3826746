"""Where rules can match at all, given which stretches of a corpus have which values.

A set of stretches is an integer with a bit for each. In doubt a stretch is in the set.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property

from ruledsl.compiler import ir
from ruledsl.syntax.labels import spellings

ANYWHERE = -1
WORDS = ("form", "lower", "lemma")
ENTITY_TYPE = "entity_type"  # stands for an attribute: a span's type or an `ent`, in lower case
_DEPTH = 20  # of calls and links that are followed
_LONG_LIST = 20

# An attribute and some values.
ValueChoice = tuple[str, ir.Values]
# Gives the stretches in which some word has one of these values of an attribute.
Having = Callable[[str, ir.Values], int]


def _union(sets: Iterable[int]) -> int:
    found = 0
    for each in sets:
        if (found := found | each) == ANYWHERE:
            break
    return found


def entity_types(test: ir.Mention) -> ValueChoice:
    return ENTITY_TYPE, ir.Values(frozenset(name.text.lower() for name in test.types))


class _Candidates:
    """Works out the stretches that have all that a premise requires."""

    def __init__(self, rules: Sequence[ir.Rule], having: Having, dictionaries: bool) -> None:
        self._having = cache(having)
        self._dictionaries = dictionaries  # They give mentions that the corpus does not have.
        self._known: dict[int, int] = {}
        self._depth = 0
        self._links: dict[str, list[ir.Conjunction]] = {}
        for rule in rules:
            if isinstance(rule.action, ir.Link):
                for label in spellings(rule.action.label):
                    self._links.setdefault(label, []).append(rule.premise)

    def premise(self, premise: ir.Conjunction) -> int:
        if id(premise) not in self._known:
            self._known[id(premise)] = ANYWHERE  # What a recursive call gets.
            if self._depth < _DEPTH:
                self._depth += 1
                self._known[id(premise)] = self._all(premise)
                self._depth -= 1
        return self._known[id(premise)]

    def _all(self, part: ir.Part) -> int:
        found = ANYWHERE
        for need in ir.requirements(part):
            if not (found := found & self._one(need)):
                break
        return found

    def _one(self, need: ir.Test | ir.Edge | ir.Call | ir.Alternation) -> int:
        if isinstance(need, ir.Test) and need.negated:
            return ANYWHERE
        match need:
            case ir.Mention() if not self._dictionaries:
                return self._having(*entity_types(need))
            case ir.ValueTest() if not (self._dictionaries and need.attribute.text == "id"):
                return self._having(need.attribute.text, need.choice.values)
            case ir.Has():
                return self._all(need.path)
            case ir.Alternation():
                return _union(map(self._all, need.branches))
            case ir.Is() | ir.Call():
                clauses = (clause for each in ir.called(need) for clause in each.definition.clauses)
                return _union(self.premise(clause.premise) for clause in clauses)
            case ir.Edge() if need.values and not need.values.regexes and not need.in_word_order:
                linking = (each for label in need.values.words for each in self._links.get(label, ()))
                parsed = self._having("dep", need.values)
                return parsed if parsed == ANYWHERE else parsed | _union(map(self.premise, linking))
        return ANYWHERE


class Prefilter:
    """What one run of some rules needs of a corpus, and what the reader has left out so far.

    `tests` has the values of which a warning may say that the corpus lacks them.
    """

    def __init__(self, rules: Sequence[ir.Rule], whole_documents: bool, tests: Sequence[ValueChoice]) -> None:
        self._rules, self.whole_documents, self.tests = rules, whole_documents, tests
        self.indexed = False  # whether any input had an index
        self.skipped = 0  # sentences
        self.unseen = list(tests)  # those that no batch has shown yet

    @cached_property
    def _mentions(self) -> list[ir.Mention]:
        return [part for part in ir.reachable(*self._rules) if isinstance(part, ir.Mention)]

    @cached_property
    def single_tests(self) -> list[ValueChoice]:
        """The tests, and each value of a short one by itself. A word's hint needs it in any letter case."""
        found = [*self.tests, *map(entity_types, self._mentions)]
        for attribute, values in tuple(found):
            for word in values.words if len(values.words) < _LONG_LIST else ():
                found.append((attribute, ir.Values(frozenset([word]))))
                if attribute in WORDS:
                    found.append(("lower", ir.Values(frozenset([word.lower()]))))
        return [*dict.fromkeys(found)]

    @cached_property
    def narrows_sentences(self) -> bool:
        """Whether to pick sentences by their words before the rules run. One rule does as well by itself."""
        if self.whole_documents or len(self._rules) == 1:
            return False
        return not self.candidates(lambda attribute, _: 0 if attribute in WORDS else ANYWHERE)

    def candidates(self, having: Having) -> int:
        """The stretches in which some `extract` rule may match."""
        # Any other action may give a word a value that the corpus lacks.
        if not all(
            isinstance(rule.action, ir.Link | ir.Drop | ir.Merge | ir.Extract) for rule in self._rules
        ):
            return ANYWHERE
        found = _Candidates(self._rules, having, any(test.entities.dictionaries for test in self._mentions))
        return _union(found.premise(r.premise) for r in self._rules if isinstance(r.action, ir.Extract))
