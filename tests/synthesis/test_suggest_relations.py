"""Rules suggested from labels by id, on documents whose patterns are known."""

import json
import random
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import ruledsl
from ruledsl.corpus.spans import ENTITY, SPAN_SCHEMA, SpanLayers
from ruledsl.errors import RuledslError, RuledslWarning
from ruledsl.evaluation.gold.gold import LABELLED_SCHEMA, Gold
from ruledsl.syntax.printer import print_choice
from ruledsl.synthesis import trees
from ruledsl.synthesis.induction.entity_types import usable_mentions
from ruledsl.synthesis.relations import pairs as pairing
from ruledsl.synthesis.relations.features import VALUE, feature_table
from tests.parses import conllu

ACTIVE = "{0}/2/nsubj/NOUN {2}/0/ROOT/VERB {1}/2/dobj/NOUN"
PASSIVE = "{1}/2/nsubjpass/NOUN {2}/0/ROOT/VERB by/2/agent/ADP {0}/3/pobj/NOUN"
NEGATED = "{0}/3/nsubj/NOUN not/3/neg/PART {2}/0/ROOT/VERB {1}/3/dobj/NOUN"
TYPES = {"drug": "drug", "ill": "Disease"}


@pytest.fixture
def gold(write):
    def make(documents, mention=lambda word: (TYPES.get(word.rstrip("0123456789")), word)):
        """From (sentences, facts). `mention` gives a word's type, if any, and its id."""
        blocks = (
            f"# newdoc id = d{i}\n" * (j == 0) + sentence
            for i, (sentences, _) in enumerate(documents)
            for j, sentence in enumerate(sentences)
        )
        corpus = ruledsl.read(write("gold.conllu", conllu(*blocks)))
        words = enumerate(map(mention, corpus.column("form").strings()))
        spans = [(i, i, ENTITY, *each) for i, each in words if each[0]]
        corpus = replace(corpus, spans=SpanLayers.of(pl.DataFrame(spans, SPAN_SCHEMA, orient="row")))
        rows = [(corpus.document_starts[i], *fact) for i, (_, own) in enumerate(documents) for fact in own]
        facts = pl.DataFrame(rows, LABELLED_SCHEMA, orient="row")
        return Gold("gold", corpus, facts.with_columns(subject_id="subject", object_id="object"), "ids")

    return make


def stated(numbers, pattern, verb, *relations):
    return [
        ([pattern.format(f"drug{i}", f"ill{i}", verb)], [(f"drug{i}", each, f"ill{i}") for each in relations])
        for i in numbers
    ]


def trials(first=0):
    numbers = range(first, first + 10)
    return [
        *stated(numbers, ACTIVE, "causes", "induces"),
        *stated(numbers, PASSIVE, "caused", "induces"),
        *stated(numbers, ACTIVE, "cures", '2 "treats"'),
        *stated(numbers, ACTIVE, "precedes"),
    ]


@pytest.fixture
def learn(gold, write):
    def run(documents, rules="", **options):
        labels = documents if isinstance(documents, Gold) else gold(documents)
        found = ruledsl.suggest(write("my.rules", rules), labels, **options)
        both = write("both.rules", rules + found.text)
        assert not [each for each in ruledsl.check(both) if each.code != "unseen-edit"]
        return found, ruledsl.load(both)

    return run


def test_several_relations_carry_over_to_new_entities(learn, gold):
    found, rules = learn(trials())
    assert ruledsl.evaluate(rules, gold(trials(100))).f1 == found.after.f1 == found.validated == 1
    assert sum(rule.gain for rule in found.rules) == pytest.approx(1)
    assert all("s[is Drug" in rule.text and "confidence 0.9" in rule.text for rule in found.rules)


def test_a_name_is_never_learned_however_well_it_predicts(learn):
    """One drug causes everything, and the sentences don't say so."""
    documents = [
        (
            [ACTIVE.format(f"drug{i % 2}", f"ill{i}", "precedes")],
            [("drug0", "induces", f"ill{i}")] * (i % 2 == 0),
        )
        for i in range(60)
    ]
    found, _ = learn(documents)
    assert found.after.f1 < 0.7 and "drug0" not in "".join(
        line.split("#")[0] for line in found.text.split("\n")
    )


def test_common_nouns_tell_relations_apart(learn, gold):
    """The ids are local to a document, and the nouns also occur unmarked."""
    rng, nouns = random.Random(0), {"jar": "in", "box": "in", "car": "part of", "van": "part of"}

    def documents():
        for i in range(120):
            (noun, relation), (a, b) = rng.choice([*nouns.items()]), rng.sample("1234", 2)
            words = f"x{i}_{a}/0/ROOT/NOUN/x{i} of/1/prep/ADP {noun}_{b}/2/pobj/NOUN/{noun}"
            yield [words, f"{noun}_{b}./0/ROOT/NOUN"], [(a, relation, b)]

    def marked(word):
        return "Noun" * word[-1].isdigit(), word[-1]

    labels = gold([*documents()], marked)
    # The ids were only borrowed from the forms.
    forms = labels.corpus.column("form").map(lambda form: form.split("_")[0])
    labels = replace(labels, corpus=replace(labels.corpus, columns={**labels.corpus.columns, "form": forms}))
    found, _ = learn(labels)
    assert found.validated == 1 and ("= box | jar" in found.text or "= car | van" in found.text)


def test_a_surer_rule_overrides_one_of_another_relation(learn, gold):
    against = ACTIVE + " rarely/2/advmod/ADV"
    documents = [
        *stated(range(20), ACTIVE, "causes", "induces"),
        *stated(range(40), against, "causes", "spares"),
    ]
    found, rules = learn(documents)
    assert found.after.f1 == 1
    assert ruledsl.evaluate(rules, gold(stated([99], against, "causes", "spares"))).f1 == 1


def test_two_ids_may_have_several_facts(learn):
    found, _ = learn(
        [*stated(range(20), ACTIVE, "causes", "induces", "precedes"), *stated(range(9), ACTIVE, "has")]
    )
    assert found.after.f1 == 1 and "overrides" not in found.text


@pytest.mark.parametrize("ignored", [False, True])
def test_a_denial_gives_nothing_unless_the_labels_ignore_it(learn, gold, ignored):
    found, rules = learn(trials() + stated(range(9), NEGATED, "causes", "induces") * ignored)
    assert ruledsl.evaluate(rules, gold(stated([99], NEGATED, "causes", "induces"))).extracted == ignored
    assert ("no guard" in found.text) == ignored


def test_a_fact_may_span_sentences(learn):
    sentences = "drug{0}/0/ROOT/NOUN", "ill{0}/2/nsubj/NOUN ensued/0/ROOT/VERB", "ill9{0}/0/ROOT/NOUN"
    documents = [
        ([each.format(i) for each in sentences], [(f"drug{i}", "induces", f"ill{i}")]) for i in range(20)
    ]
    found, _ = learn(documents)
    assert found.after.f1 == 1 and "within 1 sentence of" in found.text


def test_given_rules_are_extended_before_their_edits(learn):
    own = (
        'rule induces_1: s[is Drug] <nsubj _[lemma=causes] >dobj o[is Disease] -> extract (s, "induces", o)\n'
    )
    own += "rule gone priority -1: x[pos=ADP] -> drop x\nrule joined: path agent -> merge\n"
    found, _ = learn(trials(), own)
    assert (found.before.correct, found.after.f1) == (10, 1)
    assert sum(rule.extracted for rule in found.rules) == 20
    assert not learn(trials(), own + found.text)[0].rules


def test_copies_of_one_document_do_not_vouch_for_each_other(learn):
    documents = [each for i in range(10) for each in stated([i], ACTIVE, f"v{i}", "induces") * 5]
    found, _ = learn(documents + [each for i in range(10, 300) for each in stated([i], ACTIVE, f"v{i}")])
    assert not found.rules


def test_labels_without_mentions_are_refused(gold):
    with pytest.raises(RuledslError, match="no labelled fact has mentions"):
        ruledsl.suggest(ruledsl.loads(""), gold(trials(), lambda word: ("", word)))


def test_crowded_sentences_are_paired_nearby(gold, learn, monkeypatch):
    monkeypatch.setattr(pairing, "MOST_PARTNERS", 0)
    found, _ = learn(trials())
    assert found.after.f1 == 1 and all("within 10 words" in rule.text for rule in found.rules)


def test_the_command_takes_a_table_of_ids_and_dictionaries(cli, write):
    documents = trials()
    corpus = write(
        "c.conllu", conllu(*(f"# newdoc id = d{i}\n{own[0]}" for i, (own, _) in enumerate(documents)))
    )
    rows = (f"d{i}\t{s}\t{r[-4:-1]}\t{o}\n" for i, (_, facts) in enumerate(documents) for s, r, o in facts)
    table = write("facts.tsv", "doc_id\tsubject_id\trelation\tobject_id\n" + "".join(rows))
    for name in TYPES:
        write(f"{name}.tsv", "term\tid\n" + "".join(f"{name}{i}\t{name}{i}\n" for i in range(10)))
    rules = write("my.rules", 'entities Drug from "drug.tsv"\nentities Disease from "ill.tsv"\n')
    outcome = cli("suggest", rules, table, "--corpus", corpus, "--format", "json")
    assert json.loads(outcome.out)["after"]["f1"] == 1 and "on new documents" in outcome.err
    assert cli("suggest", rules, table, "--corpus", corpus, "-o", corpus).status == 2


def test_labelled_strings_prefer_a_type_to_a_list_of_names(gold, learn, monkeypatch):
    monkeypatch.setattr("ruledsl.api.suggestion.parse_sentences", lambda *_: None)

    def labels(names):
        words = "{0}/0/ROOT/NOUN and/1/cc {1}/1/conj/NOUN"
        typed = [([words.format(f"drug{i}", f"ill{i}")], [(f"drug{i}", "binds", f"ill{i}")]) for i in names]
        return replace(
            gold(typed + [([words.format(f"a{i}", f"b{i}")], []) for i in range(200)]), mode="exact"
        )

    found, rules = learn(labels(range(20)))
    assert "$names" not in found.text and ruledsl.evaluate(rules, labels(range(50, 60))).f1 == 1


@pytest.mark.parametrize("seed", range(3))
def test_each_feature_holds_where_the_engine_says(gold, seed):
    """On random trees. Labels differ within a sentence, since an unnamed node may be visited twice."""
    rng = random.Random(seed)

    def sentence():
        order, labels = (
            rng.sample(range(1, 7), 6),
            rng.sample(["nsubj", "dobj", "prep", "pobj", "amod", "acl"], 6),
        )
        heads = {word: rng.choice(order[:i]) if i else 0 for i, word in enumerate(order)}
        forms = rng.sample(["drug1", "drug2", "ill1", "a", "b", "b", "c"], 6)
        return " ".join(
            f"{forms[i]}/{heads[i + 1]}/{labels[i]}/{rng.choice(['NOUN', 'VERB'])}" for i in range(6)
        )

    labels = gold(
        [([sentence(), sentence()], [("drug1", "r", "ill1"), ("drug2", "r", "ill1")]) for _ in range(6)]
    )
    pairs = pairing.pairs_of(labels, usable_mentions(ruledsl.loads("").program, labels.corpus))
    table, features = feature_table(pairs, labels.corpus)
    ends = np.column_stack([pairs.mentions.head[pairs.subject], pairs.mentions.head[pairs.object]])
    lines = []
    for i, feature in enumerate(features):
        text = feature.text.replace(VALUE, print_choice(trees.words([feature.value])))
        clause = {"steps": f"and s {text} o", "where": f"where {text}"}.get(feature.place)
        clause = clause or f"and {feature.place}[{text}]"
        premise = f"s[is Drug] and o[is Disease] {clause} where {pairs.window}"
        lines.append(f'rule r{i}: {premise} -> extract (s, "r", o)\n')
    for outcome in ruledsl.loads("".join(lines)).ruleset.run(labels.corpus):
        column = int(outcome.rule.name.text[1:])
        counted = {*map(tuple, ends[table[:, [column]].nonzero()[0]].tolist())}
        assert counted == {*zip(outcome.matches["s"], outcome.matches["o"], strict=True)}, lines[column]


@pytest.mark.parametrize(
    "documents",
    [trials()[:1], [(["drug1/0/ROOT/NOUN"], [("drug1", "is", "drug1")])] * 9],
    ids=["one document", "no pairs"],
)
def test_too_little_gives_no_rule(learn, documents):
    assert not learn(documents)[0].rules


def test_a_type_that_no_rule_can_name_is_reported(learn, gold):
    types = TYPES | {"by": "Cell line"}
    labels = gold(trials(), lambda word: (types.get(word.rstrip("0123456789")), word))
    with pytest.warns(RuledslWarning, match="can't follow `is`: `Cell line`;"):
        assert learn(labels)[0].after.f1 == 1


def test_ignoring_entities_leaves_the_dictionaries_mentions(gold, write, tmp_path):
    ruledsl.parse(gold(trials()).corpus, tmp_path / "texts.parquet")
    facts = (f"d{i}\t{s}\t{r}\t{o}\n" for i, (_, own) in enumerate(trials()[:20]) for s, r, o in own)
    table = write("facts.tsv", "doc_id\tsubject_id\trelation\tobject_id\n" + "".join(facts))
    for name in TYPES:
        write(f"{name}.tsv", "term\tid\n" + "".join(f"{name}{i}\t{name}{i}\n" for i in range(5)))
    rules = write("my.rules", 'entities Drug from "drug.tsv"\nentities Disease from "ill.tsv"\n')
    given, listed = (
        ruledsl.suggest(rules, table, corpus=tmp_path / "texts.parquet", ignore_entities=ignored).after
        for ignored in (False, True)
    )
    assert (given.ratio, listed.ratio) == (1, 0.5)
