import csv
import io
import json

import pytest

from tests.parses import conllu

SVO = "rule svo: path nsubj dobj -> extract\nrule edge: path dobj -> extract\n"
CLAIM = "Zinc/2/nsubj causes/0/ROOT rash/2/dobj"


@pytest.fixture
def files(write):
    return write("a.rules", SVO), write("a.conllu", conllu(CLAIM))


def test_tsv_reads_back_with_quote_marks_intact(cli, write):
    corpus = write("q.conllu", conllu('"/3/punct Zinc/3/nsubj causes/0/ROOT 5"/3/dobj'))
    out = cli("extract", write("a.rules", SVO), corpus, "--only", "svo").out
    [row] = csv.DictReader(io.StringIO(out), delimiter="\t")
    assert (row["object"], row["rules"], row["sentence"]) == ('5"', "svo", '" Zinc causes 5"')


def test_the_suffix_chooses_the_format(cli, files, tmp_path):
    assert cli("extract", *files, "--without", "edge", "-o", tmp_path / "out.JSONL") == (0, "", "")
    assert json.loads((tmp_path / "out.JSONL").read_text()) == {
        "source": str(files[1]),
        "sentence_id": "1",
        "doc_id": "a.conllu",
        "sentence": "Zinc causes rash",
        "subject": "Zinc",
        "relation": "causes",
        "object": "rash",
        "rules": ["svo"],
        "sentence_start": 0,
        "subject_start": 0,
        "subject_end": 4,
        "relation_start": 5,
        "relation_end": 11,
        "object_start": 12,
        "object_end": 16,
    }


def test_no_triples_gives_a_header(cli, files, write):
    status, out, _ = cli("extract", files[0], write("empty.conllu", ""))
    assert (status, out.split()[:3], out.count("\n")) == (0, ["subject", "relation", "object"], 1)


def test_a_failed_run_leaves_the_old_output(cli, files, write):
    output = write("out/triples.tsv", "old")
    status, _, err = cli("extract", *files, write("bad.conllu", conllu("a/7/dep")), "-o", output)
    assert status == 2 and "bad.conllu:1" in err
    assert [path.read_text() for path in output.parent.iterdir()] == ["old"]


@pytest.mark.parametrize("index", [0, 1])
def test_an_input_is_never_overwritten(cli, files, index):
    before = files[index].read_text()
    assert "also an input" in cli("extract", *files, "-o", files[index]).err
    assert files[index].read_text() == before


def test_mistakes_get_a_message_and_status_2(cli, files, write):
    rules, corpus = files
    for arguments, message in [
        (["none.rules", corpus], "none.rules: no such file"),
        (["std:papr", corpus], "did you mean `std:paper`?"),
        ([rules, "none.conllu"], "none.conllu"),
        ([rules, corpus, "--only", "svoo"], "did you mean `svo`?"),
        ([write("b.rules", "rule a: path nsubj"), corpus], "b.rules:1"),
        ([write("c.rules", "rule a: path nsbuj -> extract"), corpus], "did you mean `nsubj`?"),
        (
            [rules, write("a.txt", "Zinc heals."), "--model", "xx_none_sm"],
            "python -m spacy download xx_none_sm",
        ),
    ]:
        status, out, err = cli("extract", *arguments)
        assert (status, out) == (2, "") and message in err


def test_labels_of_another_scheme_get_a_warning(cli, write):
    corpus = write("ud.conllu", conllu("sleeps/0/root in/3/case bed/1/obl"))
    status, _, err = cli("extract", write("a.rules", "rule a: path prep pobj -> extract"), corpus)
    assert status == 0 and "spaCy" in err and "Universal Dependencies" in err
