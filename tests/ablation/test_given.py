"""`--table` and `--ratios`."""

import json
import subprocess
import sys

import pytest

import ruledsl

CLEAN = "rules\tratio\nr1,r2\t0.2\nr2\t0.17\nr1\t0.5\n\t0\nr1,r10\t1\n"


def first(outcome):
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)["tests"][0]["corpora"][0]


def prose(outcome):
    return " ".join(outcome.out.split())


@pytest.mark.parametrize(
    ("table", "chi2", "p"),
    [
        ("8,5,7,9/8,7,12,10", 0.743, 0.8631),
        ("7,8,7,6/8,9,5,7", 0.5184, 0.9148),
        ("10, 12, 6, 7 / 8, 7, 5, 9", 1.3281, 0.7225),
        ("11 11 5 6/5 7 8 8", 3.7321, 0.2919),
    ],
)
def test_the_papers_four_tables(cli, table, chi2, p):
    found = first(cli("significance", "--table", table, "--format", "json"))
    assert (round(found["chi2"], 4), found["df"], round(found["p"], 4)) == (chi2, 3, p)
    assert (found["significant"], found["effect"]) == (False, None)


def test_the_papers_table_1(cli, data):
    found = first(
        cli("significance", "--ratios", data / "paper/table1.tsv", "--test", "r2", "--format", "json")
    )
    assert found["table"] == [[2, 2, 2, 1], [8, 7, 3, 0]]
    assert (round(found["chi2"], 4), round(found["p"], 4)) == (3.3951, 0.3346)
    assert found["p_exact"] is not None


@pytest.mark.parametrize(
    ("table", "direction", "words"),
    [
        ("5,10,20,30/30,20,10,5", "up", "Significant: subsets with T fall in higher classes"),
        ("30,20,10,5/5,10,20,30", "down", "lower classes than those without, so it does harm"),
        ("30,5,5,30/5,30,30,5", "mixed", "neither plainly higher nor lower"),
        ("10,20/20,40", "none", "fall in the same classes"),
        ("9,0,0,0/7,0,0,0", "none", "No test: every subset falls in one class, [0, 0.2)."),
        ("0,0/5,5", None, "No test: no subset contains T."),
    ],
)
def test_the_direction_and_its_sentence(cli, table, direction, words):
    assert first(cli("significance", "--table", table, "--format", "json"))["direction"] == direction
    assert words in prose(cli("significance", "--table", table))


def test_significant_everywhere_needs_every_corpus():
    strong, weak = [[5, 30], [30, 5]], "8,5,7,9/8,7,12,10"
    assert ruledsl.significance_of_table(strong, strong).to_json()["tests"][0]["significant_everywhere"]
    assert not ruledsl.significance_of_table(strong, weak).to_json()["tests"][0]["significant_everywhere"]


def test_many_classes_fit_the_width(cli):
    row = ",".join(["1000"] * 30)
    lines = cli("significance", "--table", f"{row}/{row}").out.splitlines()
    assert any("class 30" in line for line in lines)
    assert max(map(len, lines)) <= 100


def test_scipy_stats_is_not_imported_for_a_full_table():
    code = "import ruledsl, sys; ruledsl.significance_of_table('9,9/7,8')\n"
    code += "sys.exit('scipy.stats' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--table", "1,2,3"], "needs 2 rows"),
        (["--table", "1,2,3/4,5"], "3 and 2 counts"),
        (["--table", "1,-2/4,5"], "`-2` is not a count"),
        (["--table", "1,2.5/4,5"], "`2.5` is not a count"),
        (["--table", "1,,2/4,5,6"], "a count is missing"),
        (["--table", "0,0/0,0"], "every count is 0"),
        (["--table", "1,2/3," + "9" * 400], "more than 4,194,304"),
        (["--table", "1,2/3,4", "--alpha", "5"], "5% is written 0.05"),
        (["--table", "1,2/3,4", "--alpha", "nan"], "--alpha must be"),
        (["--table", "1,2/3,4", "--seed", "-1"], "--seed must be"),
        (["--table", "1,2/3,4", "--classes", "quartiles"], "already in classes"),
        (["--table", "1,2/3,4", "--classes", "0.1,0.2"], "gives 3 classes, but the table has 2"),
        (["--table", "1,2/3,4", "--subsets", "all"], "--subsets can't go with it"),
        (["--table", "1,2/3,4", "--test", "a", "--test", "b"], "give --test once"),
        (["--ratios", "a.tsv", "b.tsv"], "repeat --ratios"),
        (["--ratios", "absent.tsv"], "absent.tsv: no such file"),
        (["std:paper"], "at least one GOLD"),
    ],
)
def test_bad_usage(cli, arguments, cause):
    outcome = cli("significance", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'Rules,Ratio\r\n"r1,r2",0.2\r\nr2,0.17\r\nr1,0.5\r\n,0\r\n"r10, r1",1\r\n'),
        ("b.csv", "rules;ratio\nr1,r2;0,2\nr2;0,17\nr1;0,5\n-;0\nr1,r10;1,0\n"),
        ("c.csv", "rules,ratio\n{r1, r2},20%\n{r2},17 %\n{r1},50%\n{},0%\n{r1, r10},100%\n"),
        ("d.tsv", "ratio\trules\n18/90\tr1 r2\n1.7e-1\tr2\n.5\t['r1']\n0\t∅\n1\tr1+r10\n"),
    ],
)
def test_ratios_as_people_write_them(write, name, content):
    def tables(ratios):
        tests = ruledsl.significance_of_ratios(ratios).to_json()["tests"]
        return [(test["rules"], test["corpora"][0]["table"]) for test in tests]

    expected = [
        (["r1"], [[0, 1, 1, 1], [2, 0, 0, 0]]),
        (["r2"], [[1, 1, 0, 0], [1, 0, 1, 1]]),
        (["r10"], [[0, 0, 0, 1], [2, 1, 1, 0]]),
    ]
    assert tables(write(name, content)) == tables(write("clean.tsv", CLEAN)) == expected
    assert tables([(["r1", "r2"], 0.2), ("r2", 0.17), ({"r1"}, 0.5), ((), 0), ("r1,r10", 1)]) == expected


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("{r1.r2,r7}\t0.89", ":7: `r1.r2` is not a rule name"),
        ("R2,r7\t0.89", ":7: `R2` is `r2` in an earlier row"),
        ("Mean\t0.37", ":7: `Mean` looks like a summary"),
        ("r7\t89", ":7: `89` is not a ratio from 0 to 1"),
        ("r7\t-0.1", ":7: `-0.1` is not a ratio"),
        ("r7\tNaN", ":7: `NaN` is not a ratio"),
        ("r7\t0/0", ":7: `0/0` is not a ratio"),
        ("r7\t", ":7: the ratio is missing"),
    ],
)
def test_bad_rows_are_refused_with_their_line(cli, write, row, cause):
    outcome = cli("significance", "--ratios", write("a.tsv", CLEAN + row))
    assert outcome.status == 2
    assert cause in outcome.err


@pytest.mark.parametrize(("test", "hint"), [("r1.r2", "`r1,r2`"), ("R10", "`r10`"), ("", "--test r1")])
def test_a_mistyped_test(cli, write, test, hint):
    outcome = cli("significance", "--ratios", write("a.tsv", CLEAN), "--test", test)
    assert outcome.status == 2
    assert hint in outcome.err


def test_a_repeated_subset_is_counted_and_reported(cli, write):
    outcome = cli("significance", "--ratios", write("a.tsv", CLEAN + "r2,r1\t0.2"), "--format", "json")
    assert sum(map(sum, first(outcome)["table"])) == 6
    assert "a.tsv:7: this subset was listed before" in outcome.err


def test_corpora_need_not_list_the_same_rules(write):
    files = [write("a.tsv", CLEAN), write("b.tsv", "rules\tratio\nr1\t0.1\nr3\t0.9\n")]
    here, there = ruledsl.significance_of_ratios(files, "r2").to_json()["tests"][0]["corpora"]
    assert here["p"] is not None
    assert (there["table"], there["p"]) == ([[0, 0, 0, 0], [1, 0, 0, 1]], None)
