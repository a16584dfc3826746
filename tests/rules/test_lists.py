"""The bundled rules need rows in proportion to the length of a list."""

from functools import cache

import pytest

import ruledsl
from ruledsl import limits
from ruledsl.engine.matching import joins
from tests.rules import lists

SETS = ["causal", "facts", "clauses", "concepts", "paper"]
OTHER_JOINTS = [
    ("subject", "appos"),
    ("apposition", "appos"),
    ("verbs", "or"),
    ("verbs with objects", "or"),
    ("object", "or"),
    ("prepositions", "flat"),
    ("modifiers", "flat"),
]


@cache
def bundled(name):
    return ruledsl.load(f"std:{name}")


def assert_linear(short, long, monkeypatch):
    # The rows spent before walks are pooled are linear too, but at this length they would hide the rest.
    monkeypatch.setattr(joins, "STEPS_PER_ROW", 2)
    total = 0
    for name in SETS:
        few, many = (lists.rows(bundled(name).ruleset, corpus, monkeypatch) for corpus in (short, long))
        total += many.total()
        growth = len(long.head) / len(short.head)
        steep = {rule: (few[rule], rows) for rule, rows in many.items() if rows > 1.5 * growth * few[rule]}
        assert not {rule: rows for rule, rows in steep.items() if rows[1] > 20 * len(long.head)}, name
    assert total > len(long.head)


@pytest.mark.parametrize(("frame", "joint"), [*((frame, "conj") for frame in lists.FRAMES), *OTHER_JOINTS])
def test_a_chain_of_items(frame, joint, write, monkeypatch):
    short, long = (ruledsl.read(write("x.conllu", lists.tree(frame, n, joint))) for n in (50, 200))
    assert_linear(short, long, monkeypatch)


@pytest.mark.model
@pytest.mark.parametrize("frame", lists.FRAMES)
def test_a_parsed_list(frame):
    """The parse changes with the length, so the rows are held to a bound and not to a ratio."""
    corpus = ruledsl.read(text=lists.text(frame, 200), lines=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(joins, "STEPS_PER_ROW", 2)
        for name in SETS:
            [(rule, rows)] = lists.rows(bundled(name).ruleset, corpus, patch).most_common(1)
            assert rows < 100 * len(corpus.head), rule


@pytest.mark.parametrize(
    ("name", "frame"), [("causal", "subject"), ("facts", "agent"), ("clauses", "object")]
)
def test_each_of_1600_items_gets_its_triple(name, frame, write, monkeypatch):
    monkeypatch.setattr(limits, "MATCHES_PER_SENTENCE", 200_000)
    monkeypatch.setattr(limits, "SLOT_WORDS", 20_000)
    assert len(bundled(name).extract(write("x.conllu", lists.tree(frame, 1_600)))) == 1_600


@pytest.mark.model
def test_a_list_of_authors_stops_nothing(cli, data):
    status, out, err = cli("extract", "std:causal", data / "faults/authors.txt")
    assert (status, err) == (0, "")
    assert "Smoking\tcauses\tcancer" in out
