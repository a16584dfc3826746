import pickle
import re
import shutil
import sys

import polars as pl
import pytest

import ruledsl
from ruledsl import RuledslError


@pytest.fixture(scope="module")
def health(examples):
    return examples / "health.conllu"


@pytest.fixture(scope="module", params=["triples", "matches"])
def table(request, health):
    if request.param == "triples":
        return ruledsl.load("std:paper").extract(health)
    return ruledsl.search("v >nsubj s maybe v >dobj o", health)


def copied(value):
    return pickle.loads(pickle.dumps(value))


def test_a_table_is_a_sequence(table):
    rows = list(table)
    assert len(rows) == len(table) > 30 and (table[0], table[-1]) == (rows[0], rows[-1])
    assert list(table[9:2:-2]) == rows[9:2:-2] and len(table[:0]) == 0
    assert table["sentence"] == [row.sentence for row in rows]
    assert list(copied(table)) == copied(rows) == rows
    with pytest.raises(IndexError):
        table[len(table)]


def test_pandas_gets_the_same_values(table, monkeypatch):
    pytest.importorskip("pandas")
    frame = table.to_pandas()
    assert frame.astype(object).where(frame.notna(), None).to_dict("records") == table.to_polars().to_dicts()
    assert frame["sentence_start"].dtype == "Int64"
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(RuledslError, match=re.escape('pip install ".[pandas]"')):
        table.to_pandas()


def test_display_is_escaped_and_bounded():
    table = ruledsl.Table.of(pl.DataFrame({"<i>": ["<script>\x1b[2J" + "x" * 10_000] * 1000}))
    html = table._repr_html_()
    assert "<script>" not in html and "<i>" not in html and "&lt;script&gt;" in html
    assert "970 more rows" in html and len(html) < 10_000
    assert "\x1b" not in repr(table) and len(repr(table)) < 2_000


def test_write_refuses_an_input_and_turtle_for_matches(health, tmp_path):
    ruledsl.parse(health, stored := tmp_path / "a.parquet")
    matches = ruledsl.search("v >dobj o", str(stored))
    with pytest.raises(RuledslError, match="also an input"):
        matches[:3].write(stored)
    with pytest.raises(RuledslError, match="only triples"):
        matches.write(tmp_path / "a.ttl")
    matches.write(tmp_path / "a.csv")
    assert pl.read_csv(tmp_path / "a.csv").equals(matches.to_polars())


def test_used_rules_and_corpora_pickle_without_their_files(write, health, tmp_path):
    write("in/base.rules", 'use "std:facts"\nlet $ing = /.*ing/')
    rules = ruledsl.load(write("in/a.rules", 'use "base.rules"\nrule own: path nsubj[form=$ing] -> extract'))
    corpus = ruledsl.read(write("in/a.conllu", health.read_bytes()))
    triples = rules.extract(corpus)
    shutil.rmtree(tmp_path / "in")
    assert list(copied(rules).extract(copied(corpus))) == list(triples)
    assert copied(triples).tuples() == triples.tuples() != []


def test_results_are_tables(health):
    rules = ruledsl.load("std:paper").choose("r0,r1,r5")
    evaluation, selection = ruledsl.evaluate(rules, health), ruledsl.select(rules, health)
    significance = ruledsl.significance(rules, health)
    assert evaluation.table["rule"] == [None, "r1", "r5"] and evaluation.table[0].f1 == evaluation.f1
    assert significance.table["delta"] == [test.corpora[0].effect.delta for test in significance.tests]
    assert [row.rules for row in selection.table if row.recommended] == [["r0", "r1"]]
    for result in (evaluation, significance, selection):
        assert "r1" in result._repr_html_() and len(repr(result).splitlines()) < 10
        assert copied(result).to_polars().equals(result.to_polars())


def test_the_manual_lists_every_export(examples):
    page = (examples.parent / "docs/guides/python.md").read_text("utf-8")
    cells = re.findall(r"(?m)^\| (.*?) \|", page.split("\n## ")[1])
    assert set(re.findall(r"`(\w+)", " ".join(cells))) == set(ruledsl.__all__)
    assert all(getattr(ruledsl, name).__doc__ for name in ruledsl.__all__)


def test_the_notebook_runs(examples):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    pytest.importorskip("ipykernel")
    notebook = nbformat.read(examples / "tour.ipynb", 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    nbclient.execute(notebook, cwd=str(examples))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("<table" in output.get("data", {}).get("text/html", "") for output in outputs) == 6
    assert not [output for output in outputs if output.get("name") == "stderr"]
