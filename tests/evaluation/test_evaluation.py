import json

import pytest

import ruledsl
from tests.parses import conllu

RULES = """
rule phrase: path amod -> merge
rule svo: path nsubj dobj -> extract
rule named: s <nsubj v[lemma=cures] >dobj o -> extract (s, v, o)
rule idle: path with ccomp -> extract
"""
GOLD = conllu(
    "# triple = Pure zinc | cures | rash\nPure/2/amod zinc/3/nsubj cures/0/ROOT rash/3/dobj",
    "# triple = iron | stains | teeth\n# triple = Iron | stains | teeth\n"
    "Iron/2/nsubj stains/0/ROOT teeth/2/dobj",
    "# triple = salt | harms | kidneys\nSalt/2/nsubj harms/0/ROOT weak/4/amod kidneys/2/dobj",
    "Nothing/2/nsubj cures/0/ROOT it/2/dobj",
)


@pytest.fixture
def files(write):
    return write("my.rules", RULES), write("gold.conllu", GOLD)


def test_json_has_the_figures_worked_out_by_hand(cli, files):
    status, out, _ = cli("evaluate", *files, "--format", "json")
    figures = {"gold": 4, "extracted": 4, "correct": 2, "ratio": 1 / 2, "precision": 1 / 2, "f1": 1 / 2}
    keys = ("rule", "action", "extracted", "correct", "unique", "ratio", "precision", "f1")
    rows = [
        ("phrase", "merge", *[None] * 6),
        ("svo", "extract", 4, 2, 1, 1 / 2, 1 / 2, 1 / 2),
        ("named", "extract", 2, 1, 0, 1 / 4, 1 / 2, 1 / 3),
        ("idle", "extract", 0, 0, 0, 0, None, 0),
    ]
    rules = [dict(zip(keys, row, strict=True)) for row in rows]
    corpus = {"corpus": "gold.conllu", "match": "exact", **figures, "rules": rules}
    assert (status, json.loads(out)) == (0, {"corpora": [corpus], "total": figures})
    assert ruledsl.evaluate(*files).to_json() == json.loads(out)


def test_text_with_errors(cli, files):
    assert (
        cli("evaluate", *files, "--errors").out
        == """\
gold.conllu 2: Iron stains teeth
  missed  Iron | stains | teeth  [equal to another labelled triple]
  gave    Iron | stains | teeth

gold.conllu 3: Salt harms weak kidneys
  missed  salt | harms | kidneys  [a near miss with a wrong boundary: object too long]
  wrong   Salt | harms | weak kidneys  [svo]

gold.conllu 4: Nothing cures it
  wrong   Nothing | cures | it  [named, svo]

gold.conllu (exact match): 4 labelled, 4 extracted, 2 correct
  ratio 0.500  precision 0.500  F1 0.500

  rule   extracted  correct  unique  ratio  precision     F1
  svo            4        2       1  0.500      0.500  0.500
  named          2        1       0  0.250      0.500  0.333
  idle           0        0       0  0.000          -  0.000
  These shape the graph for the others: phrase (merge)

2 missed triples, by cause:
  1  a near miss with a wrong boundary
       1  object too long
  1  equal to another labelled triple

2 wrong triples, by cause:
  1  near a label, with a wrong boundary
       1  svo
  1  like no label
       1  named, svo

Next: Change which words the rule's slots take in, unless the labels' wording is at fault.
"""
    )


def test_errors_in_json(cli, files):
    corpus = json.loads(cli("evaluate", *files, "--errors", "--match", "HEAD", "--format", "json").out)[
        "corpora"
    ][0]
    assert [(row["subject"], row["repeat"]) for row in corpus["missed"]] == [("Iron", True)]
    assert [(row["sentence"], row["rules"]) for row in corpus["wrong"]] == [
        ("Nothing cures it", ["named", "svo"])
    ]


def test_choosing_rules(files):
    assert ruledsl.evaluate(*files, only=["named,phrase"]).extracted == 2
    assert ruledsl.evaluate(*files, without=["phrase"]).corpora[0].errors["subject"][0] == "Pure zinc"


@pytest.mark.parametrize("mode", ["exact", "head", "arguments"])
def test_nothing_extracted(files, mode):
    result = ruledsl.evaluate(*files, mode, only=["idle"])
    assert (result.ratio, result.precision, result.f1) == (0, None, 0)
    assert result.corpora[0].errors["error"].to_list() == ["missed"] * 4


def test_several_corpora_have_distinct_names_and_a_total(files, write, tmp_path):
    rules, gold = files
    write("more/a/dev.conllu", GOLD)
    write("more/b/dev.conllu", GOLD)
    result = ruledsl.evaluate(rules, [tmp_path / "more", ruledsl.read_gold(gold), ruledsl.read_gold(gold)])
    names = ["a/dev.conllu", "b/dev.conllu", "gold.conllu", "gold.conllu (2)"]
    assert [corpus.corpus for corpus in result.corpora] == names
    assert (result.gold, result.correct) == (16, 8)


def test_standard_input(cli, files):
    assert "4 labelled, 4 extracted, 2 correct" in cli("evaluate", files[0], "-", stdin=GOLD).out


@pytest.mark.model
def test_a_table_is_parsed(cli, files):
    table = (
        "Sentence;Subject;Relation;Object\nDoctors treat sick people.;doctors;treat;sick people\nIt rains.\n"
    )
    assert "1 labelled, 1 extracted, 1 correct" in cli("evaluate", files[0], "-", stdin=table).out


@pytest.mark.parametrize(
    ("extra", "message"),
    [(["absent.tsv"], "absent.tsv: no such file"), (["--match", "fuzzy"], "unknown match mode `fuzzy`")],
)
def test_bad_input(cli, files, extra, message):
    status, out, err = cli("evaluate", *files, *extra)
    assert (status, out) == (2, "")
    assert message in err


def test_looser_modes_find_no_fewer_of_the_examples(examples):
    exact, head, arguments = (
        ruledsl.evaluate("std:paper", examples.glob("*.conllu"), m) for m in ("exact", "head", "arguments")
    )
    assert exact.gold == 190
    assert 0 < exact.correct < min(head.correct, arguments.correct)
