import json
import random
import re

import numpy as np
import pytest

import ruledsl
from ruledsl.render.text.tree import branches
from tests.parses import conllu
from tests.random_rules import Writer, corpus_of, tree

SENTENCE = (
    "Big/2/amod/ADJ cats/5/nsubj/NOUN/cat do/5/aux not/5/neg eat/0/ROOT/VERB fish/5/dobj/NOUN "
    "and/5/cc drink/5/conj/VERB milk/8/dobj/NOUN"
)
MERGE = "rule np priority 9: path amod -> merge\n"
DROP = "rule negated priority 9: v >neg _ -> drop v\n"
LINK = "rule share: s <nsubj v >conj w -> link w >nsubj s\n"


@pytest.fixture
def parsed(write):
    return write("one.conllu", conllu(SENTENCE))


@pytest.mark.parametrize(
    ("before", "premise", "piece", "told"),
    [
        ("", "v >nsubjpass s", ">nsubjpass", "no such edge; it has nsubj"),
        ("", "s <nsubj v >prep p", ">prep", '"eat" has only >nsubj, >aux, >neg, >dobj, >cc, >conj'),
        ("", "v >conj >nsubj s", ">nsubj", '"drink" has only >dobj "milk"'),
        ("", "s <nsubj v[pos=VERB, lemma=chase]", "lemma=chase", '"eat" has lemma=eat'),
        ("", "v >dobj[lemma=meat] o", "lemma=meat", '"fish" has lemma=fish, "milk" has lemma=milk'),
        ("", "s <nsubj v[lemma=drink] >prep p", "<nsubj", '"drink" has only >dobj "milk"'),
        ("", "v[Tense=Past]", "Tense=Past", "no node passes"),
        ("", "v >conj w and x[pos=ADJ] <dobj w", "pos=ADJ", '"milk" has pos=NOUN'),
        ("", "v >conj w and x <neg w", "<neg", '"drink" has only >dobj "milk"'),
        ("", "s[lemma=cat] >nsubj v", ">nsubj", '"eat" >nsubj "cats" points the other way'),
        ("", "v >conj{2} w", ">conj{2}", "2 times in a row"),
        ("", "a <nsubj v >nsubj b", "b", '"cats" is already a'),
        ("", "s <nsubj v >dobj s", "s", 'it leads to "fish", but s is "cats"'),
        ("", "s <nsubj v where s after v", "where s after v", 'v="eat" comes after s="cats"'),
        ("", "s <nsubj v unless v >cop _ unless v >neg _", "unless v >neg _", 'finds "not" for v="eat"'),
        (MERGE, "n >amod a", ">amod", 'inside the node "Big cats", merged by rule np'),
        (MERGE, "v >nsubj s[pos=ADJ]", "pos=ADJ", '"Big" would pass, but is inside "Big cats"'),
        (DROP, "s[lemma=cat] <nsubj v", "<nsubj", '"eat" was dropped by rule negated'),
        (DROP, "v[lemma=eat]", "lemma=eat", "was dropped by rule negated"),
        (
            LINK,
            "v[lemma=drink] >nsubj s",
            ">nsubj",
            "would match after rule share: give it a priority below 0",
        ),
        ("", "path <nsubj >attr", ">attr", '"eat" has only'),
        ("", "path nsubj nsubj", "nsubj", "only leads back into the path"),
        ("", "path amod nsubj dobj within 2", "path amod nsubj dobj within 2", "3 edges, and the limit is 2"),
        ("", "path only {amod, dobj}", "path only {amod, dobj}", "has them all and no other"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*the corpus has no features")
def test_a_miss_names_the_piece_and_what_stood_there(parsed, before, premise, piece, told):
    name = re.match(r"\w+", premise)[0]
    action = "extract" if name == "path" else f"extract ({name}, {name}, {name})"
    text = f"{before}rule r priority 1: {premise} -> {action}"
    miss = ruledsl.explain(ruledsl.loads(text), parsed)["r"].miss
    assert miss.piece == piece
    assert told in " / ".join([miss.reason, *miss.notes])
    assert text.splitlines()[miss.line - 1][miss.column - 1 :][: miss.length] in piece


def test_stages_matches_and_overrides(parsed):
    rules = ruledsl.loads(
        f"{MERGE}{LINK}rule svo: s <nsubj v >dobj o -> extract (s, v, o)\n"
        "rule no overrides svo: s <nsubj v >dobj o and v >neg n -> extract (s, n v, o)\n"
        "rule plain: v >dobj o unless v >neg _ -> extract (v, v, o)"
    )
    explanation = ruledsl.explain(rules, parsed)
    assert [(stage.action, stage.edits) for stage in explanation.stages] == [
        ("merge", {"np": [("Big cats", "merge", "")]}),
        ("link", {"share": [("drink", "nsubj", "Big cats")]}),
    ]
    cats = explanation.stages[1].graph[0]
    assert (cats.text, cats.tokens, cats.head, cats.links) == ("Big cats", [1, 2], 5, [("nsubj", 8)])
    assert [(match.nodes, match.overridden_by) for match in explanation["svo"].matches] == [
        ({"s": 2, "v": 5, "o": 6}, ["no"]),
        ({"s": 2, "v": 8, "o": 9}, []),
    ]
    assert [miss.reason for miss in explanation["plain"].rejected] == ['it finds "not" for v="eat"']


@pytest.mark.parametrize("seed", range(25))
def test_any_rules_are_explained_as_they_run(seed):
    rng = random.Random(seed)
    rules = Writer(rng, adjacent=True).rules(4)
    corpus = corpus_of([tree(rng) for _ in range(3)])
    for row in range(3):
        one = corpus.take(np.array([row]))
        explanation = ruledsl.explain(rules, one)
        given = set()
        for verdict in explanation.rules:
            assert bool(verdict.matches) != bool(verdict.miss)
            assert verdict.matches or verdict.miss.reason[0] != ","
            if verdict.action == "extract":
                given |= {t for match in verdict.matches if not match.overridden_by for t in match.triples}
        assert given == set(rules.extract(one).tuples())
        json.dumps(explanation.to_json())


def test_crossing_branches_are_kept_apart():
    assert branches({1: 3, 2: 4, 3: 5, 4: 5, 5: 0}) == ["  ┌───", "  │ ┌─", "┌─┴─│─", "├───┴─", "┴─────"]


def test_a_large_file_stays_short(cli, write, parsed):
    lines = (f"rule r{i}: s <nsubj v[lemma=w{i}] >dobj o -> extract (s, v, o)\n" for i in range(100))
    rules = write("many.rules", "".join(lines))
    out = cli("explain", rules, parsed).out
    assert len(out.splitlines()) < 40
    assert all(re.search(rf"\br{i}\b", out) for i in range(100))
    assert cli("explain", rules, parsed, "--all").out.count("fails at") == 100
    marked = (
        "100 | rule r99: s <nsubj v[lemma=w99] >dobj o -> extract (s, v, o)\n      |" + " " * 22 + "^" * 9
    )
    assert marked in cli("explain", rules, parsed, "--rule", "r99").out


def test_choosing_a_sentence(cli, examples):
    corpus = examples / "health.conllu"
    chosen = cli("explain", "std:paper", corpus, "--sentence", "health-2", "--format", "json")
    assert json.loads(chosen.out)["sentence"] == "The pancreas secretes insulin and glucagon."
    for arguments, told in [
        ((corpus,), "several sentences"),
        ((corpus, "--sentence", "2"), "the ids begin health-1"),
        (("absent.conllu",), "no such file"),
        ((" ",), "empty"),
        ((corpus, "--sentence", "health-2", "--rule", "r11"), "did you mean"),
    ]:
        refused = cli("explain", "std:paper", *arguments)
        assert refused.status == 2
        assert told in refused.err


def test_control_characters_stay_off_the_terminal(cli, write):
    corpus = write("odd.conllu", conllu("a\x1b[2J/2/nsubj b\x9b/0/ROOT c\u202e/2/dobj"))
    for detail in ((), ("--rule", "r1,r8")):
        out = cli("explain", "std:paper", corpus, *detail).out
        assert "a\ufffd[2J" in out
        assert not re.search("[\x1b\x9b\u202e]", out)


@pytest.mark.model
def test_a_typed_sentence(cli):
    assert '("Cats", "chase", "mice")' in cli("explain", "std:paper", "Cats chase mice.").out


@pytest.mark.model
def test_a_table_of_labels_has_the_ids_that_evaluate_prints(cli, write):
    rules = write("a.rules", "rule svo: path nsubj dobj -> extract")
    rows = "Cats eat fish.,Cats,eat,fish\n" * 2 + "Smoking causes cancer.,,,\n"
    labels = write("labels.csv", f"sentence,subject,relation,object\n{rows}")
    [number] = re.findall(r"labels.csv (\S+): Smoking", cli("evaluate", rules, labels, "--errors").out)
    assert cli("explain", rules, labels, "--sentence", number).out.startswith("Smoking causes cancer.\n")


@pytest.mark.model
def test_two_sentences_get_a_warning(cli):
    assert "as one sentence" in cli("explain", "std:paper", "Zinc helps. Sugar harms teeth.").err
    assert not cli("explain", "std:paper", "Dr. Lee treats burns.").err
