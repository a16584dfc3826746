import re

import pytest

from ruledsl.compiler.program import premise_program
from ruledsl.syntax.source import RuleError
from tests.compiler.helpers import diagnose, found, mended, program
from tests.parses import conllu

# Each line is a broken statement and words of its message.
CASES = """
rule a: path nsubj dobj extract               ~ `->` is missing
rule a: s <nsubj v extract (s, v, s)          ~ `->` is missing
rule a: s <nsubj v                            ~ no `->` and no action
rule a path nsubj -> extract                  ~ `:` is missing
rule a priority 3 path nsubj -> extract       ~ `:` is missing
rule a: path nsubj => extract                 ~ not the arrow
rule a: path nsubj → extract                  ~ not the arrow
rule a: v[form=“x”] -> drop v                 ~ curly quotes
rule a: v[form='x'] -> drop v                 ~ double quotes
rule a: v[form="x] -> drop v                  ~ string is not closed
rule a: v[form=/x] -> drop v                  ~ regex is not closed
rule a: v[form=/x/g] -> drop v                ~ regex flag
rule a: v[form=x >dobj o -> drop v            ~ `[` is not closed
rule a: v >(dobj | iobj o -> drop v           ~ `(` is not closed
rule a: v >dobj o -> extract (v, v, o         ~ `(` is not closed
rule a: path nn) -> merge                     ~ closes nothing
rule a: v >dobj -> drop v                     ~ no node after it
rule a: v >(dobj | iobj)+ -> drop v           ~ no node after it
rule a: v >dobj unless v >neg _ -> drop v     ~ no node after it
rule a: path nn | amod -> merge               ~ needs brackets
rule a: v >dobj|iobj o -> merge               ~ needs brackets
rule a: s nsubj v -> merge                    ~ `nsubj` has no direction
rule a: v[lemma=buy or sell] -> drop v        ~ choice of values
rule a: v >dobj o where v.lemma=x -> drop o   ~ compares two nodes
rule a: v >dobj o where v.lemma="x" -> drop o ~ compares two nodes
rule a: v >dobj o where v[lemma=x] -> drop o  ~ compares two nodes
rule a: v and o where v within 3 of o -> merge ~ no distance
rule a: "buy" >dobj o -> drop o               ~ not a word of the text
rule a: v >dobj "tea" -> drop v               ~ not a word of the text
rule a: v -> extract (v, v.text, v)           ~ cannot take `.text`
rule a: v -> extract (phrase(v with a, b), v, v) ~ labels of a phrase
rule a: path nn -> merge priority 3           ~ before the colon
rule a: v[pos==VERB] -> drop v                ~ `==`
rule a: v[pos=VERB lemma=x] -> drop v         ~ comma is missing
rule a: v[pos=VERB & lemma=x] -> drop v       ~ commas between them
rule a: v[pos=VERB, NOUN] -> drop v           ~ not a whole test
rule a: v[form=2.5] -> drop v                 ~ not part of a word
rule a: [pos=X] >dobj v -> drop v             ~ tests have no node
rule a: >dobj v -> drop v                     ~ starts with a node
Rule a: path nn -> merge                      ~ lower case
rules a: path nn -> merge                     ~ unknown keyword `rules`
rule_a: path nn -> merge                      ~ has no `rule`
rule a: Path nn -> merge                      ~ lower case
rule a: path Only {nn} -> merge               ~ lower case
rule a: path nn -> MERGE                      ~ lower case
rule a: path nn -> merged                     ~ unknown keyword `merged`
rule a: v >dobj o -> dropp o                  ~ unknown keyword `dropp`
rule a: path nn -> delete                     ~ unknown action
rule a: path nn ->                            ~ action is missing
rule a priorty 3: path nn -> merge            ~ unknown keyword
rule a priority=3: path nn -> merge           ~ whole number
rule a: priority 3 path nn -> merge           ~ before the colon
rule a: v >dobj o unles v >neg _ -> merge     ~ unknown keyword
rule a: v >dobj o and not v >neg _ -> merge   ~ not a clause
rule a: v >dobj o, v >neg n -> merge          ~ joined by `and`
rule a: v >(dobj, iobj) o -> merge            ~ `|` between them
rule a: v >> o -> merge                       ~ not a step
path nsubj dobj -> extract                    ~ `rule NAME:` is missing
s <nsubj v -> merge                           ~ `rule NAME:` is missing
svo: path nsubj dobj -> extract               ~ has no `rule`
rule: path nn -> merge                        ~ has no name
rule 1: path nn -> merge                      ~ digit
rule a: path nsubj, dobj -> extract           ~ no commas
rule a: path only nsubj, dobj -> extract      ~ in braces
rule a: path -> extract                       ~ no labels
rule a:                                       ~ ends too soon
rule a: v >dobj o -> extract (v, o)           ~ three slots
rule a: v >dobj o -> link v o                 ~ link is not complete
rule a: path nn -> merge;                     ~ `;`
rule a: path nn -> merge // nouns             ~ comment starts with `#`
rule a: path\u200b nn -> merge                ~ U+200B
let x = a | b                                 ~ starts with `$`
let $x = a, b                                 ~ `|` between them
$x = a | b                                    ~ has no `let`
rule a: v -> extract (v, v.lema, v)           ~ unknown keyword `lema`
rule a: v -> extract (Phrase(v with a), v, v) ~ lower case
rule a: v[form=U.S.] -> drop v                ~ not part of a word
rule a: quality x v >dobj o -> drop o         ~ before the colon
def f(v): v >neg n -> drop n                  ~ has no action
def f: v >neg _                               ~ no parameters
def f(): v >neg _                             ~ no parameters
def f = phrase(v)                             ~ no parameters
def (v): v >neg _                             ~ has no name
def $f(v): v >neg _                           ~ has no `$`
def f(v) v >neg _                             ~ `:` is missing
def f(v: v >neg _                             ~ `(` is not closed
def f(v[pos=VERB]): v >neg _                  ~ takes no tests
def f(v) priority 3: v >neg _                 ~ takes no `priority`
def f(v):                                     ~ ends too soon
def f(v): v >neg                              ~ no node after it
def f(v) = v >neg _                           ~ a pattern follows `:`
def f(v): phrase(v)                           ~ a slot follows `=`
def f(a, b): path nsubj dobj                  ~ not a `path`
def f(v) = v.text                             ~ cannot take `.text`
def f(v) = v example "a" gives nothing        ~ no examples
def f(v) = v example "a" gives ("a", "b", "") ~ no examples
Def f(v): v >neg _                            ~ lower case
define f(v): v >neg _                         ~ starts with `def`
f(v): v >neg _                                ~ has no `def`
rule a: v >dobj o and f(v) -> drop o          ~ does not call
rule a: v >dobj o unless f(v, o) -> drop o    ~ does not call
rule a: v -> extract (f(v.lemma), v, v)       ~ names of nodes
rule a: v -> extract (en.f(), v, v)           ~ names of nodes
rule a: v[is not f] -> drop v                 ~ `not` goes first
rule a: v[has not >neg] -> drop v             ~ `not` goes first
rule a: v[not f] -> drop v                    ~ only before `is` or `has`
rule a: v[not pos=X] -> drop v                ~ only before `is` or `has`
rule a: v[is] -> drop v                       ~ name of a definition
rule a: v[is $f] -> drop v                    ~ name of a definition
rule a: v[is f(v)] -> drop v                  ~ a name alone
rule a: v[is >neg] -> drop v                  ~ not a step
rule a: v[has neg] -> drop v                  ~ with its arrow
rule a: v[has] -> drop v                      ~ with its arrow
rule a: v[>neg] -> drop v                     ~ need `has`
rule a: v[not >neg] -> drop v                 ~ need `has`
rule a: v[has >neg | det] -> drop v           ~ needs brackets
rule a: v[pos=X has >neg] -> drop v           ~ comma is missing
rule a: v is f -> drop v                      ~ goes in brackets
rule a: v not is f -> drop v                  ~ goes in brackets
rule a: v >dobj o and o has >det -> drop v    ~ goes in brackets
rule a: v >dobj o where v is f -> drop v      ~ goes in brackets
rule a: v >@deps o -> drop v                  ~ unknown step `@deps`
rule private a: path nn -> merge              ~ `private` goes first
rule a private: path nn -> merge              ~ `private` goes first
def private f(v): v >neg _                    ~ `private` goes first
let private $x = a                            ~ `private` goes first
private use "std:paper"                       ~ goes before `rule`
private labels {a}                            ~ goes before `rule`
private a: path nn -> merge                   ~ goes before `rule`
privat let $x = a                             ~ unknown keyword
private rule a: path nn => merge              ~ not the arrow
import "std:paper"                            ~ not a statement
use "std:paper" p                             ~ needs `as`
use "std:paper" as "p"                        ~ one bare word
"""
BROKEN = [tuple(part.strip() for part in line.split("~")) for line in CASES.strip().splitlines()]


@pytest.mark.parametrize(("text", "words"), BROKEN)
def test_a_common_mistake_has_its_own_message(text, words):
    [error] = diagnose(text)
    assert error.code == "syntax"
    assert words in error.message
    assert error.hint
    if error.fix is not None:
        assert not program(mended(error)).diagnostics


@pytest.mark.parametrize(("text", "words"), BROKEN)
def test_the_statements_around_a_mistake_are_kept(text, words):
    loaded = program(f"rule before: path nn -> merge\n{text}\n\n# rule x:\nrule after: path nn -> merge\n")
    [error] = loaded.diagnostics
    assert error.span.line == 2
    assert words in error.message
    assert [rule.name.text for rule in loaded.rules] == ["before", "after"]


def test_one_run_reports_every_broken_statement():
    text = "\n".join(text for text, _ in BROKEN if "->" in text and not text.endswith("->"))
    assert [error.span.line for error in diagnose(text)] == list(range(1, text.count("\n") + 2))


def test_rules_on_one_line_are_reported_apart():
    assert found("rule a: path nn => merge rule b: path nn → merge") == [("syntax", "=>"), ("syntax", "→")]


@pytest.mark.parametrize(
    "broken",
    [
        "def f(v, o): v >dobj",
        "private def f(v, o):\n    v >dobj o\n    unless v >neg",
        "private\ndef f(v, o): v >dobj o -> drop o",
        'def f(v, o) v >dobj o\n    example "a" gives nothing',
        "def private f(v, o): v >dobj o",
        "define f(v, o): v >dobj o",
        "f(v, o): v >dobj o",
    ],
)
@pytest.mark.parametrize("name", ["f", "my.f"])
def test_a_broken_definition_causes_no_further_errors(broken, name):
    text = f"def g(v): v >neg _\n{broken}\nprivate rule a: v[is f | g] >f o -> extract (f(v), v, o)\n"
    text = re.sub(r"\bf\b", name, text)
    assert [code for code, _ in found(text)] == ["syntax"]
    assert [rule.name.text for rule in program(text).rules] == ["a"]


def test_a_broken_statement_causes_no_further_errors():
    text = """
let $causal = cause, induce
labels {dose tgt}
Rule svo: path nsubj dobj -> extract
rule shared: a >conj b => link a >peer b
rule user overrides svo: v[lemma=$causal] >(dose | tgt | peer) o -> extract (v, v, o)
"""
    assert [code for code, _ in found(text)] == ["syntax"] * 4


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (conllu("# text = a -> b\nZinc/2/nsubj works/0/root") * 300, "CoNLL-U"),
        ('{"text": "Zinc works."}\n' * 300, "JSON"),
        ("Zinc causes rash.\nNote: it is rare.\n" * 300, "plain text"),
    ],
    ids=["conllu", "json", "text"],
)
def test_a_corpus_is_one_mistake(text, kind):
    [error] = diagnose(text)
    assert kind in error.message


@pytest.mark.parametrize(
    ("premise", "words"),
    [
        ("", "empty"),
        ("v >nsubj", "no node"),
        ("v >nsubj s -> merge", "no action"),
        ("path a, b", "no commas"),
    ],
)
def test_a_premise_alone(premise, words):
    with pytest.raises(RuleError, match=words):
        premise_program(premise)


def test_keywords_are_ordinary_values():
    assert not diagnose("rule rule: v[lemma=use | rule | and | extract | path] >dobj o -> merge")


def test_a_control_character_is_not_printed():
    [error] = diagnose("rule a: path \x1b[2J nn -> merge")
    assert "\x1b" not in str(error)
