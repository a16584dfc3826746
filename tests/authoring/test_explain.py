import json
import random
import re

import numpy as np
import pytest

import ruledsl
from ruledsl.authoring.explanation import explain_sentence
from ruledsl.compiler import ir
from ruledsl.engine.matching.matcher import Matcher
from ruledsl.engine.matching.walks import View
from ruledsl.render.text.tree import branches
from tests.parses import conllu
from tests.random_rules import ModuleWriter, Writer, corpus_of, tree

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
        ("", "v[has >dobj >amod]", ">amod", '"fish" has no dependents'),
        ("", "v[not has >neg] >conj w", "not has >neg", 'it finds "not" for "eat"'),
        ("", "v >conj w unless v >_[pos=NOUN] >amod _", "unless v >_[pos=NOUN] >amod _", '"cats", "Big"'),
        ("", "v (>dobj >amod | >prep) w", "(>dobj >amod | >prep)", 'stops at `>amod`: "fish" has no'),
        ("", "v (>det? >prep | >agent) w", "(>det? >prep | >agent)", "no such route"),
        ("", "v (_[pos=NUM] >cc | _[pos=SYM] >cc) w", "(_[pos=NUM] >cc | _[pos=SYM] >cc)", "first tests"),
        ("", "v >dobj[pos=ADJ]+ w", "pos=ADJ", '"fish" has pos=NOUN'),
        (
            LINK.replace("share", "share priority 2"),
            "v[lemma=drink] >@dep s[lemma=cat]",
            "lemma=cat",
            '"milk" has lemma=milk',
        ),
        (
            "rule back priority 2: v >dobj o -> link o >of v\n",
            "o[lemma=milk] >@dep v",
            ">@dep",
            '"milk" >of "drink" is a link, and `@dep` follows only',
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


DEFINITIONS = """def actor(v, s): v >nsubj s
def actor(w, s): v[not is denied] >conj w and v >actor s
def denied(v): v >det _[lower=no]
def denied(v): v[has >negator]
private def negator(v, n): v >neg n
def spare(a, b): a[lemma=eat] >@next? b
"""


def clauses(miss):
    return [(each.definition, each.line, each.piece, each.reason) for each in miss.clauses]


def explained(parsed, premise):
    return ruledsl.explain(ruledsl.loads(f"{DEFINITIONS}rule r: {premise} -> drop v"), parsed)["r"]


def test_a_failed_step_goes_on_into_each_clause(parsed):
    miss = explained(parsed, "v[lemma=drink] >actor s").miss
    assert (miss.piece, miss.reason) == (">actor", 'actor leads nowhere from "drink"')
    assert clauses(miss) == [
        ("actor", 2, "not is denied", 'denied holds of "eat"'),
        ("actor", 1, ">nsubj", '"drink" has only >dobj "milk"'),
    ]
    assert clauses(miss.clauses[0]) == [("denied", 4, "v[has >negator]", 'of "eat", with "not"')]
    assert clauses(miss.clauses[0].clauses[0]) == [("negator", 5, "v >neg n", 'of "eat" and "not"')]


def test_a_step_back_starts_from_the_second_place(parsed):
    miss = explained(parsed, "s[lemma=milk] <actor v").miss
    assert ("actor", 1, ">nsubj", '"milk" has only <dobj "drink"') in clauses(miss)
    assert explained(parsed, "s[lemma=cat] >actor v").miss.notes == [
        '"eat" >actor "cats" points the other way'
    ]


def test_a_failed_test_goes_on_into_each_clause(parsed):
    miss = explained(parsed, "v >conj w[is denied]").miss
    assert miss.reason == 'it does not hold of "drink"'
    assert [clause.piece for clause in miss.clauses] == [">det", ">negator"]
    assert clauses(miss.clauses[1]) == [("negator", 5, ">neg", '"drink" has only >dobj "milk"')]


@pytest.mark.parametrize("premise", ["v[not is denied] >dobj o", "v >dobj o unless v[is denied]"])
def test_a_rejected_candidate_has_the_clause_that_held(parsed, premise):
    rule = explained(parsed, premise)
    assert [match.nodes for match in rule.matches] == [{"v": 8, "o": 9}]
    assert [clauses(miss) for miss in rule.rejected] == [
        [("denied", 4, "v[has >negator]", 'of "eat", with "not"')]
    ]


def test_clauses_are_bounded(parsed):
    lines = [f"def f{i}(a, b): a >f{(i + 1) % 12} b[lemma=w{j}]" for i in range(12) for j in range(12)]
    rules = ruledsl.loads("\n".join([*lines, "rule r: a[lemma=eat] >f0 b -> drop a"]))
    miss, counts = ruledsl.explain(rules, parsed)["r"].miss, []
    while miss.clauses:
        counts.append((len(miss.clauses), miss.more_clauses))
        assert not any(other.clauses for other in miss.clauses[1:])
        miss = miss.clauses[0]
    assert counts == [(8, 4), (4, 8), (3, 9), (2, 10)]


def test_what_the_called_definitions_hold_of(cli, write, parsed):
    write("module.rules", DEFINITIONS + "rule share priority 1: v >cc c -> link c >joins v")
    main = write("main.rules", 'use "module.rules" as m\nrule r: v >m.actor s -> extract (s, v, v)')
    out = cli("explain", main, parsed).out
    assert 'Definitions\n  m.actor: "eat" > "cats"\n  m.denied: "eat"\n\n' in out
    assert "+ <joins and" in out
    assert "@" not in out
    assert 'module.negator: "eat" > "not"' in cli("explain", main, parsed, "--all").out
    first = json.loads(cli("explain", main, parsed, "--format", "json").out)["definitions"][0]
    assert (first["name"], first["holds"], first["caller"]) == ("m.actor", [[5, 2]], "r")


def test_a_definition_is_shown_as_each_caller_sees_it(cli, write, parsed):
    rules = f"""{DEFINITIONS}{MERGE}rule early priority 10: v >actor s -> extract (s, v, v)
        rule late: v >actor s -> extract (s, v, v)
        def big(n): n >amod _
        rule plain: n[is big] -> extract (n, n, n)
        rule guarded: v >nsubj s[not is big] -> extract (s, v, v)"""
    out = cli("explain", write("a.rules", rules), parsed, "--rule", "plain,guarded,late").out
    assert 'actor: "eat" > "Big cats"' in out
    assert 'big: "Big cats"' in out
    assert "merged by rule np" in out


@pytest.mark.parametrize("name", ["m.actor", "actor"])
def test_a_definition_by_name(cli, write, parsed, name):
    module = write("module.rules", DEFINITIONS)
    main = write("main.rules", 'use "module.rules" as m')
    out = cli("explain", main, parsed, "--rule", name).out
    assert '1 | def actor(v, s): v >nsubj s\n\n  1 match\n    v="eat" s="cats"' in out
    assert "v >actor s\n    |" + " " * 20 + "^" * 13 + "\n" in out
    assert f'm.denied at {module}:4 holds of "eat", with "not"' in " ".join(out.split())
    assert '"eat" > "fish"; stays at "eat"' in cli("explain", main, parsed, "--rule", "spare").out
    assert "did you mean `m.actor`" in cli("explain", main, parsed, "--rule", "m.actr").err


def test_a_label_of_the_corpus_keeps_its_at_sign(write):
    corpus = write("sud.conllu", conllu("seen/0/ROOT by/1/comp@agent"))
    explanation = ruledsl.explain(ruledsl.loads("rule r: a >_ b -> drop a"), corpus)
    assert [(node.dep, node.links) for node in explanation.parse] == [("ROOT", []), ("comp@agent", [])]


def test_a_trace_that_passes_the_limit_stops_no_other(write, monkeypatch):
    monkeypatch.setattr(ruledsl.limits, "MATCHES_PER_SENTENCE", 200)
    corpus = write("wide.conllu", conllu("a/0/ROOT" + " b/1/dobj" * 100))
    rules = ruledsl.loads("rule r: v >dobj a and v >dobj b >amod c -> drop c\nrule s: v >amod a -> drop a")
    assert [rule.miss.kind for rule in ruledsl.explain(rules, corpus).rules] == ["limit", "step"]


@pytest.mark.parametrize("seed", range(40))
def test_any_rules_are_explained_as_they_run(seed, tmp_path):
    rng = random.Random(seed)
    rules = Writer(rng, adjacent=True).rules(4) if seed < 25 else ModuleWriter(rng, True).program(tmp_path)
    corpus = corpus_of([tree(rng) for _ in range(3)])
    for row in range(3):
        one = corpus.take(np.array([row]))
        explanation = explain_sentence(rules.program, rules.ruleset, one)
        given = set()
        for verdict in explanation.rules:
            assert bool(verdict.matches) != bool(verdict.miss)
            assert verdict.matches or verdict.miss.reason[0] != ","
            if verdict.action == "extract":
                given |= {t for match in verdict.matches if not match.overridden_by for t in match.triples}
        assert given == set(rules.ruleset.extract(one).texts())
        json.dumps(explanation.to_json())
        # The trace, in the author's order, finds a match just where the planner's order does.
        for outcome in rules.ruleset.run(one):
            premise, events = outcome.rule.premise, []
            if not premise.simple_path and not premise.of_kind(ir.Optional):
                start = {rng.choice(premise.required): View.of(outcome.graph).nodes()}
                Matcher(premise, "r").trace(outcome.graph, start, events.append)
                left = len(events[-1].after.row) if events else len(*start.values())
                assert bool(left) == bool(len(outcome.matches))
        if definitions := rules.program.definitions.values():
            for asked in explain_sentence(rules.program, rules.ruleset, one, definitions).definitions:
                assert not asked.clauses or bool(asked.holds) == any(c.matches for c in asked.clauses)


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
