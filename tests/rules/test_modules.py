"""The bundled files are sealed modules: they load together, and a user's statements change none of them."""

import re
from functools import cache

import pytest

import ruledsl
from ruledsl.compiler.loading import bundled
from ruledsl.syntax.schemes import schemes_of
from tests.rules.test_guards import STYLES, parsed

PHRASES = "part of lead"
# What each module offers, with that of the modules which it uses.
STEPS = {
    "std:phrases": PHRASES,
    "std:coordination": f"{PHRASES} borrows",
    "std:control": f"{PHRASES} borrows controls",
    "std:relatives": f"{PHRASES} antecedent implied gap narrows",
    "std:denials": f"{PHRASES} borrows controls suspends",
    "std:stance": f"{PHRASES} borrows controls negation hedge speaker",
    "std:arguments": f"{PHRASES} borrows controls antecedent implied gap narrows suspends "
    "subject object role clause answers",
    "std:misparses": f"{PHRASES} subject object",
}
INTRUDERS = {
    "links": "\n".join(
        f"rule my_{name} priority 500: a >@next b -> link a >{name} b"
        for name in ("part", "subject", "topic", "lead", "suspends", "word", "cause")
    ),
    "definitions": "\n".join(
        [
            *(f"def {name}(a, b): a >@next b" for name in ("part", "subject", "topic", "lead", "word")),
            "def suspended(x): x[pos=VERB]",
            'def noun(n) = "thing"',
        ]
    ),
    "lets": "let $noun = det\nlet $verb = dobj\nlet $subject = dobj\nlet $not = the\nlet $time = drug",
}


def uses(*names):
    return "".join(f'use "{name}"\n' for name in names)


def triples(rules):
    """Each triple of the guards' cases, with the rule that gave it."""
    rows = rules.extract(parsed("denials.txt", False))
    return {
        (row.sentence_id, row.subject, row.relation, row.object, name) for row in rows for name in row.rules
    }


@cache
def alone(style):
    return triples(ruledsl.load(style))


def statements(name, pattern):
    return set(re.findall(pattern, bundled()[name].read_text("utf-8"), re.MULTILINE))


@pytest.mark.parametrize("name", bundled())
def test_no_definition_is_named_like_a_label(name):
    assert [each for each in statements(name, r"^(?:private )?def (\w+)") if schemes_of(each)] == []


@pytest.mark.parametrize("style", [*STYLES, "std:implied"])
def test_a_style_offers_only_its_rules(style):
    assert statements(style, r"^(?:def|let) (\S+)") == set()
    assert {(rule.kind, rule.priority) for rule in ruledsl.load(style).ruleset.rules} == {("extract", 0)}


@pytest.mark.model
@pytest.mark.parametrize("name", [*STEPS, *STYLES, "std:implied"])
def test_the_examples_hold(name):
    report = ruledsl.test(name)
    assert report.examples
    assert report.failures == []


@pytest.mark.model
@pytest.mark.parametrize("module", STEPS)
def test_a_module_works_alone(module):
    steps = STEPS[module].split()
    slots = "phrase(a along $noun) noun(a), phrase(b along $verb), verb(b)"
    rules = "".join(f"rule {step}: a >{step} b -> extract ({slots})\n" for step in steps)
    corpus = ruledsl.read(
        text="Ann is a doctor who tried to sell the book she wrote. Patients who smoke doubt that it works. "
        "Ann and Bob won gold and silver, respectively. It lowers the risk of a disease spread by flies. "
        "She sang and danced. Bob said that it may not work."
    )
    found = ruledsl.loads(uses(module) + rules).extract(corpus)
    assert {name for row in found for name in row.rules} == set(steps)


@pytest.mark.model
def test_the_modules_work_together():
    rule = "rule r: s <subject v >object o -> extract (phrase(s along $noun), verb(v), noun(o))"
    found = ruledsl.loads(uses(*STEPS) + rule).extract(text="Patients who smoke failed to lose weight.")
    assert found.tuples() == [("Patients who smoke", "failed to lose", "weight")]


@pytest.mark.model
@pytest.mark.filterwarnings("ignore")
def test_all_the_sets_give_together_what_they_give_alone():
    def extracted(*names):
        """Edits are left out, since they change the graph for every set, and so are the German rules."""
        rules = ruledsl.loads(uses(*names))
        english = (rule for rule in rules.ruleset.rules if rule.span.source.name != "std:concepts-de")
        found = triples(rules.choose([rule.name.text for rule in english if rule.kind == "extract"]))
        return {(*triple, name.rpartition(".")[2]) for *triple, name in found}

    sets = [*STYLES, "std:implied", "std:paper", "std:concepts"]
    assert extracted(*sets, *STEPS, "std:concepts-de") == set().union(*map(extracted, sets))


@pytest.mark.model
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", INTRUDERS)
@pytest.mark.parametrize("style", STYLES)
def test_a_users_names_change_nothing(style, kind):
    assert triples(ruledsl.loads(uses(style) + INTRUDERS[kind])) == alone(style) != set()


@pytest.mark.model
def test_a_merged_modifier_brings_no_argument():
    rules = uses("std:arguments") + "rule m: path amod -> merge\nrule r: v >object o -> extract (v, v, o)"
    found = ruledsl.loads(rules).extract(text="She bought cheap and sturdy shoes.")
    assert [row.object for row in found] == ["cheap shoes"]
