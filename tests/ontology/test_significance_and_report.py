import json
from itertools import compress

import numpy as np
import pytest

import ruledsl
from ruledsl.api.learning import prepare
from ruledsl.corpus.options import ReadOptions
from ruledsl.ontology.clue_ablation import ClueScorer
from tests.ontology.sentences import by, is_a
from tests.parses import conllu

# The first two rules find the same clue, and the last two one clue with and without its filler.
RULES = """
rule copula quality COPULA: x <nsubj >attr n -> extract (x, "is a", n)
rule again quality COPULA: x <nsubj >attr n -> extract (x, "is a", n)
rule full quality PP-ATTACHMENT: s >prep p >pobj o -> extract (s, p, o)
rule bare quality PP-ATTACHMENT: s >prep p -> extract (s, p, "")
"""


def test_each_subset_scores_as_its_own_run(megaline, write):
    text = [is_a("Zork", "printer"), by("Zork", "Aquarius"), by("Blip", "Aquarius"), by("Nix", "ASI-168")]
    corpus, rules = (
        ruledsl.read(write("text.conllu", conllu(*text, "Mute/0/ROOT/PROPN"))),
        ruledsl.loads(RULES),
    )
    ontology = ruledsl.load_ontology(megaline / "ontology.ttl")
    gold = {"Zork": "Printer", "Blip": "Computer", "Nix": "Hardware", "Mute": "Company"}
    task, judge = prepare(corpus, ontology, rules, None, gold, ReadOptions())
    subsets = np.array([[1, 1, 1, 1], [0, 1, 0, 1], [0, 0, 1, 0], [0, 0, 1, 1], [1, 1, 0, 0]], bool)
    tally = ClueScorer(task, task.clues(rules.ruleset), judge, rules.names).by_sentence(subsets)
    for subset, credit in zip(subsets, tally.recalled, strict=True):
        alone = ruledsl.learn(
            corpus, ontology, gold=gold, rules=rules, only=[*compress(rules.names, subset)], cycles=1
        )
        assert credit == pytest.approx(alone.scores["strict"].to_list())
    assert len(np.unique(tally.recalled, axis=0)) > 3


def test_significance_of_clue_rules(cli, megaline, write):
    names = [f"Zork{n}" for n in range(12)]
    text = write("text.conllu", conllu(*(is_a(name, "printer") for name in names)))
    gold = write("gold.tsv", "".join(f"{name}\tPrinter\n" for name in names))
    command = "significance", write("r.rules", RULES), text, "--ontology", megaline / "ontology.ttl"
    result = cli(*command, "--gold", gold, "--without", "again", "--format", "json")
    found = {test["rules"][0]: test["corpora"][0] for test in json.loads(result.out)["tests"]}
    assert [found[name]["table"] for name in ("copula", "full")] == [
        [[0, 0, 0, 4], [0, 4, 0, 0]],
        [[0, 2, 0, 2]] * 2,
    ]
    assert "12 terms, learning accuracy 1.000" in " ".join(cli(*command, "--gold", gold).out.split())
    assert "both --ontology and --gold" in cli(*command).err


def test_the_report(cli, megaline, write, tmp_path):
    text, page = write("text.conllu", conllu(is_a("<i>Z", "printer"))), tmp_path / "learned.html"
    command = "learn", text, "--ontology", megaline / "ontology.ttl", "--report", page
    assert cli(*command, "--gold", write("gold.tsv", "<i>Z\tComputer")).status == 0
    html = page.read_text("utf-8")
    assert (html.count("<svg"), "<i>Z" in html) == (2, False)
    assert "<b>0.600</b>" in html
    assert "&lt;i&gt;Z is a printer" in html
    assert ("text.conllu (1 sentence)" in html, "read 6 classes" in html) == (True, True)
    assert cli(*command).status == 0
    assert "<svg" not in page.read_text("utf-8")
    assert cli(*command, "-o", page).status == 2
