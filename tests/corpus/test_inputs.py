import gzip
import io
import sys
import zlib

import pytest

from ruledsl import RuledslError, RuledslWarning, limits, read
from ruledsl.corpus import streams
from ruledsl.corpus.inputs import InputFormat, open_input
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.reading import read_batches
from ruledsl.errors import LimitError
from tests.parses import conllu

ONE = conllu("Café/2/nsubj helps/0/root")


def texts(corpus):
    return corpus.sentences["sentence"].to_list()


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.CoNLLU", "prose", InputFormat.CONLLU),
        ("a.JSONL", "prose", InputFormat.JSONL),
        ("a.Spacy", "prose", InputFormat.DOCBIN),
        ("a.txt", ONE, InputFormat.CONLLU),
        ("a.tsv", "\ufeff" + ONE, InputFormat.CONLLU),
        ("a", "# note\n\n" + ONE.replace("\t", " "), InputFormat.CONLLU),
        ("a", ONE.replace("\t_\n", "\n"), InputFormat.CONLLU),
        ("a", "# global.columns = ID FORM HEAD DEPREL\n", InputFormat.CONLLU),
        ("a.json", '{"text": "Hi."}', InputFormat.JSONL),
        ("a.md", "# Title\n1\tZinc heals.\n", InputFormat.TEXT),
        ("a", "{sic} it is", InputFormat.TEXT),
        ("a", zlib.compress(b"a"), InputFormat.DOCBIN),
    ],
)
def test_the_suffix_or_the_first_lines_give_the_format(write, name, content, expected):
    assert open_input(str(write(name, content)), None).format is expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0", r"a\.png: this file is binary"),
        ("a.rules", "rule r:\n", r"a\.rules: a \.rules file is not a corpus"),
        ("a.conllu", ONE.encode("utf-16"), "(?s)a.conllu: .*--encoding utf-16"),
        ("a.conllu", ("\n" + ONE).encode("cp1252"), "(?s)a.conllu:2: .*--encoding"),
        ("a.conllu.gz", gzip.compress(ONE.encode())[:-9], "damaged or cut short"),
        ("a.spacy", zlib.compress(b"\x01"), "not a spaCy DocBin"),
    ],
)
def test_what_is_not_a_corpus_is_refused_by_name(write, name, content, message):
    with pytest.raises(RuledslError, match=message):
        read(write(name, content))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be", "utf-8-sig"])
def test_a_named_encoding(write, monkeypatch, encoding):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 21)
    assert texts(read(write("a.conllu", ONE.encode(encoding)), encoding=encoding)) == ["Café helps"]


@pytest.mark.parametrize(
    ("encoding", "message"), [("ascii", ":1: .* not ascii"), ("x", "unknown"), ("hex", "unknown")]
)
def test_a_wrong_encoding(write, encoding, message):
    with pytest.raises(RuledslError, match=message):
        read(write("a.conllu", ONE), encoding=encoding)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input(monkeypatch, pack):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(pack(ONE.encode())))))
    assert read("-").sentences.row(0) == ("-", "1", "Café helps", 0, "-")


def test_a_folder_is_read_in_order_and_says_what_it_leaves_out(write, tmp_path):
    for name in ["b.conllu", "a.conllu", "sub/c.conllu", ".hidden/d.conllu", "LICENSE.txt", "notes.doc"]:
        write(name, conllu(f"{name.rpartition('/')[2][0]}/0/root"))
    with pytest.warns(RuledslWarning, match=r"left out 1 file.*notes\.doc"):
        assert texts(read(tmp_path)) == ["a", "b", "c"]
    with pytest.raises(RuledslError, match="holds no corpus files"):
        read(write("other/x.doc", "").parent)


def test_a_missing_file_is_reported_before_any_work(write):
    with pytest.raises(RuledslError, match=r"absent\.conllu: no such file"):
        read_batches([write("a.conllu", "broken"), "absent.conllu"], ReadOptions())
    with pytest.raises(RuledslError, match=r"text=\.\.\."):
        read("Zinc")


def test_corpora_and_paths_mix(write):
    path = write("a.conllu", ONE)
    corpus = read(path)
    assert read(corpus) is corpus
    assert read([corpus, str(path)], corpus).head.tolist() == [1, -1, 3, -1, 5, -1]
    with pytest.raises(TypeError, match="not int"):
        read(3)


@pytest.mark.parametrize(("name", "pack"), [("a.txt.gz", gzip.compress), ("a.spacy", zlib.compress)])
def test_a_bomb_is_refused_before_any_of_it_is_parsed(write, name, pack):
    with pytest.raises(LimitError, match="unpacks to more than 200 times"):
        read(write(name, pack(b"a b\n" * 6_000_000)), model="absent")


@pytest.mark.parametrize(
    ("text", "message"),
    [(ONE + "a" * 5000, ":4: this line is longer"), (ONE + "#\n" * 5000, ":4: no blank line")],
)
def test_an_endless_line_or_sentence_is_refused(write, monkeypatch, text, message):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 100)
    monkeypatch.setattr(limits, "LINE_BYTES", 1000)
    with pytest.raises(LimitError, match=message):
        read(write("a.conllu", text))
