"""Suggested rules, on sentences whose pattern is known."""

import json
import random

import numpy as np
import pytest

import ruledsl
from ruledsl.api import suggestion
from ruledsl.errors import RuledslError
from ruledsl.evaluation.evaluation import score
from ruledsl.synthesis.induction import search
from ruledsl.synthesis.induction.entity_types import usable_mentions
from ruledsl.synthesis.induction.graphs import graphs
from ruledsl.synthesis.induction.shapes import Dependents, PhraseShape, best_shape
from tests.parses import conllu

MERGE = "rule np priority 10: path (compound | amod) -> merge\n"


def active(a, verb, b, label=None):
    words = f"{a}/2/nsubj/NOUN {verb}s/0/ROOT/VERB/{verb} acute/4/amod/ADJ {b}/2/dobj/NOUN"
    return f"# triple = {a} | {label} | acute {b}\n{words}" if label else words


def negated(a, b, label=None):
    words = f"{a}/4/nsubj/NOUN does/4/aux/AUX/do not/4/neg/PART cause/0/ROOT/VERB {b}/4/dobj/NOUN"
    return f"# triple = {a} | {label} | {b}\n{words}" if label else words


def induced(a, b):
    words = f"{a}/2/npadvmod/NOUN induced/3/amod/VERB/induce {b}/0/ROOT/NOUN"
    return f"# triple = {a} | induced | {b}\n{words}"


def carried(a, b):
    words = f"{a}/2/compound/NOUN therapy/3/nsubj/NOUN causes/0/ROOT/VERB/cause {b}/3/dobj/NOUN"
    return f"# triple = {a} | causes | {b}\n{words}"


def mixed(first=0):
    pairs = [(f"drug{i}", f"ill{i}") for i in range(first, first + 60)]
    return [
        *(active(a, verb, b, f"{verb}s") for verb in ("cause", "trigger") for a, b in pairs[:10]),
        *(active(a, "treat", b) for a, b in pairs[10:30]),
        *(induced(a, b) for a, b in pairs[30:40]),
        *(carried(a, b) for a, b in pairs[40:50]),
    ]


def complaints(path):
    """The merge may be left with no rule after it, as it was before."""
    return [each for each in ruledsl.check(path) if each.code != "unseen-edit"]


@pytest.fixture
def no_model(monkeypatch):
    """Examples are parsed by spaCy, which most of these tests can do without."""
    real = suggestion.suggestions.suggest
    monkeypatch.setattr(suggestion.suggestions, "suggest", lambda *a: real(*a[:4], lambda _: None, *a[5:]))


@pytest.fixture
def learn(write, no_model):
    def run(sentences, rules=MERGE, **options):
        found = ruledsl.suggest(write("my.rules", rules), write("gold.conllu", conllu(*sentences)), **options)
        extended = write("both.rules", rules + found.text)
        assert not complaints(extended)
        return found, extended

    return run


def triples(rules, write, *sentences):
    return ruledsl.load(rules).ruleset.extract(ruledsl.read(write("new.conllu", conllu(*sentences)))).texts()


@pytest.mark.parametrize("match", ["exact", "head", "arguments", "carb", "benchie"])
def test_the_rules_carry_over_to_new_words(learn, write, match):
    found, extended = learn(mixed(), match=match)
    new = ruledsl.evaluate(extended, write("new.conllu", conllu(*mixed(100))), match)
    assert new.f1 == found.after.f1 == pytest.approx(sum(rule.gain for rule in found.rules))
    assert new.ratio == 1 and new.precision >= (0.8 if match == "carb" else 1)


def test_a_second_run_adds_only_what_is_new_under_new_names(learn, write):
    first, extended = learn(mixed()[:40])
    second, both = learn(mixed()[:50], extended.read_text())
    assert not {rule.rule for rule in first.rules} & {rule.rule for rule in second.rules}
    assert second.before.f1 < second.after.f1 == 1 and "let $denials" not in second.text
    third, _ = learn(mixed()[:50], both.read_text())
    assert (third.text, len(third)) == ("", 0)


def test_denials_give_nothing(learn, write):
    _, extended = learn(mixed())
    assert not triples(
        extended,
        write,
        negated("tea", "gout"),
        "tea/2/nsubj/NOUN causes/0/ROOT/VERB/cause no/4/det gout/2/dobj/NOUN",
        "tea/3/nsubj/NOUN may/3/aux cause/0/ROOT/VERB gout/3/dobj/NOUN",
        "neither/2/preconj tea/5/nsubj/NOUN nor/2/cc gin/2/conj/NOUN cause/0/ROOT/VERB gout/5/dobj/NOUN",
        "no/2/det sign/0/ROOT that/5/mark tea/5/nsubj/NOUN causes/2/acl/VERB/cause gout/5/dobj/NOUN",
        "without/0/ROOT tea/3/npadvmod/NOUN induced/4/amod/VERB/induce gout/1/pobj/NOUN",
    )


def test_a_negation_that_the_labels_keep_stays_in_the_triple(learn, write):
    _, extended = learn([*mixed(), *(negated(f"a{i}", f"b{i}", "does not cause") for i in range(9))])
    none = "tea/2/nsubj/NOUN causes/0/ROOT/VERB/cause no/4/det gout/2/dobj/NOUN"
    assert triples(extended, write, negated("tea", "gout"), none) == [("tea", "does not cause", "gout")]


def test_the_guard_goes_if_the_labels_ignore_negation(learn, write):
    sentences = [active(f"a{i}", "cause", f"b{i}", "LINK") for i in range(20)]
    found, extended = learn([*sentences, *(negated(f"c{i}", f"d{i}", "LINK") for i in range(9))])
    assert triples(extended, write, negated("tea", "gout")) == [("tea", "LINK", "gout")]
    assert "no guard" in found.text


@pytest.mark.parametrize("match", ["head", "arguments", "carb"])
def test_a_mode_that_overlooks_the_negation_does_not_lift_the_guard(learn, write, match):
    sentences = [active(f"a{i}", "cause", f"b{i}", "causes") for i in range(20)]
    _, extended = learn(
        [*sentences, *(negated(f"c{i}", f"d{i}", "not cause") for i in range(9))], match=match
    )
    assert all("not" in relation for _, relation, _ in triples(extended, write, negated("tea", "gout")))
    assert not triples(extended, write, "tea/2/nsubj/NOUN causes/0/ROOT/VERB/cause no/4/det gout/2/dobj/NOUN")


def test_known_names_pick_out_the_arguments_where_the_path_cannot(learn, write):
    words = "{0}/0/ROOT/NOUN and/1/cc {1}/1/conj/NOUN"
    named = [
        f"# triple = p{i % 5} | binds | q{i % 7}\n" + words.format(f"p{i % 5}", f"q{i % 7}")
        for i in range(30)
    ]
    found, extended = learn([*named, *(words.format(f"a{i}", f"b{i}") for i in range(300))], "")
    assert "$names" in found.text
    assert triples(extended, write, words.format("p0", "q6"), words.format("tea", "gin")) == [
        ("p0", "binds", "q6")
    ]


def test_labels_that_only_memory_explains_give_no_rule(learn):
    """Each verb is labelled in one sentence, twice over, so a list of them is perfect until it is tried."""
    words = "a{0}/2/nsubj/NOUN v{0}/0/ROOT/VERB b{0}/2/dobj/NOUN c{0}/3/conj/NOUN"
    labels = "# triple = a{0} | v{0} | b{0}\n# triple = a{0} | v{0} | c{0}\n"
    found, _ = learn([(labels * (i < 10) + words).format(i) for i in range(200)], "")
    assert not found.rules


def test_odd_words_and_labels_are_written_safely(learn, write):
    words = 'a{0}/2/sub"j/NOUN {1}/0/ROOT/VERB b{0}/2/with/NOUN'
    sentences = [
        f'# triple = a{i} | "#\\ | b{i}\n' + words.format(i, ['x"y', "and", "#"][i % 3]) for i in range(18)
    ]
    found, _ = learn([*sentences, *(words.format(i, f"v{i}") for i in range(20, 90))], "")
    assert found.after.f1 == 1


@pytest.mark.parametrize("match", ["exact", "head"])
def test_the_text_extracts_what_the_search_counted(examples, write, no_model, match):
    gold, rules = ruledsl.read_gold(examples / "health.conllu"), ruledsl.loads(MERGE)
    stages = graphs(rules.program, rules.ruleset, gold.corpus)
    mentions = usable_mentions(rules.program, gold.corpus)
    state = search.RuleSearch(gold, match, rules.ruleset.extract(gold.corpus).frame, stages, mentions, 0, 0.2)
    state.findings()
    counted = state.triples.filter(state.covered[-1].take(state.key))
    found = ruledsl.suggest(rules, gold, match)
    run = ruledsl.evaluate(write("both.rules", MERGE + found.text), gold, match)
    expected = score((), counted.with_columns(rules=[]), gold, match)
    assert (run.extracted, run.correct) == (expected.extracted, expected.correct)
    assert run.f1 == found.after.f1 > 0.7


def test_the_guard_holds_when_the_labels_fit_several_schemes(learn, write):
    _, extended = learn([active(f"drug{i}", "cause", f"ill{i}", "causes") for i in range(10)])
    assert len(triples(extended, write, active("salt", "cause", "thirst"))) == 1
    assert not triples(extended, write, negated("salt", "thirst"))


def test_a_rule_keeps_the_order_of_the_labelled_arguments(learn):
    later = "# triple = a{0} | v | b{0}\nb{0}/2/dobj/NOUN v/0/ROOT/VERB a{0}/2/nsubj/NOUN"
    earlier = "c{0}/2/nsubj/NOUN v/0/ROOT/VERB d{0}/2/dobj/NOUN"
    found, _ = learn([each.format(i) for each in (later, earlier) for i in range(10)], "")
    assert "where s after o" in found.text and found.after.f1 == 1


MODULE = """
private let $denial_edges = neg | det | advmod | preconj | cc | aux | mark | case | nsubj
let $denials = never
def doer(v, s): v >nsubj s
{0}rule via_cause priority 5: s <doer v >dobj o -> link s >affects o
"""


@pytest.mark.parametrize(
    ("private", "rules", "step"),
    [
        ("", 'use "module.rules" as m\n', " >m.affects "),
        ("", 'use "module.rules"\n', " >affects "),
        ("private ", 'use "module.rules" as m\n', " <nsubj "),
        ("private ", 'use "module.rules"\n', " <nsubj "),
        ("", 'use "module.rules"\nprivate def affects(a, b): a >amod b\n', " <nsubj "),
        ("", MODULE.format("private "), " >affects "),
    ],
)
def test_a_rule_follows_only_the_links_that_its_file_can_name(write, no_model, private, rules, step):
    write("module.rules", MODULE.format(private))
    gold = write("gold.conllu", conllu(*(active(f"a{i}", "cause", f"b{i}", "LINK") for i in range(12))))
    found = ruledsl.suggest(write("my.rules", rules), gold)
    assert step in found.text and "@" not in found.text and "labels" not in found.text
    both = write("both.rules", rules + found.text)
    assert not [each for each in ruledsl.check(both) if each.severity == "error"]
    assert ruledsl.evaluate(both, gold).f1 == found.after.f1 == 1
    assert not triples(both, write, negated("tea", "gout"))


@pytest.mark.parametrize("rules", ['use "std:arguments"\n', 'use "std:arguments" as en\n'])
def test_rules_on_top_of_a_bundled_module_are_guarded(learn, write, rules):
    found, extended = learn(mixed(), rules)
    assert ruledsl.evaluate(extended, write("new.conllu", conllu(*mixed(100)))).f1 == found.after.f1 == 1
    assert all("unless" in rule.text for rule in found.rules)
    assert not triples(extended, write, negated("tea", "gout"))


def test_a_list_is_used_again_under_the_name_that_the_file_sees(learn, write):
    first, _ = learn(mixed()[:20], "")
    write("lists.rules", first.text[first.text.index("let $denials") :])
    second, _ = learn(mixed()[:20], 'use "lists.rules" as old\n')
    assert "$old.denials" in second.text and "let $denials" not in second.text


def suits(shape, fits):
    sides = (fit[::-1] if shape.without else fit for fit in fits)
    return sum(wanted <= shape.labels and shape.labels.isdisjoint(unwanted) for wanted, unwanted in sides)


@pytest.mark.parametrize("seed", range(5))
def test_a_planted_shape_is_found(seed):
    rng = random.Random(seed)
    planted = frozenset(rng.sample("abcdefgh", 3))
    fits = [
        Dependents(seen & planted, seen - planted)
        for seen in (frozenset(rng.sample("abcdefgh", 3)) for _ in range(50))
    ]
    assert best_shape(fits, [PhraseShape()]) == PhraseShape(planted)
    assert suits(PhraseShape(frozenset("abcdefgh") - planted, without=True), fits) == 50
    assert suits(best_shape(fits, [PhraseShape(without=True)]), fits) == 50


def test_the_command_writes_json_and_spares_its_inputs(cli, write, no_model, tmp_path):
    rules, gold = write("my.rules", MERGE), write("gold.conllu", conllu(*mixed()))
    report = json.loads(cli("suggest", rules, gold, gold, "--format", "json").out)
    assert report["after"]["gold"] == 80 and np.isclose(report["after"]["f1"], 1)
    assert cli("suggest", rules, gold, gold, "-o", tmp_path / "new.rules").out == ""
    assert (tmp_path / "new.rules").read_text() == report["text"]
    for arguments in (["-o", rules], ["--seed", "-1"], ["--min-precision", "nan"], ["--example", "A b."]):
        assert cli("suggest", rules, gold, *arguments).status == 2
    assert rules.read_text() == MERGE


@pytest.mark.model
def test_the_examples_hold(examples, write):
    found = ruledsl.suggest(ruledsl.loads(MERGE), examples / "health.conllu")
    report = ruledsl.test(write("both.rules", MERGE + found.text))
    assert report.passed and len(report.examples) == len(found) > 1


@pytest.mark.model
@pytest.mark.parametrize("rules", ["", MERGE])
@pytest.mark.parametrize(
    ("sentence", "triple"),
    [
        ("Rain is caused by dark clouds.", "dark clouds | cause | Rain"),
        ("We saw heparin-induced thrombocytopenia.", "heparin | induced | thrombocytopenia"),
        ("Tea does not cause gout.", "Tea | does not cause | gout"),
        ("Tea does not cause gout.", "Tea | cause | gout"),
        ("Ann, the mayor of Rome, smiled.", "Ann | is the mayor of | Rome"),
        ("Ann gave up her old red car in May.", "Ann | gave up | old car"),
        ("Ann and Bob sold cars and bikes in Rome.", "Bob | sold bikes in | Rome"),
        ('The "X1" protein binds p53 and RAD51.', "X1 | PPI | p53 and RAD51"),
    ],
)
def test_a_rule_from_one_example_gives_its_triple(write, rules, sentence, triple):
    found = ruledsl.suggest_rule(sentence, triple, ruledsl.loads(rules) if rules else None)
    path = write("both.rules", rules + found.text)
    assert not complaints(path) and ruledsl.test(path).passed
    assert tuple(triple.split(" | ")) in found.rules[0].example.gives


@pytest.mark.model
@pytest.mark.parametrize(
    ("triple", "message"),
    [
        ("Tea | causes", "3 slots"),
        ("Gin | causes | gout", "`Gin` in the subject"),
        ("Tea | is | Tea", "no rule"),
    ],
)
def test_a_triple_that_no_rule_can_give(triple, message):
    with pytest.raises(RuledslError, match=message):
        ruledsl.suggest_rule("Tea causes gout.", triple)
