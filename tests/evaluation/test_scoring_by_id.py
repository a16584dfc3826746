import json
from itertools import compress, product

import numpy as np
import polars as pl
import pytest

import ruledsl
from ruledsl import RuledslError, RuledslWarning
from ruledsl.api.experiment import Experiment
from ruledsl.evaluation.options import EvaluateOptions
from ruledsl.evaluation.subsets import SubsetScorer
from tests.parses import conllu

HEAD = 'entities Drug from "drugs.tsv"\nentities Ill from "ills.tsv"\n'
CAUSES = 'rule causes: c[is Drug] <nsubj v[form=causes] >dobj d[is Ill] -> extract (c, "induces", d)\n'
ANY = 'rule any: c[is Drug] and d[is Ill] where c within document of d -> extract (c, "induces", d)\n'
EASES = (
    'rule eases overrides any: c[is Drug] <nsubj v[form=eases] >dobj d[is Ill] -> extract (c, "treats", d)\n'
)
CORPUS = conllu(
    "# newdoc id = a\nZinc/2/nsubj causes/0/root rash/2/dobj",
    "Zn/2/nsubj causes/0/root rash/2/dobj",
    "Then/2/advmod fever/0/root",
    "# newdoc id = b\nTin/2/nsubj eases/0/root rash/2/dobj",
    "Zinc/2/nsubj causes/0/root fever/2/dobj",
)
COLUMNS = "Doc ID;subject_id;relation;object_id;note\n"
CID = COLUMNS + "a;C1;CID;D1;x\na;C1;CID;D1;y\na;C1;CID;D2;\nb;C2;CID;D9;\n"
TWO = COLUMNS + "a;C1;Induces;D1\na;C1;induces;D2\nb;C2;treats;D1\n"


@pytest.fixture
def corpus(write):
    write("drugs.tsv", "term\tid\nzinc\tC1\nzn\tC1\ntin\tC2\n")
    write("ills.tsv", "term\tid\nrash\tD1\nfever\tD2\n")
    return write("a.conllu", CORPUS)


def counts(score):
    return tuple(
        score[key] if isinstance(score, dict) else getattr(score, key)
        for key in ("gold", "extracted", "correct")
    )


def test_a_table_beside_its_corpus_with_the_baselines(cli, write, corpus):
    rules, table = write("a.rules", HEAD + CAUSES), write("gold.csv", CID)
    ways = [(corpus, table), (table, corpus), (table, "--corpus", corpus)]
    first, *others = (cli("evaluate", rules, *way, "--format", "json") for way in ways)
    assert others == [first, first]
    assert "the labels' one relation, `CID`, is taken to be `induces`" in first.err
    (score,) = json.loads(first.out)["corpora"]
    assert (score["match"], counts(score)) == ("ids", (3, 2, 1))
    assert {scope: counts(each) for scope, each in score["cooccurrence"].items()} == {
        "sentence": (3, 3, 1),
        "document": (3, 6, 2),
    }
    assert score["reachable"] == {"sentence": 1 / 3, "document": 2 / 3}
    text = cli("evaluate", rules, corpus, table, "--errors").out
    assert "reachable recall" in text
    assert "missed  Zinc (C1) | induces | D2" in text
    for command in ("significance", "select", "calibrate"):
        assert cli(command, rules, corpus, table).status == 0


def test_each_relation_has_a_score(write, corpus):
    rules, table = write("a.rules", HEAD + CAUSES + EASES.replace(" overrides any", "")), write("g.csv", TWO)
    frame = pl.read_csv(table, separator=";")
    for gold, options in [
        (ruledsl.read_gold(table, corpus=corpus), {}),
        ([corpus, frame], {}),
        (frame, {"corpus": ruledsl.read(corpus)}),
    ]:
        found = ruledsl.evaluate(rules, gold, **options).corpora[0].breakdown
        assert {name: counts(each) for name, each in found.relations.items()} == {
            "Induces": (2, 2, 1),
            "treats": (1, 1, 1),
        }
        assert found.macro["f1"] == 0.75


def test_relations_that_differ_and_missing_ids_are_named(write, corpus):
    gold = [corpus, write("gold.csv", CID)]
    with pytest.warns(RuledslWarning, match="`induces`, `treats` count as wrong, .* only `CID`"):
        assert ruledsl.evaluate(write("a.rules", HEAD + ANY + EASES), gold).correct == 0
    with pytest.warns(RuledslWarning, match="`CID`, is taken to be `causes`"):
        assert ruledsl.evaluate(write("a.rules", HEAD + CAUSES.replace('"induces"', "v")), gold).correct == 1
    with pytest.raises(RuledslError, match="the triples have no ids"):
        ruledsl.select("std:paper", gold)
    with pytest.raises(RuledslError, match="no column is named `doc_id`"):
        ruledsl.evaluate("std:paper", [corpus, write("x.csv", "subject_id,relation,object_id\na,r,b\n")])
    with pytest.raises(RuledslError, match=r"x.csv:2: the corpus has no documents with the id `z`"):
        ruledsl.read_gold(write("x.csv", COLUMNS + "z;C1;r;D1\n"), corpus=corpus)


def assert_subsets_score_as_their_runs(rules, given):
    experiment = Experiment(rules, EvaluateOptions())
    (gold,), names = experiment.read(given, None), experiment.names
    subsets = np.array(list(product([True, False], repeat=len(names)))[:-1])
    tally = SubsetScorer(experiment.rules.ruleset, gold, None, subsets).totals(subsets)
    runs = [ruledsl.evaluate(rules, given, only=list(compress(names, row))) for row in subsets]
    assert list(zip(tally.extracted, tally.correct, strict=True)) == [counts(run)[1:] for run in runs]
    return counts(runs[0])


def test_subsets_by_id_are_exact(write, corpus):
    given = [corpus, write("g.csv", TWO)]
    assert assert_subsets_score_as_their_runs(write("a.rules", HEAD + CAUSES + ANY + EASES), given) == (
        3,
        6,
        3,
    )


def test_a_field_counts_in_labels_by_id(write, corpus):
    rules = write("a.rules", HEAD + CAUSES.replace(", d)", ", d, note=c)") + ANY)
    table = write("g.csv", COLUMNS + "a;C1;induces;D1;zinc\na;C1;induces;D1;salt\na;C1;induces;D2;\n")
    assert assert_subsets_score_as_their_runs(rules, [corpus, table]) == (3, 9, 2)


def test_a_denial_is_not_its_fact(cli, write, corpus, tmp_path):
    denying = CAUSES.replace("->", "maybe v >neg n ->").replace(", d)", ", d, negated=n)")
    rules, output = write("a.rules", HEAD + denying + EASES.replace(" overrides any", "")), tmp_path / "o.tsv"
    denial = "# newdoc id = c\nTin/3/nsubj never/3/neg causes/0/root rash/3/dobj"
    corpus, rows = write("b.conllu", CORPUS + conllu(denial)), TWO + "c;C2;induces;D1"
    plain = [corpus, write("g.csv", rows)]
    assert assert_subsets_score_as_their_runs(rules, plain) == (4, 4, 2)
    assert cli("extract", rules, corpus, "-o", output).status == 0
    assert counts(ruledsl.evaluate_extractions(output, plain)) == (4, 4, 2)
    marked = write("h.csv", rows.replace("note", "Negated") + ";never")
    assert counts(ruledsl.evaluate(rules, [corpus, marked])) == (4, 4, 3)


def test_extractions_by_id(cli, write, corpus, tmp_path):
    rules, gold = write("a.rules", HEAD + CAUSES + ANY + EASES), [corpus, write("g.csv", TWO)]
    for name in ("out.tsv", "out.jsonl"):
        assert cli("extract", rules, corpus, "-o", tmp_path / name).status == 0
        assert counts(ruledsl.evaluate_extractions(tmp_path / name, gold)) == (3, 6, 3)
    bare = write(
        "x.csv", "doc_id,subject_id,relation,object_id,confidence\na,C1,induces,D1,.9\nb,C1,treats,D1,.2\n"
    )
    assert counts(ruledsl.evaluate_extractions(bare, gold)) == (3, 2, 1)
    assert counts(ruledsl.evaluate_extractions(bare, gold, min_confidence=0.5)) == (3, 1, 1)
    with pytest.raises(RuledslError, match="the extractions have no ids"):
        ruledsl.evaluate_extractions(write("y.csv", "sentence,subject,relation,object\ns,a,b,c\n"), gold)


@pytest.mark.model
def test_dictionaries_are_scored_without_the_given_entities(write, corpus):
    marks = "p1\t0\t4\tLead\tDrug\tC7\np1\t12\t16\trash\tIll\tD1\np1\t18\t22\tZinc\tDrug\tC1\n"
    labels = write("a.pubtator", f"p1|t|Lead causes rash.\np1|a|Zinc too.\n{marks}p1\tinduces\tC7\tD1\n")
    rules, text = write("a.rules", HEAD + ANY), write("texts/p1.txt", "Lead causes rash. Zinc too.")
    assert counts(ruledsl.evaluate(rules, labels)) == (1, 2, 1)
    assert counts(ruledsl.evaluate(rules, labels, ignore_entities=True)) == (1, 1, 0)
    assert counts(ruledsl.evaluate(rules, labels, corpus=text.parent)) == (1, 1, 0)
    table = write("g.csv", COLUMNS + "p1;C1;induces;D1\n")
    assert counts(ruledsl.evaluate(rules, [labels, table], ignore_entities=True)) == (1, 1, 1)


@pytest.mark.model
@pytest.mark.parametrize("suffix", ["csv", "ndjson", "frame"])
def test_a_field_counts_where_a_table_has_its_column(tmp_path, write, suffix):
    svo = "s <nsubj v >dobj o maybe v >prep >pobj x -> extract (s, v, o"
    rules = write("a.rules", f"rule dosed: {svo}, dose=phrase(x))\nrule plain: {svo})\n")
    rows = [
        (f"Doctors give aspirin{end}.", "Doctors", "give", "aspirin", dose, "seen")
        for end, dose in ((" in low doses", "Low doses"), (" in high doses", "doses"), ("", None))
    ]
    frame = pl.DataFrame(rows, ["sentence", "subject", "relation", "object", "Dose", "note"], orient="row")

    def saved(table):
        if suffix == "frame":
            return table
        getattr(table, f"write_{suffix}")(tmp_path / f"a.{suffix}")
        return tmp_path / f"a.{suffix}"

    assert assert_subsets_score_as_their_runs(rules, saved(frame)) == (3, 5, 2)
    assert "aspirin | dose=doses" in ruledsl.evaluate(rules, saved(frame)).corpora[0].errors["object"]
    assert counts(ruledsl.evaluate(rules, saved(frame.drop("Dose")))) == (3, 3, 3)


@pytest.mark.model
@pytest.mark.parametrize(("names", "extracted"), [("   ", 0), ("  x", 0), ("xx ", 1)])
def test_rows_in_no_document_are_never_joined(write, corpus, names, extracted):
    rows = zip(names, ["Zinc is cheap.,Zinc,is,cheap", "A rash came.,,,", "Tin is rare.,,,"], strict=True)
    table = write(
        "g.csv", "doc_id,sentence,subject,relation,object\n" + "".join(f"{a},{b}\n" for a, b in rows)
    )
    assert ruledsl.evaluate(write("a.rules", HEAD + ANY), table).extracted == extracted
