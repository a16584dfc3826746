import numpy as np
import pytest

import ruledsl
from ruledsl import RuledslError, RuledslWarning
from ruledsl.evaluation.subsets import SubsetScorer
from tests.parses import conllu

RULES = """
rule sure confidence 0.9: s <nsubj v[form=heals] >dobj o -> extract (s, v, o)
rule any confidence 0.5: s <nsubj v >dobj o -> extract (s, v, o)
rule denied confidence 0.1 overrides sure, any: s <nsubj v >dobj o and v >neg n -> extract (s, n v, o)
"""
TREES = [
    "Zinc/2/nsubj heals/0/root wounds/2/dobj",
    "Salt/2/nsubj harms/0/root wounds/2/dobj",
    "Tin/3/nsubj never/3/neg heals/0/root wounds/3/dobj",
]


@pytest.fixture
def corpus(write):
    return write("a.conllu", "# triple = Zinc | heals | wounds\n" + conllu(*TREES))


@pytest.mark.parametrize("least", [0, 0.1, 0.5, 0.6, 1])
def test_it_filters_the_rows_and_a_rule_below_it_still_overrides(corpus, least):
    rules = ruledsl.loads(RULES)
    expected = [row for row in rules.extract(corpus) if row.confidence >= least]
    assert list(rules.extract(corpus, min_confidence=least)) == expected
    assert len(expected) == {0: 3, 0.1: 3, 0.5: 2, 0.6: 1, 1: 0}[least]


def test_subsets_score_as_their_own_runs(corpus):
    rules, gold = ruledsl.loads(RULES).choose(min_confidence=0.6), ruledsl.read_gold(corpus)
    subsets = np.array([[1, 1, 1], [0, 1, 1], [1, 1, 0]], bool)
    assert SubsetScorer(rules.ruleset, gold, None, subsets).totals(subsets).extracted.tolist() == [1, 0, 2]


def test_the_flag_of_extract(cli, write, corpus):
    lines = cli("extract", write("a.rules", RULES), corpus, "--min-confidence", "0.6").out.splitlines()
    assert [line.split("\t")[0] for line in lines] == ["subject", "Zinc"]


def test_rules_with_no_confidence_and_bad_values_are_named(corpus):
    with pytest.raises(RuledslError, match="needs rules that have a `confidence`"):
        ruledsl.load("std:paper").extract(corpus, min_confidence=0.5)
    with pytest.raises(RuledslError, match="from 0 to 1, not 80"):
        ruledsl.loads(RULES).extract(corpus, min_confidence=80)
    with pytest.warns(RuledslWarning, match="no `confidence`: any$"):
        assert (
            len(ruledsl.loads(RULES.replace("confidence 0.5", "")).extract(corpus, min_confidence=0.3)) == 1
        )


@pytest.mark.model
def test_the_component_keeps_it_in_its_config(tmp_path):
    import spacy

    nlp = spacy.load("en_core_web_sm")
    with pytest.raises(RuledslError, match="needs rules that have"):
        nlp.add_pipe("ruledsl", config={"rules": "std:paper", "min_confidence": 0.6})
    nlp.add_pipe("ruledsl", config={"rules": RULES, "min_confidence": 0.6})
    assert nlp("The nurse heals wounds. The cat chased a mouse.")._.triples == [("nurse", "heals", "wounds")]
    assert nlp.config["components"]["ruledsl"]["min_confidence"] == 0.6
