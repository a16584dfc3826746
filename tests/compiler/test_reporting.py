"""A run says why it finds nothing, and is otherwise quiet."""

import re
import warnings

import pytest

import ruledsl
from ruledsl.api.search import Query
from ruledsl.authoring.fit import reporting
from ruledsl.corpus.options import ReadOptions
from tests.compiler.helpers import diagnose, found
from tests.parses import conllu

ASPIRIN = """# triple = Aspirin | eases | pain
Aspirin/2/nsubj/NOUN/aspirin/Number=Sing|Case=Nom eases/0/ROOT/VERB/ease pain/2/dobj/NOUN"""
ZINC = "Zinc/2/nsubj/NOUN causes/0/ROOT/VERB/cause rash/2/dobj/NOUN"
SVO = "rule svo: s <nsubj v{} >dobj o {} -> extract (s, v, o)\n"
ROWS = [
    ("x[Numbr=Sing]", "unknown-feature"),
    ("x[Case=Dative]", "unknown-feature"),
    ("x[lower=Aspirin]", "not-lower-case"),
    ("x[ent=Chemical]", "missing-column"),
    ("x[lemma=eases]", "absent-value"),
    ("x <root _", "root-edge"),
    ('x[lower="folic acid"]', "several-words"),
]


@pytest.fixture
def read(write):
    return lambda *sentences: ruledsl.read(write("a.conllu", conllu(*sentences)))


def codes(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call()
    return [code for each in caught for code in re.findall(r"warning\[([\w-]+)\]", str(each.message))]


def extracting(text, corpus):
    return codes(lambda: ruledsl.loads(text).extract(corpus))


@pytest.mark.parametrize(("premise", "code"), ROWS)
def test_a_zero_has_one_reason(write, premise, code):
    gold = write("gold.conllu", conllu(ASPIRIN, ZINC))
    rules = write("my.rules", f"rule r: {premise} -> extract (x, x, x)\n" + SVO.format("", ""))
    assert codes(lambda: list(Query(premise).run(gold, ReadOptions()))) == [code]
    assert codes(lambda: ruledsl.load(rules).choose("r").extract(gold)) == [code]
    assert codes(lambda: ruledsl.evaluate(rules, gold, only="r")) == [code]
    for function in (ruledsl.significance, ruledsl.select):
        assert codes(lambda: function(rules, gold)) == [code]  # noqa: B023


@pytest.mark.model
@pytest.mark.parametrize("text", ["Ann visited Paris.", "It works."])
def test_an_entity_type_that_the_model_lacks(text):
    rules = ruledsl.loads("rule r: x[ent=Chemical] -> extract (x, x, x)")
    assert codes(lambda: rules.extract(text=text)) == ["absent-value"]


def test_a_value_is_absent_only_if_no_batch_had_it(read):
    first, second = read(*[ZINC] * 60), read(ASPIRIN)
    rules = SVO.format("[lemma=ease]", "")
    assert extracting(rules, [first, second]) == extracting(rules, [second, first]) == []
    assert extracting(rules, [first, first]) == ["absent-value"]


def test_a_later_batch_clears_a_doubt(read, write):
    spaced = write("b.conllu", conllu(ZINC).replace("Zinc", "Folic acid"))
    rules = 'rule r: x[lower="folic acid"] -> extract (x, x, x)'
    assert extracting(rules, [read(ZINC), spaced]) == []
    assert ruledsl.check(write("my.rules", rules), corpus=spaced) == []


def test_rules_that_match_are_quiet(read):
    corpus = read(*[ZINC] * 60)
    assert extracting(SVO.format("[lemma=cause | induce | trigger]", "unless v >neg _"), corpus) == []
    # The corpus has no tags, which bundled rules read too.
    assert extracting('use "std:causal"\n' + SVO.format("", ""), corpus) == ["missing-column"]


def test_a_slip_in_a_guard_is_reported(read):
    assert extracting(SVO.format("", "unless v >dobj _[form=Rash]"), read(*[ZINC] * 60)) == ["absent-value"]


def test_idle_rules_share_a_warning_unless_the_corpus_is_small(read):
    idle = SVO.format("", "") + "rule a: path >nsubj >dobj -> extract\nrule b: path >dobj >nsubj -> extract"
    assert extracting(idle, read(*[ZINC] * 60)) == ["never-fires"]
    assert extracting(idle, read(ZINC, ZINC)) == []
    assert codes(lambda: ruledsl.loads(idle).choose("a").extract(read(ZINC, ZINC))) == ["never-fires"]


def test_rules_that_are_left_out_or_silenced_are_quiet(read):
    text = SVO.format("", "") + "rule m priority 1: path dobj -> merge rule r: x[lower=Zinc] -> drop x"
    assert codes(lambda: ruledsl.loads(text).choose("svo").extract(read(ZINC))) == []
    assert extracting("# ruledsl: ignore[absent-value]\n" + SVO.format("[lemma=ease]", ""), read(ZINC)) == []


def test_bundled_rules_are_not_linted(read, monkeypatch):
    monkeypatch.setattr(reporting, "lints", None)
    assert codes(lambda: ruledsl.load("std:paper").choose("r8").extract(read(*[ZINC] * 60))) == []


def test_a_loop_looks_and_warns_once(read, monkeypatch):
    rules, corpus = ruledsl.loads(SVO.format("[lemma=ease]", "maybe v >aux a")), read(ZINC)
    assert codes(lambda: rules.extract(corpus)) == ["unused-name", "absent-value"]
    monkeypatch.setattr(reporting, "CorpusValues", None)
    assert codes(lambda: [rules.extract(corpus) for _ in range(60)]) == []


@pytest.mark.parametrize("attribute", ["form", "lower", "lemma"])
def test_several_words_in_a_let(attribute):
    [warning] = diagnose('let $drug = zinc | "folic acid"\n' + SVO.format(f"[{attribute}=$drug]", ""))
    assert warning.span.text == '"folic acid"'
    assert f"_[{attribute}=folic] >@next _[{attribute}=acid]" in warning.hint


@pytest.mark.parametrize(
    ("rule", "warns"),
    [
        ("priority 85: a >peer b -> drop a", True),
        ("priority 80: a >peer b -> link b >other a", True),
        ("priority 85: a >conj b unless a >(peer | cc) b -> drop a", True),
        ("priority 70: path peer -> merge", True),
        ("priority 80: a >peer b -> drop a", False),
        ("priority 79: a >peer b -> link b >other a", False),
    ],
)
def test_a_link_that_is_not_made_yet(rule, warns):
    text = f"rule maker priority 80: a >conj b -> link a >peer b\nrule r {rule}"
    assert (("unmade-link", "peer") in found(text)) == warns


def test_a_module_s_link_that_is_not_made_yet(write):
    module = write("m.rules", "rule maker: a >conj b -> link a >peer b")
    text = f'use "{module.as_posix()}" as m\nrule r priority 9: v >m.peer s -> extract (s, v, s)'
    assert found(text) == [("unmade-link", "m.peer")]


@pytest.mark.parametrize(
    ("definitions", "expected"),
    [
        ("def f(v): v[lemma=eases]", ["absent-value"]),
        ("def f(v): v[is g]\ndef g(v): v[has >dobj[lemma=itch]]", ["absent-value"]),
        ("def f(v): v[lemma=ease]\ndef f(v): v[lemma=cause]", []),
        ("def f(v): v[tag=VBZ]", ["missing-column"]),
        ("def f(v): v >nsubj s", ["unused-name"]),
        ("def f(v): v >(iobj | g) _\ndef g(v, o): v >dobj o", []),
    ],
)
def test_a_run_looks_inside_definitions(read, definitions, expected):
    assert extracting(f"{definitions}\n" + SVO.format("[is f]", ""), read(*[ZINC] * 60)) == expected


@pytest.mark.parametrize("attribute", ["pos", "tag", "lemma", "ent", "feats", "Tense", "Form"])
def test_the_empty_string_is_a_missing_value(read, attribute):
    text = f'rule r: x[{attribute}=""] -> extract (x, x, x)'
    corpus = read("Zinc/0/root/_/_")
    assert found(text) == extracting(text, corpus) == []
    assert len(ruledsl.loads(text).extract(corpus)) == 1
