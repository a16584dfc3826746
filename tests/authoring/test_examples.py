import json

import pytest

import ruledsl

SVO = "rule svo: s <nsubj v >dobj o -> extract (s, v, o)\n"
DOGS = '    example "Big dogs eat meat." gives '


def test_a_file_with_no_examples_needs_no_model(cli, write):
    outcome = cli("test", write("a.rules", SVO), "--model", "absent")
    assert (outcome.status, outcome.out[:12]) == (0, "No examples.")


def test_bad_input(cli, write):
    assert "a.rules:2: this example" in cli("test", write("a.rules", f'{SVO}example " " gives nothing')).err
    assert "did you mean `svo`" in cli("test", write("a.rules", SVO), "--rule", "sov").err
    assert cli("test", write("a.rules", "rule svo")).status == 2


@pytest.mark.model
def test_missing_and_surplus(cli, write):
    path = write("a.rules", f'{SVO}{DOGS}("dogs", "eat", "meat")\n{DOGS}("Big dogs", "eat", "meat")\n')
    outcome = cli("test", path)
    assert outcome.status == 1
    assert outcome.out.splitlines()[:3] == [
        f"{path}:3: svo: Big dogs eat meat.",
        '  missing  ("Big dogs", "eat", "meat")',
        '  surplus  ("dogs", "eat", "meat")',
    ]
    report = json.loads(cli("test", path, "--format", "json").out)
    assert (report["passed"], report["failed"]) == (1, 1)
    assert report["examples"][1]["surplus"] == [["dogs", "eat", "meat"]]


@pytest.mark.model
def test_edits_are_listed_as_triples():
    rules = ruledsl.loads("""
        rule np priority 3: path (amod | nn) -> merge
            example "High blood pressure harms small vessels."
                gives ("High blood pressure", "merge", ""), ("small vessels", "merge", "")
        rule share priority 2: s <nsubj v >conj w -> link w >nsubj s
            example "Big dogs chased the cat and ate the meat." gives ("ate", "nsubj", "Big dogs")
        rule negated: v >neg _ -> drop v
            example "Dogs do not eat grass." gives ("eat", "drop", "")
            example "Dogs eat meat." gives nothing
    """)
    assert [example.passed for example in ruledsl.test(rules).examples] == [True] * 4


@pytest.mark.model
def test_a_used_file_runs_on_its_own_and_once(write):
    module = write("module.rules", f'{SVO}{DOGS}("dogs", "eat", "meat")\n')
    main = write("main.rules", 'use "module.rules"\nrule np: path amod -> merge\n')
    for report in ruledsl.test(main), ruledsl.test(module.parent):
        assert ([example.passed for example in report.examples], report.untested) == ([True], ["np"])
    assert ruledsl.test(write("std.rules", 'use "std:paper"')).examples == []


@pytest.mark.model
def test_choosing_rules(write):
    path = write("a.rules", f'rule np: path amod -> merge\n{SVO}{DOGS}("Big dogs", "eat", "meat")\n')
    assert ruledsl.test(path, rule="svo").passed
    assert not ruledsl.test(path, only="svo").passed
    assert not ruledsl.test(path, without="np").passed


@pytest.mark.model
def test_an_overridden_match_gives_nothing():
    other = "rule big overrides svo: a <amod s <nsubj v >dobj o -> extract (a s, v, o)"
    assert ruledsl.test(ruledsl.loads(f"{SVO}{DOGS}nothing\n{other}")).examples[0].passed


@pytest.mark.model
def test_examples_with_no_entity_raise_no_warning(cli, write):
    path = write("a.rules", f"rule who: x[ent=PERSON] -> drop x\n{DOGS}nothing")
    assert cli("test", path) == (0, "1 example passed.\n", "")


ACTOR = """
def actor(v, s): v >nsubj s
def actor(w, s): v >conj w and v >actor s unless w >nsubj _
    example "Ann sang and danced." gives ("sang", "actor", "Ann"), ("danced", "actor", "Ann")
def denied(v): v >neg _
    example "Dogs do not eat grass." gives ("eat", "denied", "")
    example "Dogs eat meat." gives nothing
def spare(v): v >aux _
"""


@pytest.mark.model
def test_a_file_of_definitions_alone(cli, write):
    assert cli("test", write("a.rules", ACTOR)) == (0, "3 examples passed.\n", "")
    path = write("b.rules", ACTOR.replace(', ("danced", "actor", "Ann")', ""))
    assert cli("test", path).out.splitlines()[:2] == [
        f"{path}:4: actor: Ann sang and danced.",
        '  surplus  ("danced", "actor", "Ann")',
    ]
    assert cli("test", path, "--rule", "denied") == (0, "2 examples passed.\n", "")
    assert "did you mean `denied`" in cli("test", path, "--rule", "denid").err
    assert "no rule is named `denied`" in cli("test", path, "--only", "denied").err


@pytest.mark.model
def test_a_definition_is_judged_after_all_edits_with_its_namesakes(write):
    write("module.rules", "def part(v, s): v >nsubj s")
    main = f"""use "module.rules"
        rule part priority -5: path amod -> merge
        rule other priority -5 overrides part: a >amod b >amod c -> merge
        def part(v, o): v >dobj o
        {DOGS}("eat", "part", "Big dogs"), ("eat", "part", "meat")
        def my.pair(a, b): a[lower=eat] >@next? b
        {DOGS}("eat", "pair", "eat"), ("eat", "pair", "meat")
    """
    assert [example.passed for example in ruledsl.test(write("main.rules", main)).examples] == [True, True]


@pytest.mark.model
@pytest.mark.parametrize("name", ["m.actor", "actor", "m.svo", "svo"])
def test_choosing_in_a_module_with_a_prefix(write, name):
    write("module.rules", f'{ACTOR}{SVO}{DOGS}("dogs", "eat", "meat")\n')
    report = ruledsl.test(write("main.rules", 'use "module.rules" as m'), rule=name)
    assert [(example.rule, example.passed) for example in report.examples] == [(name.split(".")[-1], True)]
