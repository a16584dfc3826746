import json

import numpy as np
import pytest

import ruledsl
from ruledsl import RuledslError, RuledslWarning
from ruledsl.evaluation.calibration import Judged, calibration_error, cross_validated_error, fit
from tests.parses import conllu

RULES = """\ufeff# Mine\r
rule sure  priority 1: # stays\r
    s <nsubj v[form=heals] >dobj o -> extract (s, v, o)\r
rule confidence confidence .3 fixed : s <nsubj v >dobj o -> extract (s, v, o)\r
rule idle: s <nsubj v[form=x] >dobj o -> extract (o, v, s)\r
"""


@pytest.fixture
def gold(write):
    trees = [
        f"# triple = s{n} | {verb} | it\n" * (n % every == 0) + f"s{n}/2/nsubj {verb}/0/root it/2/dobj"
        for verb, every in (("heals", 1), ("harms", 5))
        for n in range(50)
    ]
    return write("gold.conllu", conllu(*trees))


def test_it_rewrites_only_the_confidences(cli, write, gold):
    path = write("a.rules", RULES)
    outcome = cli("calibrate", path, gold)
    expected = RULES.replace("priority 1:", "priority 1 confidence 0.95:").replace(" .3 ", " 0.23 ")
    assert (outcome.status, path.read_bytes().decode()) == (0, expected)
    assert "gave nothing: idle" in outcome.out
    again = json.loads(cli("calibrate", path, gold, "--format", "json").out)
    assert path.read_bytes().decode() == expected
    assert [(each["extracted"], each["correct"]) for each in again["rules"]] == [(50, 50), (100, 60), (0, 0)]


def test_the_commands_that_score_take_a_least_confidence(write, gold):
    ruledsl.calibrate(path := write("a.rules", RULES.rpartition("rule idle")[0]), gold)
    whole, sure = (ruledsl.evaluate(path, gold, min_confidence=least) for least in (0, 0.5))
    assert (whole.extracted, sure.extracted, sure.precision) == (100, 50, 1)
    assert [rule.extracted for rule in sure.corpora[0].rules.values()] == [50, 0]
    curve = whole.to_json()["corpora"][0]["by_confidence"]
    assert [(row["confidence"], row["correct"]) for row in curve] == [(0.95, 50), (0.23, 60)]
    assert ruledsl.select(path, gold, min_confidence=0.5).recommended.mean == pytest.approx(sure.f1)
    assert ruledsl.significance(path, gold, min_confidence=0.5).to_json()["advice"][
        "score_before"
    ] == pytest.approx(sure.f1)


@pytest.mark.parametrize("rules", ["std:paper", "std:facts", 'use "std:paper"\nuse "b.rules"\n'])
def test_a_rated_copy_gives_the_same_triples_anywhere(write, examples, tmp_path, rules):
    write("b.rules", "rule mine: s <nsubj v >dobj o -> extract (s, v, o)\n")
    rules, corpus = rules if rules.startswith("std:") else write("a.rules", rules), examples / "health.conllu"
    result = ruledsl.calibrate(rules, corpus, copy := write("other/rated.rules", ""), match="head")
    before, after = (ruledsl.load(each).extract(corpus) for each in (rules, copy))
    assert sorted(after.tuples()) == sorted(before.tuples())
    assert set(after["confidence"]) <= {each.confidence for each in result.rules if each.extracted}


def test_bundled_rules_are_never_rewritten(write, gold):
    with pytest.raises(RuledslError, match="-o FILE writes a rated copy"):
        ruledsl.calibrate("std:paper", gold)
    path = write("a.rules", 'use "std:paper"\nrule mine: s <nsubj v >dobj o -> extract (s, v, o)\n')
    with pytest.warns(RuledslWarning, match="no confidence is written for"):
        assert ruledsl.calibrate(path, gold).written == (str(path),)
    assert "rule mine confidence 0.6:" in path.read_text()


def test_nothing_is_written_if_nothing_is_right_or_over_an_input(write, gold):
    path = write("a.rules", text := "rule back: s <nsubj v >dobj o -> extract (o, v, s)\n")
    with pytest.raises(RuledslError, match="no extraction is right"):
        ruledsl.calibrate(path, gold)
    with pytest.raises(RuledslError, match="also an input"):
        ruledsl.calibrate(path, gold, gold)
    assert path.read_text() == text


@pytest.mark.parametrize("seed", range(3))
def test_the_fit_recovers_confidences_under_the_highest_rule(seed):
    random, true = np.random.default_rng(seed), np.array([0.9, 0.6, 0.3, 0.1])
    given = random.random((6000, 4)) < [0.1, 0.3, 0.4, 0.8]
    given = given[given.any(axis=1)]
    credit = (random.random(len(given)) < (given * true).max(axis=1)).astype(float)
    found = Judged(given, credit, np.arange(len(given)))
    assert fit(found) == pytest.approx(true, abs=0.04)
    precisions = credit @ given / given.sum(axis=0)
    assert cross_validated_error(found) < 0.03 < calibration_error(found.confidence(precisions), credit)


@pytest.mark.parametrize(("others_right", "expected"), [(90, 0.64), (9, 0.37)])
def test_two_right_triples_earn_little_confidence(others_right, expected):
    rule = np.repeat([0, 1], [2, 100])
    credit = (np.arange(102) < 2 + others_right).astype(float)
    assert fit(Judged(np.eye(2, dtype=bool)[rule], credit, np.arange(102)))[0] == pytest.approx(
        expected, abs=0.01
    )
