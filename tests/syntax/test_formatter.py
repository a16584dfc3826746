import random

import pytest

from ruledsl.syntax import formatter
from ruledsl.syntax.parser import tokenize
from ruledsl.syntax.source import Source

STANDARD = """\
use "std:paper" as en
private let $near = en.subject | $en.noun | @dep
private let $long = aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa | bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb
    | cccccccccccccccc

def denied(v): v >neg _
    # example "Put aside." gives nothing
def actor(w, s): v >conj w and v >actor s unless w >nsubj _
    example "Ann sang and danced." gives ("danced", "actor", "Ann")
private def my.object(v, o):
    v (>dobj | >prep >pobj) o
    unless v >neg _
    and o >@dep+ _
def twice(v):
    v >aux a
    where a before v
    unless a >neg _
def long(verb, noun):
    verb[is aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa | bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb,
        not is en.cccccccccc] >en.object noun
    and noun[not has >prep >pobj[lower=x], has (>det | >poss){1,2} _[is denied]]

def noun(n) = phrase(n along $near)
private def both(a, b) = noun(a) "and" b.lemma en.noun(b)

private rule name: s <en.subject v[not is denied] -> extract (noun(s), v, en.both(s, v))
"""


def formatted(text):
    return formatter.format_source(Source("<rules>", text))


def words(text):
    return [span.text for _, span in tokenize(Source("<rules>", text))]


def test_the_standard_layout():
    assert formatted(STANDARD) == STANDARD


@pytest.mark.parametrize("gap", [" ", "\n"])
def test_the_layout_of_a_definition_does_not_depend_on_the_authors(gap):
    text = STANDARD[STANDARD.index("def actor") :].replace("\n\n", "\n")
    assert formatted(gap.join(words(text))) == text


@pytest.mark.parametrize("seed", range(20))
def test_any_layout_settles(seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(formatter, "WIDTH", rng.choice([30, 60, 110]))
    gaps = [" "] * 10 + ["\n", "\n\n\n", " # a\n", "\n  # b\n"]
    text = "".join(rng.choice(gaps) + word for word in words(STANDARD))
    once = formatted(text)
    assert (words(once), once.count("#")) == (words(text), text.count("#"))
    assert formatted(once) == once
