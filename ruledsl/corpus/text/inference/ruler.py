"""The attribute ruler on columns, for patterns of a fixed length that compare tokens with given values."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any

import numpy as np

from ruledsl.arrays import Bits, Bools, Ints
from ruledsl.corpus.text.inference.batch import DEFERRED, LEXICAL, NAMES, DocBatch, expect

_READABLE = LEXICAL | {"TAG", "POS", "LEMMA", "DEP"}
_WRITABLE = DEFERRED | {"DEP"}


class _AttributeTests:
    """What each token of the patterns asks of one attribute."""

    def __init__(self, conditions: dict[int, Any], size: int, strings: Any) -> None:
        self._strings = strings
        self._unlisted = np.ones(size, bool)  # whether a value passes that the condition does not list
        self._expressions: dict[int, re.Pattern[str]] = {}
        listed = []
        for test, condition in conditions.items():
            operators = condition if isinstance(condition, dict) else {"IN": [condition]}
            expect(len(operators) == 1)
            [(operator, values)] = operators.items()
            if operator == "REGEX" and isinstance(values, str):
                self._expressions[test] = re.compile(values)
            else:
                expect(operator in ("IN", "NOT_IN") and all(isinstance(each, str | bool) for each in values))
                self._unlisted[test] = operator == "NOT_IN"
                listed += [(strings[each] if isinstance(each, str) else each, test) for each in values]
        self._values, self._tests = np.array(listed, np.uint64).reshape(-1, 2).T

    def passed(self, column: Bits) -> Bools:
        """A row for each token and a column for each test."""
        values, which = np.unique(column, return_inverse=True)
        table = np.tile(self._unlisted, (len(values), 1))
        rows = values.searchsorted(self._values)
        found = values.take(rows, mode="clip") == self._values
        table[rows[found], self._tests[found]] = ~self._unlisted[self._tests[found]]
        texts = [self._strings[value] for value in values.tolist()] if self._expressions else []
        for test, expression in self._expressions.items():
            table[:, test] = list(map(bool, map(expression.search, texts)))
        return table.take(which, axis=0)


class ColumnRuler:
    """Sets the attributes that an attribute ruler would. It matches first, and later rules win."""

    def __init__(self, ruler: Any) -> None:
        conditions: dict[str, dict[int, Any]] = defaultdict(dict)
        # A test is a token of a pattern: its place there, and the pattern's length, target and rule.
        tests: list[tuple[int, int, int, int]] = []
        for number, rule in enumerate(ruler.patterns):
            for pattern in rule["patterns"]:
                expect(-len(pattern) <= rule["index"] < len(pattern))
                for place, token in enumerate(pattern):
                    for key, condition in token.items():
                        name = str(key).upper().replace("TEXT", "ORTH")
                        expect(name in _READABLE and len(tests) not in conditions[name])
                        conditions[name][len(tests)] = condition
                    tests.append((place, len(pattern), rule["index"] % len(pattern), number))
        expect(conditions)
        places, self._lengths, self._targets, self._rules = np.array(tests).T
        self._starts = places == 0
        strings = ruler.vocab.strings
        self._tests = {name: _AttributeTests(each, len(tests), strings) for name, each in conditions.items()}
        self._settings: dict[str, tuple[Bools, Bits]] = {}  # whether each rule sets it, and to what
        for key in {key for attrs in ruler.attrs for key in attrs}:
            expect(NAMES.get(key) in _WRITABLE)
            values = np.array([attrs.get(key, 0) for attrs in ruler.attrs], np.uint64)
            self._settings[NAMES[key]] = np.array([key in attrs for attrs in ruler.attrs]), values

    def _matches(self, batch: DocBatch) -> tuple[Ints, Ints]:
        """The token that each match annotates, and its rule."""
        columns = batch.read(*self._tests).T
        passed, *others = map(_AttributeTests.passed, self._tests.values(), columns)
        for other in others:
            passed &= other
        tokens, tests = np.divmod(np.flatnonzero(passed & self._starts), len(self._starts))
        ends = batch.starts[1:].repeat(batch.counts)
        lengths = self._lengths[tests]
        whole = tokens + lengths <= ends[tokens]
        for place in range(1, lengths.max(initial=0)):
            longer = whole & (lengths > place)
            whole[longer] = passed[tokens[longer] + place, tests[longer] + place]
        return (tokens + self._targets[tests])[whole], self._rules[tests][whole]

    def __call__(self, batch: DocBatch) -> None:
        tokens, rules = self._matches(batch)
        for name, (sets, values) in self._settings.items():
            if (setting := sets[rules]).any():
                column = batch.read(name)[:, 0]
                last = np.full(len(column), -1)
                np.maximum.at(last, tokens[setting], rules[setting])
                batch.write(True, **{name: np.where(last < 0, column, values[last])})
