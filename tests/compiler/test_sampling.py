"""`check --corpus`."""

import json

import pytest

import ruledsl
from tests.parses import conllu

CORPUS = conllu(
    "Zinc/2/nsubj/NOUN causes/0/root/VERB/cause/Tense=Pres rash/2/obj/NOUN daily/2/dose/ADV",
    "Zinc/2/nsubj/NOUN blocks/0/root/VERB/block TNF/5/nn/NOUN -/5/punct/PUNCT α/2/obj/NOUN",
)
for glued in ("3\tTNF\ttnf\tNOUN\t_\t_\t5\tnn\t_\t", "4\t-\t-\tPUNCT\t_\t_\t5\tpunct\t_\t"):
    CORPUS = CORPUS.replace(f"{glued}_", f"{glued}SpaceAfter=No")
RULE = "rule r: s <nsubj v >dobj o {} -> extract (s, v, o)\n"


@pytest.fixture
def trial(write):
    return lambda text: ruledsl.check(write("a.rules", text), corpus=write("a.conllu", CORPUS))


@pytest.mark.parametrize(
    ("clause", "hint"),
    [
        ("and v[lemma=causes]", "the nearest is `cause`"),
        ("and s[form=zinc]", "the nearest is `Zinc`"),
        ("and o[lower=rsah]", "the nearest is `rash`"),
        ('and o[form="TNF-α"]', '`_[form=TNF] >@next _[form="-"] >@next _[form=α]`'),
        ("and o[form=/.*ing/]", "nothing"),
        ("and v[Tense=Past]", "nothing"),
        ("and v[lemma=aa | bb | cc | dd | ee]", "nothing"),
        ("and v >iobj _", "`obj`"),
        ("and v[has >dobj[lower=rsah]]", "the nearest is `rash`"),
    ],
)
def test_a_value_that_no_token_has(trial, clause, hint):
    idle, absent = trial(RULE.format(clause))
    assert (idle.code, absent.code) == ("never-fires", "absent-value")
    assert hint in absent.hint


def test_a_lexicon_is_blamed_only_for_its_slips(trial):
    [slip] = trial(
        "let $verbs = cause | induce | evoke | blocks | elicit\n" + RULE.format("and v[lemma=$verbs]")
    )
    assert (slip.span.text, slip.fix) == ("blocks", "block")


@pytest.mark.parametrize(
    "clause",
    ["", "and v >dose _", "and v[pos=VERB | AUX] >(obj | iobj) _", "and v >@next _", 'and v[Mood=""]'],
)
def test_no_false_alarm(trial, clause):
    assert trial(RULE.format(clause)) == []


@pytest.mark.parametrize("rule", ["", RULE.format("and v[not is causal]")])
def test_a_value_in_a_definition(trial, rule):
    assert [(each.code, each.fix) for each in trial(f"def causal(v): v[lemma=causes]\n{rule}")] == [
        ("absent-value", "cause")
    ]


def test_silencing(trial):
    assert trial("# ruledsl: ignore[never-fires, absent-value]\n" + RULE.format("and v[lemma=cure]")) == []


def test_a_rule_that_is_always_overridden(trial):
    [idle] = trial(RULE.format("") + "rule wide overrides r: path dobj nsubj -> extract")
    assert (idle.span.text, idle.message) == ("r", "every match of `r` is overridden")


def test_rules_that_cannot_run_are_not_tried(trial):
    assert [each.code for each in trial("rule r: a -> drop b")] == ["unbound-name"]


def test_the_command(cli, write):
    rules, corpus = write("a.rules", RULE.format("and v[lemma=causes]")), write("a.conllu", CORPUS)
    status, out, _ = cli("check", rules, "--corpus", corpus, "--format", "json")
    assert (status, [each["code"] for each in json.loads(out)]) == (0, ["never-fires", "absent-value"])
    assert cli("check", rules, "--corpus", write("empty.conllu", "")).status == 2
    assert cli("check", rules, "--corpus", corpus.with_name("gone.conllu")).status == 2
