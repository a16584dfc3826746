"""Stored corpora hold all that their inputs held."""

import gzip
import json
import random
from pathlib import Path

import polars as pl
import pytest

import ruledsl
from ruledsl.corpus.formats import stored
from ruledsl.corpus.formats.stored import plain, reader, writer

# Written by the first release. It has to open in every later one, so never write it again.
FORMAT_1 = Path(__file__).with_name("format-1.parquet")
# Likewise. It holds SAMPLE under DOCUMENT, in two parts.
FORMAT_2 = Path(__file__).with_name("format-2.parquet")
DOCUMENT = (
    '# newdoc id = d\n# meta::year = 2020\n# relations = [["a", "b", "c"]]\n# newpar\n# section = title\n'
)
SAMPLE = """\
# sent_id = a
# text = Ann geht zum Arzt.
1\tAnn\tAnn\tPROPN\tNE\tCase=Nom\t2\tnsubj\t2:nsubj|5:nmod\tNER=B-PER
2\tgeht\tgehen\tVERB\tVVFIN\t_\t0\troot\t_\t_
3-4\tzum\t_\t_\t_\t_\t_\t_\t_\t_
3\tzu\tzu\tADP\tAPPR\t_\t5\tcase\t_\t_
4\tdem\tder\tDET\tART\t_\t5\tdet\t_\t_
5\tArzt\tArzt\tNOUN\tNN\t_\t2\tobl\t_\tSpaceAfter=No
6\t.\t.\tPUNCT\t$.\t_\t2\tpunct\t_\t_

1\t"\t_\t_\t_\t_\t0\troot\t_\t_
2\t_\t_\t_\t_\t_\t0\troot\t_\t_
"""


def contents(corpus):
    return stored.to_frame(corpus).drop("source", "doc_id").rows()


@pytest.mark.parametrize("suffix", ["parquet", "conllu"])
def test_everything_survives(write, tmp_path, suffix):
    source, copy = write("a.conllu", SAMPLE), tmp_path / f"b.{suffix}"
    assert ruledsl.parse(source, copy) == 8
    assert contents(ruledsl.read(copy, enhanced=True)) == contents(ruledsl.read(source, enhanced=True))
    assert (
        len(ruledsl.search("_ >nmod x", copy)),
        len(ruledsl.search("_ >nmod x", copy, enhanced=True)),
    ) == (0, 1)


def test_the_first_format_still_opens(write):
    old, new = (ruledsl.read(path, enhanced=True) for path in (FORMAT_1, write("a.conllu", SAMPLE)))
    columns = [*pl.read_parquet_schema(FORMAT_1), "doc_id"][1:]
    assert stored.to_frame(old)[columns].rows() == stored.to_frame(new)[columns].rows()


def test_the_second_format_still_opens_with_its_index(tmp_path):
    ruledsl.parse(FORMAT_2, tmp_path / "a.conllu")
    assert (tmp_path / "a.conllu").read_text("utf-8") == f"{DOCUMENT}{SAMPLE}\n"
    assert contents(ruledsl.read(FORMAT_2)) == contents(ruledsl.read(tmp_path / "a.conllu"))
    assert len(ruledsl.search('x[lower="\\""]', FORMAT_2)) == 1


def test_other_programs_open_and_rewrite_it(examples, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "PART_WORDS", 40)
    monkeypatch.setattr(plain, "BATCH_WORDS", 100)
    source, path = examples / "health.conllu", tmp_path / "a.parquet"
    ruledsl.parse(source, path)
    table, metadata = pl.read_parquet(path), pl.read_parquet_metadata(path)
    assert table.rows() == stored.to_frame(ruledsl.read(source)).rows()
    table.write_parquet(path, metadata={"ruledsl": metadata["ruledsl"]})
    assert contents(ruledsl.read(path)) == contents(ruledsl.read(source))
    table.write_parquet(path, metadata={key: metadata[key] for key in ("ruledsl", "ruledsl.checksum")})
    with pytest.raises(ruledsl.RuledslError, match="checksum is wrong"):
        ruledsl.read(path)


@pytest.mark.parametrize("suffix", ["parquet", "conllu", "spacy"])
def test_triples_are_the_same_from_a_copy(examples, tmp_path, suffix, monkeypatch):
    monkeypatch.setattr(reader, "BATCH_WORDS", 100)
    monkeypatch.setattr(writer, "PART_WORDS", 40)
    copy, rules = tmp_path / f"copy.{suffix}", ruledsl.load("std:paper")
    examples = sorted(examples.glob("*.conllu"))
    ruledsl.parse(examples, copy)
    assert rules.extract(copy).tuples() == rules.extract(examples).tuples()
    assert len(ruledsl.search("v[Tense=Pres]", copy)) == len(ruledsl.search("v[Tense=Pres]", examples)) > 0


def test_an_empty_corpus_and_a_packed_one(write, tmp_path):
    ruledsl.parse(write("empty.conllu", ""), tmp_path / "empty.parquet")
    assert len(ruledsl.read(tmp_path / "empty.parquet")) == 0
    assert len(ruledsl.read(write("a [1].parquet.gz", gzip.compress(FORMAT_1.read_bytes())))) == 2


@pytest.mark.model
def test_the_file_names_its_format_parser_and_offsets(cli, write, tmp_path):
    text = "Zinc  heals\nwounds."
    assert cli("parse", write("a.txt", text), "-o", tmp_path / "a.parquet").status == 0
    about = json.loads(pl.read_parquet_metadata(tmp_path / "a.parquet")["ruledsl"])
    assert about["format"] == 2 and about["parser"].startswith("en_core_web_sm 3.")
    words = pl.read_parquet(tmp_path / "a.parquet", columns=["form", "start", "end"]).rows()
    assert [text[start:end] for _, start, end in words] == [form for form, _, _ in words] != []


@pytest.mark.parametrize(
    ("change", "about", "message"),
    [
        ([], None, "not a stored corpus"),
        ([], {"format": 99, "parser": None}, "format 99"),
        ([pl.lit(2, pl.Int32).alias("head")], {"format": 1, "parser": None}, "not trees"),
        ([pl.col("id") + 1], {"format": 1, "parser": None}, "out of order"),
        ([pl.col("surface_words") * 9], {"format": 1, "parser": None}, "does not fit"),
    ],
)
def test_a_foreign_or_altered_file_is_refused(tmp_path, change, about, message):
    metadata = about and {"ruledsl": json.dumps(about)}
    pl.read_parquet(FORMAT_1).with_columns(change).write_parquet(tmp_path / "a.parquet", metadata=metadata)
    with pytest.raises(ruledsl.RuledslError, match=message):
        ruledsl.read(tmp_path / "a.parquet")


def test_a_file_cut_short_is_refused(write):
    data = FORMAT_1.read_bytes()
    for size in random.Random(0).sample(range(len(data)), 20):
        with pytest.raises(ruledsl.RuledslError, match="cut short"):
            ruledsl.read(write("a.parquet", data[:size]))
