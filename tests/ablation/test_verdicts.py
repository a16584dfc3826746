"""Verdicts and advice, on cases that users meet and on random rules beside brute force."""

import json
import random
from itertools import product

import polars as pl
import pytest

import ruledsl
from ruledsl.engine.ruleset import RuleSet
from ruledsl.evaluation.gold.gold import Gold
from tests.parses import conllu
from tests.random_rules import Writer, corpus_of, tree

SVO = "s <nsubj v >dobj o -> extract (s, v, o)"
GLUE = "o >compound c -> merge"
PADDING = "".join(f"rule d{n}: path csubj expl -> extract\n" for n in range(14))


def lowers(n, label="blood pressure"):
    return (
        f"# triple = diet{n} | lowers | {label}\n"
        f"diet{n}/2/nsubj lowers/0/ROOT blood/4/compound pressure/2/dobj"
    )


@pytest.fixture
def gold(write):
    return write("gold.conllu", conllu(*map(lowers, range(20))))


def verdicts(text, gold, **options):
    result = ruledsl.significance(ruledsl.loads(text), gold, **options)
    effects = {",".join(test.rules): test.corpora[0].effect for test in result.tests}
    return {name: (effect.verdict, *effect.because_of) for name, effect in effects.items()}, result


@pytest.mark.parametrize(("padding", "subsets"), [("", None), (PADDING, None), (PADDING, 2)])
def test_idle_rules_of_every_kind(gold, padding, subsets):
    found, result = verdicts(
        f"""
        rule glue priority 5: {GLUE}
        rule svo overrides loose: {SVO}
        rule loose: v >dobj o -> extract (v, "of", o)
        rule inner: o >compound c -> extract (c, "in", o)
        rule late_merge: {GLUE}
        rule late_link: o >compound c -> link c >amod o
        rule late_drop: o >compound c -> drop c
        rule no_merge: o >amod a[lower=blood] >amod _ >dobj _ -> merge
        rule no_link: v >nsubj s >dobj o -> link s >amod o
        rule no_drop: v >xcomp w -> drop w
        {padding}""",
        gold,
        subsets=subsets,
    )
    assert found["svo"] == ("helps",)
    assert found["loose"] == ("shadowed", "svo")
    assert found["late_link"] == ("shadowed", "glue")
    assert found["late_drop"] == ("shadowed", "glue")
    assert found["late_merge"] == ("shadowed", "glue", "late_drop")
    assert found["inner"] == ("shadowed", "glue", "late_merge", "late_drop")
    assert {found[name] for name in ("no_merge", "no_link", "no_drop")} == {("never fires",)}
    assert "glue" not in result.removable


def test_a_rule_that_fires_in_one_combination_of_many_is_shadowed(gold):
    links = "".join(f"rule l{n} priority 9: v >dobj o -> link v >x{n} o\n" for n in range(14))
    needs = " ".join(f"and v >x{n} o" for n in range(7)) + "".join(f" unless v >x{n} o" for n in range(7, 14))
    found, _ = verdicts(f"{links}rule picky: v >dobj o {needs} -> drop o", gold, test="picky", subsets=2)
    assert found["picky"] == ("shadowed", *(f"l{n}" for n in range(7, 14)))


@pytest.mark.parametrize("copies", [2, 3])
@pytest.mark.parametrize(("copied", "other"), [(SVO, GLUE), (GLUE, SVO)])
def test_copies_are_redundant_and_one_is_kept(cli, write, gold, copied, other, copies):
    names = list("abc"[:copies])
    text = "".join(f"rule {name}: {copied}\n" for name in names) + f"rule other: {other}\n"
    found, result = verdicts(text, gold)
    for name in names:
        assert found[name] == ("redundant", *(each for each in names if each != name))
    assert result.removable == tuple(names[1:])
    assert f"Advice: remove {', '.join(names[1:])}. " in cli("significance", write("a.rules", text), gold).out
    assert verdicts(text, gold, test=[names])[0] == {",".join(names): ("helps",)}
    assert ruledsl.select(ruledsl.loads(text), gold).recommended.rules == ("a", "other")


def test_a_link_is_redundant_when_another_rule_gives_the_triples_that_it_leads_to(gold):
    found, result = verdicts(
        """
        rule bridge: v >dobj >compound c -> link v >dative c
        rule across: s <nsubj v >dative c -> extract (s, v, c)
        rule direct: s <nsubj v >dobj >compound c -> extract (s, v, c)""",
        gold,
    )
    assert found["bridge"] == found["across"] == ("redundant", "direct")
    assert result.removable == ("direct",)


def test_pairs(gold):
    _, result = verdicts(f"rule a: {SVO}\nrule b: {SVO}", ruledsl.read_gold(gold), match="head")
    assert [(p.rules, p.kind, p.triples) for p in result.corpora[0].pairs] == [(("a", "b"), "redundant", 20)]
    _, result = verdicts(f"rule a: {SVO}\nrule b: {GLUE}\nrule c: path nsubj -> extract", gold)
    assert [(p.rules, p.kind) for p in result.corpora[0].pairs] == [(("a", "b"), "cooperating")]


def test_junk_hurts_even_when_it_raises_the_ratio(write):
    gold = write("g.conllu", conllu(*(lowers(n, "pressure") for n in range(18)), lowers(18, "blood")))
    text = f"rule svo: {SVO}\nrule junk: s <nsubj v >dobj >compound o -> extract (s, v, o)"
    found, result = verdicts(text, gold)
    assert (found["junk"], result.tests[1].corpora[0].shift.direction) == (("hurts",), "up")


def test_a_dead_rule_in_good_company_is_not_significant(gold):
    listed = [[f"d{n}", *(["svo", "glue", "d0"] if n % 2 else [])] for n in range(1, 14)]
    _, result = verdicts(f"rule svo: {SVO}\nrule glue: {GLUE}\n{PADDING}", gold, test="d0", subsets=listed)
    assert result.tests[0].corpora[0].shift.test.p < 0.01
    assert not result.tests[0].significant_everywhere


def test_a_rule_that_helps_here_and_hurts_there(cli, write, gold):
    other = write("other.conllu", conllu(*(lowers(n, "pressure") for n in range(20))))
    arguments = "significance", write("a.rules", f"rule svo: {SVO}\nrule glue: {GLUE}"), gold, other
    assert "Helps on gold.conllu but hurts on other.conllu: glue." in cli(*arguments).out
    glue = json.loads(cli(*arguments, "--format", "json").out)["tests"][1]
    assert (glue["helps_in"], glue["hurts_in"]) == (["gold.conllu"], ["other.conllu"])


def test_long_names_fit_100_columns(cli, write, gold):
    rules = write("a.rules", f"rule {'s' * 60}: {SVO}\nrule {'g' * 18}: {GLUE}\n{PADDING}")
    outcome = cli("significance", rules, gold)
    assert max(map(len, outcome.out.splitlines())) <= 100
    assert outcome == cli("significance", rules, gold)


@pytest.mark.parametrize("seed", range(12))
def test_random_rules_beside_running_every_subset(seed):
    rng = random.Random(seed)
    corpus = corpus_of([tree(rng) for _ in range(4)])
    rules = Writer(rng, adjacent=seed % 3 == 0).rules(6)
    fires = {}
    for subset in product([False, True], repeat=6):
        ruleset = RuleSet([rule for rule, on in zip(rules.ruleset.rules, subset, strict=True) if on])
        fires[subset] = {found.rule.name.text for found in ruleset.run(corpus) if len(found.survivors())}

    def triples(gone):
        frame = rules.choose(None, list(gone)).ruleset.extract(corpus).frame.drop("rules")
        return frame.with_columns(pl.col(pl.String).str.to_lowercase()).unique().sort(pl.all())

    rules.vet = lambda corpus: None
    gold = Gold("random", corpus, triples([])[::2])
    result = ruledsl.significance(rules, gold, subsets=2, match="exact")
    for test in result.tests:
        (name,), effect = test.rules, test.corpora[0].effect
        assert (effect.verdict == "never fires") == (name not in set().union(*fires.values()))
        assert (effect.verdict in ("never fires", "shadowed")) == (name not in fires[(True,) * 6])
        assert bool(effect.because_of) == (effect.verdict in ("shadowed", "redundant"))
    scores = (ruledsl.evaluate(each, gold) for each in (rules, rules.choose(None, list(result.removable))))
    assert len({(score.extracted, score.correct) for score in scores}) == 1
    total = sum(test.corpora[0].effect.shapley for test in result.tests)
    assert total == pytest.approx(result.corpora[0].score)
