"""The advice of `significance`, and the rules that neither it nor `select` may leave out."""

import json
import random
import re
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import ruledsl
from ruledsl.ablation.guards import ExampleGuard
from ruledsl.ablation.options import SignificanceOptions
from ruledsl.ablation.shift import _Sample
from ruledsl.api.experiment import Experiment
from ruledsl.authoring.examples import run_examples
from ruledsl.engine.ruleset import RuleSet
from ruledsl.evaluation.options import EvaluateOptions
from ruledsl.syntax import ast
from tests.ablation.simulation import follow_advice
from tests.parses import conllu
from tests.random_rules import Writer, corpus_of, tree

NOUNS = "rule nouns priority 10: path >(compound | amod) -> merge\n"
SVO = "rule svo: s <nsubj v >dobj o -> extract (s, v, o)\n"
GUARD = "rule denied{}: v >neg _ -> drop v\n"
EXAMPLE = '    example "Vaccines do not cause autism." gives nothing\n'


def stated(n, label=True):
    return f"# triple = drug{n} | causes | pain\n" * label + f"drug{n}/2/nsubj causes/0/ROOT pain/2/dobj"


def denied(n, label=True):
    """With `label`, a labeller has overlooked the denial, so a guard costs a triple."""
    words = f"diet{n}/4/nsubj does/4/aux not/4/neg cause/0/ROOT pain/4/dobj"
    return f"# triple = diet{n} | cause | pain\n" * label + words


@pytest.fixture
def health(examples):
    return examples / "health.conllu"


@pytest.fixture
def careless(write):
    return write("careless.conllu", conllu(*map(stated, range(20)), *map(denied, range(6))))


def advice_on(text, gold, **options):
    return ruledsl.significance(ruledsl.loads(text), gold, **options).advice


def reasons(result):
    return {each.rule: each.reason for each in result.kept}


def test_a_rule_that_only_junk_covers_stays(cli, write, health):
    rules = write("a.rules", NOUNS + SVO + "rule loose: s <nsubj v >_ o -> extract (s, v, o)")
    for options in ([], ["--test", "svo"]):
        _, out, warnings = cli("significance", rules, health, *options)
        assert warnings == ""
        assert out.startswith("Advice: remove loose. The F1 goes from 0.188 to 0.312.\n")
        assert "redundant, but keep" in out
        assert not re.search("can be removed|can go", out, re.IGNORECASE)
    result = json.loads(cli("significance", rules, health, "--format", "json").out)
    assert (result["advice"]["remove"], result["removable"]) == (["loose"], [])
    assert result["advice"]["score_after"] == pytest.approx(0.312, abs=5e-4)


@pytest.mark.parametrize(("copies", "dead"), [(2, 0), (3, 0), (3, 20)])
def test_all_copies_of_junk_go(health, copies, dead):
    junk = "".join(f"rule junk{n}: s <_ v >_ o -> extract (s, v, o)\n" for n in range(copies))
    padding = "".join(f"rule dead{n}: path csubj expl -> extract\n" for n in range(dead))
    advice = advice_on(NOUNS + SVO + junk + padding, health)
    assert advice.remove == tuple(f"junk{n}" for n in range(copies))
    assert (advice.score_before, advice.score_after) == pytest.approx((0.052, 0.312), abs=5e-4)


def test_junk_in_few_sentences_goes_and_no_line_defends_it(cli, examples, health, tmp_path):
    page = tmp_path / "page.html"
    out = cli("significance", "std:paper", health, examples / "exercise.conllu", "--report", page).out
    assert out.startswith("Advice: remove r2, r3, r5. The mean F1 goes from 0.472 to 0.733.\n")
    assert all("remove" in line for line in out.splitlines() if line.startswith("  r5  "))
    assert "no reason to drop" not in out + page.read_text("utf-8")


def test_a_gain_from_one_or_two_sentences_is_not_followed(write):
    rare = "rule rare: s <nsubj v >dative o -> extract (s, v, o)"
    for wrong, removed in ((2, ()), (6, ("rare",))):
        others = (f"a{n}/2/nsubj b/0/ROOT c/2/dative" for n in range(wrong))
        gold = write("g.conllu", conllu(*map(stated, range(20)), *others))
        assert advice_on(SVO + rare, gold).remove == removed


def test_no_corpus_pays_for_a_gain_on_another(write, careless):
    careful = conllu(*map(stated, range(40)), denied(0, label=False))
    rules = SVO + GUARD.format("")
    assert advice_on(rules, careless).remove == ("denied",)
    assert advice_on(rules, [careless, write("careful.conllu", careful)]).remove == ()


def test_a_fixed_rule_stays(cli, write, careless):
    rules = write("a.rules", SVO + GUARD.format(" fixed"))
    result = ruledsl.significance(rules, careless)
    assert ([test.rules for test in result.tests], result.advice.remove) == ([("svo",)], ())
    tested = ruledsl.significance(rules, careless, "denied")
    assert (tested.tests[0].corpora[0].effect.verdict, tested.advice.remove) == ("hurts", ())
    assert [each.rules for each in ruledsl.select(rules, careless).front] == [("svo", "denied")]
    for command in ("significance", "select"):
        assert "Kept as fixed: denied." in cli(command, rules, careless).out
    assert "every rule is fixed" in cli("select", rules, careless, "--only", "denied").err


@pytest.mark.model
def test_bundled_guards_stay(write, tmp_path):
    claims = [
        f"There is no evidence that {drug} causes pain." for drug in ("zinc", "tea", "salt", "rain", "oil")
    ]
    rows = [f"{claim}\t{claim.split()[5]}\tcauses\tpain\n" for claim in claims]
    gold = write(
        "g.tsv", "sentence\tsubject\trelation\tobject\nAnn sold cars.\tAnn\tsold\tcars\n" + "".join(rows)
    )
    rules = ruledsl.loads('use "std:arguments"\nrule mine: s <subject v >object o -> extract (s, v, o)')
    assert ruledsl.significance(rules, gold).advice.remove == ()
    ruledsl.select(rules, gold).write(best := tmp_path / "best.rules")
    # The guards still hold in the written file.
    again = ruledsl.select(best, gold).rules
    assert "causes" not in again.extract(text=claims[0]).to_polars()["relation"]


def test_bundled_edits_are_fixed_unless_a_test_names_them(health):
    rules = ruledsl.loads('use "std:paper"\n' + SVO).choose("r0,r1,r4,r7,svo")
    result = ruledsl.significance(rules, health)
    assert result.rules == ("r1", "svo")
    assert reasons(result.advice) == dict.fromkeys(("r0", "r4", "r7"), "fixed")
    tested = ruledsl.significance(rules, health, "r4")
    assert tested.rules == ("r1", "r4", "svo")
    assert {rule for rule, reason in reasons(tested.advice).items() if reason == "fixed"} == {"r0", "r7"}


@pytest.mark.model
def test_no_set_is_offered_in_which_an_example_fails(cli, write, careless):
    rules = write("a.rules", SVO + EXAMPLE + GUARD.format(""))
    assert ruledsl.significance(rules, careless).advice.remove == ()
    assert [each.rules for each in ruledsl.select(rules, careless).front] == [("svo", "denied")]
    for command in ("significance", "select"):
        assert "an example would fail without it: denied (for svo)." in cli(command, rules, careless).out
    unrelated = SVO + '    example "Smoking causes cancer." gives ("Smoking", "causes", "cancer")\n'
    assert advice_on(unrelated + GUARD.format(""), careless).remove == ("denied",)


@pytest.mark.model
def test_the_example_of_a_definition_keeps_the_edit_that_it_needs(cli, write, careless):
    definition = "# ruledsl: ignore[unused-def]\ndef svo(s, o): s <nsubj >dobj o\n"
    assert advice_on(SVO + GUARD.format("") + definition, careless).remove == ("denied",)
    rules = write("a.rules", SVO + GUARD.format("") + definition + EXAMPLE)
    for command in ("significance", "select"):
        assert "an example would fail without it: denied (for def svo)." in cli(command, rules, careless).out


def test_with_no_model_a_rule_that_an_example_may_need_stays(careless):
    advice = advice_on(SVO + EXAMPLE + GUARD.format(""), careless, model="absent_model")
    assert (advice.remove, reasons(advice)) == ((), {"denied": "unchecked example"})


@pytest.mark.parametrize("match", ["arguments", "head"])
@pytest.mark.parametrize("copies", [1, 2])
def test_a_rule_that_changes_what_the_mode_cannot_see_stays(health, match, copies):
    verbs = "".join(f"rule verbs{n} priority 10: path >(aux | neg) -> merge\n" for n in range(copies))
    result = ruledsl.select(ruledsl.loads(NOUNS + SVO + verbs), health, match=match)
    assert result.recommended.rules == ("nouns", "svo", "verbs0")
    assert reasons(result)["verbs0"] == "wording"
    assert copies > 1 or all("verbs0" in each.rules for each in result.front)


def test_an_extraction_that_differs_only_in_unseen_words_stays(careless):
    other = "rule negated: s <nsubj v >dobj o and v >neg n -> extract (s, n v, o)"
    result = ruledsl.select(ruledsl.loads(SVO + other), careless, match="arguments")
    assert reasons(result) == {"negated": "wording"}


def test_a_guard_that_the_labels_never_try_stays(write):
    gold, rules = write("g.conllu", conllu(*map(stated, range(20)))), SVO + GUARD.format("")
    unread = "rule unread: v >dobj o -> link v >mine o"
    assert advice_on(rules + unread, gold).remove == ("unread",)
    result = ruledsl.select(ruledsl.loads(rules + unread), gold)
    assert (result.recommended.rules, reasons(result)) == (("svo", "denied"), {"denied": "no evidence"})


def test_repeats_of_a_sentence_are_one_piece_of_evidence(write):
    once, often = (
        ruledsl.significance(ruledsl.loads(SVO), write("g.conllu", conllu(*[stated(0)] * n))) for n in (1, 8)
    )
    assert often.tests == once.tests
    assert often.tests[0].corpora[0].effect.verdict == "too little evidence"


def test_a_p_at_the_floor_of_sampling_is_shown_as_a_bound(cli, examples, health):
    golds = health, examples / "exercise.conllu"
    effect = ruledsl.significance("std:paper", golds).tests[0].corpora[0].effect
    assert (effect.exact, effect.p, effect.p_is_bound) == (False, 1e-4, True)
    assert re.search(r"  r0 .* <0\.002 .* helps", cli("significance", "std:paper", *golds).out)


@pytest.mark.parametrize(("outside", "tested"), [(0, False), (1, False), (9, False), (40, True)])
def test_a_few_subsets_outside_one_class_make_no_test(outside, tested):
    scores = np.where(np.arange(1024) < outside, 0.4, 0.0)
    shift = _Sample(scores, SignificanceOptions()).shift(lambda values: values[:512])
    assert (shift.test.p is not None, shift.test.significant) == (tested, tested)


@pytest.mark.parametrize("seed", range(15))
def test_failing_examples_are_those_of_running_each_subset(seed):
    rng = random.Random(seed)
    check_guard(corpus_of([tree(rng) for _ in range(3)]), Writer(rng).rules(5).ruleset.rules)


@pytest.mark.filterwarnings("ignore:.* would ")
@pytest.mark.parametrize(
    "rules",
    [
        "rule up: _ >obj o -> attach _ >root o  rule down: v >obj o -> attach o >acl v",
        "rule one: _ >obj o -> set o.lemma = a  rule two: _ >obj o -> set o.lemma = b",
        "rule one: _ >obj o -> set o.lemma = a  rule two: _ >obj o -> set o.lemma = b"
        "  rule veto priority 1 overrides two: v >obj o -> extract (v, v, o)",
        "rule cycle: v >obj o -> attach o >acl v  rule first priority 1: _ >nsubj s -> set s.lemma = a",
    ],
)
def test_an_example_may_fail_because_its_edit_is_refused_or_no_longer_is(rules, write):
    sentences = "# triple = a | b | c\na/2/nsubj b/0/root c/2/obj", "b/0/root c/1/obj", "a/2/nsubj b/0/root"
    path = write("c.conllu", conllu(*sentences))
    check_guard(ruledsl.read_gold(path).corpus, ruledsl.loads(rules).ruleset.rules)


def check_guard(corpus, rules):
    """Give each rule the examples that hold in the full set, and compare the guard with running them."""
    corpus.sentences = corpus.sentences.with_columns(doc_id="sentence_id")
    places = {str(place): place for place in range(3)}

    def results(chosen):
        return list(run_examples(RuleSet(chosen), chosen, corpus, places))

    def with_examples(rule, gives):
        examples = tuple(ast.Example(rule.span, text, gives(text)) for text in places)
        return replace(rule, examples=examples)

    found = {
        (r.rule, r.sentence): r.found for r in results([with_examples(rule, lambda _: ()) for rule in rules])
    }
    rules = [with_examples(rule, lambda text, rule=rule: found[rule.name.text, text]) for rule in rules]
    subsets = np.array(list(product([False, True], repeat=len(rules))))
    examples = ExampleGuard(RuleSet(rules), len(rules), lambda sentences: corpus)
    cubes = examples.failures(subsets) if examples.at_risk(subsets) else []
    for subset in subsets:
        failing = {
            rules[rule].name.text for rule, cube in cubes if ((cube == 0) | ((cube > 0) == subset)).all()
        }
        chosen = [rule for rule, on in zip(rules, subset, strict=True) if on]
        assert failing == {each.rule for each in results(chosen) if not each.passed}


@pytest.mark.filterwarnings("ignore")
def test_following_the_advice_never_loses_and_mostly_reaches_the_best_subset():
    before, after, _, advised, best = np.array([follow_advice(seed) for seed in range(33)]).T
    assert (after >= before).all()
    assert (best - advised <= 0.02).mean() >= 0.9


@pytest.mark.model
@pytest.mark.filterwarnings("ignore")
def test_the_advice_on_the_causal_rules_is_sound(data):
    gold = ruledsl.read_gold(data / "domains/phee-dev.tsv", "held-out")
    result = ruledsl.significance("std:causal", gold, match="arguments")
    advice, rules = result.advice, ruledsl.load("std:causal")
    left = rules.choose(None, advice.remove)
    assert (
        advice.score_before
        <= advice.score_after
        == pytest.approx(ruledsl.evaluate(left, gold, "arguments").f1)
    )
    assert ruledsl.test(left).passed
    assert any(test.significant_everywhere for test in result.tests)


@pytest.mark.parametrize(("verbs", "everything"), [("v{}", True), ("v0", False)])
def test_all_combinations_of_edits_are_matched_only_if_few_fire_together(write, verbs, everything):
    drops = "".join(f"rule d{n}: v[form={verbs.format(n)}] >dobj _ -> drop v\n" for n in range(8))
    sentences = (f"# triple = a | v{n} | b\na/2/nsubj v{n}/0/ROOT b/2/dobj" for n in range(8))
    experiment = Experiment(ruledsl.loads(SVO + drops), EvaluateOptions())
    gold = ruledsl.read_gold(write("a.conllu", conllu(*sentences)))
    evaluator = experiment.evaluator([gold], "f1")
    singles = ~np.eye(9, dtype=bool)
    assert evaluator.match(singles).covers(np.zeros((1, 9), bool)) == everything
    reruns = [ruledsl.evaluate(experiment.rules.choose(without=n), gold).f1 for n in experiment.names]
    assert evaluator.scores(singles)[0] == pytest.approx([each or 0 for each in reruns])
