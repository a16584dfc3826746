"""A runner that reuses its last run gives what a fresh run gives, and does only the changed work."""

import random

import pytest

import ruledsl
from ruledsl.authoring.incremental import IncrementalRunner
from ruledsl.engine.matching import definitions
from tests.random_rules import ModuleWriter, Writer, corpus_of, tree

RULES = """
private def inner(a, b): a >amod b
def modifier(a, b): a >inner b
def kept(x): x[lemma!=c]
rule joined priority 5: a >nsubj b >obj c -> link a >obj c
rule one: a[is kept] >obj b -> extract (a, "one", phrase(b along modifier))
rule two: a >nsubj b -> extract (a, "two", b)
"""


@pytest.fixture(scope="module")
def corpus():
    rng = random.Random(0)
    return corpus_of([tree(rng) for _ in range(150)])


def check(runner, rules):
    runs = runner.run(rules.ruleset)
    found = {
        (*row[:4], name) for name, run in runs.items() if run.triples for row in run.triples.frame.rows()
    }
    fresh = rules.ruleset.extract(runner.corpus).frame.rows()
    assert found == {(*row[:4], name) for row in fresh for name in row[4]}
    return runs


@pytest.mark.parametrize(
    ("old", "new", "reused"),
    [
        ("rule two:", "# A comment moves every span.\nrule two:", {"joined", "one", "two"}),
        ('"two"', '"deux"', {"joined", "one"}),
        ("a >amod b", "a >nsubj b", {"joined", "two"}),
        ("lemma!=c", "lemma!=b", {"joined", "two"}),
        ("link a >obj c", "link a >nsubj c", set()),
        ("rule two:", "rule two overrides one:", {"joined", "two"}),
        ("a >nsubj b -> extract", "a >@next b -> extract", set()),
    ],
)
def test_an_edit_redoes_only_what_depends_on_it(corpus, old, new, reused):
    runner = IncrementalRunner(corpus)
    before = check(runner, ruledsl.loads(RULES))
    after = check(runner, ruledsl.loads(RULES.replace(old, new)))
    assert {name for name in after if after[name] is before[name]} == reused


def test_an_edited_rule_does_not_evaluate_its_definitions_again(corpus, monkeypatch):
    runner = IncrementalRunner(corpus)
    runner.run(ruledsl.loads(RULES).ruleset)
    monkeypatch.delattr(definitions, "_evaluate")
    assert runner.run(ruledsl.loads(RULES.replace("] >obj b", "] >amod b")).ruleset)["one"].triples


@pytest.mark.parametrize("seed", range(3))
def test_random_choices_of_rules(corpus, seed):
    rng, runner = random.Random(seed), IncrementalRunner(corpus)
    for _ in range(4):
        rules = Writer(rng, adjacent=seed % 2).rules(5)
        for _ in range(4):
            check(runner, rules.choose(without=rng.choice(rules.names)))


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_of_modules(corpus, seed, tmp_path):
    rng, runner, edits = random.Random(seed), IncrementalRunner(corpus), 0
    while edits < 15:
        files = [file.source for file in ModuleWriter(rng).program(tmp_path).program.files]
        for source in rng.choices(files, k=5):
            start = rng.randrange(len(source.text))
            old, new = rng.sample(["nsubj", "amod", "obj"], 2)
            (tmp_path / source.name).write_text(
                source.text[:start] + source.text[start:].replace(old, new, 1)
            )
            try:
                rules = ruledsl.load(files[-1].name)
            except ruledsl.RuledslError:
                continue
            check(runner, rules)
            edits += 1
