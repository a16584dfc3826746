"""`significance` on labelled corpora, from rules to output."""

import json
from itertools import combinations

import pytest

import ruledsl
from tests.parses import conllu

# Of ten labelled triples `svo` finds five and `place` two; `glue` spoils all of svo's.
RULES = """
rule svo: s <nsubj v >dobj o -> extract (s, v, o)
rule place: s <nsubj v >prep p >pobj o -> extract (s, v p, o)
rule junk: s <nsubj v >dobj o -> extract (o, v, s)
rule glue: o >det d -> merge (o, d)
rule dead: path csubj xcomp -> extract
"""
OBJECT = "# triple = salt | raises | pressure\nsalt/2/nsubj raises/0/ROOT this/4/det pressure/2/dobj"
PLACE = "# triple = fat | sits in | cells\nfat/2/nsubj sits/0/ROOT in/2/prep cells/3/pobj"
MISSED = "# triple = rest | is | good\nrest/2/nsubj is/0/ROOT good/2/acomp"


@pytest.fixture
def gold(write):
    return write("gold.conllu", conllu(*[OBJECT] * 5, *[PLACE] * 2, *[MISSED] * 3))


@pytest.fixture
def rules(write):
    return write("five.rules", RULES)


@pytest.fixture
def many(write):
    return write("many.rules", RULES + "".join(f"rule d{n}: path csubj expl -> extract\n" for n in range(15)))


@pytest.fixture
def run(cli):
    def as_json(*arguments):
        outcome = cli("significance", *arguments, "--format", "json")
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out)

    return as_json


def by_rule(result):
    return {",".join(test["rules"]): test["corpora"][0] for test in result["tests"]}


def test_each_rule_is_tested_by_default(run, rules, gold):
    result = run(rules, gold)
    found = by_rule(result)
    assert list(found) == ["svo", "place", "junk", "glue", "dead"]
    assert found["svo"]["table"] == [[4, 4, 8, 0], [8, 8, 0, 0]]
    assert [(found[name]["significant"], found[name]["direction"]) for name in ("svo", "glue", "dead")] == [
        (True, "up"),
        (True, "down"),
        (False, "none"),
    ]
    assert (result["design"]["kind"], result["design"]["subsets"]) == ("all", 32)
    assert result == ruledsl.significance(rules, gold).to_json()


@pytest.mark.parametrize("metric", ["ratio", "precision", "f1"])
def test_the_result_equals_that_of_evaluating_each_subset(rules, gold, metric):
    loaded, labelled = ruledsl.load(rules), ruledsl.read_gold(gold)
    scores = [((), 0)]
    for size in range(1, 6):
        for subset in combinations(loaded.names, size):
            figures = ruledsl.evaluate(loaded.choose(list(subset), None), labelled).to_json()["corpora"][0]
            scores.append((subset, figures[metric] or 0))
    tests = ["junk", "place,svo"]
    ours = ruledsl.significance(loaded, labelled, tests, metric=metric).tests
    plain = ruledsl.significance_of_ratios(scores, tests).tests
    assert [test.corpora[0].shift for test in ours] == [test.corpora[0].shift for test in plain]


def test_a_dead_member_of_a_significant_set_is_shown(run, cli, many, gold):
    (test,) = run(many, gold, "--test", "{svo, dead}")["tests"]
    assert test["significant_everywhere"]
    members = [(member["rules"], member["significant_everywhere"]) for member in test["members"]]
    assert members == [(["svo"], True), (["dead"], False)]
    assert "Each member by itself" in cli("significance", many, gold, "--test", "svo,dead").out


def test_several_corpora(run, cli, rules, gold, write):
    other = write("other.conllu", conllu(PLACE, MISSED))
    tests = run(rules, gold, other)["tests"]
    assert [found["significant"] for found in tests[0]["corpora"]] == [True, False]
    assert [test["rules"] for test in tests if test["significant_everywhere"]] == [["place"]]
    assert "Significant on every corpus: place." in cli("significance", rules, gold, other).out


def test_beyond_ten_rules_pairs_are_drawn_from_the_seed(run, cli, many, write):
    gold = write(
        "g.conllu", conllu(*(f"# triple = a{n} | b | c\na{n}/2/nsubj b/0/ROOT c/2/dobj" for n in range(6)))
    )
    result = run(many, gold)
    assert (result["design"]["kind"], result["remarks"]) == ("pairs", [])
    assert [sum(row) for row in by_rule(result)["svo"]["table"]] == [512, 512]
    assert by_rule(result)["dead"]["chi2"] == 0
    alone, among = by_rule(run(many, gold, "--test", "svo"))["svo"], by_rule(result)["svo"]
    # Only Holm's correction, and the verdict that rests on it, depend on the other tests.
    assert alone["effect"]["p_holm"] < among["effect"]["p_holm"]
    alone["effect"].update({key: among["effect"][key] for key in ("p_holm", "verdict")})
    assert alone == among
    assert by_rule(run(many, gold, "--seed", 1))["svo"] != by_rule(result)["svo"]
    assert cli("significance", many, gold, "--subsets", 20) == cli(
        "significance", many, gold, "--subsets", 20
    )


def test_all_the_subsets_of_twenty_rules(run, many, gold):
    result = run(many, gold, "--subsets", "all", "--test", "svo")
    assert by_rule(result)["svo"]["table"] == [[2**17, 2**17, 2**18, 0], [2**18, 2**18, 0, 0]]
    assert "even a slight shift" in result["remarks"][0]


@pytest.mark.parametrize(
    "content",
    [
        "svo\nsvo, place\n{}\nplace\n",
        "\ufeff# mine\r\n{svo}\r\n\r\n{svo, place}  # the best\r\n-\r\nplace",
        "rules\nsvo\nsvo,place\n{}\nplace\n",
        "Rules\tratio\nsvo\t1\nsvo,place\t1\n\t0\nplace\t1\n",
    ],
)
def test_subsets_from_a_file(run, rules, gold, write, content):
    result = run(rules, gold, "--subsets", write("subsets.txt", content))
    assert by_rule(result)["svo"]["table"] == [[0, 0, 2, 0], [1, 1, 0, 0]]
    assert by_rule(result)["dead"]["p"] is None
    assert (
        result == ruledsl.significance(rules, gold, subsets=["svo", ["svo", "place"], [], "place"]).to_json()
    )


@pytest.mark.parametrize(("line", "fix"), [("svo.place", "svo,place"), ("svo,palce", "place")])
def test_a_mistyped_subset(cli, rules, gold, write, line, fix):
    outcome = cli("significance", rules, gold, "--subsets", write("subsets.txt", f"svo\n\n{line}\n"))
    assert outcome.status == 2
    assert "subsets.txt:3:" in outcome.err
    assert f"did you mean `{fix}`?" in outcome.err


def test_classes_that_separate_nothing_give_way_to_quartiles(run, cli, rules, write):
    weak = write("weak.conllu", conllu(PLACE, *[MISSED] * 9))
    found = by_rule(run(rules, weak, "--classes", "0.2,0.5,0.8"))["place"]
    assert (found["table"], found["p"], found["direction"]) == ([[16, 0, 0, 0]] * 2, None, "up")
    for options in ([], ["--classes", "quartiles"]):
        found = by_rule(run(rules, weak, *options))["place"]
        assert (found["bounds"], found["table"]) == ([0, 0.1, 1], [[0, 16], [16, 0]])
        assert (found["significant"], found["classes_adapted"]) == (True, not options)
    assert "uses the quartiles" in " ".join(cli("significance", rules, weak).out.split())


def test_few_rules_get_a_remark(cli, rules, many, gold):
    assert "five rules or fewer" in cli("significance", rules, gold).out
    assert "five rules or fewer" not in cli("significance", many, gold, "--only", "svo,d0,d1,d2,d3,d4").out


def test_rules_and_match_mode_can_be_chosen(run, rules, gold):
    assert list(by_rule(run(rules, gold, "--without", "dead,junk"))) == ["svo", "place", "glue"]
    glue = by_rule(run(rules, gold, "--match", "head"))["glue"]
    assert (glue["match"], glue["direction"]) == ("head", "none")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--test", "sov"], "did you mean `svo`?"),
        (["--test", "svo", "--without", "svo"], "svo"),
        (["--metric", "recal"], "unknown metric"),
        (["--match", "loose"], "unknown match mode"),
        (["--subsets", "1e3"], "not a whole number, `all` or a file"),
        (["--subsets", "0"], "at least 2"),
    ],
)
def test_bad_usage(cli, rules, gold, arguments, cause):
    outcome = cli("significance", rules, gold, *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err


@pytest.mark.parametrize("tests", [[], ["--test", "r2", "--test", "r3,r5"]])
def test_the_papers_experiment_fits_100_columns(cli, examples, monkeypatch, tests):
    monkeypatch.chdir(examples)
    outcome = cli("significance", "std:paper", "health.conllu", "exercise.conllu", *tests)
    assert outcome.status == 0
    assert "all 1,024 subsets of 10 rules" in " ".join(outcome.out.split())
    assert max(map(len, outcome.out.splitlines())) <= 100
