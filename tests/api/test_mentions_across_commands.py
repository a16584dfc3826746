"""Mentions, sections and labels by id, as they pass from one command to another."""

import json

import pytest

import ruledsl
from ruledsl import RuledslError
from tests.parses import conllu

CAUSES = "{}/2/nsubj causes/0/ROOT/VERB/cause {}/2/dobj"
TEXT = conllu(
    "# newdoc id = a.md\n# sent_id = s1\n# section = title\n" + CAUSES.format("Lithium", "tremor"),
    "# sent_id = s2\n" + CAUSES.format("Zinc", "cramps"),
    "# sent_id = s3\n# section = list\nTremor/0/ROOT",
)
RULES = """entities Drug from "terms/drugs.tsv"
entities Disease from "terms/diseases.tsv"
rule causes: c[is Drug] <nsubj v[lemma=cause] >dobj d[is Disease] -> extract (c, "CID", d)
"""
FACTS = "doc_id\tsubject_id\trelation\tobject_id\na\tC1\tCID\tD1\na\tC2\tCID\tD2\n"
NEAR = "c[is Drug, id=C1] and d[is Disease, lower=cramps] where c within 1 sentence of d"
LABELLED = ["facts.tsv", "a.conllu"]


@pytest.fixture(autouse=True)
def project(write, tmp_path, monkeypatch):
    write("project/terms/drugs.tsv", "term\tid\nlithium\tC1\nzinc\tC2\n")
    write("project/terms/diseases.tsv", "term\tid\ntremor\tD1\ncramps\tD2|D3\n")
    for name, text in {"my.rules": RULES, "a.conllu": TEXT, "facts.tsv": FACTS}.items():
        write(f"project/{name}", text)
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


def test_a_docbin_keeps_sections():
    ruledsl.parse("a.conllu", "a.spacy")
    sections = ruledsl.read("a.spacy").sentence_field("section").strings()
    assert sections.to_list() == ["title", "", "list"]


def test_a_docbin_keeps_apart_two_files_documents_of_one_id(write):
    ruledsl.parse(["a.conllu", write("b.conllu", TEXT)], "both.spacy")
    assert ruledsl.read("both.spacy").document_starts.tolist() == [0, 3, 6]


def test_a_files_suffix_may_be_left_out_of_its_id_after_conversion():
    assert ruledsl.evaluate("my.rules", LABELLED).ratio == 1


def test_labels_by_id_refuse_a_mode_that_compares_words():
    with pytest.raises(RuledslError, match="these labels are by id"):
        ruledsl.evaluate("my.rules", LABELLED, "head")


@pytest.mark.parametrize("suffix", ["tsv", "csv", "jsonl", "parquet"])
def test_every_table_that_extract_writes_can_be_scored(suffix):
    ruledsl.load("my.rules").extract("a.conllu").write(f"out.{suffix}")
    score = ruledsl.evaluate_extractions(f"out.{suffix}", LABELLED)
    assert (score.extracted, score.correct) == (3, 2)


def test_damaged_parquet_is_no_table_of_extractions(write):
    with pytest.raises(RuledslError, match="damaged"):
        ruledsl.evaluate_extractions(write("out.parquet", "PAR1 and no more"), LABELLED)


def test_a_missed_fact_is_named_by_a_composite_mention(cli, write):
    marked = TEXT.replace("dobj\t_\t_", "dobj\t_\tSpans=entity:Disease:D1%7CD2:1")
    marked = marked.replace("nsubj\t_\t_", "nsubj\t_\tSpans=entity:Drug:C1%7CC2:1")
    none = write("none.tsv", "doc_id\tsubject_id\trelation\tobject_id\na\tX\tCID\tY\n")
    out = cli("evaluate", "--extractions", none, "facts.tsv", write("marked.conllu", marked), "--errors").out
    assert "Lithium (C2) | CID | tremor (D2)" in out


@pytest.mark.parametrize("command", ["select", "calibrate"])
def test_written_rules_move_with_their_dictionaries(cli, project, command):
    (project / "out").mkdir()
    assert cli(command, "my.rules", *LABELLED, "-o", "out/new.rules").status == 0
    moved = project.rename(project.with_name("moved"))
    assert len(ruledsl.load(moved / "out/new.rules").extract(moved / "a.conllu")) == 3


def test_matches_tell_ids_and_sentences_apart(cli):
    rows = ruledsl.search(NEAR, "a.conllu", rules="my.rules").to_polars()
    assert rows.select("c.sentence_id", "d.sentence_id", "d.type", "d.id").rows() == [
        ("s1", "s2", "Disease", "D2"),
        ("s1", "s2", "Disease", "D3"),
    ]
    table = cli("search", NEAR, "a.conllu", "--rules", "my.rules", "--format", "tsv").out.splitlines()
    assert [line.split("\t")[-2:] for line in table] == [["c.id", "d.id"], ["C1", "D2"], ["C1", "D3"]]


@pytest.mark.parametrize(("kind", "ids"), [("Disease", ["D1", "D2", "D3", None]), ("Gene", [None] * 3)])
def test_an_empty_mention_has_no_id(cli, kind, ids):
    premise = f"v[dep=ROOT] maybe v >dobj d[is {kind}]"
    out = cli("search", premise, "a.conllu", "--rules", "my.rules", "--format", "json").out
    assert [row["d.id"] for row in json.loads(out)] == ids


def test_explain_blames_the_type_that_has_no_mention(cli, write):
    out = cli("explain", "my.rules", write("b.conllu", conllu(CAUSES.format("Iron", "tremor")))).out
    assert "fails at `is Drug`: there is no mention of this type" in out


@pytest.mark.model
def test_explain_takes_several_sentences_for_rules_that_cross_them(cli, write):
    text = "She took lithium. She had cramps."
    rules = write("project/near.rules", f'{RULES}rule near: {NEAR} -> extract (c, "CID", d)')
    assert "one sentence" not in cli("explain", rules, text).err
    assert "one sentence" in cli("explain", "my.rules", text).err


def test_explain_gives_a_definition_the_document_that_it_looks_at(cli, write):
    rules = write("project/near.rules", f"{RULES}def near(c, d): {NEAR}")
    out = cli("explain", rules, "a.conllu", "--sentence", "s1", "--rule", "near").out
    assert 'c="Lithium" d="cramps"' in out


@pytest.mark.model
def test_a_definitions_example_is_split_into_sentences(write):
    example = 'example "She took lithium. It rained. It snowed. She had cramps." gives nothing'
    assert ruledsl.test(write("project/near.rules", f"{RULES}def near(c, d): {NEAR}\n    {example}")).passed


@pytest.mark.model
def test_explain_reads_a_table_of_texts(cli, write):
    table = write("texts.csv", "id,text\nx,It rained.\ny,Zinc causes tremor.\n")
    assert '("Zinc", "CID", "tremor")' in cli("explain", "my.rules", table, "--sentence", "y-1").out


def test_a_missed_fact_stands_at_the_sentence_that_mentions_it(cli, write):
    marked = TEXT.replace(
        "zinc\tX\t_\t_\t2\tnsubj\t_\t_", "zinc\tX\t_\t_\t2\tnsubj\t_\tSpans=entity:Drug:C2:1"
    )
    none = write("none.tsv", "doc_id\tsubject_id\trelation\tobject_id\na\tX\tCID\tY\n")
    out = cli("evaluate", "--extractions", none, "facts.tsv", write("marked.conllu", marked), "--errors").out
    assert "s2: Zinc causes cramps\n  missed  Zinc (C2) | CID | D2" in out


def test_a_stored_corpus_keeps_the_language_that_it_was_given():
    ruledsl.parse("a.conllu", "a.parquet", language="de")
    assert ruledsl.read("a.parquet").language == "de"
    assert ruledsl.read("a.parquet", language="en").language == "en"
