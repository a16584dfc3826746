"""Random rules with `or`, conditions, `set` and `attach` give what the twin gives, in every subset."""

import random
from itertools import product

import numpy as np
import pytest

import ruledsl
from ruledsl.compiler.checker import check_program
from ruledsl.engine.subsets.provenance import trace
from ruledsl.syntax.formatter import format_source
from ruledsl.syntax.parser import parse_file
from ruledsl.syntax.printer import print_statement
from ruledsl.syntax.source import Source
from tests import twin
from tests.engine.test_against_twin import by_sentence
from tests.random_rules import TreebankWriter, corpus_of, tree

pytestmark = pytest.mark.filterwarnings("ignore::ruledsl.RuledslWarning")


@pytest.fixture(scope="module")
def forest():
    rng = random.Random(1)
    trees = [tree(rng, longest=6) for _ in range(20)]
    return trees, corpus_of(trees)


def text_of(rules):
    return rules.program.files[-1].source.text


@pytest.mark.parametrize("count", [1, 2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_triples_equal_the_twins(forest, seed, count):
    trees, corpus = forest
    rng, compared = random.Random(f"{seed} {count}"), 0
    for _ in range(40 // count):
        rules = TreebankWriter(rng, adjacent=seed % 2).rules(count)
        found = by_sentence(rules.ruleset.extract(corpus), len(trees))
        for words, ours in zip(trees, found, strict=True):
            assert ours == twin.extract(words, rules.program), f"{text_of(rules)}\n{words}"
            compared += len(ours)
    assert compared > 50


@pytest.mark.parametrize("seed", range(3))
def test_each_subset_gives_what_it_gives_alone(forest, seed):
    corpus, writer = forest[1], TreebankWriter(random.Random(seed))
    subsets, compared = np.array([*product([False, True], repeat=5)]), 0
    for _ in range(8):
        rules = writer.rules(5)
        traced = trace(rules.ruleset, corpus, subsets)
        rows = traced.triples.drop("rule").rows()
        for subset in subsets[1:]:
            holds = (traced.cubes * np.where(subset, 1, -1) >= 0).all(axis=1)
            alone = rules.choose(np.array(rules.names)[subset].tolist()).ruleset.extract(corpus)
            expected = set(alone.frame.drop("rules").rows())
            assert {rows[i] for i in traced.triple[holds]} == expected, f"{text_of(rules)}\n{subset}"
            compared += len(expected)
    assert compared > 500


def test_subsets_tell_apart_merged_nodes_that_differ_in_their_head():
    words = [("as", "a", -1, "ROOT"), ("bs", "b", 0, "amod")]
    corpus = corpus_of(
        [[{"form": f, "lemma": m, "head": h, "dep": d, "pos": "X", "feats": "_"} for f, m, h, d in words]]
    )
    rules = ruledsl.loads(
        "rule turn: a >amod b -> attach _ >ROOT b, b >amod a\n"
        "rule join: path amod -> merge\n"
        'rule r: x -> extract (x.lemma, "is", "")'
    )
    traced = trace(rules.ruleset, corpus, np.array([[False, True, True], [True, True, True]]))
    assert sorted(traced.triples["subject"]) == ["a bs", "as b"]


def test_a_saved_file_gives_what_the_edits_gave(forest, tmp_path):
    corpus, writer, changed = forest[1], TreebankWriter(random.Random(5)), 0
    reader = "rule all: h >_ d -> extract (phrase(h), d.lemma, phrase(d with amod))\n"
    reader += 'rule past: x[Tense=Past, pos=NOUN] -> extract (x, "past", x)\n'
    while changed < 100:
        edit = writer.body("link")
        if "-> set" in edit or "-> attach" in edit:
            rules = ruledsl.loads(f"{reader}rule edit: {edit}")
            changed += ruledsl.rewrite(rules, corpus, tmp_path / "out.conllu", skip_invalid=True).changed
            again = ruledsl.loads(reader).ruleset.extract(ruledsl.read(tmp_path / "out.conllu"))
            assert again.texts() == rules.ruleset.extract(corpus).texts(), edit


def test_the_tools_take_every_construct(forest):
    corpus, writer = forest[1], TreebankWriter(random.Random(7))
    for number in range(25):
        rules = writer.rules(3)
        statements = rules.program.files[-1].statements
        printed = "\n".join(map(print_statement, statements))
        assert parse_file(Source("", format_source(Source("", printed))))[0].statements == statements
        fired = {each.rule.name.text for each in rules.ruleset.run(corpus) if len(each.matches)}
        for doubt in (each for each in check_program(rules.program) if "rule never matches" in each.message):
            assert not any(r.span.holds(doubt.span) and r.name.text in fired for r in statements), str(doubt)
        sentence = corpus.take(np.array([number % len(corpus)]))
        assert ruledsl.explain(rules, sentence).triples == rules.ruleset.extract(sentence).texts()
