"""A node's RIGHT_ATTRS as node tests."""

from __future__ import annotations

import math
import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ruledsl.syntax import ast, attributes
from ruledsl.syntax.schemes import FEATURES
from ruledsl.syntax.spelling import nearest
from ruledsl.synthesis.importing.naming import Refusal, shown
from ruledsl.synthesis.importing.regexes import escape, searching, within_edits
from ruledsl.synthesis.trees import BUILT, value_test, words

_RENAMED = {
    "ORTH": "form",
    "TEXT": "form",
    "MORPH": "feats",
    "ENT_TYPE": "ent",
    "ENT_IOB": "iob",
    "SPACY": "space",
    "SENT_START": "first",
    "IS_SENT_START": "first",
    "IS_SPACE": "is_space",
}
ATTRIBUTES = {
    name.upper(): name for name in attributes.ATTRIBUTES if name not in _RENAMED.values()
} | _RENAMED
_REFUSED = {
    "_": "custom extensions (`_`) are not part of a corpus",
    "ENT_ID": "a corpus keeps no ENT_ID, only ENT_TYPE",
    "ENT_KB_ID": "a corpus keeps no ENT_KB_ID, only ENT_TYPE",
}
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
_SETS = ("IN", "NOT_IN", "IS_SUBSET", "IS_SUPERSET", "INTERSECTS")
_IOB = {1: "I", 2: "O", 3: "B"}
_LISTED_LENGTHS = 6
_NO_WHITE_SPACE = "asks for a white-space token, and ruledsl sees none"
NEVER = value_test("form", words([""]))

# Node tests, each with a description if it has a regex that is too hard to read.
Tests = dict[ast.ValueTest, str | None]
Described = tuple[ast.ValueTest, str | None]


def tests_of(attributes: object) -> Tests:
    if not isinstance(attributes, Mapping):
        raise Refusal(f"RIGHT_ATTRS must be an object, not {shown(attributes)}")
    tests: Tests = {}
    for given, value in attributes.items():
        key = str(given).upper()
        if (key == "OP" and value in ("1", "{1}", "{1,1}")) or (key == "_" and not value):
            continue
        if key == "OP":
            raise Refusal(f"OP {shown(value)} has no counterpart; see `maybe` and `unless`")
        if key in _REFUSED:
            raise Refusal(f"{_REFUSED[key]}: {shown({given: value})}")
        if key not in ATTRIBUTES:
            close = nearest(key, ATTRIBUTES)
            raise Refusal(f"unknown attribute {shown(given)}" + (f"; did you mean {close}?" if close else ""))
        try:
            tests |= _attribute(ATTRIBUTES[key], value)
        except Refusal as refusal:
            raise Refusal(f"{key}: {refusal.message}") from None
    # An empty choice passes no token, and its negation passes all.
    kept = ((test, about) for test, about in tests.items() if test.values or not test.negated)
    return dict((test, about) if test.values else (NEVER, None) for test, about in kept)


def _attribute(name: str, value: object) -> Tests:
    if not isinstance(value, Mapping):
        if name == "iob":
            value = next((code for code, letter in _IOB.items() if letter == value), value)
            if value not in tuple(_IOB):
                raise Refusal(f'the value must be "B", "I" or "O", not {shown(value)}')
        predicates = [("==", value)]
    else:
        predicates = [(str(key).upper(), argument) for key, argument in value.items()]
    tests: Tests = {}
    for predicate, argument in predicates:
        if name == "length":
            tests |= dict.fromkeys(_length(predicate, argument))
        elif name == "iob" or name == "is_space" or name in attributes.FLAGS:
            tests |= dict.fromkeys(_few_values(name, predicate, argument))
        elif not isinstance(value, Mapping):
            tests[_words(name, _strings([value]))] = None
        elif predicate == "REGEX" or re.fullmatch("FUZZY[1-9]?", predicate):
            tests.update(_inexact(name, predicate, argument))
        elif predicate not in _SETS:
            raise Refusal(f"the predicate {shown(predicate)} does not apply to text")
        elif name == "feats":
            tests.update(_features(predicate, _strings(argument)))
        elif predicate == "IS_SUPERSET":
            tests |= {_words(name, [each]): None for each in _strings(argument)}
        else:
            tests[_words(name, _strings(argument), predicate == "NOT_IN")] = None
    return tests


def _list(argument: object, kind: Any, called: str) -> list[Any]:
    if not isinstance(argument, list | tuple):
        raise Refusal(f"expected a list, not {shown(argument)}")
    for each in argument:
        if not isinstance(each, kind) or (isinstance(each, float) and not math.isfinite(each)):
            raise Refusal(f"expected {called}, not {shown(each)}")
    return list(dict.fromkeys(argument))


def _strings(argument: object) -> list[str]:
    strings = _list(argument, str, "a string")
    if broken := next((each for each in strings if re.search("[\ud800-\udfff]", each)), None):
        raise Refusal(f"{shown(broken)} is not valid Unicode")
    return strings


def _words(name: str, strings: Iterable[str], negated: bool = False) -> ast.ValueTest:
    strings = list(strings)
    kept = [re.sub(r"[\t\r\n]", " ", each) for each in strings if not each.isspace()]
    if strings and not kept and not negated:
        raise Refusal(f"{shown(strings[0])} {_NO_WHITE_SPACE}")
    return value_test(name, words(kept), negated)


def _matching(name: str, *patterns: str) -> ast.ValueTest:
    return value_test(name, tuple(ast.Regex(BUILT, pattern) for pattern in patterns))


def _inexact(name: str, predicate: str, argument: object) -> Iterator[Described]:
    for inner, listed in argument.items() if isinstance(argument, Mapping) else [("IN", [argument])]:
        if str(inner).upper() not in ("IN", "NOT_IN"):
            raise Refusal(f"{predicate} can hold IN or NOT_IN, but not {shown(inner)}")
        strings, negated = _strings(listed), str(inner).upper() == "NOT_IN"
        if predicate == "REGEX":
            yield value_test(name, tuple(map(searching, strings)), negated), None
        else:
            # With no number, spaCy allows two edits, or 30% of the string if that is more.
            edits = {each: int(predicate[5:] or max(2, round(0.3 * len(each)))) for each in strings}
            about = ", or ".join(f"{n} edit{'s' * (n > 1)} of {shown(each)}" for each, n in edits.items())
            regexes = tuple(within_edits(*each) for each in edits.items())
            yield value_test(name, regexes, negated), f"Within {about}."


def _numeric(predicate: str, argument: object) -> Callable[[int], bool]:
    if predicate in _COMPARISONS:
        [bound] = _list([argument], int | float, "a number, true or false")
        return lambda value: _COMPARISONS[predicate](value, bound)
    if predicate not in _SETS:
        raise Refusal(f"the predicate {shown(predicate)} does not apply to numbers and flags")
    listed = set(_list(argument, int, "a number (spaCy compares numbers here)"))
    if predicate == "IS_SUPERSET":
        return lambda value: listed <= {value}
    return lambda value: (value in listed) != (predicate == "NOT_IN")


def _few_values(name: str, predicate: str, argument: object) -> Iterator[ast.ValueTest]:
    holds, values = _numeric(predicate, argument), _IOB if name == "iob" else {1: "yes", 0: "no"}
    passing = tuple(value for code, value in values.items() if holds(code))
    if name == "is_space":
        if "no" not in passing:
            raise Refusal(f"this {_NO_WHITE_SPACE}")
    elif len(passing) < len(values):
        yield _words(name, passing)


def _length(predicate: str, argument: Any) -> Iterator[ast.ValueTest]:
    holds = _numeric(predicate, argument)
    if predicate == "IS_SUPERSET":
        yield from (_words("length", [str(int(n))] if n > 0 else []) for n in argument)
    elif predicate in ("==", "!=", *_SETS):
        listed = argument if predicate in _SETS else [argument]
        lengths = tuple(str(int(n)) for n in listed if n > 0 and n == int(n))
        yield _words("length", lengths, predicate in ("!=", "NOT_IN"))
    else:
        longer, edge = predicate.startswith(">"), math.floor(argument)
        # The lengths up to `last` are on the short side of the comparison.
        last = edge if holds(edge) != longer else edge - 1
        if last <= _LISTED_LENGTHS:
            yield _words("length", map(str, range(1, max(last, 0) + 1)), longer)
        else:
            yield _matching("form", f".{{{last + 1},}}" if longer else f".{{1,{last}}}")


def _features(predicate: str, strings: list[str]) -> Iterator[Described]:
    if predicate in ("IN", "NOT_IN"):
        yield _words("feats", map(_in_order, strings), predicate == "NOT_IN"), None
        return
    values: dict[str, list[str]] = defaultdict(list)
    for each in strings:
        if not (found := re.fullmatch(r"([^=|,]+)=([^=|,]+)", each)):
            raise Refusal(f'{predicate} takes one value an item, as in "Number=Sing", not {shown(each)}')
        values[found[1]].append(found[2])
    if predicate == "IS_SUPERSET":
        yield from (_has_any({name: [value]}) for name in values for value in values[name])
    elif predicate == "INTERSECTS":
        yield _has_any(values) if values else (NEVER, None)
    elif not values:
        yield _words("feats", [""]), None
    else:
        allowed = (f"{escape(name)}={_either(each)}(,{_either(each)})*" for name, each in values.items())
        about = f"No features but {', '.join(map(shown, strings))}."
        yield _matching("feats", rf"(({'|'.join(allowed)})(\||$))*"), about


def _either(values: list[str]) -> str:
    return escape(values[0]) if len(values) == 1 else f"({'|'.join(map(escape, values))})"


def _has_any(values: Mapping[str, list[str]]) -> Described:
    name, *others = values
    if not others and name in FEATURES and name != "Form":
        return _words(name, values[name]), None
    regexes = (rf"(.*\|)?{escape(name)}=([^|]*,)?{_either(each)}([,|].*)?" for name, each in values.items())
    listed = " or ".join(shown(f"{name}={value}") for name in values for value in values[name])
    return _matching("feats", *regexes), f"Has {listed}."


def _in_order(feats: str) -> str:
    fields = (field.partition("=") for field in feats.split("|") if field not in ("", "_"))
    return "|".join(f"{name}={','.join(sorted(values.split(',')))}" for name, _, values in sorted(fields))
