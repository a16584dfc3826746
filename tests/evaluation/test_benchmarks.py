"""The files and metrics of CaRB and BenchIE, and scoring any system's output."""

import csv
import json
import random
import warnings
from hashlib import sha256
from itertools import product

import numpy as np
import polars as pl
import pytest

import ruledsl
from ruledsl import limits
from ruledsl.corpus.options import ReadOptions
from ruledsl.engine.ruleset import RuleSet
from ruledsl.errors import LimitError, RuledslError
from ruledsl.evaluation import carb
from ruledsl.evaluation.evaluation import score, score_extractions
from ruledsl.evaluation.gold import reading as labelled
from ruledsl.evaluation.gold.gold import LABELLED_SCHEMA, Gold, held_out
from ruledsl.evaluation.gold.unparsed import unparsed
from ruledsl.evaluation.subsets import SubsetScorer
from tests.evaluation import benchmark_twin as twin
from tests.random_rules import Writer, corpus_of, tree

SOLD, SLEPT = "Ann sold the old car in May .", "Bob 's dog slept ."
CARB = f"""{SOLD}\tsold\tAnn\tthe old car\tT: in May
{SOLD}\tis\tthe car\tC: she said\told
{SLEPT}\tslept\tBob 's dog
"""
BENCHIE = f"""sent_id:7\t{SOLD}
7--> Cluster 1:
Ann --> sold --> [the] [old] car
9-->Cluster 2:
Ann --> sold [the old] car in --> May
Ann --> sold [the old] car --> in May

sent_id:x\t{SLEPT}
"""


def frame(rows):
    return pl.DataFrame(rows, LABELLED_SCHEMA, orient="row")


def read(path):
    return labelled.read_gold(path, ReadOptions(), parse=False)


@pytest.fixture
def scored(write):
    def run(system, gold, **options):
        return ruledsl.evaluate_extractions(write("system", system), write("gold", gold), **options).corpora[
            0
        ]

    return run


def test_the_peers_get_their_official_figures(data):
    folder = data / "openie"
    rows = list(csv.DictReader((folder / "figures.tsv").read_text().splitlines(), delimiter="\t"))
    assert len(rows) == 7
    for row in rows:
        gold = folder / ("carb-dev.tsv" if row["benchmark"] == "carb" else "benchie-dev.txt")
        with warnings.catch_warnings(action="ignore"):
            result = ruledsl.evaluate_extractions(
                folder / "peers" / "{benchmark}-{system}.tsv".format(**row), gold
            )
        found = result.corpora[0]
        auc = f"{found.ranking.auc:.3f}" if found.ranking else "-"
        figures = [f"{each:.3f}" for each in (found.precision, found.ratio, found.f1)]
        assert [*figures, auc] == [row[name] for name in ("P", "R", "F1", "AUC")], row


def random_triples(rng, count):
    def words(pool, least):
        return " ".join(rng.choices(pool, k=rng.randint(least, 3)))

    relations = ["be", "is", "said", "padded", "a"]
    return [(rng.randrange(4), words("abc", 0), words(relations, 0), words("abc", 0)) for _ in range(count)]


@pytest.mark.parametrize("seed", range(12))
def test_carb_equals_the_plain_metric_at_every_threshold(seed):
    rng = random.Random(seed)
    labels, triples = random_triples(rng, 16), random_triples(rng, 90)
    confidences = [rng.randrange(-40, 60) for _ in triples]
    gold = Gold("random", unparsed(["a"] * 4, "random"), frame(labels), "carb")
    curve = []
    for threshold in sorted(set(confidences)):
        kept = [triple for triple, each in zip(triples, confidences, strict=True) if each >= threshold]
        precision, recall = twin.carb(labels, kept)
        curve.append((precision / len(kept), recall / len(labels)))
    result = score_extractions(
        frame(triples).with_columns(confidence=np.array(confidences, float)), gold, None
    )
    assert (result.ranking.whole.precision, result.ranking.whole.ratio) == pytest.approx(curve[0])
    assert result.f1 == pytest.approx(max(2 * p * r / (p + r) for p, r in curve if p))
    precision, recall = np.array([*curve, (1, 0)]).T
    assert result.ranking.auc == pytest.approx(-np.trapezoid(precision, recall))


@pytest.mark.parametrize("seed", range(6))
def test_benchie_accepts_exactly_the_forms_of_a_slot(seed, write):
    rng = random.Random(seed)
    tokens = ["a", "b", "a", "[a]", "[b]", "[a", "b]", "a[,]", "", "[", "]"]
    patterns = [" ".join(rng.choices(tokens, k=rng.randint(1, 6))) for _ in range(40)]
    text = "".join(f"sent_id:{i}\ta b\nCluster\ns --> {p} --> o\n\n" for i, p in enumerate(patterns))
    gold = read(write("gold.txt", text))
    texts = sorted(set().union(*map(twin.forms, patterns)))
    triples = [(i, "s", each, "o") for i in range(len(patterns)) for each in texts]
    wrong = score_extractions(frame(triples), gold, None).errors.filter(error="wrong")
    expected = {(i, each) for i, _, each, _ in triples if each not in twin.forms(patterns[i])}
    assert set(wrong.select("sentence_index", "relation").rows()) == expected


def test_optional_words_are_never_expanded(scored):
    gold = f"sent_id:1\ta b\nCluster\na --> b --> {' '.join(['[c]'] * 200)}\n"
    assert scored("1\ta\tb\tc c c\n1\ta\tb\tc d\n", gold).figures()["precision"] == 0.5


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("mode", ["carb", "benchie"])
def test_each_subset_scores_as_its_own_run(seed, mode, monkeypatch):
    monkeypatch.setattr(carb, "_WORDS_AT_ONCE", 1)
    rng = random.Random(seed)
    corpus = corpus_of([tree(rng) for _ in range(12)])
    ruleset = Writer(rng).rules(7).ruleset
    subsets = np.array(list(product([False, True], repeat=7)))
    gold = Gold("random", corpus, ruleset.extract(corpus).frame.drop("rules")[::2], mode)
    scorer = SubsetScorer(ruleset, gold, None, subsets)
    totals, split = scorer.totals(subsets), scorer.by_sentence(subsets)
    for i in [*rng.sample(range(127), 5), 127]:
        rules = [rule for rule, on in zip(ruleset.rules, subsets[i], strict=True) if on]
        triples = RuleSet(rules).extract(corpus).frame
        run = score(rules, triples, gold, None)
        assert (run.extracted, run.correct, run.recalled) == (
            totals.extracted[i],
            totals.correct[i],
            totals.recalled[i],
        )
        if mode == "carb":
            expected = twin.carb(gold.triples.rows(), sorted(set(triples.drop("rules").rows())))
            assert (run.correct, run.recalled) == pytest.approx(expected)
    odd = np.arange(len(corpus)) % 2 == 1
    for name in ("extracted", "correct", "recalled"):
        assert (getattr(scorer.totals(subsets, odd), name) == getattr(split, name)[:, odd].sum(axis=1)).all()


def test_gold_files_are_recognised_by_content(write):
    tuples, facts = read(write("a.txt", "\ufeff" + CARB.replace("\n", "\r\n"))), read(write("b.tsv", BENCHIE))
    assert (tuples.mode, facts.mode) == ("carb", "benchie")
    assert tuples.triples.rows() == [
        (0, "Ann", "sold", "the old car T: in May", 2),
        (0, "the car", "is", "old", 2),
        (1, "Bob 's dog", "slept", "", 1),
    ]
    assert facts.corpus.sentences["sentence_id"].to_list() == ["7", "x"]
    assert facts.triples["relation"].to_list() == ["sold", "sold the old car in"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{SOLD}\tAnn\tsold\tthe old car\n", "no header row"),
        (f"{SOLD}\t0.9\tsold\tAnn\tthe old car\n", "system's output"),
        (CARB + "A stray line .\n", ":4: this line has no tab"),
        (BENCHIE + "Bob --> slept --> well\n", ":9: this triple has no `Cluster`"),
        (BENCHIE + "Cluster\nBob --> slept\n", ":10: a triple has 3 slots"),
        (BENCHIE + BENCHIE, "two sentences have the id `7`"),
    ],
)
def test_bad_gold_files(write, text, message):
    with pytest.raises(RuledslError, match=message):
        read(write("gold.tsv", text))


def test_benchie_counts_each_wrong_line_and_each_fact_once(scored):
    right = ["7\tAnn\tsold\tcar", "7\tAnn\tsold\tthe car"]
    result = scored("\n".join([*right, *["7\tAnn\tsold old car\tin May"] * 2, "x\tdog\tslept\t"]), BENCHIE)
    assert (result.gold, result.extracted, result.correct) == (2, 4, 1)
    # Of the missed fact's wordings, the one nearest to what was extracted is shown.
    assert result.errors.filter(error="missed")["object"].to_list() == ["in May"]


def test_carb_errors_have_credit_and_partner(scored):
    result = scored(f"{SOLD}\t1\tsold\tAnn\tcar\n{SLEPT}\t1\tslept\tBob 's dog\tsoundly\n", CARB)
    assert result.errors.select("error", "relation", "credit", "partner").rows() == [
        ("missed", "sold", 0.375, "Ann | sold | car"),
        ("missed", "is", 0, None),
    ]


@pytest.mark.parametrize(
    "system",
    [
        "7\tAnn\tsold\tcar\n",
        "Ann sold the old car in May.\t-3\tsold\tAnn\tcar\n",
        f'Object,Relation,Subject,Sentence\ncar,sold,Ann,"{SOLD}"\n',
        '{"sentence_id": 7, "subject": "Ann", "relation": "sold", "object": "car"}\n',
    ],
)
def test_every_format_of_extractions(scored, system):
    assert scored(system, BENCHIE).precision == 1


@pytest.mark.parametrize(
    ("system", "message"),
    [
        (f"{SOLD}\tsold\tAnn\tcar\n", ":1: this line is not in CaRB's format"),
        ("7\tAnn\tsold\tcar\n7\tAnn\tsold\tcar\tin May\n", ":2: this line is not in BenchIE's format"),
        ("8\tAnn\tsold\tcar\n", "none of these extractions"),
        ("subject,relation,object\nAnn,sold,car\n", ":2: this triple has no `sentence`"),
        ("subject\tpredicate\tobject\tsentence\n", ":1: no column is named `relation`"),
        ("sentence,subject,verb,object\n", "no column is named `relation`"),
        ("sentence_id,subject,relation,object,confidence\n7,Ann,sold,car,high\n", "`high` is not a number"),
    ],
)
def test_bad_extractions(scored, system, message):
    with pytest.raises(RuledslError, match=message):
        scored(system, BENCHIE)


@pytest.mark.parametrize("gold", [CARB, BENCHIE])
def test_an_empty_output_has_no_precision(scored, gold):
    result = scored("", gold)
    assert (result.precision, result.f1) == (None, 0)
    assert set(result.errors["error"]) == {"missed"}


def test_too_many_pairs_are_refused(scored, monkeypatch):
    monkeypatch.setattr(limits, "PAIRS_PER_SENTENCE", 5)
    with pytest.raises(LimitError, match="sentence 7 has 3 labels and 2 extractions"):
        scored("7\ta\tb\tc\n7\ta\tb\td\n", BENCHIE)


@pytest.mark.parametrize("format_", ["tsv", "jsonl"])
def test_our_own_output_scores_as_the_rules_do(cli, examples, tmp_path, format_):
    gold, output = examples / "health.conllu", tmp_path / f"triples.{format_}"
    cli("extract", "std:paper", gold, "-o", output)
    for part in ([], ["--part", "held-out"]):
        runs = (
            cli("evaluate", *source, gold, *part, "--format", "json")
            for source in (["std:paper"], ["--extractions", output])
        )
        rules, file = (json.loads(run.out)["total"] for run in runs)
        assert rules == file and rules["correct"] > 0


def test_the_parts_split_the_sentences_by_their_letters(cli, examples):
    assert (
        held_out("Don't go!")
        == held_out("do n't GO")
        == (int(sha256(b"dontgo").hexdigest()[:16], 16) % 3 == 0)
    )
    whole, work, rest = (
        ruledsl.evaluate("std:paper", examples / "health.conllu", part=p) for p in (None, "work", "held-out")
    )
    assert 0 < rest.gold < work.gold
    assert (work.gold + rest.gold, work.correct + rest.correct) == (whole.gold, whole.correct)
    assert "unknown part" in cli("evaluate", "std:paper", examples / "health.conllu", "--part", "test").err


@pytest.mark.model
def test_rules_keep_the_benchmarks_tokens(cli, write):
    rules = write("a.rules", 'rule alone: v >nsubj s unless v >dobj _ -> extract (phrase(s), v, "")')
    result = cli("evaluate", rules, write("gold", CARB), "--errors")
    assert "(carb match): 3 labelled, 1 extracted, 1.0 correct, 1.0 recalled" in result.out
    assert "missed 0.00  the car | is | old" in result.out


WRITTEN = "Ann's well-known firm, Dr. Li said, doesn't sell vans in Bonn, Germany."
SPACED = "Ann 's well-known firm , Dr. Li said , does n't sell vans in Bonn , Germany ."
FACT = "Ann 's [well-known] firm --> does n't sell --> vans [in Bonn] [, Germany]"
WRITTEN_FACT = "Ann's [well-known] firm --> doesn't sell --> vans [in Bonn][, Germany]"


@pytest.mark.parametrize("fact", [FACT, WRITTEN_FACT])
def test_untokenised_benchie_reads_as_tokenised(write, scored, fact):
    text = f"sent_id:1\t{WRITTEN}\nCluster\n{fact}\n"
    gold, twin = read(write("a", text)), read(write("b", f"sent_id:1\t{SPACED}\nCluster\n{FACT}\n"))
    assert gold.corpus.sentences["sentence"].to_list() == [SPACED]
    assert gold.triples.rows() == twin.triples.rows()
    assert scored("1\tAnn's firm\tdoesn't sell\tvans in Bonn, Germany\n", text).f1 == 1
    assert scored("1\tAnn 's firm\tdoes n't sell\tvans in Bonn , Germany\n", text).f1 == 1


def test_untokenised_carb_scores_as_tokenised(scored):
    lines = [
        (WRITTEN, "doesn't sell", "Ann's well-known firm", "vans in Bonn, Germany"),
        (SPACED, "does n't sell", "Ann 's well-known firm", "vans in Bonn , Germany"),
    ]
    for sentence, relation, subject, _ in lines:
        result = scored(f"{sentence}\t1\t{relation}\t{subject}\tvans in Bonn\n", "\t".join(lines[0]))
        assert (result.precision, result.ratio) == pytest.approx((1, 10 / 12))


def test_given_tokens_are_kept(write):
    odd = "Li (D., Ohio) paid 5% at 10pm ."
    path = write("a", f"sent_id:1\t{odd}\nCluster\nLi --> paid --> 5%\n\nsent_id:2\t{WRITTEN}\n")
    assert read(path).corpus.sentences["sentence"].to_list() == [odd, SPACED]
    kept = labelled.read_gold(path, ReadOptions(pretokenized=True), parse=False)
    assert kept.corpus.sentences["sentence"].to_list() == [odd, WRITTEN]


def test_the_official_files_keep_their_tokens(data):
    assert [len(read(path).cuts) for path in (data / "openie").glob("*-dev.*")] == [0] * 5


@pytest.mark.model
def test_rules_score_the_same_on_untokenised_sentences(write):
    for sentence in ("Bob visited Bonn, and Ann sold vans.", "Bob visited Bonn , and Ann sold vans ."):
        facts = "Cluster\nBob --> visited --> Bonn\nCluster\nAnn --> sold --> vans\n"
        assert ruledsl.evaluate("std:facts", write("a", f"sent_id:1\t{sentence}\n{facts}")).f1 == 1


def test_carb_that_a_spreadsheet_quoted_reads_the_same(write):
    quoted = "".join('"' + line.replace("\t", '"\t"') + '"\n' for line in CARB.splitlines())
    gold = read(write("a.tsv", quoted))
    assert gold.corpus.sentences["sentence"].to_list() == [SOLD, SLEPT]
    assert gold.triples.rows() == read(write("b.tsv", CARB)).triples.rows()
