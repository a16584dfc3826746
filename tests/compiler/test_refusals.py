"""Rules don't run on a corpus of another scheme or language, or one whose negation they can't see."""

import pytest

import ruledsl
from ruledsl.authoring.fit.annotation import Annotation
from ruledsl.authoring.fit.negation import blind_guards
from ruledsl.compiler.loading import bundled
from ruledsl.compiler.survey import Survey
from ruledsl.syntax.schemes import SPACY, TIGER
from ruledsl.syntax.source import RuleError
from tests.compiler.helpers import found
from tests.parses import conllu

pytestmark = pytest.mark.filterwarnings("ignore::ruledsl.RuledslWarning")

DENIAL = "Vaccines/4/nsubj do/4/aux not/4/advmod/PART/not/Polarity=Neg cause/0/root autism/4/obj ./4/punct"
BY_FEATURE = "Vaccins/3/nsubj pas/3/advmod/ADV/pas/Polarity=Neg causent/0/root autisme/3/obj"
BY_WORD = "Zinc/3/nsubj never/3/advmod causes/0/root rash/3/obj"
SPACY_DENIAL = "Vaccines/4/nsubj do/4/aux not/4/neg/PART/not/Polarity=Neg cause/0/ROOT autism/4/dobj"
SPACY_SLIP = "Zinc/4/nsubj not/4/advmod only/4/advmod causes/0/ROOT rash/4/dobj"
CLAIM = "Zinc/3/nsubj often/3/advmod causes/0/root rash/3/obj"
PLACE = "Zinc/2/nsubj works/0/ROOT in/2/prep mice/3/pobj"
SVO = "rule svo: s <nsubj v >dobj o {} -> extract (s, v, o)\n"
PLAIN, GUARDED = SVO.format(""), SVO.format("unless v >neg _")
DENIED, NEGATOR = "def denied(v): v >neg _\n", "def negator(n): n[lemma=not | never]\n"


@pytest.fixture
def read(write):
    return lambda *sentences, name="a.conllu": ruledsl.read(write(name, conllu(*sentences)))


def refusal(rules, corpus):
    with pytest.raises(RuleError) as caught:
        (ruledsl.load if rules.startswith("std:") else ruledsl.loads)(rules).extract(corpus)
    [error] = caught.value.diagnostics
    return error


@pytest.mark.parametrize("sentence", [DENIAL, BY_FEATURE, BY_WORD, "It/2/nsubj works/0/root here/2/obl"])
def test_a_set_for_spacy_refuses_ud(read, sentence):
    error = refusal("std:causal", read(sentence))
    assert (error.code, error.span.source.name) == ("out-of-scope", "std:causal")
    assert "a.conllu has Universal Dependencies labels" in error.message and "en_core_web_sm" in error.hint


@pytest.mark.parametrize("sentence", [CLAIM, SPACY_DENIAL, SPACY_SLIP])
def test_a_sentence_that_may_be_spacy_s_runs(read, sentence):
    assert len(ruledsl.loads("scheme spacy\nlanguage de\n" + PLAIN).extract(read(sentence))) == 1


def test_labels_of_no_known_scheme_are_another_s(read):
    corpus = read("Zinc/2/subj causes/0/root rash/2/comp")
    assert "unknown labels" in refusal("std:facts", corpus).message
    assert len(
        ruledsl.loads("scheme ud labels {subj, comp} rule r: path subj comp -> extract").extract(corpus)
    )


def test_every_batch_and_source_is_checked(read):
    many = read(*[PLACE] * 30)
    assert refusal("std:paper", [many, read(DENIAL)]).code == "out-of-scope"
    assert "b.conllu" in refusal("std:paper", ruledsl.read(many, read(DENIAL, name="b.conllu"))).message


def test_a_used_file_binds_unless_its_rules_are_left_out(read, write):
    module = write("m.rules", "scheme spacy\nrule noun: path nn -> merge")
    text = f'use "{module.as_posix()}"\n' + PLAIN
    assert refusal(text, read(DENIAL)).span.text == "scheme spacy"
    assert len(ruledsl.loads(text).choose("svo").extract(read(DENIAL))) == 1


@pytest.mark.parametrize(
    "rule",
    [
        "rule r: v[is m.verb] -> extract (v, v, v)",
        "def own(v): v[not is m.verb]\nrule r: v[is own] -> extract (v, v, v)",
        "rule r: v -> extract (v, v, m.words(v))",
    ],
)
def test_a_module_binds_the_rules_that_call_it(read, write, rule):
    module = write("m.rules", "scheme spacy\ndef verb(v): v >nsubj _\ndef words(n) = phrase(n)")
    text = f'use "{module.as_posix()}" as m\n{PLAIN}{rule}'
    assert refusal(text, read(DENIAL)).span.text == "scheme spacy"
    assert len(ruledsl.loads(text).choose("svo").extract(read(DENIAL))) == 1


@pytest.mark.parametrize(
    ("parser", "runs"), [("de_x 1", False), ("de", False), ("en", True), ("xx_y 1", True)]
)
def test_language(read, parser, runs):
    corpus = read(CLAIM)
    corpus.parser = parser
    if runs:
        assert len(ruledsl.loads("language en | nl\n" + PLAIN).extract(corpus)) == 1
    else:
        assert "parsed as `de`" in refusal("language en | nl\n" + PLAIN, corpus).message


@pytest.mark.parametrize(
    ("rules", "code"), [("scheme spacy\n" + PLAIN, "out-of-scope"), (GUARDED, "unseen-negation")]
)
def test_every_front_end_refuses(write, rules, code):
    rules = write("my.rules", rules.replace("rule svo", "rule svo quality CLUE"))
    gold = write("ud.conllu", conllu("# triple = a | b | c\n" + DENIAL))
    ontology = write("o.ttl", "<http://example.org/Drug> a <http://www.w3.org/2002/07/owl#Class> .")
    for call in (
        lambda: ruledsl.evaluate(rules, gold),
        lambda: ruledsl.significance(rules, gold),
        lambda: ruledsl.select(rules, gold),
        lambda: ruledsl.explain(rules, gold),
        lambda: ruledsl.learn(gold, ontology, rules=rules),
    ):
        with pytest.raises(RuleError, match=code):
            call()
    assert [each.code for each in ruledsl.check(rules, corpus=gold)] == [code]


def test_the_component_checks_every_doc():
    spacy = pytest.importorskip("spacy")
    nlp = spacy.blank("en")
    component = nlp.add_pipe("ruledsl", config={"rules": GUARDED})

    def doc(adverb):
        words, labels = ["Zinc", adverb, "causes", "rash"], ["nsubj", "advmod", "ROOT", "obj"]
        return spacy.tokens.Doc(nlp.vocab, words, heads=[2] * 4, deps=labels)

    assert len(component(doc("often"))._.triples) == 1
    with pytest.raises(RuleError, match="unseen-negation"):
        component(doc("never"))


@pytest.mark.model
def test_the_component_refuses_another_language():
    nlp = pytest.importorskip("spacy").load("de_core_news_sm")
    nlp.add_pipe("ruledsl", config={"rules": "std:paper"})
    with pytest.raises(RuleError, match="parsed as `de`"):
        nlp("Zink hilft.")


@pytest.mark.parametrize(
    "rules",
    [
        GUARDED,
        SVO.format("unless v >ng _"),
        SVO.format("unless _ <neg v"),
        SVO.format("maybe v >neg n"),
        SVO.format("unless v (>neg | >aux >neg) _"),
        SVO.format("unless v >_ _[dep=neg]"),
        SVO.format("unless v >neg _ maybe v >advmod how"),
        SVO.format("unless v >neg _ unless v >advmod _[lemma=rarely]"),
        SVO.format("unless v >neg _ unless v >advmod _[lemma!=not]"),
        "let $no = neg | det\n" + SVO.format("unless v >$no _"),
        PLAIN + "rule m: path (aux | neg) -> merge",
        PLAIN + "rule d: v >neg _ -> drop v",
        PLAIN + "rule l: v >neg n -> link n >denies v",
        GUARDED + "rule l priority -1: v >advmod n[lemma=not] -> link v >neg n",
        "rule r: s <nsubj v -> extract (s, phrase(v with aux | neg), s)",
        "def words(v) = phrase(v along aux | neg)\nrule r: s <nsubj v -> extract (s, words(v), s)",
        SVO.format("and v[not has >neg]"),
        SVO.format("unless v[has >_[dep=neg]]"),
        DENIED + SVO.format("and v[not is denied]"),
        DENIED + SVO.format("unless v[is denied]"),
        DENIED + "def denied(v): v <conj _[is denied]\n" + SVO.format("and v[not is denied]"),
        DENIED + "def claimed(v): v[not is denied]\n" + SVO.format("and v[is claimed]"),
        DENIED + PLAIN + "rule d: v[is denied] -> drop v",
        "def negator(v, n): v >neg n\n" + SVO.format("maybe v >negator n"),
        "def rare(a): a[lemma=rarely]\n" + SVO.format("unless v >neg _ unless v >advmod _[is rare]"),
        "def adverb(v, a): v >advmod a\n" + SVO.format("unless v >neg _ unless v >adverb _[lemma=rarely]"),
        "def claimed(v): v >dobj _ unless v >neg _\ndef claimed(v): v >obl _ unless v >advmod _[lemma=not]\n"
        + SVO.format("and v[is claimed]"),
    ],
)
def test_a_blind_guard_does_not_run(read, rules):
    error = refusal(rules, read(DENIAL))
    assert error.code == "unseen-negation" and ">advmod _[lemma=not" in error.hint


@pytest.mark.parametrize(
    "guard",
    [
        "v >advmod _[lemma=not]",
        "v >advmod _[Polarity=Neg]",
        "_[lower=not | never] <advmod v",
        "v >advmod _[is negator]",
        "v >adverb _[lemma=not]",
    ],
)
def test_a_ud_guard_does_not_run_on_spacy_s_labels(read, guard):
    assert (
        ">neg _"
        in refusal(
            NEGATOR + "def adverb(v, a): v >advmod a\n" + SVO.format(f"unless {guard}"), read(PLACE)
        ).hint
    )


@pytest.mark.parametrize(
    "rules",
    [
        SVO.format("unless v >(neg | advmod) _"),
        SVO.format("unless v (>neg | >advmod) _[lemma=not]"),
        SVO.format("unless v >neg _ unless v >advmod _[Polarity=Neg]"),
        SVO.format("unless v >neg _ unless v >_ _[lower=not]"),
        SVO.format("unless v >neg _ unless _[lower=not] >@next v"),
        SVO.format("unless v >(neg | /adv.*/) _"),
        GUARDED + "rule l: v >advmod n[lemma=not] -> link v >neg n",
        PLAIN + "rule a: v >neg _ -> drop v rule b: v >advmod _[lemma=not] -> drop v",
        "rule r: s <nsubj v >prep >pobj o unless v >neg _ -> extract (s, v, o)",
        "rule r: s <nsubj v >neg n -> extract (s, v, n)",
        DENIED + "rule r: s <nsubj v[is denied] -> extract (s, v, s)",
        DENIED + "def denied(v): v >advmod _[lemma=not]\n" + SVO.format("and v[not is denied]"),
        DENIED + SVO.format("and v[not is denied, not has >advmod[Polarity=Neg]]"),
        NEGATOR + SVO.format("unless v >(neg | advmod) _[is negator]"),
        SVO.format("unless v >(neg | _) _"),
        "def claimed(v): v >prep _ unless v >neg _\ndef claimed(v): v >obl _ unless v >advmod _[lemma=not]\n"
        + SVO.format("and v[is claimed]"),
        "def place(v, x): v >prep >pobj x\nrule r: s <nsubj v >place o unless v >neg _ -> extract (s, v, o)",
    ],
)
@pytest.mark.parametrize("sentence", [DENIAL, SPACY_DENIAL])
def test_a_rule_that_cannot_be_misled_runs(read, rules, sentence):
    assert ("Vaccines", "cause", "autism") not in ruledsl.loads(rules).extract(read(sentence)).tuples()


@pytest.mark.parametrize(
    "rules",
    [GUARDED, DENIED + SVO.format("and v[not is denied]"), SVO.format("and v[not is denied]") + DENIED],
)
def test_the_author_may_silence_it(read, rules):
    assert len(ruledsl.loads("# ruledsl: ignore[unseen-negation]\n" + rules).extract(read(DENIAL))) == 1


def test_a_treebank_that_has_neg_is_not_refused(read):
    corpus = read("Zinc/3/nsubj not/3/neg causes/0/root rash/3/dobj here/3/obl there/3/obl")
    assert len(ruledsl.loads(GUARDED).extract(corpus)) == 0


@pytest.mark.parametrize("name", bundled())
def test_bundled_rules_still_run_when_copied(name):
    annotation = Annotation.of((TIGER if name.endswith("-de") else SPACY,))
    assert list(blind_guards(Survey(ruledsl.load(name).program), annotation)) == []


def test_the_stated_values_are_checked():
    assert found("scheme spacy | penn\nlanguage en | German") == [
        ("bad-scope", "penn"),
        ("bad-scope", "German"),
    ]
