import csv
import io
import json
import os
import subprocess
import sys

import polars as pl
import pytest
import rdflib

import ruledsl
from ruledsl.render.files.formats import TableFormat
from ruledsl.render.files.turtle import NAMESPACE
from ruledsl.render.files.writers import write_triples
from tests.parses import conllu

RULES = """# ruledsl: ignore-file[subsumed-rule]
rule a: path nsubj dobj -> extract
rule b: s <nsubj v >dobj o -> extract (s, v, o)"""
FORMULAS = ["=1+1", "+1", "-2", "@SUM(A1)", '=HYPERLINK("x")', "＝1"]
ODD = [
    '"',
    '"""',
    "a\\",
    "\\u0041",
    "\\n",
    '";rd:rule"x',
    "<urn:x>",
    "#",
    "{}",
    "a,b",
    "naïve",
    "鋅😀",
    "a\x01b",
]


def sentences(words):
    return "".join(
        f"1\t{word}\t_\t_\t_\t_\t2\tnsubj\t_\t_\n2\tis\t_\t_\t_\t_\t0\tROOT\t_\t_\n3\tx\t_\t_\t_\t_\t2\tdobj\t_\t_\n\n"
        for word in words
    )


@pytest.fixture
def extract(cli, write, tmp_path):
    def run(words, suffix):
        output = tmp_path / f"out.{suffix}"
        corpus = write("a.conllu", sentences(words))
        assert cli("extract", write("a.rules", RULES), corpus, "-o", output) == (0, "", "")
        return output

    return run


def test_csv_keeps_formulas_from_a_spreadsheet(extract):
    data = extract([*FORMULAS, "a;=1", *ODD], "csv").read_bytes()
    assert data.startswith(b"\xef\xbb\xbfsubject,")
    rows = list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))
    assert [row["subject"] for row in rows] == [*(f"'{each}" for each in FORMULAS), "a;'=1", *ODD]
    assert (rows[0]["sentence"], rows[0]["rules"]) == ("'=1+1 is x", "a,b")


def test_turtle_keeps_text_as_text(extract):
    graph = rdflib.Graph().parse(extract(FORMULAS + ODD, "ttl"))
    query = "SELECT ?s ?text ?rule { [] a rd:Triple; rd:subject ?s; rd:sentence ?text; rd:rule ?rule }"
    found = [tuple(map(str, row)) for row in graph.query(query, initNs={"rd": NAMESPACE})]
    assert sorted(found) == sorted((word, f"{word} is x", rule) for word in FORMULAS + ODD for rule in "ab")
    assert len(graph) == 10 * len(FORMULAS + ODD)


@pytest.mark.parametrize("words", [ODD, []])
def test_parquet_has_what_json_lines_have(extract, words):
    lines = extract(words, "jsonl").read_text("utf-8").splitlines()
    frame = pl.read_parquet(extract(words, "parquet"))
    assert frame.to_dicts() == list(map(json.loads, lines)) and frame.shape == (len(words), 15)


@pytest.mark.parametrize("suffix", TableFormat)
@pytest.mark.parametrize("words", [FORMULAS + ODD, []])
def test_a_table_writes_what_the_command_does(extract, tmp_path, words, suffix):
    expected = extract(words, suffix)
    ruledsl.loads(RULES).extract(tmp_path / "a.conllu").write(own := tmp_path / f"own.{suffix}")
    read = (lambda path: pl.read_parquet(path).rows()) if suffix == "parquet" else type(own).read_bytes
    assert read(own) == read(expected)


def test_a_tab_in_a_name_or_id_stays_in_its_tsv_field(write):
    corpus = ruledsl.read(write("a.conllu", sentences(["a", "b"])))
    names = pl.Series(["x\ty", "x\ny"])
    corpus.sentences = corpus.sentences.with_columns(source=names, sentence_id=names)
    rules = ruledsl.loads(RULES)
    write_triples([rules.ruleset.extract(corpus)] * 2, rules.schema, TableFormat.tsv, stream := io.BytesIO())
    rows = csv.DictReader(io.StringIO(stream.getvalue().decode()), delimiter="\t")
    assert [(row["source"], row["sentence_id"]) for row in rows] == [(name, name) for name in names] * 2
    assert corpus.sentences["source"].to_list() == names.to_list()


@pytest.mark.parametrize("name", ["a.xlsx", "a.json", "a.tsv.gz"])
def test_an_unknown_suffix_needs_a_format(cli, examples, tmp_path, name):
    command = "extract", "std:paper", examples / "health.conllu", "-o", tmp_path / name
    status, _, err = cli(*command)
    assert status == 2 and "names no format" in err and not (tmp_path / name).exists()
    assert cli(*command, "--format", "tsv").status == 0


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a terminal")
def test_parquet_goes_to_a_pipe_but_not_to_a_terminal(write):
    corpus = write("a.conllu", conllu("Zinc/2/nsubj heals/0/ROOT cuts/2/dobj"))
    command = [
        sys.executable,
        "-m",
        "ruledsl",
        "extract",
        write("a.rules", RULES),
        corpus,
        "--format=parquet",
    ]
    assert pl.read_parquet(subprocess.check_output(command))["object"].to_list() == ["cuts"]
    ends = os.openpty()
    refused = subprocess.run(command, stdout=ends[1], stderr=subprocess.PIPE, text=True)
    list(map(os.close, ends))
    assert refused.returncode == 2 and "terminal" in refused.stderr
