"""A page quotes each rule with the statements that it needs."""

import ruledsl
from ruledsl.render.html import evidence
from ruledsl.render.html.sources import RuleSources

NEEDED = """\
let $active = nsubj
let $subject = $active | nsubjpass
def actor(v, s): v >$subject s
def actor(w, s): v >conj w and v >actor s
private def denied(v): v >neg _
def whole(n) = phrase(n)
# Who does what.
rule does: s <actor v[not is denied] >dobj o -> extract (whole(s), v, "$unused")"""


def source_of(rules, name):
    return RuleSources(rules.program).of(rules.ruleset.rules[rules.names.index(name)])


def test_definitions_slots_and_lets_come_once_and_before_their_users():
    rules = ruledsl.loads(
        f"let $unused = a\ndef idle(v): v >aux _\n{NEEDED}\nrule other: v >dobj o -> drop o"
    )
    assert source_of(rules, "does") == NEEDED
    assert source_of(rules, "other") == "rule other: v >dobj o -> drop o"


def test_a_name_is_quoted_from_the_file_that_it_comes_from(write):
    write("other.rules", "let $verb = sell\ndef sold(v): v[lemma=$verb] >dobj _\n")
    rule = "rule a: v[is x.sold] >nsubj s[lemma=$verb] -> drop s"
    rules = ruledsl.load(write("a.rules", f'use "other.rules" as x\nlet $verb = buy\n{rule}'))
    needed = ["let $verb = sell", "def sold(v): v[lemma=$verb] >dobj _", "let $verb = buy"]
    assert source_of(rules, "a").splitlines() == [*needed, rule]


def test_bundled_definitions_are_not_quoted():
    rule = "rule mine: s <subject v >object o -> extract (s, v, o)"
    assert source_of(ruledsl.loads(f'use "std:arguments"\n{rule}'), "mine") == rule


def test_a_long_chain_of_lets():
    lets = ["let $n0 = dobj", *(f"let $n{n + 1} = $n{n}" for n in range(1500))]
    text = "\n".join([*lets, "rule a: v >$n1500 o -> drop o"])
    assert source_of(ruledsl.loads(text), "a") == text


def test_a_modules_link_is_shown_with_the_label_as_written(write, examples):
    write("other.rules", "rule acts: v >nsubj s -> link v >doer s\n")
    rules = ruledsl.load(
        write("a.rules", 'use "other.rules" as x\nrule a: v >x.doer s -> extract (s, v, "")')
    )
    gold = ruledsl.read_gold(examples / "health.conllu")
    [example] = evidence.gather(rules, [gold], ["exact"], rules.names, 1, 0)["x.acts"].groups[0].examples
    assert example.slots[1] == "doer"
    assert [arc.label for arc in example.tree.arcs if arc.kind == "new"] == ["doer"]
