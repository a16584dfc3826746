"""The document as the unit of evidence."""

import json

import numpy as np
import polars as pl
import pytest

import ruledsl
from ruledsl.ablation.datasets import stacked
from ruledsl.ablation.evidence import deal, pooled
from ruledsl.ablation.paired import differences, permutation_p
from ruledsl.evaluation.tally import Tally
from ruledsl.evaluation.units import units_of
from ruledsl.render.text import advice
from tests.parses import conllu

RULES = "rule active: path <nsubj >dobj -> extract\nrule other: path <nsubj >attr -> extract\n"


def sentence(name, right=True, label="dobj"):
    verb = "likes" if right else "hates"
    return f"# triple = {name} | {verb} | tea\n{name}/2/nsubj likes/0/ROOT tea/2/{label}"


def documents(*groups):
    return "".join(f"# newdoc id = d{n}\n{conllu(*group)}" for n, group in enumerate(groups))


def grid(count, size):
    return [[sentence(f"N{n}x{i}") for i in range(size)] for n in range(count)]


def rejections(names, runs):
    """Of a rule that mends or spoils each sentence, with a chance of its own in each of 20 documents."""
    rng, rejected = np.random.default_rng(0), 0
    (units,) = units_of([pl.Series(np.arange(200)).cast(pl.String)], [names])
    for run in range(runs):
        mended = rng.random(200) < rng.beta(1, 1, 20).repeat(10)
        present, absent = pooled(stacked(Tally.of(1, 1, np.array([mended, ~mended]))), units)
        changes = differences(present, absent, "f1")
        rejected += permutation_p(present.sum(axis=0), absent.sum(axis=0), changes, "f1", 999, run)[0] <= 0.1
    return rejected / runs


def test_a_null_rule_with_correlated_results_is_rejected_about_as_often_as_alpha():
    assert 0.05 < rejections(pl.Series(np.arange(200) // 10), 400) <= 0.12
    assert rejections(None, 100) > 0.25


def test_a_stock_sentence_counts_once_and_joins_no_documents():
    texts = pl.Series([text for n in range(6) for text in (f"a{n}", "All rights reserved.", f"b{n}")])
    (units,) = units_of([texts], [pl.Series(np.arange(18) // 3)])
    assert units.tolist() == [unit for n in range(6) for unit in (n, 0, n)]


def test_a_copy_of_a_document_is_no_more_evidence_and_shares_its_fold():
    texts = [pl.Series(list("ax")), pl.Series(list("abcdab")), pl.Series(list("efc"))]
    units = units_of(texts, [None, pl.Series(list("ppqqrr")), pl.Series(["p", None, None])])
    assert [each.tolist() for each in units] == [[0, 1], [0, 0, 2, 2, 0, 0], [3, 4, 2]]
    assert len(set(zip(np.concatenate(units), np.concatenate(deal(units, 3, 0)), strict=True))) == 5


def test_documents_are_the_units_only_where_the_file_has_them(write):
    rules, groups = ruledsl.loads(RULES), grid(8, 3)
    plain = write("plain.conllu", conllu(*(each for group in groups for each in group)))
    single = write("single.conllu", documents(*grid(24, 1)))
    result = ruledsl.significance(rules, [plain, single, write("docs.conllu", documents(*groups))])
    assert [(each.unit, each.units) for each in result.corpora] == [*[("sentence", 24)] * 2, ("document", 8)]
    effect = result.tests[0].corpora[2].effect
    assert (effect.differing, effect.p, effect.verdict) == (8, 2 / 2**8, "helps")
    assert not any("documents" in remark for remark in result.remarks)


def test_too_few_documents_are_reported(cli, write):
    arguments = write("a.rules", RULES), write("few.conllu", documents(*grid(3, 20)))
    found = json.loads(cli("significance", *arguments, "--format", "json").out)
    assert found["corpora"][0]["too_few_units"] and "too few documents (3)" in found["remarks"][0]
    effect = found["tests"][0]["corpora"][0]["effect"]
    assert (effect["verdict"], effect["interval"]) == ("too little evidence", None)
    for command in ("significance",), ("significance", "--test", "active"), ("select",):
        assert "too few documents (3)" in cli(*command, *arguments).out
    found = json.loads(cli("select", *arguments, "--format", "json").out)
    assert (found["unit"], found["units"], found["cross_validated"]["folds"]) == ("document", 3, 3)
    with pytest.warns(ruledsl.RuledslWarning, match=r"too few documents \(3\)"):
        ruledsl.suggest(ruledsl.loads(RULES), arguments[1])


def test_one_document_confirms_no_removal_and_no_choice(write):
    groups = [*grid(9, 2), [sentence(f"W{i}", False, "attr") for i in range(30)]]
    rules, clustered = ruledsl.loads(RULES), write("docs.conllu", documents(*groups))
    plain = write("plain.conllu", conllu(*(each for group in groups for each in group)))
    assert ruledsl.significance(rules, plain).advice.remove == ("other",)
    assert ruledsl.significance(rules, clustered).advice.remove == ()
    few = write(
        "few.conllu",
        documents(*([*group, sentence(f"W{n}", False, "attr")] for n, group in enumerate(grid(4, 2)))),
    )
    assert "too few documents" in next(advice.notes(ruledsl.significance(rules, few)))
    alone = ruledsl.select(rules, write("one.conllu", documents(*grid(1, 20))))
    assert alone.estimate is None and "two different documents" in alone.remarks[0]


def test_a_document_is_in_one_part_with_its_copies(write):
    groups = [[sentence("Stock"), *group] for group in grid(30, 2)]
    gold = ruledsl.read_gold(write("docs.conllu", documents(*groups, *groups)))
    held = gold.in_part("held-out").reshape(2, 30, 3)
    assert (held == held[:1, :, :1]).all() and 5 <= held[0, :, 0].sum() <= 15
    assert (gold.in_part("work") != held.ravel()).all()
