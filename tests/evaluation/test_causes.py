"""Each error gets the cause that a reader of the rules would give it."""

import json

import pytest

import ruledsl
from tests.parses import conllu

RULES = """
def actor(v, s): v[not has >mark] >nsubj s
rule svo: s <actor v[lemma!=own] >dobj o unless v >neg _ -> extract (s, v, o)
rule place: s <nsubj v[lemma=lives] >prep p >pobj o -> extract (s, v p, o)
rule hedged overrides svo: s <nsubj v >dobj o and v >aux m -> extract (m, m, m)
"""
CASES = {
    (
        "boundary",
        "object too short",
    ): "Owls | eat | small mice\nOwls/2/nsubj eat/0/ROOT small/4/amod mice/2/dobj",
    ("relation", None): "Owls | consume | mice\nOwls/2/nsubj eat/0/ROOT mice/2/dobj",
    ("reversed", None): "mice | eat | Owls\nOwls/2/nsubj eat/0/ROOT mice/2/dobj",
    ("guard", "svo: unless v >neg _"): "Bats | eat | figs\nBats/3/nsubj never/3/neg eat/0/ROOT figs/3/dobj",
    ("guard", "svo: v[not has >mark]"): "Bats | eat | figs\nIf/3/mark Bats/3/nsubj eat/0/ROOT figs/3/dobj",
    ("guard", "svo: several guards"): "Bats | own | figs\nBats/3/nsubj never/3/neg own/0/ROOT figs/3/dobj",
    (
        "guard",
        "svo: overridden by hedged",
    ): "Bats | eat | figs\nBats/3/nsubj may/3/aux eat/0/ROOT figs/3/dobj",
    (
        "test",
        "place: v[lemma=lives]",
    ): "Ann | works in | Rome\nAnn/2/nsubj works/0/ROOT in/2/prep Rome/3/pobj",
    ("argument", "another object"): "Ann | sold | May\nAnn/2/nsubj sold/0/ROOT it/2/dobj May/2/npadvmod",
    ("path", "<nsubj >attr"): "Ann | is | mayor\nAnn/2/nsubj is/0/ROOT mayor/2/attr",
    ("unwritten", None): "Ann | is | tall\nAnn/2/nsubj sleeps/0/ROOT",
}
pytestmark = pytest.mark.filterwarnings("ignore::ruledsl.errors.RuledslWarning")


@pytest.fixture
def files(write):
    gold = conllu(*(f"# triple = {case}" for case in CASES.values()))
    return write("my.rules", RULES), write("gold.conllu", gold)


def test_each_cause(files):
    errors = ruledsl.evaluate(*files).errors
    missed, wrong = errors.filter(error="missed"), errors.filter(error="wrong")
    assert missed.select("cause", "detail").rows() == list(CASES)
    assert missed["nearest"][0] == missed["given"][0][0] == "Owls | eat | mice"
    assert wrong["cause"].to_list() == ["boundary", "relation", "reversed", "unlabelled", "argument"]
    assert wrong["detail"].to_list() == ["svo", "svo", "svo", "hedged", "svo"]


@pytest.mark.parametrize("mode", ["exact", "head", "arguments", "carb", "benchie"])
def test_every_error_has_one_cause_however_the_files_are_cut(files, write, mode):
    parts = [
        write(f"parts/{i}.conllu", conllu(f"# triple = {case}")) for i, case in enumerate(CASES.values())
    ]
    whole, cut = ruledsl.evaluate(files[0], files[1], mode), ruledsl.evaluate(files[0], parts, mode)
    assert whole.errors.select(whole.corpora[0].errors.columns).equals(whole.corpora[0].errors)
    assert cut.errors["cause", "detail"].equals(whole.errors["cause", "detail"])
    assert cut.errors["corpus"].to_list() == [f"{i}.conllu" for i in whole.errors["sentence_index"]]
    assert set(cut.errors["sentence_index"]) == {0}


def test_the_terminal_and_json_count_the_causes(cli, files):
    out = cli("evaluate", *files).out
    assert (
        "11 missed triples, by cause:\n  4  a guard blocked it\n       1  svo: overridden by hedged\n" in out
    )
    assert "5 wrong triples, by cause:" in out and "Next: Narrow the guard" in out
    causes = json.loads(cli("evaluate", *files, "--errors", "--format", "json").out)["causes"]
    assert {"error": "missed", "cause": "path", "detail": "<nsubj >attr", "count": 1} in causes
