"""What a name means across files, and that one flattened file means the same."""

import random
from itertools import product

import numpy as np
import pytest

import ruledsl
from ruledsl.compiler.excerpt import excerpt
from ruledsl.compiler.loading import read_source
from ruledsl.compiler.program import load_program
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.evaluation.modes import judge
from ruledsl.evaluation.subsets import SubsetScorer
from tests.parses import conllu
from tests.random_rules import ModuleWriter, corpus_of, tree

pytestmark = pytest.mark.filterwarnings("ignore::ruledsl.RuledslWarning")
LIBRARY = """
let $edge = nsubj
private let $secret = dobj
def doer(v, s): v >$edge s
private def thing(v, o): v >$secret o
def words(n) = phrase(n along amod)
rule pair priority 9: v >doer s and v >thing o -> link s >pair o
rule fact: s >pair o and s <doer v -> extract (words(s), v, o)
"""


@pytest.fixture
def run(write):
    corpus = ruledsl.read(write("a.conllu", conllu("Cold/2/amod air/3/nsubj causes/0/ROOT asthma/3/dobj")))

    def triples(main):
        write("lib.rules", LIBRARY)
        rows = ruledsl.load(write("main.rules", main)).extract(corpus).to_polars()
        return set(rows.explode("rules").select("subject", "relation", "object", "rules").rows())

    return triples


def codes(write, main):
    write("lib.rules", LIBRARY)
    write("other.rules", "let $edge = csubj")
    return [each.code for each in load_program(read_source(write("main.rules", main))).diagnostics]


def test_a_users_names_do_not_reach_a_module(run):
    found = run("""
        use "lib.rules" as lib
        let $edge = dobj
        def doer(v, s): v >$edge s
        def thing(v, o): v >nsubj o
        def words(n) = "mine"
        rule pair priority 20: s >amod o -> link s >pair o
        rule fact: v >doer a and v >lib.doer b >pair c -> extract (words(a), lib.words(b), c)""")
    assert found == {("Cold air", "causes", "asthma", "lib.fact"), ("mine", "Cold air", "Cold", "fact")}


def test_a_definition_is_extended_only_for_the_file_that_extends_it(run):
    found = run('use "lib.rules"\ndef doer(v, o): v >dobj o\nrule mine: v >doer x -> extract (x, v, "")')
    assert {(each[0], each[3]) for each in found} == {
        ("Cold air", "fact"),
        ("air", "mine"),
        ("asthma", "mine"),
    }


def test_files_joined_by_plain_use_share_their_links(run):
    assert ("Cold air", "causes", "Cold", "fact") in run(
        'use "lib.rules"\nrule more priority 9: s >amod o -> link s >pair o'
    )


def test_a_rule_under_a_prefix_can_be_overridden(run):
    found = run('use "lib.rules" as lib\nrule mine overrides lib.fact: path nsubj dobj -> extract')
    assert found == {("air", "causes", "asthma", "mine")}


@pytest.mark.parametrize(
    ("main", "expected"),
    [
        ('use "lib.rules"\nrule a: x >$secret y -> drop x', ["unknown-let"]),
        ('use "lib.rules" as l\nrule a: x >$edge y -> drop x', ["unknown-let"]),
        ('use "lib.rules" as l\nrule a: x >$l.edge y -> drop x', []),
        ('use "lib.rules"\nlet $secret = a', []),
        ('use "lib.rules"\nlet $edge = a', ["duplicate-let"]),
        ('use "lib.rules" as l\nuse "other.rules" as l\nrule a: x >$l.edge y -> drop x', ["ambiguous-name"]),
        ("def a(x): x[not is b]\ndef b(x): x >conj _[is a]", ["negation-cycle"]),
        ("def a(x, y): x >conj y unless y >a _", ["negation-cycle"]),
        ("def a(x) = b(x)\ndef b(x) = a(x)", ["bad-def"]),
    ],
)
def test_names_that_cannot_be_used(write, main, expected):
    assert codes(write, main) == expected


def test_a_long_chain_of_definitions_runs(run):
    chain = "".join(f"def d{n + 1}(a, b): a >d{n} b\n" for n in range(500))
    found = run(f"def d0(a, b): a >nsubj b\n{chain}rule r: v >d500 s -> extract (s, v, v)")
    assert found == {("air", "causes", "causes", "r")}


@pytest.fixture(scope="module")
def corpus():
    rng = random.Random(0)
    return corpus_of([tree(rng) for _ in range(30)])


@pytest.mark.parametrize("seed", range(20))
def test_a_flattened_program_gives_the_same_triples(corpus, seed, tmp_path):
    rng = random.Random(seed)
    rules = ModuleWriter(rng).program(tmp_path)
    for kept in rules.names, rng.sample(rules.names, 3):
        flat = ruledsl.loads(excerpt(rules.program, kept))
        assert flat.ruleset.extract(corpus).frame.equals(rules.choose(kept).ruleset.extract(corpus).frame)


@pytest.mark.parametrize("seed", range(8))
def test_subset_scores_equal_reruns(corpus, seed, tmp_path):
    rules = ModuleWriter(random.Random(seed), adjacent=seed % 2).program(tmp_path)
    subsets = np.array(list(product([False, True], repeat=len(rules))))
    gold = Gold(
        "random", corpus, rules.ruleset.extract(corpus).frame.drop("rules").unique(maintain_order=True)[::2]
    )
    scores = SubsetScorer(rules.ruleset, gold, "exact", subsets).totals(subsets)
    for row, subset in enumerate(subsets[1:], 1):
        chosen = rules.choose([name for name, on in zip(rules.names, subset, strict=True) if on])
        judged = judge(chosen.ruleset.extract(corpus).frame, gold, "exact")
        rerun = len(np.unique(judged.key)), len(np.unique(judged.key[judged.hit >= 0]))
        assert (scores.extracted[row], scores.correct[row]) == rerun


def test_a_broken_statement_is_reported_once_and_not_where_its_prefixed_name_is_used(write):
    write("lib.rules", "def f(v): v >\nlet $x = |\n")
    main = write("main.rules", 'use "lib.rules" as en\nrule a: v[is en.f, lemma=$en.x] -> drop v')
    assert {each.code for each in ruledsl.check(main) if each.severity == "error"} == {"syntax"}
