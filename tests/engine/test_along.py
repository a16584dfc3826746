"""`phrase(n along labels)`."""

import pytest

import ruledsl
from tests.parses import conllu

SENTENCE = (
    "Zinc/4/nsubj does/4/aux not/4/neg cure/0/ROOT or/4/cc ease/4/conj very/8/advmod bad/9/amod colds/6/dobj"
)
SHARE = "rule share priority 1: x <(aux | neg) v >conj w -> link w >lead x\n"


@pytest.mark.parametrize(
    ("extra", "slot", "expected"),
    [
        ("", "phrase(w along lead)", "does not ease"),
        ("", "phrase(w along dobj | amod)", "ease bad colds"),
        ("", "phrase(w along lead | dobj | amod without lead)", "ease bad colds"),
        ("", "phrase(w along lead | dobj | amod except o)", "does not ease"),
        ("rule m priority 1: path advmod -> merge\n", "phrase(o along amod)", "very bad colds"),
        ("rule d priority 1: n[dep=neg] -> drop n\n", "phrase(w along lead)", "does not ease"),
        (
            "rule ring priority 1: w >dobj o -> link o >lead w\n",
            "phrase(o along lead | dobj)",
            "does not ease colds",
        ),
    ],
)
def test_along_gathers_whole_nodes_over_edges_and_links(write, extra, slot, expected):
    rules = ruledsl.loads(f"{SHARE}{extra}rule r: s <nsubj >conj w >dobj o -> extract (s, {slot}, o)")
    assert [triple[1] for triple in rules.extract(write("a.conllu", conllu(SENTENCE))).tuples()] == [expected]
